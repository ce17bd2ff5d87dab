"""A Sample over values that are sorted within each group, so that most requests are look-ups."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from outlier_checks.engines.memory.groups import Groups
from outlier_checks.engines.memory.segments import Segments, sort_by_group
from outlier_checks.sample import Gaps, Moments, Sample
from outlier_checks.units import FloatArray, IntArray, Units


class SortedSample(Sample):
    """Sorts a copy of `values`, which may hold NaN and infinities."""

    def __init__(self, name: Hashable, units: Units, values: NDArray[Any], groups: Groups | None = None) -> None:
        self.name, self.units, self._groups = name, units, groups
        ordered, segments = sort_by_group(values, groups)
        self._missing = self._infinite = np.zeros(len(segments.sizes), np.intp)
        ends = np.concatenate([segments.starts, segments.starts + segments.sizes - 1])
        if len(ordered) and not np.isfinite(ordered[ends]).all():
            finite = np.isfinite(ordered)
            self._missing = segments.sum(np.isnan(ordered))
            sizes = segments.sum(finite)
            self._infinite = segments.sizes - sizes - self._missing
            ordered, segments = ordered[finite], Segments(sizes, segments.sequence)
        self.ordered, self._segments = ordered, segments

    @property
    def keys(self) -> pd.DataFrame | None:
        return None if self._groups is None else self._groups.keys

    @property
    def size(self) -> IntArray:
        return self._segments.sizes

    @property
    def missing(self) -> IntArray:
        return self._missing

    @property
    def infinite(self) -> IntArray:
        return self._infinite

    def order(self, ranks: IntArray) -> FloatArray:
        return self._segments.pick(self.ordered, ranks)

    def moments(self, trim: int = 0) -> Moments:
        values, segments = self.ordered, self._segments
        if trim:
            cut = np.clip((self.size - 1) // 2, 0, trim)
            rank = np.arange(len(values)) - segments.spread(segments.starts)
            values = values[(rank >= segments.spread(cut)) & (rank < segments.spread(self.size - cut))]
            segments = Segments(self.size - 2 * cut, segments.sequence)
        size = segments.sizes
        low, middle, high = segments.pick(values, size[:, None] * np.array([0, 1, 2]) // 2).T
        # Measured from the middle value, in units of the range: exact for a constant, and free of overflow.
        unit = _power_of_two(high / 2 - low / 2)
        deviations = values / segments.spread(unit)
        deviations -= segments.spread(middle / unit)
        shift = segments.sum(deviations) / size
        deviations *= deviations
        variance = np.maximum(segments.sum(deviations) / size - shift * shift, 0)
        return Moments((middle / unit + shift) * unit, np.sqrt(variance) * unit)

    def median_distance(self, center: FloatArray) -> FloatArray:
        distances = self._distances(center)
        self._segments.sort(distances)
        middle = self._segments.pick(distances, (self.size[:, None] - np.array([1, 0])) // 2)
        return middle[:, 0] / 2 + middle[:, 1] / 2

    def mean_distance(self, center: FloatArray) -> FloatArray:
        return self._segments.sum(self._distances(center) / self._segments.spread(self.size))

    def count_below(self, bounds: FloatArray) -> IntArray:
        # One binary search for all groups and bounds at once.
        low = np.zeros(bounds.shape, np.intp)
        if self._groups is None:
            return np.where(np.isnan(bounds), low, np.searchsorted(self.ordered, bounds))
        for power in reversed(range(int(self.size.max(initial=0)).bit_length())):
            further = low + (1 << power)
            low = np.where((further <= self.size[:, None]) & (self.order(further - 1) < bounds), further, low)
        return low

    def gaps(self, center: FloatArray, start: FloatArray, ratio: float) -> Gaps:
        segments, found = self._segments, []
        # Only values past ratio * start can be the outer end of a gap.
        bounds = np.column_stack([center - ratio * start / 2, center + ratio * start / 2])
        lows, first_high = self.count_below(bounds).T
        for sign, counts in ((-1, lows), (1, self.size - first_high)):
            counts = np.where(np.isfinite(start), counts, 0)
            group = np.repeat(np.arange(len(counts)), counts)
            beyond = np.arange(1, len(group) + 1) - np.repeat(np.cumsum(counts) - counts, counts)
            at = segments.starts[group] + (beyond - 1 if sign < 0 else self.size[group] - beyond)
            outer, middle = self.ordered[at], center[group]
            inner = self.ordered.take(at - sign, mode="clip")
            inner = np.where((beyond < self.size[group]) & (sign * (inner - middle) > 0), inner, middle)
            wide = sign * (outer - middle) > ratio * np.maximum(abs(inner - middle), start[group])
            found.append((group[wide], inner[wide], outer[wide], beyond[wide]))
        return Gaps(*map(np.concatenate, zip(*found, strict=True)))

    def _distances(self, center: FloatArray) -> FloatArray:
        distances = self.ordered - self._segments.spread(center)
        return np.abs(distances, out=distances)


def _power_of_two(values: FloatArray) -> FloatArray:
    """The largest power of two that is not above each value. Dividing by one is exact."""
    return np.where(values > 0, np.ldexp(1.0, np.frexp(values)[1] - 1), 1.0)
