"""Pictures of a detection. Figures are built without pyplot, so nothing is registered and nothing needs closing."""

import io
from collections.abc import Hashable
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from outlier_checks.detection import Detection
from outlier_checks.errors import ParameterError
from outlier_checks.parameters import one_of
from outlier_checks.plots import box, histogram, scatter
from outlier_checks.plots.canvas import Canvas
from outlier_checks.plots.versus import has_time_index

Kind = Literal["box", "histogram", "scatter"]

_FEW_VALUES = 30
_WIDTH, _HEIGHT, _DPI = 8.6, 4.1, 110


class NotebookFigure(Figure):
    """Shows itself in a notebook even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return _encoded(self, _DPI)


def plot(detection: Detection, kind: Kind | None = None, *, x: Hashable = None, ax: Axes | None = None) -> Figure:
    """Draw the values, the fences and the worst outliers, on `ax` or on a new figure.

    Args:
        kind: "box", "histogram" or "scatter". By default, what suits the method and the data.
        x: The column to plot against in a scatter plot.
    """
    return _drawn(detection, kind, x, ax, titled=True)


def png(detection: Detection) -> bytes:
    """The default plot for a page, which supplies the title."""
    return _encoded(_drawn(detection, None, None, None, titled=False), 180)


def _drawn(detection: Detection, kind: Kind | None, x: Hashable, ax: Axes | None, titled: bool) -> Any:
    if kind is not None:
        one_of("kind", kind, ("box", "histogram", "scatter"))
    if x is not None and kind not in (None, "scatter"):
        raise ParameterError(f"x= is the column to plot against, so it needs kind='scatter', not {kind!r}")
    in_memory = detection.findings.table.height is not None
    kind = (kind or _default_kind(detection, x)) if in_memory else "box"
    owns_figure = ax is None
    if ax is None:
        height = box.height(detection) if kind == "box" else _HEIGHT - 0.8 * (not titled)
        layout = ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.12)
        ax = NotebookFigure((_WIDTH, height), _DPI, facecolor="white", layout=layout).add_subplot()
    canvas = Canvas(ax, detection)
    if not detection.n:
        canvas.say("no values to draw")
    elif kind == "scatter":
        scatter.draw(canvas, x)
    elif kind == "histogram":
        histogram.draw(canvas)
    else:
        box.draw(canvas)
    canvas.finish(titled, owns_figure)
    return ax.figure.figure


def _default_kind(detection: Detection, x: Hashable) -> Kind:
    findings = detection.findings
    if x is not None or findings.scored is not None:
        return "scatter"
    if findings.column.keys is not None:
        return "box"
    if has_time_index(findings.table):
        return "scatter"
    return "box" if detection.n <= _FEW_VALUES else "histogram"


def _encoded(figure: Figure, dpi: int) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()
