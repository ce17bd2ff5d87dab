"""The values against row order, time or another column, with what a method expected of them."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from outlier_checks import wording
from outlier_checks.methods import RowMethod
from outlier_checks.plots.axis import Axis
from outlier_checks.plots.canvas import Canvas
from outlier_checks.plots.thinning import one_per_cell, thinned
from outlier_checks.plots.variable import Variable, group_codes
from outlier_checks.plots.versus import paired
from outlier_checks.reporting.colours import BULK, FENCE, INK, OUTLIER
from outlier_checks.units import FloatArray, IntArray

_MAX_FITS, _LINE_POINTS = 4, 1_500
_SHADES = ((1, "#86abd1"), (4, "#6495c4"), (32, BULK), (256, "#2f5d8c"))
"""The colour of a dot that stands for at least so many rows."""


def draw(canvas: Canvas, x: Hashable) -> None:
    ax, findings = canvas.ax, canvas.findings
    against, variable, follows_fit = paired(canvas.detection, x)
    if unplaced := np.count_nonzero(np.isnan(against.outliers)):
        canvas.notes.append(f"left edge: {unplaced:,} with no {against.name}")
        against = replace(against, outliers=np.where(np.isnan(against.outliers), -np.inf, against.outliers))
    shown = np.isfinite(against.rows) & canvas.is_ordinary(variable)
    xs, ys = against.rows[shown], variable.rows[shown]

    expected = None if findings.scored is None else findings.scored.scores.expected
    has_one_pair = expected is None and len(np.unique(variable.lower)) == len(np.unique(variable.upper)) == 1
    crossed = _crossed_fences(canvas, variable)
    across = Axis(ax, "x", against, xs, against.outliers)
    up = Axis(
        ax, "y", variable, ys, variable.outliers, [variable.lower[0], variable.upper[0]] if has_one_pair else crossed
    )
    _values(canvas, across, xs, up, ys)

    labelled = across.at(against.outliers[canvas.worst])
    if expected is not None:
        usual = findings.per_outlier(expected) + variable.shift[findings.flagged.groups]
        ends = up.at(usual[canvas.worst]), up.at(variable.outliers[canvas.worst])
        ax.vlines(labelled, *ends, color=OUTLIER, linewidth=0.9, alpha=0.6, zorder=4)
    if has_one_pair:
        canvas.fences(up, variable)
    elif follows_fit and len(groups := _groups_to_fit(canvas)):
        _fits(canvas, groups, across, against, up, variable)
    elif np.isfinite(crossed).any():
        ax.plot(labelled, up.at(crossed), "_", color=FENCE, markersize=14, markeredgewidth=2, zorder=4, label="fences")
        canvas.notes.append("dashes: the worst outliers' fences")

    visible, _ = thinned(across.scale, against.outliers, up.scale, variable.outliers)
    canvas.outliers(across, against.outliers, up, variable.outliers, visible)


def _values(canvas: Canvas, across: Axis, xs: FloatArray, up: Axis, ys: FloatArray) -> None:
    chosen, counts = thinned(across.scale, xs, up.scale, ys)
    shade = np.digitize(counts, [least for least, _ in _SHADES]) - 1
    size = 5.5 if len(xs) <= 100 else 3.5 if len(xs) <= 2_000 else 2.6
    for index in np.unique(shade):
        own = chosen[shade == index]
        look = {"color": _SHADES[index][1]} if len(chosen) != len(xs) else {"color": BULK, "alpha": 0.6}
        canvas.ax.plot(
            across.at(xs[own]), up.at(ys[own]), "o", markersize=size, markeredgewidth=0, label="values", **look
        )


def _crossed_fences(canvas: Canvas, variable: Variable) -> FloatArray:
    """The fence that each labelled outlier is beyond; NaN if it has none."""
    groups = canvas.findings.flagged.groups[canvas.worst]
    lower, upper = variable.lower[groups], variable.upper[groups]
    if canvas.findings.scored is not None and canvas.findings.scored.scores.expected is not None:
        lower, upper = (fence[canvas.worst] + variable.shift[groups] for fence in canvas.findings.fences)
    fences = np.where(variable.outliers[canvas.worst] > upper, upper, lower)
    return np.where(np.isfinite(fences), fences, np.nan)


def _groups_to_fit(canvas: Canvas) -> IntArray:
    """Few enough that their lines hide neither each other nor the values."""
    findings, method = canvas.findings, canvas.findings.method
    is_series = isinstance(method, RowMethod) and bool(method.ordering())
    groups = np.flatnonzero(findings.limits.assessed)
    if len(groups) > (1 if is_series else _MAX_FITS):
        groups = np.append(findings.flagged.groups[canvas.worst], groups)[:1]
    return groups[findings.size[groups] <= _LINE_POINTS] if is_series else groups


def _fits(canvas: Canvas, groups: IntArray, across: Axis, against: Variable, up: Axis, variable: Variable) -> None:
    """The expected values as a line between their fences."""
    ax, findings = canvas.ax, canvas.findings
    assert findings.scored is not None
    scores, positions = findings.scored
    assert scores.expected is not None
    is_one_of_many = len(groups) == 1 < len(findings.size)
    canvas.notes.append("line: expected" + f" for {wording.group_name(findings, groups[0])}" * is_one_of_many)
    codes = group_codes(findings)[positions]
    for group in groups:
        own = np.flatnonzero((codes == group) & np.isfinite(scores.expected))
        own = own[one_per_cell(across.scale, against.rows[positions[own]], 2 * _LINE_POINTS)]
        xs, shift = across.at(against.rows[positions[own]]), variable.shift[group]
        ax.plot(xs, up.at(scores.expected[own] + shift), color=INK, linewidth=1, zorder=4, label="expected")
        if scores.lower is not None and scores.upper is not None:
            band = up.at(scores.lower[own] + shift), up.at(scores.upper[own] + shift)
            ax.fill_between(xs, *band, color=FENCE, alpha=0.14, linewidth=0, zorder=1, label="fences")
    if scores.lower is not None:
        canvas.notes.append("band: fences")
