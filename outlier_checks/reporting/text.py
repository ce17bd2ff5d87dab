"""A report as a compact table for a terminal or a log."""

import unicodedata
from collections.abc import Hashable, Iterable, Mapping

from outlier_checks.detection import Detection
from outlier_checks.reporting import summary

_MAX_LINES, _MAX_REASONS = 50, 10


def render(detections: Iterable[Detection], skipped: Mapping[Hashable, str]) -> str:
    ranked = summary.ranked(detections)
    lines = [f"{summary.verdict(ranked)} ({summary.methods(ranked)})", ""]
    lines += _aligned([summary.line(detection) for detection in ranked[:_MAX_LINES]])
    gaps = [detection for detection in ranked if detection.reason]
    notes = [summary.left_out(ranked[_MAX_LINES:])] if len(ranked) > _MAX_LINES else []
    notes += [f"Not assessed in {summary.name(detection)}: {detection.reason}." for detection in gaps[:_MAX_REASONS]]
    if skipped:
        notes.append(summary.skipped_columns(skipped))
    return "\n".join(map(_printable, [*lines, "", *notes] if notes else lines))


def _aligned(lines: list[summary.Line]) -> list[str]:
    columns = []
    for title, is_numeric, *cells in zip(summary.Line._fields, summary.NUMERIC, *lines, strict=False):
        if any(cells):
            texts = [_printable(text) for text in (title, *cells)]
            width = max(map(_width, texts))
            pads = [" " * (width - _width(text)) for text in texts]
            columns.append([pad + text if is_numeric else text + pad for text, pad in zip(texts, pads, strict=True)])
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def _printable(text: str) -> str:
    """A name must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def _width(text: str) -> int:
    return sum(
        1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text if not unicodedata.combining(letter)
    )
