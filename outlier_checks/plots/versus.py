"""Choosing what a scatter plot shows against what."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from outlier_checks.detection import Detection
from outlier_checks.engines.memory.column import MemoryColumn
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.errors import ColumnTypeError
from outlier_checks.findings import Findings
from outlier_checks.formatting import show
from outlier_checks.methods import RowMethod
from outlier_checks.plots.variable import Variable, by_row, group_codes, judged, plain
from outlier_checks.reporting import summary
from outlier_checks.table import Table


class Pair(NamedTuple):
    """`follows_fit` is whether the values that the method expected form a line along `x`."""

    x: Variable
    y: Variable
    follows_fit: bool = False


def has_time_index(table: Table) -> bool:
    return isinstance(table.labels(np.empty(0, np.intp)), pd.DatetimeIndex)


def paired(detection: Detection, x: Hashable) -> Pair:
    findings, method = detection.findings, detection.method
    names = method.inputs(detection.column) if isinstance(method, RowMethod) else ()
    if summary.is_multivariate(detection) and (x in names or (x is None and len(names) == 2)):
        x = names[0] if x is None else x
        return Pair(_column(findings, x), _column(findings, next(name for name in names if name != x)))

    y = judged(detection)
    along = (*method.ordering(), *names[1:]) if isinstance(method, RowMethod) else ()
    if x is not None:
        return Pair(_column(findings, x), y, along == (x,))
    expected = None if findings.scored is None else findings.scored.scores.expected
    if expected is not None and len(names) > 2:
        rows = by_row(findings, expected) + y.shift[group_codes(findings)]
        return Pair(plain(findings, f"expected {y.name}", rows, y.units), y, True)
    if expected is not None and len(along) == 1:
        # An order can come from something with no axis, such as ordered categories.
        with suppress(ColumnTypeError):
            return Pair(_column(findings, along[0]), y, True)
    return Pair(_row_order(findings), y)


def _row_order(findings: Findings) -> Variable:
    positions = np.arange(findings.table.height or 0)
    if has_time_index(findings.table):
        index = findings.table.labels(positions)
        return _variable(findings, index.name or "time", index.array)
    name = "row position" if findings.flagged.carried is None else "order fetched"
    return plain(findings, name, positions.astype(float))


def _column(findings: Findings, name: Hashable) -> Variable:
    array = cast(MemoryTable, findings.table).key(name)
    if pd.api.types.infer_dtype(array) in ("string", "categorical"):
        # Times that were read from a text file. Any other text is refused below.
        with suppress(ValueError):
            array = pd.to_datetime(np.asarray(array, object), format="ISO8601", utc=True).array
    return _variable(findings, name, array)


def _variable(findings: Findings, name: Hashable, array: Any) -> Variable:
    column = MemoryColumn(name, array, None, ())
    return plain(findings, show(name), column.points()[0], column.units)
