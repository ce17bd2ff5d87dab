"""The numbers behind one axis of a plot."""

from dataclasses import dataclass, replace

import numpy as np

from outlier_checks.detection import Detection
from outlier_checks.findings import Findings
from outlier_checks.reporting import summary
from outlier_checks.units import FloatArray, IntArray, Units

NO_VALUES = np.empty(0)


@dataclass(frozen=True, eq=False)
class Variable:
    """Working values with one origin for all groups.

    Attributes:
        rows: Each row's value, NaN if it is missing. Empty if the rows are not in memory.
        outliers: The value of each of `Findings.flagged`.
        shift: What to add to each group's own working values to get these.
        lower: Each group's fence; not finite where it has none. Likewise `upper`.
    """

    name: str
    units: Units
    rows: FloatArray
    outliers: FloatArray
    shift: FloatArray
    lower: FloatArray
    upper: FloatArray


def plain(findings: Findings, name: str, rows: FloatArray, units: Units | None = None) -> Variable:
    """One without fences."""
    groups = len(findings.size)
    no_fence = np.full(groups, np.inf)
    outliers = rows[findings.flagged.positions] if len(rows) else NO_VALUES
    return Variable(name, units or Units(), rows, outliers, np.zeros(groups), -no_fence, no_fence)


def judged(detection: Detection) -> Variable:
    """What the method held against its limits: the column, or the score of several columns taken together."""
    findings = detection.findings
    if findings.scored is not None and summary.is_multivariate(detection):
        scores = plain(findings, "distance", by_row(findings, findings.scored.scores.score))
        return replace(scores, outliers=findings.severity)
    column, groups = findings.column, findings.flagged.groups
    units, shift = column.units, np.zeros(len(findings.size))
    rows, codes = column.points() or (NO_VALUES, np.empty(0, np.intp))
    if units.origin is not None and len(units.origin) > 1:
        base = units.origin[next(iter(groups[findings.worst(1)]), findings.size.argmax())]
        units, shift = replace(units, origin=np.array([base], object)), (units.origin - base).astype(float)
        rows = rows + shift[codes]
    lower, upper = findings.limits.shown()
    outliers = findings.flagged.values + shift[groups]
    return Variable(summary.name(detection), units, rows, outliers, shift, lower + shift, upper + shift)


def by_row(findings: Findings, per_scored_row: FloatArray) -> FloatArray:
    """A row method's array, with NaN for the rows that it did not score."""
    assert findings.scored is not None
    rows = np.full(findings.table.height or 0, np.nan)
    rows[findings.scored.positions] = per_scored_row
    return rows


def group_codes(findings: Findings) -> IntArray:
    """Each row's group."""
    points = findings.column.points()
    return np.empty(0, np.intp) if points is None else points[1]
