"""Telling a CSV file's header from the title and remarks above it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from outlier_checks.cli.spelling import is_value
from outlier_checks.errors import DataError

_REMARK = re.compile("# |sep=|[^:]+: ")


class Record(NamedTuple):
    """A row that is not empty. It takes up the file's lines from `start` to before `end`, counted from 0."""

    start: int
    end: int
    cells: list[str]


def find_header(records: Sequence[Record], used: set[int]) -> Record:
    """The fullest row of words above the first row of data. The first column, often an index, needs no name."""
    named = used - {0} or used

    def filled(record: Record, places: set[int]) -> int:
        return sum(1 for place in places if place < len(record.cells) and record.cells[place])

    # A title such as "Prices, 2024" can look like data, but the names below it take up more columns.
    if len(records) > 2 and _has_values(records[0]) and not _has_values(records[1]):
        records = records[1:] if filled(records[0], used) < filled(records[1], used) else records

    above: list[Record] = []
    for record in records:
        if not _has_values(record):
            above.append(record)
        elif 2 * filled(record, used) > len(used) or any(filled(words, named) == len(named) for words in above):
            break
    else:
        return max(above or records, key=lambda words: filled(words, named))
    if above and len(used) == 1:
        # With one column, only a gap below it or the look of a remark tells a title from the header.
        pairs = pairwise(above)
        below = [lower for upper, lower in pairs if upper.end < lower.start or _REMARK.match(upper.cells[0])]
        return below[-1] if below else above[0]
    header = max(above, key=lambda words: filled(words, named), default=None)
    if header and (
        2 * filled(header, named) > len(named) or (header.end == record.start and len(header.cells) <= max(used))
    ):
        return header
    raise DataError(
        f"line {record.start + 1} has numbers or dates where the column names should be. "
        f"Pass --header {record.start + 1} if they are names, or --no-header if they are data"
    )


def _has_values(record: Record) -> bool:
    return any(map(is_value, record.cells))
