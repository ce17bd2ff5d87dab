"""Each expectation as a plain sentence. Whatever a user wrote goes in as a parameter, which GX escapes."""

from collections.abc import Mapping
from typing import Any

from great_expectations.core.suite_parameters import get_suite_parameter_key, is_suite_parameter
from great_expectations.expectations.row_conditions import PassThroughCondition, deserialize_row_condition

from outlier_checks.formatting import show

_CLAIMS = {
    "auto": "must have no outliers",
    "iqr": "must have no value more than $k interquartile ranges beyond the quartiles",
    "zscore": "must have no value more than $threshold standard deviations from the mean",
    "mad": "must have no value more than $threshold robust standard deviations from the median",
    "grubbs": "must pass Grubbs' test for an outlier at significance level $alpha",
    "dixon": "must pass Dixon's test for an outlier at significance level $alpha",
    "chi_square": "must pass the chi-square test for an outlier at significance level $alpha",
    "esd": "must pass the generalised ESD test for up to $max_outliers outliers at significance level $alpha",
    "regression": "must have no value far from a robust fit on $on, at significance level $alpha",
    "mahalanobis": "taken together must have no row far from the others, at significance level $alpha",
    "hampel": "must have no spike of more than $threshold robust standard deviations among $window readings "
    "in order of $order_by",
}
_CLAUSES = {
    "baseline": " against the baseline $baseline",
    "sensitivity": " at sensitivity $sensitivity",
    "side": ", on the $side side",
    "groupby": ", within each group of $groupby",
    "row_condition": ", in rows where $row_condition",
}
_REMARKS = {
    "exclude": "Treated as missing: $exclude.",
    "mostly": "Outliers are tolerated while at least $mostly of the values are not outliers.",
    "max_count": "At most $max_count may be outliers.",
    "if_not_assessed": "If data cannot be assessed: $if_not_assessed.",
}


def sentence(
    method: str, settings: Mapping[str, Any], defaults: Mapping[str, Any], with_column: bool
) -> tuple[str, dict[str, str]]:
    """A GX string template and its parameters. A setting at its default is named only if the claim needs it."""
    subject = "$column_list" if "column_list" in settings else "$column" if with_column else "values"
    claim = _CLAIMS.get(method, _CLAIMS["auto"])
    if subject == "values":
        claim = claim.replace("have no value ", "not lie ", 1)
    changed = [name for name, default in defaults.items() if settings.get(name) not in (None, default)]
    template = f"{subject} {claim}" + "".join(clause for name, clause in _CLAUSES.items() if name in changed)
    remarks = [remark for name, remark in _REMARKS.items() if name in changed]
    said = " ".join([template, *remarks, "$column"])
    if rest := [f"{name} = ${name}" for name in changed if f"${name}" not in said]:
        template += f" ({', '.join(rest)})"
    template = " ".join([f"{template}.", *remarks])
    known = {**defaults, **{name: value for name, value in settings.items() if value is not None}}
    return template, {name: _written(name, value) for name, value in known.items() if f"${name}" in template}


def _written(name: str, value: Any) -> str:
    if is_suite_parameter(value):
        return f"[suite parameter {get_suite_parameter_key(value)}]"
    if name == "row_condition":
        condition = deserialize_row_condition(value)
        if isinstance(condition, PassThroughCondition):
            return condition.pass_through_filter
        return condition if isinstance(condition, str) else repr(condition)
    if name == "mostly":
        return f"{100 * value:.10g}%"
    if name == "baseline" and not isinstance(value, str):
        return "stored in this suite"
    if isinstance(value, list | tuple):
        return ", ".join(_written("", item) for item in value)
    return value if isinstance(value, str) else show(value, 12)
