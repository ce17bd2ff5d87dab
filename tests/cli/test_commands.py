"""The commands, their flags and their exit codes."""

import os
import subprocess
import sys

import pandas as pd
import pytest

import outlier_checks as oc
from outlier_checks.cli.arguments import METHOD_NAMES
from outlier_checks.methods import METHODS
from tests.cli.runner import WEATHER, run, write

pytest.importorskip("duckdb")

B = [10, 11, 12, 9, 10, 11, 10, 12, 9]
ROOT = WEATHER.parents[2]


@pytest.fixture
def table(tmp_path):
    return lambda name="data.csv", **columns: write(tmp_path, pd.DataFrame(columns).to_csv(index=False), name)


def python(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([sys.executable, *map(str, arguments)], cwd=ROOT, text=True, **streams)


def rows(result, column):
    return [outlier["row"] for outlier in result.json["columns"][column]["outliers"]]


def test_real_error_fails_the_process_and_leaves_no_files(tmp_path):
    done = python("-m", "outlier_checks", "scan", WEATHER, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith("wind_speed: 1 of 1,411 values is above")
    assert "1048.36 at row 1010" in done.stdout
    assert WEATHER.read_text().splitlines()[1010].split(",")[3] == "1048.36"
    assert not list(tmp_path.iterdir())


def test_help_loads_nothing_heavy_and_lists_every_method():
    done = python("-X", "importtime", "-m", "outlier_checks", "scan", "--help")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "argparse" in loaded
    assert not loaded & {"numpy", "pandas", "duckdb"}
    assert set(METHOD_NAMES.split(", ")) == METHODS.keys()


def test_missing_extra_names_the_install_command():
    script = "import sys; sys.modules['duckdb'] = None; from outlier_checks.cli import main; sys.exit(main())"
    done = python("-c", script, "scan", WEATHER)
    assert done.returncode == 2
    assert done.stderr.endswith("pip install 'outlier-checks[cli]'\n")
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "code", "verdict"),
    [
        ([], 1, "fail"),
        (["--columns", "y"], 0, "pass"),
        (["--exclude", "-999"], 0, "pass"),
        (["--max-count", "1"], 0, "pass"),
        (["--mostly", "0.9"], 0, "pass"),
        (["--mostly", "0.95"], 1, "fail"),
        (["--warn-only"], 0, "warn"),
        (["--method", "iqr", "-p", "side=upper"], 0, "pass"),
        (["--method", "iqr", "--param", "k=3"], 1, "fail"),
        (["--method", "iqr", "--param", "k=3000", "quartiles=halves"], 0, "pass"),
        (["--method", "Grubbs"], 1, "fail"),
        (["--method", "zscore"], 2, "error"),
        (["--method", "zscore", "--if-not-assessed", "pass"], 2, "error"),
    ],
)
def test_verdict_and_exit_code(table, options, code, verdict):
    result = run("scan", table(x=[*B, -999], y=[*B, 10]), "--json", *options)
    assert (result.code, result.json["verdict"]) == (code, verdict)


@pytest.mark.parametrize(("choice", "code", "warns"), [("warn", 0, True), ("pass", 0, False), ("fail", 1, False)])
def test_column_with_too_few_values(table, choice, code, warns):
    result = run("scan", table(x=B, sparse=[1] + [None] * 8), "--if-not-assessed", choice)
    assert (result.code, result.err.startswith("warning: sparse: not assessed")) == (code, warns)


def test_json_is_strict_and_alone(table):
    result = run("scan", table(x=[*B, float("inf")], empty=None), "--json")
    assert result.json["columns"]["x"]["outliers"][0]["value"] == "inf"
    assert result.json["warnings"] == [result.err.removeprefix("warning: ").strip()]
    assert run("scan", "--json").json["verdict"] == "error"


def test_groups(table):
    path = table(shop=["a"] * 10 + ["b"] * 9, x=[*B, 100, *(10 * value for value in B)])
    assert rows(run("scan", path, "--method", "iqr", "--groupby", "shop", "--json"), "x") == [10]


def test_methods_that_score_rows(table):
    x = list(range(60))
    y = [50 if step == 5 else step + B[step % 9] / 10 for step in x]
    path = table(x=x, y=y, broken=["n/a", *x[1:]])
    for options in ["regression -p on=x --columns y", "hampel -p order_by=x --columns y", "mahalanobis --columns x,y"]:
        (found,) = run("scan", path, "--json", "--method", *options.split()).json["columns"].values()
        assert [outlier["row"] for outlier in found["outliers"]] == [6], options


@pytest.mark.parametrize("predictors", [["on=a,b"], ["on=a", "on=b"]])
def test_regression_checks_every_column_but_its_predictors(table, predictors):
    a, b = list(range(45)), B * 5
    total = [one + other + (step == 5) for step, (one, other) in enumerate(zip(a, b, strict=True))]
    result = run("scan", table(a=a, b=b, total=total, note="x"), "--json", "--method", "regression", "-p", *predictors)
    assert (list(result.json["columns"]), rows(result, "total")) == (["total"], [6])


def test_report_has_the_plot(tmp_path):
    pytest.importorskip("matplotlib")
    assert run("scan", WEATHER, "--report", page := tmp_path / "report.html").code == 1
    assert "1048.36" in page.read_text("utf-8")
    assert "<img" in page.read_text("utf-8")


def test_fitted_baseline_judges_one_row_by_its_group(table, tmp_path):
    days = [f"2024-01-{day:02}" for day in range(1, 11) for _ in range(18)]
    history = table(day=days, shop=(["a"] * 9 + ["b"] * 9) * 10, x=[*B, *(50 * value for value in B)] * 10)
    fitted = run("fit", history, "--batch-by", "day", "--groupby", "shop", "-o", saved := tmp_path / "b.json")
    assert (fitted.code, oc.Baseline.load(saved).columns) == (0, ("x",))
    for shop, code in [("a", 1), ("b", 0), ("new", 2)]:
        assert run("scan", table(day=["01/02/2024"], shop=shop, x=500), "--baseline", saved).code == code
    assert "'x' is not in the data" in run("scan", table(shop=["a"], y=10), "--baseline", saved).cause
    assert "'x' is text" in run("scan", table(shop=["a"], x="n/a"), "--baseline", saved).cause


def test_baseline_from_pandas_fits_the_same_rows_as_a_file(tmp_path):
    day = pd.Timestamp("2024-01-01")
    frame = pd.DataFrame({"shop": 7, "open": True, "day": day, "paid": day, "x": B * 5})
    oc.Baseline.fit(frame, groupby=["shop", "open", "day"]).save(saved := tmp_path / "b.json")
    result = run("scan", write(tmp_path, frame.to_csv(index=False)), "--baseline", saved, "--json")
    assert result.json["verdict"] == "pass", result.err
    result = run("scan", write(tmp_path, frame.assign(paid=None).to_csv(index=False)), "--baseline", saved, "--json")
    assert result.json["verdict"] == "warn", result.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "COMMAND"),
        ("scan", "FILE"),
        ("scan nowhere.csv", "nowhere.csv: No such file"),
        ("scan .", "Is a directory"),
        ("scan data.csv --colums x", "unrecognized"),
        ("scan data.csv --columns pric", "Did you mean 'price'?"),
        ("scan data.csv --method best", "'iqr'"),
        ("scan data.csv --method iqr -p z=3", "for iqr one of side, k, quartiles"),
        ("scan data.csv --method iqr -p k=wide", "k must be a number"),
        ("scan data.csv --method hampel", "needs --param order_by="),
        ("scan data.csv --method grubbs --mostly 0.9", "do not apply to a test"),
        ("scan data.csv --exclude never", "exclude takes"),
        ("scan data.csv --decimal , --thousands ,", "same character"),
        ("scan data.csv --memory-limit lots", "--memory-limit"),
        ("scan data.csv --date-format %Q", "format specifier %Q"),
        ("scan data.csv --baseline data.csv", "data.csv: "),
        ("scan data.csv --baseline b.json --method iqr", "its own method"),
        ("scan data.csv --report missing/page.html", "cannot write"),
        ("scan data.csv --report ./data.csv", "would be overwritten"),
        ("fit data.csv -o data.csv", "would be overwritten"),
        ("fit data.csv -o .", "cannot write"),
        ("fit data.csv -o b.json --method grubbs", "draws fences"),
        ("validate data.csv --schema nowhere.yaml", "nowhere.yaml: No such file"),
    ],
)
def test_bad_usage_is_one_line_and_changes_nothing(table, arguments, cause, tmp_path, monkeypatch):
    path = table(price=B)
    before = path.read_bytes()
    monkeypatch.chdir(tmp_path)
    assert cause in run(*arguments.split()).cause
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_names_cannot_steer_the_terminal(table):
    result = run("scan", table(**{"x\x1b[2J": [*B, 900]}))
    assert result.code == 1
    assert "\x1b" not in result.out


@pytest.mark.skipif(os.name != "posix", reason="needs signals and named pipes")
def test_stopped_job_removes_its_temporary_folder(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    command = [sys.executable, "-m", "outlier_checks", "scan", pipe]
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | {"TMPDIR": str(tmp_path)}) as process, pipe.open("w"):
        assert len(list(tmp_path.iterdir())) == 2
        process.terminate()
    # The pipe closes before the wait: Python sees a signal that lands just ahead of a read only once the read returns.
    assert process.returncode == 143
    assert list(tmp_path.iterdir()) == [pipe]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_slow_input_shows_progress_on_a_terminal():
    terminal, stderr = os.openpty()
    command = [sys.executable, "-m", "outlier_checks", "scan", "/dev/stdin"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr) as process:
        os.close(stderr)
        shown = b""
        while b"reading stdin" not in shown:
            shown += os.read(terminal, 1000)
        out, _ = process.communicate(WEATHER.read_bytes())
    os.close(terminal)
    assert process.returncode == 1
    assert out.startswith(b"wind_speed: ")
