"""One pass over a large column that counts values between edges and keeps those in a few narrow regions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.threads import BLOCK, blocks, over_spans
from outlier_checks.units import BoolArray, FloatArray, IntArray

_DOT_WIDTH = 256
"""Short dot products keep BLAS on the calling thread and rounding errors small."""
_ONES = np.ones((_DOT_WIDTH, 1))
_NEARBY_RANKS = 1024


@dataclass(frozen=True, eq=False)
class Plan:
    """What one pass is to find out.

    Attributes:
        edges: Ascending. They cut the line into regions: region i holds the values from edge i - 1 to just
            below edge i.
        keep: The regions whose values to keep. The first and last are the tails, kept with their positions.
        has_nan: NaN is common, so count it by a comparison of its own instead of letting it fall into a tail.
        center: Work on |value - center|.
        pivot: Also sum value - pivot, and its square, over the values between the tails.
    """

    edges: FloatArray
    keep: BoolArray
    has_nan: bool = False
    center: float | None = None
    pivot: float | None = None

    @classmethod
    def covering(cls, windows: list[tuple[float, float]], marks: list[float], **options: Any) -> "Plan":
        """Keep each window (from its start to just below its end; infinite ends make tails) and count to each mark."""
        edges = np.unique([edge for window in windows for edge in window if np.isfinite(edge)] + marks)
        starts = np.concatenate([[-np.inf], edges])
        keep = np.zeros(len(starts), bool)
        for start, end in windows:
            keep |= (start <= starts) & (starts < end)
        return cls(edges, keep, **options)


class _Part(NamedTuple):
    counted: IntArray
    """Values below each edge that ends a region that is not kept."""
    held: IntArray
    """Kept values below each edge that ends a kept region."""
    present: int
    kept: FloatArray
    positions: IntArray
    tails: FloatArray
    sums: FloatArray


class Census:
    """The outcome of a Plan. Ranks count every value that is not NaN, infinities included."""

    def __init__(self, values: NDArray[Any], plan: Plan) -> None:
        self.plan = plan
        parts = over_spans(len(values), lambda start, stop: _count(values, start, stop, plan))
        self.present = sum(part.present for part in parts)
        self.sums = np.sum([part.sums for part in parts], axis=0)
        self.tail_positions = np.concatenate([part.positions for part in parts])
        self.tail_values = np.concatenate([part.tails for part in parts])
        self._kept = np.concatenate([part.kept for part in parts])
        # Each total is known at some edges, and stays as it was across the regions of the other kind.
        held = np.maximum.accumulate(np.sum([part.held for part in parts], axis=0))
        counted = np.sum([part.counted for part in parts], axis=0)
        self._passed_over = np.maximum.accumulate(np.where(plan.keep[:-1], 0, counted - held))
        self.below = self._passed_over + held

    @cached_property
    def sorted_tails(self) -> FloatArray:
        return np.sort(self.tail_values)

    def values_at(self, ranks: IntArray) -> FloatArray:
        """The values at these ranks; NaN for a rank in a region that was only counted."""
        edges, keep = self.plan.edges, self.plan.keep
        regions = np.searchsorted(self.below, ranks, side="right")
        found = np.full(len(ranks), np.nan)
        kept, is_tail = keep[regions], (regions == 0) | (regions == len(edges))
        if (wanted := kept & is_tail).any():
            from_top = np.where(regions[wanted] > 0, self.present, 0)
            found[wanted] = self.sorted_tails[ranks[wanted] - from_top]
        if (wanted := kept & ~is_tail).any():
            found[wanted] = _select(self._kept, ranks[wanted] - self._passed_over[regions[wanted]])
        if (wanted := ~kept & ~is_tail).any():
            # A region one float wide holds copies of one value.
            start, end = edges[regions[wanted] - 1], edges[regions[wanted]]
            found[wanted] = np.where(np.nextafter(start, np.inf) == end, start, np.nan)
        return found


def _select(values: FloatArray, ranks: IntArray) -> FloatArray:
    """The values at these ranks, reordering `values`. NumPy vectorises a partition only at a single rank."""
    distinct, done = np.unique(ranks), 0
    for run in np.split(distinct, np.flatnonzero(np.diff(distinct) > _NEARBY_RANKS) + 1):
        first, last = int(run[0]), int(run[-1])
        values[done:].partition(last - done)
        values[done : last + 1].partition(first - done)
        values[first : last + 1].sort()
        done = last + 1
    return values[ranks]


def _count(values: NDArray[Any], start: int, stop: int, plan: Plan) -> _Part:
    edges, keep = plan.edges, plan.keep
    # Crossing a switch turns keeping on or off, so the parity of the switches above a value says whether to keep it.
    is_switch = keep[:-1] != keep[1:]
    rows = np.argsort(~is_switch, kind="stable")
    ordered_edges, switches = edges[rows, None], int(is_switch.sum())
    drop_nan = int(plan.has_nan and keep[-1])
    # A kept region is counted afterwards, from the few values that were kept.
    counted = [(row + drop_nan, edge) for row, edge in enumerate(rows.tolist()) if not keep[edge]]
    masks = np.zeros((len(edges) + drop_nan, BLOCK), bool)
    parity = np.empty(BLOCK, bool)
    scratch = np.empty(0 if plan.center is None and plan.pivot is None else BLOCK)
    below, nans, sums = np.zeros(len(edges), np.intp), 0, np.zeros(2)
    positions, kept = [np.empty(0, np.intp)], [np.empty(0)]

    for offset, block in blocks(values, start, stop):
        size = len(block)
        if plan.center is not None:
            block = np.abs(np.subtract(block, plan.center, out=scratch[:size]), out=scratch[:size])
        np.less(block, ordered_edges, out=masks[drop_nan:, :size])
        for row, edge in counted:
            below[edge] += np.count_nonzero(masks[row, :size])
        if drop_nan:
            nans += int(np.count_nonzero(np.not_equal(block, block, out=masks[0, :size])))
        if keep.any():
            found = _parity(masks[: switches + drop_nan], keep[-1], parity)[:size].nonzero()[0]
            kept.append(block.take(found))
            if plan.pivot is not None:
                left_out = [found, masks[0, :size].nonzero()[0]] if drop_nan else [found]
                sums += _sums(block, plan.pivot, kept[-1], left_out, scratch)
            if keep[-1]:
                found += offset
                positions.append(found)

    joined = np.concatenate(kept)
    held = np.array([np.count_nonzero(joined < edge) if keep[i] else 0 for i, edge in enumerate(edges)], np.intp)
    if not keep[-1]:
        return _Part(below, held, 0, joined, positions[0], kept[0], sums)
    tails = ((joined < edges[0]) | (joined >= edges[-1])).nonzero()[0]
    present = stop - start - nans - int(np.count_nonzero(np.isnan(joined)))
    inner = joined if keep[1:-1].any() else kept[0]
    return _Part(below, held, present, inner, np.concatenate(positions).take(tails), joined.take(tails), sums)


def _parity(masks: BoolArray, even: bool, out: BoolArray) -> BoolArray:
    """Where an odd number of the masks hold, or an even number."""
    if len(masks) > 2:
        np.bitwise_xor.reduce(masks[1:].view(np.uint64), axis=0, out=out.view(np.uint64))
    return (np.equal if even else np.not_equal)(masks[0], out if len(masks) > 2 else masks[1], out=out)


def _sums(
    block: FloatArray, pivot: float, kept: FloatArray, left_out: list[IntArray], scratch: FloatArray
) -> FloatArray:
    """The sum of block - pivot and of its squares, without the values at `left_out`."""
    if pivot == 0 and len(block) == BLOCK:
        # No copy is needed, unless taking the tails off the totals would cancel their digits away.
        total, tails = _dots(block), np.array([kept.sum(), (kept * kept).sum()])
        if tails[1] <= 0.9 * total[1] < np.inf:
            return total - tails
    np.subtract(block, pivot, out=scratch[: len(block)])
    scratch[len(block) :] = 0
    for positions in left_out:
        scratch[positions] = 0
    return _dots(scratch)


def _dots(block: FloatArray) -> FloatArray:
    rows = block.reshape(-1, 1, _DOT_WIDTH)
    return np.array([(rows @ _ONES).sum(), (rows @ rows.transpose(0, 2, 1)).sum()])
