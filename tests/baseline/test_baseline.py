"""What a baseline lets through and what it stops."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

import outlier_checks as oc

B = [10, 11, 12, 9, 10, 11, 10, 12, 9]

SHAPES = {
    "normal": lambda rng, n: rng.normal(100, 10, n),
    "lognormal": lambda rng, n: rng.lognormal(3, 1, n),
    "signed": lambda rng, n: rng.standard_t(5, n),
    "negative": lambda rng, n: -rng.gamma(2, 30, n),
    "zero-heavy": lambda rng, n: np.where(rng.random(n) < 0.9, 0, rng.gamma(3, 20, n)),
    "counts": lambda rng, n: rng.poisson(4, n).astype(float),
}


def history(shape="normal", days=28, rows=200, seed=0):
    values = SHAPES[shape](np.random.default_rng(seed), days * rows)
    return pd.DataFrame({"day": np.repeat(np.arange(days), rows), "x": values})


def batch(shape="normal", rows=200, seed=1):
    return pd.Series(SHAPES[shape](np.random.default_rng(seed), rows), name="x")


def fit(frame, batch_by="day", **options):
    return oc.Baseline.fit(frame, columns="x", batch_by=batch_by, **options)


def flagged(values, baseline, **options):
    return np.flatnonzero(oc.detect(values, baseline, **options).mask).tolist()


with_and_without_batches = pytest.mark.parametrize("batch_by", ["day", None])


def test_one_row_is_judged_without_refitting():
    baseline = oc.Baseline.fit(B * 5)
    assert [oc.detect([value], baseline).status for value in (500, 11)] == ["outliers", "clean"]
    assert oc.detect([500], baseline).upper == oc.detect([11], baseline).upper


def test_a_trivial_move_in_a_steady_number_is_clean():
    baseline = oc.Baseline.fit([5000, 5001] * 14)
    assert [oc.detect([value], baseline).status for value in (5004, 6000)] == ["clean", "outliers"]


def test_fences_follow_the_documented_rule():
    highs = np.arange(28.0) * 11 % 28 + 110
    frame = pd.DataFrame(
        {"day": np.repeat(range(28), 11), "x": np.column_stack([np.full((28, 10), 100), highs]).ravel()}
    )
    found = oc.detect([100], fit(frame))
    assert found.upper == pytest.approx(137 + 37 / 4 + 2 * highs.std())
    assert found.lower == pytest.approx(98)


@with_and_without_batches
@pytest.mark.parametrize("shape", SHAPES)
def test_healthy_batches_of_any_size_pass(shape, batch_by):
    baseline = fit(history(shape), batch_by)
    sizes = [1, 2, 3, 5, 10, 30, 200] * 15 + [200_000]
    statuses = [oc.detect(batch(shape, rows, seed), baseline).status for seed, rows in enumerate(sizes, 1)]
    assert statuses.count("clean") >= len(sizes) - 1


@with_and_without_batches
@pytest.mark.parametrize("days", [3, 28, 100])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("factor", [100, 0.01])
def test_a_batch_in_another_unit_is_flagged_whole_with_its_factor(shape, factor, days, batch_by):
    baseline = fit(history(shape, days), batch_by)
    found = oc.detect(batch(shape) * factor, baseline)
    assert found.count == 200
    assert found.details["level_factor"] == pytest.approx(factor, rel=0.35)
    assert "level moved" in str(found)
    assert ">" not in str(found)


def test_a_moved_level_is_explained_and_not_tolerated():
    baseline = fit(history())
    assert "about 100 times the usual level" in str(oc.detect(batch() * 100, baseline))
    assert "about 1/100 of the usual level" in str(oc.detect(batch() / 100, baseline))
    assert "about 2 times the usual level" in str(oc.detect(batch() * 2, baseline))
    assert "about -1 times the usual level" in str(oc.detect(-batch(), baseline))
    with pytest.raises(oc.OutlierError, match="level moved"):
        oc.assert_no_outliers(batch("zero-heavy") / 100, fit(history("zero-heavy")), mostly=0.5)


def test_a_batch_of_zeros_fails_only_where_zeros_are_unusual():
    assert "every value is 0" in str(oc.detect(np.zeros(50), fit(history("counts"))))
    assert oc.detect(np.zeros(50), fit(history("zero-heavy"))).status == "clean"


@pytest.mark.parametrize("bad", [60, 120, 170])
@pytest.mark.parametrize("factor", [100, 0.01, -10])
def test_a_share_of_bad_rows_is_flagged_without_the_good_ones(bad, factor):
    values = batch()
    values[:bad] *= factor
    assert flagged(values, fit(history())) == list(range(bad))


def test_a_column_keeps_its_sign():
    assert flagged([3.0, -0.5, 0.0], fit(history("zero-heavy"))) == [1]
    assert flagged([-3.0, 0.5], fit(history("negative"))) == [1]
    assert flagged([-3.0, 0.5], fit(history("signed"))) == []


def test_a_column_that_kept_away_from_zero_flags_a_slipped_decimal():
    assert flagged([20.0, 0.002, 0.0], fit(history("lognormal"))) == [1, 2]


def test_missing_values_are_skipped_and_infinities_flagged():
    baseline = fit(history())
    found = oc.detect([100, np.nan, np.inf], baseline)
    assert (found.mask.tolist(), found.missing) == ([False, False, True], 1)
    assert oc.detect([np.nan], baseline).status == oc.detect([], baseline).status == "not_assessed"


@with_and_without_batches
@pytest.mark.parametrize("shape", ["normal", "counts"])
def test_a_few_errors_in_the_history_are_not_learned(shape, batch_by):
    frame = history(shape)
    frame.loc[[5, 900, 2000, 3000, 4000, 5000], "x"] = [1e5, -999, 1e5, -999, 1e7, 1e5]
    assert flagged([frame.x[0], 1e5, -999, 1000], fit(frame, batch_by)) == [1, 2, 3]


@pytest.mark.parametrize(("days", "batch_by"), [(3, "day"), (28, "day"), (365, "day"), (28, None)])
@pytest.mark.parametrize("factor", [100, 0.01])
def test_a_bad_day_in_the_history_is_not_learned(factor, days, batch_by):
    frame = history(days=days, rows=50)
    frame.loc[frame.day == 1, "x"] *= factor
    baseline = fit(frame, batch_by)
    assert oc.detect(batch(rows=50) * factor, baseline).count == 50
    assert oc.detect(batch(rows=50), baseline).status == "clean"


def test_a_common_second_kind_of_value_is_not_taken_for_errors():
    frame = history("lognormal")
    frame.loc[::10, "x"] *= 1e6
    assert flagged(frame.x[:200], fit(frame, None)) == []


def week(rows):
    days = pd.date_range("2024-01-01", periods=56).repeat(rows)
    noise = np.random.default_rng(0).normal(1, 0.03, len(days))
    return pd.DataFrame(
        {"day": days, "weekday": days.day_name(), "x": np.where(days.day_of_week == 6, 80, 1000) * noise}
    )


@with_and_without_batches
@pytest.mark.parametrize("rows", [1, 40])
def test_a_quiet_sunday_is_flagged_on_a_tuesday_only(rows, batch_by):
    baseline = fit(week(rows), batch_by, groupby="weekday")
    new = pd.DataFrame({"weekday": ["Sunday", "Tuesday", "Tuesday"], "x": [80, 80, 1000]})
    assert flagged(new, baseline, column="x") == [1]


@pytest.mark.parametrize("rows", [1, 40])
def test_a_weekly_habit_is_not_taken_for_a_bad_day(rows):
    assert oc.detect([80] * rows, fit(week(rows))).status == "clean"


def test_only_the_group_that_moved_is_flagged_and_named():
    frame = history("lognormal").assign(shop=["a", "b"] * 2800)
    new = pd.DataFrame({"shop": ["a", "b"] * 100, "x": batch("lognormal") * ([1, 0.01] * 100)})
    found = oc.detect(new, fit(frame, groupby="shop"), column="x")
    assert found.groups["count"].tolist() == [0, 100]
    assert "of the usual level for shop=b" in str(found)


@pytest.mark.parametrize("batch_by", ["day", None])
@pytest.mark.parametrize("days", [3, 28])
def test_advancing_dates_pass_but_placeholders_do_not(days, batch_by):
    times = pd.date_range("2024-01-01", periods=24 * days, freq="h", unit="us")
    baseline = fit(pd.DataFrame({"day": times.date, "x": times}), batch_by)
    for later in (times[:24] + pd.Timedelta(days=ahead) for ahead in (days, 60, 1000)):
        assert flagged(later, baseline) == flagged(later[:1], baseline) == []
        odd = pd.DatetimeIndex(["1970-01-01", "2031-01-01", "9999-12-31"], dtype="M8[us]")
        assert flagged(later.as_unit("us").append(odd), baseline) == [24, 25, 26]
    assert flagged([dt.date(1970, 1, 1)], baseline) == flagged([dt.date(2099, 1, 1)], baseline) == [0]


def test_epoch_zero_is_flagged_among_dates_that_span_decades():
    baseline = oc.Baseline.fit(pd.date_range("1975", "2024", periods=500))
    assert flagged(pd.to_datetime(["1970-01-01", "1974-06-01"]), baseline) == [0]


@with_and_without_batches
@pytest.mark.parametrize("start", [1, 10**6, 2**60])
@pytest.mark.parametrize("days", [3, 28])
def test_a_counter_may_run_on_but_not_jump_or_restart(days, start, batch_by):
    ids = start + np.arange(days * 100)
    baseline = fit(pd.DataFrame({"day": np.repeat(range(days), 100), "x": ids}), batch_by)
    later = ids[-100:] + 5_000
    assert flagged(later, baseline) == flagged(later[:1], baseline) == []
    assert flagged(np.append(later, [start + 10**6, -1]), baseline) == [100, 101]
    assert flagged([start + 10**9], baseline) == [0]


@pytest.mark.parametrize("method", [oc.Auto(), oc.IQR()])
@with_and_without_batches
def test_huge_integers_keep_their_digits_in_each_group(method, batch_by):
    levels = np.array([2**60, -(2**62)] * 280)
    noise = np.random.default_rng(0).integers(0, 20, 560)
    frame = pd.DataFrame({"day": np.repeat(range(28), 20), "g": [0, 1] * 280, "x": levels + noise})
    baseline = oc.Baseline.from_dict(fit(frame, batch_by, groupby="g", method=method).to_dict())
    new = pd.DataFrame({"g": [0, 1] * 2, "x": levels[:4] + np.array([10, 10, 100, -100])})
    assert flagged(new, baseline, column="x") == [2, 3]


@pytest.mark.parametrize("scale", [1e-250, 1e-3, 1e305])
@with_and_without_batches
def test_the_unit_changes_no_verdict(scale, batch_by):
    frame = history()
    baseline = oc.Baseline.from_dict(fit(frame.assign(x=frame.x * scale), batch_by).to_dict())
    assert flagged(np.array([100, 120, 300, 10, 90]) * scale, baseline) == [2, 3]


def test_durations_are_judged_like_numbers():
    baseline = fit(history().assign(x=lambda frame: pd.to_timedelta(frame.x, "s")))
    assert oc.detect(pd.to_timedelta(batch(), "s"), baseline).status == "clean"
    assert "about 60 times" in str(oc.detect(pd.to_timedelta(batch(), "min"), baseline))


def test_side_and_sensitivity_come_from_auto():
    upper_only = fit(history(), method=oc.Auto(side="upper"))
    assert flagged([1, 100, 1000], upper_only) == [2]
    assert oc.detect(batch() / 100, upper_only).status == "clean"
    fences = [oc.detect([100], fit(history(), method=oc.Auto(sensitivity))).upper for sensitivity in (2, 1, 0.5)]
    assert history().x.max() < fences[0] < fences[1] < fences[2]


def test_grouped_verdicts_equal_group_by_group_ones():
    past = pd.concat([history(shape, 10, 50).assign(g=shape) for shape in SHAPES])
    factors = dict(zip(SHAPES, [1, 0.01, 100, 1, 3, 10], strict=True))
    new = pd.concat([(batch(shape, 50) * factors[shape]).to_frame().assign(g=shape) for shape in SHAPES])
    apart = [oc.detect(new.x[new.g == shape], fit(past[past.g == shape])).mask for shape in SHAPES]
    assert oc.detect(new, fit(past, groupby="g"), column="x").mask.tolist() == np.concatenate(apart).tolist()


def test_a_bad_day_does_not_widen_an_updated_baseline():
    baseline = oc.Baseline.fit(batch(seed=0))
    statuses = []
    for seed, factor in enumerate([1, 100, 1, 100], 1):
        statuses.append(oc.detect(batch(seed=seed) * factor, baseline).status)
        before, baseline = baseline, baseline.updated(batch(seed=seed) * factor)
        assert (baseline == before) == (factor == 100)
    assert statuses == ["clean", "outliers", "clean", "outliers"]


def test_one_failing_column_stops_all_learning():
    baseline = oc.Baseline.fit(history().assign(y=5.0), batch_by="day")
    assert baseline.updated(batch().to_frame().assign(y=500.0)) == baseline


def test_an_accepted_level_passes_and_in_time_replaces_the_old_one():
    original = fit(history())
    baseline = original.updated(batch() * 100, accept=True)
    assert oc.detect(batch(seed=2) * 100, baseline).status == "clean"
    for seed in range(30):
        baseline = baseline.updated(batch(seed=seed) * 100)
    assert oc.detect(batch(), baseline).status == "outliers"
    assert len(baseline.to_dict()["columns"][0]["groups"][0]["periods"]) == 28
    assert original == fit(history())


def test_updates_follow_a_slow_drift():
    baseline = frozen = fit(history())
    for day in range(100):
        new = batch(seed=day + 1) * 1.01**day
        assert oc.detect(new, baseline).status == "clean"
        baseline = baseline.updated(new)
    assert oc.detect(new, frozen).status == "outliers"


def test_single_rows_do_not_push_the_history_out():
    baseline = fit(history())
    for _ in range(60):
        baseline = baseline.updated([100.0])
    assert oc.detect(batch(), baseline).status == "clean"


def test_a_new_group_is_not_assessed_until_it_is_learned():
    baseline = fit(history().assign(shop="a"), groupby="shop")
    new = batch().to_frame().assign(shop=["a", "b"] * 100)
    found = oc.detect(new, baseline, column="x")
    assert found.groups.status.tolist() == ["clean", "not_assessed"]
    assert "shop=b" in found.reason
    assert flagged(pd.DataFrame({"shop": "b", "x": [100, 1e4]}), baseline.updated(new), column="x") == [1]
