"""Exact statistics of a large ungrouped column without sorting or copying it.

A probe says where each wanted rank lies. One pass then counts the values around a narrow bracket and keeps only
those inside it. Whatever a second pass cannot settle either is answered by a full sort.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.census import Census, Plan
from outlier_checks.engines.memory.passes import extremes, over_blocks
from outlier_checks.engines.memory.probe import TAIL_POINTS, Probe
from outlier_checks.engines.memory.sorted_sample import SortedSample
from outlier_checks.engines.memory.sums import Sums
from outlier_checks.limits import LARGEST, Cuts
from outlier_checks.sample import Gaps, Moments, Sample
from outlier_checks.units import BoolArray, FloatArray, IntArray, Units

_GLANCE = 512
_MAX_BRACKETS = 12
_SQUARABLE = 1e100


def glance(values: NDArray[Any]) -> FloatArray | None:
    """A few finite values, sorted. None if there are too few to steer by, or their squares would not fit a float."""
    seen = values[:: len(values) // _GLANCE | 1].astype(float)
    seen = np.sort(seen[np.isfinite(seen)])
    if len(seen) < 4 * TAIL_POINTS:
        return None
    scale = max(-seen[TAIL_POINTS], seen[-1 - TAIL_POINTS])
    return seen if scale == 0 or 1 / _SQUARABLE < scale < _SQUARABLE else None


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
    def probe(self) -> Probe:
        return Probe.drawn(self.name, self.units, self._values, self._seen)

    def known_extremes(self) -> tuple[float, float]:
        """Bounds on the values, infinities included, as far as the passes so far tell."""
        if self._passes:
            tails, edges = self._passes[0].tail_values, self._passes[0].plan.edges
            return tails.min(initial=edges[0]), tails.max(initial=math.nextafter(edges[-1], -math.inf))
        return self._extremes

    def known_outside(self, lower: float, upper: float) -> tuple[IntArray, FloatArray] | None:
        """The positions and values outside these cuts, if that takes no further pass."""
        if not self._passes and lower <= self._extremes[0] and self._extremes[1] <= upper:
            return np.empty(0, np.intp), np.empty(0)
        census = self._passes[0] if self._passes else None
        if census is None or lower > census.plan.edges[0] or math.nextafter(upper, math.inf) < census.plan.edges[-1]:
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
        within = (ends[0], ends[1]) if trim else None
        self._sums = Sums.joined(over_blocks(self._values, lambda _, block, __: Sums.of(block, pivot, within)))
        count = self.size - 2 * trim
        shift = (self._sums.total - trim * (ends - pivot).sum()) / count
        squares = (self._sums.squares - trim * ((ends - pivot) ** 2).sum()) / count
        # Squares of nothing but zeros and a few tiny values may have underflowed.
        is_sound = 1 / _SQUARABLE**2 < squares[0] < np.inf or (squares[0] == 0 and pivot != 0)
        if 4 * trim > self.size[0] or not is_sound:
            return self._sorted.moments(trim)
        return Moments(pivot + shift, np.sqrt(np.maximum(squares - shift * shift, 0)))

    def median_distance(self, center: FloatArray) -> FloatArray:
        ranks = (self.size - np.array([1, 0])) // 2
        middle = self._first.distances_at(center[0], ranks)
        if np.isnan(middle).any():
            middle = self._sweep(self.probe.half_around(center)).distances_at(center[0], ranks)
        return self._sorted.median_distance(center) if np.isnan(middle).any() else middle[:1] / 2 + middle[1:] / 2

    def mean_distance(self, center: FloatArray) -> FloatArray:
        def share_of_mean(_: int, block: FloatArray, __: BoolArray) -> float:
            shares = abs(block - center[0]) / count
            return float(shares.sum() if clean else shares[np.isfinite(shares)].sum())

        count, clean = self.size[0], self.size[0] == len(self._values)
        return np.array([sum(over_blocks(self._values, share_of_mean))])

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
        in_tails = np.where(upward, (gaps.outer >= high) & (center < high), (gaps.outer < low) & (center >= low))
        if in_tails.all():
            return gaps
        # Any true gap lies within one of these, so fetch the few values in each.
        lows, highs = np.sort([gaps.inner[~in_tails], gaps.outer[~in_tails]], axis=0)
        windows = [(-np.inf, low), (high, np.inf), *zip(np.nextafter(lows, np.inf), highs, strict=True)]
        within = Census(self._values, Plan.covering(windows, [], census.plan.has_nan)).kept
        within = within[(low <= within) & (within < high)]
        gaps = SortedSample(self.name, self.units, np.concatenate([witnesses, within])).gaps(center, start, ratio)
        upward = gaps.outer > center
        below = self.count_below(np.where(upward, gaps.outer, np.nextafter(gaps.outer, np.inf))[None, :])[0]
        return gaps._replace(beyond=np.where(upward, self.size - below, below))

    @property
    def _first(self) -> Census:
        return self._passes[0] if self._passes else self._sweep(())

    @cached_property
    def _negative_infinities(self) -> int:
        return int(np.count_nonzero(self._first.tail_values == -np.inf)) if self.infinite[0] else 0

    @cached_property
    def _sorted(self) -> SortedSample:
        return SortedSample(self.name, self.units, self._values)

    def _sweep(self, fractions: Iterable[float]) -> Census:
        if self._passes:
            plan = self.probe.plan(fractions, is_retry=True)
        else:
            plan = self.probe.plan(fractions, self.guess_cuts(self.probe) if self.guess_cuts else None)
        self._passes.append(Census(self._values, plan))
        return self._passes[-1]
