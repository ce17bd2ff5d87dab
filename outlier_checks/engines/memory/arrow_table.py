"""PyArrow tables and arrays."""

import json
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from outlier_checks.engines.memory.editing import Change
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.errors import DataError
from outlier_checks.units import IntArray


class ArrowTable(MemoryTable):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.is_single_column = isinstance(data, pa.Array | pa.ChunkedArray)
        self.height = len(data)

    @property
    def names(self) -> Sequence[Hashable]:
        return [self.lone_name] if self.is_single_column else self.data.column_names

    def unusable(self, name: Hashable) -> str | None:
        return "the pandas index" if name in self._pandas_metadata.get("index_columns", ()) else super().unusable(name)

    def hides_numbers(self, name: Hashable) -> bool:
        return name not in self._pandas_metadata.get("index_columns", ()) and super().hides_numbers(name)

    @cached_property
    def _pandas_metadata(self) -> dict[str, Any]:
        return {} if self.is_single_column else self.data.schema.pandas_metadata or {}

    def array(self, name: Hashable) -> Any:
        column = self._column(name)
        if pa.types.is_dictionary(column.type):
            return column.to_pandas().array
        if pa.types.is_string_view(column.type):
            column = column.cast(pa.large_string())
        if (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)) and not column.null_count:
            return column.to_numpy(zero_copy_only=False)
        return pd.arrays.ArrowExtensionArray(column)

    def take(self, positions: IntArray, names: Sequence[Hashable] | None = None) -> Any:
        return (self.data if names is None else self.data.select(names)).take(positions)

    def replace(self, changes: Mapping[Hashable, Change]) -> Any:
        data = self.data
        for name, change in changes.items():
            column = changed_arrow(self._column(name), change)
            if self.is_single_column:
                return column
            place = self.names.index(name)
            field = data.schema.field(place).with_type(column.type)
            data = data.set_column(place, field.with_nullable(field.nullable or change.new is None), column)
        retyped = [name for name in changes if self._column(name).type != data.column(name).type]
        if retyped and self._pandas_metadata:
            # Or pandas would try to restore the old type.
            described = [entry for entry in self._pandas_metadata["columns"] if entry["field_name"] not in retyped]
            metadata = json.dumps(self._pandas_metadata | {"columns": described})
            data = data.replace_schema_metadata(data.schema.metadata | {b"pandas": metadata})
        return data

    def annotate(self, rows: Any, name: str, texts: NDArray[Any]) -> Any:
        table = pa.table({self.lone_name or "value": rows}) if self.is_single_column else rows
        return table.append_column(name, pa.array(texts, pa.string()))

    def _column(self, name: Hashable) -> Any:
        if name not in self.names:
            raise self.unknown(name)
        if self.names.count(name) > 1:
            raise DataError(f"{self.names.count(name)} columns are named {name!r}. Give each its own name.")
        return self.data if self.is_single_column else self.data.column(name)


def changed_arrow(column: Any, change: Change) -> Any:
    """An Array or ChunkedArray with the change made."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_integer(column.type) and not change.fits(column.type.to_pandas_dtype()):
        column = column.cast(pa.float64(), safe=False)
    kind = column.type
    if change.new is None:
        values = change.scalars()
    elif pa.types.is_floating(kind):
        values = change.floats(kind.to_pandas_dtype())
    elif pa.types.is_decimal(kind):
        values = change.decimals(kind.scale)
    elif pa.types.is_integer(kind):
        values = [int(value) for value in change.scalars(1)]
    else:
        values = change.times(getattr(kind, "unit", "D"))
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    joined = pa.chunked_array([*chunks, pa.array(values, kind)]).take(change.sources(len(column)))
    return joined if isinstance(column, pa.ChunkedArray) else joined.combine_chunks()
