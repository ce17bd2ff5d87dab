"""Rosner's generalised extreme Studentized deviate test (1983, Technometrics 25(2))."""

from dataclasses import dataclass

import numpy as np

from outlier_checks.methods.grubbs import one_sided_pvalue
from outlier_checks.methods.significance import Evidence, SignificanceTest, Suspects
from outlier_checks.parameters import whole_number
from outlier_checks.sample import Sample
from outlier_checks.units import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class ESD(SignificanceTest):
    """Repeats Grubbs' test, removing the most extreme value each time, so that outliers cannot mask each other.

    Args:
        alpha: The significance level of the whole procedure.
        max_outliers: How many values to try. Fewer than half of a sample ever are.
    """

    name = "esd"
    title = "ESD test"
    max_outliers: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(max_outliers=whole_number("max_outliers", self.max_outliers, 1))

    def _examine(self, sample: Sample) -> Evidence:
        core_mean, core_sd = sample.moments(trim=self.max_outliers)
        size = sample.size
        steps = np.clip((size - 1) // 2, 0, self.max_outliers)
        width = int(steps.max(initial=1))
        low, high = sample.tails(width)
        tried = np.arange(width) < steps[:, None]
        remaining = size[:, None] - np.arange(width)

        # Sums run from the core outward: taking a huge outlier off a total would cancel the rest away.
        # Halved deviations cannot overflow.
        deviations = [np.where(tried, tail / 2 - core_mean[:, None] / 2, 0.0) for tail in (low, high)]
        core = core_sd / 2 * np.sqrt((size - 2 * steps) / size)
        took_high, statistics, removed = self._peel(deviations, core, size, remaining)
        values = np.where(took_high, np.take_along_axis(high, removed, 1), np.take_along_axis(low, removed, 1))
        pvalues = np.where(tried, self._sides * one_sided_pvalue(statistics, remaining), np.inf)

        def suspects(level: FloatArray) -> Suspects:
            significant = pvalues < level[:, None]
            through_last = np.logical_or.accumulate(significant[:, ::-1], axis=1)[:, ::-1]
            return Suspects(
                np.where(through_last & ~took_high, values, -np.inf).max(axis=1),
                np.where(through_last & took_high, values, np.inf).min(axis=1),
            )

        figures = {
            "statistics": np.where(tried, statistics, np.nan),
            "critical_values": np.where(tried, self._critical_values(remaining), np.nan),
        }
        decisive = np.take_along_axis(statistics, pvalues.argmin(axis=1)[:, None], 1)[:, 0]
        pvalue = pvalues.min(axis=1) * _repeat_penalty(remaining, tried, self._sides)
        return Evidence(decisive, pvalue, core_mean, suspects, figures)

    def _peel(
        self, deviations: list[FloatArray], core: FloatArray, size: IntArray, remaining: IntArray
    ) -> tuple[BoolArray, FloatArray, IntArray]:
        """For each step: whether the high end went, its statistic, and how many had gone from that end before."""
        low, high = deviations
        groups, n = np.arange(len(size)), size[:, None]
        low_sum, high_sum = (np.cumsum(side[:, ::-1] / n, axis=1)[:, ::-1] for side in deviations)
        low_rms, high_rms = (
            np.hypot.accumulate(abs(side[:, ::-1]) / np.sqrt(n), axis=1)[:, ::-1] for side in deviations
        )
        share = n / remaining
        took_high = np.full(low.shape, self.side == "upper")
        if self.side == "both":
            highs = np.zeros(len(size), np.intp)
            for step in range(low.shape[1]):
                at_low, at_high = (groups, step - highs), (groups, highs)
                mean = (low_sum[at_low] + high_sum[at_high]) * share[:, step]
                took_high[:, step] = high[at_high] - mean >= mean - low[at_low]
                highs = highs + took_high[:, step]
        highs_gone = np.cumsum(took_high, axis=1) - took_high
        lows_gone = np.arange(low.shape[1]) - highs_gone
        lows, highs_left = (groups[:, None], lows_gone), (groups[:, None], highs_gone)
        mean = (low_sum[lows] + high_sum[highs_left]) * share
        rms = np.hypot(np.hypot(low_rms[lows], high_rms[highs_left]), core[:, None]) * np.sqrt(share)
        sd = rms * np.sqrt((1 - (mean / rms) ** 2) * remaining / (remaining - 1))
        distance = np.where(took_high, high[highs_left] - mean, mean - low[lows])
        return took_high, np.where(sd > 0, distance / sd, 0.0), np.where(took_high, highs_gone, lows_gone)

    def _critical_values(self, remaining: IntArray) -> FloatArray:
        from scipy.special import stdtrit

        sizes, inverse = np.unique(remaining, return_inverse=True)
        n = sizes.astype(float)
        t = -stdtrit(n - 2, self.alpha / (self._sides * n))
        return ((n - 1) * t / np.sqrt((n - 2 + t**2) * n))[inverse].reshape(remaining.shape)


def _repeat_penalty(remaining: IntArray, tried: BoolArray, sides: int) -> FloatArray:
    """The factor by which the later steps raise the rejection rate on normal data above that of Grubbs' test.

    Rosner's critical values assume it is 1, but it is about 2 for 15 values or fewer. The curve is fitted to
    simulations at alpha = 0.05; tests/core/test_error_rates.py checks it.
    """
    left, step = remaining[:, 1:], np.arange(1, remaining.shape[1])
    extra = 6.2 / left**1.23 * np.exp(-0.068 * left * np.log(step)) * (1 if sides == 2 else 0.75 * step**-0.4)
    return 1 + np.where(tried[:, 1:], extra, 0).sum(axis=1)
