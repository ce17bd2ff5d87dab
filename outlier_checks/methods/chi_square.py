"""The chi-square test for one outlier."""

from dataclasses import dataclass

import numpy as np

from outlier_checks.methods.significance import Evidence, SignificanceTest, standardised
from outlier_checks.parameters import number
from outlier_checks.sample import Sample
from outlier_checks.units import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class ChiSquare(SignificanceTest):
    """Tests (x - mean)^2 / variance of the most extreme value, allowing for its being the most extreme of n.

    Args:
        alpha: The significance level.
        variance: The known variance (in squared microseconds for time), or None to use the sample's.
    """

    name = "chi_square"
    title = "chi-square test"
    variance: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.variance is not None:
            self._store(variance=number("variance", self.variance))

    def _examine(self, sample: Sample) -> Evidence:
        mean, sd = sample.moments()
        smallest, largest = (tail[:, 0] for tail in sample.tails(1))
        scale = sd * np.sqrt(sample.size / (sample.size - 1)) if self.variance is None else self.variance**0.5
        z, suspects = self._more_extreme(
            -standardised(smallest, mean, scale), standardised(largest, mean, scale), smallest, largest
        )
        figures = {"uncorrected_pvalue": 2 * _normal_tail(z)}
        return Evidence(z**2, self._sides * sample.size * _normal_tail(z), mean, lambda _: suspects, figures)

    @property
    def _least_size(self) -> int:
        return 3 if self.variance is None else 2

    def _can_reject(self, size: IntArray) -> BoolArray:
        if self.variance is not None:
            return super()._can_reject(size)
        # With the sample's own variance the statistic is at most (n - 1)^2 / n, which puts a floor under p.
        floor = np.where(size >= 3, self._sides * size * _normal_tail((size - 1) / np.sqrt(size)), np.inf)
        # Keep as many groups as can still reach alpha once it is shared among them.
        ascending = np.sort(floor)
        reachable = ascending[np.searchsorted(ascending, ascending, side="right") * ascending < self.alpha]
        return floor <= reachable.max(initial=-1)


def _normal_tail(z: FloatArray) -> FloatArray:
    from scipy.special import ndtr

    return ndtr(-z)
