"""Replaying history says which batches a gate would have stopped."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import outlier_checks as oc


@pytest.fixture(scope="module")
def history():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"day": np.repeat(range(20), 50), "x": rng.normal(100, 10, 1000), "y": rng.normal(5, 1, 1000), "note": "text"}
    )
    frame.loc[frame.day == 12, "x"] *= 100
    frame.loc[15 * 50, "y"] = 9999
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, lambda f: pl.from_pandas(f).lazy(), pa.table])
def test_by_default_a_baseline_from_earlier_batches_is_replayed(history, convert):
    result = oc.backtest(convert(history.reset_index(drop=True)), batch_by="day")
    assert {name: record.batches for name, record in result.items()} == {"x": [12], "y": [15]}
    assert (result["x"].judged, result["x"].fired, result["x"].rate) == (13, 1, 1 / 13)
    assert result.batches == [12, 15]
    assert "100 times the usual level" in result["x"].failures[12]


def test_later_batches_are_never_learned_from(history):
    shifted = history.assign(y=np.where(history.day >= 10, 500.0, 5.0))
    assert oc.backtest(shifted, batch_by="day", columns="y")["y"].batches[0] == 10
    assert oc.backtest(shifted, batch_by="day", columns="y", window=1)["y"].batches == [10]


def test_a_method_judges_each_batch_by_itself(history):
    def fires(values):
        q1, q3 = np.quantile(values, [0.25, 0.75])
        return values.min() < q1 - 1.5 * (q3 - q1) or values.max() > q3 + 1.5 * (q3 - q1)

    record = oc.backtest(history, oc.IQR(), batch_by="day")["x"]
    assert record.batches == [day for day, values in history.groupby("day").x if fires(values)]
    assert record.judged == 20


def test_a_method_can_be_learned_or_a_baseline_given(history):
    assert oc.backtest(history, oc.IQR(4), batch_by="day")["x"].batches == []
    assert oc.backtest(history, oc.IQR(4), batch_by="day", learn=True)["x"].batches == [12]
    fitted = oc.Baseline.fit(history[history.day < 10], batch_by="day", columns="x")
    result = oc.backtest(history, fitted, batch_by="day")
    assert (list(result), result["x"].judged, result["x"].batches) == (["x"], 20, [12])


@pytest.mark.parametrize(
    ("method", "subject"),
    [(oc.Grubbs(1e-6), "y"), (oc.Regression(["x"], 1e-6), "y"), (oc.Mahalanobis(["x", "y"], 1e-6), ("x", "y"))],
)
def test_tests_and_row_methods_are_replayed_too(history, method, subject):
    assert oc.backtest(history, method, batch_by="day")[subject].batches == [15]


@pytest.mark.parametrize("option", [{"mostly": 0.9}, {"max_count": 1}, {"exclude": 9999}])
def test_tolerances_apply_to_each_batch(history, option):
    assert oc.backtest(history, batch_by="day", **option).batches == [12]


def test_groups_have_their_own_history(history):
    frame = history.sort_index().assign(shop=["small", "large"] * 500)
    frame["y"] = np.where((frame.shop == "large") | (frame.index == 900), 1000.0, 10.0)
    assert oc.backtest(frame, batch_by="day")["y"].batches == []
    assert oc.backtest(frame, batch_by="day", groupby="shop")["y"].batches == [18]


def test_batches_that_could_not_be_assessed_are_not_counted_as_passes(history):
    late = history.assign(y=history.y.where(history.day > 16))
    result = oc.backtest(late, batch_by="day", columns="y")
    assert (result["y"].judged, result["y"].not_assessed) == (2, list(range(7, 18)))
    assert "11 not assessed" in str(result)
    assert oc.backtest(late, batch_by="day", if_not_assessed="fail")["y"].batches == list(range(7, 18))


def test_the_result_prints_and_converts(history):
    dated = history.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(history.day, "D"))
    result = oc.backtest(dated, batch_by="day", warmup=10)
    assert str(result).splitlines()[1:] == [
        "column  judged  fired   rate  batches",
        "x           10      1  10.0%  2024-01-13",
        "y           10      1  10.0%  2024-01-16",
    ]
    assert result.to_frame().rate.to_dict() == {"x": 0.1, "y": 0.1}
    assert json.loads(json.dumps(result.to_dict()))["columns"]["x"]["batches"] == ["2024-01-13T00:00:00"]


def test_several_columns_can_name_a_batch(history):
    frame = history.assign(week=history.day // 7, day=history.day % 7)
    assert oc.backtest(frame, batch_by=["week", "day"]).batches == [(1, 5), (2, 1)]


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"batch_by": None}, oc.ParameterError, "batch_by"),
        ({"batch_by": "dya"}, oc.DataError, "Did you mean 'day'"),
        ({"batch_by": "note"}, oc.DataError, "no batch is left"),
        ({"window": 0}, oc.ParameterError, "window"),
        ({"columns": "note"}, oc.ColumnTypeError, "is text"),
        ({"method": "iqr"}, oc.ParameterError, "method must be"),
        ({"method": oc.Grubbs(), "learn": True}, oc.ParameterError, "draws fences"),
    ],
)
def test_bad_input_names_its_cause(history, options, error, cause):
    with pytest.raises(error, match=cause):
        oc.backtest(history, **{"batch_by": "day"} | options)


def test_numbers_read_as_text_are_not_left_out_in_silence(history):
    frame = history.astype({"x": str})
    with pytest.warns(oc.OutlierWarning, match="x: not assessed: it is text, but looks like numbers"):
        assert list(oc.backtest(frame, oc.IQR(), batch_by="day")) == ["y"]
    assert list(oc.backtest(frame, oc.IQR(), batch_by="day", columns="y")) == ["y"]
