"""The relational primitives in SQLAlchemy Core. It only ever reads."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np
import pandas as pd
import sqlalchemy as sa
from numpy.typing import NDArray
from sqlalchemy.dialects.postgresql import aggregate_order_by

from outlier_checks.engines.memory.pandas_tables import FrameTable
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.engines.remote.relation import BOOLEAN, INTEGER, TEXT, ZONED, Cast, Expr, Field, Function, Relation
from outlier_checks.engines.sql.settings import NO_NESTED_LOOPS, UNBUFFERED, applied
from outlier_checks.units import IntArray, Kind

Connect = Callable[[], AbstractContextManager[sa.Connection]]

_FLOAT32, _ZONED, _NUMERIC = 700, 1184, 1700
_FIELDS = {
    **dict.fromkeys((20, 21, 23), INTEGER),
    **dict.fromkeys((17, 18, 19, 25, 1042, 1043, 2950), TEXT),
    _FLOAT32: Field(storage="float32"),
    701: Field(storage="float64"),
    _NUMERIC: Field(),
    _ZONED: ZONED,
    1114: Field("datetime"),
    1082: Field("date"),
    1186: Field("duration"),
    16: BOOLEAN,
}
"""By PostgreSQL's fixed type numbers, which every driver reports."""
_CASTS: dict[str, Any] = {"float": sa.Double(), "text": sa.Text(), "whole": sa.Numeric(38, 0)}
_LOOKUP_TYPES: dict[str, Any] = {"i": sa.BigInteger(), "f": sa.Double()}
_LARGEST: Expr = sa.literal_column("1.7976931348623158e308")
_BATCH = 20_000
_FEW_KEYS = 50


class SqlRelation(Relation):
    """`native` is a FROM clause. Selecting, filtering and counting rows is standard SQL; the rest is PostgreSQL's."""

    def __init__(self, native: Any, connect: Connect, types: Mapping[str, Any], settings: dict[str, str]) -> None:
        super().__init__(native)
        self.connect, self._types, self._settings = connect, types, settings

    def wrap(self, native: Any) -> Self:
        return type(self)(native, self.connect, self._types, self._settings)

    def fields(self) -> dict[str, Field]:
        other = Field(unusable="of an unsupported type")
        return {name: _FIELDS.get(code, other) for name, code in self._types.items()}

    def zone(self, name: str) -> str:
        return "UTC"

    def microseconds(self, name: str, kind: Kind) -> Expr:
        seconds: Expr = sa.extract("epoch", self.column(name))
        if kind == "duration":
            # The driver reads a year as 365 days, and this as 365.25.
            seconds -= sa.extract("year", self.column(name)) * 21_600
        return sa.cast(seconds, sa.Numeric()) * 1_000_000

    def as_float(self, name: str) -> Expr:
        if self._types[name] != _NUMERIC:
            return super().as_float(name)
        # The cast raises where float64 would overflow or underflow.
        column, size = self.column(name), sa.func.abs(self.column(name))
        infinite = self.cast(sa.func.sign(column), "float") * self.literal(np.inf)
        beyond = [(size < sa.literal_column("3e-324"), self.literal(0.0)), (size > _LARGEST, infinite)]
        return self.case(beyond, super().as_float(name))

    def spelled(self, name: str) -> Expr:
        return super().spelled(name).collate("C")

    def column(self, name: str) -> Expr:
        return sa.column(sa.quoted_name(name, quote=True))

    def literal(self, value: float | str | bool | None) -> Expr:
        if value is None:
            return sa.null()
        return sa.cast(sa.literal(value), sa.Double()) if isinstance(value, float) else sa.literal(value)

    def cast(self, value: Expr, to: Cast) -> Expr:
        return sa.cast(value, _CASTS[to])

    def call(self, function: Function, *arguments: Expr) -> Expr:
        return getattr(sa.func, function)(*arguments)

    def case(self, branches: Sequence[tuple[Expr, Expr]], otherwise: Expr) -> Expr:
        return sa.case(*branches, else_=otherwise)

    def select(self, columns: Mapping[str, Expr]) -> Self:
        return self.wrap(self._select(*(value.label(name) for name, value in columns.items())).subquery())

    def where(self, condition: Expr) -> Self:
        return self.wrap(self._select(sa.text("*")).where(condition).subquery())

    def aggregate(self, by: Sequence[str], measures: Mapping[str, Expr]) -> Self:
        keys = [self.column(name) for name in by]
        query = self._select(*keys, *(value.label(name) for name, value in measures.items()))
        return self.wrap(query.group_by(*keys).subquery())

    def pick(self, cells: IntArray, places: IntArray) -> Self:
        # Many small sorts of floats are quicker than a window's one large sort of rows.
        cell, value = self.column("cell"), self.column("value")
        members = sa.func.array_agg(aggregate_order_by(value, value), type_=sa.ARRAY(sa.Double())).label("members")
        ordered = self._select(cell, members).group_by(cell).subquery()
        wanted = _unnested({"cell": cells, "place": places, "entry": np.arange(len(cells))})
        value = ordered.c.members[sa.cast(wanted.c.place + 1, sa.Integer())].label("value")
        query = sa.select(wanted.c.entry, value).join_from(ordered, wanted, ordered.c.cell == wanted.c.cell)
        return self._wrap_join(query.where(value.is_not(None)).subquery(), len(np.unique(cells)))

    def largest(self, count: int, by: Sequence[str]) -> Self:
        query = self._select(sa.text("*")).order_by(*(self.column(name).desc() for name in by))
        return self.wrap(query.limit(count).subquery())

    def join(self, lookup: Mapping[str, NDArray[Any]], on: Mapping[str, Expr], keep_unmatched: bool = False) -> Self:
        table = _unnested(lookup)
        # Shown that the keys are unique, the planner hashes them. Otherwise it sorts the large side to merge.
        keys, others = [table.c[name] for name in on], [name for name in lookup if name not in on]
        distinct = sa.select(*keys, *(sa.func.min(table.c[name]).label(name) for name in others)).group_by(*keys)
        condition = sa.and_(*(value == self.column(name) for name, value in on.items()))
        joined = self.native.join(distinct.subquery(), condition, isouter=keep_unmatched)
        return self._wrap_join(joined, len(lookup[keys[0].name]))

    def collect(self) -> MemoryTable:
        query = self._select(sa.text("*"))
        with (
            self.connect() as connection,
            applied(self._settings, connection),
            connection.execute(query, execution_options=UNBUFFERED) as result,
        ):
            # Straight from the driver, in batches: building SQLAlchemy's rows would double the time.
            description, batches = result.cursor.description, []
            while batch := result.cursor.fetchmany(_BATCH):
                batches.append([_as_series([row[place] for row in batch]) for place in range(len(description))])
        columns = {
            name: _joined([batch[place] for batch in batches], code)
            for place, (name, code, *_) in enumerate(description)
        }
        return FrameTable(pd.DataFrame(columns, copy=False))

    def _wrap_join(self, native: Any, keys: int) -> Self:
        # The setting reaches the joins in the caller's own query too, so it is kept for when a loop would hurt.
        settings = self._settings | (NO_NESTED_LOOPS if keys > _FEW_KEYS else {})
        return type(self)(native, self.connect, self._types, settings)

    def _select(self, *columns: Any) -> Any:
        return sa.select(*columns).select_from(self.native)


def _unnested(columns: Mapping[str, NDArray[Any]]) -> Any:
    """One array per column: VALUES would need a parameter per cell, of which a statement may have 65,535."""
    return sa.func.unnest(*map(_array, columns.values())).table_valued(*columns).render_derived()


def _array(array: NDArray[Any]) -> Expr:
    """As one string: a list would become an expression per entry, each of which has to be planned."""
    entry_type = _LOOKUP_TYPES.get(array.dtype.kind)
    entries = map(_quoted if entry_type is None else repr, array.tolist())
    return sa.cast(sa.literal("{" + ",".join(entries) + "}"), sa.ARRAY(entry_type or sa.Text()))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _as_series(values: list[Any]) -> pd.Series:
    """Floats and integers are packed at once, and without loss. Anything else stays as the driver gave it."""
    types = set(map(type, values)) - {type(None)}
    if types == {float}:
        return pd.Series(np.array(values, float))
    objects = np.fromiter(values, object, len(values))
    return pd.Series(pd.array(objects)) if types == {int} else pd.Series(objects, dtype=object)


def _joined(parts: list[pd.Series], type_code: Any) -> pd.Series:
    if len({part.dtype for part in parts}) > 1:
        parts = [part.astype(object) for part in parts]
    column = pd.concat(parts, ignore_index=True) if parts else pd.Series([], dtype=object)
    if type_code == _ZONED:
        return column.map(lambda moment: moment.astimezone(dt.UTC), na_action="ignore")
    return column.astype(np.float32) if type_code == _FLOAT32 and column.dtype == float else column
