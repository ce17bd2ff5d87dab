"""The default method."""

from dataclasses import dataclass

import numpy as np

from outlier_checks.limits import Limits
from outlier_checks.methods.base import ColumnMethod
from outlier_checks.parameters import number
from outlier_checks.sample import Sample


@dataclass(frozen=True)
class Auto(ColumnMethod):
    """Flags values that are cut off from the rest by a wide empty gap."""

    name = "auto"
    sensitivity: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(sensitivity=number("sensitivity", self.sensitivity))

    @property
    def label(self) -> str:
        return "auto"

    def limits(self, sample: Sample) -> Limits:
        q1, median, q3 = sample.quantiles(0.25, 0.5, 0.75).T
        low, high = (tail[:, 0] for tail in sample.tails(1))
        ratio = 2 + (1 + 30 / np.sqrt(sample.size)) / self.sensitivity
        start = np.where(q3 > q1, q3 - q1, np.inf)
        gaps = sample.gaps(median, start, 2)
        center = median[gaps.group]
        inner = np.maximum(abs(gaps.inner - center), start[gaps.group])
        wide = abs(gaps.outer - center) > ratio[gaps.group] * inner
        down, up = np.maximum(median - low, start), np.maximum(high - median, start)
        for reach, side in ((down, wide & (gaps.outer < center)), (up, wide & (gaps.outer > center))):
            np.minimum.at(reach, gaps.group[side], inner[side])
        fences = self._sided(median - ratio * down, median + ratio * up)
        return Limits(sample.size >= 8, "auto needs at least 8 values", *fences, center=median)
