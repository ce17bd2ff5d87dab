"""A file that is too large for the memory limit gets the verdict that it gets in memory."""

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest

import outlier_checks as oc
from outlier_checks.cli.arguments import parser
from outlier_checks.cli.progress import Progress
from outlier_checks.pandera import no_iqr_outliers
from tests.cli.runner import run, write

pytest.importorskip("duckdb")

ROWS = 800_000
TIGHT = ("--memory-limit", "96MB")


@pytest.fixture(scope="module", params=["csv", "parquet"])
def large(request, tmp_path_factory):
    from pyarrow import csv, parquet, table

    x = np.random.default_rng(0).integers(100, 200, ROWS) / 4
    x[650_000], x[3] = 5_000, -5
    ids = np.arange(ROWS)
    ids[-1] = 0
    path = tmp_path_factory.mktemp("large") / f"data.{request.param}"
    (csv.write_csv if request.param == "csv" else parquet.write_table)(
        table({"row": ids, "x": x, "g": ids % 3, "open": x > 0}), path
    )
    return path


def test_the_limit_keeps_the_rows_out_of_memory(large):
    from outlier_checks.cli.source import open_source

    with open_source(parser().parse_args(["scan", str(large), *TIGHT]), Progress(None)) as source:
        assert source.table(source.names, (), ()).height is None


def test_scan(large, tmp_path):
    result = run("scan", large, "--method", "iqr", "--json", "--report", tmp_path / "page.html", *TIGHT)
    found = result.json["columns"]
    assert (result.code, list(found)) == (1, ["row", "x", "g"])
    assert [(outlier["row_"], outlier["value"]) for outlier in found["x"]["outliers"]] == [(650_001, 5_000), (4, -5)]


@pytest.mark.parametrize("large", ["parquet"], indirect=True)
def test_a_method_that_scores_rows_fetches_them_with_their_numbers(large, tmp_path):
    options = ("--method", "hampel", "-p", "order_by=row", "--report", tmp_path / "page.html")
    result = run("scan", large, "--json", *options, *TIGHT)
    assert result.code == 1, result.err
    assert result.json["columns"]["x"]["outliers"][0]["row_"] == 650_001


def test_fit(large, tmp_path):
    assert run("fit", large, "--groupby", "g", "-o", saved := tmp_path / "b.json", *TIGHT).code == 0
    batch = pd.DataFrame({"g": [0, 0], "x": [40, 4_000]})
    assert oc.Baseline.load(saved).columns == ("row", "x")
    assert oc.detect(batch, oc.Baseline.load(saved), column="x").mask.tolist() == [False, True]


def test_validate(large, tmp_path):
    columns = {"row": pa.Column(int, unique=True), "x": pa.Column(float, [pa.Check.between(0, 99), no_iqr_outliers()])}
    result = run("validate", large, "--schema", write(tmp_path, pa.DataFrameSchema(columns).to_yaml(), "s.yml"), *TIGHT)
    assert result.code == 1, result.err
    unique, outliers, in_range = [line for line in result.out.splitlines() if line.startswith(("row:", "x:"))]
    assert unique == f"row: unique fails, since row {ROWS} repeats row 1"
    assert outliers.startswith("x: 2 of 800,000 values are outside")
    assert in_range == "x: in_range(0, 99) fails for 2 values: -5 at row 4, 5000 at row 650001"


def test_a_key_of_several_columns_within_half_the_memory(large, tmp_path):
    schema = write(tmp_path, pa.DataFrameSchema(unique=[["row", "open"], ["row", "x"]]).to_yaml(), "s.yml")
    result = run("validate", large, "--schema", schema, "--memory-limit", "48MB")
    assert result.code == 1, result.err
    assert [line for line in result.out.splitlines() if "unique" in line] == [
        f"row, open: unique fails, since row {ROWS} repeats row 1"
    ]
