"""Distance from the mean in standard deviations."""

import math
from dataclasses import dataclass

import numpy as np

from outlier_checks.limits import Limits
from outlier_checks.methods.base import ColumnMethod
from outlier_checks.parameters import number, whole_number
from outlier_checks.sample import Sample


@dataclass(frozen=True)
class ZScore(ColumnMethod):
    """Flags values more than `threshold` standard deviations from the mean.

    Args:
        threshold: The largest z-score that is still inside.
        ddof: The variance is divided by n - ddof.
    """

    name = "zscore"
    threshold: float = 3.0
    ddof: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(threshold=number("threshold", self.threshold), ddof=whole_number("ddof", self.ddof))

    @property
    def label(self) -> str:
        return f"z-score, threshold={self.threshold:g}"

    def limits(self, sample: Sample) -> Limits:
        mean, sd = sample.moments()
        sd = sd * np.sqrt(sample.size / (sample.size - self.ddof))
        # Sums round differently on each engine. The slack keeps a value that is exactly on a fence inside on all.
        reach = self.threshold * sd * (1 + 1e-13) + np.where(sd > 0, np.spacing(abs(mean)), 0)
        # Among n values z is at most sqrt((n - 1)(n - ddof) / n); this solves that for n.
        half = (1 + self.ddof + self.threshold * self.threshold) / 2
        needed = math.floor(min(half + math.sqrt(half * half - self.ddof), 2**62)) + 1
        return Limits(
            sample.size >= needed,
            f"a z-score cannot pass {self.threshold:g} among fewer than {needed:,} values",
            *self._sided(mean - reach, mean + reach),
            center=mean,
            levels={"mean": mean},
            figures={"sd": sd},
        )
