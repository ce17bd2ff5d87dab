"""Finding the table in a CSV file, and having DuckDB parse it once, as text."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from outlier_checks.cli.spelling import is_value
from outlier_checks.cli.sql import literal, local_file
from outlier_checks.errors import DataError
from outlier_checks.formatting import counted, show

_HEAD_LINES = 200
_CHUNK = 1 << 22
_REMARK = re.compile("# |sep=|[^:]+: ")
_SPACES_ONLY = re.compile(r"\n +(?=\n|\Z)")


@dataclass(frozen=True)
class Layout:
    """The options that override what is detected. `header` is a line number, or 0 if there is no header."""

    delimiter: str | None = None
    quote: str = '"'
    header: int | None = None
    encoding: str = "utf-8"


class _Record(NamedTuple):
    start: int
    end: int
    cells: list[str]


class _Shape(NamedTuple):
    """`names` has an empty text for a column without one. The rows begin after `body` lines."""

    delimiter: str
    escape: str
    names: list[str]
    body: int
    preamble: list[str]


class CsvFile:
    """Decodes the rows into a scratch file with plain line ends, from which `rows` is the SQL to read them."""

    def __init__(self, connection: Any, path: Path, scratch: Path, layout: Layout) -> None:
        self._connection, self._layout, self.scratch = connection, layout, scratch
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        try:
            with opener(path, "rt", encoding=layout.encoding) as text:
                head = list(islice(text, _HEAD_LINES + (layout.header or 0)))
                head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
                self.shape = self._detect(head)
                with scratch.open("w", encoding="utf-8", newline="\n") as copy:
                    # Blank lines stand in for the header, so that DuckDB's errors give the file's own line numbers.
                    chunk = "\n" * self.shape.body + "".join(head[self.shape.body :])
                    while chunk:
                        copy.write(_SPACES_ONLY.sub("\n", "\n" + chunk)[1:])
                        chunk = text.read(_CHUNK) + text.readline()
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DataError(f"cannot read {path}: {error}") from error
        except UnicodeError:
            raise DataError(
                f"{path} is neither Parquet nor {layout.encoding} text. "
                "If it is a CSV file, pass its --encoding, such as cp1252 or utf-16"
            ) from None

    @property
    def rows(self) -> str:
        """Nothing is left to detection here, which would skip odd rows as preamble or comments."""
        shape, quote = self.shape, self._layout.quote
        columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(len(shape.names)))
        return (
            f"read_csv({local_file(self.scratch)}, auto_detect = false, header = false, columns = {{{columns}}}, "
            f"delim = {literal(shape.delimiter)}, quote = {literal(quote)}, skip = {shape.body}, "
            f"escape = {literal(quote and shape.escape)}, "
            f"allow_quoted_nulls = false, hive_partitioning = false, buffer_size = {2 * _CHUNK})"
        )

    @property
    def note(self) -> str | None:
        above = self.shape.preamble
        return f"left out {counted(len(above), 'line')} above the header, from {show(above[0])!r}" if above else None

    def _detect(self, head: list[str]) -> _Shape:
        first = max((self._layout.header or 0) - 1, 0)
        lines = [line for line in head[first:] if line.strip()]
        if not lines:
            raise DataError(f"the file has nothing on line {first + 1} or below" if first else "the file is empty")
        self.scratch.write_text("".join(lines), "utf-8", newline="\n")
        shapes, errors = [], []
        for delimiter, escape in self._dialects():
            try:
                shapes.append(self._shape(head, first, delimiter, escape))
            except DataError as error:
                errors.append(error)
        if errors and all(len(shape.names) == 1 for shape in shapes):
            raise errors[0]
        return max(shapes, key=lambda shape: len(shape.names))

    def _dialects(self) -> list[tuple[str, str]]:
        """The strict sniffer sees past a title, and the lenient one past a broken row."""
        given, quote, found = self._layout.delimiter, self._layout.quote, []
        for lenient in (False, True):
            options = f"ignore_errors = {lenient}, all_varchar = true" + (
                f", delim = {literal(given)}" if given else ""
            )
            query = f"SELECT Delimiter, Escape FROM sniff_csv({local_file(self.scratch)}, {options})"
            with suppress(duckdb.InvalidInputException):
                delimiter, escape = self._connection.execute(query).fetchall()[0]
                found.append((delimiter, escape if escape == "\\" else quote))
        return list(dict.fromkeys(found)) or [(given or ",", quote)]

    def _shape(self, head: list[str], first: int, delimiter: str, escape: str) -> _Shape:
        records = self._records(head, first, delimiter, escape)
        if not records:
            raise DataError("the file has only empty rows")
        width = Counter(len(record.cells) for record in reversed(records)).most_common(1)[0][0]
        if self._layout.header == 0:
            return _Shape(delimiter, escape, [f"column{place + 1}" for place in range(width)], 0, [])
        used = {place for record in records[1:] or records for place, cell in enumerate(record.cells[:width]) if cell}
        header = records[0] if self._layout.header else _find_header(records, used or {0})
        names = header.cells
        if max(used, default=0) >= len(names):
            raise DataError(
                f"line {header.start + 1} has {counted(len(names), 'name')}, but split at {delimiter!r} the rows have "
                f"{width} fields. Pass --header LINE or --delimiter; for decimal commas, --delimiter ';' --decimal ','"
            )
        while len(names) > width and not names[-1]:
            names = names[:-1]
        above = [head[record.start].strip() for record in records if record.start < header.start]
        return _Shape(delimiter, escape, names + [""] * (width - len(names)), header.end, above)

    def _records(self, head: list[str], first: int, delimiter: str, escape: str) -> list[_Record]:
        """The records that are not empty, each with the lines that it spans."""
        quote = self._layout.quote
        reader = csv.reader(
            head[first:],
            delimiter=delimiter,
            quotechar=quote or None,
            quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
            escapechar=escape if escape == "\\" else None,
            skipinitialspace=delimiter != " ",
        )
        csv.field_size_limit(_CHUNK)
        records, start = [], first
        for cells in reader:
            records.append(_Record(start, first + reader.line_num, [cell.strip() for cell in cells]))
            start = records[-1].end
        return [record for record in records if any(record.cells)]


def _find_header(records: Sequence[_Record], used: set[int]) -> _Record:
    """The fullest row of words above the first row of data. The first column, often an index, needs no name."""
    named = used - {0} or used

    def filled(record: _Record, places: set[int]) -> int:
        return sum(1 for place in places if place < len(record.cells) and record.cells[place])

    above: list[_Record] = []
    for record in records:
        if not any(map(is_value, record.cells)):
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
