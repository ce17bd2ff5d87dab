"""What to do with the outliers found: change them, drop them or set them aside."""

import warnings
from collections.abc import Hashable
from typing import Any, Literal, get_args

import numpy as np

from outlier_checks import wording
from outlier_checks.core import AUTO, Columns, Exclude, open_in_memory, scan
from outlier_checks.detection import Detection, any_outlier
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.errors import OutlierWarning
from outlier_checks.methods import Method
from outlier_checks.parameters import column_names, excluded_codes, one_of
from outlier_checks.policy import Policy
from outlier_checks.replacements import replacements

Action = Literal["drop", "null", "median", "mean", "cap", "cap_quartiles"]
ACTIONS = get_args(Action)

REASON = "outlier_reason"


def treat(
    data: Any, method: Method, action: Action, *, column: Columns = None, groupby: Columns = None, exclude: Exclude = ()
) -> Any:
    """A copy of `data`, in the same kind of container, with its outliers treated.

    Args:
        action: "drop" removes their rows. The others replace them: "null"; "median" of the finite values; "mean" of
            the values that are not outliers; "cap" at the nearer fence; "cap_quartiles" at Q1 or Q3. With `groupby`,
            each group has its own.
        column: One column of a frame or a list. By default, all that `scan` would take.

    Warns:
        OutlierWarning: Some of the data could not be assessed, and so was left as it is.
    """
    one_of("action", action, ACTIONS)
    table, detections = _detect(data, method, column, groupby, exclude)
    if action == "drop":
        return table.like_input(table.take(np.flatnonzero(~any_outlier(detections, table.height))))
    keys, codes = method.scope(column_names("groupby", groupby), excluded_codes(exclude))
    changes = {
        name: replacements(table, found.findings, name, action, keys, codes)
        for found in detections
        if found.count
        for name in found.findings.names
    }
    return table.like_input(table.replace(changes))


def split(
    frame: Any, method: Method = AUTO, *, columns: Columns = None, groupby: Columns = None, exclude: Exclude = ()
) -> tuple[Any, Any]:
    """The rows without outliers and those with any, in their order. The latter gain an `outlier_reason` column.

    Warns:
        OutlierWarning: Some of the data could not be assessed, and so was kept.
    """
    table, detections = _detect(frame, method, columns, groupby, exclude)
    outliers = any_outlier(detections, table.height)
    positions = np.flatnonzero(outliers)
    reasons = np.full(len(positions), "", object)
    for found in (found for found in detections if found.count):
        rows = np.searchsorted(positions, np.asarray(found.findings.flagged.positions))
        reasons[rows] = np.where(reasons[rows] == "", "", reasons[rows] + "; ") + wording.reasons(found.findings)
    name: Hashable = REASON
    while name in table.names:
        name = f"{name}_"
    kept, quarantined = table.take(np.flatnonzero(~outliers)), table.annotate(table.take(positions), str(name), reasons)
    return table.like_input(kept), table.like_input(quarantined)


def _detect(
    data: Any, method: Method, columns: Columns, groupby: Columns, exclude: Exclude
) -> tuple[MemoryTable, list[Detection]]:
    table = open_in_memory(data)
    table.prepare(tuple(table.names))
    if table.is_single_column and table.names[0] is None and not isinstance(columns, list):
        table = table.named(columns)
    elif isinstance(columns, tuple) and columns in table.names:  # one name, under MultiIndex columns
        columns = [columns]
    report = scan(table, method, columns=columns, groupby=groupby, exclude=exclude)
    if warning := Policy(AUTO, mostly=0).decide(report.values(), report.overlooked).warning:
        warnings.warn(warning, OutlierWarning, stacklevel=3)
    return table, list(report.values())
