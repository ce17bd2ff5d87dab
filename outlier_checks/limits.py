"""What a method answers: limits with their evidence, or scored rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outlier_checks.units import BoolArray, FloatArray, IntArray

LARGEST = float(np.finfo(float).max)


class Cuts(NamedTuple):
    """What an engine needs to find outliers: values below `lower` or above `upper`, per group.

    Both are finite, so an infinity is always outside. The worst rows have the largest `severity`.
    """

    lower: FloatArray
    upper: FloatArray
    scale: FloatArray

    def severity(self, values: FloatArray, groups: IntArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return np.maximum(self.lower[groups] - values, values - self.upper[groups]) / self.scale[groups]


@dataclass(frozen=True, eq=False)
class Limits:
    """A method's answer, in working values, with one entry per group in every array.

    Attributes:
        assessed: Whether the method could have flagged anything.
        reason: Why not, where it could not.
        lower: Values below it are outliers; -inf where that side is open. Likewise `upper`.
        center: The typical value, against which a failure is explained.
        fences: The limits to show, if they differ from `lower` and `upper`. Infinite ones are not shown.
        finding: Completes "3 of 90 values are ...", in place of the fences.
        levels: Evidence in the column's units, such as the quartiles.
        figures: Other evidence. `statistic` and `pvalue` are the conventional names.
        notes: Sentences to add to a failure, each with the groups it applies to.
    """

    assessed: BoolArray
    reason: str
    lower: FloatArray
    upper: FloatArray
    center: FloatArray | None = None
    fences: tuple[FloatArray, FloatArray] | None = None
    finding: str | None = None
    levels: Mapping[str, FloatArray] = field(default_factory=dict)
    figures: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    notes: Mapping[str, BoolArray] = field(default_factory=dict)

    @classmethod
    def open(cls, assessed: BoolArray, reason: str, **evidence: Any) -> "Limits":
        """Limits without fences, for a method that scores rows."""
        return cls(assessed, reason, np.full(len(assessed), -np.inf), np.full(len(assessed), np.inf), **evidence)

    def of_group(self, group: int) -> "Limits":
        """One group's limits, as if it had been judged alone."""
        only = slice(group, group + 1)
        arrays: list[Mapping[str, Any]] = [self.levels, self.figures, self.notes]
        return Limits(
            self.assessed[only],
            self.reason,
            self.lower[only],
            self.upper[only],
            None if self.center is None else self.center[only],
            self.fences and (self.fences[0][only], self.fences[1][only]),
            self.finding,
            *({name: array[only] for name, array in named.items()} for named in arrays),
        )

    def shown(self) -> tuple[FloatArray, FloatArray]:
        """The fences to report; infinite where there is none."""
        lower, upper = self.fences or (self.lower, self.upper)
        return np.where(self.assessed, lower, -np.inf), np.where(self.assessed, upper, np.inf)

    @cached_property
    def cuts(self) -> Cuts:
        lower = np.minimum(np.fmax(np.where(self.assessed, self.lower, -LARGEST), -LARGEST), LARGEST)
        upper = np.maximum(np.fmin(np.where(self.assessed, self.upper, LARGEST), LARGEST), -LARGEST)
        scale = np.ones(len(lower))
        if len(lower) > 1 and self.center is not None:
            # Groups differ in spread, so their outliers are ranked by each group's own reach.
            with np.errstate(over="ignore", invalid="ignore"):
                down, up = self.center - lower, upper - self.center
            reach = np.maximum(np.where(lower > -LARGEST, down, 0), np.where(upper < LARGEST, up, 0))
            scale = np.where((reach > 0) & np.isfinite(reach), reach, 1.0)
        return Cuts(lower, upper, scale)


@dataclass(frozen=True, eq=False)
class Scores:
    """A row method's answer. Every array but those in `limits` has one entry per row that it was given.

    Attributes:
        limits: Which groups were assessed, the wording and the evidence per group.
        flagged: The outliers.
        score: Larger is worse.
        expected: What the first column should have been, in working values, with its `lower` and `upper` fences.
        explain: A few words on why the row at a position was flagged, if `expected` does not say it.
    """

    limits: Limits
    flagged: BoolArray
    score: FloatArray
    expected: FloatArray | None = None
    lower: FloatArray | None = None
    upper: FloatArray | None = None
    explain: Callable[[int], str] | None = None
