"""Seeded property tests: the fast paths against naive NumPy, and what must not change a verdict."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import outlier_checks as oc
from outlier_checks.engines import open_table
from outlier_checks.engines.memory.column import LARGE
from outlier_checks.engines.memory.large_sample import LargeSample
from outlier_checks.engines.memory.sorted_sample import SortedSample

SHAPES = {
    "normal": lambda rng, n: rng.normal(50, 7, n),
    "skewed": lambda rng, n: rng.lognormal(0, 2, n),
    "heavy": lambda rng, n: rng.standard_cauchy(n),
    "steady": lambda rng, n: rng.normal(1e9, 1, n),
    "counts": lambda rng, n: rng.poisson(3, n),
    "rounded": lambda rng, n: rng.normal(0, 300, n).round(),
    "zeros": lambda rng, n: rng.exponential(9, n) * (rng.random(n) < rng.choice([0.001, 0.2, 0.25, 0.5])),
    "two values": lambda rng, n: np.arange(n) % 2,
    "constant": lambda rng, n: np.full(n, 0.1),
    "periodic": lambda rng, n: np.arange(n) % rng.integers(2, 5_000),
    "two units": lambda rng, n: rng.normal(50, 5, n) * np.where(rng.random(n) < 0.3, 100, 1),
}
RULES = [oc.IQR(), oc.IQR(3, "halves"), oc.ZScore(), oc.MAD(), oc.Percentile(0.001, 0.7)]
METHODS = [oc.Auto(), *RULES, oc.Grubbs(), oc.ChiSquare(), oc.ESD()]


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


@st.composite
def columns(draw, sizes):
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(sizes)
    values = SHAPES[rng.choice(list(SHAPES))](rng, n).astype(rng.choice(["f8", "f8", "f4", "i8"]))
    if values.dtype.kind == "f":
        for stray in rng.choice([np.nan, np.inf, -np.inf, 1e30, -999], rng.integers(4)):
            values[rng.integers(n, size=rng.choice([1, 1, n // 10]))] = stray
    values = [values, np.sort(values), np.sort(values)[::-1], np.repeat(values, 2)[::2]][rng.integers(4)]
    values.flags.writeable = False
    return values


def naive_fences(method, x):
    if isinstance(method, oc.Percentile):
        return np.quantile(x, [method.lower, method.upper])
    if isinstance(method, oc.IQR):
        half = len(x) // 2
        halves = np.median(np.sort(x)[:half]), np.median(np.sort(x)[-half:])
        q1, q3 = np.quantile(x, [0.25, 0.75]) if method.quartiles == "linear" else halves
        return q1 - method.k * (q3 - q1), q3 + method.k * (q3 - q1)
    if isinstance(method, oc.ZScore):
        center, reach = x.mean(), 3 * x.std()
    else:
        center = np.median(x)
        reach = 3.5 * (1.482602218505602 * np.median(abs(x - center)) or 1.253314 * np.mean(abs(x - center)))
    return center - reach, center + reach


@seeded(70)
@given(columns(st.sampled_from([20, 1_001, LARGE, 300_001, 1_300_003])))
def test_rules_equal_naive_numpy(values):
    x = values.astype(float)
    finite = x[np.isfinite(x)]
    for method in RULES:
        found, fences = oc.detect(values, method), naive_fences(method, finite)
        assert [found.lower, found.upper] == pytest.approx(fences, rel=1e-13, abs=1e-11 * (fences[1] - fences[0]))
        assert np.array_equal(found.mask, (x < found.lower) | (x > found.upper))
        assert (found.n, found.missing) == (np.count_nonzero(~np.isnan(x)), np.count_nonzero(np.isnan(x)))


@seeded(60)
@given(columns(st.sampled_from([LARGE, 1_300_003])), st.randoms(use_true_random=False))
def test_a_large_column_answers_every_request_as_a_sorted_one_does(values, random):
    column = open_table(values).column(None)
    fast, slow = column.sample, SortedSample(None, column.units, values)
    assert isinstance(fast, LargeSample)
    center = slow.quantiles(0.5)[:, 0]
    start = np.maximum(np.ptp(slow.quantiles(0.25, 0.75), axis=1), 0.01)
    ranks = np.array([[random.randrange(len(values)) for _ in range(3)] + [0, 5, len(values)]])
    requests = [
        lambda sample: sample.quantiles(0, 0.25, 0.5, 0.999),
        lambda sample: sample.order(ranks),
        lambda sample: sample.tails(60),
        lambda sample: sample.moments(),
        lambda sample: sample.moments(50),
        lambda sample: sample.median_distance(center),
        lambda sample: sample.mean_distance(center),
        lambda sample: sample.count_below(np.array([[-np.inf, -1e6, 0, center[0], 1e12, np.inf]])),
        lambda sample: sorted(zip(*sample.gaps(center, start, 2), strict=True)),
    ]
    random.shuffle(requests)
    with np.errstate(all="ignore"):
        for request in requests:
            np.testing.assert_allclose(request(fast), request(slow), rtol=1e-9, atol=1e-12)


@seeded(12)
@given(columns(st.just(LARGE)))
def test_grubbs_on_a_large_column_flags_what_one_group_does(values):
    frame = pd.DataFrame({"x": values, "g": 0})
    grouped = oc.detect(frame, oc.Grubbs(), column="x", groupby="g")
    assert np.array_equal(oc.detect(values, oc.Grubbs()).mask, grouped.mask)


def test_a_misleading_probe_costs_only_time():
    values = np.random.default_rng(0).normal(size=LARGE)
    probed = open_table(np.arange(float(LARGE))).column(None).sample.probe.ordered.astype(int)
    values[probed] += 100
    found = oc.detect(values, oc.IQR())
    assert (found.lower, found.upper) == naive_fences(oc.IQR(), values)
    assert found.count == np.count_nonzero((values < found.lower) | (values > found.upper))
    found = oc.detect(values, oc.MAD())
    assert [found.lower, found.upper] == pytest.approx(naive_fences(oc.MAD(), values), rel=1e-14)


@seeded(40)
@given(columns(st.integers(8, 400)), st.sampled_from([2.0**-700, 2.0**-20, 4.0, 2.0**700]))
def test_neither_row_order_nor_units_change_a_verdict(values, scale):
    order = np.random.default_rng(0).permutation(len(values))
    for method in [*METHODS, oc.Dixon()] if len(values) <= 200 else METHODS:
        mask = oc.detect(values, method).mask
        assert np.array_equal(oc.detect(values[order], method).mask, mask[order])
        assert np.array_equal(oc.detect(values.astype(float) * scale, method).mask, mask)


@seeded(25)
@given(columns(st.sampled_from([30, 500, 3_000])), st.integers(1, 12))
def test_groups_equal_one_by_one(values, count):
    keys = np.random.default_rng(count).geometric(1 / count, len(values))
    frame = pd.DataFrame({"x": values, "g": keys})
    for method in [oc.Auto(), *RULES, oc.Grubbs(), oc.ESD()]:
        together = oc.detect(frame, method, column="x", groupby="g")
        for row in together.groups.itertuples():
            alone = oc.detect(values[keys == row.g], method)
            if method.is_test:
                assert row.statistic == pytest.approx(
                    np.nan if alone.statistic is None else alone.statistic, nan_ok=True
                )
            else:
                assert (row.status, together.mask[keys == row.g].tolist()) == (alone.status, alone.mask.tolist())


@seeded(20)
@given(st.sampled_from([2, 4, 9, 300]).flatmap(lambda n: st.lists(columns(st.just(n)), min_size=3, max_size=6)))
def test_a_scan_equals_column_by_column(arrays):
    frame = pd.DataFrame(dict(enumerate(arrays))).assign(empty=np.nan, huge=2**60 + np.arange(len(arrays[0])) ** 4)
    frame["day"] = pd.date_range("2024-01-01", periods=len(frame))
    for method in [oc.Auto(), *RULES, oc.Grubbs()]:
        for name, found in oc.scan(frame, method, exclude=[-999]).items():
            alone = oc.detect(frame, method, column=name, exclude=[-999])
            assert found.to_dict() == alone.to_dict()
            assert np.array_equal(found.mask, alone.mask)


@pytest.mark.parametrize("groups", [3, 40_000])
def test_many_rows_in_groups_equal_pandas(groups):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.lognormal(size=1_300_000), "g": rng.integers(groups, size=1_300_000)})
    q1, q3 = (frame.groupby("g")["x"].transform("quantile", q) for q in (0.25, 0.75))
    expected = ~frame["x"].between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))
    assert np.array_equal(oc.detect(frame, oc.IQR(), column="x", groupby="g").mask, expected)


@seeded(30)
@given(columns(st.integers(20, 300)), st.sampled_from(METHODS))
def test_split_loses_no_row(values, method):
    frame = pd.DataFrame({"x": values, "id": np.arange(len(values)).astype(str)}, index=np.arange(len(values)) % 3)
    kept, quarantined = oc.split(frame, method)
    rejoined = pd.concat([kept, quarantined.drop(columns="outlier_reason")])
    pd.testing.assert_frame_equal(rejoined.sort_values("id", key=lambda ids: ids.astype(int)), frame)
    assert len(quarantined) == oc.detect(values, method).count


@pytest.mark.parametrize("sign", [1, -1])
def test_a_large_column_with_the_largest_float_as_a_code(sign):
    values = np.random.default_rng(0).random(LARGE)
    values[::100], values[1:4] = sign * np.finfo(float).max, [np.nan, np.inf, -np.inf]
    for method in (oc.IQR(), oc.MAD(), oc.Auto(), oc.ZScore()):
        found = oc.detect(values, method)
        assert (found.count, found.missing, found.findings.infinite) == (LARGE // 100 + 2, 1, 2)
