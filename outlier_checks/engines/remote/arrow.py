"""The result of a query, from an engine that answers in Arrow."""

import numpy as np
import pyarrow as pa

from outlier_checks.engines.memory.arrow_table import ArrowTable
from outlier_checks.units import DAY

_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


def from_arrow(table: pa.Table) -> ArrowTable:
    columns = [_as_duration(column) if pa.types.is_interval(column.type) else column for column in table.columns]
    return ArrowTable(pa.table(columns, names=table.column_names))


def _as_duration(column: pa.ChunkedArray) -> pa.Array:
    """A month counts as 30 days, as it does when SQL compares intervals."""
    array = column.combine_chunks()
    parts = np.frombuffer(array.buffers()[1] or b"", _INTERVAL, array.offset + len(array))[array.offset :]
    microseconds = (parts["months"] * np.int64(30) + parts["days"]).astype(np.int64) * DAY + parts[
        "nanoseconds"
    ] // 1000
    return pa.array(microseconds, pa.duration("us"), mask=array.is_null().to_numpy(zero_copy_only=False))
