"""Each kind of column gives the answer that plain floats do, or an error that names the cause."""

import datetime as dt
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import outlier_checks as oc
from outlier_checks.engines import open_table
from tests.samples import B

VALUES = [*B, 90]
START = pd.Timestamp("2024-03-01")
DAYS = [START + pd.Timedelta(days=value) for value in VALUES]


@pytest.mark.parametrize(
    "data",
    [
        *(np.array(VALUES, dtype) for dtype in ("int8", "uint64", "float16", "float32", ">f8", object)),
        *(
            pd.Series([*VALUES, None], dtype=d)
            for d in ("Int64", "Float32", "int64[pyarrow]", "double[pyarrow]", "category")
        ),
        pd.Series([*VALUES, np.nan], dtype="Sparse[float]"),
        [*map(Decimal, VALUES), None, Decimal("NaN")],
        [*VALUES[:-1], Decimal(90), pd.NA],
        np.ma.array([*VALUES, 500], mask=[0] * 10 + [1]),
        np.repeat(VALUES, 2)[::2],
        pd.Index(VALUES),
        pa.chunked_array([VALUES[:3], [*VALUES[3:], None]]),
        pa.array(list(map(Decimal, VALUES))),
        pa.array(VALUES).dictionary_encode(),
        pl.Series([*VALUES, None]),
        pl.Series(VALUES).cast(pl.Decimal(10, 2)),
        pl.LazyFrame({"x": VALUES}),
    ],
    ids=lambda data: f"{type(data).__name__}-{getattr(data, 'dtype', '')}",
)
def test_numbers(data):
    found = oc.detect(data, oc.IQR())
    assert (found.n, found.lower, found.upper, np.flatnonzero(found.mask).tolist()) == (10, 7.375, 14.375, [9])
    assert found.to_dict()["outliers"][0]["value"] == 90


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        np.array,
        lambda v: pd.array(np.array(v)).take([*range(21), -1], allow_fill=True),
        lambda v: list(map(Decimal, v)),
    ],
)
@pytest.mark.parametrize("base", [2**60, -(2**62), 2**63 + 5])
def test_huge_integers_keep_their_digits(wrap, base):
    found = oc.detect(wrap([base + step for step in [*range(20), 100]]), oc.IQR())
    assert (found.lower, found.upper, np.flatnonzero(found.mask).tolist()) == (base - 10, base + 30, [20])


def test_groups_of_huge_and_small_integers():
    frame = pd.DataFrame(
        {"x": [2**62 + v for v in VALUES] + VALUES + [-(2**63) + v for v in VALUES], "g": np.repeat([0, 1, 2], 10)}
    )
    found = oc.detect(frame, oc.IQR(), column="x", groupby="g")
    assert np.flatnonzero(found.mask).tolist() == [9, 19, 29]
    assert found.groups["upper"].tolist() == [2**62 + 14, 14.375, -(2**63) + 14]


@pytest.mark.parametrize(
    "data",
    [
        *(pd.Series([*DAYS, None]).dt.as_unit(unit) for unit in ("s", "ms", "us", "ns")),
        pd.Series(DAYS, dtype="timestamp[ms][pyarrow]"),
        [*(day.to_pydatetime() for day in DAYS), None],
        pl.Series([day.to_pydatetime() for day in DAYS]),
    ],
)
def test_datetimes(data):
    found = oc.detect(data, oc.IQR())
    assert (found.upper, found.count) == (START + pd.Timedelta(days=14.375), 1)
    assert "above 2024-03-15 09:00:00 (IQR, k=1.5): 2024-05-30 at row 9" in str(found)


@pytest.mark.parametrize("wrap", [pd.Series, list, pa.array, pl.Series, lambda days: np.array(days, "M8[D]")])
def test_dates(wrap):
    found = oc.detect(wrap([day.date() for day in DAYS]), oc.IQR())
    assert (found.lower, found.upper) == (dt.date(2024, 3, 9), dt.date(2024, 3, 15))
    assert found.to_dict()["outliers"][0]["value"] == "2024-05-30"


@pytest.mark.parametrize("wrap", [lambda s: s, list, pa.array, pl.from_pandas])
def test_time_zones(wrap):
    found = oc.detect(wrap(pd.Series(DAYS).dt.tz_localize("Asia/Tokyo")), oc.IQR(), exclude="2024-05-30")
    assert (found.status, found.missing) == ("clean", 1)
    assert found.upper.isoformat() == "2024-03-13T12:00:00+09:00"


@pytest.mark.parametrize("wrap", [lambda s: s, list, pa.array, pl.from_pandas])
def test_durations(wrap):
    found = oc.detect(wrap(pd.Series(pd.to_timedelta(VALUES, "min"))), oc.IQR())
    assert (found.upper, found.count) == (pd.Timedelta(minutes=14.375), 1)


def test_nanoseconds():
    found = oc.detect(pd.Series(START.value + np.array(VALUES), dtype="M8[ns]"), oc.IQR())
    assert (found.upper.value, found.count) == (START.value + 14, 1)


def test_far_dates():
    days = [day.to_pydatetime() for day in DAYS[:-1]] + [dt.datetime(9999, 12, 31)]
    assert oc.detect(days, oc.IQR()).count == 1
    assert oc.detect(days, oc.IQR(), exclude=dt.date(9999, 12, 31)).missing == 1
    assert oc.detect(pd.Series(DAYS).dt.as_unit("ns"), oc.IQR(), exclude=["9999-12-31", -999]).missing == 0


def test_a_code_matches_at_the_columns_precision():
    assert oc.detect(np.array([*B, -999.9], "float32"), oc.IQR(), exclude=-999.9).missing == 1
    assert oc.detect(np.array([*B, 2**60, 2**60 + 1]), oc.IQR(), exclude=2**60).missing == 1
    assert oc.detect(np.array(B, "uint8"), oc.IQR(), exclude=[-999, 9.5, 9.0]).missing == 2


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["1", "2", "1000"], "text"),
        ([1, 2, "n/a"], "partly text"),
        (pd.Categorical(["a", "b"]), "text"),
        ([True, False], "boolean"),
        (pd.array([True, None]), "boolean"),
        ([1j, 2], "complex"),
        ([[1], [2]], "unsupported"),
        (pd.period_range("2024", periods=2), "period"),
    ],
)
def test_other_types_are_refused(values, cause):
    with pytest.raises(oc.ColumnTypeError, match=f"'x' is .*{cause}"):
        oc.detect(pd.DataFrame({"x": values}), column="x")


def test_unknown_and_repeated_columns():
    with pytest.raises(oc.DataError, match=r"'prize' is not in the data\. Did you mean 'price'"):
        oc.detect(pd.DataFrame({"price": B}), column="prize")
    with pytest.raises(oc.DataError, match="2 columns are named 'x'"):
        oc.scan(pd.DataFrame([[1, 2]], columns=["x", "x"]))


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: pd.Series(x, copy=False), pa.array, pl.Series])
def test_floats_are_read_in_place(wrap):
    values = np.arange(100.0)
    table = open_table(wrap(values))
    assert np.shares_memory(table.column(table.names[0]).points()[0], values)


@pytest.mark.parametrize("dtype", [object, None])
def test_the_hour_that_repeats_when_clocks_go_back_is_two_groups(dtype, tmp_path):
    first, second = (dt.datetime(2024, 11, 3, 1, tzinfo=ZoneInfo("America/New_York"), fold=fold) for fold in (0, 1))
    hours = pd.Series([first] * 45 + [second] * 45, dtype=dtype)
    frame = pd.DataFrame({"hour": hours, "x": B * 5 + [1000 * value for value in B * 5]})
    assert oc.detect(frame, column="x", groupby="hour").groups["n"].tolist() == [45, 45]

    oc.Baseline.fit(frame, groupby="hour").save(path := tmp_path / "baseline.json")
    found = oc.detect(frame.assign(x=10), oc.Baseline.load(path), column="x")
    assert found.mask.tolist() == [False] * 45 + [True] * 45


def test_group_keys_that_have_no_order():
    keys = pd.Series([dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, tzinfo=dt.UTC)] * 5, dtype=object)
    with pytest.raises(oc.DataError, match=r"cannot group by column 'g'.*offset-naive"):
        oc.detect(pd.DataFrame({"g": keys, "x": VALUES}), column="x", groupby="g")
