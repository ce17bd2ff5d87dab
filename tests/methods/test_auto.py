"""The default method: quiet on healthy shapes, and exact about the rows that do not belong."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import outlier_checks as oc
from tests.samples import TWELVE, B

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "near zero": lambda rng, n: rng.normal(3, 1, n),
    "uniform": lambda rng, n: rng.random(n),
    "lognormal": lambda rng, n: rng.lognormal(size=n),
    "t(3)": lambda rng, n: rng.standard_t(3, n),
    "pareto": lambda rng, n: 1 + rng.pareto(3, n),
    "poisson": lambda rng, n: rng.poisson(4, n),
    "rare counts": lambda rng, n: rng.poisson(0.2, n),
    "zero-heavy": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.3),
    "zeros and a tight rest": lambda rng, n: rng.normal(100, 5, n) * (rng.random(n) < 0.5),
    "minus one to one": lambda rng, n: rng.choice([-1, 0, 1], n, p=[0.35, 0.3, 0.35]),
    "plus or minus one": lambda rng, n: rng.choice([-1, 1], n, p=[0.3, 0.7]),
    "two modes": lambda rng, n: rng.normal(20, 1, n) + 8 * (rng.random(n) < 0.4),
}
DAYS = list(pd.date_range("2024-01-01", periods=200))
EPOCH = pd.Timestamp(0)


def draw(shape, n, seed=0):
    return SHAPES[shape](np.random.default_rng(seed), n).astype(float)


def tight(n=300):
    return 100 + 10 * draw("normal", n)


def flagged(values, method=None):
    return np.flatnonzero(oc.detect(values, method or oc.Auto()).mask).tolist()


def damaged_samples(count):
    """Every shape at many sizes, rounded or not, with up to a third of the rows damaged."""
    rng = np.random.default_rng(1)
    for seed in range(count):
        values = draw(list(SHAPES)[seed % len(SHAPES)], rng.choice([8, 11, 25, 60, 400]), seed)
        values = values.round(rng.choice([0, 1, 9]))
        rows = rng.random(len(values)) < rng.choice([0, 0.03, 0.1, 0.33])
        values[rows] = values[rows] * rng.choice([10, 100, 0.01, -1, 0]) + rng.choice([0, 0, 0, -999])
        yield values


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [20, 200])
def test_healthy_shapes_rarely_fail(shape, n):
    samples = 2_000
    frame = pd.DataFrame({"x": draw(shape, n * samples), "sample": np.arange(n * samples) // n})
    failures = (oc.detect(frame, column="x", groupby="sample").groups["count"] > 0).sum()
    assert failures <= 30  # a true rate of 1% passes 99 times in 100


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_healthy_column_passes_and_a_remote_value_fails(shape):
    values = draw(shape, 200_000)
    assert flagged(values) == []
    values[77] = 1e7
    assert flagged(values) == [77]


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (B, [1e9]),
        (B, [90]),
        (B, [-999, 999]),
        (B * 2, [90, 95, 100]),
        (range(1, 21), [1e308, -1.7e308]),
        (tight(), [1010]),
        (tight(), [1.02]),
        (tight(), [0]),
        (tight(), [-103]),
        (tight(), [-999] * 100),
        (tight(), [9999] * 100),
        (tight(), tight(100) * 100),
        (tight(), tight(25) * 1000),
        (tight(), tight(100) / 100),
        (-tight(), [103]),
        (50 * draw("lognormal", 300), [-60]),
        (50 * draw("lognormal", 3000), -100 * draw("pareto", 12)),
        (500 * draw("lognormal", 3000), [-999] * 300),
        (2000 * tight(), [-999]),
        (draw("zero-heavy", 300), [-2]),
        (draw("zero-heavy", 300), [5000]),
        (draw("rare counts", 300), [99]),
        ([5] * 50, [99999]),
        ([5] * 9, [500]),
        ([10] * 90 + list(range(1, 10)), [999, 999]),
        ([0] * 50 + [3], [99999]),
        (DAYS, [EPOCH]),
        (DAYS, [EPOCH] * 60),
        (DAYS[:1] * 30, [EPOCH]),
        (list(pd.date_range("1995-01-01", "2024-01-01", periods=300)), [EPOCH]),
        ([day.date() for day in DAYS], [EPOCH.date().replace(year=9999)] * 40),
        (list(pd.to_timedelta(tight(), "s")), [pd.Timedelta(seconds=-95)]),
    ],
)
def test_flags_exactly_the_values_that_do_not_belong(good, bad):
    values = [*good, *bad]
    assert flagged(values) == list(range(len(good), len(values)))


@pytest.mark.parametrize(
    "values",
    [
        [0.1] * 21,
        [0] * 21,
        [2**53 + 1] * 20,
        [0] * 16 + [3, 4, 5],
        [0] * 99 + [1],
        [5] * 50 + [6],
        [1.0] * 500 + [1 + 2**-52] * 200 + [1 + 2**-48],
        draw("poisson", 500) - 1,
        [5000, 5001] * 14 + [5004],
        [2] * 15 + [4] * 140 + [8] * 125,
        [*(20 * np.random.default_rng(0).exponential(size=500)), -2],
        [*(20 * np.random.default_rng(0).exponential(size=5000)), -1, -2, -3, -5],
        [*(12 + 4 * draw("normal", 200)).clip(1), -1.5],
        [*draw("normal", 700), *(100 + draw("normal", 300))],
        [*tight(700), *(5 * tight(300))],
        [*tight(), *[0] * 30],
        [*DAYS, *(day - pd.Timedelta(days=3000) for day in DAYS[:50])],
        DAYS[:1] * 30 + DAYS[3:4],
        list(pd.date_range("1940-01-01", "2005-01-01", periods=300)),
        1.7e308 * draw("uniform", 100),
        1.7e308 * (2 * draw("uniform", 100) - 1),
    ],
)
def test_passes_odd_but_healthy_columns(values):
    assert oc.detect(values).status == "clean"


def test_the_twelve_values():
    assert flagged(TWELVE) == [1]


def test_the_real_wind_error_stands_alone():
    assert flagged(pd.read_csv(Path(__file__).parents[1] / "data" / "weather.csv.gz")["wind_speed"]) == [1009]


@pytest.mark.parametrize(("rows", "factor"), [(200, 100), (600, 100), (600, 0.001)])
def test_rows_in_another_unit_are_found_where_the_two_parts_overlap(rows, factor):
    values = draw("lognormal", 2000)
    values[:rows] *= factor
    mask = oc.detect(values).mask
    assert mask[:rows].mean() > 0.95
    assert mask[rows:].mean() < 0.05


def test_needs_eight_values():
    assert oc.detect([*B[:6], 1e9]).status == "not_assessed"
    assert flagged([*B[:7], 1e9]) == [7]


@pytest.mark.parametrize(("side", "expected"), [("lower", [300]), ("upper", [301]), ("both", [300, 301])])
def test_side(side, expected):
    found = oc.detect([*tight(), -999, 9999], oc.Auto(side=side))
    assert np.flatnonzero(found.mask).tolist() == expected
    assert (found.lower is None, found.upper is None) == (side == "upper", side == "lower")


def test_sensitivity_moves_the_fences():
    assert flagged([*tight(), 200]) == []
    assert flagged([*tight(), 200], oc.Auto(3)) == [300]
    assert flagged([*tight(), 1000], oc.Auto(0.1)) == []
    assert flagged([*tight(), 0], oc.Auto(0.1)) == []


@pytest.mark.parametrize("sensitivity", [0, -1, np.inf, np.nan, "high"])
def test_sensitivity_must_be_a_positive_number(sensitivity):
    with pytest.raises(oc.ParameterError, match="sensitivity"):
        oc.Auto(sensitivity)


def test_more_sensitivity_never_clears_a_value():
    for values in damaged_samples(150):
        masks = np.array([oc.detect(values, oc.Auto(s)).mask for s in (0.01, 0.5, 1, 2, 10, 1e6)])
        assert (masks[1:] >= masks[:-1]).all()


def test_the_fences_are_what_flags():
    for values in damaged_samples(200):
        found = oc.detect(values)
        if values.any() and np.count_nonzero(values) > 2:
            assert (found.mask == ((values < found.lower) | (values > found.upper))).all()


def test_order_and_unit_change_no_verdict():
    rng = np.random.default_rng(2)
    for values in damaged_samples(300):
        order, factor = rng.permutation(len(values)), rng.choice([1e-200, 0.1, 1 / 3, 2.54, 1e200])
        assert (oc.detect(values[order] * factor).mask == oc.detect(values).mask[order]).all()


def test_groups_do_not_affect_each_other():
    samples = list(damaged_samples(200))
    frame = pd.DataFrame({"x": np.concatenate(samples), "g": np.repeat(range(200), [len(x) for x in samples])})
    alone = pd.concat([oc.detect(values).groups for values in samples], ignore_index=True)
    pd.testing.assert_frame_equal(oc.detect(frame, column="x", groupby="g").groups.drop(columns="g"), alone)
