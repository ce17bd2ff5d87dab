"""The distribution of the values, with the outliers along its foot."""

import numpy as np
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from outlier_checks.plots.axis import FONT_SIZE, Axis, sampled
from outlier_checks.plots.canvas import Canvas
from outlier_checks.plots.thinning import one_per_cell
from outlier_checks.plots.variable import judged
from outlier_checks.reporting.colours import BULK, INK, OUTLIER
from outlier_checks.reporting.scale import Scale
from outlier_checks.units import FloatArray, IntArray

_FOOT = 0.03
"""The height of the outliers' dots, as a share of the axes."""
_DWARFED = 25
"""A bar this many times taller than the next calls for a log axis."""


def draw(canvas: Canvas) -> None:
    ax, variable = canvas.ax, judged(canvas.detection)
    ordinary, is_grouped = canvas.ordinary(variable), len(variable.lower) > 1
    axis = Axis(ax, "x", variable, ordinary, variable.outliers, () if is_grouped else [variable.lower, variable.upper])
    edges = _edges(axis.scale, ordinary)
    usual = _counts(axis.scale, ordinary, edges)
    total = usual + _counts(axis.scale, variable.outliers[np.isfinite(variable.outliers)], edges)

    second, tallest = np.sort(np.append(total, 1))[-2:]
    if tallest > _DWARFED * second > _DWARFED or tallest > 100 * second:
        ax.set_yscale("log")
        ax.set_ylim(0.6, float(tallest) ** 1.2)
        ax.yaxis.set_minor_locator(NullLocator())
        least = 1.0
    else:
        ax.set_ylim(0, 1.2 * tallest)
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        least = 0.008 * tallest  # A lone value stays visible beside a million.
    sides = axis.at(axis.scale.value(edges))
    for counts, colour, label in ((total, OUTLIER, "all values"), (usual, BULK, "values")):
        heights = np.where(counts > 0, np.maximum(counts, least), 0)
        ax.stairs(
            heights, sides, fill=True, color=colour, linewidth=0, label=label, alpha=0.5 if counts is total else 1
        )
    ax.vlines(sides, 0, np.append(total, 0), color="white", linewidth=0.6)
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.set_ylabel("rows", color=INK, fontsize=FONT_SIZE + 1)

    if is_grouped:
        canvas.notes.append("all groups together")
    else:
        canvas.fences(axis, variable)
    foot = np.broadcast_to(_FOOT, variable.outliers.shape)
    canvas.outliers(axis, variable.outliers, None, foot, one_per_cell(axis.scale, variable.outliers))


def _edges(scale: Scale, ordinary: FloatArray) -> FloatArray:
    """Equally spaced positions. Where values come in steps each bar takes the same number of steps."""
    sample = sampled(ordinary)
    sample = sample[(sample >= scale.low) & (sample <= scale.high)]
    spots = np.unique(scale.position(sample))
    width = max(np.ptp(spots) / min(2 * len(ordinary) ** (1 / 3) + 4, 70), 1 / 120) if len(spots) > 1 else 1 / 40
    start = spots[0] - width / 2 if len(spots) else 0.0
    if 1 < len(spots) < len(sample) / 2:
        step = np.quantile(np.diff(spots), 0.5, method="lower")
        width = min(step * max(round(width / step), 1), 1 / 12)
        start = spots[0] - min(step, width) / 2
    return np.arange(start % width - width, 1 + 2 * width, width)


def _counts(scale: Scale, values: FloatArray, edges: FloatArray) -> IntArray:
    return np.histogram(scale.position(values), len(edges) - 1, (edges[0], edges[-1]))[0]
