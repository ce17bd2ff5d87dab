"""A report as HTML that needs no script and no network."""

import base64
import warnings
from collections.abc import Hashable, Iterable, Mapping
from importlib.resources import files

from outlier_checks.detection import Detection
from outlier_checks.errors import MissingExtraError, needs_extra
from outlier_checks.formatting import counted, scalar
from outlier_checks.reporting import summary
from outlier_checks.reporting.markup import Markup, joined, table, tag
from outlier_checks.reporting.strip import strip
from outlier_checks.reporting.worst_rows import SHOWN, worst_rows

_MAX_SKIPPED = 200
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def document(detections: Iterable[Detection], skipped: Mapping[Hashable, str], title: str) -> str:
    ranked = summary.ranked(detections)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", f"{title}: {summary.verdict(ranked)}"),
    )
    body = _body(ranked, skipped, title, plots=12, sections=100, lines=2_000)
    return "<!DOCTYPE html>\n" + tag("html", head, tag("body", body, style="margin:0;background:#f6f7f9"), lang="en")


def fragment(detections: Iterable[Detection], skipped: Mapping[Hashable, str]) -> str:
    """A shorter form, for a notebook."""
    return str(_body(summary.ranked(detections), skipped, None, plots=3, sections=10, lines=50))


def _body(
    ranked: list[Detection], skipped: Mapping[Hashable, str], title: str | None, plots: int, sections: int, lines: int
) -> Markup:
    failing = [detection for detection in ranked if detection.count]
    notes = []
    try:
        pictures = [_plot(detection) for detection in failing[:plots]]
    except MissingExtraError as error:
        pictures, notes = [], [f"The plots are left out: {error}"]
    # A notebook may show several reports, so only a page of its own has anchors.
    anchors = [f"column-{place}" if title else None for place in range(len(failing[:sections]))]
    cards = [
        _card(detection, anchor, pictures[place] if place < len(pictures) else strip(detection.to_dict()))
        for place, (detection, anchor) in enumerate(zip(failing, anchors, strict=False))
    ]
    if len(failing) > sections:
        cards.append(tag("p", f"And {counted(len(failing) - sections, 'more column')} with outliers.", class_="note"))
    if skipped:
        notes.insert(0, summary.skipped_columns(skipped, _MAX_SKIPPED))
    return tag(
        "div",
        tag("style", Markup(files(__package__).joinpath("page.css").read_text("utf-8"))),
        _header(ranked, len(skipped), title, anchors),
        *cards,
        _gaps([detection for detection in ranked if detection.reason and not detection.count], sections),
        _overview(ranked, anchors, lines, notes),
        class_="outlier-report",
    )


def _header(ranked: list[Detection], skipped: int, title: str | None, anchors: list[str | None]) -> Markup:
    facts = [f"Method: {summary.methods(ranked)}", f"{counted(sum(found.n for found in ranked), 'value')} checked"]
    facts += [f"{counted(skipped, 'column')} skipped"] * bool(skipped)
    links = [
        tag("a", summary.name(detection), tag("b", f"{detection.count:,}"), href=anchor and f"#{anchor}")
        for detection, anchor in zip(ranked, anchors[:24], strict=False)
    ]
    return tag(
        "header",
        title and tag("p", title, class_="kicker"),
        tag("h1", summary.verdict(ranked)),
        tag("p", " · ".join(facts)),
        tag("nav", *links) if len(links) > 1 else None,
        class_=_tone(ranked[0]) if ranked else "unsure",
    )


def _card(detection: Detection, anchor: str | None, picture: Markup | None) -> Markup:
    headline, *rest = str(detection).splitlines()
    return tag(
        "section",
        tag("h2", summary.name(detection), tag("span", summary.tally(detection), class_="badge failed")),
        tag("p", headline.removeprefix(f"{summary.name(detection)}: ")),
        *(tag("p", sentence, class_="cause") for sentence in rest),
        picture,
        _worst_rows(detection),
        id=anchor,
    )


def _plot(detection: Detection) -> Markup:
    with needs_extra("plot"):
        from outlier_checks.plots import png
    with warnings.catch_warnings():
        # A name that matplotlib's font cannot spell is on the page as text too.
        warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
        encoded = base64.b64encode(png(detection)).decode()
    return tag(
        "img", src=f"data:image/png;base64,{encoded}", alt=f"{summary.name(detection)}: {summary.tally(detection)}"
    )


def _worst_rows(detection: Detection) -> Markup:
    findings, worst = detection.findings, detection.worst(SHOWN)
    columns = {name: [scalar(value) for value in column.array] for name, column in worst.items()}
    if findings.explain is not None and summary.is_multivariate(detection):
        columns["why"] = [findings.explain(index) for index in findings.worst(SHOWN)]
    caption = tag("p", f"The worst {len(worst)} of {detection.count:,} outliers.", class_="note")
    rows = worst_rows(columns, summary.is_multivariate(detection))
    return joined([rows, caption if detection.count > len(worst) else None])


def _gaps(detections: list[Detection], most: int) -> Markup | None:
    items = [tag("p", tag("b", summary.name(detection)), f": {detection.reason}.") for detection in detections[:most]]
    return tag("section", tag("h2", "Not assessed"), *items) if items else None


def _overview(ranked: list[Detection], anchors: list[str | None], most: int, notes: list[str]) -> Markup:
    rows = []
    for place, detection in enumerate(ranked[:most]):
        line = summary.line(detection)
        anchor = anchors[place] if place < len(anchors) else None
        name = tag("a", line.column, href=f"#{anchor}") if anchor else line.column
        rows.append(line._replace(column=name, status=tag("span", line.status, class_=f"badge {_tone(detection)}")))
    notes = [summary.left_out(ranked[most:]), *notes] if len(ranked) > most else notes
    return tag(
        "section",
        tag("h2", "All columns"),
        table(summary.Line._fields, rows, summary.NUMERIC),
        *(tag("p", note, class_="note") for note in notes),
    )


def _tone(detection: Detection) -> str:
    return "failed" if detection.count else "unsure" if detection.reason else "passed"
