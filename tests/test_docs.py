"""Runs the Python blocks of each page in order. A `text` block right after one is what it must print."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text("utf-8"))
]
SEPARATOR = "-- end of block --"


def run(script, folder):
    (folder / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, script], cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def lines(text):
    return [line.rstrip() for line in text.strip().splitlines()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_in_docs_runs_and_prints_what_is_shown(page, tmp_path):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    script = tmp_path / "page.py"
    script.write_text("".join(f"{code}\nprint({SEPARATOR!r})\n" for code, _ in blocks), "utf-8")
    for (_, shown), printed in zip(blocks, run(script, tmp_path).split(SEPARATOR), strict=False):
        assert not shown or lines(printed) == lines(shown)


def test_the_quickstart_passes_warns_and_fails_in_both_hosts(tmp_path):
    printed = run(ROOT / "examples" / "quickstart.py", tmp_path)
    assert re.findall("^(PASS|WARN|FAIL)", printed, re.MULTILINE) == ["PASS", "WARN", "FAIL"] * 2
    assert printed.count("1048.36 at row 1009") == 2


@pytest.mark.parametrize("engine", ["sql", pytest.param("spark", marks=pytest.mark.xdist_group("spark"))])
def test_the_engine_examples_find_the_real_error(engine, tmp_path, request):
    if engine == "spark":
        request.getfixturevalue("spark")  # skips where Spark is not installed
    passed, failed = lines(run(ROOT / "examples" / f"{engine}_gate.py", tmp_path))[:2]
    assert passed.startswith("passed: pressure")
    assert failed.startswith("failed: wind_speed")
    assert "1048.36" in failed
