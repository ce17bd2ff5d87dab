"""A report as a compact table for a terminal or a log."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import compress

from outlier_checks.detection import Detection
from outlier_checks.formatting import aligned, printable
from outlier_checks.reporting import summary

_MAX_LINES, _MAX_REASONS = 50, 10


def render(detections: Iterable[Detection], skipped: Mapping[Hashable, str]) -> str:
    ranked = summary.ranked(detections)
    lines = [f"{summary.verdict(ranked)} ({summary.methods(ranked)})", ""]
    lines += _table([summary.line(detection) for detection in ranked[:_MAX_LINES]])
    gaps = [detection for detection in ranked if detection.reason]
    notes = [summary.left_out(ranked[_MAX_LINES:])] if len(ranked) > _MAX_LINES else []
    notes += [f"Not assessed in {summary.name(detection)}: {detection.reason}." for detection in gaps[:_MAX_REASONS]]
    if skipped:
        notes.append(summary.skipped_columns(skipped))
    return "\n".join(map(printable, [*lines, "", *notes] if notes else lines))


def _table(lines: list[summary.Line]) -> list[str]:
    """Without the columns that no line fills."""
    filled = [any(cells) for cells in zip(*lines, strict=True)]
    rows = [list(compress(row, filled)) for row in (summary.Line._fields, *lines)]
    return aligned(rows, list(compress(summary.NUMERIC, filled)))
