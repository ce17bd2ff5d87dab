"""What every method has in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal

import numpy as np

from outlier_checks.limits import Limits, Scores
from outlier_checks.parameters import Code, one_of
from outlier_checks.sample import Rows, Sample
from outlier_checks.units import FloatArray

Side = Literal["both", "lower", "upper"]


@dataclass(frozen=True)
class Method(ABC):
    """A way to tell outliers: an immutable value, checked when built."""

    name: ClassVar[str]
    is_test: ClassVar[bool] = False
    """A test passes or fails by its p-value, so it takes no tolerance."""
    needs_column: ClassVar[bool] = True
    """False if the method names all of its columns itself."""

    @property
    @abstractmethod
    def label(self) -> str:
        """How a message names the method, such as "IQR, k=1.5"."""

    def parameters(self) -> dict[str, Any]:
        """The settings as plain values, from which the constructor builds an equal method."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}

    def scope(
        self, groupby: tuple[Hashable, ...], exclude: tuple[Code, ...]
    ) -> tuple[tuple[Hashable, ...], tuple[Code, ...]]:
        """The grouping and codes to use, given the caller's."""
        return groupby, exclude

    def default_columns(self, usable: Sequence[Hashable]) -> Sequence[Hashable]:
        """The columns to judge when the caller names none, given those of a usable type."""
        return usable

    def _store(self, **checked: Any) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True)
class ColumnMethod(Method):
    """Judges one column by limits, so it runs on every engine."""

    side: Side = field(default="both", kw_only=True)

    def __post_init__(self) -> None:
        one_of("side", self.side, ("both", "lower", "upper"))

    @abstractmethod
    def limits(self, sample: Sample) -> Limits:
        """Runs with NumPy's floating-point warnings off: an empty group simply yields NaN."""

    def _sided(self, lower: FloatArray, upper: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The fences, with the unwatched side left open."""
        return (
            np.full_like(lower, -np.inf) if self.side == "upper" else lower,
            np.full_like(upper, np.inf) if self.side == "lower" else upper,
        )


@dataclass(frozen=True)
class RowMethod(Method):
    """Scores whole rows, in memory."""

    @abstractmethod
    def inputs(self, column: Hashable) -> tuple[Hashable, ...]:
        """The columns whose values it scores, the judged one first."""

    def ordering(self) -> tuple[Hashable, ...]:
        """The columns that put the rows in order, if order matters."""
        return ()

    @abstractmethod
    def score(self, rows: Rows) -> Scores:
        """Runs with NumPy's floating-point warnings off."""
