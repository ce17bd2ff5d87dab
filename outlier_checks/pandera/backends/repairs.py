"""Steps of Pandera's own that go wrong for outlier checks and offer no hook. Other checks are left as they are.

- `drop_invalid_rows` drops by index label on pandas, keeps the wrong rows or drops none elsewhere, and passes the
  data if a check crashed.
- The message lists every failure case, however many there are.
- A failure case is left out if its row's label is missing.
- A pandas Column that drops rows parses its own output again and again.
"""

from collections.abc import Callable
from functools import wraps
from types import ModuleType, SimpleNamespace
from typing import Any

from pandera.errors import SchemaDefinitionError, SchemaErrors

from outlier_checks.pandera.backends.base import Failure

PARSER_NAME = "treat_outliers"

Drop = Callable[[Any, list[Failure], Callable[[Any], Any]], Any]
"""Takes the data, our failures and a function that drops for the other checks. None if it cannot drop these."""


def _is_ours(check: Any) -> bool:
    return any(base.__module__ == "outlier_checks.pandera.check" for base in type(check).__mro__)


def _failure_of(output: Any) -> Failure | None:
    return getattr(output, "__dict__", {}).get("outlier_failure")


def repair_dropping(backend: Any, drop: Drop, native: Callable[[Any], Any] = lambda data: data) -> None:
    original = backend.drop_invalid_rows

    @wraps(original)
    def drop_invalid_rows(self: Any, check_obj: Any, error_handler: Any) -> Any:
        errors = error_handler.schema_errors
        ours = [error for error in errors if _is_ours(error.check)]
        if not ours:
            return original(self, check_obj, error_handler)
        others = SimpleNamespace(schema_errors=[error for error in errors if not _is_ours(error.check)])

        def drop_others(data: Any) -> Any:
            return original(self, data, others) if others.schema_errors else data

        failures: list[Any] = [_failure_of(error.check_output) for error in ours]
        curable = all(failure is not None and failure.curable for failure in failures)
        kept = drop(check_obj, failures, drop_others) if curable else None
        if kept is None:
            raise SchemaErrors(schema=ours[0].schema, schema_errors=errors, data=native(check_obj))
        return kept

    backend.drop_invalid_rows = drop_invalid_rows


def repair_messages(module: ModuleType) -> None:
    original = module.format_vectorized_error_message

    @wraps(original)
    def format_message(schema: Any, check: Any, check_index: int, failure_cases: Any) -> str:
        if not _is_ours(check):
            return str(original(schema, check, check_index, failure_cases))
        name = "" if schema.name is None else f" '{schema.name!s:.100}'"
        return f"{type(schema).__name__}{name} failed validator number {check_index} ({check.name}): {check.error}"

    module.format_vectorized_error_message = format_message  # type: ignore[attr-defined]


def repair_cases(module: ModuleType, reshape: Callable[[Any], Any]) -> None:
    original = module.reshape_failure_cases

    @wraps(original)
    def reshape_failure_cases(failure_cases: Any, *arguments: Any, **options: Any) -> Any:
        return reshape(failure_cases) if _failure_of(failure_cases) else original(failure_cases, *arguments, **options)

    module.reshape_failure_cases = reshape_failure_cases  # type: ignore[attr-defined]


def refuse_repeated_treatment(backend: Any) -> None:
    original = backend.run_parsers

    @wraps(original)
    def run_parsers(self: Any, schema: Any, check_obj: Any) -> Any:
        is_column = type(schema).__name__ == "Column"
        if is_column and schema.drop_invalid_rows and any(parser.name == PARSER_NAME for parser in schema.parsers):
            raise SchemaDefinitionError(
                f"column {schema.name!r} would be treated several times over: move drop_invalid_rows to the schema"
            )
        return original(self, schema, check_obj)

    backend.run_parsers = run_parsers
