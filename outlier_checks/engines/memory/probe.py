"""A few values of a large column, which tell a pass where to look. A misleading probe costs time, never accuracy."""

import math
from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.census import Plan
from outlier_checks.engines.memory.sorted_sample import SortedSample
from outlier_checks.limits import Cuts
from outlier_checks.units import FloatArray, IntArray, Units

TAIL_POINTS = 12
"""Probe values beyond each tail's edge, at the least."""
_MOST_POINTS = 1 << 16
_BRACKET_SIGMAS = 2.8
_TAIL_SIGMAS = 4.0
_MAX_TAIL_SHARE = 0.04
_RETRY_WIDENING = 2.0
_DISTANCE_WIDENING = 1.2
"""The ends of the half nearest to a centre move with that centre, which is a guess too."""


class Probe(SortedSample):
    """A method can be tried on it. If that asks for a median distance, the plans to come allow for one."""

    _half: tuple[float, ...] = ()

    @classmethod
    def drawn(cls, name: Hashable, units: Units, values: NDArray[Any], spare: FloatArray) -> "Probe":
        """About n^(2/3) values, or `spare` if it has more that are finite."""
        probe = cls(name, units, values[_places(len(values))])
        return probe if probe.size[0] >= len(spare) else cls(name, units, spare)

    def median_distance(self, center: FloatArray) -> FloatArray:
        distance = super().median_distance(center)
        low, high = self.count_below(np.column_stack([center - distance, center + distance]))[0] / self.size[0]
        self._half = min(low, 0.5), max(high, 0.5)
        return distance

    def half_around(self, center: FloatArray) -> tuple[float, ...]:
        """The quantiles between which the half of the values nearest to `center` lies."""
        self.median_distance(center)
        return self._half

    def plan(self, fractions: Iterable[float], cuts: Cuts | None = None, is_retry: bool = False) -> Plan:
        """A pass that keeps the values around these quantiles, and both tails: if it can, all outside such `cuts`."""
        windows, marks = self._brackets(fractions, _RETRY_WIDENING if is_retry else 1)
        if not is_retry:
            more_windows, more_marks = self._brackets(self._half, _DISTANCE_WIDENING)
            windows, marks = windows + more_windows, marks + more_marks
        lows, highs = self._tail_points(cuts)
        # The tails are the outermost regions, so no bracket may reach into them.
        low, high = min([self.ordered[lows], *marks]), max([self.ordered[-1 - highs], *map(_before, marks)])
        windows += [(-np.inf, low), (_after(high), np.inf)]
        marks += [_after(low)] * self._is_common(low) + [high] * self._is_common(high)
        return Plan.covering(windows, marks, has_nan=bool(self.missing[0]))

    def _tail_points(self, cuts: Cuts | None) -> list[int]:
        """How many of the probe's values each tail is to hold."""
        probe, outside = self.ordered, [0, 0]
        if cuts is not None:
            lows, not_highs = probe.searchsorted(cuts.lower[0]), probe.searchsorted(cuts.upper[0], "right")
            outside = [int(lows), len(probe) - int(not_highs)]
        padded = [int(count + _TAIL_SIGMAS * math.sqrt(count)) + TAIL_POINTS for count in outside]
        # If either side has too many, a second pass is due anyway.
        return padded if max(padded) < _MAX_TAIL_SHARE * len(probe) else [TAIL_POINTS] * 2

    def _brackets(self, fractions: Iterable[float], widening: float) -> tuple[list[tuple[float, float]], list[float]]:
        """Windows that very likely hold these quantiles, and the edges to count to. Ties at their ends are counted."""
        windows, marks, last = [], [], len(self.ordered) - 1
        for fraction in fractions:
            margin = widening * _BRACKET_SIGMAS * math.sqrt(fraction * (1 - fraction) * last) + 2
            low = self.ordered[max(int(fraction * last - margin), 0)]
            high = self.ordered[min(int(fraction * last + margin) + 1, last)]
            start, end = _after(low) if self._is_common(low) else low, high if self._is_common(high) else _after(high)
            marks += [low, _after(high)]
            if start < end:
                windows.append((start, end))
            elif low < high:
                marks.append(high)
        return windows, marks

    def _is_common(self, value: float) -> bool:
        return bool(self.ordered.searchsorted(value, "right") - self.ordered.searchsorted(value) > TAIL_POINTS)


@lru_cache(maxsize=4)
def _places(length: int) -> IntArray:
    """One random place in each equal stretch, so that no period can mislead."""
    stride = length // min(int(length ** (2 / 3)), _MOST_POINTS)
    starts = np.arange(0, length - stride + 1, stride)
    return starts + np.random.default_rng(0).integers(0, stride, len(starts))


def _after(value: float) -> float:
    return math.nextafter(value, math.inf)


def _before(value: float) -> float:
    return math.nextafter(value, -math.inf)
