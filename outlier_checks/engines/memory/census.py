"""One pass over a large column that counts values between edges and keeps those in a few narrow regions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.passes import BLOCK, blocks, over_spans, set_bits
from outlier_checks.units import BoolArray, FloatArray, IntArray

_TILE = 8192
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
    """

    edges: FloatArray
    keep: BoolArray
    has_nan: bool = False
    center: float | None = None

    @classmethod
    def covering(cls, windows: list[tuple[float, float]], marks: list[float], **options: Any) -> "Plan":
        """Keep each window (from its start to just below its end; infinite ends make tails) and count to each mark."""
        bounds = [start for start, _ in windows if start > -np.inf] + [end for _, end in windows if end < np.inf]
        edges = np.unique(bounds + marks)
        starts = np.concatenate([[-np.inf], edges])
        keep = np.zeros(len(starts), bool)
        for start, end in windows:
            keep |= (start <= starts) & ((starts < end) | (end == np.inf))
        return cls(edges, keep, **options)


class _Part(NamedTuple):
    counted: IntArray
    """Values below each edge that ends a region that is not kept."""
    nans: int
    kept: list[FloatArray]
    tail_positions: list[IntArray]
    tail_values: list[FloatArray]


class Census:
    """The outcome of a Plan. Ranks count every value that is not NaN, infinities included."""

    def __init__(self, values: NDArray[Any], plan: Plan) -> None:
        self.plan = plan
        parts = over_spans(len(values), lambda start, stop: _count(values, start, stop, plan))
        self.tail_positions = np.concatenate([piece for part in parts for piece in part.tail_positions])
        self.tail_values = np.concatenate([piece for part in parts for piece in part.tail_values])
        self._kept = np.concatenate([piece for part in parts for piece in part.kept])
        self.present = len(values) - sum(part.nans for part in parts)
        if (is_nan := np.isnan(self.tail_values)).any():
            self.tail_positions, self.tail_values = self.tail_positions[~is_nan], self.tail_values[~is_nan]
            self.present -= int(is_nan.sum())
        # Each total is known at some edges, and stays as it was across the regions of the other kind.
        ends = zip(plan.edges, plan.keep, strict=False)
        held = np.array([np.count_nonzero(self._kept < edge) if kept else 0 for edge, kept in ends])
        held = np.maximum.accumulate(held)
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
    width, height = min(BLOCK, stop - start), len(edges) + drop_nan
    workspace, scratch = np.empty(height * width, bool), np.empty(0 if plan.center is None else width)
    below, nans = np.zeros(len(edges), np.intp), 0
    kept, tail_positions, tail_values = [np.empty(0)], [np.empty(0, np.intp)], [np.empty(0)]

    for offset, block in blocks(values, start, stop):
        size = len(block)
        if plan.center is not None:
            block = np.abs(np.subtract(block, plan.center, out=scratch[:size]), out=scratch[:size])
        # Each tile meets all edges while it is still in the core's own cache.
        tiles = block.reshape(-1, 1, size if size % _TILE else _TILE)
        masks = workspace[: height * size].reshape(len(tiles), height, -1)
        np.less(tiles, ordered_edges, out=masks[:, drop_nan:])
        for row, edge in counted:
            below[edge] += np.count_nonzero(masks[:, row])
        if drop_nan:
            nans += int(np.count_nonzero(np.not_equal(tiles, tiles, out=masks[:, :1])))
        if switches:
            parity = np.bitwise_xor.reduce(np.packbits(masks[:, : switches + drop_nan], axis=2), axis=1).ravel()
            found = set_bits(~parity if keep[-1] else parity)
            found = found[: found.searchsorted(size)]
            kept.append(block.take(found, mode="clip"))
        if keep[-1]:
            # Written so that a stray NaN falls into the tails too.
            tails = ((kept[-1] < edges[0]) | ~(kept[-1] < edges[-1])).nonzero()[0]
            tail_positions.append(found.take(tails) + offset)
            tail_values.append(kept[-1].take(tails))
    return _Part(below, nans, kept, tail_positions, tail_values)
