"""Pandera's default backend for Polars."""

from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl
from pandera.api.base.checks import CheckResult
from pandera.backends.polars.base import PolarsSchemaBackend
from pandera.constants import CHECK_OUTPUT_KEY

from outlier_checks.pandera.backends.base import MARK, Backend, Failure, rows_to_drop
from outlier_checks.pandera.backends.repairs import repair_dropping


class _Collected(NamedTuple):
    """Stands in for a LazyFrame, so that Pandera's `collect` returns this very frame."""

    frame: pl.DataFrame

    def collect(self) -> pl.DataFrame:
        return self.frame


class PolarsBackend(Backend):
    def passed(self) -> CheckResult:
        passed = _Collected(pl.DataFrame({CHECK_OUTPUT_KEY: [True]}))
        return CheckResult(passed, passed, self.data, None)

    def failed(self, failure: Failure) -> CheckResult:
        valid, cases = failure.rows()
        output = _Collected(failure.attached_to(pl.DataFrame({CHECK_OUTPUT_KEY: valid})))
        # No rows rather than a lone False, which breaks Pandera's report beside another check's rows.
        cases = pl.DataFrame(schema={"failure_case": pl.String}) if cases is None else cases
        # The report casts cases to text, which Polars refuses for durations.
        cases = cases.with_columns(pl.col(pl.Duration).dt.to_string("polars"))
        return CheckResult(output, _Collected(pl.DataFrame({CHECK_OUTPUT_KEY: [False]})), self.data, cases.lazy())


def _drop(data: Any, failures: list[Failure], drop_others: Callable[[Any], Any]) -> Any:
    frame = data.lazy().collect()
    kept = drop_others(frame.with_columns(pl.Series(MARK, rows_to_drop(frame, failures)))).filter(~pl.col(MARK))
    return kept.drop(MARK).lazy() if isinstance(data, pl.LazyFrame) else kept.drop(MARK)


repair_dropping(PolarsSchemaBackend, _drop, lambda data: data.lazy())
