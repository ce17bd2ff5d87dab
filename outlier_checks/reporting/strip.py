"""A small SVG of the fences and the worst values, made from `Detection.to_dict()` alone."""

import datetime as dt
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from outlier_checks.formatting import digits_to_tell_apart, show, show_pvalue
from outlier_checks.reporting.colours import BULK, FENCE, LINE, MUTED, OUTLIER
from outlier_checks.reporting.markup import Markup, tag
from outlier_checks.reporting.scale import Scale

_WIDTH, _HEIGHT, _MIDDLE, _INSET = 320, 56, 28, 6
_LETTER = 6.4
"""The width of a digit in a label, roughly."""


class Mark(NamedTuple):
    at: float
    label: str


def restored(value: Any) -> Any:
    """The number, moment or duration that `to_dict` wrote as this."""
    if not isinstance(value, str):
        return value
    if value.endswith("inf"):
        return float(value)
    # pandas reads neither a duration of centuries nor the offsets, with seconds, that zones had before 1900.
    if value.startswith("P"):
        days, rest = value[1:].split("D")
        return pd.Timedelta(np.timedelta64(int(days), "D")) + pd.Timedelta(f"P0D{rest}").as_unit("us")
    return dt.datetime.fromisoformat(value)


def strip(details: Mapping[str, Any]) -> Markup | None:
    """Where fences differ by group or row, those of the worst outlier. None if there is nothing to draw."""
    outliers = details["outliers"]
    source = outliers[0] if outliers else details
    fences = source["lower"], source["upper"]
    if fences == (None, None):
        alpha, pvalue = details["method"].get("alpha"), details["pvalue"]
        return None if alpha is None or pvalue is None else _significance(pvalue, alpha)
    lower, upper = map(restored, fences)
    values = [restored(row["value"]) for row in outliers if (row["lower"], row["upper"]) == fences]
    digits = digits_to_tell_apart([lower, upper, *values[:1]], 5)

    def mark(value: Any, least: int = 0) -> Mark:
        return Mark(_distance(value, upper if lower is None else lower), show(value, max(digits, least)))

    low, high = (None if fence is None else mark(fence) for fence in (lower, upper))
    return _drawn(low, high, [mark(value, 6) for value in values], OUTLIER, "The worst values against the fences")


def _significance(pvalue: float, alpha: float) -> Markup:
    """On a log axis, from 1 at the left."""
    point = Mark(-math.log10(max(pvalue, 1e-300)), show_pvalue(pvalue))
    limit = Mark(-math.log10(alpha), f"alpha = {alpha:g}")
    return _drawn(Mark(0.0, "1"), limit, [point], OUTLIER if pvalue < alpha else BULK, "The p-value against alpha")


def _distance(value: Any, origin: Any) -> float:
    """Subtracting first keeps the digits of a huge integer."""
    if isinstance(value, dt.datetime):
        return float((value - origin).total_seconds())
    if isinstance(value, pd.Timedelta):
        return float(value.total_seconds())
    return float(value - origin) if isinstance(value, int) and isinstance(origin, int) else float(value)


def _drawn(low: Mark | None, high: Mark | None, points: list[Mark], colour: str, title: str) -> Markup:
    fences = [fence for fence in (low, high) if fence is not None]
    spots = [point.at for point in points]
    scale = Scale.fit([fence.at for fence in fences], spots)
    # An open side needs room to show that it is the allowed one.
    first, last = _INSET + 90 * (low is None), _WIDTH - _INSET - 90 * (high is None)

    def x(value: float) -> float:
        return float(first + (last - first) * scale.position(value))

    left, right = 0.0 if low is None else x(low.at), float(_WIDTH) if high is None else x(high.at)
    shapes = [
        tag("path", d=f"M0 {_MIDDLE}H{_WIDTH}", stroke=LINE),
        tag("rect", x=left, y=_MIDDLE - 6, width=right - left, height=12, fill=BULK, fill_opacity="0.25"),
    ]
    for inner, _ in scale.compressed:
        shapes.append(tag("path", d=f"M{x(inner):.1f} {_MIDDLE + 4}l3-8m1 8l3-8", stroke=MUTED, fill="none"))
    shapes += [tag("path", d=f"M{x(fence.at):.1f} {_MIDDLE - 10}v20", stroke=FENCE, stroke_width=2) for fence in fences]
    shapes += [tag("circle", cx=x(spot), cy=_MIDDLE, r=4, fill=colour, stroke="#fff") for spot in reversed(spots)]
    shapes += _labels([Mark(x(point.at), point.label) for point in points], _MIDDLE - 14, colour)
    nearest_first = sorted(fences, key=lambda fence: abs(x(fence.at) - x(spots[0])) if spots else 0)
    shapes += _labels([Mark(x(fence.at), fence.label) for fence in nearest_first], _MIDDLE + 23, FENCE)
    return tag(
        "svg",
        tag("title", title),
        *shapes,
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        width=_WIDTH,
        role="img",
        font_size=11,
        font_family="sans-serif",
        text_anchor="middle",
        style="display:block;max-width:100%;min-width:260px",
    )


def _labels(marks: list[Mark], y: int, colour: str) -> list[Markup]:
    """As many as fit side by side, in order of importance."""
    taken: list[tuple[float, float]] = []
    labels = []
    for at, text in marks:
        half = len(text) * _LETTER / 2
        middle = min(max(at, half), _WIDTH - half)
        if all(abs(middle - other) > half + reach + 6 for other, reach in taken):
            taken.append((middle, half))
            labels.append(tag("text", text, x=float(middle), y=y, fill=colour))
    return labels
