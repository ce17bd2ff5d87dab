"""DuckDB relations. Queries run on the relation's own connection and leave nothing behind in it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_
from typing import Any, Self

import duckdb
from numpy.typing import NDArray

from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.engines.remote.arrow import from_arrow, python_zone
from outlier_checks.engines.remote.relation import (
    BOOLEAN,
    INTEGER,
    TEXT,
    ZONED,
    Cast,
    Expr,
    Field,
    Function,
    WindowedRelation,
)
from outlier_checks.units import Kind

_FIELDS = {
    **dict.fromkeys(("tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"), INTEGER),
    **dict.fromkeys(("ubigint", "hugeint", "uhugeint", "decimal", "null"), Field()),
    **dict.fromkeys(("timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"), Field("datetime")),
    **dict.fromkeys(("varchar", "enum", "blob", "uuid"), TEXT),
    "float": Field(storage="float32"),
    "double": Field(storage="float64"),
    "timestamp with time zone": ZONED,
    "date": Field("date"),
    "interval": Field("duration"),
    "boolean": BOOLEAN,
}
_CASTS = {"float": "DOUBLE", "text": "VARCHAR", "whole": "DECIMAL(38, 0)"}
_LOOKUP_TYPES = {"i": "BIGINT", "f": "DOUBLE"}


class DuckDBRelation(WindowedRelation):
    def fields(self) -> dict[str, Field]:
        # DuckDB lets columns share a name, and reads the first whose letters match in either case.
        copies = Counter(name.encode().lower() for name in self.native.columns)
        return {
            name: replace(
                _FIELDS.get(dtype.id, Field(unusable=f"of type {dtype}")), copies=copies[name.encode().lower()]
            )
            for name, dtype in zip(self.native.columns, self.native.types, strict=True)
        }

    def zone(self, name: str) -> str:
        return python_zone(self._single_row().project("current_setting('TimeZone')").fetchall()[0][0])

    def microseconds(self, name: str, kind: Kind) -> Expr:
        if self._type(name) == "timestamp_ns":
            return (duckdb.FunctionExpression("epoch_ns", self.column(name)) - self.nanoseconds(name)) // 1000
        if self._type(name) in ("timestamp_s", "timestamp_ms"):
            # DuckDB would widen these to nanoseconds, which cannot hold the year 9999.
            return duckdb.FunctionExpression("epoch_us", self.column(name).cast(duckdb.sqltype("TIMESTAMP")))
        return duckdb.FunctionExpression("epoch_us", self.column(name))

    def nanoseconds(self, name: str) -> Expr | None:
        if self._type(name) != "timestamp_ns":
            return None
        return (duckdb.FunctionExpression("epoch_ns", self.column(name)) % 1000 + 1000) % 1000

    def spelled(self, name: str) -> Expr:
        return super().spelled(name).collate("C")

    def column(self, name: str) -> Expr:
        return duckdb.SQLExpression(_quoted(name))

    def literal(self, value: float | str | bool | None) -> Expr:
        # Through text, since DuckDB prints some expressions and reads them again, which would make 0.1 a decimal.
        if isinstance(value, float):
            return self.cast(duckdb.ConstantExpression(repr(value)), "float")
        return duckdb.ConstantExpression(value)

    def cast(self, value: Expr, to: Cast) -> Expr:
        return value.cast(duckdb.sqltype(_CASTS[to]))

    def call(self, function: Function, *arguments: Expr) -> Expr:
        if function == "coalesce":
            return duckdb.CoalesceOperator(*arguments)
        return duckdb.FunctionExpression(function, *arguments)

    def case(self, branches: Sequence[tuple[Expr, Expr]], otherwise: Expr) -> Expr:
        chain = duckdb.CaseExpression(*branches[0])
        for branch in branches[1:]:
            chain = chain.when(*branch)
        return chain.otherwise(otherwise)

    def select(self, columns: Mapping[str, Expr]) -> Self:
        return self.wrap(self.native.project(*(value.alias(name) for name, value in columns.items())))

    def where(self, condition: Expr) -> Self:
        return self.wrap(self.native.filter(condition))

    def aggregate(self, by: Sequence[str], measures: Mapping[str, Expr]) -> Self:
        columns = [*map(self.column, by), *(value.alias(name) for name, value in measures.items())]
        return self.wrap(self.native.aggregate(columns, ", ".join(map(_quoted, by))))

    def ranked(self, within: str, by: str, name: str) -> Self:
        place = f"row_number() OVER (PARTITION BY {_quoted(within)} ORDER BY {_quoted(by)}) - 1"
        return self.wrap(self.native.project(f"*, {place} AS {_quoted(name)}"))

    def largest(self, count: int, by: Sequence[str]) -> Self:
        ordered = self.native.sort(*(self.column(name).desc() for name in by)) if by else self.native
        return self.wrap(ordered.limit(count))

    def join(self, lookup: Mapping[str, NDArray[Any]], on: Mapping[str, Expr], keep_unmatched: bool = False) -> Self:
        # A relation does not reveal its connection, so the table is unpacked from constants. JSON is quickest to send.
        columns = [
            duckdb.FunctionExpression(
                "unnest",
                duckdb.FunctionExpression(
                    "from_json",
                    duckdb.ConstantExpression(json.dumps(array.tolist())),
                    duckdb.ConstantExpression(json.dumps([_LOOKUP_TYPES.get(array.dtype.kind, "VARCHAR")])),
                ),
            ).alias(name)
            for name, array in lookup.items()
        ]
        table = self._single_row().project(*columns).set_alias("lookup")
        condition = reduce(and_, (value == self.column(name) for name, value in on.items()))
        return self.wrap(self.native.set_alias("data").join(table, condition, "left" if keep_unmatched else "inner"))

    def collect(self) -> MemoryTable:
        return from_arrow(self.native.to_arrow_table())

    def _single_row(self) -> Any:
        return self.native.filter("false").aggregate("count(*)")

    def _type(self, name: str) -> str:
        return self.native.types[self.native.columns.index(name)].id


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
