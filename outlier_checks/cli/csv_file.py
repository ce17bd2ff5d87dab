"""Finding the table in a CSV file, and having DuckDB parse it once, as text."""

import gzip
import re
import zlib
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from outlier_checks.cli.header import Record, find_header
from outlier_checks.cli.sql import literal, local_file
from outlier_checks.errors import DataError
from outlier_checks.formatting import counted, show

_HEAD_LINES = 200
_CHUNK = 1 << 22
_LONG_LINES = f"buffer_size = {2 * _CHUNK}"
_SPACES_ONLY = re.compile(r"\n +(?=\n|\Z)")
_DECIMAL_COMMA = re.compile(r"([;|\t][-+\d.]+),|,(?=\d+[;|\t])")
"""In a number beside another delimiter. With enough of them, the comma would pass for the delimiter."""


@dataclass(frozen=True)
class Layout:
    """The options that override what is detected. `header` is a line number, or 0 if there is no header."""

    delimiter: str | None = None
    quote: str = '"'
    header: int | None = None
    encoding: str = "utf-8"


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
                self.shape = self._shape(head)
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
        shape = self.shape
        return self._read(shape.delimiter, shape.escape, len(shape.names), f"skip = {shape.body}")

    @property
    def note(self) -> str | None:
        above = self.shape.preamble
        return f"left out {counted(len(above), 'line')} above the header, from {show(above[0])!r}" if above else None

    def _shape(self, head: list[str]) -> _Shape:
        first = max((self._layout.header or 0) - 1, 0)
        lines = {number: line for number, line in enumerate(head) if number >= first and line.strip()}
        if not lines:
            raise DataError(f"the file has nothing on line {first + 1} or below" if first else "the file is empty")
        delimiter, escape, most_fields = self._sniff("".join(lines.values()))
        records = self._records(lines, delimiter, escape, most_fields)
        if not records:
            raise DataError("the file has only empty rows")
        width = Counter(len(record.cells) for record in reversed(records)).most_common(1)[0][0]
        if self._layout.header == 0:
            return _Shape(delimiter, escape, [f"column{place + 1}" for place in range(width)], 0, [])
        used = {place for record in records[1:] or records for place, cell in enumerate(record.cells[:width]) if cell}
        header = records[0] if self._layout.header else find_header(records, used or {0})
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

    def _sniff(self, text: str) -> tuple[str, str, int]:
        """The delimiter, the escape and the number of fields. Padding lets DuckDB see past a title or a broken row."""
        given = self._layout.delimiter
        self.scratch.write_text(text if given else _DECIMAL_COMMA.sub(r"\1", text), "utf-8", newline="\n")
        options = f"all_varchar = true, null_padding = true, ignore_errors = true, {_LONG_LINES}"
        options += f", delim = {literal(given)}" if given else ""
        query = f"SELECT Delimiter, Escape, len(Columns) FROM sniff_csv({local_file(self.scratch)}, {options})"
        delimiter, escape, fields = self._connection.execute(query).fetchall()[0]
        return delimiter, escape if escape == "\\" else self._layout.quote, fields

    def _records(self, lines: dict[int, str], delimiter: str, escape: str, fields: int) -> list[Record]:
        """`lines` are by number. Only a field that a row lacks is null, since no unquoted one can be a line end."""
        self.scratch.write_text("".join(lines.values()), "utf-8", newline="\n")
        fields = max(fields, *(line.count(delimiter) + 1 for line in lines.values()))
        options = "null_padding = true, nullstr = '\n', strict_mode = false, parallel = false"
        numbers, records, taken = list(lines), [], 0
        for row in self._connection.execute(f"FROM {self._read(delimiter, escape, fields, options)}").fetchall():
            cells = [cell for cell in row if cell is not None]
            own = numbers[taken : taken + 1 + "".join(cells).count("\n")]
            records.append(Record(own[0], own[-1] + 1, [cell.strip() for cell in cells]))
            taken += len(own)
        return [record for record in records if any(record.cells)]

    def _read(self, delimiter: str, escape: str, fields: int, options: str) -> str:
        quote, columns = self._layout.quote, ", ".join(f"c{place}: 'VARCHAR'" for place in range(fields))
        return (
            f"read_csv({local_file(self.scratch)}, auto_detect = false, header = false, columns = {{{columns}}}, "
            f"delim = {literal(delimiter)}, quote = {literal(quote)}, escape = {literal(quote and escape)}, "
            f"allow_quoted_nulls = false, hive_partitioning = false, {_LONG_LINES}, {options})"
        )


def broken_line(error: Exception) -> str | None:
    """DuckDB's message, less the pages of advice on options that this command does not have."""
    text = str(error)
    line = re.search(r"CSV Error on Line: (\d+)", text)
    if fields := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
        cause = f"{'more' if int(fields[2]) > int(fields[1]) else 'fewer'} fields than the {fields[1]} expected"
        fix = "--delimiter or --header"
    elif "unterminated quote" in text:
        cause, fix = "a quote that is not closed properly", "--quote ''"
    else:
        return None
    return f"{f'line {line[1]}' if line else 'a line'} has {cause}. Correct the file, or pass {fix}"
