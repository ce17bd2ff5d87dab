"""What the text table, the page and the plots all say about a result."""

import datetime as dt
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from outlier_checks.detection import Detection
from outlier_checks.formatting import counted, digits_to_tell_apart, listed, show, show_pvalue
from outlier_checks.wording import row_name, subject_name


class Line(NamedTuple):
    """One column's line in a report's table."""

    column: str
    status: str
    outliers: str
    values: str
    missing: str
    limits: str
    worst: str


NUMERIC = [name in ("outliers", "values", "missing") for name in Line._fields]


def line(detection: Detection) -> Line:
    findings, worst = detection.findings, ""
    for index in findings.worst(1):
        worst = show(findings.flagged.raw[index]) if not is_multivariate(detection) else ""
        worst = " at ".join(filter(None, [worst, row_name(findings, index)]))
    return Line(
        name(detection),
        status(detection),
        "" if detection.status == "not_assessed" else f"{detection.count:,}",
        f"{detection.n:,}",
        f"{detection.missing:,}",
        _limits(detection),
        worst,
    )


def name(detection: Detection) -> str:
    return "values" if detection.column is None else subject_name(detection.findings)


def status(detection: Detection) -> str:
    """Groups that were not assessed keep a column from reading as simply clean."""
    return "partly assessed" if detection.status == "clean" and detection.reason else detection.status.replace("_", " ")


def is_multivariate(detection: Detection) -> bool:
    return len(detection.findings.names) > 1


def tally(detection: Detection) -> str:
    """Such as "1 outlier in 26,111 values"."""
    if detection.status == "not_assessed":
        return "not assessed"
    return outliers_among(detection.count, detection.n, is_multivariate(detection))


def outliers_among(count: int, n: int, are_rows: bool) -> str:
    return f"{counted(count, 'outlier') if count else 'no outliers'} in {counted(n, 'row' if are_rows else 'value')}"


def between(lower: Any, upper: Any) -> str:
    """A pair of fences, either of which may be None."""
    digits = digits_to_tell_apart([lower, upper], 5)
    if lower is None:
        return "" if upper is None else f"up to {show(upper, digits)}"
    return f"from {show(lower, digits)}" if upper is None else f"{show(lower, digits)} to {show(upper, digits)}"


def ranked(detections: Iterable[Detection]) -> list[Detection]:
    """Columns with outliers, then those not fully assessed, then the clean ones, each in the table's order."""
    return sorted(detections, key=lambda detection: (not detection.count, not (detection.count or detection.reason)))


def verdict(detections: list[Detection]) -> str:
    """Such as "Outliers in 1 of 5 columns"."""
    found = Counter(detection.status for detection in detections)
    total = counted(len(detections), "column")
    if len(detections) == 1 and is_multivariate(detections[0]):
        total = f"{len(detections[0].findings.names):,} columns taken together"
        if found["outliers"]:
            return f"Outliers in {total}"
    if found["not_assessed"] == len(detections):
        return f"Nothing could be assessed in {total}"
    gaps = Counter(status(detection) for detection in detections if detection.reason and not detection.count)
    rest = "".join(f", {count:,} {label}" for label, count in sorted(gaps.items()))
    if found["outliers"]:
        return f"Outliers in {found['outliers']:,} of {total}{rest}"
    return f"No outliers in {total}{rest}"


def methods(detections: list[Detection]) -> str:
    return "; ".join(list(dict.fromkeys(detection.method.label for detection in detections))[:3])


def left_out(detections: list[Detection]) -> str:
    """Accounts for the columns that a bounded table has no room for."""
    counts = Counter(map(status, detections))
    kinds = ", ".join(f"{count:,} {'with outliers' if kind == 'outliers' else kind}" for kind, count in counts.items())
    return f"And {counted(len(detections), 'more column')}: {kinds}."


def skipped_columns(skipped: Mapping[Hashable, str], most: int = 20) -> str:
    named = [f"{show(column)} ({holds})" for column, holds in list(skipped.items())[:most]]
    return f"Skipped: {listed(named, len(skipped))}."


def _limits(detection: Detection) -> str:
    if detection.status == "not_assessed":
        return ""
    if detection.pvalue is not None:
        return show_pvalue(detection.pvalue)
    if detection.findings.scored is not None:
        return "per row"
    if detection.findings.column.keys is not None:
        return f"per group ({len(detection.findings.size):,})"
    lower, upper = detection.lower, detection.upper
    if isinstance(lower, dt.datetime) and isinstance(upper, dt.datetime) and (upper.date() - lower.date()).days > 60:
        lower, upper = lower.date(), upper.date()  # The time of day would only widen the table.
    return between(lower, upper)
