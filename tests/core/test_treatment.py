import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import outlier_checks as oc
from tests.samples import TWELVE, B

LONE = [
    list,
    tuple,
    np.array,
    pd.Series,
    lambda v: pd.Series(v, dtype="Int64"),
    lambda v: pd.Series(v, dtype="int64[pyarrow]"),
    pl.Series,
    pa.array,
    lambda v: pa.chunked_array([v[:5], v[5:]]),
]
FRAMES = [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch]


def listed(column):
    values = column.to_pylist() if hasattr(column, "to_pylist") else list(column)
    return [None if pd.isna(value) else value for value in values]


def as_dict(frame):
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    return {name: listed(frame[name]) for name in getattr(frame, "column_names", None) or frame.columns}


def with_1003_as(*value):
    return [17, *value, *TWELVE[2:]]


@pytest.mark.parametrize("wrap", LONE)
@pytest.mark.parametrize(
    ("method", "action", "expected"),
    [
        (oc.IQR(), "drop", with_1003_as()),
        (oc.IQR(), "null", with_1003_as(None)),
        (oc.IQR(), "median", with_1003_as(16)),
        (oc.IQR(), "mean", with_1003_as(162 / 11)),
        (oc.Percentile(), "cap", [17, 22.7, 20, 9.2, 15, 18, 13, 22.7, 9.2, 17, 12, 11]),
        (oc.IQR(), "cap_quartiles", with_1003_as(18.5)),
        (oc.IQR(quartiles="halves"), "cap_quartiles", with_1003_as(19)),
        (oc.Grubbs(), "cap", with_1003_as(23)),
    ],
)
def test_actions(wrap, method, action, expected):
    data = wrap(TWELVE)
    treated = oc.treat(data, method, action)
    assert listed(treated) == pytest.approx(expected)
    assert isinstance(treated, pa.Array if isinstance(data, pa.Array) else type(data))
    assert listed(data) == TWELVE


@pytest.mark.parametrize("wrap", LONE[2:])
def test_the_type_changes_only_when_the_new_value_needs_it(wrap):
    def dtype(column):
        return getattr(column, "dtype", None) or column.type

    assert dtype(oc.treat(wrap(TWELVE), oc.IQR(), "median")) == dtype(wrap(TWELVE))
    assert dtype(oc.treat(wrap(TWELVE), oc.IQR(), "mean")) != dtype(wrap(TWELVE))


@pytest.mark.parametrize("wrap", FRAMES)
def test_frames_by_group(wrap):
    data = {"g": ["a"] * 10 + ["b"] * 11, "x": [*B, 100, *(10 * b for b in B), -999, 1], "id": list(range(21))}
    options = {"groupby": "g", "exclude": -999}
    treated = oc.treat(wrap(data), oc.IQR(), "median", column="x", **options)
    assert type(treated) is type(wrap(data))
    assert as_dict(treated) == data | {"x": [*B, 10.5, *(10 * b for b in B), -999, 100]}
    kept, quarantined = oc.split(wrap(data), oc.IQR(), **options)
    assert as_dict(kept)["id"] == [*range(9), *range(10, 20)]
    assert as_dict(quarantined) == {
        "g": ["a", "b"],
        "x": [100, 1],
        "id": [9, 20],
        "outlier_reason": ["x: above 14.375 (IQR, k=1.5)", "x: below 66.25 (IQR, k=1.5)"],
    }


def test_rows_go_by_position():
    frame = pd.DataFrame({"x": [*B, 90], "y": [*B, 80], "outlier_reason": "theirs"}, index=[0, 1] * 5)
    kept, quarantined = oc.split(frame, oc.IQR())
    pd.testing.assert_frame_equal(kept, frame.iloc[:9])
    pd.testing.assert_frame_equal(oc.treat(frame, oc.IQR(), "drop"), frame.iloc[:9])
    assert oc.treat(frame, oc.IQR(), "cap", column="x")["x"].tolist() == [*B, 14.375]
    assert quarantined["outlier_reason"].item() == "theirs"
    assert quarantined["outlier_reason_"].item() == "x: above 14.375 (IQR, k=1.5); y: above 14.375 (IQR, k=1.5)"


@pytest.mark.parametrize("wrap", [list, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize(
    ("make", "capped"),
    [
        (lambda v: dt.date(2024, 1, 1) + dt.timedelta(v), dt.date(2024, 1, 15)),
        (lambda v: dt.datetime(2024, 1, 1) + dt.timedelta(v), dt.datetime(2024, 1, 15, 9)),
        (
            lambda v: dt.datetime(2024, 1, 1, tzinfo=dt.UTC) + dt.timedelta(v),
            dt.datetime(2024, 1, 15, 9, tzinfo=dt.UTC),
        ),
        (lambda v: dt.timedelta(v), dt.timedelta(14.375)),
        (lambda v: Decimal(f"{v}.000"), Decimal("14.375")),
        (lambda v: 2**60 + v, 2**60 + 14),
    ],
)
def test_other_types_keep_their_type_and_digits(wrap, make, capped):
    good = [make(value) for value in B]
    assert listed(oc.treat(wrap([*good, make(90)]), oc.IQR(), "cap")) == [*good, capped]
    assert listed(oc.treat(wrap([*good, make(90)]), oc.IQR(), "null")) == [*good, None]


def test_a_capped_value_is_inside_its_fence_after_rounding():
    for seed in range(20):
        values = np.random.default_rng(seed).standard_cauchy(50).astype("float32")
        found, capped = oc.detect(values, oc.MAD()), oc.treat(values, oc.MAD(), "cap")
        assert capped.dtype == "float32"
        assert found.lower <= float(capped.min()) <= float(capped.max()) <= found.upper


def test_infinities_are_treated_and_missing_values_stay():
    assert oc.treat([*B, np.inf, None], oc.IQR(), "cap") == [*B, 12.5, None]


def test_what_was_not_assessed_is_kept_with_a_warning():
    with pytest.warns(oc.OutlierWarning, match="not assessed"):
        assert oc.treat([1, 1e9], oc.IQR(), "drop") == [1, 1e9]


def test_bad_requests():
    with pytest.raises(oc.ParameterError, match="action must be one of"):
        oc.treat(B, oc.IQR(), "clip")
    with pytest.warns(oc.OutlierWarning), pytest.raises(oc.DataError, match="no sound value"):
        oc.treat([np.inf], oc.IQR(), "median")


@pytest.mark.parametrize(("action", "expected"), [("median", 10), ("cap", 13)])
def test_nanoseconds(action, expected):
    for dtype in ("m8[ns]", "M8[ns]"):
        assert oc.treat(np.array([*B * 2, 900], dtype), oc.IQR(), action).astype(int).tolist() == [*B * 2, expected]


def test_an_arrow_table_from_pandas_goes_back_with_its_index():
    frame = pd.DataFrame({"x": pd.array([90, *B], "Int64")}, index=[*range(9), 9999])
    treated = oc.treat(pa.Table.from_pandas(frame), oc.IQR(), "cap").to_pandas()
    assert (treated["x"].tolist(), treated.index.tolist()) == ([14.375, *B], frame.index.tolist())


def test_odd_names_and_containers():
    frame = pd.DataFrame({("a", "x"): [*B, 90], ("a", "y"): 1})
    assert len(oc.treat(frame, oc.IQR(), "drop", column=("a", "x"))) == 9
    patterns = pl.DataFrame({"*": [*B, 90], "^x$": [90, *B]})
    assert oc.treat(patterns, oc.IQR(), "null").rows()[::9] == [(10, None), (None, 9)]
    assert oc.treat(pd.Series([*B, 90], dtype="category"), oc.IQR(), "null").dtype == "category"
    masked = oc.treat(np.ma.array([*B, 90, 7], "float32", mask=[0] * 10 + [1]), oc.IQR(), "cap")
    assert (masked.dtype, masked.tolist()) == ("float32", [*B, 14.375, None])


def test_a_baseline_treats_a_batch_that_is_all_wrong():
    baseline = oc.Baseline.fit(B * 5)
    assert oc.treat([500], baseline, "median") == [10]
    assert oc.treat([500], baseline, "cap") == [oc.detect([500], baseline).upper]


@pytest.mark.parametrize("action", ["cap", "median", "cap_quartiles"])
@pytest.mark.parametrize("method", [oc.Regression("t"), oc.Hampel("t"), oc.Mahalanobis(["x", "t"])], ids=repr)
def test_methods_that_score_rows(method, action):
    frame = pd.DataFrame({"t": np.arange(200.0), "x": np.arange(200) + np.random.default_rng(1).normal(size=200)})
    frame.loc[50, "x"] = 900
    treated = oc.treat(frame, method, action, column=None if isinstance(method, oc.Mahalanobis) else "x")
    pd.testing.assert_frame_equal(treated.drop(50), frame.drop(50))
    assert 50 < treated.loc[50, "x"] < 205
