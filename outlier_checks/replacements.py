"""The values that take the outliers' place."""

from collections.abc import Hashable

import numpy as np

from outlier_checks.engines.memory.column import MemoryColumn
from outlier_checks.engines.memory.editing import Change
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.errors import DataError
from outlier_checks.findings import Findings
from outlier_checks.methods import METHODS
from outlier_checks.parameters import Code
from outlier_checks.sample import Sample
from outlier_checks.table import Names
from outlier_checks.units import FloatArray


def replacements(
    table: MemoryTable, findings: Findings, name: Hashable, action: str, groupby: Names, exclude: tuple[Code, ...]
) -> Change:
    """New values for the flagged rows of one column. A value that is missing stays so."""
    column = table.column(name, groupby, exclude)
    values, limits = column.points()[0], findings.limits
    positions, groups = np.asarray(findings.flagged.positions), findings.flagged.groups
    old = values[positions]

    def kept() -> Sample:
        others = values.copy()
        others[positions] = np.nan
        return MemoryColumn(name, others, table.groups(groupby), ()).sample

    new: FloatArray | None = None
    with np.errstate(all="ignore"):
        if action == "median":
            new = column.sample.quantiles(0.5)[groups, 0]
        elif action == "mean":
            new = kept().moments().mean[groups]
        elif action == "cap_quartiles":
            q1, median, q3 = column.sample.quantiles(0.25, 0.5, 0.75)[groups].T
            if findings.method.name == "iqr":  # which may define quartiles its own way
                q1, q3 = limits.levels["q1"][groups], limits.levels["q3"][groups]
            lower, upper = findings.fences
            is_low = (old < lower) | ((old < median) & ~(old > upper))
            new = np.clip(old, q1, q3) if len(findings.names) > 1 else np.where(is_low, q1, q3)
        elif action == "cap":
            lower, upper = findings.fences
            new = np.where(old < lower, lower, np.where(old > upper, upper, np.nan))
            if (unfenced := ~np.isfinite(new)).any():
                # Tests and Mahalanobis have no fence, so the most extreme value that passed stands in for one.
                low, high = (tail[groups, 0] for tail in kept().tails(1))
                new = np.where(unfenced, np.clip(old, low, high), new)

    if new is not None and findings.method.name not in METHODS and action != "cap" and limits.center is not None:
        # Against a baseline most of a batch can be wrong, and then so are its own statistics.
        cuts = limits.cuts
        new = np.where((cuts.lower[groups] <= new) & (new <= cuts.upper[groups]), new, limits.center[groups])
    present = ~np.isnan(old)
    if new is not None and not np.isfinite(new[present]).all():
        raise DataError(
            f"cannot apply {action!r}{'' if name is None else f' to column {name!r}'}: "
            "no sound value is left to take the outliers' place, as when a whole batch has moved. "
            'Mend the batch, or use "null" or "drop".'
        )
    is_limit = action == "cap"
    return Change(
        positions[present], groups[present], old[present], None if new is None else new[present], column.units, is_limit
    )
