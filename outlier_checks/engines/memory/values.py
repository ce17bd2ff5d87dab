"""Turning a NumPy or pandas array of any supported type into working values, without a copy where it can."""

import datetime as dt
import re
from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from outlier_checks.engines.memory.groups import Groups
from outlier_checks.errors import ColumnTypeError
from outlier_checks.parameters import Code
from outlier_checks.units import EXACT_LIMIT, BoolArray, Kind, Units

_MICROSECONDS = {"D": 86_400e6, "s": 1e6, "ms": 1e3, "us": 1.0}
_INFERRED: dict[str, Kind] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "integer-na", "decimal", "empty"), "number"),
    **dict.fromkeys(("datetime", "datetime64"), "datetime"),
    **dict.fromkeys(("timedelta", "timedelta64"), "duration"),
    "date": "date",
}
_SPELLED_NUMBER = re.compile(r"[-+]?(\d+(,\d{3})*[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_DESCRIPTIONS = {"string": "text", "bytes": "text", "boolean": "boolean", "complex": "complex"}


def unusable(array: Any) -> str | None:
    """What the array holds, if not numbers, dates or durations."""
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return unusable(dtype.categories.to_numpy()) or "categorical"
    if dtype.kind in "iufmM" or (isinstance(dtype, pd.ArrowDtype) and dtype.type in (Decimal, type(pd.NA))):
        return None
    if isinstance(dtype, np.dtype) and dtype.kind == "O":
        return None if _object_kind(array) else _describe_objects(array)
    if dtype.kind in "UST" or dtype.type is str:
        return "text"
    return {"b": "boolean", "c": "complex"}.get(dtype.kind, f"of type {dtype}")


def look_like_numbers(items: list[Any]) -> bool:
    """Whether most of these are numbers or spell one. Digits that never repeat, or are of one width, are labels."""
    texts = [str(item).strip() for item in items if isinstance(item, str) or (_is_number(item) and item == item)]
    if all(map(str.isdigit, texts)) and len(texts) == sum(isinstance(item, str) for item in items):
        return len(set(texts)) < len(texts) and len(set(map(len, texts))) > 1
    return 2 * sum(bool(_SPELLED_NUMBER.fullmatch(text)) for text in texts) > len(texts)


def working_values(
    array: Any, name: Hashable, exclude: tuple[Code, ...], groups: Groups | None
) -> tuple[NDArray[Any], Units]:
    """Real numbers with NaN for what is missing, and their units. The result may be the caller's own memory."""
    if isinstance(array.dtype, pd.CategoricalDtype | pd.SparseDtype):
        array = np.asarray(array)
    if holds := unusable(array):
        raise ColumnTypeError.about(name, holds)
    values, missing, units = _unwrap(array)
    if units.kind != "number":
        return _times(values, units, exclude, groups)
    for code in units.codes(exclude):
        matches = _equals(values, code)
        missing = matches if missing is None else missing | matches
    if values.dtype.kind != "f" and _is_large(values, missing, groups):
        origin = _origins(
            values, missing, groups, lambda middle: int(middle) if EXACT_LIMIT < abs(middle) < 1e38 else 0
        )
        if origin.any():
            values, units = _less(values, origin, groups), Units(origin=origin)
    if missing is not None and missing.any():
        values = values.astype(float)
        np.putmask(values, missing, np.nan)
    return values.astype(float) if values.dtype.kind == "O" else values, units


def _unwrap(array: Any) -> tuple[NDArray[Any], BoolArray | None, Units]:
    """A plain NumPy array, and where it is missing if NaN or NaT does not say so."""
    dtype = array.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        kind: Kind = "duration" if dtype.kind == "m" else "datetime" if dtype.kind == "M" else "number"
        return np.asarray(array), None, Units("date" if dtype == "M8[D]" else kind)
    if isinstance(dtype, pd.ArrowDtype):
        return _unwrap_arrow(array)
    if dtype.kind in "mM":
        zone = getattr(dtype, "tz", None)
        return np.asarray(array.tz_convert(None)), None, Units("datetime", zone)
    if dtype.kind == "f":
        return array.to_numpy(dtype.numpy_dtype, na_value=np.nan), None, Units()
    if dtype.kind in "iu":
        return array.to_numpy(dtype.numpy_dtype, na_value=0), array.isna(), Units()
    return _unwrap_objects(np.asarray(array))


def _unwrap_arrow(array: Any) -> tuple[NDArray[Any], BoolArray | None, Units]:
    arrow = array.__arrow_array__()
    if array.dtype.kind in "iu" and arrow.null_count:
        return arrow.fill_null(0).to_numpy(), arrow.is_null().to_numpy(), Units()
    if array.dtype.type is dt.date:
        return arrow.to_numpy().astype("M8[D]"), None, Units("date")
    values, missing, units = _unwrap(arrow.to_numpy())
    return values, missing, Units(units.kind, getattr(arrow.type, "tz", None))


def _unwrap_objects(objects: NDArray[Any]) -> tuple[NDArray[Any], BoolArray | None, Units]:
    kind, missing = _object_kind(objects), pd.isna(objects)
    if kind == "number":
        filled = np.where(missing, 0, objects)
        floats = filled.astype(float)
        exact = (abs(floats[np.isfinite(floats)]) > EXACT_LIMIT).any()
        return filled if exact else floats, missing, Units()
    filled = objects.copy()
    filled[missing] = None
    if kind == "date":
        return filled.astype("M8[D]"), None, Units("date")
    if kind == "duration":
        return pd.to_timedelta(filled).to_numpy(), None, Units("duration")
    zone = getattr(next(iter(objects[~missing])), "tzinfo", None)
    utc = [
        moment.astimezone(dt.UTC).replace(tzinfo=None) if getattr(moment, "tzinfo", 0) else moment for moment in filled
    ]
    # Microseconds hold any year; only pandas' own Timestamps can be finer.
    unit = "ns" if any(getattr(moment, "nanosecond", 0) for moment in utc) else "us"
    return pd.array(utc, dtype=f"M8[{unit}]").to_numpy(), None, Units("datetime", zone)


def _object_kind(objects: NDArray[Any]) -> Kind | None:
    inferred = pd.api.types.infer_dtype(objects, skipna=True)
    if inferred.startswith("mixed") and inferred not in _INFERRED:
        present = objects[~pd.isna(objects)]
        if all(map(_is_number, present)):
            return "number"
        inferred = pd.api.types.infer_dtype(present)
    if inferred == "date" and any(isinstance(item, dt.datetime) and item is not pd.NaT for item in objects):
        return "datetime"
    return _INFERRED.get(inferred)


def _is_number(item: Any) -> bool:
    return isinstance(item, Real | Decimal) and not isinstance(item, bool)


def _describe_objects(objects: NDArray[Any]) -> str:
    inferred = pd.api.types.infer_dtype(objects, skipna=True)
    if inferred in _DESCRIPTIONS:
        return _DESCRIPTIONS[inferred]
    stray = next(item for item in objects[~pd.isna(objects)] if not _is_number(item))
    return f"{'partly text' if isinstance(stray, str) else 'of mixed or unsupported type'} (such as {stray!r:.40})"


def _equals(values: NDArray[Any], code: float) -> BoolArray:
    with np.errstate(over="ignore"):
        if values.dtype.kind == "f":
            # A code is stored with the column's precision: -999.9 as float32 is not -999.9.
            stored = values.dtype.type(code)
            return values == (stored if np.isfinite(stored) else np.float64(code))
    if values.dtype.kind == "O" and isinstance(code, float):
        return values.astype(float) == code
    return values == (int(code) if float(code).is_integer() else code)


def _is_large(values: NDArray[Any], missing: BoolArray | None, groups: Groups | None) -> bool:
    """Whether the bulk of any group may lie past what float64 holds exactly."""
    if values.dtype.kind == "O":
        return True
    if values.dtype.itemsize < 8 or not len(values):
        return False
    if groups is None and missing is None:
        values = values[:: len(values) // 2048 | 1]
    return max(int(values.max()), -int(values.min())) > EXACT_LIMIT


def _origins(values: NDArray[Any], missing: BoolArray | None, groups: Groups | None, choose: Any) -> NDArray[Any]:
    """`choose` applied to each group's middle value, as Python integers."""
    rows = np.arange(len(values)) if missing is None else np.flatnonzero(~missing)
    rough = values[rows].astype(float)
    if groups is None:
        middle = len(rows) // 2
        return np.array(
            [choose(_item(values[rows[np.argpartition(rough, middle)[middle]]])) if len(rows) else 0], object
        )
    codes = groups.codes[rows]
    sizes = np.bincount(codes, minlength=len(groups.rows))
    middles = rows[np.lexsort((rough, codes))][(np.cumsum(sizes) - sizes + sizes // 2)[sizes > 0]]
    origin = np.zeros(len(sizes), object)
    origin[sizes > 0] = [choose(_item(middle)) for middle in values[middles]]
    return origin


def _item(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _less(values: NDArray[Any], origin: NDArray[Any], groups: Groups | None) -> NDArray[Any]:
    """values - origin as float64, exact wherever the difference is small."""
    codes = np.zeros(1, np.intp) if groups is None else groups.codes
    if values.dtype.kind == "O":
        return (np.array([_item(value) for value in values], object) - origin[codes]).astype(float)
    origins = origin.astype(values.dtype)[codes]
    # In two halves, since the whole difference may not fit 64 bits.
    high = (values >> 32).astype(float) - (origins >> 32)
    return high * 2.0**32 + ((values & 0xFFFFFFFF).astype(float) - (origins & 0xFFFFFFFF))


def _times(
    times: NDArray[Any], units: Units, exclude: tuple[Code, ...], groups: Groups | None
) -> tuple[NDArray[Any], Units]:
    unit, _ = np.datetime_data(times.dtype)
    if unit != "ns" and unit not in _MICROSECONDS:
        times, unit = times.astype(f"{times.dtype.kind}8[us]"), "us"
    missing = np.isnat(times)
    for code in units.codes(exclude):
        # Compared in the column's unit, because a far-off code such as the year 9999 overflows nanoseconds.
        stored = code.to_numpy().astype(times.dtype)
        if stored.astype(code.to_numpy().dtype) == code.to_numpy():
            missing |= times == stored
    ticks = times.view(np.int64)
    values: NDArray[Any]
    if unit == "us":
        values = ticks
    elif unit != "ns":
        values = ticks * _MICROSECONDS[unit]
    else:
        values = ticks // 1000
        if ((values * 1000 != ticks) & ~missing).any():
            origin = _origins(ticks, missing, groups, lambda middle: middle // 1000)
            values, units = _less(ticks, origin * 1000, groups) / 1000, Units(units.kind, units.zone, origin)
    return np.where(missing, np.nan, values) if missing.any() else values, units
