"""Grubbs' test for one outlier in normal data."""

from dataclasses import dataclass

import numpy as np

from outlier_checks.methods.significance import Evidence, SignificanceTest, standardised
from outlier_checks.sample import Sample
from outlier_checks.units import FloatArray, IntArray


@dataclass(frozen=True)
class Grubbs(SignificanceTest):
    """Tests whether the value furthest from the mean is too far out for a normal sample of this size."""

    name = "grubbs"
    title = "Grubbs' test"

    def _examine(self, sample: Sample) -> Evidence:
        mean, sd = sample.moments()
        smallest, largest = (tail[:, 0] for tail in sample.tails(1))
        sd = sd * np.sqrt(sample.size / (sample.size - 1))
        statistic, suspects = self._more_extreme(
            -standardised(smallest, mean, sd), standardised(largest, mean, sd), smallest, largest
        )
        return Evidence(statistic, self._sides * one_sided_pvalue(statistic, sample.size), mean, lambda _: suspects)


def one_sided_pvalue(statistic: FloatArray, size: IntArray) -> FloatArray:
    """n times the tail of Student's t: exact for small p, an upper bound otherwise. May exceed 1."""
    from scipy.special import stdtr

    n = size.astype(float)
    t = statistic * np.sqrt(n * (n - 2) / np.maximum((n - 1) ** 2 - n * statistic**2, 0))
    return n * stdtr(n - 2, -t)
