"""One pass over a large column that counts values between edges and keeps those in a few narrow regions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.passes import Finder, mark_below, over_blocks
from outlier_checks.units import BoolArray, FloatArray, IntArray

_NEARBY_RANKS = 1024


@dataclass(frozen=True, eq=False)
class Plan:
    """What one pass is to find out.

    Attributes:
        edges: Ascending. They cut the line into regions: region i holds the values from edge i - 1 to just
            below edge i.
        keep: The regions whose values to keep. The first and last are the tails, kept with their positions.
            A plan that keeps anything keeps those.
        has_nan: NaN is common, so count it by a comparison of its own instead of letting it fall into a tail.
    """

    edges: FloatArray
    keep: BoolArray
    has_nan: bool = False

    @classmethod
    def covering(cls, windows: list[tuple[float, float]], marks: list[float], has_nan: bool = False) -> "Plan":
        """Keep each window (from its start to just below its end; infinite ends make tails) and count to each mark."""
        bounds = [start for start, _ in windows if start > -np.inf] + [end for _, end in windows if end < np.inf]
        edges = np.unique(bounds + marks)
        starts = np.concatenate([[-np.inf], edges])
        keep = np.zeros(len(starts), bool)
        for start, end in windows:
            keep |= (start <= starts) & ((starts < end) | (end == np.inf))
        return cls(edges, keep, has_nan)


class _Part(NamedTuple):
    """What was found in one block."""

    counted: list[int]
    nans: int
    kept: FloatArray
    tail_positions: IntArray
    tail_values: FloatArray


class Census:
    """The outcome of a Plan. Ranks count every value that is not NaN, infinities included.

    Attributes:
        kept: The values kept, in no set order.
        below: The number of values below each edge.
    """

    def __init__(self, values: NDArray[Any], plan: Plan) -> None:
        self.plan, counter = plan, _Counter(plan)
        counted, nans, kept, positions, tails = zip(*over_blocks(values, counter, counter.masks), strict=True)
        self.tail_positions, self.tail_values = np.concatenate(positions), np.concatenate(tails)
        self.kept = np.concatenate(kept)
        self.present = len(values) - sum(nans)
        passed_over = self.present - len(self.kept)
        if (is_nan := np.isnan(self.tail_values)).any():
            self.tail_positions, self.tail_values = self.tail_positions[~is_nan], self.tail_values[~is_nan]
            self.present -= int(is_nan.sum())
        # Each total is known at some edges, and stays as it was across the regions of the other kind.
        ends = zip(plan.edges, plan.keep, strict=False)
        held = np.array([np.count_nonzero(self.kept < edge) if kept else 0 for edge, kept in ends])
        held = np.maximum.accumulate(held)
        self._passed_over = np.zeros(len(plan.edges), np.intp)
        self._passed_over[counter.counted] = np.sum(counted, axis=0) - held[counter.counted]
        if plan.keep[-1]:
            self._passed_over[np.flatnonzero(~plan.keep)[-1:]] = passed_over
        self._passed_over = np.maximum.accumulate(self._passed_over)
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
            found[wanted] = _select(self.kept, ranks[wanted] - self._passed_over[regions[wanted]])
        if (wanted := ~kept & ~is_tail).any():
            # A region one float wide holds copies of one value.
            start, end = edges[regions[wanted] - 1], edges[regions[wanted]]
            found[wanted] = np.where(np.nextafter(start, np.inf) == end, start, np.nan)
        return found

    def distances_at(self, center: float, ranks: IntArray) -> FloatArray:
        """The |value - center| at these ranks; NaN where that depends on values that were only counted."""
        counts = np.diff(self._passed_over)
        regions = np.flatnonzero(counts)
        ends = np.array([self.plan.edges[regions], np.nextafter(self.plan.edges[regions + 1], -np.inf)]) - center
        nearest, furthest = np.maximum(np.maximum(ends[0], -ends[1]), 0), abs(ends).max(axis=0)
        # Put each counted region at its nearest. That is the answer unless the region reaches across it.
        order = np.argsort(nearest)
        places, skipped = nearest[order], np.concatenate([[0], np.cumsum(counts[regions][order])])
        distances = self.kept - center
        np.abs(distances, out=distances)
        starts = np.array([np.count_nonzero(distances < place) for place in places], np.intp) + skipped[:-1]
        passed = np.searchsorted(starts + np.diff(skipped), ranks, side="right")
        found = np.append(places, np.nan)[passed]
        if (is_kept := ranks < np.append(starts, self.present)[passed]).any():
            found[is_kept] = _select(distances, (ranks - skipped[passed])[is_kept])
        is_unsure = ((nearest <= found[:, None]) & (found[:, None] < furthest)).any(axis=1)
        return np.where(is_unsure, np.nan, found)


def _select(values: FloatArray, ranks: IntArray) -> FloatArray:
    """The values at these ranks, reordering `values`. NumPy vectorises a partition only at a single rank."""
    distinct, done = np.unique(ranks), 0
    for run in np.split(distinct, np.flatnonzero(np.diff(distinct) > _NEARBY_RANKS) + 1):
        first, last = int(run[0]), int(run[-1])
        values[done:].partition(last - done)
        if first == last - 1:
            largest = done + int(values[done:last].argmax())
            values[[largest, first]] = values[[first, largest]]
        elif first < last:
            values[done:last].partition(first - done)
            values[first:last].sort()
        done = last + 1
    return values[ranks]


class _Counter:
    """Carries out a plan on one block after another.

    Attributes:
        counted: The edges to count to. A kept region is counted from the values kept, and the last of the others
            by what is left.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, self._find, keep = plan, Finder(), plan.keep
        # Crossing a switch turns keeping on or off, so the parity of those above a value says whether to keep it.
        is_switch = keep[:-1] != keep[1:]
        order = np.argsort(~is_switch, kind="stable")
        self._edges, self._drops_nan = plan.edges[order], int(plan.has_nan and keep[-1])
        self._switches, self.masks = self._drops_nan + int(is_switch.sum()), self._drops_nan + len(order)
        self.counted = np.flatnonzero(~keep)[:-1] if keep[-1] else np.flatnonzero(~keep[:-1])
        self._counted_rows = (np.argsort(order)[self.counted] + self._drops_nan).tolist()

    def __call__(self, offset: int, block: FloatArray, masks: BoolArray) -> _Part:
        edges, has_tails = self._plan.edges, self._plan.keep[-1]
        mark_below(block, self._edges, masks[self._drops_nan :])
        counted = [int(np.count_nonzero(masks[row])) for row in self._counted_rows]
        nans = int(np.count_nonzero(np.not_equal(block, block, out=masks[0]))) if self._drops_nan else 0
        found = np.empty(0, np.intp)
        if has_tails:
            found = self._find(np.bitwise_xor.reduce(masks[: self._switches].view(np.uint8), initial=1).view(bool))
        kept = block.take(found, mode="clip")
        # Written so that a stray NaN falls into the tails too.
        tails = ((kept < edges[0]) >= (kept < edges[-1])).nonzero()[0]
        return _Part(counted, nans, kept, found.take(tails, mode="clip") + offset, kept.take(tails, mode="clip"))
