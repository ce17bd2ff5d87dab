"""What every kind of plot shares: the look, the outliers and their labels, the fences and the title."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from outlier_checks.detection import Detection, any_outlier
from outlier_checks.formatting import counted, digits_to_tell_apart, show_pvalue
from outlier_checks.plots.axis import AS_TEXT, FONT_SIZE, LETTER, Axis
from outlier_checks.plots.labels import AROUND, LEFTWARD, RIGHTWARD, Label, brief, place
from outlier_checks.plots.variable import Variable
from outlier_checks.reporting import summary
from outlier_checks.reporting.colours import FENCE, INK, LINE, MUTED, OUTLIER
from outlier_checks.units import BoolArray, FloatArray, IntArray
from outlier_checks.wording import row_name

DASHED: dict[str, Any] = {"color": FENCE, "linewidth": 1.2, "linestyle": (0, (4, 2.5)), "zorder": 3}

_LABELLED, _MANY = 5, 200


class Canvas:
    """
    Attributes:
        notes: Remarks for the line under the title.
        worst: The outliers to label, as indices into `Findings.flagged`.
    """

    def __init__(self, ax: Axes, detection: Detection) -> None:
        self.ax, self.detection, self.findings = ax, detection, detection.findings
        self.notes: list[str] = []
        self.worst = self.findings.worst(_LABELLED)
        self._labels: list[Label] = []
        self._fence_labels: list[Label] = []
        self._points = np.empty((0, 2))
        ax.set_facecolor("white")
        ax.grid(False)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color(LINE)
        ax.tick_params(color=LINE, labelcolor=MUTED, labelsize=FONT_SIZE)

    def say(self, text: str) -> None:
        self.ax.set_axis_off()
        self.ax.text(0.5, 0.5, text, transform=self.ax.transAxes, ha="center", color=MUTED)

    def is_ordinary(self, variable: Variable) -> BoolArray:
        """The rows that are neither missing nor outliers. Those fetched from an engine have no `Detection.mask`."""
        return np.isfinite(variable.rows) & ~any_outlier([self.detection], len(variable.rows))

    def ordinary(self, variable: Variable) -> FloatArray:
        return variable.rows[self.is_ordinary(variable)]

    def outliers(self, across: Axis, x: FloatArray, up: Axis | None, y: FloatArray, visible: IntArray) -> None:
        """Draw the `visible` outliers and label the worst. Without `up`, `y` is a share of the axes' height."""
        worst = self.worst[~np.isnan(x[self.worst]) & ~np.isnan(y[self.worst])]
        drawn = np.union1d(visible, worst)
        edge = np.select(
            [x[drawn] == np.inf, x[drawn] == -np.inf, y[drawn] == np.inf, y[drawn] == -np.inf], [1, 2, 3, 4]
        )
        for code in np.unique(edge):
            chosen = drawn[edge == code]
            self.ax.plot(
                across.at(x[chosen]),
                y[chosen] if up is None else up.at(y[chosen]),
                transform=self.ax.get_xaxis_transform() if up is None else self.ax.transData,
                linestyle="none",
                marker="o><^v"[code],
                markersize=8 if code else 3 if len(drawn) > _MANY else 6.5,
                color=OUTLIER,
                markeredgecolor="white",
                markeredgewidth=0.6 * (len(drawn) <= _MANY),
                clip_on=False,
                zorder=5,
                label="outliers",
            )

        def shares(indices: IntArray) -> FloatArray:
            height = y[indices] if up is None else up.scale.position(y[indices])
            return np.column_stack([across.scale.position(x[indices]), height])

        self._points = shares(drawn)
        lower = self.findings.limits.cuts.lower
        # Outliers that are close together share the worst one's label.
        for index, (left, bottom) in zip(worst, shares(worst).tolist(), strict=True):
            if all(math.dist((left, bottom), (label.x, label.y)) > 0.025 for label in self._labels):
                is_first = not self._labels
                distances = (7, 20, 34, 48) if is_first else (7, 20) if len(self._labels) < 3 else (7,)
                if math.isinf(x[index]):
                    distances = (24, 38)  # With a pointer, or it would seem to name the farthest finite value.
                is_low = self.findings.flagged.values[index] < lower[self.findings.flagged.groups[index]]
                directions = AROUND if up else LEFTWARD if is_low else RIGHTWARD
                self._labels.append(
                    Label(self._named(index), left, bottom, OUTLIER, directions, distances, is_first, True)
                )

    def fences(self, axis: Axis, variable: Variable) -> None:
        """Lines across the whole plot, for a variable with one pair of fences."""
        lower, upper = variable.lower[0], variable.upper[0]
        low, high = variable.units.restore(lower, 0, math.ceil), variable.units.restore(upper, 0, math.floor)
        digits = digits_to_tell_apart([low, high], 5)
        sides = [("lower fence", lower, low, -1), ("upper fence", upper, high, 1)]
        sides = [side for side in sides if side[2] is not None]
        for name, fence, _, _ in sides:
            (self.ax.axvline if axis.direction == "x" else self.ax.axhline)(float(axis.at(fence)), label=name, **DASHED)
        captions = [(name, brief(value, digits), fence, outward) for name, fence, value, outward in sides]
        if len(sides) == 2 and np.ptp(axis.scale.position([lower, upper])) < 0.12:
            span = " to ".join(dict.fromkeys(text for _, text, _, _ in captions))
            is_low = axis.scale.position(upper) < 0.6
            captions = [("fences", span, upper, 1) if is_low else ("fences", span, lower, -1)]
        for name, text, fence, outward in captions:
            share = float(axis.scale.position(fence))
            if axis.direction == "x":
                label = Label(f"{name}\n{text}", share, 1.0, FENCE, ((outward, -1), (-outward, -1)), (3, 28))
            else:
                label = Label(f"{name} {text}", 0.0, share, FENCE, ((1, outward), (1, -outward)), (3, 16))
            self._fence_labels.append(label)

    def finish(self, titled: bool, owns_figure: bool) -> None:
        ax, detection = self.ax, self.detection
        notes = [detection.method.label] * titled
        if detection.pvalue is not None:
            notes.append(show_pvalue(detection.pvalue))
        is_grouped = self.findings.column.keys is not None
        if unassessed := np.count_nonzero(~self.findings.limits.assessed):
            if is_grouped and detection.n:
                notes.append(f"{unassessed:,} of {counted(len(self.findings.size), 'group')} not assessed")
                notes += [self.findings.limits.reason] * (detection.status == "not_assessed")
            else:
                notes.append(str(detection.reason))
        notes += [f"{detection.missing:,} missing"] * bool(detection.missing and detection.n) + self.notes
        if "function" in (ax.get_xscale(), ax.get_yscale()):
            notes.append("grey: compressed scale")

        layout = ax.figure.figure.get_layout_engine() if owns_figure else None
        if layout and is_grouped:
            # The groups' names take their room first, and the text wraps to what is left.
            layout.execute(ax.figure.figure)
        letters = max(int(ax.bbox.width * 72 / ax.figure.dpi / LETTER * 1.15), 20)
        lines = _wrapped(notes, letters)
        ax.annotate(
            "\n".join(lines),
            (0, 1),
            (0, 8),
            "axes fraction",
            "offset points",
            va="bottom",
            color=MUTED,
            fontsize=FONT_SIZE,
            **AS_TEXT,
        )
        if titled:
            subject = "" if detection.column is None else f"{summary.name(detection)}: "
            title = textwrap.fill(subject + summary.tally(detection), int(letters * 0.66))
            pad = 15 + 1.2 * FONT_SIZE * len(lines)
            ax.set_title(title, loc="left", pad=pad, color=INK, fontsize=12, fontweight="bold", **AS_TEXT)
        if layout:
            # Labels are placed by size, so the axes need their final one.
            layout.execute(ax.figure.figure)
        place(ax, self._labels[:1] + self._fence_labels + self._labels[1:], self._points)

    def _named(self, index: int) -> str:
        row = row_name(self.findings, index)
        if summary.is_multivariate(self.detection):
            return row or f"distance {self.findings.severity[index]:.3g}"
        value = brief(self.findings.flagged.raw[index])
        return f"{value} ({row})" if row else value


def _wrapped(notes: list[str], letters: int) -> list[str]:
    """Lines break between notes, and inside one only if it is too long by itself."""
    lines: list[str] = []
    for note in notes:
        if lines and len(longer := f"{lines[-1]}  ·  {note}") <= letters:
            lines[-1] = longer
        else:
            lines += textwrap.wrap(note, letters)
    return lines
