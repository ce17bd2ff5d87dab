"""Turning key columns into group numbers."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from outlier_checks.engines.memory.passes import extremes, over_spans
from outlier_checks.errors import DataError
from outlier_checks.units import IntArray


@dataclass(frozen=True, eq=False)
class Groups:
    """Each row's group, numbered in the order of the keys, with null last.

    Attributes:
        rows: The number of rows in each group.
        levels: Per key column: its distinct values, and which of them each group has.
        are_slices: The groups follow each other in order, and are of one size.
    """

    codes: IntArray
    rows: IntArray
    levels: Mapping[Hashable, tuple[Any, IntArray]]
    are_slices: bool = False

    @classmethod
    def slices(cls, count: int, size: int) -> "Groups":
        return cls(np.repeat(np.arange(count), size), np.full(count, size), {}, are_slices=True)

    @cached_property
    def keys(self) -> pd.DataFrame:
        return pd.DataFrame({name: pd.Series(values.take(which)) for name, (values, which) in self.levels.items()})


def group_rows(names: tuple[Hashable, ...], read: Callable[[Hashable], Any]) -> Groups:
    """Group by the columns that `read` returns as NumPy or pandas arrays."""
    codes, rows, distinct = _factorize_column(names[0], read(names[0]))
    levels = {names[0]: (distinct, np.arange(len(rows)))}
    for name in names[1:]:
        inner, inner_rows, distinct = _factorize_column(name, read(name))
        codes, rows, pairs = _factorize(codes * len(inner_rows) + inner)
        outer, which = np.divmod(pairs, max(len(inner_rows), 1))
        levels = {known: (values, had[outer]) for known, (values, had) in levels.items()} | {name: (distinct, which)}
    return Groups(codes, rows, levels)


def _factorize_column(name: Hashable, key: Any) -> tuple[IntArray, IntArray, Any]:
    try:
        return _factorize(key)
    except (TypeError, NotImplementedError) as error:
        raise DataError(f"cannot group by column {name!r}: {error}") from None


def _factorize(key: Any) -> tuple[IntArray, IntArray, Any]:
    """Codes, rows per code, and the sorted distinct values."""
    if isinstance(key, np.ndarray) and key.dtype.kind == "i" and len(key):
        low, high = map(int, extremes(key))
        if high - low <= 2 * len(key):
            # Small whole numbers need no hashing.
            low = 0 if low >= 0 and high <= len(key) else low
            codes, rows, used = _drop_unused(np.subtract(key, low, dtype=np.intp) if low else key, high - low + 1)
            return codes, rows, (used + low).astype(key.dtype)
    if isinstance(key, np.ndarray) and key.dtype == "M8[D]":  # pandas has no such unit
        key = key.astype("M8[s]")
    elif isinstance(key.dtype, pd.ArrowDtype) and key.dtype.kind == "f":  # Arrow tells -0.0 from 0.0
        key = key.to_numpy(float, na_value=np.nan)
    elif key.dtype == object and pd.api.types.infer_dtype(key) == "datetime":
        # Python's datetimes are equal in the hour that repeats when the clocks go back.
        key = pd.Series(key).infer_objects()
    if isinstance(key, pd.Categorical):
        codes, distinct = key.codes, key.categories.array
    else:
        codes, distinct = pd.factorize(key)
    distinct = pd.array(distinct) if isinstance(distinct, np.ndarray) and distinct.dtype.kind in "US" else distinct
    ranks, ordered = pd.factorize(pd.Series(distinct, dtype=distinct.dtype), sort=True)
    # A code of -1 means null and picks the last entry, as does a NaN that the container kept as a value.
    places = np.append(np.where(ranks < 0, len(ordered), ranks), len(ordered))
    codes, rows, used = _drop_unused(places.take(codes), len(ordered) + 1)
    present = ordered.array.take(np.where(used < len(ordered), used, -1), allow_fill=bool(len(ordered) in used[-1:]))
    return codes, rows, present


def _drop_unused(codes: IntArray, span: int) -> tuple[IntArray, IntArray, IntArray]:
    codes = codes.astype(np.intp, copy=False)
    rows = np.sum(over_spans(len(codes), lambda start, stop: np.bincount(codes[start:stop], minlength=span)), axis=0)
    used = np.flatnonzero(rows)
    if len(used) and used[-1] >= len(used):
        codes = (np.cumsum(rows > 0) - 1).take(codes)
    return codes, rows[used], used
