"""A Detection in the shape of GX's own map results."""

import datetime as dt
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from great_expectations.expectations.expectation import _format_map_output

from outlier_checks.core import open_in_memory
from outlier_checks.detection import Detection
from outlier_checks.engines.memory.pandas_tables import FrameTable
from outlier_checks.formatting import plain, scalar
from outlier_checks.gx.batches import spelled_as_in
from outlier_checks.table import Names, Table
from outlier_checks.units import IntArray

ResultFormat = dict[str, Any]


def carried_columns(table: Table, result_format: ResultFormat) -> Names:
    """The columns that an engine must send along with each outlier."""
    if isinstance(table, FrameTable):
        return ()
    # The index columns come first, since a message names a row by the first few.
    others = table.names if result_format["include_unexpected_rows"] else ()
    return tuple(dict.fromkeys((*_index_columns(table, result_format), *others)))


def format_result(table: Table, detection: Detection, success: bool, result_format: ResultFormat) -> dict[str, Any]:
    flagged = detection.findings.flagged
    is_complete = result_format["result_format"] == "COMPLETE"
    listed = np.arange(
        len(flagged.values) if is_complete else min(len(flagged.values), result_format["partial_unexpected_count"])
    )
    names = detection.findings.names
    cells = [_cells(detection, name, listed) for name in names]
    records = [dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True)]
    index_columns = _index_columns(table, result_format)

    result = _format_map_output(
        result_format=result_format,
        success=success,
        element_count=detection.n + detection.missing,
        nonnull_count=detection.n,
        unexpected_count=detection.count,
        unexpected_list=records if len(names) > 1 else cells[0],
        unexpected_index_list=_index_list(table, detection, listed, records, result_format),
        unexpected_index_query=_index_query(table, detection, result_format),
        unexpected_index_column_names=result_format.get("unexpected_index_column_names") if index_columns else None,
        unexpected_rows=_rows(table, detection, listed) if result_format["include_unexpected_rows"] else None,
    )
    if result_format["result_format"] != "BOOLEAN_ONLY":
        result["result"]["details"] = detection.to_dict()
        if detection.method.is_test:
            result["result"]["observed_value"] = detection.pvalue
    return result


def _index_columns(table: Table, result_format: ResultFormat) -> Names:
    asked = result_format.get("unexpected_index_column_names")
    levels = [name for name in table.data.index.names if name is not None] if isinstance(table, FrameTable) else []
    names = tuple(name if name in levels else spelled_as_in(table, name) for name in asked or levels)
    for name in names:
        if name not in levels and name not in table.names:
            raise table.unknown(name)
    return names


def _index_list(
    table: Table,
    detection: Detection,
    listed: IntArray,
    records: list[dict[Hashable, Any]],
    result_format: ResultFormat,
) -> list[Any] | None:
    names = _index_columns(table, result_format)
    if not names:
        labels = detection.findings.labels(listed) if isinstance(table, FrameTable) else None
        return None if labels is None else [_storable(label) for label in labels]
    keys = {name: _cells(detection, name, listed) for name in names}
    if result_format.get("exclude_unexpected_values"):
        return [keys] if records else []
    return [dict(zip(names, row, strict=True)) | record for *row, record in zip(*keys.values(), records, strict=True)]


def _index_query(table: Table, detection: Detection, result_format: ResultFormat) -> str | None:
    wanted = result_format.get("return_unexpected_index_query", result_format["result_format"] == "COMPLETE")
    if not wanted or not isinstance(table, FrameTable):
        return None
    return f"df.filter(items={table.labels(np.asarray(detection.findings.flagged.positions)).tolist()}, axis=0)"


def _rows(table: Table, detection: Detection, listed: IntArray) -> Any:
    if isinstance(table, FrameTable):
        return table.take(np.asarray(detection.findings.flagged.positions)[listed])
    cells = [_cells(detection, name, listed) for name in table.names]
    return [dict(zip(table.names, row, strict=True)) for row in zip(*cells, strict=True)]


def _cells(detection: Detection, name: Hashable, listed: IntArray) -> list[Any]:
    """One column's values in the listed outliers' rows."""
    findings, flagged = detection.findings, detection.findings.flagged
    if name == findings.column.name:
        values = flagged.raw.take(listed)
    elif flagged.carried is not None and name in flagged.carried:
        values = flagged.carried[name].array.take(listed)
    else:
        values = open_in_memory(findings.table).key(name).take(np.asarray(flagged.positions)[listed])
    return (
        values.tolist()
        if isinstance(values, np.ndarray) and values.dtype.kind in "iu"
        else list(map(_storable, values))
    )


def _storable(value: Any) -> Any:
    """GX cannot store a duration."""
    if isinstance(value, float) and value == value:
        return float(value)
    value = scalar(value)
    return plain(value) if isinstance(value, dt.timedelta | pd.Period | pd.Interval) else value
