"""What an engine provides. It answers a Sample's requests and finds the rows outside given cuts."""

import difflib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outlier_checks.errors import DataError
from outlier_checks.limits import Cuts, Limits
from outlier_checks.parameters import Code
from outlier_checks.sample import Sample
from outlier_checks.units import BoolArray, FloatArray, IntArray, Units

MAX_REMOTE_OUTLIERS = 1_000
"""How many of the worst rows come back from a database or a cluster."""
MAX_FETCHED_ROWS = 5_000_000
"""How many rows a database or a cluster may send for a method that scores rows."""

Names = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class Flagged:
    """The outliers: exact counts, and one entry per listed row in the other arrays.

    In memory every outlier is listed, in row order. Elsewhere the worst `MAX_REMOTE_OUTLIERS` are, worst first.

    Attributes:
        counts: Outliers per group.
        values: Working values. `raw` has the same in the column's own type, as a NumPy or pandas array.
        positions: Row numbers, where rows have any. `mask` says the same, if finding them made one anyway.
        below: How many of all the outliers are on the low side, if the list is capped.
        carried: The table's `carry` columns, for an engine without row numbers.
        mark: For such an engine: takes a lazy frame with the same columns and a name, and adds a boolean
            column of that name that is true, never null, for the outliers.
    """

    counts: IntArray
    groups: IntArray
    values: FloatArray
    raw: Any
    positions: IntArray | None = None
    below: int | None = None
    carried: pd.DataFrame | None = None
    mark: Callable[[Any, str], Any] | None = None
    mask: BoolArray | None = None


class Column(ABC):
    """One column in groups: a Sample for the method, and the way back to its rows."""

    name: Hashable
    units: Units

    @property
    @abstractmethod
    def sample(self) -> Sample: ...

    @property
    def keys(self) -> pd.DataFrame | None:
        return self.sample.keys

    @property
    @abstractmethod
    def missing(self) -> IntArray:
        """Null, NaN and excluded values per group."""

    @property
    @abstractmethod
    def infinite(self) -> IntArray:
        """Infinite values per group."""

    @abstractmethod
    def outside(self, cuts: Cuts) -> Flagged:
        """The values strictly outside the cuts, infinities included."""

    def anticipate(self, judge: Callable[[Sample], Limits]) -> None:
        """A chance to try `judge` on a few values, so that one pass can serve the requests to come."""

    def release(self) -> None:
        """Free what was built to answer requests. `keys` and `points` keep working."""

    def points(self) -> tuple[FloatArray, IntArray] | None:
        """Every row's working value (NaN if missing) and group, if the rows are in memory."""
        return None


class Table(ABC):
    """An engine's view of the caller's data. A lone list, array or Series is a table of one column."""

    is_single_column = False
    carry: Names = ()
    """The columns that identify a row that has no position."""
    height: int | None = None
    """The number of rows, if they are in memory and so have positions."""

    @property
    @abstractmethod
    def names(self) -> Sequence[Hashable]:
        """Every column's name."""

    @abstractmethod
    def unusable(self, name: Hashable) -> str | None:
        """What a column is, such as "text", if it is not numbers, dates or durations."""

    @abstractmethod
    def column(self, name: Hashable, groupby: Names = (), exclude: tuple[Code, ...] = ()) -> Column:
        """Raises DataError for an unknown column, and ColumnTypeError for an unusable one."""

    @abstractmethod
    def fetch(self, names: Names) -> "Table":
        """An in-memory table with at least these columns. Raises DataError past `MAX_FETCHED_ROWS`."""

    def hides_numbers(self, name: Hashable) -> bool:
        """Whether an unusable column looks like numbers that were read as text."""
        return False

    def prepare(self, names: Names) -> None:
        """A hint that these columns are about to be judged, one after another."""

    def named(self, name: Hashable) -> "Table":
        """A lone column that has no name, under this one."""
        raise self.unknown(name)

    def labels(self, positions: IntArray) -> pd.Index:
        """What the caller calls the rows at these positions."""
        return pd.Index(np.asarray(positions))

    def unknown(self, name: Hashable) -> DataError:
        """The error for a column that is not there."""
        known = [str(other) for other in self.names]
        close = difflib.get_close_matches(str(name), known, n=1)
        close = close or [other for other in known if other.casefold() == str(name).casefold()]
        listed = ", ".join(map(repr, known[:10])) + (", ..." if len(known) > 10 else "")
        hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listed}."
        return DataError(f"column {name!r} is not in the data. {'' if self.is_single_column else hint}".strip())
