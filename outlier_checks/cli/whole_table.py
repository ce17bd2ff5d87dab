"""For a file too large for memory: the rules of a schema that need every row at once run in DuckDB."""

import copy
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pandera.pandas import DataFrameSchema

from outlier_checks.cli.schema_frames import components, index_levels
from outlier_checks.cli.source import Source
from outlier_checks.errors import DataError, OutlierWarning
from outlier_checks.pandera import OutlierCheck


class WholeTableRules:
    """Outlier checks and uniqueness.

    Attributes:
        row_by_row: The rest of the schema, which gives the same verdict batch by batch.
    """

    def __init__(self, schema: DataFrameSchema, names: Sequence[str]) -> None:
        parts = [(name, part) for name in names for part in components(schema, name)]
        self._checks = [
            (name, check)
            for name, part in [*parts, (None, schema)]
            for check in part.checks
            if isinstance(check, OutlierCheck)
        ]
        self._keys = [[name] for name, part in parts if part.unique]
        together = schema.unique or []
        self._keys += filter(None, [together] if all(isinstance(name, str) for name in together) else together)

        rest = self.row_by_row = copy.deepcopy(schema)
        for part in (rest, *rest.columns.values(), *index_levels(rest)):
            part.checks = [check for check in part.checks if not isinstance(check, OutlierCheck)]
            part.unique = None if part is rest else False
            for check in part.checks:
                if check.groupby is not None or check.name == "unique_values_eq":
                    raise DataError(f"{check.name} needs the whole file in memory. Raise --memory-limit")

    def failures(self, source: Source, columns: Mapping[str, str]) -> Iterator[tuple[Any, str, str]]:
        """Each with its column, check and message."""
        for key in self._keys:
            if set(key) <= columns.keys() and (rows := source.first_repeat([columns[name] for name in key])):
                name = ", ".join(key)
                yield name, "unique", f"{name}: unique fails, since row {rows[1]} repeats row {rows[0]}"
        table = source.large_table(columns)
        for column, check in self._checks:
            verdict = check.verdict(table, column)
            for warning in (verdict.warning, check.raise_warning and verdict.failure):
                if warning:
                    warnings.warn(warning, OutlierWarning, stacklevel=1)
            if verdict.failure and not check.raise_warning:
                yield column, str(check.name), verdict.failure
