"""The learned rule: from a column's periods to what a new batch may look like."""

from dataclasses import dataclass

import numpy as np

from outlier_checks.baseline.periods import (
    HIGHEST_LEVEL,
    LEAST,
    LOWEST_LEVEL,
    MAX,
    MEDIAN,
    MIN,
    PERIODS,
    ROWS,
    largest,
    middle,
    smallest,
)
from outlier_checks.baseline.profile import Profile
from outlier_checks.limits import LARGEST
from outlier_checks.units import DAY, EXACT_LIMIT, BoolArray, FloatArray, IntArray

FEWEST_VALUES = 3

_MARGIN_SHARE = 0.25
_MARGIN_SDS = 2.0
_TRIVIAL_SHARE = 0.02
_SMALL_BATCH = 10
"""Smaller batches get the fences of this size: a handful of past values says little about the next one."""
_LEVEL_MARGIN = 4.0
_ZERO_MARGIN = 4.0
_YEAR = 365.25 * DAY
_DATES_HORIZON = 10 * _YEAR
_COUNTER_HORIZON = 1_000
"""How many periods' growth a counter may run ahead of its history."""


def trivial_move(center: FloatArray, offset: FloatArray, is_dates: bool) -> FloatArray:
    """A distance that never matters, however steady the history. The size of a huge integer says nothing."""
    if is_dates:
        return np.full_like(center, DAY)
    return _TRIVIAL_SHARE * abs(center + np.where(abs(offset) > EXACT_LIMIT, 0, offset))


@dataclass(frozen=True, eq=False)
class Side:
    """One side of the past values, mirrored so that outward is up."""

    extreme: FloatArray
    margin: FloatArray
    trivial: FloatArray
    stop: FloatArray
    """Zero, where the values never crossed it."""
    short_of_stop: FloatArray
    """A little short of zero, where they never came near it either."""

    def fence(self, groups: IntArray, widening: FloatArray) -> FloatArray:
        margin = np.maximum(self.margin[groups] * widening, self.trivial[groups])
        # A short history cannot show that zero, or nearly zero, never happens.
        stop = np.where(widening < 2, self.short_of_stop[groups], self.stop[groups])
        return np.minimum(self.extreme[groups] + margin, stop)


class Envelope:
    """What does not depend on the batch, worked out once. Values count from each group's origin."""

    def __init__(self, profile: Profile, sensitivity: float) -> None:
        periods, self._sensitivity = profile.numbers, sensitivity
        rows, medians = periods[:, :, ROWS], periods[:, :, MEDIAN]
        self._rows = np.nansum(rows, axis=1)
        self._count = (rows > 0).sum(axis=1)
        self.assessed = self._rows >= FEWEST_VALUES
        self.center = middle(medians)
        self._low = self._side(profile, -periods[:, :, MIN], -1)
        self._high = self._side(profile, periods[:, :, MAX], 1)

        self.advancing = profile.is_dates | _advances(periods, self._count)
        self._latest = largest(medians)
        growth = (self._latest - smallest(medians)) / np.maximum(self._count - 1, 1)
        self._horizon = np.full_like(growth, _DATES_HORIZON) if profile.is_dates else _COUNTER_HORIZON * growth

        self.level = middle(periods[:, :, LOWEST_LEVEL] / 2 + periods[:, :, HIGHEST_LEVEL] / 2)
        self.sign = np.isinf(self._high.stop).astype(int) - np.isinf(self._low.stop)
        """1 or -1 where the values never had the other sign, else 0."""
        self.mostly_non_zero = ~(medians == -profile.offset[:, None]).any(axis=1) & ~np.isnan(self.level)
        self._levels = smallest(periods[:, :, LOWEST_LEVEL]), largest(periods[:, :, HIGHEST_LEVEL])
        ends = np.maximum(abs(self._high.extreme + profile.offset), abs(self._low.extreme - profile.offset))
        self._sizes = smallest(periods[:, :, LEAST]), ends

    def fences(self, groups: IntArray, size: IntArray) -> tuple[FloatArray, FloatArray]:
        """The margins hold for a history of PERIODS such batches, and grow slowly where it is shorter."""
        rows = self._rows[groups]
        batch = np.maximum(np.maximum(size, _SMALL_BATCH), rows / self._count[groups])
        widening = 1 + np.log(np.maximum(PERIODS * batch / rows, 1))
        return -self._low.fence(groups, widening), self._high.fence(groups, widening)

    def advanced(self, groups: IntArray, upper: FloatArray, q1: FloatArray, median: FloatArray) -> FloatArray:
        """The upper fence, moved along with the batch where the column advances."""
        reach = np.maximum(upper - self._latest[groups], 6 * (median - q1))
        followed = np.minimum(np.fmax(upper, median + reach), upper + self._horizon[groups])
        return np.where(self.advancing[groups], followed, upper)

    def level_range(self, groups: IntArray, count: IntArray) -> tuple[FloatArray, FloatArray]:
        """Where the level of `count` non-zero values may lie. The fewer, the nearer to the range of single values."""
        level, weight = self.level[groups], np.minimum(2 / count, 1)
        margin = _LEVEL_MARGIN ** (1 / self._sensitivity)
        least, most = (level * (size[groups] / level) ** weight for size in self._sizes)
        ahead = np.where(self.advancing[groups], self._horizon[groups], 0)
        return (
            np.minimum(self._levels[0][groups], least) / margin,
            np.maximum(self._levels[1][groups], most) * margin + ahead,
        )

    def _side(self, profile: Profile, extremes: FloatArray, sign: int) -> Side:
        extreme, zero = largest(extremes), -sign * profile.offset
        distance = (extremes - sign * self.center[:, None]).clip(0, LARGEST)
        farthest = largest(distance)
        # As shares of the farthest, so that squares cannot overflow.
        shares = np.nan_to_num(distance / farthest[:, None])
        variance = (shares**2).sum(axis=1) / self._count - (shares.sum(axis=1) / self._count) ** 2
        margin = farthest * (_MARGIN_SHARE + _MARGIN_SDS * np.sqrt(variance.clip(0)))
        if profile.is_dates:
            # Epoch zero is the usual stand-in for a missing date.
            stop = np.where((sign < 0) & (extreme < zero - _YEAR), zero - 2 * DAY, np.inf)
        else:
            stop = np.where(extreme <= zero, zero, np.inf)
        nearest, typical = zero - extreme, zero - middle(extremes)
        keeps_off_zero = (nearest > 0) & (nearest < typical) & (not profile.is_dates)
        clearance = nearest * (nearest / typical / _ZERO_MARGIN) ** (1 / self._sensitivity)
        short_of_stop = np.where(keeps_off_zero, zero - clearance, stop)
        trivial = trivial_move(self.center, profile.offset, profile.is_dates)
        return Side(extreme, margin / self._sensitivity, trivial / self._sensitivity, stop, short_of_stop)


def _advances(periods: FloatArray, count: IntArray) -> BoolArray:
    """Whether the medians rise too steadily for chance, or each period starts where the one before ended."""
    rises = (np.diff(periods[:, :, MEDIAN], axis=1) > 0).sum(axis=1)
    lows, highs = periods[:, :, MIN], periods[:, :, MAX]
    follows = ((lows[:, 1:] >= highs[:, :-1]) & (highs[:, 1:] > lows[:, 1:])).sum(axis=1)
    return ((count >= 6) & (rises >= 0.9 * (count - 1))) | ((count >= 3) & (follows == count - 1))
