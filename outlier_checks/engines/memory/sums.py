"""One pass over a large column for its counts, sum and sum of squares."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.passes import blocks, over_spans
from outlier_checks.units import FloatArray

_WIDTH = 512
"""Short dot products keep BLAS on the calling thread and rounding errors small."""
_ONES = np.ones((_WIDTH, 1))


class Sums(NamedTuple):
    """`total` and `squares` are over the finite values, and are infinite or NaN if they overflowed."""

    total: float
    squares: float
    missing: int
    infinite: int


def add_up(values: NDArray[Any], pivot: float, within: tuple[float, float] | None = None) -> Sums:
    """The sums of value - pivot, after moving each value that is not `within` to its nearer end."""

    def add_span(start: int, stop: int) -> FloatArray:
        sums = np.zeros(4)
        for _, block in blocks(values, start, stop):
            shifted = block if within is None else block.clip(*within)
            shifted = shifted - pivot if pivot else shifted
            dots = _dots(shifted)
            if not np.isfinite(dots[1]) or (within is not None and np.isinf(block).any()):
                strays = np.flatnonzero(~np.isfinite(block))
                missing = np.count_nonzero(np.isnan(block[strays]))
                shifted = shifted.copy() if shifted is block else shifted
                shifted[strays] = 0
                dots = _dots(shifted)
                sums[2:] += missing, len(strays) - missing
            sums[:2] += dots
        return sums

    total, squares, missing, infinite = np.sum(over_spans(len(values), add_span), axis=0).tolist()
    return Sums(total, squares, int(missing), int(infinite))


def _dots(block: FloatArray) -> tuple[float, float]:
    whole = len(block) - len(block) % _WIDTH
    rows, rest = block[:whole].reshape(-1, 1, _WIDTH), block[whole:]
    return (rows @ _ONES).sum() + rest.sum(), (rows @ rows.transpose(0, 2, 1)).sum() + rest @ rest
