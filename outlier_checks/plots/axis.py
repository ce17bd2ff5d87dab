"""One axis of a plot: its scale, its ticks and its coordinates."""

import math
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator
from numpy.typing import ArrayLike

from outlier_checks.plots.ticks import Tick, round_values, short_number
from outlier_checks.plots.variable import Variable
from outlier_checks.reporting.colours import INK, SHADE
from outlier_checks.reporting.scale import Scale
from outlier_checks.units import DAY, FloatArray

AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
"""A name with dollar signs is not a formula."""
FONT_SIZE, LETTER = 9, 0.64 * 9
"""In points: the size of small text, and the width of one of its digits."""

_SAMPLE = 20_000


def sampled(values: FloatArray) -> FloatArray:
    """At most a few thousand of the values, always the same ones."""
    return values if len(values) <= _SAMPLE else values[np.random.default_rng(0).integers(len(values), size=_SAMPLE)]


def with_ends(values: FloatArray) -> FloatArray:
    """A sample of the finite values that includes the smallest and the largest."""
    is_finite = np.isfinite(values)
    finite = values if is_finite.all() else values[is_finite]
    return finite if len(finite) <= _SAMPLE else np.append(sampled(finite), [finite.min(), finite.max()])


class Axis:
    """A number is its own coordinate and a moment is matplotlib's date number, so that callers can draw on top."""

    def __init__(
        self,
        ax: Axes,
        direction: Literal["x", "y"],
        variable: Variable,
        bulk: FloatArray,
        others: FloatArray,
        fences: ArrayLike = (),
        is_log: bool = False,
    ) -> None:
        units = variable.units
        self.ax, self.direction, self.units = ax, direction, units
        step = {"number": 1.0, "duration": 1e6}.get(units.kind, DAY)
        margin = 0.125 if direction == "y" else 0.04  # A fence's label needs room beside its line.
        ends = with_ends(bulk), with_ends(others)
        scale = (
            Scale.logarithmic(np.concatenate([*ends, fences], axis=None))
            if is_log
            else Scale.fit(*ends, fences, step, margin)
        )
        self.scale = scale
        # A date number cannot tell microseconds apart.
        is_dated = units.kind in ("date", "datetime") and scale.high - scale.low > 1e4
        self._offset, self._unit = (float(np.sum(units.offset)), DAY) if is_dated else (0.0, 1)

        knots = self.at(scale.knots)
        if is_log:
            getattr(ax, f"set_{direction}scale")("log")
        elif scale.compressed:
            functions = (
                lambda at: np.interp(at, knots, scale.positions),
                lambda to: np.interp(to, scale.positions, knots),
            )
            getattr(ax, f"set_{direction}scale")("function", functions=functions)
        getattr(ax, f"set_{direction}lim")(knots[0], knots[-1])
        for stretch in scale.compressed:
            (ax.axvspan if direction == "x" else ax.axhspan)(*self.at(stretch), color=SHADE, linewidth=0, zorder=0)
        zone = "" if units.zone is None else f" ({units.zone})"
        getattr(ax, f"set_{direction}label")(variable.name + zone, color=INK, fontsize=FONT_SIZE + 1, **AS_TEXT)
        ticks = sorted(self._powers_of_ten() if is_log else self._round_values())
        axis = ax.xaxis if direction == "x" else ax.yaxis
        axis.set_minor_locator(NullLocator())
        axis.set_ticks(self.at([tick.value for tick in ticks]), [tick.label for tick in ticks], **AS_TEXT)

    def at(self, values: ArrayLike) -> FloatArray:
        """The coordinates of working values. An infinity lands on the edge."""
        return (np.clip(np.asarray(values, float), *self.scale.knots[[0, -1]]) + self._offset) / self._unit

    def _powers_of_ten(self) -> list[Tick]:
        ticks: list[Tick] = []
        for power in range(math.ceil(math.log10(self.scale.low)), math.floor(math.log10(self.scale.high)) + 1):
            tick = Tick(10.0**power, short_number(10.0**power))
            ticks += [tick] * (not ticks or self._apart(tick, ticks[-1]))
        return ticks

    def _round_values(self) -> list[Tick]:
        scale = self.scale
        candidates = (round_values(self.units, scale.low, scale.high, most) for most in range(8, 0, -1))
        ticks = next((ticks for ticks in candidates if all(self._apart(*pair) for pair in pairwise(ticks))), [])
        for inner, outer in scale.compressed:
            # From the far end inward, so that the size of the worst value can be read off.
            far, near = scale.position([outer, inner])
            for ends in pairwise(scale.value(np.linspace(far, near, 4))):
                options = [tick for most in (1, 2, 3) for tick in round_values(self.units, min(ends), max(ends), most)]
                ticks += [tick for tick in options if all(self._apart(tick, other) for other in ticks)][:1]
        return ticks

    def _apart(self, one: Tick, other: Tick) -> bool:
        lines = [tick.label.splitlines() for tick in (one, other)]
        if self.direction == "x":
            needed, length = sum(max(map(len, label)) for label in lines) * LETTER / 2 + 12, self.ax.bbox.width
        else:
            needed, length = sum(map(len, lines)) * FONT_SIZE / 2 + 7, self.ax.bbox.height
        return bool(np.ptp(self.scale.position([one.value, other.value])) * length * 72 / self.ax.figure.dpi >= needed)
