"""A column in memory: picks the way to answer requests, and finds rows by position."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from outlier_checks.engines.memory.groups import Groups
from outlier_checks.engines.memory.large_sample import LargeSample, draw_probe, suits
from outlier_checks.engines.memory.sorted_sample import SortedSample
from outlier_checks.engines.memory.threads import blocks, over_spans
from outlier_checks.engines.memory.values import working_values
from outlier_checks.limits import Cuts, Limits
from outlier_checks.parameters import Code
from outlier_checks.sample import Sample
from outlier_checks.table import Column, Flagged
from outlier_checks.units import FloatArray, IntArray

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
        return self.rows_at(*(kept or self._search(cuts)))

    def rows_at(self, positions: IntArray, values: FloatArray) -> Flagged:
        """These rows, whose working values are given, as outliers. They are copied: the caller's data may change."""
        if self._groups is None:
            groups, counts = np.zeros(len(positions), np.intp), np.array([len(positions)])
        else:
            groups = self._groups.codes[positions]
            counts = np.bincount(groups, minlength=len(self._groups.rows))
        is_same = self._array is self._values and self._array.dtype == float
        return Flagged(counts, groups, values, values if is_same else self._array.take(positions), positions)

    def _search(self, cuts: Cuts) -> tuple[IntArray, FloatArray]:
        def search(start: int, stop: int) -> list[tuple[IntArray, FloatArray]]:
            found = []
            for offset, block in blocks(self._values, start, stop):
                lower, upper = cuts.lower, cuts.upper
                if self._groups is not None:
                    codes = self._groups.codes[offset : offset + len(block)]
                    lower, upper = lower.take(codes, mode="clip"), upper.take(codes, mode="clip")
                positions = ((block < lower) | (block > upper)).nonzero()[0]
                found.append((positions + offset, block.take(positions)))
            return found

        parts = [part for span in over_spans(len(self._values), search) for part in span]
        if len(parts) == 1:
            return parts[0]
        positions, values = zip((np.empty(0, np.intp), np.empty(0)), *parts, strict=True)
        return np.concatenate(positions), np.concatenate(values)
