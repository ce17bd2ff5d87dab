"""The `outlier-checks` command: it reads a file, delegates, and turns the verdict into an exit code."""

import json
import os
import re
import signal
import sys
import traceback
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TextIO

from outlier_checks.cli.arguments import parser
from outlier_checks.cli.outcome import ERROR, Outcome
from outlier_checks.cli.progress import Progress
from outlier_checks.errors import DataError, MissingExtraError, OutlierWarning, ParameterError, needs_extra

_STOPS = (signal.SIGINT, signal.SIGTERM)
_CHECKS_WARN_FROM = ("outlier_checks.", "pandera.errors")
"""What another library warns of, as it loads for example, is no part of the verdict."""


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0 for a pass or warnings, 1 for data that fails, and 2 for bad usage or input."""
    arguments = sys.argv[1:] if argv is None else argv
    try:
        with _stoppable(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", OutlierWarning)
            outcome = _run(parser().parse_args(arguments))
        about_data = [warning for warning in caught if warning.category.__module__.startswith(_CHECKS_WARN_FROM)]
        outcome.warnings += dict.fromkeys(str(warning.message) for warning in about_data)
    except Exception as error:  # Python's own exit code for a crash is 1, which here means outliers.
        if os.environ.get("OUTLIER_CHECKS_DEBUG"):
            traceback.print_exc()
        outcome = Outcome(error=_cause(error))

    try:
        _say(json.dumps(outcome.to_dict(), indent=2, allow_nan=False) if "--json" in arguments else outcome.text)
    except OSError as error:
        outcome.error = f"cannot write the result: {_cause(error)}"
    for note in outcome.notes:
        _say(f"note: {note}", sys.stderr)
    for warning in outcome.warnings:
        _say(f"warning: {warning}", sys.stderr)
    if outcome.error:
        _say(f"outlier-checks: error: {' '.join(outcome.error.splitlines())}", sys.stderr)
    return ERROR if outcome.error else int(bool(outcome.failure))


@contextmanager
def _stoppable() -> Iterator[None]:
    """Ctrl-C or a scheduler's SIGTERM unwinds, which removes the temporary folder, and exits as a shell expects."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    previous = {number: signal.signal(number, stop) for number in _STOPS}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:  # whatever DuckDB made of the interruption
            sys.exit(128 + received[0])


def _run(options: Namespace) -> Outcome:
    # Imported late, so that --help and usage errors need neither pandas nor the extra.
    with Progress(sys.stderr) as progress, needs_extra("cli"):
        if options.command == "validate":
            from outlier_checks.cli.validation import validate

            return validate(options, progress)
        from outlier_checks.cli.commands import fit, scan

        return (fit if options.command == "fit" else scan)(options, progress)


def _cause(error: Exception) -> str:
    if isinstance(error, DataError | ParameterError | MissingExtraError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{type(error).__name__}: {str(error).strip().splitlines()[0] if str(error).strip() else 'no details'}"


def _say(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if not text:
        return
    # A name or value from the file must not be able to steer the terminal.
    text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    with suppress(BrokenPipeError):  # `| head` must not change the verdict
        try:
            print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
        except OSError:
            # Or Python would flush again on the way out, and fail with its own exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            raise
