"""Stray negatives among values that keep above zero. For dates, zero is the start of 1970."""

import math

import numpy as np

from outlier_checks.methods.auto.outline import TAIL_SHARE, TAIL_VALUES, Outline
from outlier_checks.sample import Sample
from outlier_checks.units import DAY, FloatArray

_STRAY_SHARE = 0.005
_SECOND_STRAY_FROM = 30
_SMALL_SAMPLE = 12
"""A sample of this size shows so little of its low tail that every reach is doubled."""
_LONGEST = 3.0
_DEPTH = 2
"""The low tail runs from the lowest value that is not negative to the 6th percentile, and at least this many on."""

# Irrational, so that rounded data never sits on a threshold.
_TAIL_REACH = math.sqrt(2)
_CLEAR_REACH = math.sqrt(30)
_BULK_REACH = math.sqrt(0.041)
_FLIPPED_SIZE = math.sqrt(0.5)
_LARGE = math.sqrt(5)


def sign_fence(sample: Sample, outline: Outline, sensitivity: float) -> FloatArray:
    """As far below zero as the low tail could plausibly run, or -inf where negatives are ordinary."""
    # The margin takes in the start of 1970 in any time zone.
    zero = outline.zero + DAY * outline.is_instant
    negatives, nearest, edge, deeper = _around_zero(sample, outline, zero)
    are_strays = negatives <= np.maximum(_STRAY_SHARE * outline.size, 1 + (outline.size >= _SECOND_STRAY_FROM))
    is_code = (negatives > 1) & (nearest == outline.lowest[:, 0] - zero) & (outline.median >= zero)
    typical = np.where(outline.median > zero, outline.median - zero, outline.spread[:, 1])

    # A tail that is long for its column may well run on.
    tail = (deeper - edge) * np.fmin(np.fmax((typical - edge) / (typical - deeper), 1), _LONGEST)
    # A repeated negative may be just one more step on a coarse scale, such as -1, 0, 1.
    step = np.where(is_code, np.where(deeper > 0, deeper, typical), 0)
    tail = np.where(tail > 0, tail, step)

    slack = (1 + (_SMALL_SAMPLE / outline.size) ** 2) / sensitivity
    bulk_reach = _BULK_REACH * (typical - edge) * slack
    is_clear = edge > np.maximum(_CLEAR_REACH * tail * slack, bulk_reach)
    overshoot = np.maximum(_TAIL_REACH * tail * slack, bulk_reach) - edge
    least_size = np.maximum(_FLIPPED_SIZE * deeper, _LARGE * step) * slack
    fence = np.where(is_clear, 0, -np.maximum(overshoot, least_size))
    # One negative inside the fence shows that the column does cross zero.
    applies = (negatives == 0) | ((are_strays | is_code) & (nearest < fence))
    return np.where(applies, zero + fence, -np.inf)


def _around_zero(sample: Sample, outline: Outline, zero: FloatArray) -> tuple[FloatArray, ...]:
    """The number of negatives and, from zero: the nearest of them, the lowest other value, and the low tail's end.

    The values are NaN where negatives are plainly ordinary, which spares most columns any further request.
    """
    lowest, shoulder, median = outline.lowest - zero[:, None], outline.shoulders[:, 0] - zero, outline.median - zero
    negatives = (lowest < 0).sum(axis=1)
    steps = np.array([-1, 0, _DEPTH])
    in_sight = negatives + _DEPTH < TAIL_VALUES
    values = lowest[np.arange(len(zero))[:, None], np.minimum(negatives[:, None] + steps, TAIL_VALUES - 1)]
    values[~in_sight] = np.nan

    may_be_code = (lowest[:, 0] == lowest[:, -1 - _DEPTH]) & ((shoulder >= 0) | (shoulder == lowest[:, 0]))
    may_be_flipped = (shoulder >= 0) & (lowest[:, 0] < -_LARGE * median)
    if (wanted := ~in_sight & (median >= 0) & (may_be_code | may_be_flipped)).any():
        counted = sample.count_below(zero[:, None])
        ranks = counted + steps
        ranks[:, 2] = counted[:, 0] + np.maximum(TAIL_SHARE * (outline.size - counted[:, 0]), _DEPTH)
        negatives = np.where(wanted, counted[:, 0], negatives)
        values = np.where(wanted[:, None], sample.order(ranks) - zero[:, None], values)
    return negatives, values[:, 0], values[:, 1], np.maximum(values[:, 2], shoulder)
