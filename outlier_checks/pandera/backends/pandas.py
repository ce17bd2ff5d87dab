"""Pandera's default backend for pandas."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandera.api.base.checks import CheckResult
from pandera.backends.pandas import base as host
from pandera.backends.pandas.array import ArraySchemaBackend

from outlier_checks.detection import Detection, any_outlier
from outlier_checks.pandera.backends import repairs
from outlier_checks.pandera.backends.base import Backend, Failure
from outlier_checks.units import BoolArray


class PandasBackend(Backend):
    def passed(self) -> CheckResult:
        return CheckResult(True, True, self.data, None)

    def failed(self, failure: Failure) -> CheckResult:
        valid = any_outlier(failure.detections, len(self.data))
        output = failure.attached_to(pd.Series(np.logical_not(valid, out=valid), index=self.data.index, copy=False))
        cases = failure.attached_to(self._all_cases(failure)) if failure.detections else None
        return CheckResult(output, False, self.data, cases)

    def _all_cases(self, failure: Failure) -> pd.Series | pd.DataFrame:
        if failure.column is not None or isinstance(self.data, pd.Series):
            return self._cases(failure.detections[0], failure.limit)
        # One case per outlier, not one per cell of its row.
        frames = []
        for found in failure.detections:
            cases = self._cases(found, failure.limit)
            name = ", ".join(map(str, found.findings.names)) if len(found.findings.names) > 1 else found.column
            frames.append(
                pd.DataFrame({"column": [name] * len(cases), "index": cases.index, "failure_case": cases.array})
            )
        return pd.concat(frames, ignore_index=True)[: failure.limit]

    def _cases(self, detection: Detection, limit: int | None) -> pd.Series:
        """All outliers in row order, or the worst `limit`."""
        findings = detection.findings
        positions, values = np.asarray(findings.flagged.positions), findings.flagged.raw
        if limit is not None:
            worst = findings.worst(limit)
            positions, values = positions[worst], values.take(worst)
        if len(findings.names) > 1:
            values = self.data[list(findings.names)].take(positions).to_dict("records")
        labels = findings.table.labels(positions)
        # Pandera shows a MultiIndex as text too, but builds it far more slowly.
        return pd.Series(values, index=pd.Index(map(str, labels)) if labels.nlevels > 1 else labels)


def rows_by_label(data: Any, failures: list[Failure]) -> BoolArray | None:
    """The failures' rows, by position wherever the very same rows were judged. None if they cannot be told."""
    dropped = np.zeros(len(data), bool)
    for found in (found for failure in failures for found in failure.detections):
        judged = found.findings.table.labels(np.arange(len(found.mask)))
        if judged.equals(data.index):
            dropped |= found.mask
        elif data.index.is_unique:  # only a head, tail or sample was judged
            dropped |= data.index.isin(judged[found.mask])
        else:
            return None
    return dropped


def _drop(data: Any, failures: list[Failure], drop_others: Callable[[Any], Any]) -> Any:
    dropped = rows_by_label(data, failures)
    return None if dropped is None else drop_others(data[~dropped])


def _as_frame(cases: pd.Series | pd.DataFrame) -> pd.DataFrame:
    if isinstance(cases, pd.DataFrame):
        return cases.copy(deep=False)
    return pd.DataFrame({"index": cases.index.array, "failure_case": cases.array}, copy=False)


repairs.repair_dropping(host.PandasSchemaBackend, _drop)
repairs.repair_messages(host)
repairs.repair_cases(host, _as_frame)
repairs.refuse_repeated_treatment(ArraySchemaBackend)
