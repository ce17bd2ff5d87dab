"""From what a baseline knows about a column to the limits for one batch."""

from dataclasses import replace

import numpy as np

from outlier_checks.baseline.periods import FEWEST_FOR_LEVEL, Summary, summarise
from outlier_checks.baseline.profile import Profile
from outlier_checks.baseline.rule import FEWEST_VALUES, Envelope
from outlier_checks.formatting import cells, listed, show
from outlier_checks.limits import Limits
from outlier_checks.methods.base import Side
from outlier_checks.sample import Sample
from outlier_checks.units import BoolArray, FloatArray, IntArray

_FEWEST_ZEROS = 10
"""A batch of only zeros has a level of 0 from this size on, if most past values were not zero."""
_MOVES_NAMED = 3
_WORTH_NAMING = 0.05


def unknown_column(sample: Sample) -> Limits:
    return Limits.open(np.zeros(len(sample.size), bool), "the baseline has no history for this column")


def frozen_limits(profile: Profile, sample: Sample) -> Limits:
    groups = profile.find(sample)
    lower, center, upper = profile.numbers[groups, 0].T + profile.shift(sample.units, groups)
    reason = "the baseline has no fences for such a group, or it has no values"
    return Limits((groups >= 0) & (sample.size > 0), reason, lower, upper, center=center)


def learned_limits(profile: Profile, envelope: Envelope, side: Side, sample: Sample) -> Limits:
    """One request settles an ordinary batch. Its level is only looked up if the quartiles give cause."""
    groups = profile.find(sample)
    advancing, shift = envelope.advancing[groups], profile.shift(sample.units, groups)
    quantiles = sample.quantiles(0.25, *[0.5] * bool(advancing.any()), *[0.75] * (not advancing.all()))
    q1, inner = quantiles[:, 0], np.where(advancing, quantiles[:, :2][:, -1], quantiles[:, -1])
    assessed = (groups >= 0) & envelope.assessed[groups] & (sample.size > 0)

    lower, upper = envelope.fences(groups, sample.size)
    upper = envelope.advanced(groups, upper, q1 - shift, inner - shift)
    lower = np.full_like(lower, -np.inf) if side == "upper" else lower + shift
    upper = np.full_like(upper, np.inf) if side == "lower" else upper + shift
    center = envelope.center[groups] + shift
    reason = f"the baseline has fewer than {FEWEST_VALUES} past values"
    reason += "" if sample.keys is None else " for such a group, or it has no values now"
    limits = Limits(assessed, reason, lower, upper, center=center, levels={"usual": center})

    bulk = np.maximum(abs(q1 + sample.units.offset), abs(inner + sample.units.offset))
    low, high = envelope.level_range(groups, sample.size)
    has_level = assessed & (sample.size >= FEWEST_FOR_LEVEL) & ~np.isnan(envelope.level[groups])
    doubtful, displaced = has_level & ((bulk < low) | (bulk > high)), has_level & ((q1 > upper) | (inner < lower))
    if not (doubtful | displaced).any():
        return limits
    summary = summarise(sample)
    direction = doubtful * _direction(envelope, groups, summary, sample, limits)
    direction[direction == {"both": 0, "lower": 1, "upper": -1}[side]] = 0
    factor = summary.level / envelope.level[groups] * np.where(summary.sign == -envelope.sign[groups], -1, 1)
    named = (direction != 0) | (displaced & (abs(factor - 1) > _WORTH_NAMING))
    if not named.any():
        return limits
    figures = {"level_factor": np.where(named, factor, np.nan)}
    limits = replace(limits, figures=figures, notes=_notes(sample, factor, named))
    return _flag_all(limits, summary, direction, sample.keys is not None) if direction.any() else limits


def _direction(envelope: Envelope, groups: IntArray, summary: Summary, sample: Sample, fences: Limits) -> IntArray:
    """1 where the level moved so that the values are too high, -1 where they are too low, else 0."""
    low, high = envelope.level_range(groups, summary.non_zero)
    # Where the fences already part a bad majority from rows of the usual size, those rows are spared.
    level = summary.sign * summary.level - sample.units.offset
    parted = (level < fences.lower) | (level > fences.upper)
    enough = summary.non_zero >= FEWEST_FOR_LEVEL
    grew = enough & (np.where(parted, summary.small, summary.level) > high)
    shrank = enough & (np.where(parted, summary.large, summary.level) < low)
    emptied = (summary.non_zero == 0) & (sample.size >= _FEWEST_ZEROS) & envelope.mostly_non_zero[groups]
    return np.select([grew, shrank | emptied], [summary.sign, np.where(envelope.sign[groups] < 0, 1, -1)], 0)


def _flag_all(limits: Limits, summary: Summary, direction: IntArray, is_grouped: bool) -> Limits:
    """No row of a batch that moved can be trusted. Cutting just past its values keeps the worst rows first."""
    least, _, most = summary.values.T
    step = np.maximum(abs(least), abs(most))
    step = np.where(step > 0, step, 1)
    return replace(
        limits,
        lower=np.select([direction < 0, direction > 0], [most + step, -np.inf], limits.lower),
        upper=np.select([direction > 0, direction < 0], [least - step, np.inf], limits.upper),
        fences=(limits.lower, limits.upper),
        finding="unlike the history" if is_grouped else "in a batch whose level moved",
    )


def _notes(sample: Sample, factor: FloatArray, named: BoolArray) -> dict[str, BoolArray]:
    """One sentence on the largest moves."""
    groups = np.flatnonzero(named)
    groups = groups[np.argsort(-abs(np.log(abs(factor[groups]))), kind="stable")]
    moves = [_in_words(factor[group]) + _place(sample, group) for group in groups[:_MOVES_NAMED]]
    return {f"The level moved: {listed(moves, len(groups), '; ')}.": named}


def _place(sample: Sample, group: int) -> str:
    return "" if sample.keys is None else f" for {cells(sample.keys, group)}"


def _in_words(factor: float) -> str:
    if factor == 0:
        return "every value is 0"
    if 0 < factor <= 0.5:
        return f"about 1/{_rounded(1 / factor)} of the usual level"
    return f"about {_rounded(factor)} times the usual level"


def _rounded(factor: float) -> str:
    return show(float(f"{factor:.2g}"))
