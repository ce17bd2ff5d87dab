"""History in bounded form: a few numbers for each of at most PERIODS runs of consecutive batches."""

from typing import NamedTuple

import numpy as np

from outlier_checks.limits import LARGEST
from outlier_checks.sample import Sample
from outlier_checks.units import FloatArray, IntArray

PERIODS = 28
FIELDS = ("rows", "min", "median", "max", "lowest_level", "highest_level", "least")
"""A batch's level is the median size of its non-zero values, and `least` the smallest size. Both may be NaN."""
ROWS, MIN, MEDIAN, MAX, LOWEST_LEVEL, HIGHEST_LEVEL, LEAST = range(len(FIELDS))
VALUES = slice(MIN, MAX + 1)
"""The fields that count from a group's origin."""
FEWEST_FOR_LEVEL = 3

_ABOVE_ZERO = 1e-300
"""Not the smallest float, which some databases refuse."""


class Summary(NamedTuple):
    """Per group. All but `values` describe the non-zero values; where there are none, `level` is 0.

    Attributes:
        values: The minimum, median and maximum.
        sign: The commoner sign.
        small: The size that a tenth of one sign's values stay under. `large` is its counterpart.
    """

    values: FloatArray
    non_zero: IntArray
    sign: IntArray
    level: FloatArray
    least: FloatArray
    small: FloatArray
    large: FloatArray


def summarise(sample: Sample) -> Summary:
    """In two requests. With both signs, the level is a geometric mean of theirs, weighted by their counts."""
    zero = np.zeros(1 if sample.keys is None else len(sample.keys)) - sample.units.offset
    negative, not_positive = sample.count_below(np.column_stack([zero, zero + _ABOVE_ZERO])).T
    positive, last = sample.size - not_positive, sample.size - 1
    ranks = [0 * last, last // 2, last]
    for tenths in (0, 1, 5, 9):
        ranks += [negative - 1 - negative * tenths // 10, not_positive + positive * tenths // 10]
    values = sample.order(np.column_stack(ranks))
    counts, non_zero = np.column_stack([negative, positive]), negative + positive
    sizes = np.where(np.tile(counts > 0, 4), abs(values[:, 3:] - zero[:, None]), np.nan)
    least, small, medians, large = np.split(sizes, 4, axis=1)
    level = np.where(non_zero > 0, np.prod(medians ** (counts / non_zero[:, None]), axis=1), 0)
    sign, least = np.where(negative > positive, -1, 1), np.minimum(smallest(least), level)
    return Summary(values[:, :3], non_zero, sign, level, least, smallest(small), largest(large))


def measure(sample: Sample) -> FloatArray:
    """Each of the sample's groups as one batch (groups x fields)."""
    summary = summarise(sample)
    has_level = (summary.least > 0) & (sample.size >= FEWEST_FOR_LEVEL) & (sample.units.kind in ("number", "duration"))
    level, least = np.where(has_level, [summary.level.clip(max=LARGEST), summary.least], np.nan)
    return np.column_stack([sample.size, summary.values, level, level, least])


def pool(batches: FloatArray, starts: IntArray) -> FloatArray:
    """Join each run of batches (batches x fields) that begins at one of `starts` into a period."""
    pooled = np.fmin.reduceat(batches, starts)
    pooled[:, [MAX, HIGHEST_LEVEL]] = np.fmax.reduceat(batches[:, [MAX, HIGHEST_LEVEL]], starts)
    pooled[:, ROWS] = np.add.reduceat(batches[:, ROWS], starts)
    weights = batches[:, ROWS] / np.repeat(pooled[:, ROWS], np.diff(starts, append=len(batches)))
    pooled[:, MEDIAN] = np.add.reduceat(weights * batches[:, MEDIAN], starts).clip(pooled[:, MIN], pooled[:, MAX])
    return pooled


def arrange(batches: FloatArray, groups: IntArray) -> FloatArray:
    """Batches, sorted by group and then time, as groups x periods x fields. Groups are numbered without holes."""
    counts = np.bincount(groups)
    kept = np.minimum(counts, PERIODS)
    place = np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]
    slot = place * kept[groups] // counts[groups] + (kept.max() - kept)[groups]
    starts = np.flatnonzero(np.diff(groups * PERIODS + slot, prepend=-1))
    periods = np.full((len(counts), kept.max(), len(FIELDS)), np.nan)
    periods[groups[starts], slot[starts]] = pool(batches, starts)
    return periods


def compact(periods: FloatArray) -> FloatArray:
    """Close the holes that removed periods left, and keep the newest PERIODS."""
    present = ~np.isnan(periods[:, :, ROWS])
    width = min(int(present.sum(axis=1).max(initial=1)), PERIODS)
    order = np.argsort(present, axis=1, kind="stable")[:, -width:]
    return np.take_along_axis(periods, order[:, :, None], axis=1)


def extend(periods: FloatArray, groups: IntArray, batches: FloatArray) -> FloatArray:
    """Add one batch to each of `groups`, which may run past the known ones.

    A period takes in batches until it is of the usual size, so small batches do not push the history out.
    """
    new_groups = max(int(groups.max(initial=-1)) + 1 - len(periods), 0)
    periods = np.pad(periods, ((0, new_groups), (0, 1), (0, 0)), constant_values=np.nan)
    earlier, newest = periods[groups, :-2, ROWS], periods[groups, -2]
    usual = np.nansum(earlier, axis=1) / np.isfinite(earlier).sum(axis=1)
    joins = newest[:, ROWS] + batches[:, ROWS] / 2 < usual
    pairs = np.stack([newest[joins], batches[joins]], axis=1).reshape(-1, len(FIELDS))
    periods[groups[joins], -2] = pool(pairs, np.arange(0, len(pairs), 2))
    periods[groups[~joins], -1] = batches[~joins]
    return compact(periods)


def middle(values: FloatArray) -> FloatArray:
    """Each row's median, leaving out NaN. Unlike `np.nanmedian` it is quick on short rows and silent on empty ones."""
    ordered, count, rows = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1), np.arange(len(values))
    return ordered[rows, (count - 1) // 2] / 2 + ordered[rows, count // 2] / 2


def largest(values: FloatArray) -> FloatArray:
    """Each row's maximum, leaving out NaN."""
    return np.fmax.reduce(values, axis=1)


def smallest(values: FloatArray) -> FloatArray:
    return np.fmin.reduce(values, axis=1)
