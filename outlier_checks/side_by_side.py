"""Many short columns judged in one run, as the groups of one long column. A method's fixed cost is then paid once."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from outlier_checks.detection import Detection
from outlier_checks.engines.memory.column import MemoryColumn
from outlier_checks.engines.memory.groups import Groups
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.findings import Findings
from outlier_checks.methods import METHODS, ColumnMethod, Method
from outlier_checks.parameters import Code
from outlier_checks.table import Table

_FEWEST_COLUMNS = 3
_MOST_ROWS = 20_000
_VALUES_PER_RUN = 500_000


def judge_side_by_side(
    table: Table, method: Method, names: Sequence[Hashable], exclude: tuple[Code, ...]
) -> dict[Hashable, Detection]:
    """The detections of those ungrouped columns that can be judged this way. The rest are left to the caller."""
    # A test's groups share one alpha, and a baseline goes by the column's name.
    is_rule = method.name in METHODS and not method.is_test
    is_short = len(names) >= _FEWEST_COLUMNS and 0 < (table.height or 0) <= _MOST_ROWS
    if not (is_rule and is_short and isinstance(method, ColumnMethod) and isinstance(table, MemoryTable)):
        return {}
    found: dict[Hashable, Detection] = {}
    step = _VALUES_PER_RUN // table.height
    for first in range(0, len(names), step):
        columns = [table.column(name, (), exclude) for name in names[first : first + step]]
        if plain := [column for column in columns if column.units.kind == "number" and column.units.origin is None]:
            found |= {findings.subject: Detection(findings) for findings in _judge(table, method, plain)}
    return found


def _judge(table: MemoryTable, method: ColumnMethod, columns: list[MemoryColumn]) -> Iterator[Findings]:
    values = np.concatenate([column.points()[0] for column in columns])
    joined = MemoryColumn(None, values, Groups.slices(len(columns), table.height), ())
    with np.errstate(all="ignore"):
        limits = method.limits(joined.sample)
        flagged = joined.outside(limits.cuts)
    size, positions = joined.sample.size + joined.infinite, np.asarray(flagged.positions) % table.height
    ends = [0, *np.cumsum(flagged.counts).tolist()]
    # The reason for not assessing is worded for all groups at once, so such a column is left out.
    for place in np.flatnonzero(limits.assessed).tolist():
        column, rows, only = columns[place], slice(ends[place], ends[place + 1]), slice(place, place + 1)
        own = column.rows_at(positions[rows], flagged.values[rows])
        counts = size[only], joined.missing[only], int(joined.infinite[place])
        yield Findings(column.name, method, table, column, limits.of_group(place), own, *counts)
