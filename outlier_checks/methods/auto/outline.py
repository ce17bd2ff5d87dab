"""The few order statistics that Auto's rules share. Arrays with a pair per group hold the low side, then the high."""

from dataclasses import dataclass

import numpy as np

from outlier_checks.sample import Sample
from outlier_checks.units import DAY, FloatArray, IntArray

OUTWARD = np.array([-1.0, 1.0])
TAIL_SHARE = 0.06
TAIL_VALUES = 12
UNIT_SIZE = 10**1.25
"""Rows in another unit are at least this many times the size of the rest, with `UNIT_SPREAD` times the spread."""
UNIT_SPREAD = 10**0.85

_YEAR = 365.0 * DAY
"""Stands in for the size of a date, which has none."""
_SUSPECTS = 2
"""The values at each end that never count towards the spread."""
_TINY = 20
_SPARSE_DOUBT = 4.0
_ROUNDING_NOISE = 16 * np.finfo(float).eps
"""Sums that should be equal differ by about this share, which is no spread to judge by."""


@dataclass(frozen=True, eq=False)
class Outline:
    """One entry, pair or row per group, in working values.

    Attributes:
        is_instant: The values are dates or times, whose zero is only the start of 1970.
        zero: Where zero lies.
        shoulders: The 6th and 94th percentiles.
        lowest: The smallest values, ascending.
        extremes: The minimum and the maximum.
        spread: A usual distance from the median on each side. Infinite if nothing gives a scale.
        floor: Values nearer the median than this count as being this far from it.
        varied: How many values tell of the spread: all but those of a value that over half the rows hold.
    """

    size: IntArray
    is_instant: bool
    zero: FloatArray
    median: FloatArray
    shoulders: FloatArray
    lowest: FloatArray
    extremes: FloatArray
    spread: FloatArray
    floor: FloatArray
    varied: IntArray

    @classmethod
    def of(cls, sample: Sample) -> "Outline":
        quantiles = sample.quantiles(TAIL_SHARE, 0.5, 1 - TAIL_SHARE)
        lowest, highest = sample.tails(TAIL_VALUES)
        median, shoulders, size = quantiles[:, 1], quantiles[:, ::2], sample.size
        is_instant = sample.units.kind in ("date", "datetime")
        zero = np.zeros(len(size)) - sample.units.offset
        extremes = np.column_stack([lowest[:, 0], highest[:, 0]])

        # In a small sample a percentile blends two values, one of which may be a suspect, so a real value serves.
        groups, depth = np.arange(len(size)), np.clip(TAIL_SHARE * size, _SUSPECTS, TAIL_VALUES).astype(np.intp)
        real = np.column_stack([tail[groups, np.minimum(depth, TAIL_VALUES - 1)] for tail in (lowest, highest)])
        spread = abs(np.where((depth < TAIL_VALUES)[:, None], real, shoulders) - median[:, None])
        # The narrower side sets the floor, since a share of bad rows can stretch the other.
        floor = np.minimum(spread, spread[:, ::-1])
        varied, is_tied = size, floor[:, 0] == 0
        # In a tiny sample that value may sit right by the median, so the opposite side's second value has a say.
        second = abs(np.column_stack([highest[:, 1], lowest[:, 1]]) - median[:, None])
        floor = np.where((size < _TINY)[:, None], np.maximum(floor, second), floor)
        if is_tied.any():
            level = np.full(len(size), _YEAR) if is_instant else abs(median - zero)
            counts, around_tie = _around_tie(sample, median, level)
            spread, floor = (np.where(is_tied[:, None], around_tie, plain) for plain in (spread, floor))
            others = counts.sum(axis=1)
            varied = np.where(is_tied & (2 * others < size), np.maximum(others, 1), size)
        noise = _ROUNDING_NOISE * abs(median)[:, None]
        spread, floor = np.maximum(spread, noise), np.maximum(floor, noise)
        return cls(size, is_instant, zero, median, shoulders, lowest, extremes, spread, floor, varied)


def _around_tie(sample: Sample, median: FloatArray, level: FloatArray) -> tuple[IntArray, FloatArray]:
    """How many values lie on each side of a much repeated median, and their spread."""
    below, not_above = sample.count_below(np.column_stack([median, np.nextafter(median, np.inf)])).T
    counts = np.column_stack([below, sample.size - not_above])
    middles = sample.order(np.column_stack([below // 2, sample.size - 1 - counts[:, 1] // 2]))
    # A lone value is no measure of itself, and a handful may all be small by chance.
    own = np.where(counts > 1, abs(middles - median[:, None]) * (1 + _SPARSE_DOUBT / counts), np.nan)
    borrowed = np.fmax(np.where(counts[:, ::-1] > counts, own[:, ::-1], 0), level[:, None])
    return counts, np.fmin(own, np.where(borrowed > 0, borrowed, np.inf))
