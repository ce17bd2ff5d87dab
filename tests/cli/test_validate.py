"""`outlier-checks validate` gives the verdict that the saved schema gives in pandas."""

import datetime as dt
import subprocess
import sys

import pandas as pd
import pandera.pandas as pa
import pytest

from outlier_checks.pandera import no_iqr_outliers, no_outliers
from tests.cli.runner import WEATHER, run, write

pytest.importorskip("duckdb")

B = [10, 11, 12, 9, 10, 11, 10, 12, 9]


@pytest.fixture
def validate(tmp_path):
    def validate(data, schema, *options, form="yaml"):
        if isinstance(data, pd.DataFrame):
            data = write(tmp_path, data.to_csv(index=False))
        if isinstance(schema, dict):
            schema = pa.DataFrameSchema(schema)
        text = schema if isinstance(schema, str) else getattr(schema, f"to_{form}")()
        return run("validate", data, "--schema", write(tmp_path, text, f"schema.{form}"), *options)

    return validate


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_outlier_fails_and_is_explained(validate, form):
    result = validate(WEATHER, {"wind_speed": pa.Column(float, no_outliers())}, form=form)
    assert result.code == 1
    assert result.out.startswith("wind_speed: 1 of 1,411 values is above")
    assert "1048.36 at row 1010" in result.out
    assert validate(WEATHER, {"temp": pa.Column(float, no_outliers())}, form=form).code == 0


def test_warning_passes(validate):
    result = validate(WEATHER, {"wind_speed": pa.Column(float, no_outliers(raise_warning=True))}, "--json")
    assert (result.code, result.json["verdict"]) == (0, "warn")
    assert "1048.36 at row 1010" in result.err


def test_warnings_of_other_libraries_are_not_in_the_verdict(tmp_path):
    schema = write(tmp_path, "columns: {temp: {no_outliers: null}}", "schema.yaml")
    command = [sys.executable, "-W", "always", "-m", "outlier_checks", "validate", WEATHER, "--schema", schema]
    done = subprocess.run(command, cwd=WEATHER.parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_every_failure_is_listed_with_its_rows(validate):
    frame = pd.DataFrame({"x": [*B, -90], "y": [None, *B]})
    columns = {"x": pa.Column(int, [pa.Check.gt(0), no_iqr_outliers()]), "y": pa.Column(float), "z": pa.Column()}
    result = validate(frame, columns, "--json")
    failures = {failure["check"]: failure for failure in result.json["failures"]}
    assert result.code == 1
    assert failures["greater_than(0)"]["message"] == "x: greater_than(0) fails for 1 value: -90 at row 10"
    assert failures["no_iqr_outliers"]["cases"] == [{"row": 10, "value": -90}]
    assert failures["not_nullable"]["cases"] == [{"row": 1, "value": None}]
    assert "'z'" in failures["column_in_dataframe"]["message"]


def test_neither_dropping_rows_nor_the_environment_makes_a_pass(validate):
    schema = pa.DataFrameSchema({"wind_speed": pa.Column(float, no_outliers())}, drop_invalid_rows=True)
    with pa.config.config_context(validation_enabled=False):
        assert validate(WEATHER, schema).code == 1


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("index", [None, "code", "unnamed"])
def test_file_meets_the_schema_inferred_from_its_frame(validate, suffix, index, tmp_path):
    frame = pd.DataFrame(
        {
            "count": [1, 2, 3],
            "small": pd.array([1, 2, 3], "int8"),
            "gappy": pd.array([2**60 + 1, None, 2**60 + 3], "Int64"),
            "round": [1.0, 2.0, 3.0],
            "single": pd.array([0.5, 1.5, 2.5], "float32"),
            "code": ["007", "008", " 9"],
            "kind": pd.Categorical(["a", "b", "a"]),
            "open": [True, False, True],
            "day": pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"]).as_unit("ns"),
            "wait": pd.to_timedelta([1, 2, 3], unit="h").as_unit("ns"),
        }
    )
    frame = frame.set_index(index) if index == "code" else frame.set_axis([5, 7, 9]) if index else frame
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"data.{suffix}", index=bool(index))
    schema = pa.infer_schema(frame)
    schema.coerce, schema.strict = False, True
    result = validate(path, schema)
    assert (result.code, result.err) == (0, ""), result.out


def test_dates_and_zones_take_the_schemas_type(validate):
    frame = pd.DataFrame({"day": [dt.date(2024, 1, 1)], "at": [pd.Timestamp("2024-01-01", tz="Europe/Paris")]})
    assert validate(frame, {"day": pa.Column(pa.Date), "at": pa.Column("datetime64[ns, Europe/Paris]")}).code == 0


@pytest.mark.parametrize(("values", "dtype"), [([1, 2.5], int), ([1, 300], "int8"), ([0, 2], bool), (["a", "b"], int)])
def test_values_are_not_bent_to_fit_a_type(validate, values, dtype):
    result = validate(pd.DataFrame({"x": values}), {"x": pa.Column(dtype)})
    assert result.code == 1
    assert "type" in result.out


def test_crashed_check_is_bad_input(validate):
    frame = pd.DataFrame({"x": [*B, 90], "name": "a"})
    assert "'name' is text" in validate(frame, {"name": pa.Column(str, no_outliers(raise_warning=True))}).cause
    assert "'shop' is not in the data" in validate(frame, {"x": pa.Column(int, no_outliers(groupby="shop"))}).cause


def test_numbers_read_as_text_matter_only_where_the_schema_looks(validate):
    frame = pd.DataFrame({"x": [*B, 10], "y": [*B, "n/a"]})
    assert validate(frame, {"x": pa.Column(int, no_outliers())}).code == 0
    assert "--missing n/a" in validate(frame, {"y": pa.Column(float)}).cause
    assert "--missing n/a" in validate(frame, pa.DataFrameSchema(checks=no_outliers())).cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no columns"),
        ("columns: [", "not a usable schema"),
        ("- 1", "no columns"),
        ("columns: {temp: {dtype: floot}}", "floot"),
        ("columns: {temp: {no_outlier: null}}", "no check named 'no_outlier'"),
        ("columns: {temp: {checks: [], no_outliers: null}}", "would ignore 'no_outliers'"),
        ("columns: {temp: {}}\ncheck: []", "unknown key 'check'"),
        ("columns: {temp: {no_iqr_outliers: {k: -1}}}", "k must be"),
    ],
)
def test_damaged_schema(validate, text, cause):
    assert cause in validate(WEATHER, text).cause


def test_a_strict_schema_names_the_extra_column(validate):
    result = validate(pd.DataFrame({"x": B, "y": B}), pa.DataFrameSchema({"x": pa.Column(int)}, strict=True))
    assert (result.code, result.out.splitlines()[0]) == (1, "y: the schema is strict, and has no such column")
