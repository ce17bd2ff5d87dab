"""Polars frames and Series. A LazyFrame is collected, but only the columns that are needed."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from outlier_checks.engines.memory.column import MemoryColumn
from outlier_checks.engines.memory.editing import Change
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.parameters import Code
from outlier_checks.table import Names
from outlier_checks.units import IntArray


class PolarsTable(MemoryTable):
    def __init__(self, data: pl.DataFrame | pl.LazyFrame | pl.Series) -> None:
        super().__init__(data)
        self.is_single_column = isinstance(data, pl.Series)
        self._lazy = data if isinstance(data, pl.LazyFrame) else None
        frame = data.to_frame() if isinstance(data, pl.Series) else data
        self._schema = frame.collect_schema()
        self._frame = frame if isinstance(frame, pl.DataFrame) else pl.DataFrame()
        self.height = self._frame.height

    @property
    def names(self) -> Sequence[Hashable]:
        return [name or self.lone_name for name in self._schema] if self.is_single_column else self._schema.names()

    def unusable(self, name: Hashable) -> str | None:
        dtype = self._schema[self._known(name)]
        if dtype.is_numeric() or dtype in (pl.Date, pl.Datetime, pl.Duration, pl.Null):
            return None
        return "text" if dtype in (pl.String, pl.Categorical, pl.Enum) else str(dtype).lower()

    def fetch(self, names: Names) -> "PolarsTable":
        """Collects the columns in one go: a lazy query may order its rows differently on each run."""
        wanted = list(dict.fromkeys(map(self._known, names)))
        if self._lazy is not None and not set(wanted) <= set(self._frame.columns):
            self._frame = self._lazy.select(pl.nth([self._schema.names().index(name) for name in wanted])).collect()
            self.height, self._groups = self._frame.height, {}
        return self

    def column(self, name: Hashable, groupby: Names = (), exclude: tuple[Code, ...] = ()) -> MemoryColumn:
        self.fetch((name, *groupby))
        return super().column(name, groupby, exclude)

    def array(self, name: Hashable) -> Any:
        series = self.fetch((name,))._frame.get_column(self._known(name))
        dtype = series.dtype
        if dtype in (pl.String, pl.Categorical, pl.Enum):
            return _categorical(series)
        if dtype in (pl.Int128, pl.Decimal, pl.Boolean, pl.Null) or not (dtype.is_numeric() or dtype.is_temporal()):
            return np.fromiter(series.to_list(), object, len(series))
        if dtype.is_integer() and series.has_nulls():
            return pd.arrays.IntegerArray(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            return pd.array(series.to_numpy()).tz_localize("UTC").tz_convert(dtype.time_zone)
        return series.to_numpy()

    def take(self, positions: IntArray, names: Sequence[Hashable] | None = None) -> Any:
        frame = self._frame if names is None else self._frame[[self._known(name) for name in names]]
        return frame[positions].to_series() if self.is_single_column else frame[positions]

    def replace(self, changes: Mapping[Hashable, Change]) -> Any:
        changed = {self._known(name): change for name, change in changes.items()}
        frame = pl.DataFrame([_changed(own, changed[own.name]) if own.name in changed else own for own in self._frame])
        frame.columns = self._frame.columns
        return frame.to_series() if self.is_single_column else frame

    def annotate(self, rows: Any, name: str, texts: NDArray[Any]) -> pl.DataFrame:
        frame: pl.DataFrame = rows.to_frame(rows.name or "value") if self.is_single_column else rows
        return frame.with_columns(pl.Series(name, texts.tolist(), pl.String))

    def like_input(self, result: Any) -> Any:
        return result if self._lazy is None else result.lazy()

    def _first_values(self, name: Hashable, count: int) -> list[Any]:
        frame = self._frame if name in self._frame.columns else self.data
        first: list[Any] = frame.head(count).lazy().collect().get_column(self._known(name)).to_list()
        return first

    def _known(self, name: Hashable) -> str:
        stored = "" if self.is_single_column and name == self.lone_name else name
        if not isinstance(stored, str) or stored not in self._schema:
            raise self.unknown(name)
        return stored


def _categorical(series: pl.Series) -> pd.Categorical:
    """Polars numbers text many times faster than Python objects can be hashed."""
    text = series.cast(pl.String)
    distinct = text.drop_nulls().unique()
    codes = text.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(codes, pd.Index(distinct.to_list(), dtype=object), validate=False)


def _changed(series: pl.Series, change: Change) -> pl.Series:
    numpy_type = series.clear().to_numpy().dtype if series.dtype != pl.Int128 else np.dtype(np.int64)
    if series.dtype.is_integer() and not change.fits(numpy_type):
        series, numpy_type = series.cast(pl.Float64), np.dtype(float)
    dtype = series.dtype
    values: Any
    if change.new is None:
        values = change.scalars()
    elif dtype.is_float():
        values = change.floats(numpy_type)
    elif isinstance(dtype, pl.Decimal):
        values = change.decimals(dtype.scale)
    elif dtype.is_integer():
        values = [int(value) for value in change.scalars(1)]
    else:
        values = change.times(getattr(dtype, "time_unit", "D"))
    # Without its name, which Polars would read as a pattern.
    joined = pl.concat([series.alias(""), pl.Series(values=values, dtype=dtype)])
    return joined.gather(change.sources(len(series))).alias(series.name)
