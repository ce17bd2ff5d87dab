"""An axis that is linear across the bulk of the values and logarithmic beyond it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from outlier_checks.units import FloatArray

FARTHEST = 1e306
"""Larger values are drawn here, which leaves room to compute margins."""

_LINEAR_REACH = 1.0
"""In widths of the bulk: how far out a value may lie before its side is compressed."""
_ROOM_FOR_VALUES, _ROOM_FOR_FENCE = 0.42, 0.16
"""The length of a compressed side, as a share of the linear part's."""


@dataclass(frozen=True, eq=False)
class Scale:
    """Maps values to positions from 0 to 1, linearly between `knots`. `low` to `high` is the uncompressed part."""

    knots: FloatArray
    positions: FloatArray
    low: float
    high: float

    @classmethod
    def fit(
        cls, bulk: ArrayLike, values: ArrayLike, fences: ArrayLike = (), step: float = 1.0, margin: float = 0.04
    ) -> "Scale":
        """Keeps `bulk` readable and everything finite in view.

        `step` is the width to give a lone value, and `margin` the blank at each end as a share of the bulk's width.
        """
        values, fences = _finite(values), _finite(fences)
        bulk = _finite(bulk)
        everything = np.concatenate([bulk, values, fences])
        low, high = _core(bulk if len(bulk) else everything, everything, step)
        width = high - low
        low = everything[everything >= low - _LINEAR_REACH * width].min(initial=low)
        high = everything[everything <= high + _LINEAR_REACH * width].max(initial=high)
        width, observed = high - low, np.concatenate([bulk, values])
        down, down_at = _side(low - observed.min(initial=low), low - fences.min(initial=low), width, margin)
        up, up_at = _side(observed.max(initial=high) - high, fences.max(initial=high) - high, width, margin)
        positions = np.concatenate([-down_at[::-1], 1 + up_at])
        return cls(
            np.concatenate([low - down[::-1], high + up]),
            (positions - positions[0]) / (positions[-1] - positions[0]),
            float(low - down[0]),
            float(high + up[0]),
        )

    @classmethod
    def logarithmic(cls, values: ArrayLike) -> "Scale":
        """Logarithmic throughout, with every positive value in view."""
        finite = _finite(values)
        low, high = finite[finite > 0].min() / 1.3, finite.max() * 1.3
        knots = np.geomspace(low, high, int(4 * (np.log2(high) - np.log2(low))) + 2)
        return cls(knots, np.linspace(0, 1, len(knots)), knots[0], knots[-1])

    def position(self, values: ArrayLike) -> FloatArray:
        """An infinity lands on the edge."""
        return np.interp(np.clip(np.asarray(values, float), self.knots[0], self.knots[-1]), self.knots, self.positions)

    def value(self, positions: ArrayLike) -> FloatArray:
        return np.interp(np.asarray(positions, float), self.positions, self.knots)

    @property
    def compressed(self) -> list[tuple[float, float]]:
        """The compressed stretches, each from its inner end to its outer one."""
        sides = [(self.low, float(self.knots[0])), (self.high, float(self.knots[-1]))]
        return [(inner, outer) for inner, outer in sides if inner != outer]


def _finite(values: ArrayLike) -> FloatArray:
    array = np.asarray(values, float).ravel()
    return array[np.isfinite(array)].clip(-FARTHEST, FARTHEST)


def _core(bulk: FloatArray, everything: FloatArray, step: float) -> tuple[float, float]:
    """The stretch that holds nearly all of the bulk, whatever strays it has."""
    if not len(bulk):
        return 0.0, step
    low, q1, q3, high = np.quantile(bulk, [0.01, 0.25, 0.75, 0.99], method="nearest")
    if q3 > q1:
        near = bulk[(bulk >= max(low, q1 - 5 * (q3 - q1))) & (bulk <= min(high, q3 + 5 * (q3 - q1)))]
        low, high = near.min(), near.max()
    elif len(others := everything[everything != q1]):
        # Most values are one number, so the rest set the scale.
        typical = others[np.argsort(abs(others - q1))[(len(others) - 1) // 2]]
        low, high = min(q1, typical), max(q1, typical)
    else:
        half = max(step, abs(q1) * 1e-9) if abs(q1) >= 1 or q1 == 0 else abs(q1)
        low, high = q1 - half, q1 + half
    return float(low), float(max(high, low + 64 * np.spacing(abs(low)), low + 1e-280))


def _side(to_value: float, to_fence: float, width: float, blank: float) -> tuple[FloatArray, FloatArray]:
    """Knots on one side of the bulk: their distances from it, in values and in widths of the bulk."""
    margin, farthest = blank * width, max(to_value, to_fence)
    room = _ROOM_FOR_VALUES if to_value > 2 * margin else _ROOM_FOR_FENCE
    if farthest <= room * width:
        return np.array([farthest + margin]), np.array([(farthest + margin) / width])
    start = room * width
    doublings = np.log2(farthest - margin + start) - np.log2(start)
    distances = np.geomspace(start, farthest - margin + start, int(2 * doublings) + 2) - start + margin
    at = blank + np.linspace(0, room, len(distances))
    return np.append(distances, 1.5 * farthest), np.append(at, at[-1] + max(blank, 0.06))
