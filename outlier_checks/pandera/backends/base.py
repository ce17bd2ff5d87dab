"""What the backends share."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandera.api.base.checks import CheckResult

from outlier_checks.core import open_in_memory
from outlier_checks.detection import Detection, any_outlier
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.errors import DataError
from outlier_checks.table import MAX_REMOTE_OUTLIERS
from outlier_checks.units import BoolArray

MARK = "__outlier_checks_mark__"


@dataclass(frozen=True, eq=False)
class Failure:
    """A failed check.

    Attributes:
        detections: Those with more outliers than tolerated.
        curable: Whether dropping their rows is all it takes. It is not where data had to be assessed and was not.
        column: The column that the check is on; None at frame level and for a Series.
        limit: The check's `n_failure_cases`.
    """

    detections: list[Detection]
    curable: bool
    column: Hashable
    limit: int | None

    @property
    def names(self) -> list[Any]:
        """The columns whose values failed."""
        return [name for found in self.detections for name in found.findings.names]

    @property
    def marks(self) -> list[Any]:
        """For rows in a database or cluster. Empty if they were fetched to be scored, and so cannot be marked."""
        return [found.findings.flagged.mark for found in self.detections if found.findings.flagged.mark]

    def attached_to(self, check_output: Any) -> Any:
        """Pandera keeps a check's output with its error, which is how the failure reaches `drop_invalid_rows`."""
        object.__setattr__(check_output, "outlier_failure", self)
        return check_output

    def rows(self) -> tuple[Any, Any]:
        """Which rows are valid, and the first failing ones in their own container, from the data that was judged."""
        if not self.detections:
            return [True], None
        table = self._table()
        mask = any_outlier(self.detections, table.height)
        return ~mask, table.take(np.flatnonzero(mask)[: self.limit], self.names)

    def fetched_rows(self) -> pd.DataFrame:
        """The first failing rows of a table that was fetched from an engine, by row number."""
        table = self._table()
        positions = np.flatnonzero(any_outlier(self.detections, table.height))[: self.limit or MAX_REMOTE_OUTLIERS]
        return pd.DataFrame({name: table.array(name).take(positions) for name in self.names}, index=positions)

    def _table(self) -> MemoryTable:
        return open_in_memory(self.detections[0].findings.table)


class Backend(ABC):
    """Wraps what Pandera passed to a check. `data` is the native frame or Series to scan."""

    def __init__(self, check_obj: Any) -> None:
        self.check_obj = self.data = check_obj

    @abstractmethod
    def passed(self) -> CheckResult: ...

    @abstractmethod
    def failed(self, failure: Failure) -> CheckResult: ...


def rows_to_drop(data: Any, failures: list[Failure]) -> BoolArray:
    """The failures' rows in an in-memory frame, after making sure that it is in the order that was judged."""
    table = open_in_memory(data)
    detections = [found for failure in failures for found in failure.detections]
    for found in detections:
        flagged = found.findings.flagged
        same_height = table.height == found.findings.table.height
        values = table.array(found.findings.column.name).take(np.asarray(flagged.positions)) if same_height else None
        if values is None or not pd.Series(values).equals(pd.Series(flagged.raw)):
            raise DataError(
                "cannot drop outliers, because these are not the rows that were checked, or not in the same order. "
                "Validate a collected frame, without head, tail or sample."
            )
    return any_outlier(detections, len(data))
