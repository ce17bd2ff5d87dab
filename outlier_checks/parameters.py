"""Checks on settings. Each returns a plain value that JSON and YAML can hold."""

import datetime as dt
import math
from collections.abc import Hashable, Iterable
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from outlier_checks.errors import ParameterError

Code = int | float | str
"""An excluded value: a number, or a date or duration in ISO 8601."""


def number(name: str, value: Any, low: float = 0, high: float = math.inf, *, closed: bool = False) -> float:
    """A finite number between `low` and `high`, which count only when `closed`."""
    valid = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (valid and (low <= float(value) <= high if closed else low < float(value) < high)):
        span = (
            f"{'of at least' if closed else 'above'} {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        )
        raise ParameterError(f"{name} must be a number {span}, not {value!r}")
    return float(value)


def whole_number(name: str, value: Any, low: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < low:
        raise ParameterError(f"{name} must be a whole number of at least {low}, not {value!r}")
    return int(value)


def one_of(name: str, value: Any, choices: Iterable[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ParameterError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return str(value)


def column_names(name: str, value: Any) -> tuple[Hashable, ...]:
    """None, one column name or several, as a tuple."""
    if value is None:
        return ()
    names = tuple(value) if isinstance(value, list | tuple | pd.Index) else (value,)
    names = tuple(tuple(item) if isinstance(item, list) else item for item in names)  # a saved tuple returns as a list
    if not all(isinstance(item, Hashable) and not callable(item) and not isinstance(item, bool) for item in names):
        raise ParameterError(f"{name} must be a column name or a list of column names, not a {type(value).__name__}")
    if len(set(names)) < len(names):
        raise ParameterError(f"{name} names a column twice: {list(names)!r}")
    return tuple(item.item() if isinstance(item, np.generic) else item for item in names)


def excluded_codes(value: Any) -> tuple[Code, ...]:
    """None, one code or several, as a tuple."""
    if value is None:
        return ()
    codes = value if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    return tuple(_code(code) for code in codes if not pd.isna(code))


def _code(code: Any) -> Code:
    if isinstance(code, dt.timedelta | np.timedelta64):
        return str(pd.Timedelta(code).isoformat())
    if isinstance(code, dt.date | np.datetime64):
        return str(pd.Timestamp(code).isoformat())
    if isinstance(code, Decimal):
        return int(code) if code.is_finite() and code == code.to_integral_value() else float(code)
    if isinstance(code, Real) and not isinstance(code, bool):
        return int(code) if isinstance(code, Integral) else float(code)
    try:
        return _code(pd.Timedelta(code) if code.startswith("P") else dt.datetime.fromisoformat(code))
    except (AttributeError, ValueError):
        raise ParameterError(f"exclude takes numbers, dates or durations, not {code!r}") from None
