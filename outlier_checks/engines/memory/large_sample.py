"""Exact statistics of a large ungrouped column without sorting or copying it.

A small sorted probe says where each wanted rank lies. One pass then counts the values around a narrow bracket and
keeps only those inside it. Whatever a pass cannot settle is answered by a full sort, so a misleading probe costs
time and never accuracy.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.census import Census, Plan
from outlier_checks.engines.memory.passes import blocks, extremes, over_spans
from outlier_checks.engines.memory.sorted_sample import SortedSample
from outlier_checks.engines.memory.sums import Sums, add_up
from outlier_checks.limits import LARGEST, Cuts
from outlier_checks.sample import Gaps, Moments, Sample
from outlier_checks.units import FloatArray, IntArray, Units

_GLANCE = 512
_MAX_PROBE = 1 << 17
_BRACKET_SIGMAS = 3.3
_MAX_BRACKETS = 12
_TAIL_POINTS = 12
"""Probe values beyond each tail's edge, at the least."""
_MAX_TAIL_SHARE = 0.04
_SQUARABLE = 1e100


def glance(values: NDArray[Any]) -> FloatArray | None:
    """A few finite values, sorted. None if there are too few to steer by, or their squares would not fit a float."""
    seen = values[:: len(values) // _GLANCE | 1].astype(float)
    seen = np.sort(seen[np.isfinite(seen)])
    if len(seen) < 4 * _TAIL_POINTS:
        return None
    scale = max(-seen[_TAIL_POINTS], seen[-1 - _TAIL_POINTS])
    return seen if scale == 0 or 1 / _SQUARABLE < scale < _SQUARABLE else None


@cache
def _jitter() -> IntArray:
    return np.random.default_rng(0).integers(0, 2**31, _MAX_PROBE)


class LargeSample(Sample):
    """The first pass for ranks, whichever request causes it, also counts the values and keeps both tails.

    Attributes:
        guess_cuts: Tells from the probe roughly where outliers begin. Tails that hold them save a pass to find them.
    """

    keys = None
    guess_cuts: Callable[[Sample], Cuts] | None = None

    def __init__(self, name: Hashable, units: Units, values: NDArray[Any], seen: FloatArray) -> None:
        self.name, self.units, self._values, self._seen = name, units, values, seen
        self._passes: list[Census] = []
        self._sums: Sums | None = None
        self._extremes = -math.inf, math.inf

    @cached_property
    def probe(self) -> SortedSample:
        """About n^(2/3) values, one from a random place in each equal stretch, so that no period can mislead."""
        values = self._values
        stride = len(values) // min(int(len(values) ** (2 / 3)), _MAX_PROBE // 2)
        count = len(values) // stride
        drawn = values[np.arange(0, count * stride, stride) + (_jitter()[:count] * stride >> 31)]
        probe = SortedSample(self.name, self.units, drawn)
        return probe if probe.size[0] >= len(self._seen) else SortedSample(self.name, self.units, self._seen)

    def known_extremes(self) -> tuple[float, float]:
        """Bounds on the values, infinities included, as far as the passes so far tell."""
        if self._passes:
            tails, edges = self._passes[0].tail_values, self._passes[0].plan.edges
            return tails.min(initial=edges[0]), tails.max(initial=_before(edges[-1]))
        return self._extremes

    def known_outside(self, lower: float, upper: float) -> tuple[IntArray, FloatArray] | None:
        """The positions and values outside these cuts, if that takes no further pass."""
        if not self._passes and lower <= self._extremes[0] and self._extremes[1] <= upper:
            return np.empty(0, np.intp), np.empty(0)
        census = self._passes[0] if self._passes else None
        if census is None or lower > census.plan.edges[0] or _after(upper) < census.plan.edges[-1]:
            return None
        found = ((census.tail_values < lower) | (census.tail_values > upper)).nonzero()[0]
        return census.tail_positions.take(found), census.tail_values.take(found)

    @cached_property
    def size(self) -> IntArray:
        return len(self._values) - self.missing - self.infinite

    @cached_property
    def missing(self) -> IntArray:
        return np.array([self._sums.missing if self._sums else len(self._values) - self._first.present])

    @cached_property
    def infinite(self) -> IntArray:
        return np.array([self._sums.infinite if self._sums else np.count_nonzero(np.isinf(self._first.tail_values))])

    def tails(self, count: int) -> tuple[FloatArray, FloatArray]:
        if count > 1 or self._passes or self.size[0] < len(self._values):
            return super().tails(count)
        self._extremes = low, high = extremes(self._values)
        return np.array([[low]], float), np.array([[high]], float)

    def quantiles(self, *fractions: float) -> FloatArray:
        if not self._passes and len(fractions) <= _MAX_BRACKETS:
            self._sweep(fractions)
        return super().quantiles(*fractions)

    def order(self, ranks: IntArray) -> FloatArray:
        finite_ranks = np.clip(ranks[0], 0, self.size[0] - 1)
        wanted = finite_ranks + self._negative_infinities
        found = np.full(len(wanted), np.nan)
        for census in self._passes or [self._first]:
            unknown = np.isnan(found)
            found[unknown] = census.values_at(wanted[unknown])
        if (unknown := np.isnan(found)).any():
            fractions = np.unique((finite_ranks[unknown] / self.size[0]).round(4))
            if len(fractions) <= _MAX_BRACKETS:
                found[unknown] = self._sweep(fractions).values_at(wanted[unknown])
        return self._sorted.order(ranks) if np.isnan(found).any() else found[None, :]

    def moments(self, trim: int = 0) -> Moments:
        low, pivot, high = self._seen[np.array([1, 2, 3]) * len(self._seen) // 4].tolist()
        # Sums lose few digits while the level is within a few spreads of zero, and then need no pivot.
        pivot = 0.0 if abs(pivot) <= 16 * (high - low) else pivot
        # The trimmed values are summed as copies of the last one kept. Taking off their own size could cancel all.
        ends = self.order(np.array([[trim, self.size[0] - 1 - trim]]))[0] if trim else np.zeros(2)
        self._sums = add_up(self._values, pivot, (ends[0], ends[1]) if trim else None)
        count = self.size - 2 * trim
        shift = (self._sums.total - trim * (ends - pivot).sum()) / count
        squares = (self._sums.squares - trim * ((ends - pivot) ** 2).sum()) / count
        # Squares of nothing but zeros and a few tiny values may have underflowed.
        is_sound = 1 / _SQUARABLE**2 < squares[0] < np.inf or (squares[0] == 0 and pivot != 0)
        if 4 * trim > self.size[0] or not is_sound:
            return self._sorted.moments(trim)
        return Moments(pivot + shift, np.sqrt(np.maximum(squares - shift * shift, 0)))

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

    def _tail_points(self) -> list[int]:
        """How many of the probe's values each tail is to hold."""
        probe, outside = self.probe.ordered, [0, 0]
        if self.guess_cuts is not None and not self._passes:
            cuts = self.guess_cuts(self.probe)
            outside = [
                int(probe.searchsorted(cuts.lower[0])),
                int(len(probe) - probe.searchsorted(cuts.upper[0], "right")),
            ]
        padded = [int(count + 6 * math.sqrt(count)) + _TAIL_POINTS for count in outside]
        # If either side has too many, a second pass is due anyway.
        return padded if max(padded) < _MAX_TAIL_SHARE * len(probe) else [_TAIL_POINTS] * 2

    def _sweep(self, fractions: Iterable[float]) -> Census:
        probe, (lows, highs) = self.probe.ordered, self._tail_points()
        windows, marks = _brackets(probe, fractions, 1.5 if self._passes else 1)
        low, high = probe[lows], probe[-1 - highs]
        # The tails are the outermost regions, so no bracket may reach into them.
        low, high = min([low, *marks]), max([high, *(_before(mark) for mark in marks)])
        windows += [(-np.inf, low), (_after(high), np.inf)]
        marks += [_after(low)] * _is_common(probe, low) + [high] * _is_common(probe, high)
        plan = Plan.covering(windows, marks, has_nan=bool(self.probe.missing[0]))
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
