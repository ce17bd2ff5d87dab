"""How a baseline finds its columns and groups, freezes other methods, and refuses what it cannot do."""

import datetime as dt
import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import outlier_checks as oc

B = [10, 11, 12, 9, 10, 11, 10, 12, 9]
FRAME = pd.DataFrame({"day": np.repeat(range(5), 9), "a": B * 5, "b": np.array(B * 5) * 100.0, "note": "text"})


def test_columns_are_found_by_name():
    baseline = oc.Baseline.fit(FRAME, batch_by="day")
    assert baseline.columns == ("a", "b")
    assert oc.detect([1000], baseline, column="a").status == "outliers"
    assert oc.detect(pd.Series([1000], name="b"), baseline).status == "clean"
    assert oc.detect(pd.Series([1000], name="c"), baseline).status == "not_assessed"
    with pytest.raises(oc.ParameterError, match="pass column="):
        oc.detect([1000], baseline)


def test_a_baseline_of_a_list_judges_any_column():
    report = oc.scan(FRAME[["a", "b"]], oc.Baseline.fit(B * 5))
    assert [found.status for found in report.values()] == ["clean", "outliers"]


def test_scan_reports_new_columns_but_not_those_left_out_on_purpose():
    report = oc.scan(FRAME.assign(new=1.0), oc.Baseline.fit(FRAME, columns="a", batch_by="day"))
    assert {name: found.status for name, found in report.items()} == {"a": "clean", "new": "not_assessed"}


@pytest.mark.parametrize(
    ("damaged", "cause"),
    [
        (FRAME.drop(columns="b"), "'b' is not in the data"),
        (FRAME.astype({"b": str}), "'b' is text"),
        (FRAME.assign(b=pd.Timestamp("2024")), "'b' holds dates, but the baseline was fitted on numbers"),
    ],
)
def test_a_fitted_column_is_never_skipped(damaged, cause):
    baseline = oc.Baseline.fit(FRAME, batch_by="day")
    with pytest.raises(oc.DataError, match=cause):
        oc.scan(damaged, baseline)
    with pytest.raises(oc.DataError, match=cause):
        baseline.updated(damaged, accept=True)


@pytest.mark.parametrize("method", [oc.Auto(), oc.IQR()])
@pytest.mark.parametrize("options", [{}, {"batch_by": "day"}, {"batch_by": "day", "groupby": "note"}])
def test_a_column_without_history_is_not_assessed(method, options):
    baseline = oc.Baseline.from_dict(oc.Baseline.fit(FRAME.assign(b=np.nan), method, **options).to_dict())
    assert oc.scan(FRAME, baseline)["b"].status == "not_assessed"
    assert oc.scan(FRAME, baseline.updated(FRAME))["b"].status == ("clean" if method == oc.Auto() else "not_assessed")
    assert baseline.updated(FRAME.head(0)) == baseline


def test_two_past_values_are_too_few():
    assert "fewer than 3 past values" in oc.detect([500], oc.Baseline.fit([4, 5])).reason


@pytest.mark.parametrize("history", [[], [np.nan] * 5, FRAME.head(0), FRAME[["note"]]])
def test_an_empty_history_is_refused(history):
    with pytest.raises(oc.DataError, match="the history has"):
        oc.Baseline.fit(history)


@pytest.mark.parametrize("method", [oc.Grubbs(), oc.ESD(), oc.Hampel("day"), oc.Mahalanobis(["a", "b"]), "iqr", oc.IQR])
def test_a_method_without_fences_is_refused(method):
    with pytest.raises(oc.ParameterError, match="draws fences"):
        oc.Baseline.fit(FRAME, method)


def test_groupby_and_exclude_are_remembered():
    baseline = oc.Baseline.fit(FRAME, columns="a", groupby="day", exclude=-999)
    new = pd.DataFrame({"day": 1, "a": [10, -999, -1, 500]})
    assert oc.detect(new, baseline, column="a").mask.tolist() == [False, False, True, True]
    assert oc.detect(new, baseline, column="a", groupby="day", exclude=-1).missing == 2
    with pytest.raises(oc.ParameterError, match=r"fitted with groupby=\['day'\]"):
        oc.detect(FRAME, baseline, column="a", groupby="note")


def test_a_group_may_be_part_of_the_batch_key():
    frame = pd.concat([FRAME.assign(year=year) for year in range(4)])
    baseline = oc.Baseline.fit(frame, batch_by=["year", "day"], groupby="day")
    assert [len(group["periods"]) for group in baseline.to_dict()["columns"][0]["groups"]] == [4] * 5


DAYS = [dt.date(2024, 1, 1), dt.date(2024, 1, 2)]
MOMENTS = pd.to_datetime(["2024-01-01 05:00", "2024-01-02 05:00"], utc=True)


@pytest.mark.parametrize(
    ("fitted", "judged"),
    [
        ([1, 2], [1.0, 2.0]),
        ([1.0, np.nan], pd.array([1, None], "Int64")),
        ([2**60, 2**60 + 1], [Decimal(2**60), Decimal(2**60 + 1)]),
        (np.float32([0.1, 0.2]), [0.1, 0.2]),
        ([True, False], [1, 0]),
        (pd.array([True, None], "boolean"), [True, None]),
        (["null", None], pd.Categorical(["null", None], ["other", "null"])),
        (['"é\n', ""], ['"é\n', ""]),
        (DAYS, pd.to_datetime(DAYS)),
        (pd.to_datetime(DAYS), pd.array(DAYS, pd.ArrowDtype(pa.date32()))),
        (MOMENTS, MOMENTS.tz_convert("Asia/Tokyo")),
        (pd.to_timedelta([1, 2], "h"), pd.to_timedelta([60, 120], "min").as_unit("ms")),
    ],
)
def test_group_keys_match_across_types_and_a_saved_file(fitted, judged, tmp_path):
    def keys(values, times):
        is_text = isinstance(values[0], str) and isinstance(values, list)
        return pd.Series(values, dtype=object if is_text else None).repeat(times).reset_index(drop=True)

    frame = pd.DataFrame({"g": keys(fitted, 45), "x": [*FRAME.a, *FRAME.b]})
    oc.Baseline.fit(frame, groupby="g").save(tmp_path / "b.json")
    new = pd.DataFrame({"g": keys(judged, 2), "x": [10, 1000] * 2})
    found = oc.detect(new, oc.Baseline.load(tmp_path / "b.json"), column="x")
    assert found.mask.tolist() == [False, True, True, False]


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, lambda frame: pl.from_pandas(frame).lazy()])
@pytest.mark.parametrize("batch_by", ["day", None])
def test_other_containers_fit_the_same_baseline(convert, batch_by):
    frame = FRAME.assign(note=["x", None, "y"] * 15)
    options = {"batch_by": batch_by, "groupby": "note"}
    baseline = oc.Baseline.fit(convert(frame), **options)
    assert baseline == oc.Baseline.fit(frame, **options)
    assert baseline.updated(convert(frame)) == baseline.updated(frame) != baseline


def test_frozen_fences_are_those_of_the_training_set():
    train = np.random.default_rng(0).lognormal(size=200)
    q1, q3 = np.quantile(train, [0.25, 0.75])
    expected = {
        oc.IQR(3): (q1 - 3 * (q3 - q1), q3 + 3 * (q3 - q1)),
        oc.IQR(side="upper"): (None, q3 + 1.5 * (q3 - q1)),
        oc.ZScore(): (train.mean() - 3 * train.std(), train.mean() + 3 * train.std()),
        oc.Percentile(0.01, 0.99): tuple(np.quantile(train, [0.01, 0.99])),
    }
    for method, fences in expected.items():
        baseline = oc.Baseline.from_dict(json.loads(json.dumps(oc.Baseline.fit(train, method).to_dict())))
        found = oc.detect([1000], baseline)
        assert (found.lower, found.upper) == pytest.approx(fences)
        assert found.count == 1
        assert method.label in str(found)


def test_frozen_fences_never_change():
    baseline = oc.Baseline.fit(B * 5, oc.MAD())
    assert baseline.updated(B) == baseline
    with pytest.raises(oc.ParameterError, match="fit a new baseline"):
        baseline.updated([500], accept=True)


def test_a_group_too_small_for_the_frozen_method_is_not_assessed():
    frame = pd.DataFrame({"g": ["a"] * 45 + ["b"] * 2, "x": [*B * 5, 4, 5]})
    found = oc.detect(frame, oc.Baseline.fit(frame, oc.ZScore(), groupby="g"), column="x")
    assert found.groups.status.tolist() == ["clean", "not_assessed"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("daily_gate.py", ["2013-02-12 held back", "about 1/10 of the usual level", "Loaded 27 of 29 days"]),
        (
            "pretraining_assertion.py",
            ["splits pass", "2,000 of 2,000 values are in a batch whose level moved", "430 at row 0"],
        ),
    ],
)
def test_examples_run_from_any_folder(script, expected, tmp_path):
    path = Path(__file__).parents[2] / "examples" / script
    done = subprocess.run([sys.executable, path], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [text for text in expected if text not in done.stdout] == []
    assert not list(tmp_path.iterdir())
