"""Replaying history through a gate, to see how often it would have fired."""

import warnings
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd

from outlier_checks.baseline.baseline import Baseline, ShortHistoryError, choose_columns
from outlier_checks.baseline.batch_order import oldest_first
from outlier_checks.baseline.periods import PERIODS
from outlier_checks.core import AUTO, Columns, Exclude, require_method, scan
from outlier_checks.engines import open_table
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.errors import DataError, OutlierWarning, ParameterError
from outlier_checks.formatting import aligned, listed, plain, scalar, show
from outlier_checks.methods import Method, RowMethod
from outlier_checks.parameters import column_names, excluded_codes, whole_number
from outlier_checks.policy import IfNotAssessed, Policy
from outlier_checks.table import Names, Table

_WARMUP = 7
_BATCHES_SHOWN = 5


@dataclass
class ColumnRecord:
    """How a gate fared on one column. A batch is named by its `batch_by` value, or a tuple of them.

    Attributes:
        judged: The number of batches that got a verdict.
        failures: Each batch that would have failed, oldest first, with the explanation.
        not_assessed: The batches that would have passed only because nothing could be assessed.
    """

    judged: int = 0
    failures: dict[Any, str] = field(default_factory=dict)
    not_assessed: list[Any] = field(default_factory=list)

    @property
    def batches(self) -> list[Any]:
        """The batches that would have failed."""
        return list(self.failures)

    @property
    def fired(self) -> int:
        return len(self.failures)

    @property
    def rate(self) -> float | None:
        """The share of the judged batches that would have failed. None if none was judged."""
        return self.fired / self.judged if self.judged else None


class Backtest(Mapping[Hashable, ColumnRecord]):
    """Each column's record, by name. It prints as a table.

    Attributes:
        gate: The method in a few words.
        replayed: The batches that were put to the gate, oldest first.
    """

    def __init__(self, records: Mapping[Hashable, ColumnRecord], gate: str, replayed: list[Any]) -> None:
        self._records, self.gate, self.replayed = dict(records), gate, replayed

    def __getitem__(self, column: Hashable) -> ColumnRecord:
        return self._records[column]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    @property
    def batches(self) -> list[Any]:
        """The batches that would have failed in any column."""
        failed = {batch for record in self.values() for batch in record.failures}
        return [batch for batch in self.replayed if batch in failed]

    def to_frame(self) -> pd.DataFrame:
        """One row per column: judged, fired, rate, batches and not_assessed."""
        rows = [_summary(record) for record in self.values()]
        return pd.DataFrame(rows, pd.Index(list(self), name="column", tupleize_cols=False))

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON."""
        columns = {name: _summary(record) for name, record in self.items()}
        return plain({"gate": self.gate, "replayed": len(self.replayed), "batches": self.batches, "columns": columns})

    def __repr__(self) -> str:
        rows = [("column", "judged", "fired", "rate", "batches")]
        for name, record in self.items():
            rate = "-" if record.rate is None else f"{record.rate:.1%}"
            rows.append((show(name), f"{record.judged:,}", f"{record.fired:,}", rate, _which(record)))
        lines = aligned(rows, [False, True, True, True, False])
        total = f"{len(self.replayed):,} batch{'' if len(self.replayed) == 1 else 'es'}"
        return "\n".join([f"{self.gate}: fired on {len(self.batches):,} of {total}", *lines])


def backtest(
    history: Any,
    method: Method | type[Baseline] = Baseline,
    *,
    batch_by: Columns,
    columns: Columns = None,
    groupby: Columns = None,
    exclude: Exclude = (),
    mostly: float | None = None,
    max_count: int | None = None,
    if_not_assessed: IfNotAssessed = "warn",
    learn: bool = False,
    window: int = PERIODS,
    warmup: int | None = None,
) -> Backtest:
    """Put each batch of the history to a gate, and record per column when it would have failed.

    A database or cluster sends the needed columns, up to its limit on fetched rows.

    Args:
        method: By default a baseline, fitted afresh for each batch on the batches before it. A method such as
            IQR() judges each batch by itself, and a fitted Baseline is applied as it is.
        batch_by: The columns that tell the batches apart and sort them, oldest first.
        learn: Fit a baseline with `method` on the earlier batches, instead of applying it to each batch.
        window: How many earlier batches such a baseline is fitted on.
        warmup: How many batches only serve as history. By default 7, or half of a shorter history, when learning.
    """
    if method is Baseline:
        method, learn = AUTO, True
    method = require_method(method)
    policy, window = Policy(method, mostly, max_count, if_not_assessed), whole_number("window", window, 1)
    if not (batch_keys := column_names("batch_by", batch_by)):
        raise ParameterError("batch_by must name the columns that tell the batches apart")
    keys, codes = method.scope(column_names("groupby", groupby), excluded_codes(exclude))
    source = open_table(history)
    names, inputs = _columns(source, method, columns, (*keys, *batch_keys))
    if columns is None and method.needs_column and if_not_assessed != "pass":
        _warn_of_numbers_as_text(source, (*inputs, *keys, *batch_keys))
    table = cast(MemoryTable, source.fetch(tuple(dict.fromkeys((*inputs, *keys, *batch_keys)))))

    batches = table.groups(batch_keys)
    assert batches is not None
    in_time = oldest_first(batches.keys)
    labels = [tuple(map(scalar, key)) for key in batches.keys.take(in_time).itertuples(index=False, name=None)]
    labels = [label if len(batch_keys) > 1 else label[0] for label in labels]
    order = np.argsort(np.argsort(in_time)[batches.codes], kind="stable")
    edges = np.concatenate([[0], np.cumsum(batches.rows[in_time])])
    if warmup is None:
        warmup = max(min(_WARMUP, len(labels) // 2), 1) if learn else 0
    if whole_number("warmup", warmup, 1 if learn else 0) >= len(labels):
        raise DataError(f"no batch is left to judge: the history has {len(labels)}, and {warmup} serve as warm-up")

    def rows(first: int, stop: int) -> Any:
        return table.take(order[edges[max(first, 0)] : edges[stop]])

    records: dict[Hashable, ColumnRecord] = {name: ColumnRecord() for name in names or ()}
    for at, label in enumerate(labels[warmup:], warmup):
        gate = method
        if learn:
            try:
                earlier = rows(at - window, at)
                gate = Baseline.fit(earlier, method, columns=names, batch_by=batch_keys, groupby=keys, exclude=codes)
            except ShortHistoryError as error:
                for record in records.values():
                    _enter(record, label, str(error) if if_not_assessed == "fail" else None, assessed=False)
                continue
        for name, detection in scan(rows(at, at + 1), gate, columns=names, groupby=keys, exclude=codes).items():
            record = records.setdefault(name, ColumnRecord())
            _enter(record, label, policy.decide([detection]).failure, detection.status != "not_assessed")
    title = f"baseline ({method.label}) from up to {window:,} earlier batches" if learn else method.label
    return Backtest(records, title, labels[warmup:])


def _columns(table: Table, method: Method, columns: Columns, keys: Names) -> tuple[Names | None, Names]:
    """What to pass to `scan` as its columns, and every column that the method reads."""
    if isinstance(method, RowMethod) and not method.needs_column:
        return column_names("columns", columns) or None, (*method.inputs(None), *method.ordering())
    names = choose_columns(table, columns, keys)[0]
    names = tuple(method.default_columns(names)) if columns is None else names
    if isinstance(method, RowMethod):
        return names, (*(needed for name in names for needed in method.inputs(name)), *method.ordering())
    return names, names


def _warn_of_numbers_as_text(table: Table, read: Names) -> None:
    others = (name for name in table.names if name not in read)
    overlooked = {name: holds for name in others if (holds := table.unusable(name)) and table.hides_numbers(name)}
    if warning := Policy(AUTO).decide([], overlooked).warning:
        warnings.warn(warning, OutlierWarning, stacklevel=3)


def _enter(record: ColumnRecord, batch: Any, failure: str | None, assessed: bool) -> None:
    if failure:
        record.failures[batch] = failure
    if failure or assessed:
        record.judged += 1
    else:
        record.not_assessed.append(batch)


def _summary(record: ColumnRecord) -> dict[str, Any]:
    return {name: getattr(record, name) for name in ("judged", "fired", "rate", "batches", "not_assessed")}


def _which(record: ColumnRecord) -> str:
    text = listed([show(batch) for batch in record.batches[:_BATCHES_SHOWN]], record.fired)
    return f"{text} ({len(record.not_assessed):,} not assessed)".strip() if record.not_assessed else text
