"""The record of one method's run on one column, from which every result and message is made."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from outlier_checks.limits import Limits, Scores
from outlier_checks.methods import Method, RowMethod
from outlier_checks.table import Column, Flagged, Table
from outlier_checks.units import FloatArray, IntArray


class RowScores(NamedTuple):
    """A row method's answer, and the table positions of the rows that it scored."""

    scores: Scores
    positions: IntArray


@dataclass(frozen=True, eq=False)
class Findings:
    """Per-group arrays follow `column.keys`. Arrays per outlier follow `flagged`.

    Attributes:
        subject: The column's name, or the names of all that a method scored together.
        size: Values per group that are not missing, infinities included.
        scored: For a method that scores rows.
        explain: A few words on why the outlier at an index of `flagged` is one.
        unscored: Rows that have a value, but lack another that the method needs.
    """

    subject: Hashable
    method: Method
    table: Table
    column: Column
    limits: Limits
    flagged: Flagged
    size: IntArray
    missing: IntArray
    infinite: int
    scored: RowScores | None = None
    explain: Callable[[int], str] | None = None
    unscored: int = 0

    @property
    def names(self) -> tuple[Hashable, ...]:
        """The columns that were judged: one, unless the method scores several together."""
        if isinstance(self.method, RowMethod) and not self.method.needs_column:
            return self.method.inputs(None)
        return (self.subject,)

    @cached_property
    def severity(self) -> FloatArray:
        if self.scored is None:
            return self.limits.cuts.severity(self.flagged.values, self.flagged.groups)
        return self.per_outlier(self.scored.scores.score, np.inf)

    @cached_property
    def fences(self) -> tuple[FloatArray, FloatArray]:
        """Each outlier's own fences; not finite where it has none."""
        if self.scored is not None:
            return self.per_outlier(self.scored.scores.lower), self.per_outlier(self.scored.scores.upper)
        lower, upper = self.limits.shown()
        return lower[self.flagged.groups], upper[self.flagged.groups]

    def per_outlier(self, per_row: FloatArray | None, default: float = np.nan) -> FloatArray:
        """Each outlier's entry of a row method's array. Rows with an infinity were not scored and get `default`."""
        values = np.full(len(self.flagged.values), default)
        if self.scored is not None and self.flagged.positions is not None and per_row is not None:
            hits = self.scored.scores.flagged
            values[np.searchsorted(self.flagged.positions, self.scored.positions[hits])] = per_row[hits]
        return values

    def worst(self, count: int | None = None) -> IntArray:
        """Indices into `flagged`, worst first, ties in row order."""
        severity = self.severity
        if count is None or len(severity) <= max(count, 200):
            return np.argsort(-severity, kind="stable")[:count]
        if count == 0:
            return np.empty(0, np.intp)
        cutoff = np.partition(severity, len(severity) - count)[len(severity) - count]
        chosen = np.concatenate([np.flatnonzero(severity > cutoff), np.flatnonzero(severity == cutoff)[:count]])
        return chosen[np.argsort(-severity[chosen], kind="stable")][:count]

    def labels(self, indices: IntArray) -> pd.Index | None:
        """What the caller calls these outliers' rows, where rows have positions."""
        if self.flagged.positions is None or self.flagged.carried is not None:
            return None
        return self.table.labels(self.flagged.positions[indices])

    @property
    def pvalue(self) -> float | None:
        """The smallest of the groups' p-values, which already allow for each other."""
        return self._decisive("pvalue")

    @property
    def statistic(self) -> float | None:
        return self._decisive("statistic")

    def _decisive(self, figure: str) -> float | None:
        figures = self.limits.figures
        if figure not in figures or "pvalue" not in figures or np.isnan(figures["pvalue"]).all():
            return None
        return float(figures[figure][np.nanargmin(figures["pvalue"])])
