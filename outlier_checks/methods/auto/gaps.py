"""Values that a wide empty stretch cuts off from the rest.

Thresholds on a ratio of two values are irrational, so that rounded data never sits on one and a change of unit
cannot tip it. They were chosen on the tables of tests/benchmarks/scoreboard.py.
"""

import math

import numpy as np

from outlier_checks.methods.auto.outline import OUTWARD, UNIT_SIZE, UNIT_SPREAD, Outline
from outlier_checks.sample import Gaps, Sample
from outlier_checks.units import BoolArray, FloatArray, IntArray

_NARROWEST = math.sqrt(4.1)
"""The limit of a rising sensitivity: just over the least ratio that an engine can search for."""
_BASE = math.sqrt(19)
_SMALL_SAMPLE = 46.0
_LONG_TAIL = 2.0
"""A tail is heavy past this many times its own side's spread, or `_LOPSIDED` times the narrower side's."""
_LOPSIDED = 20.0
_TIGHT = 1 / math.e
"""A column is tight while it has covered less than this much of the way from its median to zero."""
_FEW_SHARE = 0.05
_FEW = 0.7
"""Times the root of n: the number of strays that a small sample may hold."""
_CODE_SIZE = 10**1.05


def gap_fences(sample: Sample, outline: Outline, sensitivity: float) -> FloatArray:
    """On each side, the reach of the last value before the first gap, or of the extreme value if there is none."""
    median = outline.median[:, None]
    groups = np.arange(len(median))[:, None]
    reach = _reach(outline, groups, np.arange(2), abs(outline.extremes - median), sensitivity)

    gaps = sample.gaps(outline.median, outline.floor.min(axis=1), _NARROWEST)
    if len(gaps.group):
        center = outline.median[gaps.group]
        sides = (gaps.outer > center).astype(np.intp)
        allowed = _reach(outline, gaps.group, sides, abs(gaps.inner - center), sensitivity)
        cuts = (abs(gaps.outer - center) > allowed) & ~_is_mode(outline, gaps, sides)
        np.minimum.at(reach, (gaps.group[cuts], sides[cuts]), allowed[cuts])
    return median + OUTWARD * reach


def _reach(outline: Outline, groups: IntArray, sides: IntArray, distance: FloatArray, sensitivity: float) -> FloatArray:
    """How far from the median the next value may lie, after one at `distance`."""
    distance = np.maximum(distance, outline.floor[groups, sides])
    light = np.minimum(_LONG_TAIL * outline.spread[groups, sides], _LOPSIDED * outline.floor[groups, sides])
    ratio = (_BASE + _SMALL_SAMPLE / outline.varied[groups] ** (2 / 3)) * np.sqrt(np.fmax(distance / light, 1))
    ratio = _NARROWEST + (ratio - _NARROWEST) / sensitivity
    if outline.is_instant:
        return ratio * distance
    # A value that lost its digits moves by less than the median, so towards zero a tight column is read in logs.
    to_zero = (outline.zero - outline.median)[groups] * OUTWARD[sides]
    in_logs = np.maximum(-to_zero * np.expm1(ratio * np.log1p(-distance / to_zero)), _NARROWEST * distance)
    # That reach never passes zero, so a low sensitivity has to switch it off.
    is_tight = np.maximum(distance, outline.spread.max(axis=1)[groups]) < _TIGHT * min(sensitivity, 1) * to_zero
    return np.where(is_tight, in_logs, ratio * distance)


def _is_mode(outline: Outline, gaps: Gaps, sides: IntArray) -> BoolArray:
    """Whether the values beyond each gap are a cluster in their own right: not strays, a code or another unit."""
    size, zero = outline.size[gaps.group], outline.zero[gaps.group]
    far, opposite = (outline.extremes[gaps.group, side] - zero for side in (sides, 1 - sides))
    inner, outer = gaps.inner - zero, gaps.outer - zero

    are_zeros = (outer == 0) & (gaps.beyond > np.maximum(_FEW_SHARE * size, 1)) & (not outline.is_instant)
    are_many = gaps.beyond > np.maximum(_FEW_SHARE * size, np.maximum(_FEW * np.sqrt(size), 2))

    larger = np.maximum(abs(outer), abs(far)) / np.maximum(abs(inner), abs(opposite))
    wider = abs(far - outer) / abs(inner - opposite)
    # Values that span many orders of magnitude leave such gaps by chance.
    is_compact = abs(outer / inner) ** 1.5 > far / outer
    is_larger_unit = (larger > UNIT_SIZE) & (wider > UNIT_SPREAD) & is_compact
    is_smaller_unit = (larger < 1 / UNIT_SIZE) & (wider < 1 / UNIT_SPREAD)
    is_code = (far == outer) & (larger > _CODE_SIZE)
    return are_zeros | (are_many & ~(is_larger_unit | is_smaller_unit | is_code))
