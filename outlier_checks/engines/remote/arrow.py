"""The result of a query, from an engine that answers in Arrow."""

import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa

from outlier_checks.engines.memory.arrow_table import ArrowTable
from outlier_checks.units import DAY

_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])
_OFFSET = re.compile(r"(?:GMT|UTC|UT)?([+-])(\d\d?)(?::?(\d\d))?")


def from_arrow(table: pa.Table) -> ArrowTable:
    return ArrowTable(pa.table(list(map(_readable, table.columns)), names=table.column_names))


def python_zone(name: str) -> str:
    """Engines take Java's names too, such as "GMT+8" and "PST". One that Python cannot be told becomes UTC."""
    if offset := _OFFSET.fullmatch(name):
        return f"{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}"
    try:
        return ZoneInfo(name).key
    except ZoneInfoNotFoundError:
        return "UTC"


def _readable(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if zone := getattr(column.type, "tz", None):
        return column.cast(pa.timestamp(column.type.unit, python_zone(zone)))
    return _as_duration(column) if pa.types.is_interval(column.type) else column


def _as_duration(column: pa.ChunkedArray) -> pa.Array:
    """A month counts as 30 days, as it does when SQL compares intervals."""
    array = column.combine_chunks()
    parts = np.frombuffer(array.buffers()[1] or b"", _INTERVAL, array.offset + len(array))[array.offset :]
    days = parts["months"].astype(np.int64) * 30 + parts["days"]
    microseconds = days * DAY + parts["nanoseconds"] // 1000
    return pa.array(microseconds, pa.duration("us"), mask=array.is_null().to_numpy(zero_copy_only=False))
