"""Building HTML and SVG so that text stays text: whatever is not `Markup` gets escaped."""

from collections.abc import Iterable, Sequence
from html import escape

_VOID = {"img", "meta"}


class Markup(str):
    """A string that is already HTML."""


def joined(children: Iterable[str | None]) -> Markup:
    return Markup("".join(child if isinstance(child, Markup) else _escaped(child) for child in children if child))


def tag(element: str, /, *children: str | None, **attributes: object) -> Markup:
    """An element. In an attribute's name a trailing underscore is dropped and the others become hyphens."""
    listed = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(f"{value:.1f}" if isinstance(value, float) else str(value))}"'
        for name, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{element}{listed}>" + ("" if element in _VOID else f"{joined(children)}</{element}>"))


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[bool], class_: str | None = None
) -> Markup:
    def line(cell: str, texts: Sequence[str]) -> Markup:
        cells = zip(texts, numeric, strict=True)
        return tag("tr", *(tag(cell, text, class_="number" if is_number else None) for text, is_number in cells))

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", line("th", header)), body, class_=class_), class_="scroll")


def _escaped(text: str) -> str:
    # A dollar sign starts a formula in a notebook and a placeholder in a GX template.
    return escape(text).replace("$", "&#36;")
