"""The result of judging one column."""

import math
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from outlier_checks import wording
from outlier_checks.errors import DataError, needs_extra
from outlier_checks.findings import Findings
from outlier_checks.formatting import plain
from outlier_checks.methods import Method
from outlier_checks.units import BoolArray, IntArray

Status = Literal["clean", "outliers", "not_assessed"]

_LISTED = 20
"""Outliers and groups in `to_dict`."""


class Detection:
    """What a method found in one column. `str()` explains it in a few lines."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings

    @property
    def column(self) -> Hashable:
        return self.findings.subject

    @property
    def method(self) -> Method:
        return self.findings.method

    @property
    def status(self) -> Status:
        """With groups it is "not_assessed" only if none was; `reason` then names those that were not."""
        return "outliers" if self.count else "clean" if self.findings.limits.assessed.any() else "not_assessed"

    @cached_property
    def reason(self) -> str | None:
        """What could not be assessed and why. None if everything was."""
        return wording.unassessed(self.findings)

    @cached_property
    def count(self) -> int:
        """The number of outliers."""
        return int(self.findings.flagged.counts.sum())

    @property
    def n(self) -> int:
        """The number of values that are not missing."""
        return int(self.findings.size.sum())

    @property
    def missing(self) -> int:
        """The number of null, NaN, NaT and excluded values."""
        return int(self.findings.missing.sum())

    @cached_property
    def mask(self) -> BoolArray:
        """True for each outlier, by row position. Only for data in memory."""
        if self.findings.flagged.mask is not None:
            return self.findings.flagged.mask
        height, positions = self.findings.table.height, self.findings.flagged.positions
        if height is None or positions is None or self.findings.flagged.carried is not None:
            raise DataError("rows in a database or cluster have no positions, so there is no mask. Use .outliers.")
        return any_outlier([self], height)

    @property
    def lower(self) -> Any:
        """The lower fence in the column's units. None with groups, for a test, or where that side is open."""
        return self._fence(0)

    @property
    def upper(self) -> Any:
        """The upper fence, like `lower`."""
        return self._fence(1)

    @property
    def statistic(self) -> float | None:
        """A test's statistic; with groups, that of the group with the smallest p-value."""
        return self.findings.statistic

    @property
    def pvalue(self) -> float | None:
        """A test's p-value; with groups, for the whole check."""
        return self.findings.pvalue

    @cached_property
    def outliers(self) -> pd.DataFrame:
        """One row per outlier, worst first. A database or cluster sends the worst 1,000."""
        return self.worst()

    def worst(self, count: int | None = None) -> pd.DataFrame:
        """The first `count` rows of `outliers`, without ordering the rest."""
        findings, flagged = self.findings, self.findings.flagged
        indices = findings.worst(count)
        groups, units = flagged.groups[indices], findings.column.units
        own: dict[str, Any] = {}
        if flagged.positions is not None and (labels := findings.labels(indices)) is not None:
            own = {"row": labels.to_flat_index(), "position": flagged.positions[indices]}
        own["value"] = _as_column(flagged.raw.take(indices))
        if findings.scored is not None:
            if findings.scored.scores.expected is not None:
                own["expected"] = units.restore_all(
                    findings.per_outlier(findings.scored.scores.expected)[indices], groups
                )
            own["score"] = findings.severity[indices]
        lower, upper = findings.fences
        own["lower"] = units.restore_all(lower[indices], groups, math.ceil)
        own["upper"] = units.restore_all(upper[indices], groups, math.floor)
        carried = None if flagged.carried is None else flagged.carried.take(indices)
        return _beside([self._keys(groups), carried], own)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """One row per group, or a single row without `groupby`: its keys, status, counts, fences and evidence."""
        return self._summary(np.arange(len(self.findings.size)))

    @property
    def details(self) -> dict[str, Any]:
        """The method's evidence, such as the quartiles. With groups it is in `groups` instead."""
        limits = self.findings.limits
        if self.findings.column.keys is not None or not (limits.assessed[0] or self.pvalue):
            return {}
        levels = {name: self.findings.column.units.restore(level[0]) for name, level in limits.levels.items()}
        return levels | {name: figure[0].tolist() for name, figure in limits.figures.items()}

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON of bounded size: the worst 20 outliers, and 20 groups, failing and unassessed ones first."""
        findings = self.findings
        summary = {
            "column": self.column,
            "method": {"name": self.method.name, **self.method.parameters()},
            "status": self.status,
            "reason": self.reason,
            "explanation": str(self),
            "count": self.count,
            "n": self.n,
            "missing": self.missing,
            "infinite": findings.infinite,
            "lower": self.lower,
            "upper": self.upper,
            "statistic": self.statistic,
            "pvalue": self.pvalue,
            "details": self.details,
            "outliers": _records(self.worst(_LISTED)) if self.count else [],
        }
        if findings.column.keys is not None:
            notable = np.lexsort((findings.limits.assessed, -findings.flagged.counts))[:_LISTED]
            summary["group_count"] = len(findings.size)
            summary["groups_not_assessed"] = np.count_nonzero(~findings.limits.assessed)
            summary["groups"] = _records(self._summary(notable))
        return {name: plain(value) for name, value in summary.items()}

    def plot(
        self, kind: Literal["box", "histogram", "scatter"] | None = None, *, x: Hashable = None, ax: Any = None
    ) -> Any:
        """Draw the values, the fences and the worst outliers, and return the matplotlib Figure.

        Args:
            kind: By default, whichever suits the method and the data.
            x: For a scatter plot, the column to plot against in place of the row order.
            ax: Axes to draw on.
        """
        with needs_extra("plot"):
            from outlier_checks.plots import plot

        return plot(self, kind, x=x, ax=ax)

    @cached_property
    def _lines(self) -> list[str]:
        return wording.describe(self.findings)

    def __str__(self) -> str:
        # Indented, so that the sentences stay apart where a host removes line breaks.
        return "\n  ".join(self._lines)

    def __repr__(self) -> str:
        return f"<Detection {self._lines[0]}>"

    def _fence(self, side: int) -> Any:
        column = self.findings.column
        if column.keys is not None:
            return None
        return column.units.restore(self.findings.limits.shown()[side][0], 0, (math.ceil, math.floor)[side])

    def _keys(self, groups: IntArray) -> pd.DataFrame | None:
        keys = self.findings.column.keys
        return None if keys is None else keys.take(groups)

    def _summary(self, groups: IntArray) -> pd.DataFrame:
        findings, limits, units = self.findings, self.findings.limits, self.findings.column.units
        counts, assessed = findings.flagged.counts[groups], limits.assessed[groups]
        lower, upper = limits.shown()
        own = {
            "status": pd.array(["not_assessed", "clean", "outliers"]).take(np.where(counts > 0, 2, assessed)),
            "n": findings.size[groups],
            "missing": findings.missing[groups],
            "count": counts,
            "lower": units.restore_all(lower[groups], groups, math.ceil),
            "upper": units.restore_all(upper[groups], groups, math.floor),
        }
        own |= {name: units.restore_all(level[groups], groups) for name, level in limits.levels.items()}
        own |= {name: figure[groups] for name, figure in limits.figures.items() if figure.ndim == 1}
        return _beside([self._keys(groups)], own)


def any_outlier(detections: Iterable[Detection], height: int) -> BoolArray:
    """The rows of an in-memory table that any of these flags."""
    mask = np.zeros(height, bool)
    for found in detections:
        mask[found.findings.flagged.positions] = True
    return mask


def _as_column(raw: Any) -> Any:
    return raw.astype(object) if isinstance(raw, np.ndarray) and raw.dtype == "M8[D]" else raw


def _beside(frames: list[pd.DataFrame | None], own: dict[str, Any]) -> pd.DataFrame:
    """The caller's columns, then ours. One of theirs that has the name of one of ours gains an underscore."""
    theirs = {name: column.array for frame in frames if frame is not None for name, column in frame.items()}
    return pd.DataFrame({f"{name}_" if name in own else name: column for name, column in theirs.items()} | own)


def _records(frame: pd.DataFrame) -> list[dict[Hashable, Any]]:
    columns = [column.array for _, column in frame.items()]
    return [dict(zip(frame.columns, row, strict=True)) for row in zip(*columns, strict=True)]
