"""`detect`, `scan` and `assert_no_outliers`: where a method meets an engine."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from outlier_checks.detection import Detection
from outlier_checks.engines import open_table
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.errors import DataError, OutlierError, OutlierWarning, ParameterError
from outlier_checks.findings import Findings
from outlier_checks.methods import Auto, ColumnMethod, Method, RowMethod
from outlier_checks.parameters import Code, column_names, excluded_codes
from outlier_checks.policy import IfNotAssessed, Policy
from outlier_checks.report import Report
from outlier_checks.row_scoring import score_rows
from outlier_checks.side_by_side import judge_side_by_side
from outlier_checks.table import Names, Table

Columns = Hashable | Sequence[Hashable]
Exclude = Iterable[Any] | float | str | None

AUTO = Auto()


def detect(
    data: Any, method: Method = AUTO, *, column: Hashable = None, groupby: Columns = None, exclude: Exclude = ()
) -> Detection:
    """Find the outliers in one column.

    Args:
        data: A list, array or Series, or a frame on any supported engine.
        method: How to tell outliers, or a Baseline.
        column: Which column of a frame. For a list or array, the name to give it.
        groupby: A column or list of columns. Each group gets its own limits, and null is a group.
        exclude: Known codes, such as -999, to treat as missing.

    Raises:
        DataError: The column is unknown, or is not numbers, dates or durations.
    """
    table = open_table(data)
    require_method(method)
    if isinstance(column, list):
        raise ParameterError("column= takes one name. For several, use scan(frame, columns=[...])")
    if table.is_single_column and column is not None and table.names[0] is None:
        table = table.named(column)
    elif column is None and method.needs_column:
        if len(table.names) != 1:
            raise ParameterError(f"the frame has {len(table.names)} columns: pass column=, or use scan() for all")
        column = table.names[0]
    return _run(table, method, column, *method.scope(column_names("groupby", groupby), excluded_codes(exclude)))


def scan(
    frame: Any, method: Method = AUTO, *, columns: Columns = None, groupby: Columns = None, exclude: Exclude = ()
) -> Report:
    """Run `detect` on each of `columns`, or else on every column of numbers, dates or durations.

    Raises:
        DataError: A named column cannot be judged, or the frame has none that can.
    """
    table = open_table(frame)
    require_method(method)
    keys, codes = method.scope(column_names("groupby", groupby), excluded_codes(exclude))
    if not method.needs_column:
        if columns is not None:
            raise ParameterError(f"{type(method).__name__} names its own columns, so leave out columns=")
        detection = _run(table, method, None, keys, codes)
        return Report({detection.column: detection}, {})

    names = table.names if columns is None else column_names("columns", columns)
    skipped: dict[Hashable, str] = {}
    if columns is None and not table.is_single_column:
        skipped = {name: holds for name in names if name not in keys and (holds := table.unusable(name))}
        names = method.default_columns([name for name in names if name not in keys and name not in skipped])
    if not names:
        found = ", ".join(f"{name!r} is {holds}" for name, holds in list(skipped.items())[:10])
        raise DataError("there is no column of numbers, dates or durations to check" + (f": {found}" if found else ""))
    table.prepare((*names, *keys))
    judged = {} if keys else judge_side_by_side(table, method, names, codes)
    detections = {name: judged.get(name) or _run(table, method, name, keys, codes) for name in names}
    return Report(detections, skipped, filter(table.hides_numbers, skipped))


def assert_no_outliers(
    data: Any,
    method: Method = AUTO,
    *,
    columns: Columns = None,
    groupby: Columns = None,
    exclude: Exclude = (),
    mostly: float | None = None,
    max_count: int | None = None,
    if_not_assessed: IfNotAssessed = "warn",
) -> None:
    """Raise OutlierError, with the explanation, if `scan` finds more outliers in a column than are tolerated.

    Args:
        mostly: The share of each column's values that must not be outliers.
        max_count: The number of outliers tolerated in each column.
        if_not_assessed: "warn", "pass" or "fail" when a column or group could not be assessed.
    """
    __tracebackhide__ = True
    require_method(method)
    policy = Policy(method, mostly, max_count, if_not_assessed)
    report = scan(data, method, columns=columns, groupby=groupby, exclude=exclude)
    verdict = policy.decide(report.values(), report.overlooked)
    if verdict.warning:
        warnings.warn(verdict.warning, OutlierWarning, stacklevel=2)
    if verdict.failure:
        raise OutlierError(verdict.failure)


def open_in_memory(data: Any) -> MemoryTable:
    """For work that returns rows."""
    table = open_table(data)
    if not isinstance(table, MemoryTable):
        raise DataError(
            f"this needs rows in memory, such as a pandas, Polars or Arrow table, not a {type(data).__name__}"
        )
    return table


def _run(table: Table, method: Method, name: Hashable, groupby: Names, exclude: tuple[Code, ...]) -> Detection:
    if isinstance(method, RowMethod):
        return Detection(score_rows(table, method, name, groupby, exclude))
    assert isinstance(method, ColumnMethod)
    column = table.column(name, groupby, exclude)
    with np.errstate(all="ignore"):
        if not method.is_test:
            column.anticipate(method.limits)
        limits = method.limits(column.sample)
        flagged = column.outside(limits.cuts)
    size, missing, infinite = column.sample.size + column.infinite, column.missing, int(column.infinite.sum())
    column.release()
    return Detection(Findings(name, method, table, column, limits, flagged, size, missing, infinite))


def require_method(method: object) -> Method:
    if not isinstance(method, Method):
        raise ParameterError(f"method must be one such as IQR() or Auto(), or a Baseline, not {method!r}")
    return method
