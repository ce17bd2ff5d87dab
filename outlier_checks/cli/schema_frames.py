"""A file as the pandas frames that a schema was written for."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
from pandera import dtypes
from pandera.pandas import DataFrameSchema
from pyarrow.parquet import ParquetFile

from outlier_checks.cli.source import Source

_UNNAMED = "Unnamed: 0"


def index_levels(schema: DataFrameSchema) -> list[Any]:
    return [] if schema.index is None else list(getattr(schema.index, "indexes", [schema.index]))


def components(schema: DataFrameSchema, name: str) -> list[Any]:
    """The schema's columns and index levels that describe this column of the file."""
    columns = [
        column for key, column in schema.columns.items() if (re.match(key, name) if column.regex else key == name)
    ]
    return columns or [level for level in index_levels(schema) if (level.name or _UNNAMED) == name]


def expected_type(schema: DataFrameSchema, name: str) -> Any:
    types = [schema.dtype, *(part.dtype for part in components(schema, name))]
    return next((dtype for dtype in types if dtype is not None), None)


def is_text(schema: DataFrameSchema, name: str) -> bool:
    dtype = expected_type(schema, name)
    return dtype is not None and (dtypes.is_string(dtype) or str(dtype) == "object")


class SchemaFrames:
    """A CSV file has no types, so a column takes the schema's if no value changes. Parquet keeps its own.

    Attributes:
        columns: The SQL for each column's values.
    """

    def __init__(self, source: Source, schema: DataFrameSchema) -> None:
        self._source, self._schema = source, schema
        # A frame-level check may read any column. Without one, a column that the schema leaves out can hold anything.
        labels = {name for name in source.names if not (schema.checks or components(schema, name))}
        labels |= {name for name in source.names if str(expected_type(schema, name)) == "category"}
        self.columns = source.cells if source.stored else source.typed(source.names, labels)

    def batches(self, size: int) -> Iterator[pd.DataFrame]:
        """Frames of up to `size` rows. Without an index of their own, they count rows from 0 as pandas does."""
        start = 0
        for rows in self._arrow(size):
            frame = rows.to_pandas(date_as_object=bool(self._source.stored))
            if isinstance(frame.index, pd.RangeIndex):
                frame.index = pd.RangeIndex(start, start + len(frame))
            for name in frame.columns:
                if (dtype := expected_type(self._schema, str(name))) is not None:
                    frame[name] = self._as_type(frame[name], dtype, rows)
            start += len(frame)
            yield _indexed(frame, index_levels(self._schema))

    def _arrow(self, size: int) -> Iterator[pa.Table]:
        source = self._source
        if source.stored:  # DuckDB would lose what pandas stored: categories, zones, nullable types and the index
            with source.path.open("rb") as file:
                parquet = ParquetFile(file, pre_buffer=False)
                parts = [parquet.read()] if size >= source.height else parquet.iter_batches(size)
                yield from map(pa.table, parts)
        else:
            for start in range(0, source.height, size):
                yield source.arrow(self.columns, start, start + size)

    def _as_type(self, column: pd.Series, dtype: Any, rows: pa.Table) -> pd.Series:
        """The column as it is if it does not fit, for Pandera to report."""
        wanted, held = str(dtype).lower(), column.dtype.kind
        is_time = wanted.startswith(("date", "time")) and (held in "mM" or column.isna().all())
        if self._source.stored and not is_time and wanted != "object":
            return column
        with suppress(TypeError, ValueError, OverflowError):
            if wanted.startswith("timedelta") and held == "O":
                return dtype.coerce(pd.to_timedelta(column))
            if wanted.startswith(("int", "uint", "bool")):
                # A gap makes whole numbers floats, which lose digits past 2**53.
                exact = rows[column.name].to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
                exact = exact.set_axis(column.index)
                converted = dtype.coerce(exact)
                is_same = converted.isna().equals(exact.isna()) and (converted == exact)[exact.notna()].all()
                return converted if is_same else column
            if is_time or not wanted.startswith(("date", "time")):
                converted = dtype.coerce(column)
                return converted if _keeps_time(column, converted) else column
        return column


def _keeps_time(column: pd.Series, converted: pd.Series) -> bool:
    """Whether no time of day was cut off to make a date."""
    return column.dtype.kind != "M" or converted.dtype.kind == "M" or column.dt.normalize().equals(column)


def _indexed(frame: pd.DataFrame, levels: Sequence[Any]) -> pd.DataFrame:
    names = [level.name or _UNNAMED for level in levels]
    if not names or not all(name in frame.columns for name in names):
        return frame
    return frame.set_index(names).rename_axis([level.name for level in levels])
