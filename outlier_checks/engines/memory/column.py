"""A column in memory: picks the way to answer requests, and finds rows by position."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from outlier_checks.engines.memory.groups import Groups
from outlier_checks.engines.memory.large_sample import LargeSample, draw_probe, suits
from outlier_checks.engines.memory.sorted_sample import SortedSample
from outlier_checks.engines.memory.threads import BLOCK, blocks, over_spans
from outlier_checks.engines.memory.values import working_values
from outlier_checks.limits import Cuts, Limits
from outlier_checks.parameters import Code
from outlier_checks.sample import Sample
from outlier_checks.table import Column, Flagged
from outlier_checks.units import BoolArray, FloatArray, IntArray

LARGE = 150_000
"""From this many rows on, steering by a probe beats sorting."""


class MemoryColumn(Column):
    def __init__(self, name: Hashable, array: Any, groups: Groups | None, exclude: tuple[Code, ...]) -> None:
        self.name, self._array, self._groups = name, array, groups
        self._values, self.units = working_values(array, name, exclude, groups)
        self._sample: SortedSample | LargeSample | None = None

    @property
    def sample(self) -> SortedSample | LargeSample:
        if self._sample is None:
            if self._groups is None and len(self._values) >= LARGE:
                probe = draw_probe(self.name, self.units, self._values)
                self._sample = LargeSample(self._values, probe) if suits(probe) else None
            self._sample = self._sample or SortedSample(self.name, self.units, self._values, self._groups)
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
            cuts = judge(self.sample.probe).cuts()
            self.sample.expect_cuts(cuts.lower[0], cuts.upper[0])

    def release(self) -> None:
        self._sample = None

    def points(self) -> tuple[FloatArray, IntArray]:
        codes = np.broadcast_to(np.intp(0), len(self._values)) if self._groups is None else self._groups.codes
        return self._values.astype(float, copy=False), codes

    def outside(self, cuts: Cuts) -> Flagged:
        kept = self.sample.tails_outside(cuts.lower[0], cuts.upper[0]) if isinstance(self.sample, LargeSample) else None
        if kept is not None:
            return self.rows_at(*kept)
        mask, positions, values = self._search(cuts)
        return replace(self.rows_at(positions, values), mask=mask)

    def rows_at(self, positions: IntArray, values: FloatArray) -> Flagged:
        """These rows, whose working values are given, as outliers. They are copied: the caller's data may change."""
        if self._groups is None:
            groups, counts = np.broadcast_to(np.intp(0), len(positions)), np.array([len(positions)])
        else:
            groups = self._groups.codes[positions]
            counts = np.bincount(groups, minlength=len(self._groups.rows))
        is_same = self._array is self._values and self._array.dtype == float
        return Flagged(counts, groups, values, values if is_same else self._array.take(positions), positions)

    def _search(self, cuts: Cuts) -> tuple[BoolArray, IntArray, FloatArray]:
        mask = np.empty(len(self._values), bool)

        def mark(start: int, stop: int) -> tuple[int, int]:
            for offset, block in blocks(self._values, start, stop):
                rows, lower, upper = slice(offset, offset + len(block)), cuts.lower, cuts.upper
                if self._groups is not None:
                    lower, upper = (cut.take(self._groups.codes[rows], mode="clip") for cut in (lower, upper))
                np.logical_or(block < lower, block > upper, out=mask[rows])
            return start, int(np.count_nonzero(mask[start:stop]))

        # Counting first lets each thread write its outliers straight to their place.
        counts = dict(over_spans(len(mask), mark))
        positions, values = np.empty(sum(counts.values()), np.intp), np.empty(sum(counts.values()))

        def collect(start: int, stop: int) -> None:
            done = sum(count for earlier, count in counts.items() if earlier < start)
            for offset in range(start, stop, BLOCK):
                found = mask[offset : min(offset + BLOCK, stop)].nonzero()[0]
                place = slice(done, done + len(found))
                values[place] = self._values[offset:][found]
                np.add(found, offset, out=positions[place])
                done = place.stop

        if len(positions):
            over_spans(len(mask), collect)
        return mask, positions, values
