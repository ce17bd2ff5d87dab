"""Turning a GX result into an exception, a warning or nothing."""

import warnings
from collections.abc import Mapping
from typing import Any

from great_expectations.checkpoint.checkpoint import CheckpointResult
from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult

from outlier_checks.errors import OutlierError, OutlierWarning

META_KEY = "outlier_checks"

_NOTHING_EVALUATED = (
    "{} evaluated no expectation. If it was loaded from a file, import outlier_checks.gx first: "
    "GX drops expectations that it does not know, and reports success."
)


def gate(result: ExpectationValidationResult | ExpectationSuiteValidationResult | CheckpointResult) -> None:
    """Raise on a critical failure and warn about the rest, for any expectation, GX's own included.

    Raises:
        OutlierError: An expectation of critical severity failed, one of any severity crashed, or a suite
            evaluated nothing.

    Warns:
        OutlierWarning: An expectation of lower severity failed, or some data was not assessed.
    """
    __tracebackhide__ = True
    outcomes, errors = _outcomes(result)
    for outcome in outcomes:
        ours = (outcome.meta or {}).get(META_KEY, {})
        warning = ours.get("warning")
        if crash := crash_report(outcome):
            cause = str(crash["exception_message"])[:1_000] or "unknown error"
            errors.append(f"{_title(outcome)} could not run: {cause}")
        elif not outcome.success:
            text = ours.get("failure") or _summary(outcome)
            if outcome.expectation_config is None or outcome.expectation_config.severity == "critical":
                errors.append(text)
            else:
                warning = text
        if warning:
            warnings.warn(warning, OutlierWarning, stacklevel=2)
    if errors:
        raise OutlierError("\n".join(errors))


def _outcomes(result: Any) -> tuple[list[ExpectationValidationResult], list[str]]:
    """Every expectation's result, and a complaint for each suite that has none."""
    if isinstance(result, ExpectationValidationResult):
        return [result], []
    if not isinstance(result, CheckpointResult | ExpectationSuiteValidationResult):
        raise TypeError(f"gate() takes an expectation, suite or checkpoint result, not a {type(result).__name__}")
    suites = list(result.run_results.values()) if isinstance(result, CheckpointResult) else [result]
    empty = [f"Suite {suite.suite_name!r}" for suite in suites if not suite.results] if suites else ["The checkpoint"]
    return [outcome for suite in suites for outcome in suite.results], list(map(_NOTHING_EVALUATED.format, empty))


def crash_report(outcome: ExpectationValidationResult) -> Mapping[str, Any] | None:
    info = outcome.exception_info or {}
    # GX reports a crashed metric one level down, under the metric's id.
    reports = [info] if "raised_exception" in info else info.values()
    return next((report for report in reports if report["raised_exception"]), None)


def _title(outcome: ExpectationValidationResult) -> str:
    config = outcome.expectation_config
    if config is None:
        return "An expectation"
    subject = config.kwargs.get("column") or config.kwargs.get("column_list")
    return f"{config.type} on {subject!r}" if subject else config.type


def _summary(outcome: ExpectationValidationResult) -> str:
    figures = [
        f"{name} = {outcome.result[name]!s:.200}"
        for name in ("unexpected_count", "observed_value")
        if name in outcome.result
    ]
    return f"{_title(outcome)} failed" + (f": {', '.join(figures)}" if figures else "")
