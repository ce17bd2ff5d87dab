"""A share of the rows in another unit, in a column so wide that the two parts touch and leave no gap."""

import numpy as np

from outlier_checks.methods.auto.outline import OUTWARD, UNIT_SIZE, UNIT_SPREAD, Outline
from outlier_checks.sample import Sample
from outlier_checks.units import FloatArray

_LEAST_VALUES = 30
_LEAST_FOR_ONE_RUNG = 100
_RUNGS = 12
"""Evenly spaced quantiles of the positive values, between any two of which the parts may meet."""
_SPLITS = np.arange(2, _RUNGS)
"""The number of rungs in the part with the small values."""
_IS_HIGH = 2 * _SPLITS >= _RUNGS
"""Whether the part with the large values is the minority."""
_CONTRAST = np.select([~_IS_HIGH, _SPLITS == _RUNGS - 1], [np.pi, np.sqrt(5)], 1)
"""In logs, how many times wider than either part the jump between them must be.

Healthy columns trail off towards zero over many orders of magnitude, and a single high rung may be a heavy tail.
"""
_ROUNDING = 1 + 1e-9
"""Keeps rounded data off the thresholds, so that a change of unit cannot tip it."""


def mixture_fences(sample: Sample, outline: Outline, sensitivity: float) -> FloatArray:
    """Where the positive values form two compact parts of very different size, a fence before the part with fewer."""
    fences, zero = np.full((len(outline.size), 2), OUTWARD * np.inf), outline.zero
    (low, high), median = (outline.shoulders - zero[:, None]).T, outline.median - zero
    is_wide = (low >= 0) & ((high / UNIT_SIZE > median) | ((low > 0) & (low < median / UNIT_SIZE)))
    is_wide &= outline.size >= _LEAST_VALUES
    if outline.is_instant or not is_wide.any():
        return fences

    first = sample.count_below(np.nextafter(zero, np.inf)[:, None])
    positives = outline.size[:, None] - first
    groups = np.flatnonzero(is_wide & (positives[:, 0] >= _LEAST_VALUES))
    rungs = sample.order(first + positives * (2 * np.arange(_RUNGS) + 1) // (2 * _RUNGS))[groups] - zero[groups, None]

    # For each split, the quartiles of both parts: 3 x groups x splits.
    quarters = np.array([[1], [2], [3]])
    small = rungs[:, _SPLITS * quarters // 4].swapaxes(0, 1)
    large = rungs[:, _RUNGS - 1 - (_RUNGS - _SPLITS) * quarters[::-1] // 4].swapaxes(0, 1)
    jump, width = large[0] / small[2], np.maximum(small[2] / small[0], large[2] / large[0])
    # Parts that each span an order of magnitude are more likely two halves of one wide column.
    fits = jump > np.maximum(width**_CONTRAST, (width / 2) ** 2) * _ROUNDING
    # A change of unit scales the spread too. A single rung has none, so the maximum stands in.
    large[2, :, -1] = outline.extremes[groups, 1] - zero[groups]
    fits &= large[2] - large[0] > UNIT_SPREAD * (small[2] - small[0])
    fits[:, -1] &= positives[groups, 0] >= _LEAST_FOR_ONE_RUNG
    # A lower fence would take a column's zeros with it.
    fits &= _IS_HIGH | (low[groups, None] > 0)

    score = np.where(fits, jump, 0)
    rows, best = np.arange(len(groups)), (score * _ROUNDING >= score.max(axis=1, keepdims=True)).argmax(axis=1)
    found = score[rows, best] > UNIT_SIZE / sensitivity
    between = np.sqrt(small[1, rows, best]) * np.sqrt(large[1, rows, best]) * _ROUNDING + zero[groups]
    fences[groups[found], _IS_HIGH[best[found]].astype(np.intp)] = between[found]
    return fences
