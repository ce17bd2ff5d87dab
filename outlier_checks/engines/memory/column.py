"""A column in memory: picks the way to answer requests, and finds rows by position."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from outlier_checks.engines.memory.groups import Groups
from outlier_checks.engines.memory.large_sample import LargeSample, glance
from outlier_checks.engines.memory.passes import Finder, mark_below, over_blocks
from outlier_checks.engines.memory.sorted_sample import SortedSample
from outlier_checks.engines.memory.values import working_values
from outlier_checks.limits import Cuts, Limits
from outlier_checks.parameters import Code
from outlier_checks.sample import Sample
from outlier_checks.table import Column, Flagged
from outlier_checks.units import BoolArray, FloatArray, IntArray

LARGE = 150_000
"""From this many rows on, steering by a probe beats sorting."""

Bits = NDArray[np.uint8]


class MemoryColumn(Column):
    def __init__(self, name: Hashable, array: Any, groups: Groups | None, exclude: tuple[Code, ...]) -> None:
        self.name, self._array, self._groups = name, array, groups
        self._values, self.units = working_values(array, name, exclude, groups)
        self._sample: SortedSample | LargeSample | None = None

    @property
    def sample(self) -> SortedSample | LargeSample:
        if self._sample is None:
            seen = glance(self._values) if self._groups is None and len(self._values) >= LARGE else None
            if seen is None:
                self._sample = SortedSample(self.name, self.units, self._values, self._groups)
            else:
                self._sample = LargeSample(self.name, self.units, self._values, seen)
        return self._sample

    @property
    def keys(self) -> pd.DataFrame | None:
        return None if self._groups is None else self._groups.keys

    @property
    def missing(self) -> IntArray:
        return self.sample.missing

    @property
    def infinite(self) -> IntArray:
        return self.sample.infinite

    def anticipate(self, judge: Callable[[Sample], Limits]) -> None:
        if isinstance(self.sample, LargeSample):
            self.sample.guess_cuts = lambda probe: judge(probe).cuts

    def release(self) -> None:
        self._sample = None

    def points(self) -> tuple[FloatArray, IntArray]:
        codes = np.broadcast_to(np.intp(0), len(self._values)) if self._groups is None else self._groups.codes
        return self._values.astype(float, copy=False), codes

    def outside(self, cuts: Cuts) -> Flagged:
        kept = self.sample.known_outside(cuts.lower[0], cuts.upper[0]) if isinstance(self.sample, LargeSample) else None
        if kept is not None:
            return self.rows_at(*kept)
        mask, bits, pieces = self._search(cuts)
        if self._groups is None and self._is_plain:
            return _Unlisted(mask, bits, pieces)
        return replace(self.rows_at(mask.nonzero()[0], np.concatenate(pieces)), mask=mask)

    @property
    def _is_plain(self) -> bool:
        """Whether the working values are the column's own."""
        return self._array is self._values and self._array.dtype == float

    def rows_at(self, positions: IntArray, values: FloatArray) -> Flagged:
        """These rows, whose working values are given, as outliers. They are copied: the caller's data may change."""
        if self._groups is None:
            groups, counts = np.broadcast_to(np.intp(0), len(positions)), np.array([len(positions)])
        else:
            groups = self._groups.codes[positions]
            counts = np.bincount(groups, minlength=len(self._groups.rows))
        return Flagged(counts, groups, values, values if self._is_plain else self._array.take(positions), positions)

    def _search(self, cuts: Cuts) -> tuple[BoolArray, list[Bits], list[FloatArray]]:
        """Which values are outside and, block by block, the same as bits and those values."""
        mask, find = np.empty(len(self._values), bool), Finder()
        low, high = self.sample.known_extremes() if isinstance(self.sample, LargeSample) else (-np.inf, np.inf)
        has_low, has_high = (low < cuts.lower).any(), (high > cuts.upper).any()
        is_complete = isinstance(self.sample, LargeSample) and not self.missing[0]

        def search(offset: int, block: FloatArray, scratch: BoolArray) -> tuple[Bits, FloatArray]:
            rows, lower, upper = slice(offset, offset + len(block)), cuts.lower, cuts.upper
            if self._groups is not None:
                lower, upper = (cut.take(self._groups.codes[rows], mode="clip") for cut in (lower, upper))
            if not (has_low and has_high):
                np.less(block, lower, out=mask[rows]) if has_low else np.greater(block, upper, out=mask[rows])
            elif is_complete:
                # One sweep instead of two, but it would take NaN for a high value.
                mark_below(block, np.append(lower, np.nextafter(upper, np.inf)), scratch)
                np.greater_equal(scratch[0], scratch[1], out=mask[rows])
            else:
                np.logical_or(np.less(block, lower, scratch[0]), np.greater(block, upper, scratch[1]), out=mask[rows])
            return np.packbits(mask[rows]), block.take(find(mask[rows]), mode="clip")

        found = [(np.empty(0, np.uint8), np.empty(0)), *over_blocks(self._values, search, masks=2)]
        return mask, [bits for bits, _ in found], [values for _, values in found]


class _Unlisted(Flagged):
    """Outliers that are listed only on demand, since a caller may want just their count or mask."""

    def __init__(self, mask: BoolArray, bits: list[Bits], pieces: list[FloatArray]) -> None:
        counts = np.array([sum(map(len, pieces))])
        groups = np.broadcast_to(np.intp(0), counts[0])
        # The mask goes to the caller, who may change it.
        vars(self).update(mask=mask, counts=counts, groups=groups, _bits=bits, _pieces=pieces)

    @cached_property
    def positions(self) -> IntArray:
        return np.unpackbits(np.concatenate(vars(self)["_bits"])).view(bool).nonzero()[0]

    @cached_property
    def values(self) -> FloatArray:
        return np.concatenate(vars(self)["_pieces"])

    @property
    def raw(self) -> FloatArray:
        return self.values
