"""A table or query in a database."""

from collections.abc import Hashable, Sequence
from typing import Any

import sqlalchemy as sa

from outlier_checks.engines.remote.table import RemoteTable
from outlier_checks.engines.sql.fetched import FetchedTable, SqliteTable
from outlier_checks.engines.sql.relation import Connect, SqlRelation
from outlier_checks.engines.sql.settings import needed_for_exact_floats
from outlier_checks.errors import ParameterError
from outlier_checks.parameters import Code, column_names
from outlier_checks.table import Column, Names, Table

_TABLES: dict[str, type[RemoteTable]] = {"postgresql": RemoteTable, "sqlite": SqliteTable}


class SqlTable(Table):
    """Pass it to `detect` or `scan` as the data. It needs only read rights.

    Args:
        connect: Returns a context manager that yields a connection, such as `engine.connect`.
        selectable: A table or a query. Its columns are discovered, so `sqlalchemy.table("orders")` will do.
        carry: Columns to bring back with the worst rows, such as the primary key.
    """

    def __init__(self, connect: Connect, selectable: Any, carry: Sequence[Hashable] = ()) -> None:
        if not callable(connect):
            raise ParameterError(f"connect must be a function such as engine.connect, not {connect!r}")
        if isinstance(selectable, str):
            raise ParameterError("selectable must be sqlalchemy.table(name) or sqlalchemy.text(query), not a str")
        selectable = selectable.columns() if isinstance(selectable, sa.TextClause) else selectable
        source = selectable.subquery() if isinstance(selectable, sa.SelectBase) else selectable
        no_rows = sa.select(sa.text("*")).select_from(source).where(sa.false())
        with connect() as connection, connection.execute(no_rows) as result:
            types = {name: code for name, code, *_ in result.cursor.description}
            engine = _TABLES.get(connection.dialect.name, FetchedTable)
            settings = needed_for_exact_floats(connection) if engine is RemoteTable else {}
        self.carry = column_names("carry", carry)
        self._table = engine(SqlRelation(source, connect, types, settings), self.carry)

    @property
    def names(self) -> Sequence[Hashable]:
        return self._table.names

    def unusable(self, name: Hashable) -> str | None:
        return self._table.unusable(name)

    def column(self, name: Hashable, groupby: Names = (), exclude: tuple[Code, ...] = ()) -> Column:
        return self._table.column(name, groupby, exclude)

    def fetch(self, names: Names) -> Table:
        return self._table.fetch(names)
