"""A column in memory: picks the way to answer requests, and finds rows by position."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from outlier_checks.engines.memory.groups import Groups
from outlier_checks.engines.memory.large_sample import LargeSample, glance
from outlier_checks.engines.memory.passes import BLOCK, blocks, over_spans, set_bits
from outlier_checks.engines.memory.sorted_sample import SortedSample
from outlier_checks.engines.memory.values import working_values
from outlier_checks.limits import Cuts, Limits
from outlier_checks.parameters import Code
from outlier_checks.sample import Sample
from outlier_checks.table import Column, Flagged
from outlier_checks.units import BoolArray, FloatArray, IntArray

LARGE = 150_000
"""From this many rows on, steering by a probe beats sorting."""
_HUGE = 1 << 19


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
            self.sample.guess_cuts = lambda probe: judge(probe).cuts()

    def release(self) -> None:
        self._sample = None

    def points(self) -> tuple[FloatArray, IntArray]:
        codes = np.broadcast_to(np.intp(0), len(self._values)) if self._groups is None else self._groups.codes
        return self._values.astype(float, copy=False), codes

    def outside(self, cuts: Cuts) -> Flagged:
        kept = self.sample.known_outside(cuts.lower[0], cuts.upper[0]) if isinstance(self.sample, LargeSample) else None
        if kept is not None:
            return self.rows_at(*kept)
        mask, pieces = self._search(cuts)
        if self._groups is None and self._is_plain:
            return _Unlisted(mask, pieces)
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

    def _search(self, cuts: Cuts) -> tuple[BoolArray, list[FloatArray]]:
        """Which values are outside, and those values, in pieces."""
        mask = np.empty(len(self._values), bool)
        low, high = self.sample.known_extremes() if isinstance(self.sample, LargeSample) else (-np.inf, np.inf)
        has_low, has_high = (low < cuts.lower).any(), (high > cuts.upper).any()

        def search(start: int, stop: int) -> list[FloatArray]:
            pieces: list[FloatArray] = []
            scratch, room, share = np.empty(min(BLOCK, stop - start), bool), np.empty(0), 0.0
            for offset, block in blocks(self._values, start, stop):
                rows, lower, upper = slice(offset, offset + len(block)), cuts.lower, cuts.upper
                if self._groups is not None:
                    lower, upper = (cut.take(self._groups.codes[rows], mode="clip") for cut in (lower, upper))
                outside = np.less(block, lower, out=mask[rows]) if has_low else np.greater(block, upper, out=mask[rows])
                if has_low and has_high:
                    outside |= np.greater(block, upper, out=scratch[: len(block)])
                found = set_bits(np.packbits(outside)) if 0.02 < share < 0.1 else outside.nonzero()[0]
                share = len(found) / len(block)
                if len(found) > len(room):
                    # NumPy asks for huge pages from 4 MB on, which spares thousands of page faults.
                    room = np.empty(_HUGE if _HUGE // 50 < len(found) < _HUGE else len(found))
                pieces.append(block.take(found, out=room[: len(found)], mode="clip"))
                room = room[len(found) :]
            return pieces

        return mask, [np.empty(0), *(piece for span in over_spans(len(mask), search) for piece in span)]


class _Unlisted(Flagged):
    """Outliers that are listed only on demand, since a caller may want just their count or mask."""

    def __init__(self, mask: BoolArray, pieces: list[FloatArray]) -> None:
        counts = np.array([sum(map(len, pieces))])
        groups = np.broadcast_to(np.intp(0), counts[0])
        # The mask goes to the caller, who may change it.
        vars(self).update(mask=mask, counts=counts, groups=groups, _bits=np.packbits(mask), _pieces=pieces)

    @cached_property
    def positions(self) -> IntArray:
        return np.unpackbits(vars(self)["_bits"]).view(bool).nonzero()[0]

    @cached_property
    def values(self) -> FloatArray:
        return np.concatenate(vars(self)["_pieces"])

    @property
    def raw(self) -> FloatArray:
        return self.values
