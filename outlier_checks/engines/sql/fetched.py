"""Databases whose needed columns are fetched and judged in memory. Their values tell what a column holds."""

import datetime as dt
import re
from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np
import pandas as pd
import sqlalchemy as sa
from sqlalchemy.sql import visitors

from outlier_checks.engines.memory.pandas_tables import FrameTable
from outlier_checks.engines.remote.relation import Relation
from outlier_checks.engines.remote.table import RemoteTable
from outlier_checks.engines.sql.relation import SqlRelation
from outlier_checks.limits import Cuts, Limits
from outlier_checks.parameters import Code
from outlier_checks.sample import Sample
from outlier_checks.table import MAX_REMOTE_OUTLIERS, Column, Flagged, Names
from outlier_checks.units import IntArray

_PEEKED_ROWS = 1_000
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?")


class FetchedTable(RemoteTable):
    relation: SqlRelation

    def unusable(self, name: Hashable) -> str | None:
        rows = self.relation
        some = rows.where(rows.column(self._known(name)).is_not(None)).largest(_PEEKED_ROWS, ())
        return self._read((name,), some).unusable(name)

    def column(self, name: Hashable, groupby: Names = (), exclude: tuple[Code, ...] = ()) -> Column:
        table = self.fetch((name, *groupby))
        return FetchedColumn(table.column(name, groupby, exclude), table.data[list(self.carry)])


class SqliteTable(FetchedTable):
    """SQLite shares the process, so there is no limit on rows. It keeps time as text and booleans as integers."""

    def fetch(self, names: Names) -> FrameTable:
        return self._read(names, self.relation)

    def _read(self, names: Names, rows: Relation) -> FrameTable:
        frame = super()._read(names, rows).data
        for name in names:
            column = frame[name]
            is_boolean = name in self._declared_boolean and column.dropna().isin([0, 1]).all()
            frame[name] = column.astype("boolean") if is_boolean else _parsed(column)
        return FrameTable(frame)

    @cached_property
    def _declared_boolean(self) -> set[str]:
        tables = [part for part in visitors.iterate(self.relation.native) if isinstance(part, sa.TableClause)]
        with self.relation.connect() as connection:
            inspector = sa.inspect(connection)
            columns = [column for table in tables for column in inspector.get_columns(table.name, table.schema)]
        return {column["name"] for column in columns if isinstance(column["type"], sa.Boolean)}


class FetchedColumn(Column):
    """A column in memory that reports as a database does: the worst rows by their carried columns, not by position."""

    def __init__(self, column: Column, carried: pd.DataFrame) -> None:
        self.name, self.units, self._column, self._carried = column.name, column.units, column, carried
        self._keys = column.keys

    @property
    def sample(self) -> Sample:
        return self._column.sample

    @property
    def keys(self) -> pd.DataFrame | None:
        return self._keys

    @property
    def missing(self) -> IntArray:
        return self._column.missing

    @property
    def infinite(self) -> IntArray:
        return self._column.infinite

    def anticipate(self, judge: Callable[[Sample], Limits]) -> None:
        self._column.anticipate(judge)

    def release(self) -> None:
        """Lets the fetched rows go, so that a scan holds one column at a time."""
        del self._column, self._carried

    def outside(self, cuts: Cuts) -> Flagged:
        found = self._column.outside(cuts)
        assert found.positions is not None
        worst = np.argsort(-cuts.severity(found.values, found.groups), kind="stable")[:MAX_REMOTE_OUTLIERS]
        carried = self._carried.take(found.positions[worst]).reset_index(drop=True)
        return Flagged(
            found.counts,
            groups=found.groups[worst],
            values=found.values[worst],
            raw=found.raw.take(worst),
            below=int((found.values < cuts.lower[found.groups]).sum()),
            carried=carried if len(carried.columns) else None,
        )


def _parsed(column: pd.Series) -> pd.Series:
    """Dates or datetimes if every value is one in ISO 8601, which is how SQLite keeps them. Otherwise unchanged."""
    if column.dtype != object or pd.api.types.infer_dtype(column) != "string":
        return column
    codes, texts = pd.factorize(column.to_numpy())
    if not all(map(_ISO.fullmatch, texts)):
        return column
    try:
        moments = [dt.datetime.fromisoformat(text) for text in texts]
    except ValueError:
        return column
    if max(map(len, texts)) == len("2000-01-01"):
        return pd.Series(np.array([*(moment.date() for moment in moments), None])[codes], dtype=object)
    # SQLite itself takes a time without an offset for UTC.
    in_utc = [moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment for moment in moments]
    times = pd.Series(pd.array(in_utc, "datetime64[us]").take(codes, allow_fill=True))
    return times.dt.tz_localize("UTC") if any(moment.tzinfo for moment in moments) else times
