"""Pandera's narwhals backend, for frames in memory and in an engine."""

from collections.abc import Callable
from typing import Any

import narwhals.stable.v1 as nw
from pandera.api.base.checks import CheckResult
from pandera.backends.narwhals.base import NarwhalsSchemaBackend
from pandera.constants import CHECK_OUTPUT_KEY

from outlier_checks.pandera.backends.base import MARK, Backend, Failure, rows_to_drop
from outlier_checks.pandera.backends.pandas import rows_by_label
from outlier_checks.pandera.backends.repairs import repair_dropping


class NarwhalsBackend(Backend):
    def __init__(self, check_obj: Any) -> None:
        super().__init__(check_obj)
        self.data = nw.to_native(check_obj)
        self._library: Any = check_obj.implementation if _is_in_memory(check_obj) else "pandas"

    def passed(self) -> CheckResult:
        return CheckResult(self._column([True]), self._column([True]), self.check_obj, None)

    def failed(self, failure: Failure) -> CheckResult:
        valid, cases = [False], None
        if _is_in_memory(self.check_obj):
            valid, rows = failure.rows()
            if rows is None:
                cases = nw.from_dict({"failure_case": []}, {"failure_case": nw.String()}, backend=self._library)
            else:
                cases = nw.from_native(rows)
        elif failure.marks:
            cases = _one_column(_marked(self.check_obj, [failure]).filter(nw.col(MARK)), failure)
        elif failure.detections:
            cases = _one_column(nw.from_native(self._upload(failure.fetched_rows())), failure)
        return CheckResult(failure.attached_to(self._column(valid)), self._column([False]), self.check_obj, cases)

    def _column(self, values: Any) -> Any:
        return nw.from_dict({CHECK_OUTPUT_KEY: values}, backend=self._library)

    def _upload(self, rows: Any) -> Any:
        if self.check_obj.implementation.is_ibis():
            return nw.get_native_namespace(self.check_obj).memtable(rows)
        return self.data.sparkSession.createDataFrame(rows)


def _is_in_memory(frame: Any) -> bool:
    library = frame.implementation
    return bool(library.is_pandas_like() or library.is_polars() or library.is_pyarrow())


def _one_column(rows: Any, failure: Failure) -> Any:
    """Pandera's report cannot hold several columns of a Spark frame, so they are joined as text."""
    cells = [
        nw.concat_str(nw.lit(f"{name}="), nw.col(name).cast(nw.String), ignore_nulls=True) for name in failure.names
    ]
    cases = rows.select(nw.concat_str(cells, separator=", ").alias("row") if len(cells) > 1 else failure.names)
    return cases if failure.limit is None else cases.head(failure.limit)


def _marked(frame: Any, failures: list[Failure]) -> Any:
    frame = frame.with_columns(nw.lit(False).alias(MARK))
    for mark in (mark for failure in failures for mark in failure.marks):
        frame = nw.from_native(mark(nw.to_native(frame), MARK * 2))
        frame = frame.with_columns((nw.col(MARK) | nw.col(MARK * 2)).alias(MARK)).drop(MARK * 2)
    return frame


def _drop(frame: Any, failures: list[Failure], drop_others: Callable[[Any], Any]) -> Any:
    if _is_in_memory(frame):
        frame = frame.lazy().collect()
        find = rows_by_label if frame.implementation.is_pandas() else rows_to_drop
        if (dropped := find(nw.to_native(frame), failures)) is None:
            return None
        mask = nw.new_series(MARK, dropped, backend=frame.implementation)
        marked = drop_others(frame.with_columns(mask).lazy())
    elif all(failure.marks for failure in failures):
        marked = _marked(drop_others(frame), failures)
    else:
        return None
    return marked.filter(~nw.col(MARK)).drop(MARK)


repair_dropping(NarwhalsSchemaBackend, _drop, nw.to_native)
