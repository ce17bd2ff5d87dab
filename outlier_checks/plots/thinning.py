"""Drawing millions of points as the few thousand that would be visible."""

import numpy as np

from outlier_checks.reporting.scale import Scale
from outlier_checks.units import FloatArray, IntArray

_BLOCK = 1 << 18
_COLUMNS, _ROWS = 420, 170
_DRAWN_IN_FULL = 10_000


def cells(scale: Scale, values: FloatArray, count: int) -> IntArray:
    """Which of `count` equal stretches of the axis each value is in. None of the values is NaN."""
    return (scale.position(values) * (count - 1e-6)).astype(np.intp)


def one_per_cell(scale: Scale, values: FloatArray, count: int = _COLUMNS) -> IntArray:
    """Indices of values that cover the same stretches of one axis as all of them do, in order along it."""
    present = np.flatnonzero(~np.isnan(values))
    chosen = np.full(count, -1)
    chosen[cells(scale, values[present], count)] = present
    return chosen[chosen >= 0]


def thinned(across: Scale, x: FloatArray, up: Scale, y: FloatArray) -> tuple[IntArray, IntArray]:
    """One point from each occupied cell of a grid finer than a marker, and how many it stands for.

    Unlike a random sample, this keeps every isolated point.
    """
    if len(x) <= _DRAWN_IN_FULL:
        return np.arange(len(x)), np.ones(len(x), np.intp)
    chosen, counts = np.zeros(_COLUMNS * _ROWS, np.intp), np.zeros(_COLUMNS * _ROWS, np.intp)
    for start in range(0, len(x), _BLOCK):
        block = slice(start, start + _BLOCK)
        cell = cells(across, x[block], _COLUMNS) * _ROWS + cells(up, y[block], _ROWS)
        chosen[cell] = np.arange(start, start + len(cell))
        counts += np.bincount(cell, minlength=len(counts))
    ends = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
    return np.append(chosen[counts > 0], ends), np.append(counts[counts > 0], [1] * len(ends))
