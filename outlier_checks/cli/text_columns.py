"""Giving columns of text their types. A sample proposes a type, and then every row has to fit it."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from outlier_checks.cli.spelling import ISO_TIME, LOCAL_TIME, NAMED_MONTH, Spelling, missing_option
from outlier_checks.cli.sql import literal
from outlier_checks.errors import DataError
from outlier_checks.formatting import show

_SAMPLED_ROWS = 300
_FEW_VALUES = 30
_PLAIN_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")
_WHOLE = r"[-+]?\d+"
_POINT_OR_THOUSANDS = r"[-+]?[1-9]\d{0,2}\.\d{3}"
_ZONE = r":\d\d(\.\d+)? ?([A-Za-z]|[-+]\d)"
_WITH_MONTH_NAMES = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


class TextColumns:
    """Works on the table `cells`. `row` is the SQL for a row's number."""

    def __init__(self, connection: Any, row: str, height: int, spelling: Spelling, notes: list[str]) -> None:
        self._connection, self._height, self._spelling, self._notes = connection, height, spelling, notes
        self._row = row
        self._numbers: dict[str, str] = {}

    def typed(self, cells: Mapping[str, str], labels: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each name with the SQL for its values, given that for its text. `labels` may stay text without complaint."""
        if not cells:
            return
        step = self._height // _SAMPLED_ROWS + 1
        rows = self._rows(f"SELECT {', '.join(cells.values())} FROM cells WHERE {self._row} % {step} = 0")
        for place, (name, cell) in enumerate(cells.items()):
            seen = [row[place] for row in rows if row[place] is not None]
            sample = set(seen)
            if step > 1 and len(sample) < _FEW_VALUES:
                # Numbers may hide among blanks or repeats of one word.
                query = f"SELECT DISTINCT {cell} AS v FROM cells WHERE v NOTNULL ORDER BY hash(v) LIMIT {_SAMPLED_ROWS}"
                sample = {value for (value,) in self._rows(query)}
            if name in labels and any(re.fullmatch(r"0\d+", value) for value in sample):
                yield name, cell
                continue
            try:
                yield name, self._values(name, cell, sample, seen)
            except DataError as error:
                if name not in labels:
                    raise DataError(f"{error} (or --text {shlex.quote(name)} to leave it unchecked)") from None
                yield name, cell

    def require_clear_points(self) -> None:
        """Where semicolons part the fields, 1.234 may be a thousand, unless some other value shows a decimal point."""
        if self._spelling.decimal or self._spelling.thousands:
            return
        doubtful = {name: f"regexp_full_match({cell}, '{_POINT_OR_THOUSANDS}')" for name, cell in self._numbers.items()}
        if any(self._any(f"contains({cell}, '.') AND NOT {doubtful[name]}") for name, cell in self._numbers.items()):
            return
        for name, cell in self._numbers.items():
            if found := self._first(cell, doubtful[name]):
                doubt = f"column {name!r}: the point in {_placed(found)} may mark decimals or thousands"
                if self._any(f"NOT {doubtful[name]}"):
                    raise DataError(f"{doubt}. Pass --decimal '.' or --thousands '.'")
                # Every value would move by the same factor, so the same ones stand out.
                self._notes.append(f"{doubt}. It was read as --decimal '.'; the other reading is --thousands '.'")

    def _values(self, name: str, cell: str, sample: set[str], seen: list[str]) -> str:
        """`sample` has distinct texts, and `seen` has texts as often as they occur."""
        if not sample:
            return f"CAST({cell} AS DOUBLE)"
        if (form := self._spelling.date_format) and self._mostly_written_as(form, sample):
            moments = f"try_strptime({cell}, {literal(form)})"
            return self._times(name, cell, moments if re.search("%-?[HIcXT]", form) else f"CAST({moments} AS DATE)")
        if _mostly(ISO_TIME, sample):
            return self._times(name, cell, f"TRY_CAST({cell} AS {self._iso_type(cell)})")
        if _mostly(LOCAL_TIME, sample):
            return self._local_times(name, cell, min(filter(LOCAL_TIME.fullmatch, sample)))
        if _mostly(NAMED_MONTH, sample):
            return self._times(name, cell, self._parsed(cell, _WITH_MONTH_NAMES))
        if (seen and _mostly(_PLAIN_NUMBER, seen)) or self._spelling.mostly_numbers(sample):
            return self._number(name, cell, sample)
        if {value.lower() for value in sample} <= {"true", "false"}:
            return cell if self._any(f"lower({cell}) NOT IN ('true', 'false')") else f"CAST({cell} AS BOOLEAN)"
        return cell

    def _number(self, name: str, cell: str, sample: set[str]) -> str:
        plain = self._spelling.plain_number(cell)
        # A cast to BIGINT rounds, so the spelling has to show that every value is whole.
        whole = f"regexp_full_match({plain}, '{_WHOLE}') AND TRY_CAST({plain} AS BIGINT) NOTNULL"
        has_fraction = any(self._spelling.convention[0] in value for value in sample)
        if not (has_fraction or self._any(f"{cell} NOTNULL AND ({whole}) IS NOT TRUE")):
            return f"CAST({plain} AS BIGINT)"
        numbers = f"TRY_CAST({plain} AS DOUBLE)"
        if strays := self._strays(cell, numbers):
            advice = self._spelling.advice([value for value, _ in strays], sample, is_first=strays[0][1] == 1)
            raise DataError(f"column {name!r} holds numbers but was read as text: {_placed(strays)} {advice}")
        self._numbers[name] = plain
        return numbers

    def _iso_type(self, cell: str) -> str:
        if not self._any(f"strlen({cell}) > 10"):
            return "DATE"
        return "TIMESTAMPTZ" if self._any(f"regexp_matches({cell}, '{_ZONE}')") else "TIMESTAMP"

    def _local_times(self, name: str, cell: str, example: str) -> str:
        """Day first or month first, if the column itself rules one of them out."""
        mark, year = re.findall(r"^\d+(\D)\d+\D(\d+)", example)[0]
        orders = [mark.join([*order, "%Y" if len(year) == 4 else "%y"]) for order in (("%d", "%m"), ("%m", "%d"))]
        readings = [self._parsed(cell, [order]) for order in (orders[:1] if mark == "." else orders)]
        counts = self._rows(f"SELECT {', '.join(f'count({reading})' for reading in readings)} FROM cells")[0]
        if len(counts) > 1 and counts[0] == counts[1] and (found := self._first(cell, " <> ".join(readings))):
            clock = next((c for c in _CLOCKS if self._mostly_written_as(orders[0] + c, {found[0][0]})), "")
            raise DataError(
                f"column {name!r}: {_placed(found)} may have the day or the month first. "
                f"Pass --date-format '{orders[0]}{clock}' or --date-format '{orders[1]}{clock}'"
            )
        return self._times(name, cell, readings[counts.index(max(counts))])

    def _parsed(self, cell: str, days: Collection[str]) -> str:
        """SQL for dates written in one of these ways, with their times of day if any has one."""
        clocks = _CLOCKS if self._any(f"contains({cell}, ':')") else _CLOCKS[:1]
        moments = f"try_strptime({cell}, [{', '.join(literal(day + clock) for day in days for clock in clocks)}])"
        return moments if len(clocks) > 1 else f"CAST({moments} AS DATE)"

    def _times(self, name: str, cell: str, moments: str) -> str:
        if strays := self._strays(cell, moments):
            raise DataError(
                f"column {name!r} holds dates, but {_placed(strays)} is not read as one. Correct the file, "
                f"or pass --date-format, or for a missing value {missing_option([value for value, _ in strays])}"
            )
        return moments

    def _mostly_written_as(self, form: str, sample: set[str]) -> bool:
        query = f"SELECT count(try_strptime(v, {literal(form)})) FROM unnest(?) AS sample(v)"
        return bool(2 * self._rows(query, [list(sample)])[0][0] >= len(sample))

    def _strays(self, cell: str, values: str) -> list[tuple[str, int]]:
        """The first distinct texts that give no value, each with its first row."""
        first: dict[str, int] = {}
        for text, row in self._first(cell, f"{cell} NOTNULL AND {values} ISNULL", 10_000):
            first.setdefault(text, row)
        return list(first.items())

    def _first(self, cell: str, condition: str, count: int = 1) -> list[tuple[str, int]]:
        return self._rows(f"SELECT {cell}, {self._row} FROM cells WHERE {condition} LIMIT {count}")

    def _any(self, condition: str) -> bool:
        return bool(self._first("1", condition))

    def _rows(self, query: str, parameters: Any = None) -> list[Any]:
        return list(self._connection.execute(query, parameters).fetchall())


def _mostly(pattern: re.Pattern[str], sample: Collection[str]) -> bool:
    return 2 * sum(1 for value in sample if pattern.fullmatch(value)) >= len(sample)


def _placed(found: list[tuple[str, int]]) -> str:
    text, row = found[0]
    return f"{show(text)!r} at row {row}"
