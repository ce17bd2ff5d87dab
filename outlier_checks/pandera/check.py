"""The Check behind every outlier check, on every Pandera backend."""

import copy
import warnings
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import fields
from functools import wraps
from typing import Any, TypeVar

import pandas as pd
from pandera.api.base.checks import CheckResult
from pandera.api.checks import Check
from pandera.errors import SchemaWarning

from outlier_checks import stored_baseline
from outlier_checks.core import scan
from outlier_checks.errors import OutlierWarning, ParameterError
from outlier_checks.methods import Method
from outlier_checks.pandera.backends import backend_for
from outlier_checks.pandera.backends.base import Failure
from outlier_checks.pandera.options import PanderaOptions
from outlier_checks.parameters import column_names, excluded_codes
from outlier_checks.policy import Policy, Verdict

Factory = TypeVar("Factory", bound=Callable[..., "OutlierCheck"])

# Pandera words a failure by printing the check right after calling it. The explanation waits here until then,
# so that one check can serve many columns and threads.
_explanation: ContextVar[tuple["OutlierCheck", str] | None] = ContextVar("explanation", default=None)


class NotAssessedWarning(OutlierWarning, SchemaWarning):
    """Some of the data could not be assessed. A filter for either parent catches it."""


def registered(factory: Factory) -> Factory:
    """Make a check available as `pa.Check.<name>`, in `Field` and `Config`, and to saved schemas."""

    @wraps(factory)
    def build(*arguments: Any, parameters: dict[str, Any] | None = None, **options: Any) -> "OutlierCheck":
        if options.get("groupby") is pd.NaT:  # how a saved null returns on a column of dates or durations
            del options["groupby"]
        return factory(*arguments, **(parameters or {}), **options)

    # The extension API builds plain Checks, which cannot be pickled and lose defaults when saved.
    Check.REGISTERED_CUSTOM_CHECKS[factory.__name__] = build
    return factory


class OutlierCheck(Check):
    """Build one with a function of this package, such as `no_outliers()`."""

    def __init__(self, factory: Callable[..., Any], method_type: type[Method], **settings: Any) -> None:
        def taken(*names: str) -> dict[str, Any]:
            return {name: settings.pop(name) for name in names if name in settings}

        method = method_type(**taken(*(field.name for field in fields(method_type))))
        baseline = settings.pop("baseline", None)
        self._baseline = None if baseline is None else stored_baseline.store(baseline, method)
        self._method = stored_baseline.restore(self._baseline) if isinstance(self._baseline, dict) else method
        self._policy = Policy(method, **taken("mostly", "max_count", "if_not_assessed"))
        self._columns = column_names("columns", settings.pop("columns", None))
        self._keys = column_names("groupby", settings.pop("groupby", None))
        self._exclude = excluded_codes(settings.pop("exclude", None))
        if unknown := settings.keys() - PanderaOptions.__optional_keys__:
            raise TypeError(f"{factory.__name__}() got an unexpected keyword argument {min(unknown)!r}")
        super().__init__(factory, **settings)

    @property
    def statistics(self) -> dict[str, Any]:
        """What a saved schema holds.

        A key named `groupby` makes Pandera save the check in the form that fails to load, rather than vanishes,
        where this package is not imported. The rest is nested because, on a column of durations, Pandera loads
        every top-level number as a duration.
        """
        parameters = self._method.parameters() if self._baseline is None else {"baseline": self._baseline}
        options = {"columns": list(self._columns), "exclude": list(self._exclude), **vars(self._policy)}
        given = {name: value for name, value in options.items() if value not in (None, [])}
        return {"groupby": list(self._keys) or None, "parameters": copy.deepcopy(parameters) | given}

    @statistics.setter
    def statistics(self, _: Any) -> None:
        """Pandera's constructor assigns it, but it follows from the settings."""

    @property
    def error(self) -> str | None:
        """The caller's own text. Pandera's Spark backend prints this in place of the check."""
        return self.explanation() or self._error

    @error.setter
    def error(self, text: str | None) -> None:
        self._error = text

    def explanation(self) -> str | None:
        """Why the call just made failed. It can be read once."""
        pending = _explanation.get()
        if pending is None or pending[0] is not self:
            return None
        _explanation.set(None)
        return f"{self._error}: {pending[1]}" if self._error else pending[1]

    def __repr__(self) -> str:
        text = self.error
        return f"<Check {self.name}: {text}>" if text else f"<Check {self.name}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "OutlierCheck":
        # Pandera copies schemas as it validates. The settings never change, and a baseline can be large.
        return copy.copy(self)

    def verdict(self, data: Any, column: Hashable = None) -> Verdict:
        """What the check decides on anything that `scan` takes, without a word to Pandera."""
        method = stored_baseline.restore(self._baseline) if isinstance(self._baseline, str) else self._method
        columns = self._columns
        if column is not None and method.needs_column:
            if columns not in ((), (column,)):
                raise ParameterError(f"columns= is for frame-level checks, but this one is on column {column!r}")
            columns = (column,)
        report = scan(data, method, columns=columns or None, groupby=self._keys, exclude=self._exclude)
        return self._policy.decide(report.values(), report.overlooked)

    def __call__(self, check_obj: Any, column: Hashable = None) -> CheckResult:
        backend = backend_for(check_obj)
        verdict = self.verdict(backend.data, column)
        if verdict.warning:
            warnings.warn(verdict.warning, NotAssessedWarning, stacklevel=2)
        if verdict.failure is None:
            return backend.passed()
        result = backend.failed(Failure(verdict.exceeded, verdict.curable, column, self.n_failure_cases))
        _explanation.set((self, verdict.failure))
        return result
