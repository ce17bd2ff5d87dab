"""PyArrow tables and arrays."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.errors import DataError


class ArrowTable(MemoryTable):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.is_single_column = isinstance(data, pa.Array | pa.ChunkedArray)
        self.height = len(data)

    @property
    def names(self) -> Sequence[Hashable]:
        return [self.lone_name] if self.is_single_column else self.data.column_names

    def array(self, name: Hashable) -> Any:
        column = self._column(name)
        if pa.types.is_dictionary(column.type):
            return column.to_pandas().array
        if pa.types.is_string_view(column.type):
            column = column.cast(pa.large_string())
        if (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)) and not column.null_count:
            return column.to_numpy(zero_copy_only=False)
        return pd.arrays.ArrowExtensionArray(column)

    def _column(self, name: Hashable) -> Any:
        if name not in self.names:
            raise self.unknown(name)
        if self.names.count(name) > 1:
            raise DataError(f"{self.names.count(name)} columns are named {name!r}. Give each its own name.")
        return self.data if self.is_single_column else self.data.column(name)
