"""What the answers mean, in memory. tests/engines runs the shared cases on every engine."""

import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import outlier_checks as oc
from tests.samples import TWELVE, B

RULES = [oc.Auto(), oc.IQR(), oc.IQR(quartiles="halves"), oc.ZScore(), oc.MAD()]
TESTS = [oc.Grubbs(), oc.Dixon(), oc.ChiSquare(), oc.ESD()]
every_method = pytest.mark.parametrize("method", RULES + TESTS, ids=repr)


def flagged(*arguments, **options):
    return np.flatnonzero(oc.detect(*arguments, **options).mask).tolist()


@every_method
def test_missing_is_skipped_and_an_infinity_is_an_outlier_outside_the_statistics(method):
    plain, found = oc.detect(B * 3, method), oc.detect([*B * 3, None, np.nan, -999, -np.inf], method, exclude=-999)
    assert (found.n, found.missing, np.flatnonzero(found.mask).tolist()) == (28, 3, [30])
    assert (found.lower, found.upper, found.pvalue) == (plain.lower, plain.upper, plain.pvalue)


@every_method
@pytest.mark.parametrize("values", [[], [None, np.nan], [1.0], [1, 1e9]])
def test_too_few_values_are_not_assessed(method, values):
    found = oc.detect(values, method)
    assert (found.status, found.lower, found.pvalue) == ("not_assessed", None, None)
    assert found.reason in str(found)


@pytest.mark.parametrize(
    "method", [*RULES[1:], oc.IQR(3), oc.IQR(0.2), oc.ZScore(2, 1), oc.ZScore(4), *TESTS], ids=repr
)
@pytest.mark.parametrize("n", range(2, 20))
def test_assessed_exactly_when_a_gross_outlier_can_be_flagged(method, n):
    assert oc.detect([*range(n - 1), 1e12], method).status in ("outliers", "not_assessed")
    if n > 17:
        assert oc.detect([*range(n - 1), 1e12], method).status == "outliers"


def test_a_value_on_a_fence_is_inside():
    assert flagged([1, 2, 3, 4, 7], oc.IQR()) == []
    assert flagged([1, 2, 3, 4, np.nextafter(7, 8)], oc.IQR()) == [4]
    for scale in (1, 0.1, 0.3, 7e-5):
        assert flagged(np.array([0] * 18 + [1, 1]) * scale + 2, oc.ZScore()) == []


@every_method
def test_side(method):
    high, low = [*B * 3, 900], [*B * 3, -900]
    upper, lower = (dataclasses.replace(method, side=side) for side in ("upper", "lower"))
    assert (flagged(high, upper), flagged(low, upper)) == ([27], [])
    assert (flagged(high, lower), flagged(low, lower)) == ([], [27])
    assert oc.detect(high, upper).lower is None


def test_zero_spread():
    values = [0] * 80 + list(range(1, 21))
    assert oc.detect(values, oc.IQR()).count == 20
    assert "IQR is 0" in str(oc.detect(values, oc.IQR()))
    assert oc.detect(values, oc.MAD()).upper == pytest.approx(3.5 * 1.253314 * np.mean(values))


def test_a_test_flags_the_values_tied_with_its_suspect():
    assert flagged([*B * 9, 90, 90, 80], oc.Grubbs()) == [81, 82]
    assert flagged([-50, *[-1, 1] * 40, 50], oc.Grubbs()) == [0, 81]


@every_method
def test_groups(method):
    keys = ["a"] * 19 + ["b"] * 18 + ["c"] * 2 + [None] * 19
    frame = pd.DataFrame({"x": [*B * 2, 900, *(90 * b for b in B * 2), 4, 5, *B * 2, -900], "g": keys})
    found = oc.detect(frame, method, column="x", groupby="g")
    assert np.flatnonzero(found.mask).tolist() == [18, 57]
    assert found.groups["status"].tolist() == ["outliers", "clean", "not_assessed", "outliers"]
    assert "g=c" in found.reason
    assert (found.lower, found.upper) == (None, None)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["groups_not_assessed"] == 1


@pytest.mark.parametrize(
    "keys",
    [
        [5, -3],
        [10**15, 1],
        [True, False],
        [1.5, np.nan],
        ["a", 1],
        pd.array([1, None], "Int64"),
        pd.array(["a", None], "string"),
        pd.Categorical(["z", None], ["unused", "z"]),
        pd.to_datetime(["2024-01-01", None], utc=True).array,
        np.array([100, -100], np.int8),
    ],
    ids=str,
)
def test_any_kind_of_key_groups(keys):
    key = pd.Series(keys).repeat([10, 9]).reset_index(drop=True)
    frame = pd.DataFrame({"x": [*B, 100, *(10 * b for b in B)], "g": key, "same": "k"})
    for groupby in ("g", ["same", "g"]):
        found = oc.detect(frame, oc.IQR(), column="x", groupby=groupby)
        assert (np.flatnonzero(found.mask).tolist(), sorted(found.groups["n"])) == ([9], [9, 10])


def test_an_index_level_can_be_a_key():
    series = pd.Series([*B, 100, *(10 * b for b in B)], pd.Index(["a"] * 10 + ["b"] * 9, name="g"))
    assert flagged(series, oc.IQR(), groupby="g") == [9]


def test_a_failure_explains_itself():
    series = pd.Series(TWELVE, index=list("abcdefghijkl"), name="x")
    headline = str(oc.detect(series, oc.IQR())).splitlines()[0]
    assert headline == "x: 1 of 12 values is above 28.625 (IQR, k=1.5): 1003 at row b"
    assert oc.detect(series, oc.IQR()).outliers.to_dict("records") == [
        {"row": "b", "position": 1, "value": 1003, "lower": 1.625, "upper": 28.625}
    ]


def test_a_message_tells_a_value_from_its_fence():
    assert "above 1000000013.5 (IQR, k=2.5): 1000000014 at" in str(
        oc.detect(np.array([*B, 11, 14, 10, 10, 11, 11]) + 1e9, oc.IQR(2.5))
    )


def test_a_message_stays_short():
    rng = np.random.default_rng(0)
    names = np.array([f"{n:0500}" for n in range(3000)])
    frame = pd.DataFrame(
        {"x" * 500: rng.lognormal(size=20_000), "g": rng.choice(names, 20_000)}, rng.choice(names, 20_000)
    )
    assert len(str(oc.detect(frame, oc.IQR(), column="x" * 500, groupby="g"))) < 1_600


def test_a_result_outlives_changes_to_the_data():
    values = np.array(TWELVE, float)
    found = oc.detect(values, oc.IQR())
    values[found.mask] = np.nan
    assert "1003 at row 1" in str(found)


def test_scan_takes_what_it_can_judge_and_says_what_it_skipped():
    frame = pd.DataFrame({"x": TWELVE, "day": pd.date_range("2024-01-01", periods=12), "name": "a", "ok": True, "g": 1})
    report = oc.scan(frame, oc.IQR(), groupby="g")
    assert {name: found.status for name, found in report.items()} == {"x": "outliers", "day": "clean"}
    assert report.skipped == {"name": "text", "ok": "boolean"}
    with pytest.raises(oc.DataError, match="'name' is text"):
        oc.scan(frame[["name"]])


@pytest.mark.parametrize(
    ("tolerance", "passes"),
    [
        ({}, False),
        ({"mostly": 0.9}, True),
        ({"mostly": 0.91}, False),
        ({"max_count": 2}, True),
        ({"max_count": 1}, False),
        ({"mostly": 0.9, "max_count": 1}, False),
        ({"mostly": 0.95, "max_count": 5}, False),
    ],
)
def test_every_tolerance_given_must_hold(tolerance, passes):
    values = [*B * 2, 90, 95, None]
    if passes:
        assert oc.assert_no_outliers(values, oc.IQR(), **tolerance) is None
    else:
        with pytest.raises(oc.OutlierError, match="2 of 20 values"):
            oc.assert_no_outliers(values, oc.IQR(), **tolerance)


def test_if_not_assessed():
    with pytest.warns(oc.OutlierWarning, match="cannot pass 3"):
        oc.assert_no_outliers([*B, 1e9], oc.ZScore())
    with pytest.raises(oc.OutlierError, match="not assessed"):
        oc.assert_no_outliers([*B, 1e9], oc.ZScore(), if_not_assessed="fail")
    assert oc.assert_no_outliers([*B, 1e9], oc.ZScore(), if_not_assessed="pass") is None


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: oc.IQR(True), "k must"),
        (lambda: oc.IQR(-1), "k must"),
        (lambda: oc.IQR(quartiles="nearest"), "quartiles"),
        (lambda: oc.ZScore(float("nan")), "threshold"),
        (lambda: oc.MAD(side="left"), "side"),
        (lambda: oc.Grubbs(5), "alpha"),
        (lambda: oc.ESD(max_outliers=0), "max_outliers"),
        (lambda: oc.Percentile(0.9, 0.1), "below upper"),
        (lambda: oc.detect(B, oc.IQR), "such as IQR"),
        (lambda: oc.detect(B, exclude=["n/a"]), "exclude"),
        (lambda: oc.detect(pd.DataFrame({"a": B, "b": B})), "column="),
        (lambda: oc.assert_no_outliers(B, oc.Grubbs(), mostly=0.9), "test"),
        (lambda: oc.assert_no_outliers(B, mostly=99), "mostly"),
    ],
)
def test_bad_settings_are_refused(build, cause):
    with pytest.raises(oc.ParameterError, match=cause):
        build()


@every_method
def test_methods_are_values(method):
    assert pickle.loads(pickle.dumps(method)) == type(method)(**json.loads(json.dumps(method.parameters()))) == method
    with pytest.raises(dataclasses.FrozenInstanceError):
        method.side = "upper"


@pytest.mark.parametrize("values", [[*B, "n/a"], [*map(str, B), "n/a"], [f"{b},5" for b in [*B, 900]]])
@pytest.mark.parametrize("wrap", [pd.DataFrame, lambda data: pl.LazyFrame(data, strict=False)])
def test_numbers_held_as_text_are_not_skipped_in_silence(values, wrap):
    frame = wrap({"x": values, "y": [*B, 10], "postcode": [f"{b:05}" for b in [*B, 10]], "name": list("abcdefghij")})
    assert list(oc.scan(frame).overlooked) == ["x"]
    for gate in (oc.assert_no_outliers, oc.split):
        with pytest.warns(oc.OutlierWarning, match=r"x: not assessed: .* looks like numbers"):
            gate(frame)
    with pytest.raises(oc.OutlierError, match="looks like numbers"):
        oc.assert_no_outliers(frame, if_not_assessed="fail")


def test_a_predictor_that_is_mostly_missing_is_not_a_silent_pass():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["x", "on"])
    frame.loc[40:, "on"] = np.nan
    assert "most rows (60)" in oc.detect(frame, oc.Regression("on"), column="x").reason
