"""What the statistical tests share: picking a side, Holm's correction over groups, and flagging suspects."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from outlier_checks.limits import Limits
from outlier_checks.methods.base import ColumnMethod
from outlier_checks.parameters import number
from outlier_checks.sample import Sample
from outlier_checks.units import BoolArray, FloatArray, IntArray

TIE = 1e-12
"""Statistics this close count as equal, since sums round differently on each engine."""


class Suspects(NamedTuple):
    """The innermost suspect on each side, per group; infinite where a side has none."""

    low: FloatArray
    high: FloatArray


@dataclass(frozen=True, eq=False)
class Evidence:
    """One test per group. `suspects` takes the significance level that each group was held to."""

    statistic: FloatArray
    pvalue: FloatArray
    center: FloatArray
    suspects: Callable[[FloatArray], Suspects]
    figures: Mapping[str, FloatArray] = field(default_factory=dict)


@dataclass(frozen=True)
class SignificanceTest(ColumnMethod):
    """Fails when p < `alpha`. With groups, `alpha` holds for all of them together."""

    is_test = True
    title: ClassVar[str]
    alpha: float = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(alpha=number("alpha", self.alpha, 0, 1))

    @property
    def label(self) -> str:
        return f"{self.title}, alpha={self.alpha:g}"

    @property
    def _sides(self) -> int:
        return 2 if self.side == "both" else 1

    @abstractmethod
    def _examine(self, sample: Sample) -> Evidence: ...

    @property
    def _least_size(self) -> int:
        return 3

    def _can_reject(self, size: IntArray) -> BoolArray:
        return size >= self._least_size

    def _more_extreme(
        self, low_statistic: FloatArray, high_statistic: FloatArray, smallest: FloatArray, largest: FloatArray
    ) -> tuple[FloatArray, Suspects]:
        """The larger statistic among the watched sides, with the value behind it; both values if they tie."""
        unwatched = np.zeros(len(smallest))
        low_statistic = unwatched if self.side == "upper" else low_statistic
        high_statistic = unwatched if self.side == "lower" else high_statistic
        statistic = np.maximum(low_statistic, high_statistic)
        tied = statistic * (1 - TIE)
        return statistic, Suspects(
            np.where((low_statistic >= tied) & (statistic > 0), smallest, -np.inf),
            np.where((high_statistic >= tied) & (statistic > 0), largest, np.inf),
        )

    def limits(self, sample: Sample) -> Limits:
        evidence = self._examine(sample)
        defined, assessed = sample.size >= self._least_size, self._can_reject(sample.size)
        reason = f"{self.title} needs at least {self._least_size} values"
        if (defined & ~assessed).any():
            reason = f"too few values for the {self.title} to reach p below alpha"
        adjusted, tests_left = holm(np.minimum(evidence.pvalue, 1), assessed)
        rejected = adjusted < self.alpha
        if len(defined) == 1 and defined[0]:
            adjusted = np.minimum(evidence.pvalue, 1)
        low, high = evidence.suspects(self.alpha / tests_left)
        no_fence = np.full(len(assessed), np.inf)
        return Limits(
            assessed,
            reason,
            np.where(rejected, np.nextafter(low, np.inf), -np.inf),
            np.where(rejected, np.nextafter(high, -np.inf), np.inf),
            center=evidence.center,
            fences=(-no_fence, no_fence),
            finding="too extreme",
            figures={"statistic": np.where(defined, evidence.statistic, np.nan), "pvalue": adjusted}
            | dict(evidence.figures),
        )


def holm(pvalues: FloatArray, assessed: BoolArray) -> tuple[FloatArray, FloatArray]:
    """Holm's adjusted p-values, NaN where not assessed, and the factor by which each was multiplied."""
    groups = np.flatnonzero(assessed)
    groups = groups[np.argsort(pvalues[groups])]
    ascending = pvalues[groups]
    factors = np.ones(len(pvalues))
    # Tied p-values share a factor, so that the order of the groups cannot matter.
    factors[groups] = len(groups) - np.searchsorted(ascending, ascending)
    adjusted = np.full(len(pvalues), np.nan)
    adjusted[groups] = np.minimum(np.maximum.accumulate(ascending * factors[groups]), 1)
    return adjusted, factors


def standardised(value: FloatArray, mean: FloatArray, sd: FloatArray | float) -> FloatArray:
    """(value - mean) / sd without overflow; 0 where there is no spread."""
    return np.where(sd > 0, (value / 2 - mean / 2) / sd * 2, 0.0)
