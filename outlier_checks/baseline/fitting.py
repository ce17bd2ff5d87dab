"""Learning a column's profile through an engine's requests, never from its rows."""

from dataclasses import replace

import numpy as np

from outlier_checks.baseline.batch_order import oldest_first
from outlier_checks.baseline.cleaning import without_errors
from outlier_checks.baseline.periods import (
    MAX,
    MEDIAN,
    MIN,
    PERIODS,
    ROWS,
    VALUES,
    arrange,
    compact,
    extend,
    measure,
)
from outlier_checks.baseline.profile import Profile, origins, plain_keys
from outlier_checks.limits import LARGEST
from outlier_checks.methods import Auto, ColumnMethod
from outlier_checks.sample import Sample
from outlier_checks.table import Names
from outlier_checks.units import BoolArray, FloatArray, IntArray

_FEWEST_BATCHES = 3
_MOST_ERRORS = 0.05
"""A larger share of odd values on one side is how the column is."""
_FEWEST_FOR_COUNTER = 2 * PERIODS


def freeze(method: ColumnMethod, sample: Sample) -> Profile:
    """The method's fences on the history, for the groups where it has any."""
    limits = method.limits(sample)
    cuts = limits.cuts
    center = cuts.lower / 2 + cuts.upper / 2 if limits.center is None else limits.center
    numbers = np.column_stack([cuts.lower, np.clip(center, cuts.lower, cuts.upper), cuts.upper])
    numbers = np.where(abs(numbers) == LARGEST, np.inf * numbers, numbers)
    return _profile(sample, limits.assessed & (sample.size > 0), numbers[:, None, :])


def learn_from_batches(sample: Sample, groupby: Names) -> Profile | None:
    """From a sample grouped by `groupby` and then by batch. None if there are too few batches to compare."""
    assert sample.keys is not None
    batches = measure(sample)
    filled = np.flatnonzero(batches[:, ROWS])
    keys = sample.keys[list(groupby)].take(filled) if groupby else None
    is_first = np.arange(len(filled)) == 0 if keys is None else ~keys.duplicated().to_numpy()
    groups, order = np.cumsum(is_first) - 1, oldest_first(sample.keys.iloc[filled, len(groupby) :])
    filled = filled[order[np.argsort(groups[order], kind="stable")]]
    batches = batches[filled]
    counts = np.bincount(groups)
    if counts.max(initial=0) < _FEWEST_BATCHES:
        return None
    origin = np.zeros(len(counts), object)
    if sample.units.origin is not None:
        own = origins(sample.units, len(sample.size))[filled]
        origin = own[np.lexsort((own.astype(float), groups))[np.flatnonzero(is_first) + counts // 2]]
        batches[:, VALUES] += (own - origin[groups]).astype(float)[:, None]
    group_keys = tuple(plain_keys(None if keys is None else keys[is_first]))
    profile = Profile(sample.name, sample.units.kind, group_keys, origin, arrange(batches, groups))
    return _cleaned(profile)


def learn_from_values(sample: Sample) -> Profile:
    """From a history without batches: as the periods that dealing its values out would be expected to give."""
    whole = measure(sample)
    first, size = _trusted_ranks(sample)
    count, slot = np.minimum(size, PERIODS)[:, None], np.arange(PERIODS)
    first, last = first[:, None], (first + size - 1)[:, None]
    # Among the extremes of k random batches, the j-th most extreme is about this deep in the whole.
    depth = np.nan_to_num(-count * np.log1p(-slot / count), posinf=0).round().astype(np.intp)
    depth = np.minimum(depth, (last - first) // 2)
    edges = first + size[:, None] * np.arange(PERIODS + 1) // np.maximum(count, 1)
    ranks = [first + depth, last - depth, edges[:, :-1], edges[:, :-1] + 1, edges[:, 1:] - 1]
    lows, highs, starts, seconds, ends = np.split(sample.order(np.hstack(ranks)), len(ranks), axis=1)

    periods = np.repeat(whole[:, None, :], PERIODS, axis=1)
    counter = _is_counter(starts, seconds, ends)[:, None] & (size[:, None] >= _FEWEST_FOR_COUNTER)
    counter &= sample.units.kind == "number"
    periods[:, :, ROWS] = np.diff(edges, axis=1)
    periods[:, :, MIN] = np.where(counter, starts, lows)
    periods[:, :, MAX] = np.where(counter, ends, highs)
    periods[:, :, MEDIAN] = np.where(counter, starts / 2 + ends / 2, periods[:, :, MEDIAN])
    periods[:, :, MEDIAN] = periods[:, :, MEDIAN].clip(periods[:, :, MIN], periods[:, :, MAX])
    periods[slot >= count] = np.nan
    # The most extreme come last, so that updates forget them last.
    periods = np.where(counter[:, :, None], periods, periods[:, ::-1])
    return _cleaned(_profile(sample, size > 0, compact(periods)))


def learn_more(profile: Profile, sample: Sample) -> Profile:
    """With one more batch, and any groups that are new in it."""
    groups, batches = profile.find(sample), measure(sample)
    filled = batches[:, ROWS] > 0
    if not filled.any():
        return profile
    new = filled & (groups < 0)
    groups[new] = len(profile.keys) + np.arange(np.count_nonzero(new))
    keys = plain_keys(sample.keys)
    profile = replace(
        profile,
        kind=profile.kind if profile.keys else sample.units.kind,
        keys=profile.keys + tuple(keys[group] for group in np.flatnonzero(new)),
        origin=np.concatenate([profile.origin, origins(sample.units, len(keys))[new]]),
    )
    batches[:, VALUES] -= profile.shift(sample.units, groups)[:, None]
    return replace(profile, numbers=extend(profile.numbers, groups[filled], batches[filled]))


def _profile(sample: Sample, kept: BoolArray, numbers: FloatArray) -> Profile:
    keys = tuple(plain_keys(None if sample.keys is None else sample.keys[kept])) if kept.any() else ()
    return Profile(sample.name, sample.units.kind, keys, origins(sample.units, len(kept))[kept], numbers[kept])


def _cleaned(profile: Profile) -> Profile:
    return replace(profile, numbers=without_errors(profile.numbers, profile.offset, profile.is_dates))


def _trusted_ranks(sample: Sample) -> tuple[IntArray, IntArray]:
    """The first rank and the number of the values that are left without the rare ones that Auto flags."""
    cuts = Auto().limits(sample).cuts
    below, not_above = sample.count_below(np.column_stack([cuts.lower, np.nextafter(cuts.upper, np.inf)])).T
    errors = np.array([below, sample.size - not_above])
    errors[errors > _MOST_ERRORS * sample.size] = 0
    return errors[0], sample.size - errors.sum(axis=0)


def _is_counter(starts: FloatArray, seconds: FloatArray, ends: FloatArray) -> BoolArray:
    """Whole numbers that never repeat and are evenly spread: in sorted order they are their own history."""
    even = np.linspace(starts[:, 0], ends[:, -1], PERIODS, endpoint=False, axis=1)
    near = abs(starts - even) <= 0.05 * (ends[:, -1:] - starts[:, :1])
    distinct = (starts < seconds).all(axis=1) & (ends[:, :-1] < starts[:, 1:]).all(axis=1)
    return distinct & (near & (starts % 1 == 0) & (seconds % 1 == 0)).all(axis=1)
