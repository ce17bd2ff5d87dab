import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import outlier_checks as oc
from tests.samples import REFERENCE

STARS = REFERENCE["multivariate"]["stars_cyg_ob1"]


def line(rows=200, seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(10, 20, rows)
    return pd.DataFrame({"x": x, "y": 3 * x + 5 + noise * rng.normal(size=rows)})


def detect(frame, on="x", groupby=None, alpha=0.001, **settings):
    return oc.detect(frame, oc.Regression(on, alpha, **settings), column="y", groupby=groupby)


def flagged(frame, *args, **settings):
    return np.flatnonzero(detect(frame, *args, **settings).mask).tolist()


def test_finds_the_four_giant_stars():
    found = oc.detect(pd.DataFrame(STARS["columns"]), oc.Regression("log.Te"), column="log.light")
    assert np.flatnonzero(found.mask).tolist() == STARS["known_outlier_rows_from_0"]


def test_a_failure_shows_observed_and_expected_values():
    frame = pd.DataFrame({"x": np.arange(30), "y": 2.0 * np.arange(30) + 1})
    frame.loc[10, "y"] = 22
    found = detect(frame)
    assert "1 of 30 values is far from the fit on x" in str(found)
    assert "22 at row 10 (expected 21)" in str(found)
    assert found.outliers["expected"].tolist() == pytest.approx([21])


def test_clean_data_gets_the_classical_test_of_deleted_residuals():
    frame = line(60, seed=2)
    t = []
    for row in frame.index:
        rest, (x, y) = frame.drop(row), frame.loc[row]
        fit = stats.linregress(rest["x"], rest["y"])
        spread = ((rest["x"] - rest["x"].mean()) ** 2).sum()
        error = fit.stderr * np.sqrt(spread * (1 + 1 / 59) + (x - rest["x"].mean()) ** 2)
        t.append(abs(y - fit.intercept - fit.slope * x) / error)
    found = detect(frame)
    assert found.statistic == pytest.approx(max(t))
    assert found.pvalue == pytest.approx(60 * 2 * stats.t.sf(max(t), 57))
    assert found.pvalue < 1


@pytest.mark.parametrize("spread", [0, 0.1, 1])
@pytest.mark.parametrize(("rows", "predictors", "share"), [(100, 1, 0.4), (300, 4, 0.3), (5000, 2, 0.4)])
def test_a_cluster_with_high_leverage_does_not_pull_the_fit(rows, predictors, share, spread):
    rng, bad = np.random.default_rng(1), int(share * rows)
    values = rng.normal(size=(rows, predictors + 1))
    values[:bad] *= spread
    values[:bad, 0] += 10
    frame = pd.DataFrame(values[:, :-1]).assign(y=values.sum(axis=1) - 25 * (np.arange(rows) < bad))
    assert flagged(frame, list(range(predictors))) == list(range(bad))


def test_a_far_row_on_the_line_is_no_outlier():
    frame = line()
    frame.loc[0] = 1000, 3005
    assert flagged(frame) == []


@pytest.mark.parametrize("rows", [150, 4000])
def test_row_order_and_units_change_no_verdict(rows):
    frame = line(rows, noise=0)
    frame["y"] += np.random.default_rng(2).standard_t(2, rows)
    expected = flagged(frame)
    shuffled = frame.sample(frac=1, random_state=0)
    assert len(expected) > 1
    assert sorted(shuffled.index[flagged(shuffled)]) == expected
    assert flagged(frame * [1e-150, 1e200]) == expected
    assert flagged(frame * 1.8 + 1e6) == expected


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("level", [0, 1e4])
def test_an_exact_relation_flags_no_rounding_noise(dtype, level):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(0, 2, (3000, 2)) + level, columns=["a", "b"])
    frame["y"] = 0.1 * frame["a"] + frame["b"] / 3
    assert flagged(frame.astype(dtype), ["a", "b"]) == []
    frame.loc[7, "y"] += 1
    assert flagged(frame.astype(dtype), ["a", "b"]) == [7]


def test_totals_rounded_to_cents_are_not_taken_for_an_exact_relation():
    parts = np.random.default_rng(0).uniform(0, 50, (2000, 2))
    frame = pd.DataFrame({"a": parts[:, 0], "b": parts[:, 1], "y": parts.sum(axis=1)}).round(2)
    frame.loc[3, "y"] += 0.1
    assert flagged(frame, ["a", "b"]) == [3]


def test_a_column_of_0_and_1_is_not_taken_for_a_constant():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.lognormal(0, 3, 10_000), "y": rng.integers(2, size=10_000)})
    assert flagged(frame.assign(group=frame.index // 100), groupby="group") == []


def test_constant_repeated_and_binary_predictors():
    frame = line().assign(same=4.2, twice=lambda frame: 2 * frame["x"], rare=lambda frame: 1 * (frame.index < 15))
    frame["y"] += 100 * frame["rare"]
    frame.loc[[3, 50], "y"] += 12
    assert flagged(frame, ["x", "same", "twice", "rare"]) == [3, 50]
    assert detect(frame.assign(y=0.1)).status == "clean"


@pytest.mark.parametrize("column", ["x", "y"])
def test_huge_values_are_flagged_without_overflow(column):
    frame = line()
    frame.loc[[4, 9], column] = 1e308, -1.7e308
    found = detect(frame)
    assert np.flatnonzero(found.mask).tolist() == [4, 9]
    assert "1e+308" in json.dumps(found.to_dict(), allow_nan=False)


def test_missing_values_are_skipped_and_infinities_flagged():
    frame = line()
    frame.loc[0, "x"], frame.loc[1, "y"], frame.loc[2, "x"], frame.loc[3, "x"] = np.nan, np.nan, np.inf, -999
    found = oc.detect(frame, oc.Regression("x", 0.001), column="y", exclude=-999)
    assert (np.flatnonzero(found.mask).tolist(), found.missing, found.n) == ([2], 3, 197)
    assert "x is infinite" in str(found)


def test_times_keep_their_precision():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 365 * 86_400, 500), "s")
    frame = pd.DataFrame({"x": start, "y": start + pd.to_timedelta(rng.normal(500, 10, 500).round(), "ms")})
    frame.loc[8, "y"] += pd.Timedelta(seconds=1)
    found = detect(frame)
    assert found.outliers["row"].tolist() == [8]
    assert abs(found.outliers["expected"][0] - start[8] - pd.Timedelta(500, "ms")) < pd.Timedelta(5, "ms")


def test_the_log_scale_fits_a_power_law_and_flags_what_has_no_logarithm():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=2000)
    frame = pd.DataFrame({"x": x, "y": x**3 * rng.lognormal(0, 0.1, 2000)})
    frame.loc[:2] = [[2, 80], [0, 1], [3, -1]]
    found = detect(frame, log=True)
    assert np.flatnonzero(found.mask).tolist() == [0, 1, 2]
    assert found.outliers.set_index("row")["expected"].sort_index().tolist() == pytest.approx(
        [8, np.nan, 27], rel=0.02, nan_ok=True
    )
    assert "x is 0, but log=True needs positive values" in str(found)
    assert "y is -1, but log=True needs positive values" in str(found)


def test_dates_stay_linear_on_the_log_scale():
    growth = np.exp(0.05 * np.arange(200) + np.random.default_rng(0).normal(0, 0.02, 200))
    frame = pd.DataFrame({"x": pd.date_range("1969-10-01", periods=200), "y": growth})
    frame.loc[20, "y"] *= 1.5
    assert flagged(frame, log=True) == [20]


@pytest.mark.parametrize(("side", "rows"), [("both", [1, 2]), ("upper", [1]), ("lower", [2])])
def test_sides_and_fences_agree_with_the_flags(side, rows):
    frame = line()
    frame.loc[[1, 2], "y"] += [20, -20]
    found = detect(frame, side=side)
    scores = found.findings.scored.scores
    assert np.flatnonzero(found.mask).tolist() == rows
    assert np.flatnonzero((frame["y"] < scores.lower) | (frame["y"] > scores.upper)).tolist() == rows


def test_each_group_gets_its_own_fit_and_a_small_one_is_not_assessed():
    parts = {"a": line(80, 1), "b": line(95, 2) * [1, -50], "c": line(1300, 3), "tiny": line(4)}
    frame = pd.concat(parts, names=["group", None]).reset_index("group").reset_index(drop=True)
    frame.loc[[5, 100, 900], "y"] *= 1.5
    found = detect(frame.sample(frac=1, random_state=0), groupby="group")
    assert sorted(found.outliers["row"]) == [5, 100, 900]
    assert "group=tiny with n = 4" in found.reason


@pytest.mark.parametrize("rows", [0, 1, 6])
def test_too_few_rows_are_not_assessed(rows):
    assert detect(line(rows)).status == "not_assessed"


def test_scan_leaves_out_the_predictors():
    assert list(oc.scan(line(), oc.Regression("x"))) == ["y"]
    with pytest.raises(oc.ParameterError, match="predicted from itself"):
        detect(line(), ["x", "y"])


@pytest.mark.parametrize("settings", [{"on": []}, {"on": ["a", "a"]}, {"alpha": 1}, {"log": "yes"}, {"side": "up"}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(oc.ParameterError, match=next(iter(settings))):
        oc.Regression(**{"on": "x"} | settings)


def test_it_is_a_plain_value():
    method = oc.Regression("x", log=True, side="upper")
    assert oc.Regression(**json.loads(json.dumps(method.parameters()))) == method == pickle.loads(pickle.dumps(method))
