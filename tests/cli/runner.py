"""Runs the command in this process, for the tests of the command line."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from outlier_checks.cli import main

WEATHER = Path(__file__).parents[2] / "examples" / "data" / "weather.csv"


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        return json.loads(self.out, parse_constant=refuse)

    @property
    def cause(self):
        """The one line that explains an exit code of 2."""
        assert self.code == 2, self
        (line,) = [line for line in self.err.splitlines() if not line.startswith("note: ")]
        assert line.startswith("outlier-checks: error: ")
        return line.removeprefix("outlier-checks: error: ")


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([str(argument) for argument in arguments])
    return Result(code, out.getvalue(), err.getvalue())


def write(folder, content, name="data.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
