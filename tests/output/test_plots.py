import datetime as dt
import io
import itertools
from decimal import Decimal
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.dates import date2num
from matplotlib.figure import Figure

import outlier_checks as oc

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

KINDS = ["box", "histogram", "scatter"]
B = [10, 11, 12, 9, 10, 11, 10, 12, 9]
WEATHER = pd.read_csv(Path(__file__).parents[1] / "data" / "weather.csv.gz")


def normal(size, seed=0):
    return np.random.default_rng(seed).normal(100, 10, size)


def drawn(detection, *args, **options):
    figure = detection.plot(*args, **options)
    figure.set_layout_engine("none")  # It has been laid out, and doing so again doubles the time.
    figure.savefig(io.BytesIO(), format="raw")
    return figure.axes[0]


def points(ax, label):
    return np.concatenate([line.get_xydata() for line in ax.lines if line.get_label() == label])


def texts(ax):
    return [text.get_text() for text in ax.texts]


def along(kind):
    """Which coordinate holds the values."""
    return int(kind == "scatter")


def share_of_axis(ax, kind, values):
    spots = (
        np.column_stack([values, values]) if kind != "histogram" else np.column_stack([values, np.ones(len(values))])
    )
    return ax.transAxes.inverted().transform(ax.transData.transform(spots))[:, along(kind)]


def tick_labels(ax, kind):
    return [label.get_text() for label in (ax.xaxis, ax.yaxis)[along(kind)].get_ticklabels()]


@pytest.mark.parametrize("kind", KINDS)
def test_fences_are_drawn_and_the_worst_outlier_is_labelled(kind):
    values = pd.Series([17, 1003, 20, 9, 15, 18, 13, 23, 7, 17, 12, 11], list("abcdefghijkl"), name="price")
    q1, q3 = np.quantile(values, [0.25, 0.75])
    ax = drawn(oc.detect(values, oc.IQR()), kind)
    assert points(ax, "lower fence")[0, along(kind)] == q1 - 1.5 * (q3 - q1)
    assert points(ax, "upper fence")[0, along(kind)] == q3 + 1.5 * (q3 - q1)
    assert points(ax, "outliers")[:, along(kind)].tolist() == [1003]
    assert "1003 (row b)" in texts(ax)
    assert ax.get_title("left") == "price: 1 outlier in 12 values"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("wild", [[1e8], [-1e8, 1e8], [1e300]])
def test_the_bulk_stays_readable_beside_a_wild_value(kind, wild):
    bulk = normal(2_000)
    ax = drawn(oc.detect(np.append(bulk, wild), oc.IQR(k=3)), kind)
    assert np.ptp(share_of_axis(ax, kind, [bulk.min(), bulk.max()])) > 0.25
    assert all(0 < share < 1 for share in share_of_axis(ax, kind, wild))


def test_the_bulk_stays_readable_when_the_method_misses_the_wild_value():
    ax = drawn(oc.detect([*B, 1e9], oc.ZScore()))
    assert np.ptp(share_of_axis(ax, "box", [9, 12])) > 0.4
    assert ax.get_title("left") == "not assessed"
    assert "fewer than 11 values" in texts(ax)[0]


def test_a_large_scatter_is_thinned_but_keeps_every_isolated_point():
    values = normal(1_000_000)
    lonely, wild = {1_234: 175.0, 500_001: 20.0}, {7: 1e8, 654_321: -5e3, 999_999: 900.0}
    values[[*lonely, *wild]] = [*lonely.values(), *wild.values()]
    ax = drawn(oc.detect(values, oc.IQR(k=10)), "scatter")
    kept = points(ax, "values")
    assert len(kept) < 50_000
    assert lonely.items() <= set(map(tuple, kept))
    assert wild.items() == set(map(tuple, points(ax, "outliers")))


def test_a_histogram_counts_every_value_and_does_not_alias_whole_numbers():
    ax = drawn(oc.detect(np.tile(np.arange(30), 100), oc.IQR()), "histogram")
    heights = next(patch for patch in ax.patches if patch.get_label() == "values").get_data().values
    assert heights.sum() == 3_000
    assert len(set(heights[heights > 0])) == 1


def test_each_group_gets_its_own_box():
    ax = drawn(oc.detect(WEATHER, oc.IQR(), column="wind_speed", groupby="origin"))
    by_origin = WEATHER.groupby("origin").wind_speed
    q1, q3 = by_origin.quantile(0.25), by_origin.quantile(0.75)
    fences = next(lines for lines in ax.collections if lines.get_label() == "fences").get_segments()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["EWR", "JFK", "LGA"]
    assert points(ax, "median")[::2, 0].tolist() == by_origin.median().tolist()
    assert [segment[0, 0] for segment in fences[1::2]] == pytest.approx((q3 + 1.5 * (q3 - q1)).tolist())
    assert points(ax, "outliers")[:, 0].max() == WEATHER.wind_speed.max()


def test_of_hundreds_of_groups_the_worst_are_shown():
    frame = pd.DataFrame({"shop": np.repeat(np.arange(500), 40), "sales": normal(20_000)})
    frame.loc[[40 * 431, 40 * 77], "sales"] = 1e6, 1e4
    ax = drawn(oc.detect(frame, oc.IQR(), column="sales", groupby="shop"))
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert (names[:2], len(names)) == (["431", "77"], 20)
    assert "20 of 500 groups" in texts(ax)[0]


def test_a_group_that_was_not_assessed_says_so():
    frame = pd.DataFrame({"group": ["a"] * 10 + ["b"] * 2 + [None], "value": [*B, 100, 4, 5, None]})
    ax = drawn(oc.detect(frame, oc.IQR(), column="value", groupby="group"))
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b (not assessed)", "null (not assessed)"]


def test_long_names_of_groups_leave_room_for_the_boxes_and_the_text():
    frame = pd.DataFrame({"film": [f"{'A Very Long Title ' * 3}{part}" for part in range(23)], "gross": normal(23)})
    ax = drawn(oc.detect(frame, oc.IQR(), column="gross", groupby="film"))
    assert ax.bbox.width > 0.5 * ax.figure.bbox.width
    assert ax.texts[0].get_window_extent().x1 <= ax.figure.bbox.x1
    assert "23 of 23 groups not assessed" in texts(ax)[0]


def fitted_frame():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"x": rng.uniform(0, 10, 300), "z": rng.normal(size=300), "group": np.arange(300) % 2})
    frame["y"] = 3 * frame.x + 5 + rng.normal(0, 0.3, 300)
    frame.loc[4, "y"] += 12
    return frame


def test_regression_shows_its_line_against_the_predictor():
    frame = fitted_frame()
    ax = drawn(oc.detect(frame, oc.Regression(on="x"), column="y"))
    line = points(ax, "expected")
    assert line[:, 1] == pytest.approx(3 * line[:, 0] + 5, abs=0.15)
    assert frame.loc[4, ["x", "y"]].tolist() in points(ax, "outliers").tolist()


def test_regression_on_several_columns_is_plotted_against_what_it_expects():
    ax = drawn(oc.detect(fitted_frame(), oc.Regression(on=["x", "z"]), column="y"))
    line = points(ax, "expected")
    assert ax.get_xlabel() == "expected y"
    assert line[:, 0] == pytest.approx(line[:, 1])


def test_mahalanobis_shows_a_pair_of_columns_or_else_the_distance():
    frame = fitted_frame()
    pair = drawn(oc.detect(frame, oc.Mahalanobis(["x", "y"])))
    assert frame.loc[4, ["x", "y"]].tolist() in points(pair, "outliers").tolist()
    three = drawn(oc.detect(frame, oc.Mahalanobis(["x", "y", "z"])))
    assert three.get_ylabel() == "distance"
    assert "row 4" in texts(three)


def test_spikes_are_plotted_against_time_whatever_the_row_order():
    shuffled = WEATHER.sample(frac=1, random_state=0)
    ax = drawn(oc.detect(shuffled, oc.Hampel("time_hour"), column="temp", groupby="origin"))
    spike = WEATHER.query("origin == 'JFK' and temp == 13.1 and time_hour > '2013-05'").iloc[0]
    assert pytest.approx([date2num(pd.Timestamp(spike.time_hour)), 13.1]) in points(ax, "outliers").tolist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", [oc.Regression(on="x", log=True), oc.Hampel("x"), oc.Mahalanobis(["x", "y", "z"])])
def test_row_methods_suit_every_kind(method, kind):
    frame = fitted_frame()
    frame.loc[9, "y"], frame.loc[10, "x"] = np.inf, np.nan
    column = None if isinstance(method, oc.Mahalanobis) else "y"
    ax = drawn(oc.detect(frame, method, column=column, groupby="group"), kind)
    assert len(points(ax, "outliers")) >= 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_batch_wholly_outside_its_baseline(kind):
    baseline = oc.Baseline.fit(pd.DataFrame({"price": normal(500)}), oc.IQR())
    detection = oc.detect(pd.Series(normal(50, seed=1) * 100, name="price"), baseline)
    ax = drawn(detection, kind)
    fence, nearest = share_of_axis(ax, kind, [detection.upper, detection.outliers.value.min()])
    assert 0 < fence < nearest < 1


DAYS = pd.date_range("2024-01-01", periods=200, tz="Europe/Berlin")
AWKWARD = {
    "zoned times": (
        pd.Series([*DAYS, pd.Timestamp("1970-01-01", tz="Europe/Berlin")]),
        "1970-01-01 (row 200)",
        "2024-0",
    ),
    "dates": ([*DAYS.date, dt.date(9999, 12, 31), dt.date(1, 1, 1)], "9999-12-31 (row 200)", "2024-0"),
    "nanoseconds": (pd.to_datetime(17 * 10**17 + np.r_[:20, 900]), "(row 20)", ""),
    "durations": (pd.to_timedelta([*range(240, 360), 3 * 86_400], unit="s"), "3 days", "min"),
    "huge integers": (2**60 + np.r_[:20, 100], f"{2**60 + 100} (row 20)", "11529215046068469"),
    "decimals": ([*map(Decimal, B * 2), Decimal("99.5")], "99.5 (row 18)", "10"),
    "infinities": ([*B, np.inf, -np.inf], "-inf (row 10)", "10"),
    "the largest floats": ([*B, 1.7e308, -1.7e308], "1.7e+308 (row 9)", "10"),
    "tiny values": ([*np.multiply(B, 1e-30), 1e-20], "1e-20 (row 9)", "e-29"),
    "mostly zeros": ([0] * 50 + [3, 4, 10**6], "1000000 (row 52)", "2"),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("values", "label", "tick"), AWKWARD.values(), ids=AWKWARD)
def test_awkward_columns_are_shown_in_their_own_units(values, label, tick, kind):
    ax = drawn(oc.detect(values, oc.IQR()), kind)
    assert any(label in text for text in texts(ax))
    assert not tick or any(tick in text for text in tick_labels(ax, kind))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("values", "title"),
    [
        ([0.1] * 21, "no outliers in 21 values"),
        ([2**53 + 1] * 20, "no outliers in 20 values"),
        ([np.inf, np.inf], "2 outliers in 2 values"),
        ([5.0], "not assessed"),
        ([np.nan, None], "not assessed"),
        ([], "not assessed"),
    ],
)
def test_columns_with_nothing_to_spread(values, title, kind):
    assert drawn(oc.detect(values, oc.IQR()), kind).get_title("left") == title


@pytest.mark.parametrize("kind", KINDS)
def test_dollar_signs_are_not_a_formula(kind):
    name = r"$\nosuch{$ <b>"
    frame = pd.DataFrame({name: [*B, 100], f"{name}!": name}, index=[name] * 10)
    ax = drawn(oc.detect(frame, oc.IQR(), column=name, groupby=f"{name}!"), kind)
    assert f"100 (row {name})" in texts(ax)


@pytest.mark.parametrize("kind", KINDS)
def test_labels_do_not_overlap(kind):
    ax = drawn(oc.detect(WEATHER, oc.IQR(), column="wind_speed"), kind)
    ax.figure.draw_without_rendering()
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts if text.get_bbox_patch()]
    assert len(boxes) >= 3
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_an_outlier_without_an_x_is_still_drawn():
    frame = pd.DataFrame({"value": [*B, 500], "x": [*range(9), None]})
    ax = drawn(oc.detect(frame, oc.IQR(), column="value"), x="x")
    assert points(ax, "outliers")[:, 1].tolist() == [500]
    assert "1 with no x" in texts(ax)[0]


def test_a_time_index_is_the_default_axis():
    ax = drawn(oc.detect(pd.Series(normal(200), DAYS), oc.IQR(k=5)))
    assert points(ax, "values")[:, 0] == pytest.approx(date2num(DAYS))


@pytest.mark.parametrize("kind", [None, "scatter"])
def test_rows_in_a_database_are_drawn_from_the_fences_and_the_worst(kind):
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect() as connection:
        detection = oc.detect(connection.from_df(WEATHER), oc.IQR(), column="wind_speed")
    ax = drawn(detection, kind)
    q1, q3 = WEATHER.wind_speed.quantile([0.25, 0.75])
    assert points(ax, "upper fence")[0, 0] == pytest.approx(q3 + 1.5 * (q3 - q1))
    assert points(ax, "outliers")[:, 0].max() == WEATHER.wind_speed.max()


@pytest.mark.parametrize(
    ("method", "kind"),
    [(oc.Regression(on="x"), "box"), (oc.Hampel("x"), "histogram"), (oc.Mahalanobis(["x", "y", "z"]), None)],
)
def test_rows_that_a_method_fetched_from_a_database_are_drawn(method, kind):
    duckdb = pytest.importorskip("duckdb")
    column = None if isinstance(method, oc.Mahalanobis) else "y"
    with duckdb.connect() as connection:
        fetched = oc.detect(connection.from_df(fitted_frame()), method, column=column, groupby="group")
    in_memory = oc.detect(fitted_frame(), method, column=column, groupby="group")
    assert points(drawn(fetched, kind), "outliers") == pytest.approx(points(drawn(in_memory, kind), "outliers"))


def test_it_draws_on_given_axes_and_changes_no_global_state():
    settings, open_figures = dict(matplotlib.rcParams), pyplot.get_fignums()
    figure = Figure()
    left, right = figure.subplots(1, 2)
    detection = oc.detect([*B, 500], oc.IQR())
    assert detection.plot(ax=right) is figure
    assert (left.has_data(), right.has_data()) == (False, True)
    assert detection.plot()._repr_png_().startswith(b"\x89PNG")
    assert (dict(matplotlib.rcParams), pyplot.get_fignums()) == (settings, open_figures)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"kind": "violin"}, oc.ParameterError, "kind must be"),
        ({"kind": "box", "x": "temp"}, oc.ParameterError, "needs kind='scatter'"),
        ({"x": "tmp"}, oc.DataError, "Did you mean 'temp'"),
        ({"x": "origin"}, oc.ColumnTypeError, "'origin' is text"),
    ],
)
def test_bad_requests_name_the_cause(options, error, words):
    with pytest.raises(error, match=words):
        oc.detect(WEATHER, column="wind_speed").plot(**options)


def test_groups_at_very_different_levels_all_stay_readable():
    frame = pd.DataFrame({"currency": np.repeat(["EUR", "JPY", "VND"], 100), "price": normal(300)})
    frame["price"] *= np.repeat([1, 160, 27_000], 100)
    ax = drawn(oc.detect(frame, oc.IQR(), column="price", groupby="currency"))
    assert np.diff(share_of_axis(ax, "box", points(ax, "whiskers")[:, 0]))[::2].min() > 0.03
    assert "1e6" in tick_labels(ax, "box")
