"""Fences at fixed quantiles."""

from dataclasses import dataclass

from outlier_checks.errors import ParameterError
from outlier_checks.limits import Limits
from outlier_checks.methods.base import ColumnMethod
from outlier_checks.parameters import number
from outlier_checks.sample import Sample


@dataclass(frozen=True)
class Percentile(ColumnMethod):
    """Flags values outside two quantiles, given as fractions. It nearly always flags, so it serves capping."""

    name = "percentile"
    lower: float = 0.1
    upper: float = 0.9

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(
            lower=number("lower", self.lower, 0, 1, closed=True), upper=number("upper", self.upper, 0, 1, closed=True)
        )
        if self.lower >= self.upper:
            raise ParameterError(f"lower ({self.lower:g}) must be below upper ({self.upper:g})")

    @property
    def label(self) -> str:
        return f"percentiles {100 * self.lower:g} and {100 * self.upper:g}"

    def limits(self, sample: Sample) -> Limits:
        lower, upper = sample.quantiles(self.lower, self.upper).T
        return Limits(
            sample.size >= 2,
            "percentiles need at least 2 values",
            *self._sided(lower, upper),
            center=lower / 2 + upper / 2,
        )
