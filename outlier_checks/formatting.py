"""Single values as short text and as strict JSON."""

import datetime as dt
import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

_MAX_TEXT = 60


def scalar(value: Any) -> Any:
    """A NumPy scalar as its Python or pandas equivalent, and anything missing as None."""
    if isinstance(value, float):
        return None if value != value else float(value)
    if isinstance(value, str | int) and not isinstance(value, np.generic):
        return value
    if not isinstance(value, tuple | list) and pd.isna(value) is True:
        return None
    if isinstance(value, np.datetime64):
        return value.item() if value.dtype == "M8[D]" else pd.Timestamp(value)
    if isinstance(value, np.timedelta64 | dt.timedelta):
        return pd.Timedelta(value)
    if isinstance(value, np.float32 | np.float16):
        return float(str(value))
    return value.item() if isinstance(value, np.generic) else value


def show(value: Any, digits: int = 6) -> str:
    """A value for a message: `digits` significant digits, but never an exponent for an everyday number."""
    value = scalar(value)
    if value is None:
        return "null"
    if isinstance(value, float):
        return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value + 0.0:.{digits}g}"
    if isinstance(value, Decimal):
        return show(plain(value), digits)
    if isinstance(value, dt.datetime):
        value = value if digits > 6 else value.replace(microsecond=0)
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, pd.Timedelta) and digits <= 6 and abs(value.total_seconds()) >= 1:
        value = value.round("ms" if abs(value.total_seconds()) < 100 else "s")
        return str(value).removeprefix("0 days ").removesuffix("000")
    if isinstance(value, tuple):
        return _clipped(f"({', '.join(map(show, value))})")
    return _clipped(" ".join(str(value).splitlines()))


def show_pvalue(pvalue: float) -> str:
    """A p-value of 0 has only run out of digits."""
    return f"p = {pvalue:.2g}" if pvalue else "p near 0"


def digits_to_tell_apart(values: Iterable[Any], least: int) -> int:
    """The fewest digits at which different values also read differently."""
    distinct = {scalar(value) for value in values} - {None}
    return next((d for d in range(least, 17) if len({show(value, d) for value in distinct}) == len(distinct)), 17)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], total: int, separator: str = ", ") -> str:
    """The first `items` of `total`, such as "a, b and 7 more"."""
    return separator.join(items) + (f" and {total - len(items):,} more" if total > len(items) else "")


def cells(frame: pd.DataFrame, row: int) -> str:
    """One row's first few values, such as "city=Oslo, year=2024"."""
    return ", ".join(f"{show(name)}={show(frame[name].iloc[row])}" for name in frame.columns[:4])


def aligned(rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> list[str]:
    """The lines of a table, with its `numeric` columns to the right."""
    columns = []
    for is_numeric, *column in zip(numeric, *rows, strict=True):
        texts = list(map(printable, column))
        width = max(map(_width, texts))
        pads = [" " * (width - _width(text)) for text in texts]
        columns.append([pad + text if is_numeric else text + pad for text, pad in zip(texts, pads, strict=True)])
    return ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]


def printable(text: str) -> str:
    """A name must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def plain(value: Any) -> Any:
    """Strict JSON: time in ISO 8601, an infinity as "inf" or "-inf", anything missing as null."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    value = scalar(value)
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == value.to_integral_value() else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, dt.timedelta):
        return pd.Timedelta(value).isoformat()
    if isinstance(value, dt.date):
        return value.isoformat()
    return value if value is None or isinstance(value, int | str) else str(value)


def _width(text: str) -> int:
    return sum(
        1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text if not unicodedata.combining(letter)
    )


def _clipped(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 3] + "..."
