"""A share of the rows in another unit, in a column so wide that the two parts touch and leave no gap."""

import numpy as np

from outlier_checks.methods.auto.outline import OUTWARD, UNIT_SIZE, UNIT_SPREAD, Outline
from outlier_checks.sample import Sample
from outlier_checks.units import FloatArray

_LEAST_VALUES = 30
_RUNGS = 12
"""Evenly spaced quantiles of the positive values, between any two of which the parts may meet."""
_LOW_CONTRAST = np.pi
"""Tiny values trail off over many orders of magnitude in healthy columns, so a low part must stand out more."""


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

    # For each way to split the rungs in two, the quartiles of both parts: 3 x groups x splits.
    splits, quarters = np.arange(2, _RUNGS), np.array([[1], [2], [3]])
    small = rungs[:, splits * quarters // 4].swapaxes(0, 1)
    large = rungs[:, _RUNGS - 1 - (_RUNGS - splits) * quarters[::-1] // 4].swapaxes(0, 1)
    is_high = 2 * splits >= _RUNGS
    jump, width = large[0] / small[2], np.maximum(small[2] / small[0], large[2] / large[0])
    fits = jump > np.where(is_high, width, width**_LOW_CONTRAST) * (1 + 1e-9)
    fits &= large[2] - large[0] > UNIT_SPREAD * (small[2] - small[0])
    # A lower fence would take a column's zeros with it.
    fits &= is_high | (low[groups, None] > 0)

    # Ties between splits go to the first, whatever the rounding.
    score = np.where(fits, jump, 0)
    best = (score >= score.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)
    rows = np.arange(len(groups))
    found = score[rows, best] > UNIT_SIZE / sensitivity
    between = np.sqrt(small[1, rows, best]) * np.sqrt(large[1, rows, best]) * (1 + 1e-9) + zero[groups]
    fences[groups[found], is_high[best[found]].astype(np.intp)] = between[found]
    return fences
