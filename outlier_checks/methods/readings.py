"""Series of readings, one per group: putting them in order, and measuring their ordinary noise."""

from typing import NamedTuple

import numpy as np

from outlier_checks.methods.precision import relative_noise
from outlier_checks.sample import Rows
from outlier_checks.units import BoolArray, FloatArray, IntArray

_BLOCK = 64
"""Moves per estimate of the noise."""
_MOVE_TO_SD = 1 / 1.6268
"""The upper quartile of the moves between independent normal readings is 1.6268 standard deviations."""
_BEND_TO_SD = 1.25 / 2.8178
"""Likewise for bends, and a quarter more, at which both estimates agree on a random walk."""
_SPIKE_MOVES = 4
"""However short the series, this many of its largest moves stay out of the estimate."""
_COMMON = ((10, 0.02), (5, 0.1))
"""A step is common if it reaches both the number and the share of moves in one of these pairs."""
_FINE_STEPS = 20
_COMMON_STEP_TO_SD, _RARE_STEP_TO_SD = 0.55, 0.25
_IDLE_SHARE, _PEAK_SHARE = 0.25, 0.1
"""An intermittent series has this share of zeros and, of its positive readings, this share of lone peaks."""
_FEWEST_HEIGHTS, _BUSY_SHARE = 5, 0.02
"""Fewer bursts than this are glitches in a series at rest."""
_GOLDEN, _DRAW_BITS = np.uint64(0x9E3779B97F4A7C15), 20


class Readings(NamedTuple):
    """The series, one after another, with where each starts and stops, and their relative floating-point noise."""

    values: FloatArray
    starts: IntArray
    stops: IntArray
    precision: float


def in_order(rows: Rows, least: int) -> tuple[Readings, BoolArray, IntArray]:
    """The groups with at least `least` readings, which those are, and each row's reading (-1 for none)."""
    assert rows.order is not None
    sequence = _sequence(rows.order, rows.groups, len(rows.size))
    values, times, size = rows.values[:, 0][sequence], rows.order[sequence], rows.size
    is_tied = np.append(False, times[1:] == times[:-1])[: len(times)]
    is_tied[(np.cumsum(size) - size)[size > 0]] = False
    reading = np.arange(len(values))
    if is_tied.any():
        values, size, reading = _break_ties(values, size, is_tied)
    if not (wanted := size >= least).all():
        stays = wanted.repeat(size)
        values, size, reading = values[stays], size[wanted], np.where(stays, np.cumsum(stays) - 1, -1)[reading]
    places = np.empty_like(reading)
    places[sequence] = reading
    return Readings(values, np.cumsum(size) - size, np.cumsum(size), relative_noise(values)), wanted, places


def _sequence(times: IntArray, groups: IntArray, count: int) -> IntArray:
    """The rows by group, then by time."""
    sequence = np.arange(len(times)) if (times[1:] >= times[:-1]).all() else _argsort(times)
    if count > 1:
        # NumPy sorts small integers by radix.
        sequence = sequence[np.argsort(groups.astype(np.min_scalar_type(count))[sequence], kind="stable")]
    return sequence


def _argsort(times: IntArray) -> IntArray:
    """Stable. A plain sort is several times faster than `argsort`, so the position rides in the low bits."""
    bits, earliest = len(times).bit_length(), int(times.min())
    if (span := int(times.max()) - earliest) >= 2**63:
        return np.argsort(times, kind="stable")
    # Dropping low bits can only turn a difference into a tie.
    lost = max(span.bit_length() + bits - 63, 0)
    keys = times - earliest
    keys >>= lost
    keys <<= bits
    keys |= np.arange(len(times))
    keys.sort()
    sequence = keys & ((1 << bits) - 1)
    keys >>= bits
    if lost and (keys[1:] == keys[:-1]).any():
        sequence = sequence[np.argsort(times[sequence], kind="stable")]
    return sequence


def _break_ties(values: FloatArray, size: IntArray, is_tied: BoolArray) -> tuple[FloatArray, IntArray, IntArray]:
    """Readings at one time get an order that the table's own has no part in, and repeats of one count once.

    They are sorted, then shuffled: left sorted, they would pass for a smooth ramp with a spike at each end.
    """
    moment = np.cumsum(~is_tied, dtype=np.intp)
    shared = np.flatnonzero(is_tied | np.append(is_tied[1:], False))
    by_value = np.arange(len(values))
    ascending = shared[np.argsort(values[shared])]
    by_value[shared] = ascending[_argsort(moment[ascending])]
    values = values[by_value]
    is_new = ~is_tied | np.append(True, values[1:] != values[:-1])
    groups = np.arange(len(size)).repeat(size)[is_new]
    values, moment, size = values[is_new], moment[is_new], np.bincount(groups, minlength=len(size))

    shuffled = np.arange(len(values))
    shared = np.flatnonzero(np.bincount(moment)[moment] > 1)
    mixed = (shared - (np.cumsum(size) - size)[groups[shared]] + 1).astype(np.uint64) * _GOLDEN
    draws = ((mixed ^ (mixed >> np.uint64(31))) * _GOLDEN >> np.uint64(64 - _DRAW_BITS)).astype(np.intp)
    shuffled[shared] = shared[_argsort(moment[shared] << _DRAW_BITS | draws)] if len(shared) else shared
    moved_to, reading = np.empty_like(shuffled), np.empty_like(by_value)
    moved_to[shuffled] = np.arange(len(shuffled))
    reading[by_value] = moved_to[np.cumsum(is_new) - 1]
    return values[shuffled], size, reading


def background_noise(readings: Readings, level: FloatArray) -> FloatArray:
    """The least standard deviation to assume at each reading. A window alone is too short to tell.

    `level` is the rolling median, with NaN at the ends of each series.
    """
    values, starts, stops, precision = readings
    size = stops - starts
    moves, bends = np.zeros((2, len(values)))
    np.subtract(values[1:], values[:-1], out=moves[:-1])
    np.subtract(moves[1:], moves[:-1], out=bends[:-1])
    moves[stops - 1], bends[stops - 2] = 0, np.inf
    for changes in (moves, bends):
        np.abs(changes, out=changes)
        changes *= changes > precision * np.abs(values)

    count = -(-size // _BLOCK)
    group, first = np.arange(len(size)).repeat(count), np.cumsum(count) - count
    begins = starts[group] + (np.arange(len(group)) - first[group]) * _BLOCK
    length = np.minimum(size - 1, _BLOCK)[group]
    # A last block that is short reaches back for its full share of moves.
    blocks = np.minimum(begins, stops[group] - 1 - length), length
    # A trend widens the moves, but not the bends from one move to the next.
    noise = np.minimum(_upper_quartiles(moves, *blocks) * _MOVE_TO_SD, _upper_quartiles(bends, *blocks) * _BEND_TO_SD)

    same = group[1:] == group[:-1]
    noise = np.maximum.reduce([noise, np.append(noise[1:] * same, 0), np.append(0, noise[:-1] * same)])
    # A flat stretch borrows the noise of the calmest stretch that has any.
    calmest = np.minimum.reduceat(np.where(noise > 0, noise, np.inf), first)
    noise = np.maximum(noise, np.where(np.isfinite(calmest), calmest, 0)[group])
    noise *= (1 + _SPIKE_MOVES / np.minimum(size, 3 * _BLOCK))[group]
    return np.maximum(noise, _rounding(readings, moves, level)[group]).repeat(np.diff(begins, append=len(values)))


def _upper_quartiles(moves: FloatArray, begins: IntArray, length: IntArray) -> FloatArray:
    quartiles = np.empty(len(begins))
    for width in np.unique(length).tolist():
        blocks = np.lib.stride_tricks.sliding_window_view(moves, width)[begins[length == width]]
        blocks.sort(axis=1)
        quartiles[length == width] = blocks[:, max(min(3 * width // 4, width - 1 - _SPIKE_MOVES), (width - 1) // 2)]
    return quartiles


def _rounding(readings: Readings, moves: FloatArray, level: FloatArray) -> FloatArray:
    """Per series, the noise that its smallest move stands for, if that is a step of rounding and not a spike.

    It is a step if it is common, if the level itself takes it, or if the values are large multiples of it.
    """
    values, starts, stops, _ = readings
    size = stops - starts
    step = np.minimum.reduceat(np.where(moves > 0, moves, np.inf), starts)
    bound = (1.01 * step).repeat(size)
    occurrences = np.add.reduceat((moves > 0) & (moves <= bound), starts, dtype=np.intp)
    shifts = np.abs(np.diff(level, append=np.nan))
    is_taken = np.logical_or.reduceat((shifts > bound / 2) & (shifts <= bound), starts)
    multiple = np.abs(values[starts]) / step
    is_fine = (multiple > _FINE_STEPS - 0.5) & (np.abs(multiple - np.rint(multiple)) < 0.01)
    is_common = np.any([occurrences >= np.maximum(least, share * size) for least, share in _COMMON], axis=0)
    share = np.where(is_common, _COMMON_STEP_TO_SD, _RARE_STEP_TO_SD * (is_taken | is_fine))
    return np.where(np.isfinite(step), share * step, 0)


def burst_heights(readings: Readings) -> FloatArray:
    """Per series, the height of a large burst if it is intermittent, like rainfall or orders for a spare part. Else 0.

    Each height counts once, so that a code such as 9999 does not become usual by being repeated.
    """
    values, starts, stops, _ = readings
    heights = np.zeros(len(starts))
    is_idle = np.add.reduceat(values == 0, starts, dtype=np.intp) >= _IDLE_SHARE * (stops - starts)
    if not is_idle.any():
        return heights
    before, after = np.roll(values, 1), np.roll(values, -1)
    before[starts] = after[stops - 1] = 0
    is_peak = (values > 0) & (values > 2 * np.maximum(before, after))
    peaks, positive, negative = (np.add.reduceat(m, starts, dtype=np.intp) for m in (is_peak, values > 0, values < 0))
    is_intermittent = is_idle & (peaks >= _PEAK_SHARE * positive) & (2 * negative < positive)
    is_intermittent &= positive >= _BUSY_SHARE * (stops - starts)
    series = np.arange(len(starts)).repeat(stops - starts)
    chosen = np.flatnonzero((values > 0) & is_intermittent[series])
    chosen = chosen[np.lexsort((values[chosen], series[chosen]))]
    chosen = chosen[(np.diff(values[chosen], prepend=0) != 0) | (np.diff(series[chosen], prepend=-1) != 0)]
    count = np.bincount(series[chosen], minlength=len(starts))
    is_varied = count >= _FEWEST_HEIGHTS
    # The upper decile, but never one of the two highest.
    heights[is_varied] = values[chosen[(np.cumsum(count) - 1 - np.maximum(count // 10, 2))[is_varied]]]
    return heights
