from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import outlier_checks as oc

STEPS = np.arange(2000)
NOISE = np.random.default_rng(0).normal(size=len(STEPS))
SERIES = {
    "flat": np.full(len(STEPS), 0.1),
    "flat but for arithmetic": 0.1 * (STEPS + 3) - 0.1 * STEPS,
    "noise": NOISE,
    "random walk": NOISE.cumsum(),
    "line": 0.3 * STEPS,
    "noisy trend": STEPS + NOISE,
    "daily cycle": 5 * np.sin(STEPS * np.pi / 12) + 0.3 * NOISE,
    "smooth wave": np.sin(STEPS / 3),
    "sawtooth": STEPS % 40,
    "level shift": 10.0 * (STEPS >= 700),
    "noisy level shifts": NOISE + 50 * (STEPS // 300 % 2),
    "level shift near each end": NOISE + 50 * ((STEPS < 3) | (STEPS >= 1998)),
    "rounded noise": np.round(0.3 * NOISE),
    "rounded wave": np.round(5 * np.sin(STEPS / 200) + 0.1 * NOISE),
    "one tick": np.where(STEPS == 77, 20.1, 20.0),
    "calm, then rough": NOISE * np.where(STEPS < 1200, 0.01, 1),
    "stuck sensor": np.where(abs(STEPS - 1000) < 400, 0, NOISE),
}


def series(values):
    return pd.DataFrame({"time": pd.date_range("2024", periods=len(values), freq="min"), "value": values})


def detect(frame, order_by="time", groupby=None, **settings):
    return oc.detect(frame, oc.Hampel(order_by, **settings), column="value", groupby=groupby)


def flagged(frame, *args, **settings):
    return np.flatnonzero(detect(frame, *args, **settings).mask).tolist()


def test_finds_the_cold_reading_in_the_weather_table():
    weather = pd.read_csv(Path(__file__).parents[1] / "data/weather.csv.gz")
    found = oc.detect(weather, oc.Hampel("time_hour"), column="temp", groupby="origin")
    assert found.count <= 25
    assert found.outliers["row"][0] == 11767
    assert found.outliers["expected"][0] == pytest.approx(57, abs=2)
    assert "13.1 at row 11767 (origin=JFK, expected " in str(found)


@pytest.mark.parametrize("window", [3, 11, 31])
@pytest.mark.parametrize("name", SERIES)
def test_ordinary_shapes_raise_no_alarm(name, window):
    assert detect(series(SERIES[name]), window=window).status == "clean"


@pytest.mark.parametrize("name", SERIES)
def test_spikes_are_found_in_every_shape(name):
    values = SERIES[name].astype(float)
    values[[500, 1010, 1011]] += [25, -30, -33]
    assert flagged(series(values)) == [500, 1010, 1011]


@pytest.mark.parametrize("place", [0, 1, 4, 55, 58, 59])
@pytest.mark.parametrize("name", ["flat", "noise", "line", "noisy trend"])
def test_a_spike_is_found_at_the_ends(name, place):
    values = SERIES[name][:60].copy()
    values[place] += 20
    assert flagged(series(values)) == [place]


def test_equal_spikes_in_a_flat_series_are_not_taken_for_rounding():
    values = np.zeros(200)
    values[[20, 90, 150]] = -999
    assert flagged(series(values)) == [20, 90, 150]


def rainfall(days, wet, seed=0):
    rng = np.random.default_rng(seed)
    return ((rng.random(days) < wet) * rng.gamma(0.8, 6, days)).round(1)


@pytest.mark.parametrize(("days", "wet"), [(60, 0.3), (2000, 0.03), (2000, 0.2), (2000, 0.6)])
def test_an_intermittent_series_is_judged_by_its_own_bursts(days, wet):
    values = rainfall(days, wet)
    assert flagged(series(values)) == []
    values[[20, 40]] = 400, -999
    assert flagged(series(values)) == [20, 40]


def test_rare_glitches_in_a_series_at_rest_are_no_bursts():
    values = np.zeros(1000)
    values[50::100] = [30, 12, 55, 41, 18, 70, 26, 33, 62, 47]
    assert flagged(series(values)) == list(range(50, 1000, 100))


def test_a_repeated_code_is_no_usual_burst():
    values = rainfall(2000, 0.1)
    values[::25] = 9999
    assert flagged(series(values)) == list(range(0, 2000, 25))


@pytest.mark.parametrize(
    ("values", "spike"),
    [
        (np.maximum(np.sin(STEPS * np.pi / 144), 0) * (100 + NOISE), 30),
        (np.where(STEPS % 50 < 25, 100 + NOISE, 0), 30),
        (np.where(STEPS < 1000, NOISE, 0), 9),
    ],
    ids=["sunshine", "on and off", "outage"],
)
def test_zeros_alone_do_not_make_a_series_intermittent(values, spike):
    dry = series(values + spike * (STEPS == 60)).assign(site="dry")
    frame = pd.concat([dry, series(rainfall(500, 0.2) * 50).assign(site="wet")])
    assert flagged(frame, groupby="site") == [60]


def test_a_calm_stretch_is_judged_by_its_own_noise():
    values = SERIES["calm, then rough"].copy()
    values[300] += 0.2
    assert flagged(series(values)) == [300]


def test_a_million_noisy_readings_raise_no_alarm():
    assert detect(series(np.random.default_rng(1).normal(size=1_000_000))).status == "clean"


def test_expected_values_are_the_rolling_median_and_fences_agree_with_the_flags():
    values = NOISE.copy()
    values[100] = 30
    scores = detect(series(values)).findings.scored.scores
    median = pd.Series(values).rolling(11, center=True).median()
    assert scores.expected[105:-5].tolist() == median[105:-5].tolist()
    assert np.flatnonzero((values < scores.lower) | (values > scores.upper)).tolist() == [100]


@pytest.mark.parametrize("readings_per_time", [1, 3, 200])
def test_row_order_and_units_change_no_verdict(readings_per_time):
    values = np.random.default_rng(3).standard_t(2, len(STEPS)).round(1)
    frame = pd.DataFrame({"time": STEPS // readings_per_time, "value": values})
    expected = flagged(frame)
    shuffled = frame.sample(frac=1, random_state=0)
    assert 5 < len(expected) < 60
    assert sorted(shuffled.index[flagged(shuffled)]) == expected
    assert flagged(frame.assign(value=values * 1.8 + 32)) == expected
    assert flagged(frame.assign(value=values * 1e-200)) == expected


def test_many_readings_at_one_time_raise_no_alarm():
    assert flagged(pd.DataFrame({"time": STEPS // 250, "value": NOISE})) == []


def test_a_repeated_row_does_not_hide_its_spike():
    frame = series(np.where(STEPS == 40, 30, NOISE))
    assert flagged(pd.concat([frame, *[frame[40:41]] * 9])) == [40, *range(2000, 2009)]


TIMES = pd.Series(pd.date_range("1969-12-01", periods=len(STEPS), freq="D"))


@pytest.mark.parametrize(
    "times",
    [
        TIMES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        TIMES.dt.date,
        TIMES.dt.to_period("D"),
        TIMES.dt.strftime("%Y-%m-%d"),
        TIMES - TIMES[900],
        TIMES.dt.date.astype(pd.ArrowDtype(pa.date32())),
        TIMES.astype(pd.ArrowDtype(pa.timestamp("us"))),
        pd.Series(STEPS - 900, dtype="Int64"),
        pd.Series((STEPS - 900) / 7),
        pd.Series(np.where(STEPS < 900, STEPS, STEPS + 2**62)),
        pd.Series(pd.Categorical.from_codes(STEPS, [f"day {step}" for step in STEPS], ordered=True)),
    ],
    ids=lambda times: str(times.dtype),
)
def test_any_kind_of_time_puts_the_rows_in_order(times):
    frame = pd.DataFrame({"time": times, "value": np.where(STEPS == 800, 900, STEPS + NOISE)})
    assert detect(frame.sample(frac=1, random_state=0)).outliers["row"].tolist() == [800]


def test_several_columns_or_the_index_can_give_the_order():
    frame = series(np.where(STEPS == 800, 900, STEPS + NOISE)).assign(day=STEPS // 24, hour=STEPS % 24)[::-1]
    assert flagged(frame, ["day", "hour"]) == flagged(frame.set_index("time")) == [1199]
    assert flagged(pl.from_pandas(frame)) == [1199]


def test_text_that_is_not_a_time_is_refused():
    with pytest.raises(oc.DataError, match="cannot order by column 'time'"):
        detect(pd.DataFrame({"time": ["1/2/2024", "1/10/2024"], "value": [1, 2]}))


def test_groups_do_not_leak_into_each_other():
    rng = np.random.default_rng(0)
    sizes = [300, 11, 4, 70, 129]
    parts = [series(10**group * (50 + rng.standard_t(2, size))).assign(group=group) for group, size in enumerate(sizes)]
    frame = pd.concat(parts, ignore_index=True).sample(frac=1, random_state=0)
    found = detect(frame, groupby="group")
    alone = [row for _, part in frame.groupby("group") for row in detect(part).outliers["row"]]
    assert len(alone) > 2
    assert sorted(found.outliers["row"]) == sorted(alone)
    assert "group=2 with n = 4" in found.reason


def test_missing_values_and_times_are_skipped_and_huge_values_flagged():
    frame = series(NOISE.copy())
    frame.loc[[10, 20, 30, 31, 40], "value"] = np.nan, np.inf, 1.7e308, -1.7e308, 99
    frame.loc[40, "time"] = pd.NaT
    found = detect(frame)
    assert (np.flatnonzero(found.mask).tolist(), found.missing) == ([20, 30, 31], 2)


def test_dates_can_be_the_readings():
    frame = series(TIMES.where(STEPS != 500, pd.Timestamp("1900-01-01")))
    assert detect(frame).outliers[["row", "expected"]].values.tolist() == [[500, TIMES[500]]]


@pytest.mark.parametrize(("side", "rows"), [("both", [10, 50]), ("upper", [10]), ("lower", [50])])
def test_sides(side, rows):
    assert flagged(series(NOISE + 20 * (STEPS == 10) - 20 * (STEPS == 50)), side=side) == rows


@pytest.mark.parametrize("rows", [0, 1, 10])
def test_a_series_shorter_than_the_window_is_not_assessed(rows):
    assert detect(series(NOISE[:rows])).status == "not_assessed"


def test_scan_leaves_out_the_time():
    assert list(oc.scan(series(NOISE), oc.Hampel("time"))) == ["value"]


@pytest.mark.parametrize("settings", [{"order_by": None}, {"window": 10}, {"window": 1}, {"threshold": 0}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(oc.ParameterError, match=next(iter(settings))):
        oc.Hampel(**{"order_by": "time"} | settings)
