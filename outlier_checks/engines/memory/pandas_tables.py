"""pandas frames and Series, NumPy arrays and lists."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from outlier_checks.engines.memory.editing import Change, changed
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

    def take(self, positions: IntArray, names: Sequence[Hashable] | None = None) -> Any:
        return (self.data if names is None else self.data[list(names)]).take(positions)

    def annotate(self, rows: Any, name: str, texts: NDArray[Any]) -> pd.DataFrame:
        frame = rows.to_frame("value" if rows.name is None else rows.name) if self.is_single_column else rows
        return frame.assign(**{name: pd.Series(texts, dtype=str).array})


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

    def replace(self, changes: Mapping[Hashable, Change]) -> pd.DataFrame:
        frame = self.data.copy()
        for name, change in changes.items():
            array = changed(self.array(name), change)
            frame[name] = pd.Series(array, index=frame.index, dtype=array.dtype, copy=False)
        return frame


class SeriesTable(_IndexedTable):
    is_single_column = True

    @property
    def names(self) -> Sequence[Hashable]:
        return [self.data.name if self.lone_name is None else self.lone_name]

    def array(self, name: Hashable) -> Any:
        if name not in self.names:
            raise self.unknown(name)
        return _array_of(self.data)

    def replace(self, changes: Mapping[Hashable, Change]) -> pd.Series:
        if not changes:
            return self.data.copy()
        array = changed(_array_of(self.data), *changes.values())
        return pd.Series(array, index=self._index, name=self.data.name, dtype=array.dtype, copy=False)


class ArrayTable(MemoryTable):
    is_single_column = True

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.lone_name = getattr(data, "name", None)
        if isinstance(data, np.ma.MaskedArray):
            self._array = np.array(data.tolist(), dtype=object)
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

    def take(self, positions: IntArray, names: Sequence[Hashable] | None = None) -> Any:
        return (
            self.data[positions]
            if isinstance(self.data, np.ndarray)
            else self._in_own_type(self._array.take(positions))
        )

    def replace(self, changes: Mapping[Hashable, Change]) -> Any:
        return self._in_own_type(changed(self._array, *changes.values()) if changes else self._array.copy())

    def annotate(self, rows: Any, name: str, texts: NDArray[Any]) -> pd.DataFrame:
        return pd.DataFrame({"value" if self.lone_name is None else self.lone_name: rows, name: texts})

    def _in_own_type(self, array: Any) -> Any:
        if isinstance(self.data, list | tuple | range):
            return tuple(array) if isinstance(self.data, tuple) else array.tolist()
        if isinstance(self.data, np.ma.MaskedArray):
            filled = np.array(np.where(pd.isna(array), self.data.data, array).tolist())
            dtype = self.data.dtype if filled.dtype.kind == self.data.dtype.kind else None
            return np.ma.array(filled, dtype, mask=pd.isna(array))
        if isinstance(self.data, np.ndarray):
            return array if isinstance(array, np.ndarray) else array.to_numpy(object, na_value=None)
        return pd.Index(array, name=self.data.name) if isinstance(self.data, pd.Index) else pd.array(array)
