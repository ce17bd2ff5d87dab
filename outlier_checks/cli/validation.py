"""`validate`: Pandera's verdict on a file, as a few lines and an exit code."""

import copy
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaError, SchemaErrorReason, SchemaErrors
from pandera.pandas import DataFrameSchema

from outlier_checks.cli.outcome import Outcome
from outlier_checks.cli.progress import Progress
from outlier_checks.cli.schema_file import load_schema
from outlier_checks.cli.schema_frames import SchemaFrames, is_text
from outlier_checks.cli.source import open_source
from outlier_checks.cli.whole_table import WholeTableRules
from outlier_checks.errors import DataError
from outlier_checks.formatting import counted, listed, plain, show

_CASES_SHOWN = 5


@dataclass
class _Failure:
    """A check that failed. `cases` has the first few values with their rows, and `message` replaces them if set."""

    column: Any
    check: str
    message: str = ""
    count: int = 0
    cases: list[dict[str, Any]] = field(default_factory=list)

    def __str__(self) -> str:
        cases = listed([f"{show(case['value'])} at row {show(case['row'])}" for case in self.cases], self.count)
        subject = "the table" if self.column is None else self.column
        return self.message or f"{subject}: {self.check} fails for {counted(self.count, 'value')}: {cases}"


def validate(options: Namespace, progress: Progress) -> Outcome:
    schema = load_schema(options.schema)
    with open_source(options, progress, verbatim=partial(is_text, schema)) as source:
        frames = SchemaFrames(source, schema)
        size = source.rows_that_fit(frames.columns, as_objects=True)
        failures: list[_Failure] = []
        progress.stage = f"checking {counted(source.height, 'row')}"
        if size < source.height:
            rules = WholeTableRules(schema, source.names)
            failures += [_Failure(*failure) for failure in rules.failures(source, frames.columns)]
            schema = rules.row_by_row
        # The environment can switch Pandera's checks off, which would make this command pass anything.
        with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            failures += _merged(error for frame in frames.batches(size) for error in _errors(schema, frame))

    details = {"rows": source.height, "failures": [plain(vars(item) | {"message": str(item)}) for item in failures]}
    failure = "\n".join(map(str, failures))
    result = f"fail {counted(len(failures), 'check')} of" if failures else "pass"
    text = f"{failure}\n\nThe {source.height:,} rows {result} {options.schema.name}".lstrip()
    return Outcome(text, details, source.notes, failure=failure or None)


def _errors(schema: DataFrameSchema, frame: pd.DataFrame) -> Iterator[SchemaError]:
    jobs = [(schema, frame)]
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        # A saved index expects pandas' row numbers, from 0. Messages count from 1, as those of `scan` do.
        columns_only = copy.copy(schema)
        columns_only.index = None
        jobs = [(DataFrameSchema(index=schema.index), frame[[]]), (columns_only, frame.set_axis(frame.index + 1))]
    for part, rows in jobs:
        try:
            part.validate(rows, lazy=True, inplace=True)
        except SchemaErrors as errors:
            yield from errors.schema_errors


def _merged(errors: Iterable[SchemaError]) -> list[_Failure]:
    """One failure for each check, however many batches it failed in."""
    failures: dict[Any, _Failure] = {}
    for error in errors:
        column = None if isinstance(error.schema, DataFrameSchema) else error.column_name or error.schema.name
        check = str(getattr(error.check, "error", None) or getattr(error.check, "name", error.check))
        if error.reason_code is SchemaErrorReason.CHECK_ERROR:
            place = "" if column is None else f" on column {column!r}"
            raise DataError(f"{check} could not run{place}: {_crash(error)}")
        cases, failure = error.failure_cases, _Failure(column, check)
        outliers = getattr(error.check_output, "outlier_failure", None)
        if outliers and outliers.detections:
            failure.message = "\n".join(map(str, outliers.detections))
        if error.reason_code is SchemaErrorReason.COLUMN_NOT_IN_SCHEMA:  # Pandera would print the whole schema
            failure.message = f"{show(cases)}: the schema is strict, and has no such column"
        if not isinstance(cases, pd.DataFrame) or cases.empty or cases["index"].isna().all():
            failure.message = failure.message or " ".join(str(error).split())[:500]
        failure = failures.setdefault((column, check, error.check_index, failure.message), failure)
        if isinstance(cases, pd.DataFrame):
            failure.count += len(cases)
            first = cases.head(_CASES_SHOWN - len(failure.cases))
            failure.cases += [
                {"row": row, "value": value} for row, value in zip(first["index"], first["failure_case"], strict=True)
            ]
    return list(failures.values())


def _crash(error: SchemaError) -> str:
    """Pandera gives the exception as `Type("message")`."""
    kind, _, message = str(error.failure_cases).partition('("')
    return (
        message.removesuffix('")')
        if kind.endswith(("DataError", "ColumnTypeError", "ParameterError"))
        else str(error.failure_cases)
    )
