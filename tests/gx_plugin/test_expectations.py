import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import great_expectations as gx
import numpy as np
import pandas as pd
import pytest
from great_expectations.expectations.row_conditions import Column

import outlier_checks as oc
from outlier_checks import gx as ours
from outlier_checks.gx import ExpectColumnToHaveNoIqrOutliers as NoIqrOutliers
from outlier_checks.gx import ExpectColumnToHaveNoOutliers, ExpectColumnToHaveNoZscoreOutliers, gate
from tests.samples import TWELVE, B

FRAME = pd.DataFrame({"x": [*TWELVE, None], "id": range(100, 113), "g": ["a"] * 6 + ["b"] * 7})
ONE_COLUMN = [getattr(ours, name) for name in ours.__all__ if name.startswith("ExpectColumn")]
ONE_COLUMN = [kind for kind in ONE_COLUMN if issubclass(kind.method_type, oc.methods.ColumnMethod)]


def definition(context):
    return context.data_sources.add_pandas("p").add_dataframe_asset("a").add_batch_definition_whole_dataframe("b")


def validate(expectation, frame=FRAME, **options):
    batch = definition(gx.get_context(mode="ephemeral")).get_batch({"dataframe": frame})
    return batch.validate(expectation, **options)


@pytest.mark.parametrize("kind", ONE_COLUMN)
def test_every_expectation(kind):
    expectation = kind(column="x")
    outcome, found = validate(expectation), oc.detect(FRAME["x"], expectation.method())
    assert not outcome.success
    assert (outcome.result["partial_unexpected_list"], outcome.result["partial_unexpected_index_list"]) == ([1003], [1])
    assert outcome.result.get("observed_value") == found.pvalue
    details = outcome.result["details"]
    assert (details["explanation"], details["n"], details["upper"]) == (str(found), 12, found.upper)
    assert validate(expectation, FRAME.drop(1)).success


@pytest.mark.parametrize("level", ["BOOLEAN_ONLY", "BASIC", "SUMMARY", "COMPLETE"])
@pytest.mark.parametrize(
    ("index", "extra"),
    [
        (None, {}),
        (None, {"unexpected_index_column_names": ["id", "g"], "partial_unexpected_count": 3}),
        (None, {"unexpected_index_column_names": ["id"], "exclude_unexpected_values": True}),
        (None, {"return_unexpected_index_query": True}),
        ("id", {}),
        (["g", "id"], {}),
    ],
)
def test_results_equal_those_of_gxs_own_expectation(level, index, extra):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.lognormal(size=400), "id": range(1000, 1400), "g": "a"})
    frame.loc[::50, "x"] = np.nan
    frame = frame.set_index(index) if index else frame
    theirs, result = (
        validate(kind(column="x"), frame, result_format={"result_format": level, **extra}).result
        for kind in (gx.expectations.ExpectColumnValuesToNotBeOutliers, NoIqrOutliers)
    )
    result.pop("details", None)
    if level == "SUMMARY" and extra.get("exclude_unexpected_values"):  # GX ignores its own limit here
        theirs["partial_unexpected_index_list"][0]["id"][20:] = []
    assert result == theirs


def test_unexpected_rows():
    result = validate(
        NoIqrOutliers(column="x"), result_format={"result_format": "COMPLETE", "include_unexpected_rows": True}
    )
    assert result.result["unexpected_rows"]["id"].tolist() == [101]


def test_options():
    assert validate(NoIqrOutliers(column="X", mostly=0.9)).success
    assert validate(NoIqrOutliers(column="x", max_count=1)).success
    assert not validate(NoIqrOutliers(column="x", max_count=1, mostly=1)).success
    assert validate(NoIqrOutliers(column="x", side="lower")).success
    assert validate(NoIqrOutliers(column="x", exclude=1003)).result["missing_count"] == 2
    assert validate(NoIqrOutliers(column="x", groupby="g")).result["details"]["group_count"] == 2
    filtered = validate(NoIqrOutliers(column="x", row_condition=Column("g") == "b"))
    assert (filtered.result["element_count"], filtered.result["details"]["upper"]) == (7, 23.125)


def test_suite_parameters():
    expectation = NoIqrOutliers(column="x", k={"$PARAMETER": "k"}, mostly={"$PARAMETER": "share"})
    assert validate(expectation, expectation_parameters={"k": 500, "share": 1}).success
    assert not validate(expectation, expectation_parameters={"k": 2, "share": 1}).success
    with pytest.raises(ValueError, match="k must be a number"):
        validate(expectation, expectation_parameters={"k": -1, "share": 1})


@pytest.mark.parametrize("settings", [{"k": True}, {"mostly": 2}, {"side": "left"}, {"if_not_assessed": "ignore"}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        NoIqrOutliers(column="x", **settings)


@pytest.mark.parametrize(
    "values", [pd.to_timedelta([*B, 90], "s"), pd.to_datetime([*B, 90], unit="D", utc=True), [*B, np.inf]]
)
def test_results_can_be_stored(values):
    outcome = validate(NoIqrOutliers(column="x"), pd.DataFrame({"x": values}), result_format="COMPLETE")
    assert json.loads(json.dumps(outcome.to_json_dict()["result"]["details"], allow_nan=False))["count"] == 1


@pytest.mark.parametrize(
    "expectation",
    [
        ours.ExpectColumnToHaveNoRegressionOutliers(column="x", on=["t"]),
        ours.ExpectColumnToHaveNoSpikes(column="x", order_by="t"),
        ours.ExpectMulticolumnValuesToHaveNoOutliers(column_list=["x", "t"]),
    ],
    ids=type,
)
def test_methods_that_score_rows(expectation):
    frame = pd.DataFrame({"t": range(200), "x": np.arange(200) + np.random.default_rng(1).normal(size=200)})
    frame.loc[[50, 70], "x"] = [150, np.nan]
    result = validate(expectation, frame).result
    assert (result["partial_unexpected_index_list"], result["missing_count"]) == ([50], 1)
    assert result["partial_unexpected_list"] in ([150], [{"x": 150, "t": 50}])


@pytest.mark.parametrize("level", ["BOOLEAN_ONLY", "SUMMARY"])
def test_gate(level):
    with pytest.raises(oc.OutlierError, match=r"above 28\.625"):
        gate(validate(NoIqrOutliers(column="x"), result_format=level))
    with pytest.warns(oc.OutlierWarning, match=r"above 28\.625"):
        gate(validate(NoIqrOutliers(column="x", severity="warning"), result_format=level))
    with pytest.warns(oc.OutlierWarning):
        unassessed = validate(ExpectColumnToHaveNoZscoreOutliers(column="x"), FRAME[:5], result_format=level)
    assert unassessed.success
    with pytest.warns(oc.OutlierWarning, match="not assessed"):
        gate(unassessed)
    assert not validate(ExpectColumnToHaveNoZscoreOutliers(column="x", if_not_assessed="fail"), FRAME[:5]).success


@pytest.mark.parametrize(
    ("expectations", "cause"),
    [
        ([], "evaluated no expectation"),
        ([NoIqrOutliers(column="g", severity="warning")], "'g' is text"),
        ([NoIqrOutliers(column="z", severity="info")], "'z' is not in the data"),
        ([ExpectColumnToHaveNoOutliers(column="x", baseline="absent.json")], r"absent\.json"),
        ([gx.expectations.ExpectColumnMaxToBeBetween(column="z", max_value=1, severity="warning")], "could not run"),
        ([gx.expectations.ExpectColumnMaxToBeBetween(column="x", max_value=1)], "observed_value = 1003"),
    ],
)
def test_gate_is_never_silently_green(expectations, cause):
    with pytest.raises(oc.OutlierError, match=cause):
        gate(validate(gx.ExpectationSuite("s", expectations)))


RUN_CHECKPOINT = """
import sys, great_expectations as gx, pandas as pd
from outlier_checks.gx import gate
checkpoint = gx.get_context(mode="file", project_root_dir=sys.argv[1]).checkpoints.get("c")
result = checkpoint.run({"dataframe": pd.DataFrame({"x": [10, 11, 12, 9, 10, 11, 10, 12, 9, 500], "g": 1})})
print([outcome.result["unexpected_count"] for suite in result.run_results.values() for outcome in suite.results])
gate(result)
"""


def test_a_saved_checkpoint_runs_in_a_fresh_process(tmp_path):
    context, baseline = (
        gx.get_context(mode="file", project_root_dir=tmp_path),
        oc.Baseline.fit(pd.DataFrame({"x": B * 5})),
    )
    baseline.save(tmp_path / "baseline.json")
    expectations = [
        NoIqrOutliers(column="x", k=3, groupby=["g"], exclude=[pd.Timestamp(0), np.int64(-9)], severity="warning"),
        ExpectColumnToHaveNoOutliers(column="x", baseline=baseline),
        ExpectColumnToHaveNoOutliers(column="x", baseline=tmp_path / "baseline.json"),
        ours.ExpectColumnToPassGrubbsTest(column="x", alpha=0.01),
    ]
    suite = context.suites.add(gx.ExpectationSuite("s", expectations))
    validation = context.validation_definitions.add(
        gx.ValidationDefinition(name="v", data=definition(context), suite=suite)
    )
    context.checkpoints.add(gx.Checkpoint(name="c", validation_definitions=[validation]))
    (tmp_path / "run.py").write_text(RUN_CHECKPOINT)
    run = subprocess.run([sys.executable, tmp_path / "run.py", tmp_path], capture_output=True, text=True)
    assert run.stdout == "[1, 1, 1, 1]\n", run.stderr
    assert "OutlierWarning: x: 1 of 10 values" in run.stderr
    assert "OutlierError: x: 1 of 10 values" in run.stderr


def test_letter_case_and_an_assigned_baseline():
    expectation = ExpectColumnToHaveNoOutliers(column="x")
    expectation.baseline = oc.Baseline.fit(pd.DataFrame({"x": B * 5, "y": 1}))
    assert json.loads(json.dumps(expectation.configuration.to_json_dict()))["kwargs"]["baseline"]["version"] == 1
    assert validate(expectation, pd.DataFrame({"X": [500]})).result["unexpected_count"] == 1
    spikes = ours.ExpectColumnToHaveNoSpikes(column="X", order_by="ID")
    assert validate(spikes).result["partial_unexpected_list"] == [1003]


def test_a_frames_own_columns_can_be_passed_as_names():
    expectation = ours.ExpectMulticolumnValuesToHaveNoOutliers(column_list=FRAME.columns[:2], groupby=FRAME.columns[2:])
    assert (expectation.column_list, expectation.groupby) == (["x", "id"], ["g"])


def test_a_row_from_a_database_is_named_by_its_index_column(tmp_path):
    with closing(sqlite3.connect(tmp_path / "d.db")) as connection:
        pd.DataFrame({**dict.fromkeys("abcd", 0), "x": TWELVE, "id": range(100, 112)}).to_sql("t", connection)
    source = gx.get_context(mode="ephemeral").data_sources.add_sqlite(
        "s", connection_string=f"sqlite:///{tmp_path}/d.db"
    )
    batch = source.add_table_asset("t", table_name="t").add_batch_definition_whole_table("all").get_batch()
    wanted = {"result_format": "COMPLETE", "unexpected_index_column_names": ["id"], "include_unexpected_rows": True}
    result = batch.validate(NoIqrOutliers(column="x"), result_format=wanted).result
    assert "1003 at id=101" in result["details"]["explanation"]
    assert [(row["id"], row["x"]) for row in result["unexpected_rows"]] == [(101, 1003)]
