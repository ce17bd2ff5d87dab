"""A table that stays in its engine."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import pandas as pd

from outlier_checks.engines.memory.pandas_tables import FrameTable
from outlier_checks.engines.remote.column import RemoteColumn
from outlier_checks.engines.remote.relation import Field, Relation
from outlier_checks.engines.remote.scan import numbers
from outlier_checks.engines.remote.source import Source
from outlier_checks.errors import ColumnTypeError, DataError
from outlier_checks.parameters import Code
from outlier_checks.table import MAX_FETCHED_ROWS, Column, Names, Table


class RemoteTable(Table):
    """Outliers come back with their `carry` columns, since rows have no positions."""

    def __init__(self, relation: Relation, carry: Names = ()) -> None:
        self.relation, self.carry = relation, tuple(carry)

    @cached_property
    def _fields(self) -> dict[str, Field]:
        return self.relation.fields()

    @property
    def names(self) -> Sequence[Hashable]:
        return list(self._fields)

    def unusable(self, name: Hashable) -> str | None:
        return self._fields[self._known(name)].unusable

    def column(self, name: Hashable, groupby: Names = (), exclude: tuple[Code, ...] = ()) -> Column:
        if holds := self.unusable(name):
            raise ColumnTypeError.about(name, holds)
        name = self._known(name)
        keys, carry = ({key: self._fields[key] for key in map(self._known, names)} for names in (groupby, self.carry))
        return RemoteColumn(Source(self.relation, name, self._fields[name], keys, exclude), carry)

    def fetch(self, names: Names) -> FrameTable:
        rows = self.relation
        some = rows.select({"row": rows.literal(1)}).largest(MAX_FETCHED_ROWS + 1, ())
        counted = some.aggregate((), {"rows": rows.call("count", rows.column("row"))}).collect()
        if numbers(counted, "rows")[0] > MAX_FETCHED_ROWS:
            raise DataError(
                f"this check has to fetch its columns, and the table has more than {MAX_FETCHED_ROWS:,} rows. "
                "Filter it, or check it in parts."
            )
        return self._read(names, rows)

    def _read(self, names: Names, rows: Relation) -> FrameTable:
        wanted = {f"column{place}": name for place, name in enumerate(dict.fromkeys((*names, *self.carry)))}
        found = rows.select({alias: rows.column(self._known(name)) for alias, name in wanted.items()}).collect()
        arrays = {name: found.array(alias) for alias, name in wanted.items()}
        return FrameTable(pd.DataFrame({name: pd.Series(array, dtype=array.dtype) for name, array in arrays.items()}))

    def _known(self, name: Hashable) -> str:
        if not isinstance(name, str) or name not in self._fields:
            raise self.unknown(name)
        if (copies := self._fields[name].copies) > 1:
            raise DataError(f"{copies} columns are named {name!r}, letter case aside. Give each its own name.")
        return name
