"""The default method."""

from dataclasses import dataclass

import numpy as np

from outlier_checks.limits import Limits
from outlier_checks.methods.auto.gaps import gap_fences
from outlier_checks.methods.auto.mixture import mixture_fences
from outlier_checks.methods.auto.outline import Outline
from outlier_checks.methods.auto.sign import sign_fence
from outlier_checks.methods.base import ColumnMethod
from outlier_checks.parameters import number
from outlier_checks.sample import Sample

_LEAST_VALUES = 8


@dataclass(frozen=True)
class Auto(ColumnMethod):
    """Flags values that do not belong with the rest, whatever the column's shape.

    Those are values cut off by a wide gap, a stray negative among positives, and a share of rows in another unit.
    Skew, heavy tails, many zeros and several modes pass.

    Args:
        sensitivity: Above 1 the fences move in, below 1 they move out. Raising it never clears a flagged value.
    """

    name = "auto"
    sensitivity: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(sensitivity=number("sensitivity", self.sensitivity))

    @property
    def label(self) -> str:
        return "auto" if self.sensitivity == 1 else f"auto, sensitivity={self.sensitivity:g}"

    def limits(self, sample: Sample) -> Limits:
        outline = Outline.of(sample)
        gap = gap_fences(sample, outline, self.sensitivity)
        mixture = mixture_fences(sample, outline, self.sensitivity)
        lower = np.fmax(np.fmax(gap[:, 0], mixture[:, 0]), sign_fence(sample, outline, self.sensitivity))
        upper = np.fmin(gap[:, 1], mixture[:, 1])
        return Limits(
            outline.size >= _LEAST_VALUES,
            f"auto needs at least {_LEAST_VALUES} values",
            *self._sided(lower, upper),
            center=outline.median,
            levels={"median": outline.median},
        )
