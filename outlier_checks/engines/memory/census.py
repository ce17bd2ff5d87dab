"""One pass over a large column that counts values between edges and keeps those in a few narrow regions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.threads import BLOCK, blocks, over_spans
from outlier_checks.units import BoolArray, FloatArray, IntArray

_DOT_WIDTH = 128
"""Short dot products keep BLAS on the calling thread and rounding errors small."""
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
    below: IntArray
    present: int
    inner: FloatArray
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
        self._inner = np.concatenate([part.inner for part in parts])
        self.below = np.sum([part.below for part in parts], axis=0)

    @cached_property
    def sorted_tails(self) -> FloatArray:
        return np.sort(self.tail_values)

    def values_at(self, ranks: IntArray) -> FloatArray:
        """The values at these ranks; NaN for a rank in a region that was only counted."""
        edges, keep = self.plan.edges, self.plan.keep
        starts = np.concatenate([[0], self.below])
        regions = np.searchsorted(self.below, ranks, side="right")
        found = np.full(len(ranks), np.nan)
        kept, is_tail = keep[regions], (regions == 0) | (regions == len(edges))
        if (wanted := kept & is_tail).any():
            from_top = np.where(regions[wanted] > 0, self.present, 0)
            found[wanted] = self.sorted_tails[ranks[wanted] - from_top]
        if (wanted := kept & ~is_tail).any():
            held = np.diff(starts) * keep[:-1]
            held[0] = 0
            held_before = np.concatenate([[0], np.cumsum(held)])
            found[wanted] = _select(self._inner, (ranks - starts[regions] + held_before[regions])[wanted])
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
    parity = np.empty(BLOCK // 8, np.uint64)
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
            np.bitwise_xor.reduce(masks[: switches + drop_nan].view(np.uint64), axis=0, out=parity)
            wanted = parity.view(bool)[:size]
            found = (np.logical_not(wanted, out=wanted) if keep[-1] else wanted).nonzero()[0]
            kept.append(block.take(found))
            if plan.pivot is not None:
                sums += _sums(block, plan.pivot, [found, masks[0, :size].nonzero()[0]][: 1 + drop_nan], scratch)
            if keep[-1]:
                found += offset
                positions.append(found)

    held = np.concatenate(kept)
    for edge in np.flatnonzero(keep[:-1]).tolist():
        within = held < edges[edge]
        below[edge] = below[edge - 1] + np.count_nonzero(within & (held >= edges[edge - 1])) if edge else within.sum()
    if not keep[-1]:
        return _Part(below, 0, held, positions[0], kept[0], sums)
    is_tail = (held < edges[0]) | (held >= edges[-1])
    is_nan = np.isnan(held)
    tails = is_tail.nonzero()[0]
    present = stop - start - nans - np.count_nonzero(is_nan)
    inner = held[~(is_tail | is_nan)] if keep[1:-1].any() else kept[0]
    return _Part(below, int(present), inner, np.concatenate(positions).take(tails), held.take(tails), sums)


def _sums(block: FloatArray, pivot: float, left_out: list[IntArray], scratch: FloatArray) -> FloatArray:
    """The sum of block - pivot and of its squares."""
    np.subtract(block, pivot, out=scratch[: len(block)])
    scratch[len(block) :] = 0
    for positions in left_out:
        scratch[positions] = 0
    rows = scratch.reshape(-1, 1, _DOT_WIDTH)
    return np.array([(rows @ np.ones((_DOT_WIDTH, 1))).sum(), (rows @ rows.transpose(0, 2, 1)).sum()])
