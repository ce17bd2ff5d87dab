"""One pass over a column's working values, and the arithmetic that is safe on every engine.

PostgreSQL raises where a float overflows or underflows, and most engines order NaN above infinity.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.engines.remote.relation import Expr, Relation
from outlier_checks.limits import LARGEST

CHANGED = "the data changed between two queries of one check. Check a snapshot, or cache the frame."

_ALMOST_LARGEST = float(np.nextafter(LARGEST, 0))


@dataclass(frozen=True, eq=False)
class Scan:
    """A relation with the expressions for each row's group and working value.

    Attributes:
        group: None when ungrouped.
        value: Null or NaN where missing.
        given: What the client sent for the row's group, by name.
    """

    rows: Relation
    group: Expr | None
    value: Expr
    given: Mapping[str, Expr]

    def where(self, condition: Expr) -> "Scan":
        return replace(self, rows=self.rows.where(condition))

    def finite(self) -> "Scan":
        return self.where(self.rows.call("abs", self.value) <= self.rows.literal(LARGEST))

    def summarise(
        self, columns: Mapping[str, Expr], by: tuple[str, ...] = (), **measures: tuple[Any, str]
    ) -> dict[str, NDArray[Any]]:
        """Runs one aggregation of `columns` per group and `by`. A measure is a function and a column's name."""
        rows = self.rows
        if self.group is not None:
            columns, by = {**columns, "group": self.group}, ("group", *by)
        calls = {name: rows.call(function, rows.column(column)) for name, (function, column) in measures.items()}
        found = rows.select(columns).aggregate(by, calls).collect()
        counts = {"group", *(name for name, (function, _) in measures.items() if function == "count")}
        arrays = {name: numbers(found, name, np.intp if name in counts else float) for name in (*by, *measures)}
        return {"group": np.zeros(found.height, np.intp)} | arrays


def numbers(table: MemoryTable, name: str, dtype: Any = float) -> NDArray[Any]:
    """A column of a query's result, with NaN for null."""
    array = table.array(name)
    return (array if isinstance(array, np.ndarray) else array.to_numpy(float, na_value=np.nan)).astype(dtype)


def difference(rows: Relation, value: Expr, center: Expr) -> Expr:
    """value - center, which stops at the largest float instead of overflowing."""
    zero, reach = rows.literal(0.0), rows.literal(_ALMOST_LARGEST)
    lowest, highest = rows.call("greatest", center, zero) - reach, rows.call("least", center, zero) + reach
    return rows.call("least", rows.call("greatest", value, lowest), highest) - center


def bucket(rows: Relation, offset: Expr, resolution: float) -> Expr:
    """A label shared by finite offsets of one sign whose sizes are within a factor of exp(1 / resolution)."""
    zero = rows.literal(0.0)

    def step(size: Expr) -> Expr:
        return rows.cast(rows.call("floor", rows.call("ln", size) * rows.literal(resolution)), "float")

    negative = step(zero - offset) + rows.literal(0.5)
    return rows.case([(offset > zero, step(offset)), (offset < zero, negative)], rows.literal(0.25))
