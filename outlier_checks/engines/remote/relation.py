"""The relational primitives that an engine supplies. A new engine is one subclass of `Relation`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.units import IntArray, Kind

Expr = Any
"""An engine's own expression. It has arithmetic, comparisons, `&` and `|`, and is not tied to one relation."""

Function = Literal["abs", "ln", "floor", "least", "greatest", "coalesce", "min", "max", "count", "avg", "var_pop"]
Cast = Literal["float", "text", "whole"]
"""To float64, to text, or to a whole number of up to 38 digits."""


@dataclass(frozen=True)
class Field:
    """What a column holds.

    Attributes:
        unusable: What it is, such as "text", if not numbers, dates or durations.
        storage: "exact" for integers, decimals and time, which may have more digits than float64.
        fits_int64: Such a column is quicker to group by.
        copies: How many columns answer to its name.
    """

    kind: Kind = "number"
    storage: Literal["float32", "float64", "exact"] = "exact"
    unusable: str | None = None
    fits_int64: bool = False
    is_zoned: bool = False
    copies: int = 1


TEXT, BOOLEAN, INTEGER = Field(unusable="text"), Field(unusable="boolean"), Field(fits_int64=True)
ZONED = Field("datetime", is_zoned=True)


class Relation(ABC):
    """An immutable query. Only `fields`, `zone` and `collect` may reach the engine."""

    has_far_dates = True
    """Whether to look out for dates beyond Python's years 1 to 9999, which takes `microseconds`."""

    def __init__(self, native: Any) -> None:
        self.native = native

    def wrap(self, native: Any) -> Self:
        """Another query on the same engine."""
        return type(self)(native)

    @abstractmethod
    def fields(self) -> dict[str, Field]: ...

    @abstractmethod
    def zone(self, name: str) -> str:
        """The time zone in which a zoned column is shown."""

    @abstractmethod
    def microseconds(self, name: str, kind: Kind) -> Expr:
        """A time column as an exact number of microseconds, counted from 1970 UTC unless it is a duration."""

    def nanoseconds(self, name: str) -> Expr | None:
        """What `microseconds` leaves over, if the column can be that fine."""
        return None

    def as_float(self, name: str) -> Expr:
        """A column of numbers as the nearest float64."""
        return self.cast(self.column(name), "float")

    def spelled(self, name: str) -> Expr:
        """A column as text that differs wherever its values do, even if its collation ignores case or accents."""
        return self.cast(self.column(name), "text")

    @abstractmethod
    def column(self, name: str) -> Expr: ...

    @abstractmethod
    def literal(self, value: float | str | bool | None) -> Expr:
        """A float must arrive as the same float64, infinities included."""

    @abstractmethod
    def cast(self, value: Expr, to: Cast) -> Expr: ...

    @abstractmethod
    def call(self, function: Function, *arguments: Expr) -> Expr:
        """The SQL function of that name."""

    @abstractmethod
    def case(self, branches: Sequence[tuple[Expr, Expr]], otherwise: Expr) -> Expr:
        """The value of the first branch whose condition holds."""

    @abstractmethod
    def select(self, columns: Mapping[str, Expr]) -> Self: ...

    @abstractmethod
    def where(self, condition: Expr) -> Self: ...

    @abstractmethod
    def aggregate(self, by: Sequence[str], measures: Mapping[str, Expr]) -> Self:
        """The `by` columns and the measures. Without `by` there is one row."""

    @abstractmethod
    def pick(self, cells: IntArray, places: IntArray) -> Self:
        """From rows of "cell" and "value": the "value" at each place, from 0, in its cell's ascending order.

        The column "entry" says which of `cells` and `places` a row answers.
        """

    @abstractmethod
    def largest(self, count: int, by: Sequence[str]) -> Self:
        """The first rows in descending order. With no `by`, any rows."""

    @abstractmethod
    def join(self, lookup: Mapping[str, NDArray[Any]], on: Mapping[str, Expr], keep_unmatched: bool = False) -> Self:
        """Adds the columns of a small table from the client, where its `on` columns equal these expressions.

        Its columns are int64, float64 or text, without nulls, and their names are not in use.
        """

    @abstractmethod
    def collect(self) -> MemoryTable:
        """Runs the query."""


class WindowedRelation(Relation):
    """Picks values by numbering the rows of each cell."""

    @abstractmethod
    def ranked(self, within: str, by: str, name: str) -> Self:
        """Adds each row's place, from 0, in ascending order of `by` among the rows that share `within`."""

    def pick(self, cells: IntArray, places: IntArray) -> Self:
        wanted = {"its_cell": cells, "its_place": places, "entry": np.arange(len(cells))}
        rows = self.ranked("cell", "value", "place")
        rows = rows.join(wanted, {"its_cell": self.column("cell"), "its_place": self.column("place")})
        return rows.select({name: self.column(name) for name in ("entry", "value")})
