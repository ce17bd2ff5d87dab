"""The counts, sum and sum of squares of a large column, block by block."""

from typing import NamedTuple

import numpy as np

from outlier_checks.units import FloatArray

_WIDTH = 512
"""Short dot products keep BLAS on the calling thread and rounding errors small.

A block must have over 500 of them, or NumPy keeps the GIL.
"""
_ONES = np.ones((_WIDTH, 1))


class Sums(NamedTuple):
    """`total` and `squares` are over the finite values, and are infinite or NaN if they overflowed."""

    total: float
    squares: float
    missing: int
    infinite: int

    @classmethod
    def of(cls, block: FloatArray, pivot: float, within: tuple[float, float] | None = None) -> "Sums":
        """The sums of value - pivot, after moving each value that is not `within` to its nearer end."""
        shifted = block if within is None else block.clip(*within)
        shifted = shifted - pivot if pivot else shifted
        total, squares = _dots(shifted)
        if np.isfinite(squares) and (within is None or not np.isinf(block).any()):
            return cls(total, squares, 0, 0)
        strays = np.flatnonzero(~np.isfinite(block))
        missing = int(np.count_nonzero(np.isnan(block[strays])))
        shifted = shifted.copy() if shifted is block else shifted
        shifted[strays] = 0
        return cls(*_dots(shifted), missing, len(strays) - missing)

    @classmethod
    def joined(cls, parts: list["Sums"]) -> "Sums":
        return cls(*map(sum, zip(*parts, strict=True)))


def _dots(block: FloatArray) -> tuple[float, float]:
    whole = len(block) - len(block) % _WIDTH
    rows, rest = block[:whole].reshape(-1, 1, _WIDTH), block[whole:]
    squares, total = (rows @ rows.transpose(0, 2, 1)).sum(), (rows @ _ONES).sum()
    return (total + rest.sum(), squares + rest @ rest) if len(rest) else (total, squares)
