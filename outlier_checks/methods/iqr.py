"""Tukey's fences."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from outlier_checks.limits import Limits
from outlier_checks.methods.base import ColumnMethod
from outlier_checks.parameters import number, one_of
from outlier_checks.sample import Sample, interpolate

Quartiles = Literal["linear", "halves"]

_NO_SPREAD = "The middle half of the values is one number, so the IQR is 0 and every other value is flagged."


@dataclass(frozen=True)
class IQR(ColumnMethod):
    """Flags values more than `k` interquartile ranges below Q1 or above Q3.

    Args:
        k: How far the fences stand from the quartiles.
        quartiles: "linear" is NumPy's default. "halves" takes the medians of the lower and upper halves,
            without the middle value.
    """

    name = "iqr"
    k: float = 1.5
    quartiles: Quartiles = "linear"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(k=number("k", self.k, closed=True))
        one_of("quartiles", self.quartiles, ("linear", "halves"))

    @property
    def label(self) -> str:
        return f"IQR, k={self.k:g}"

    def limits(self, sample: Sample) -> Limits:
        if self.quartiles == "linear":
            q1, q3 = sample.quantiles(0.25, 0.75).T
            depth = (sample.size - 1) / 4
        else:
            depth = (sample.size // 2 - 1) / 2
            positions = np.column_stack([depth, sample.size - 1 - depth])
            values = sample.order(np.hstack([np.floor(positions), np.ceil(positions)]).astype(np.intp))
            q1, q3 = interpolate(values[:, :2], values[:, 2:], 0.5).T
        # In a tiny sample the extreme value is part of its own quartile, and drags the fence along.
        own_weight = np.maximum(1 - depth, 0)
        opposite_weight = np.where(sample.size == 2, 1 - own_weight, 0)
        assessed = own_weight + self.k * (own_weight - opposite_weight) < 1
        reach = 2 * self.k * (q3 / 2 - q1 / 2)
        return Limits(
            assessed & (sample.size > 1),
            f"too few values for any to lie outside IQR fences with k={self.k:g}",
            *self._sided(q1 - reach, q3 + reach),
            center=q1 / 2 + q3 / 2,
            levels={"q1": q1, "q3": q3},
            notes={_NO_SPREAD: q1 == q3},
        )
