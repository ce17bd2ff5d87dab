"""The sentences that explain a result. Every host and report uses these, and their length is bounded."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlier_checks.causes import likely_cause
from outlier_checks.findings import Findings
from outlier_checks.formatting import cells, counted, digits_to_tell_apart, listed, scalar, show, show_pvalue

_WORST_SHOWN = 5
_GROUPS_SHOWN = 5
_NOTES_SHOWN = 3
_MAX_LIST = 600
_FENCE_DIGITS, _VALUE_DIGITS = 5, 6


def describe(findings: Findings) -> list[str]:
    """The headline, then any further sentences."""
    gap = unassessed(findings)
    if findings.flagged.counts.any():
        notes = [note for note, where in findings.limits.notes.items() if findings.flagged.counts[where].any()]
        lines = [_failure(findings), likely_cause(findings), *notes[:_NOTES_SHOWN], gap and f"Not assessed: {gap}."]
    elif findings.limits.assessed.any():
        lines = [_success(findings), gap and f"Not assessed: {gap}."]
    else:
        lines = [f"not assessed ({findings.method.label}): {gap}"]
    headline, *rest = (line for line in lines if line)
    return [headline if findings.subject is None else f"{subject_name(findings)}: {headline}", *rest]


def subject_name(findings: Findings) -> str:
    return show(", ".join(map(show, findings.names)))


def unassessed(findings: Findings) -> str | None:
    """What could not be assessed and why, or None if everything was."""
    skipped = np.flatnonzero(~findings.limits.assessed)
    if findings.unscored > findings.size.sum():
        return f"most rows ({findings.unscored:,}) lack a value in another column that the method needs"
    if not findings.size.any():
        return "there are no values" + (f", only {findings.missing.sum():,} missing" if findings.missing.any() else "")
    if not len(skipped):
        return None
    if findings.column.keys is None:
        infinite = f", {findings.infinite:,} infinite" if findings.infinite else ""
        return f"{findings.limits.reason} (n = {findings.size[0]:,}{infinite})"
    named = [f"{group_name(findings, group)} with n = {findings.size[group]:,}" for group in skipped[:_GROUPS_SHOWN]]
    total = counted(len(findings.size), "group")
    return f"{len(skipped):,} of {total} ({_listed(named, len(skipped), '; ')}): {findings.limits.reason}"


def group_name(findings: Findings, group: int) -> str:
    return "" if findings.column.keys is None else cells(findings.column.keys, group)


def row_name(findings: Findings, index: int) -> str:
    """Such as "row 1009" or "id=7", for an index into the outliers. Empty where nothing identifies the row."""
    labels, carried = findings.labels(np.array([index])), findings.flagged.carried
    if labels is not None:
        return f"row {show(labels[0])}"
    if carried is None or carried.empty:
        return ""
    return f"row {show(carried['row'].iloc[index])}" if list(carried) == ["row"] else cells(carried, index)


def why(findings: Findings, index: int, digits: int = _FENCE_DIGITS) -> str:
    """Why one outlier is one, in a few words, such as "above 118.2"."""
    value, group = findings.flagged.values[index], findings.flagged.groups[index]
    if findings.explain is not None:
        return findings.explain(index)
    if math.isinf(value):
        return "infinite"
    lower, upper = (fence[index] for fence in findings.fences)
    if value < lower or value > upper:
        fence = _fences(findings, lower, upper, group)[bool(value > upper)]
        return f"{'above' if value > upper else 'below'} {show(fence, digits)}"
    pvalues = findings.limits.figures.get("pvalue")
    return show_pvalue(pvalues[group]) if pvalues is not None else findings.limits.finding or "out of line"


def reasons(findings: Findings) -> NDArray[Any]:
    """For each outlier, its column and why it is one, such as "wind_speed: above 118.2 (auto)"."""
    flagged = findings.flagged
    indices = inverse = np.arange(len(flagged.values))
    if findings.explain is None:
        # Outliers on the same side of the same group share their words.
        lower, upper = findings.fences
        side = np.where(np.isinf(flagged.values), 3, (flagged.values < lower) + 2 * (flagged.values > upper))
        _, indices, inverse = np.unique(flagged.groups * 4 + side, return_index=True, return_inverse=True)
    prefix = "" if findings.subject is None else f"{subject_name(findings)}: "
    texts = [f"{prefix}{why(findings, index)} ({findings.method.label})" for index in indices.tolist()]
    return np.array(texts, "O")[inverse]


def _failure(findings: Findings) -> str:
    flagged, is_grouped = findings.flagged, findings.column.keys is not None
    count, worst = int(flagged.counts.sum()), findings.worst(_WORST_SHOWN)
    values = [scalar(flagged.raw[index]) for index in worst]
    lower, upper = findings.fences
    nearby = [_fences(findings, lower[index], upper[index], flagged.groups[index]) for index in worst]
    # Enough digits that no value reads the same as its fence, nor one fence as the other.
    digits = max(
        digits_to_tell_apart([value, *pair], _FENCE_DIGITS)
        for pair, value in dict(zip(nearby, values, strict=True)).items()
    )

    cases, labels = [], findings.labels(worst)
    for place, index in enumerate(worst):
        asides = [group_name(findings, flagged.groups[index])] if is_grouped else []
        if is_grouped or findings.explain is not None:
            asides.append(why(findings, index, digits))
        where = row_name(findings, index) if labels is None else f"row {show(labels[place])}"
        case = show(values[place], max(digits, _VALUE_DIGITS)) + (f" at {where}" if where else "")
        if len(findings.names) > 1:  # no one value stands for the row
            case = where or "a row"
        cases.append(case + (f" ({', '.join(asides)})" if asides else ""))

    verb = "is" if count == 1 else "are"
    total = counted(int(findings.size.sum()), _noun(findings))
    return (
        f"{count:,} of {total} {verb} {_finding(findings, count, digits)} ({_basis(findings)}): {_listed(cases, count)}"
    )


def _finding(findings: Findings, count: int, digits: int) -> str:
    if count == findings.infinite:
        return "infinite"
    if findings.limits.finding:
        return findings.limits.finding
    if findings.column.keys is not None:
        return f"outside {'its' if count == 1 else 'their'} group's fences"
    flagged, (lower, upper) = findings.flagged, (fence[0] for fence in findings.limits.shown())
    below = np.count_nonzero(flagged.values < findings.limits.cuts.lower) if flagged.below is None else flagged.below
    low, high = _fences(findings, lower, upper, 0)
    if below == 0 or low is None:
        return f"above {show(high, digits)}"
    if below == count or high is None:
        return f"below {show(low, digits)}"
    return f"outside {show(low, digits)} to {show(high, digits)}"


def _success(findings: Findings) -> str:
    text = f"no outliers among {counted(int(findings.size.sum()), _noun(findings))}"
    if findings.column.keys is not None:
        return f"{text} in {counted(len(findings.size), 'group')} ({_basis(findings)})"
    lower, upper = findings.limits.shown()
    low, high = _fences(findings, lower[0], upper[0], 0)
    digits = digits_to_tell_apart([low, high], _FENCE_DIGITS)
    if low is not None and high is not None:
        text += f", all within {show(low, digits)} to {show(high, digits)}"
    elif low is not None or high is not None:
        text += f", none above {show(high, digits)}" if low is None else f", none below {show(low, digits)}"
    return f"{text} ({_basis(findings)})"


def _fences(findings: Findings, lower: float, upper: float, group: int) -> tuple[Any, Any]:
    units = findings.column.units
    return units.restore(lower, group, math.ceil), units.restore(upper, group, math.floor)


def _basis(findings: Findings) -> str:
    pvalue = findings.pvalue
    return findings.method.label + ("" if pvalue is None else f", {show_pvalue(pvalue)}")


def _noun(findings: Findings) -> str:
    return "row" if len(findings.names) > 1 else "value"


def _listed(items: list[str], total: int, separator: str = ", ") -> str:
    while len(items) > 1 and sum(map(len, items)) > _MAX_LIST:
        items = items[:-1]
    return listed([item[:_MAX_LIST] for item in items], total, separator)
