"""Exact statistics of a large ungrouped column without sorting or copying it.

A small sorted probe says where each wanted rank lies. One pass then counts the values around a narrow bracket and
keeps only those inside it. Whatever a pass cannot settle is answered by a full sort, so a misleading probe costs
time and never accuracy.
"""

import math
from collections.abc import Hashable, Iterable
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.census import Census, Plan
from outlier_checks.engines.memory.sorted_sample import SortedSample
from outlier_checks.engines.memory.threads import blocks, over_spans
from outlier_checks.limits import LARGEST
from outlier_checks.sample import Gaps, Moments, Sample
from outlier_checks.units import FloatArray, IntArray, Units

_MAX_PROBE = 1 << 17
_BRACKET_SIGMAS = 3.3
_MAX_BRACKETS = 12
_TAIL_POINTS = 12
"""Probe values beyond each tail's edge, at the least."""
_MAX_TAIL_SHARE = 0.04
_SQUARABLE = 1e100


def draw_probe(name: Hashable, units: Units, values: NDArray[Any]) -> SortedSample:
    """About n^(2/3) values, one from a random place in each equal stretch, so that no period can mislead."""
    stride = len(values) // min(int(len(values) ** (2 / 3)), _MAX_PROBE // 2)
    count = len(values) // stride
    return SortedSample(name, units, values[np.arange(0, count * stride, stride) + (_jitter()[:count] * stride >> 31)])


@cache
def _jitter() -> IntArray:
    return np.random.default_rng(0).integers(0, 2**31, _MAX_PROBE)


def suits(probe: SortedSample) -> bool:
    """Whether the probe has enough values to steer by, at a scale where plain sums of squares are safe."""
    if probe.size[0] < 20 * _TAIL_POINTS:
        return False
    scale = max(abs(probe.ordered[_TAIL_POINTS]), abs(probe.ordered[-1 - _TAIL_POINTS]))
    return scale == 0 or 1 / _SQUARABLE < scale < _SQUARABLE


class LargeSample(Sample):
    """The first pass, whichever request causes it, also counts the values and keeps both tails."""

    keys = None

    def __init__(self, values: NDArray[Any], probe: SortedSample) -> None:
        self.name, self.units, self.probe = probe.name, probe.units, probe
        self._values = values
        self._passes: list[Census] = []
        self._tail_points = _TAIL_POINTS, _TAIL_POINTS

    def expect_cuts(self, lower: float, upper: float) -> None:
        """Widen the tails to hold the values outside roughly these cuts, which saves a pass to find them."""
        probe = self.probe.ordered

        def points(outside: int) -> int:
            padded = int(outside + 6 * math.sqrt(outside)) + _TAIL_POINTS
            return padded if padded < _MAX_TAIL_SHARE * len(probe) else _TAIL_POINTS

        self._tail_points = (
            points(int(probe.searchsorted(lower))),
            points(int(len(probe) - probe.searchsorted(upper, "right"))),
        )

    def tails_outside(self, lower: float, upper: float) -> tuple[IntArray, FloatArray] | None:
        """The positions and values outside these cuts, if the kept tails hold them all."""
        census = self._first
        if lower > census.plan.edges[0] or np.nextafter(upper, np.inf) < census.plan.edges[-1]:
            return None
        found = ((census.tail_values < lower) | (census.tail_values > upper)).nonzero()[0]
        return census.tail_positions.take(found), census.tail_values.take(found)

    @cached_property
    def size(self) -> IntArray:
        return self._first.present - self.infinite

    @property
    def missing(self) -> IntArray:
        return np.array([len(self._values) - self._first.present])

    @cached_property
    def infinite(self) -> IntArray:
        return np.array([np.count_nonzero(np.isinf(self._first.tail_values))])

    def quantiles(self, *fractions: float) -> FloatArray:
        if not self._passes and len(fractions) <= _MAX_BRACKETS:
            self._sweep(fractions)
        return super().quantiles(*fractions)

    def order(self, ranks: IntArray) -> FloatArray:
        finite_ranks = np.clip(ranks[0], 0, self.size[0] - 1)
        wanted = finite_ranks + self._negative_infinities
        found = np.full(len(wanted), np.nan)
        for census in self._passes:
            unknown = np.isnan(found)
            found[unknown] = census.values_at(wanted[unknown])
        if (unknown := np.isnan(found)).any():
            fractions = np.unique((finite_ranks[unknown] / self.size[0]).round(4))
            if len(fractions) <= _MAX_BRACKETS:
                found[unknown] = self._sweep(fractions).values_at(wanted[unknown])
        return self._sorted.order(ranks) if np.isnan(found).any() else found[None, :]

    def moments(self, trim: int = 0) -> Moments:
        probe = self.probe.ordered
        low, pivot, high = probe[[len(probe) // 4, len(probe) // 2, -len(probe) // 4]].tolist()
        # Sums lose few digits while the level is within a few spreads of zero, and then need no pivot.
        pivot = 0.0 if abs(pivot) <= 16 * (high - low) else pivot
        census = next((census for census in self._passes if census.plan.pivot is not None), None)
        census = census or self._sweep((), pivot=pivot)
        tails = census.tail_values if not trim else census.sorted_tails
        tails = tails[np.isfinite(tails)]
        lows = np.count_nonzero(tails < census.plan.edges[0])
        if trim > min(lows, len(tails) - lows):
            return self._sorted.moments(trim)
        deviations = tails[trim : len(tails) - trim] - pivot
        if abs(deviations).max(initial=0) > _SQUARABLE:
            return self._sorted.moments(trim)
        count = self.size - 2 * trim
        shift = (census.sums[0] + deviations.sum()) / count
        variance = (census.sums[1] + (deviations * deviations).sum()) / count - shift * shift
        return Moments(pivot + shift, np.sqrt(np.maximum(variance, 0)))

    def median_distance(self, center: FloatArray) -> FloatArray:
        windows, marks = _brackets(np.sort(abs(self.probe.ordered - center[0])), [0.5])
        census = Census(self._values, Plan.covering(windows, marks, center=float(center[0])))
        middle = census.values_at((self.size - np.array([1, 0])) // 2)
        return self._sorted.median_distance(center) if np.isnan(middle).any() else middle[:1] / 2 + middle[1:] / 2

    def mean_distance(self, center: FloatArray) -> FloatArray:
        def mean(start: int, stop: int) -> float:
            shares = (abs(block - center[0]) / count for _, block in blocks(self._values, start, stop))
            return sum(float(share.sum() if clean else share[np.isfinite(share)].sum()) for share in shares)

        count, clean = self.size[0], self.size[0] == len(self._values)
        return np.array([sum(over_spans(len(self._values), mean))])

    def count_below(self, bounds: FloatArray) -> IntArray:
        census, bounds = self._first, np.nan_to_num(bounds, nan=-LARGEST, posinf=np.inf, neginf=-LARGEST)
        edges = census.plan.edges
        in_tails = census.sorted_tails.searchsorted(bounds)
        counts = np.where(bounds <= edges[0], in_tails, in_tails + census.present - len(census.tail_values))
        if (inner := (edges[0] < bounds) & (bounds < edges[-1])).any():
            marks = np.unique(bounds[inner])
            known = census if np.isin(marks, edges).all() else Census(self._values, Plan.covering([], marks.tolist()))
            counts[inner] = known.below[known.plan.edges.searchsorted(bounds[inner])]
        return counts - self._negative_infinities

    def gaps(self, center: FloatArray, start: FloatArray, ratio: float) -> Gaps:
        # A gap in the column is also one among any of its values, so the probe can rule gaps out between the tails.
        census, probe = self._first, self.probe.ordered
        low, high = census.plan.edges[[0, -1]]
        between = probe[probe.searchsorted(low) : probe.searchsorted(high)]
        # The ends of `between` are the edges' own values, and so the tails' true neighbours.
        witnesses = np.concatenate([census.tail_values, between[:256], between[::32], between[-256:]])
        gaps = SortedSample(self.name, self.units, witnesses).gaps(center, start, ratio)
        upward = gaps.outer > center
        if np.where(upward, (gaps.outer >= high) & (center < high), (gaps.outer < low) & (center >= low)).all():
            return gaps
        return self._sorted.gaps(center, start, ratio)

    @property
    def _first(self) -> Census:
        return self._passes[0] if self._passes else self._sweep(())

    @cached_property
    def _negative_infinities(self) -> int:
        return int(np.count_nonzero(self._first.tail_values == -np.inf)) if self.infinite[0] else 0

    @cached_property
    def _sorted(self) -> SortedSample:
        return SortedSample(self.name, self.units, self._values)

    def _sweep(self, fractions: Iterable[float], pivot: float | None = None) -> Census:
        probe = self.probe.ordered
        windows, marks = _brackets(probe, fractions, 1.5 if self._passes else 1)
        low, high = probe[self._tail_points[0]], probe[-1 - self._tail_points[1]]
        # The tails are the outermost regions, so no bracket may reach into them.
        low, high = min([low, *marks]), max([high, *(_before(mark) for mark in marks)])
        windows += [(-np.inf, low), (_after(high), np.inf)]
        marks += [_after(low)] * _is_common(probe, low) + [high] * _is_common(probe, high)
        plan = Plan.covering(windows, marks, has_nan=bool(self.probe.missing[0]), pivot=pivot)
        self._passes.append(Census(self._values, plan))
        return self._passes[-1]


def _brackets(
    probe: FloatArray, fractions: Iterable[float], widening: float = 1
) -> tuple[list[tuple[float, float]], list[float]]:
    """Windows that almost surely hold these quantiles, and the edges to count to. Ties at their ends are counted."""
    windows, marks, last = [], [], len(probe) - 1
    for fraction in fractions:
        margin = widening * _BRACKET_SIGMAS * math.sqrt(fraction * (1 - fraction) * last) + 2
        low, high = probe[max(int(fraction * last - margin), 0)], probe[min(int(fraction * last + margin) + 1, last)]
        start, end = _after(low) if _is_common(probe, low) else low, high if _is_common(probe, high) else _after(high)
        marks += [low, _after(high)]
        if start < end:
            windows.append((start, end))
        elif low < high:
            marks.append(high)
    return windows, marks


def _is_common(probe: FloatArray, value: float) -> bool:
    return bool(probe.searchsorted(value, "right") - probe.searchsorted(value) > _TAIL_POINTS)


def _after(value: float) -> float:
    return math.nextafter(value, math.inf)


def _before(value: float) -> float:
    return math.nextafter(value, -math.inf)
