"""One flat array cut into a stretch per group, and the vectorised steps that work on all stretches at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.groups import Groups
from outlier_checks.engines.memory.passes import BLOCK, over_spans
from outlier_checks.units import FloatArray, IntArray

_FEW_GROUPS = 5_000
_ONLY_GROUP = np.zeros(1, np.intp)


@dataclass(frozen=True, eq=False)
class Segments:
    """`sizes` is indexed by group; `sequence` lists the groups as they follow each other in the array."""

    sizes: IntArray
    sequence: IntArray

    @cached_property
    def starts(self) -> IntArray:
        if len(self.sizes) == 1:
            return _ONLY_GROUP
        starts = np.empty_like(self.sizes)
        starts[self.sequence] = np.cumsum(self.sizes[self.sequence]) - self.sizes[self.sequence]
        return starts

    def spread(self, per_group: NDArray[Any]) -> NDArray[Any]:
        """Each value's entry of `per_group`, or something that broadcasts to that."""
        return per_group if len(self.sizes) == 1 else np.repeat(per_group[self.sequence], self.sizes[self.sequence])

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        totals = np.zeros(len(self.sizes), np.intp if values.dtype == bool else float)
        filled = self.sequence[self.sizes[self.sequence] > 0]
        totals[filled] = np.add.reduceat(values, self.starts[filled], dtype=totals.dtype)
        return totals

    def pick(self, values: FloatArray, ranks: IntArray) -> FloatArray:
        """The values at `ranks` (groups x k) within each stretch, clipped to it; NaN for an empty one."""
        if not len(values):
            return np.full(ranks.shape, np.nan)
        last = self.sizes[:, None] - 1
        picked = values.take(np.minimum(np.maximum(ranks, 0), last) + self.starts[:, None], mode="clip")
        return picked if self.sizes.all() else np.where(last < 0, np.nan, picked)

    def sort(self, values: FloatArray) -> None:
        """Sort each stretch in place. Neighbours of equal size are sorted by one call, as the rows of a matrix."""
        sizes, starts = self.sizes[self.sequence], self.starts[self.sequence]

        def sort_span(start: int, stop: int) -> None:
            first, last = np.searchsorted(starts, [start, stop])
            runs = first + np.flatnonzero(np.diff(sizes[first:last], prepend=-1, append=-1))
            for run, count in zip(runs[:-1].tolist(), np.diff(runs).tolist(), strict=True):
                values[starts[run] : starts[run] + count * sizes[run]].reshape(count, sizes[run]).sort(axis=1)

        if len(sizes) == 1:
            values.sort()
        else:
            over_spans(len(values), sort_span)


def sort_by_group(values: NDArray[Any], groups: Groups | None) -> tuple[FloatArray, Segments]:
    """A float64 copy, sorted within each group, with NaN last."""
    if groups is None:
        ordered, segments = values.astype(float), Segments(np.array([len(values)]), _ONLY_GROUP)
    else:
        segments = Segments(groups.rows, np.argsort(groups.rows, kind="stable"))
        ordered = values.astype(float) if groups.are_slices else _gather(values, groups.codes, segments.sequence)
    segments.sort(ordered)
    return ordered, segments


def _gather(values: NDArray[Any], codes: IntArray, sequence: IntArray) -> FloatArray:
    """Bring each group's values together.

    Transposing a sparse matrix with one entry per row is a counting sort in C, several times faster than argsort.
    """
    from scipy import sparse

    if not len(values):
        return np.empty(0)
    index = np.int32 if len(values) < 2**31 else np.int64
    places = np.empty(len(sequence), index)
    places[sequence] = np.arange(len(sequence))

    def transposed(start: int, stop: int) -> Any:
        columns = np.empty(stop - start, index)
        for offset in range(0, stop - start, BLOCK):
            part = columns[offset : offset + BLOCK]
            places.take(codes[start + offset : start + offset + len(part)], out=part, mode="clip")
        entries = values[start:stop].astype(float, copy=False), columns, np.array([0, stop - start], index)
        return sparse.csr_array(entries, shape=(1, len(sequence))).tocsc()

    parts = over_spans(len(values), transposed)
    if len(parts) == 1:
        return parts[0].data
    if len(sequence) > _FEW_GROUPS:
        return sparse.vstack(parts, format="csc").data
    pieces = zip(*(np.split(part.data, part.indptr[1:-1]) for part in parts), strict=True)
    return np.concatenate([piece for group in pieces for piece in group])
