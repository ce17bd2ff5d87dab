"""Pandera's default backend for ibis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ibis
import pandas as pd
from pandera.api.base.checks import CheckResult
from pandera.backends.ibis import base as host

from outlier_checks.pandera.backends.base import MARK, Backend, Failure
from outlier_checks.pandera.backends.repairs import repair_dropping, repair_messages
from outlier_checks.table import MAX_REMOTE_OUTLIERS

_ROW = "__outlier_checks_row__"


@dataclass
class _Computed:
    """Stands in for an expression that Pandera would run. For the check's output it would fetch every row."""

    value: Any

    def execute(self) -> Any:
        return self.value

    to_pandas = execute


class IbisBackend(Backend):
    def __init__(self, check_obj: Any) -> None:
        super().__init__(check_obj)
        if isinstance(check_obj, ibis.Column):  # a column check gets only its column, but may need others
            self.data = check_obj.op().rel.to_expr()

    def passed(self) -> CheckResult:
        return CheckResult(_Computed(True), _Computed(True), self.data, None)

    def failed(self, failure: Failure) -> CheckResult:
        if not failure.detections:
            return CheckResult(failure.attached_to(_Computed(False)), _Computed(False), self.data, None)
        if failure.marks:
            marked = _marked(self.data.mutate(**{_ROW: ibis.row_number()}), [failure])
            rows = marked.filter(marked[MARK]).order_by(_ROW).limit(failure.limit or MAX_REMOTE_OUTLIERS)
            cases = rows.select(_ROW, *failure.names).to_pandas().set_index(_ROW).rename_axis(None)
        else:
            cases = failure.fetched_rows()
        output = failure.attached_to(_Computed(pd.Series(False, index=cases.index)))
        return CheckResult(output, _Computed(False), self.data, _Computed(cases))


def _marked(table: ibis.Table, failures: list[Failure]) -> ibis.Table:
    table = table.mutate(**{MARK: ibis.literal(False)})
    for mark in (mark for failure in failures for mark in failure.marks):
        table = mark(table, MARK * 2)
        table = table.mutate(**{MARK: table[MARK] | table[MARK * 2]}).drop(MARK * 2)
    return table


def _drop(table: ibis.Table, failures: list[Failure], drop_others: Callable[[Any], Any]) -> ibis.Table | None:
    if not all(failure.marks for failure in failures):
        return None
    marked = _marked(drop_others(table), failures)
    return marked.filter(~marked[MARK]).drop(MARK)


repair_dropping(host.IbisSchemaBackend, _drop)
repair_messages(host)
