"""ibis tables, on whichever backend holds them."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import ibis
import pyarrow as pa
from numpy.typing import NDArray

from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.engines.remote.arrow import from_arrow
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

_CASTS = {"float": "float64", "text": "string", "whole": "decimal(38, 0)"}
_FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "least": ibis.least,
    "greatest": ibis.greatest,
    "coalesce": ibis.coalesce,
    "avg": lambda value: value.mean(),
    "var_pop": lambda value: value.var(how="pop"),
}


class IbisRelation(WindowedRelation):
    has_far_dates = False  # some backends cannot subtract times, yet can group by them

    def fields(self) -> dict[str, Field]:
        return {name: _field(dtype) for name, dtype in self.native.schema().items()}

    def zone(self, name: str) -> str:
        return self.native.schema()[name].timezone

    def microseconds(self, name: str, kind: Kind) -> Expr:
        column, epoch = self.column(name), ibis.timestamp("1970-01-01 00:00:00")
        if kind == "duration":
            column = ibis.Deferred(epoch) + column
        elif kind == "date":
            column = column.cast("timestamp")
        elif self.native.schema()[name].timezone:
            epoch = ibis.literal("1970-01-01 00:00:00+00:00").cast("timestamp('UTC')")
        return column.delta(epoch, unit="microsecond")

    def column(self, name: str) -> Expr:
        return ibis._[name]

    def literal(self, value: float | str | bool | None) -> Expr:
        # Deferred, as columns are: a plain ibis value cannot be the left operand of one that is.
        if isinstance(value, float) and math.isfinite(value):
            # Through text, since a backend may read 0.1 as a decimal and round it twice.
            return ibis.Deferred(ibis.literal(repr(value)).cast("float64"))
        return ibis.Deferred(ibis.literal(value))

    def cast(self, value: Expr, to: Cast) -> Expr:
        return value.cast(_CASTS[to])

    def call(self, function: Function, *arguments: Expr) -> Expr:
        return _FUNCTIONS[function](*arguments) if function in _FUNCTIONS else getattr(arguments[0], function)()

    def case(self, branches: Sequence[tuple[Expr, Expr]], otherwise: Expr) -> Expr:
        return ibis.cases(*branches, else_=otherwise)

    def select(self, columns: Mapping[str, Expr]) -> Self:
        return self.wrap(self.native.select([value.name(name) for name, value in columns.items()]))

    def where(self, condition: Expr) -> Self:
        return self.wrap(self.native.filter(condition))

    def aggregate(self, by: Sequence[str], measures: Mapping[str, Expr]) -> Self:
        return self.wrap(self.native.aggregate([value.name(name) for name, value in measures.items()], by=list(by)))

    def ranked(self, within: str, by: str, name: str) -> Self:
        return self.wrap(self.native.mutate(ibis.row_number().over(group_by=within, order_by=by).name(name)))

    def largest(self, count: int, by: Sequence[str]) -> Self:
        ordered = self.native.order_by([ibis.desc(name) for name in by]) if by else self.native
        return self.wrap(ordered.limit(count))

    def join(self, lookup: Mapping[str, NDArray[Any]], on: Mapping[str, Expr], keep_unmatched: bool = False) -> Self:
        table = ibis.memtable(pa.table(dict(lookup)))
        conditions = [value.resolve(self.native) == table[name] for name, value in on.items()]
        return self.wrap(self.native.join(table, conditions, how="left" if keep_unmatched else "inner"))

    def collect(self) -> MemoryTable:
        # ibis cannot send an interval as Arrow, so it travels as a number.
        durations = [name for name, field in self.fields().items() if field.kind == "duration"]
        numbers = [self.microseconds(name, "duration").name(name) for name in durations]
        table = (self.native.mutate(numbers) if numbers else self.native).to_pyarrow(limit=None)
        types = [field.with_type(pa.duration("us")) if field.name in durations else field for field in table.schema]
        return from_arrow(table.cast(pa.schema(types)))


@ibis.udf.scalar.builtin(name="hex")
def _hex(text: str) -> str:  # type: ignore[empty-body]
    """DuckDB's function of that name."""


class IbisDuckDBRelation(IbisRelation):
    has_far_dates = True

    def spelled(self, name: str) -> Expr:
        # ibis cannot set a collation, and most functions of text pass theirs on.
        return _hex(super().spelled(name))


class IbisSqliteRelation(IbisRelation):
    """SQLite has no decimals, and keeps time as text whose fractions its own functions round."""

    def microseconds(self, name: str, kind: Kind) -> Expr:
        text = self.column(name).cast("string")
        seconds = text.re_replace(r"\.\d+", "").cast("timestamp").epoch_seconds().cast("int64")
        fraction = text.re_extract(r"\.\d+", 0).cast("float64").fill_null(0)
        return seconds * 1_000_000 + (fraction * 1_000_000).round()

    def spelled(self, name: str) -> Expr:
        # A cast would keep the column's collation, and only 15 digits of a float.
        @ibis.udf.scalar.builtin(signature=((self.native.schema()[name],), "string"))
        def quote(value: Any) -> Any: ...

        return quote(self.column(name))

    def literal(self, value: float | str | bool | None) -> Expr:
        if not isinstance(value, float) or not math.isfinite(value) or (value.is_integer() and abs(value) < 2**53):
            return super().literal(value)
        # SQLite reads some decimals as a neighbouring float. A whole number times a power of two is exact.
        exponent = max(math.frexp(value)[1] - 53, -1074)
        return self.literal(math.ldexp(value, -exponent)) * self.literal(2.0) ** exponent

    def cast(self, value: Expr, to: Cast) -> Expr:
        return value.cast("int64") if to == "whole" else super().cast(value, to)


def ibis_relation(data: Any) -> IbisRelation:
    special = {"duckdb": IbisDuckDBRelation, "sqlite": IbisSqliteRelation}
    return special.get(data.get_backend().name, IbisRelation)(data.as_table())


def _field(dtype: Any) -> Field:
    if dtype.is_boolean():
        return BOOLEAN
    if dtype.is_floating():
        return Field(storage="float32" if dtype.is_float32() else "float64")
    if dtype.is_signed_integer():
        return INTEGER
    if dtype.is_numeric() or dtype.is_null():
        return Field()
    if dtype.is_timestamp() and dtype.timezone:
        return ZONED
    if dtype.is_timestamp() or dtype.is_date() or dtype.is_interval():
        return Field("datetime" if dtype.is_timestamp() else "date" if dtype.is_date() else "duration")
    return TEXT if dtype.is_string() or dtype.is_binary() or dtype.is_uuid() else Field(unusable=f"of type {dtype}")
