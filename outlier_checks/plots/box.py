"""One box per group, between its fences. The whiskers end at the farthest values that are not outliers."""

import numpy as np

from outlier_checks.detection import Detection
from outlier_checks.findings import Findings
from outlier_checks.formatting import show
from outlier_checks.plots.axis import AS_TEXT, FONT_SIZE, Axis, with_ends
from outlier_checks.plots.canvas import DASHED, Canvas
from outlier_checks.plots.thinning import one_per_cell
from outlier_checks.plots.variable import NO_VALUES, Variable, group_codes, judged
from outlier_checks.reporting.colours import BULK, INK, MUTED
from outlier_checks.reporting.scale import FARTHEST
from outlier_checks.units import FloatArray, IntArray

_MAX_GROUPS, _MAX_DOTS, _MAX_NAME = 20, 60, 32
_WIDELY = 30
_FILL = "#d3e1f0"


def height(detection: Detection) -> float:
    """In inches."""
    return max(
        1.5 + 0.32 * min(len(detection.findings.size), _MAX_GROUPS), 2.6 + 0.5 * (len(detection.findings.size) > 1)
    )


def draw(canvas: Canvas) -> None:
    ax, findings, variable = canvas.ax, canvas.findings, judged(canvas.detection)
    groups = _chosen(canvas)
    line_of = np.full(len(findings.size), _MAX_GROUPS, np.uint8)
    line_of[groups] = np.arange(len(groups))
    outlier_lines = line_of[findings.flagged.groups]
    outliers = [np.flatnonzero(outlier_lines == line) for line in range(len(groups))]
    fences = np.column_stack([variable.lower, variable.upper])[groups]

    if findings.table.height is None:
        ordinary, quartiles = [NO_VALUES] * len(groups), _reported_quartiles(findings, variable)[groups]
        bulk = np.concatenate([fences, quartiles], axis=None)
        canvas.notes.append("the rows stay in their engine, so only the worst are drawn")
    else:
        ordinary = _ordinary(canvas, variable, line_of, len(groups))
        quartiles = np.array(
            [_quartiles(own, variable.outliers[far]) for own, far in zip(ordinary, outliers, strict=True)]
        )
        bulk = np.concatenate([with_ends(values) for values in ordinary])
    far = variable.outliers[outlier_lines < _MAX_GROUPS]
    is_log = _levels_differ_widely(variable, quartiles) and not (bulk <= 0).any() and not (far <= 0).any()
    if is_log:
        fences = np.where(fences > 0, fences, -np.inf)
        canvas.notes.append("log scale")
    axis = Axis(ax, "x", variable, bulk, far, fences, is_log)

    # Lines are placed by share of the height, leaving room at the top for labels.
    pitch = 1 / (len(groups) + 0.4)
    heights = (len(groups) - 0.5 - np.arange(len(groups))) * pitch
    half = min(0.27 * pitch, 0.13)
    ax.set_ylim(0, 1)
    for y, values, marks, pair in zip(heights, ordinary, quartiles, fences, strict=True):
        if findings.table.height is None and np.isfinite(pair).any():
            ax.fill_between(axis.at(pair), y - half / 2, y + half / 2, color=_FILL, alpha=0.6, linewidth=0)
        _box(canvas, axis, y, half, values, marks)
    if findings.column.keys is None:
        canvas.fences(axis, variable)
    elif (drawn := np.isfinite(fences)).any():
        beside = heights[drawn.nonzero()[0]]
        ax.vlines(axis.at(fences[drawn]), beside - 1.5 * half, beside + 1.5 * half, label="fences", **DASHED)
        canvas.notes.append("dashes: fences")
    _name_groups(canvas, groups, heights)

    visible = [own[one_per_cell(axis.scale, variable.outliers[own])] for own in outliers]
    heights = np.append(heights, np.full(_MAX_GROUPS + 1 - len(groups), np.nan))
    canvas.outliers(axis, variable.outliers, None, heights[outlier_lines], np.concatenate(visible))


def _chosen(canvas: Canvas) -> IntArray:
    """Every group in order, or else those with the worst outliers and then the largest."""
    findings = canvas.findings
    if len(findings.size) <= _MAX_GROUPS:
        return np.arange(len(findings.size))
    worst = np.full(len(findings.size), -np.inf)
    np.fmax.at(worst, findings.flagged.groups, findings.severity)
    order = "worst first" if canvas.detection.count else "largest first"
    canvas.notes.append(f"{_MAX_GROUPS} of {len(findings.size):,} groups, {order}")
    return np.lexsort((-findings.size, -findings.flagged.counts, -worst))[:_MAX_GROUPS]


def _levels_differ_widely(variable: Variable, quartiles: FloatArray) -> bool:
    """On a linear axis the boxes of the lower groups would then be slivers."""
    levels = np.fmax.reduce(quartiles, axis=1)
    levels = levels[levels > 0]
    is_plain = variable.units.kind == "number" and variable.units.origin is None
    return is_plain and len(levels) > 1 and bool(levels.max() / _WIDELY > levels.min())


def _ordinary(canvas: Canvas, variable: Variable, line_of: np.ndarray, count: int) -> list[FloatArray]:
    if len(line_of) == 1:
        return [canvas.ordinary(variable)]
    lines = line_of[group_codes(canvas.findings)]
    kept = (lines < count) & canvas.is_ordinary(variable)
    lines = lines[kept]
    in_order = variable.rows[kept][np.argsort(lines, kind="stable")]
    return np.split(in_order, np.cumsum(np.bincount(lines, minlength=count))[:-1])


def _quartiles(ordinary: FloatArray, outliers: FloatArray) -> FloatArray:
    values = np.concatenate([ordinary, outliers[np.isfinite(outliers)]]).clip(-FARTHEST, FARTHEST)
    return np.quantile(values, [0.25, 0.5, 0.75], overwrite_input=True) if len(values) else np.full(3, np.nan)


def _reported_quartiles(findings: Findings, variable: Variable) -> FloatArray:
    """Those that the method happened to compute; NaN for the rest."""
    levels, unknown = findings.limits.levels, np.full(len(findings.size), np.nan)
    return np.column_stack([levels.get(name, unknown) + variable.shift for name in ("q1", "median", "q3")])


def _box(canvas: Canvas, axis: Axis, y: float, half: float, values: FloatArray, quartiles: FloatArray) -> None:
    ax, (q1, median, q3) = canvas.ax, axis.at(quartiles)
    if len(values):
        ends = axis.at([values.min(), values.max()])
        ax.plot(ends, [y, y], color=BULK, linewidth=1.2, marker="|", markersize=7, zorder=1, label="whiskers")
    ax.fill_between([q1, q3], y - half, y + half, facecolor=_FILL, edgecolor=BULK, linewidth=1.2, zorder=2, label="box")
    ax.plot([median, median], [y - half, y + half], color=INK, linewidth=1.6, solid_capstyle="butt", label="median")
    if 0 < len(values) <= _MAX_DOTS:
        jitter = np.random.default_rng(0).uniform(-0.6, 0.6, len(values)) * half
        ax.plot(
            axis.at(values), y + jitter, "o", color=BULK, markersize=3.5, markeredgewidth=0, alpha=0.8, label="values"
        )


def _name_groups(canvas: Canvas, groups: IntArray, heights: FloatArray) -> None:
    ax, findings, keys = canvas.ax, canvas.findings, canvas.findings.column.keys
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    if keys is None:
        ax.set_yticks([])
        return
    names = []
    for group in groups:
        name = ", ".join(show(column.iloc[group]) for _, column in keys.items())
        name = name if len(name) <= _MAX_NAME else f"{name[: _MAX_NAME // 2]}…{name[-_MAX_NAME // 2 :]}"
        names.append(name + ("" if findings.limits.assessed[group] else " (not assessed)"))
    ax.set_yticks(heights, names, **AS_TEXT)
    for label, group in zip(ax.get_yticklabels(), groups, strict=True):
        label.set(color=INK if findings.flagged.counts[group] else MUTED)
    ax.set_ylabel(show(", ".join(map(str, keys.columns))), color=INK, fontsize=FONT_SIZE + 1, **AS_TEXT)
