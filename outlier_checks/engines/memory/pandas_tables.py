"""pandas frames and Series, NumPy arrays and lists."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.errors import DataError
from outlier_checks.units import IntArray


def _array_of(column: pd.Series | pd.Index) -> Any:
    return np.asarray(column.array) if isinstance(column.dtype, np.dtype) else column.array


class _IndexedTable(MemoryTable):
    """Rows have labels, and an index level can serve as a key."""

    def __init__(self, data: pd.DataFrame | pd.Series) -> None:
        super().__init__(data)
        self._index = data.index
        self.height = len(self._index)

    def key(self, name: Hashable) -> Any:
        if name not in self.names and name in self._index.names:
            return _array_of(self._index.get_level_values(name))
        return self.array(name)

    def labels(self, positions: IntArray) -> pd.Index:
        return self._index.take(positions)


class FrameTable(_IndexedTable):
    @property
    def names(self) -> Sequence[Hashable]:
        return self.data.columns

    def array(self, name: Hashable) -> Any:
        if name not in self.data.columns:
            raise self.unknown(name)
        column = self.data[name]
        if column.ndim > 1:
            raise DataError(f"{column.shape[1]} columns are named {name!r}. Give each its own name.")
        return _array_of(column)


class SeriesTable(_IndexedTable):
    is_single_column = True

    @property
    def names(self) -> Sequence[Hashable]:
        return [self.data.name if self.lone_name is None else self.lone_name]

    def array(self, name: Hashable) -> Any:
        if name not in self.names:
            raise self.unknown(name)
        return _array_of(self.data)


class ArrayTable(MemoryTable):
    is_single_column = True

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.lone_name = getattr(data, "name", None)
        if isinstance(data, np.ma.MaskedArray):
            self._array = np.where(np.ma.getmaskarray(data), None, data.data.astype(object))
        elif isinstance(data, np.ndarray):
            self._array = np.asarray(data, data.dtype.newbyteorder("="))
        elif isinstance(data, list | tuple | range):
            # As objects, so that a stray True or "7" is seen and a large integer keeps its digits.
            self._array = np.array(data, dtype=object)
        else:
            self._array = _array_of(pd.Series(data, copy=False))
        if self._array.ndim != 1:
            raise DataError(f"expected one column of values, but got shape {self._array.shape}. Use a dataframe.")
        self.height = len(self._array)

    @property
    def names(self) -> Sequence[Hashable]:
        return [self.lone_name]

    def array(self, name: Hashable) -> Any:
        if name != self.lone_name:
            raise self.unknown(name)
        return self._array
