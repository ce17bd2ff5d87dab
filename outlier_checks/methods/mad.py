"""The modified z-score of Iglewicz and Hoaglin."""

from dataclasses import dataclass

import numpy as np

from outlier_checks.limits import Limits
from outlier_checks.methods.base import ColumnMethod
from outlier_checks.parameters import number
from outlier_checks.sample import Sample

# Each turns its deviation into the standard deviation of normal data.
MEDIAN_DEVIATION_TO_SD = 1.482602218505602
MEAN_DEVIATION_TO_SD = 1.253314

_NO_SPREAD = "Over half of the values are equal, so the MAD is 0 and the mean deviation sets the scale."


@dataclass(frozen=True)
class MAD(ColumnMethod):
    """Flags values more than `threshold` robust standard deviations from the median.

    The robust standard deviation is 1.4826 times the median absolute deviation or, where that is 0,
    1.253314 times the mean absolute deviation from the median.
    """

    name = "mad"
    threshold: float = 3.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(threshold=number("threshold", self.threshold))

    @property
    def label(self) -> str:
        return f"MAD, threshold={self.threshold:g}"

    def limits(self, sample: Sample) -> Limits:
        median = sample.quantiles(0.5)[:, 0]
        mad = sample.median_distance(median)
        scale = MEDIAN_DEVIATION_TO_SD * mad
        assessed = sample.size >= 3
        reason = "MAD needs at least 3 values"
        if (mad == 0).any():
            scale = np.where(mad == 0, MEAN_DEVIATION_TO_SD * sample.mean_distance(median), scale)
            # A lone value is n mean deviations out, however large it is.
            capped = assessed & (mad == 0) & (scale > 0) & (sample.size <= self.threshold * MEAN_DEVIATION_TO_SD)
            if capped.any():
                assessed &= ~capped
                reason += f", and over {self.threshold * MEAN_DEVIATION_TO_SD:.3g} when most of them are equal"
        return Limits(
            assessed,
            reason,
            *self._sided(median - self.threshold * scale, median + self.threshold * scale),
            center=median,
            levels={"median": median},
            figures={"mad": mad},
            notes={_NO_SPREAD: mad == 0},
        )
