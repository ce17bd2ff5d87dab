"""The table of a column's worst outliers, for the report and for Data Docs."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from outlier_checks.formatting import digits_to_tell_apart, show
from outlier_checks.reporting.markup import Markup, table

SHOWN = 10
IN_UNITS = ("value", "expected", "lower", "upper")
"""The columns of `Detection.outliers` that are in the judged column's units."""

_FENCES = ("lower", "upper")
_ORDER = ("row", "position", "value", "expected", "score", *_FENCES, "why")


def worst_rows(columns: Mapping[Hashable, Sequence[Any]], is_multivariate: bool, class_: str | None = None) -> Markup:
    """`columns` are those of `Detection.outliers`, with None for what is missing. Idle ones are left out."""
    idle = [name for name in _FENCES if set(columns[name]) == {None}] + ["value"] * is_multivariate
    if "position" in columns and columns["position"] == columns["row"]:
        idle.append("position")
    # GX stores a result with its keys sorted.
    names = [name for name in columns if name not in _ORDER] + [name for name in _ORDER if name in columns]
    cells = {name: columns[name] for name in names if name not in idle}
    compared = zip(*(cells[name] for name in ("value", *_FENCES) if name in cells), strict=True)
    digits = max((digits_to_tell_apart(row, 5) for row in compared), default=5)
    shown: dict[Hashable, int] = {"score": 3, "value": max(digits, 6)} | dict.fromkeys(IN_UNITS[1:], digits)

    def text(name: Hashable, value: Any) -> str:
        if name in shown:
            return "" if value is None else show(value, shown[name])
        return value if name == "why" and is_multivariate else show(value, 15)

    texts = [[text(name, value) for value in values] for name, values in cells.items()]
    header = [f"{name} fence" if name in _FENCES else show(name) for name in cells]
    return table(header, zip(*texts, strict=True), [name in shown for name in cells], class_)
