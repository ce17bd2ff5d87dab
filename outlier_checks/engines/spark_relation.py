"""Spark DataFrames, classic or Connect."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import Window, functions, types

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
from outlier_checks.units import DAY, Kind

_FIELDS: dict[type, Field] = {
    **dict.fromkeys((types.ByteType, types.ShortType, types.IntegerType, types.LongType), INTEGER),
    **dict.fromkeys((types.DecimalType, types.NullType), Field()),
    **dict.fromkeys((types.StringType, types.CharType, types.VarcharType, types.BinaryType), TEXT),
    types.FloatType: Field(storage="float32"),
    types.DoubleType: Field(storage="float64"),
    types.TimestampType: ZONED,
    types.TimestampNTZType: Field("datetime"),
    types.DateType: Field("date"),
    types.DayTimeIntervalType: Field("duration"),
    types.BooleanType: BOOLEAN,
}
_CASTS = {"float": "double", "text": "string", "whole": "decimal(38, 0)"}


class SparkRelation(WindowedRelation):
    def fields(self) -> dict[str, Field]:
        return {
            field.name: _FIELDS.get(type(field.dataType), Field(unusable=f"of type {field.dataType.simpleString()}"))
            for field in self.native.schema
        }

    def zone(self, name: str) -> str:
        return python_zone(self.native.sparkSession.conf.get("spark.sql.session.timeZone"))

    def microseconds(self, name: str, kind: Kind) -> Expr:
        column = self.column(name)
        if kind == "date":
            return functions.unix_date(column).cast("long") * DAY
        if self._is(name, types.TimestampType):
            return functions.unix_micros(column)
        elapsed = column if kind == "duration" else column - functions.expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'")
        return (elapsed.cast("interval day to second").cast("decimal(19, 6)") * 1_000_000).cast("long")

    def spelled(self, name: str) -> Expr:
        if self._is(name, types.TimestampType):
            # The local time is the same for two moments when the clocks go back.
            return self.cast(self.microseconds(name, "datetime"), "text")
        return functions.hex(self.column(name)) if self._is(name, types.BinaryType) else super().spelled(name)

    def column(self, name: str) -> Expr:
        return functions.col("`" + name.replace("`", "``") + "`")

    def literal(self, value: float | str | bool | None) -> Expr:
        return functions.lit(value)

    def cast(self, value: Expr, to: Cast) -> Expr:
        return value.cast(_CASTS[to])

    def call(self, function: Function, *arguments: Expr) -> Expr:
        return getattr(functions, function)(*arguments)

    def case(self, branches: Sequence[tuple[Expr, Expr]], otherwise: Expr) -> Expr:
        chain = functions.when(*branches[0])
        for branch in branches[1:]:
            chain = chain.when(*branch)
        return chain.otherwise(otherwise)

    def select(self, columns: Mapping[str, Expr]) -> Self:
        return self.wrap(self.native.select(*(value.alias(name) for name, value in columns.items())))

    def where(self, condition: Expr) -> Self:
        return self.wrap(self.native.where(condition))

    def aggregate(self, by: Sequence[str], measures: Mapping[str, Expr]) -> Self:
        return self.wrap(self.native.groupBy(*by).agg(*(value.alias(name) for name, value in measures.items())))

    def ranked(self, within: str, by: str, name: str) -> Self:
        place = functions.row_number().over(Window.partitionBy(within).orderBy(by)) - 1
        return self.wrap(self.native.withColumn(name, place))

    def largest(self, count: int, by: Sequence[str]) -> Self:
        ordered = self.native.orderBy(*map(functions.desc, by)) if by else self.native
        return self.wrap(ordered.limit(count))

    def join(self, lookup: Mapping[str, NDArray[Any]], on: Mapping[str, Expr], keep_unmatched: bool = False) -> Self:
        table = functions.broadcast(self.native.sparkSession.createDataFrame(pa.table(dict(lookup))))
        condition = [value == self.column(name) for name, value in on.items()]
        return self.wrap(self.native.join(table, condition, "left" if keep_unmatched else "inner"))

    def collect(self) -> MemoryTable:
        table = self.native.toArrow()
        for place, field in enumerate(table.schema):
            if getattr(field.type, "tz", None):
                shown = pa.timestamp("us", self.zone(field.name))
                table = table.set_column(place, field.name, table[place].cast(shown))
        return from_arrow(table)

    def _is(self, name: str, dtype: type) -> bool:
        return isinstance(self.native.schema[name].dataType, dtype)
