"""Setting aside the few errors and bad days of a history, so that they do not widen what is learned."""

from collections.abc import Callable

import numpy as np

from outlier_checks.baseline.periods import (
    HIGHEST_LEVEL,
    LOWEST_LEVEL,
    MAX,
    MEDIAN,
    MIN,
    PERIODS,
    ROWS,
    compact,
    largest,
    middle,
)
from outlier_checks.baseline.rule import trivial_move
from outlier_checks.units import BoolArray, FloatArray

_RARE = 8
"""What happens in more than one batch in this many is a habit, such as a quiet Sunday."""

_LEVEL_GAP = 5.0
_VALUE_GAP = 10.0
_SIGN_GAP = 1.5


def without_errors(periods: FloatArray, offset: FloatArray, is_dates: bool) -> FloatArray:
    """Drop the periods whose level is far from all others, and pull in the extremes that are."""
    periods = periods.copy()
    # Among few batches, wide gaps come about by chance.
    caution = np.sqrt(PERIODS / (periods[:, :, ROWS] > 0).sum(axis=1, keepdims=True))
    usual = middle(periods[:, :, LOWEST_LEVEL])[:, None]
    for ratios in (usual / periods[:, :, LOWEST_LEVEL], periods[:, :, HIGHEST_LEVEL] / usual):
        ratios = np.maximum(ratios, 1)
        periods[_cut_off(ratios, ratios, lambda inner, _: _LEVEL_GAP * caution * inner)] = np.nan
    for field, sign in ((MIN, -1), (MAX, 1)):
        _pull_in(periods, field, sign, offset[:, None], is_dates, caution)
    return compact(periods)


def _pull_in(
    periods: FloatArray, field: int, sign: int, offset: FloatArray, is_dates: bool, caution: FloatArray
) -> None:
    """Replace one side's stray extremes by an ordinary one. A period whose bulk strays as well is dropped."""
    extremes, medians = periods[:, :, field], periods[:, :, MEDIAN]
    center = middle(medians)[:, None]
    width = middle(np.maximum(periods[:, :, MAX] - center, center - periods[:, :, MIN]))[:, None]
    floor, to_zero = np.maximum(width, trivial_move(center, offset, is_dates)), -sign * (center + offset)

    def far(inner: FloatArray, outer: FloatArray) -> FloatArray:
        if is_dates:
            return caution * _VALUE_GAP * np.maximum(inner, floor)
        # Where the rest is one number, only that number's size says what is far.
        scale = np.where(inner > 0, np.maximum(inner, floor), floor + abs(to_zero))
        changes_sign = (inner <= to_zero) & (to_zero < outer) & (to_zero > 0)
        return caution * np.select([changes_sign, scale > 0], [_SIGN_GAP * to_zero, _VALUE_GAP * scale], np.inf)

    distance, own = np.maximum(sign * (extremes - center), 0), sign * (medians - center)
    stray = _cut_off(distance, own, far)
    ordinary = middle(np.where(stray, np.nan, extremes))[:, None]
    periods[:, :, field] = np.where(stray, sign * np.maximum(sign * ordinary, sign * medians), extremes)
    periods[stray & (own > largest(np.where(stray, 0, distance))[:, None])] = np.nan


def _cut_off(distance: FloatArray, own: FloatArray, far: Callable[[FloatArray, FloatArray], FloatArray]) -> BoolArray:
    """The periods past a gap in the sorted distances, if they are few.

    Args:
        own: How far out each period's bulk lies. Up to a third may be cut off if only their extremes are far.
        far: Given the distances on both sides of a step, how far the outer one must be to make it a gap.
    """
    order = np.argsort(distance, axis=1)
    ordered, own = np.take_along_axis(distance, order, axis=1), np.take_along_axis(own, order, axis=1)
    inner, outer = ordered[:, :-1], ordered[:, 1:]
    count = (~np.isnan(distance)).sum(axis=1, keepdims=True)
    beyond = count - np.arange(1, distance.shape[1])
    bulk_beyond = np.fmax.accumulate(own[:, ::-1], axis=1)[:, ::-1][:, 1:]
    few = (beyond <= count // 3) & ((beyond <= np.maximum(count // _RARE, 1)) | (bulk_beyond <= inner))
    edge = np.where(few & (outer > far(inner, outer)), inner, np.inf).min(axis=1, keepdims=True, initial=np.inf)
    return distance > edge
