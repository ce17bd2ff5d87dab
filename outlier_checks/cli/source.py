"""A CSV or Parquet file as a table: in memory if it fits, and otherwise inside DuckDB."""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from outlier_checks.cli.csv_file import CsvFile, Layout, broken_line
from outlier_checks.cli.large_table import LargeTable
from outlier_checks.cli.progress import Progress
from outlier_checks.cli.spelling import Spelling
from outlier_checks.cli.sql import identifier, local_file
from outlier_checks.cli.text_columns import TextColumns
from outlier_checks.engines import open_table
from outlier_checks.engines.duckdb_relation import DuckDBRelation
from outlier_checks.errors import DataError
from outlier_checks.formatting import counted, show
from outlier_checks.table import Table

_HEADROOM = 4
"""Copies of the data alive at once: DuckDB's, Arrow's and the engine's working arrays."""
_MEMORY_PER_THREAD = 90e6
"""Each of DuckDB's threads holds buffers that it cannot spill."""
_TEXT_OBJECT = 56
_MICROSECONDS = {"s": "* 1000000", "ms": "* 1000", "us": "", "ns": "// 1000"}


@contextmanager
def open_source(
    options: Namespace, progress: Progress, verbatim: Callable[[str], bool] = lambda name: False
) -> Iterator["Source"]:
    """Read the file that the options name. The `verbatim` columns stay text, padding included."""
    with TemporaryDirectory(prefix="outlier-checks-") as folder:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(Path(folder, "spill")),
        }
        try:
            with duckdb.connect(config=settings) as connection:
                connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                if options.memory_limit:
                    _limit_memory(connection, options.memory_limit)
                yield Source(connection, Path(folder), options, progress, verbatim)
        except duckdb.OutOfMemoryException as error:
            raise DataError(f"{_first_line(error)}. Raise --memory-limit, or check fewer --columns") from error
        except duckdb.Error as error:
            raise DataError(f"cannot read {options.file}: {_first_line(error)}") from error


class Source:
    """The file's cells are in the table `cells`, as c0, c1, ..., and `_row` is the SQL for a row's number, from 1.

    Attributes:
        cells: Each column's name, with the SQL for its cells as the file has them.
        notes: What the user should know about how the file was read.
        stored: A Parquet file's own schema.
    """

    def __init__(
        self, connection: Any, folder: Path, options: Namespace, progress: Progress, verbatim: Callable[[str], bool]
    ) -> None:
        self._connection, self._progress, self._verbatim = connection, progress, verbatim
        self._spelling = Spelling(
            options.decimal, options.thousands, options.strip, options.missing, options.date_format, options.accounting
        )
        self.cells: dict[str, str] = {}
        self._text: set[str] = set()
        self._row = "n"
        self._layout = Layout(options.delimiter, options.quote, options.header, options.encoding)
        self.path: Path = options.file
        self.notes: list[str] = []
        self.stored: pa.Schema | None = None

        progress.stage = f"reading {self.path.name}"
        if _is_parquet(self.path):
            self._open_parquet()
        else:
            self._load_csv(CsvFile(connection, self.path, folder / "rows.csv", self._layout))
        self.height: int = self._one("SELECT count(*) FROM cells")
        if not self.height:
            raise DataError(f"{self.path} has no rows")
        self._kept_as_text = {*self.named(options.text), *filter(verbatim, self.cells)}

    @property
    def names(self) -> list[str]:
        return list(self.cells)

    def named(self, given: Sequence[str]) -> list[str]:
        """The columns that a flag names, apart or with commas between them."""
        names = [name for text in given for name in ([text] if text in self.cells else text.split(","))]
        for name in names:
            if name not in self.cells:
                raise open_table(pd.DataFrame(columns=self.names)).unknown(name)
        return names

    def typed(self, names: Sequence[str], labels: Collection[str] = ()) -> dict[str, str]:
        """The SQL for each column's values. `labels` only tell rows apart, so they may be of any type."""
        self._progress.stage = "reading numbers and dates"
        text = {name: self.cells[name] for name in names if name in self._text and name not in self._kept_as_text}
        columns = TextColumns(self._connection, self._row, self.height, self._spelling, self.notes)
        typed = {name: self.cells[name] for name in names} | dict(columns.typed(text, labels))
        if self._layout.delimiter == ";":
            columns.require_clear_points()
        return typed

    def table(self, names: Sequence[str], keys: Collection[str], labels: Collection[str]) -> Table:
        """These columns for the core. Of those that are text, only `keys` keep their values."""
        columns = self.typed(names, labels)
        for name, values in columns.items():
            if name in self._text and name not in keys and values == self.cells[name]:
                if not self.stored and len(self.cells) == 1:
                    raise DataError(
                        f"the file was read as one column, {show(name)!r}, which is text. "
                        "If it has several, pass their --delimiter"
                    )
                columns[name] = "NULL::VARCHAR"
        if self.height <= self.rows_that_fit(columns):
            frame = self.arrow(columns, 0, self.height).to_pandas(types_mapper=pd.ArrowDtype)
            return open_table(frame.set_axis(pd.RangeIndex(1, self.height + 1)))
        return self.large_table(columns)

    def large_table(self, columns: Mapping[str, str]) -> Table:
        """The rows stay in DuckDB. Values that were text are converted once, not for every query."""
        row = next(name for name in ("row" + "_" * count for count in range(99)) if name not in map(str.lower, columns))
        if len(set(map(str.lower, columns))) < len(columns):
            raise DataError("two column names differ only in case, which needs the file to fit in memory")
        select = ", ".join(f"{values} AS {identifier(name)}" for name, values in {**columns, row: self._row}.items())
        self._connection.execute(f"CREATE {'VIEW' if self.stored else 'TABLE'} typed AS SELECT {select} FROM cells")
        # Not table("typed"): on a view, DuckDB 1.4 then takes minutes over queries that need a second.
        return LargeTable(DuckDBRelation(self._connection.sql("FROM typed")), (row,))

    def rows_that_fit(self, columns: Mapping[str, str], *, as_objects: bool = False) -> int:
        """How many rows of these columns memory holds. `as_objects` allows for a Python object per text."""
        texts = [values for name, values in columns.items() if name in self._text and values == self.cells[name]]
        lengths = ", ".join(["0", *(f"strlen({text})" for text in texts)])
        size = 8 * len(columns) + _TEXT_OBJECT * as_objects * len(texts)
        size += self._one(f"SELECT avg(list_sum([{lengths}])) FROM (FROM cells LIMIT 10000)")
        return int(_memory_limit(self._connection) / (size * _HEADROOM)) + 1

    def first_repeat(self, key: Sequence[str]) -> tuple[int, int] | None:
        """The first row that agrees with an earlier one in these columns, after that earlier one."""
        # DuckDB spills a sort to disk, where it can run out of memory grouping by a key with many values.
        in_order = f"SELECT row({', '.join(key)}) AS key, {self._row} AS place FROM cells ORDER BY key, place"
        repeats = "key IS NOT DISTINCT FROM lag(key) OVER ()"
        query = f"SELECT lag(place) OVER (), place FROM ({in_order}) QUALIFY {repeats} ORDER BY place LIMIT 1"
        return next(iter(self._connection.execute(query).fetchall()), None)

    def arrow(self, columns: Mapping[str, str], start: int, stop: int) -> pa.Table:
        where = f"{self._row} > {start} AND {self._row} <= {stop}"
        # DuckDB would hand a duration to Arrow as a calendar interval.
        durations = {field.name for field in self.stored or () if pa.types.is_duration(field.type)}
        select = ", ".join(f"epoch_us({sql})" if name in durations else sql for name, sql in columns.items())
        rows = self._connection.sql(f"SELECT {select} FROM cells WHERE {where}").to_arrow_table()
        arrays = zip(columns, rows.columns, strict=True)
        return pa.table({name: array.cast("duration[us]") if name in durations else array for name, array in arrays})

    def _load_csv(self, file: CsvFile) -> None:
        names, places = file.shape.names, range(len(file.shape.names))
        cells = [f"{self._spelling.cleaned(f'c{i}', verbatim=self._verbatim(names[i]))} AS c{i}" for i in places]
        is_empty = f"coalesce({', '.join(f'c{i}' for i in places)}) ISNULL AS is_empty"
        try:
            self._connection.execute(f"CREATE TABLE cells AS SELECT {is_empty}, {', '.join(cells)} FROM {file.rows}")
        except duckdb.InvalidInputException as error:
            raise DataError(broken_line(error) or _first_line(error)) from error
        file.scratch.unlink()
        self.notes += filter(None, [file.note])
        if empty := self._one("SELECT count(*) FROM cells WHERE is_empty"):
            self._connection.execute("CREATE OR REPLACE TABLE cells AS FROM cells WHERE NOT is_empty")
            self.notes += [f"left out {counted(empty, 'row')} of bare separators"] * (len(names) > 1)
        self._row = "(rowid + 1)"
        kept = [i for i in places if names[i] or self._one(f"SELECT count(c{i}) FROM cells")]
        self._name([(names[i] or f"Unnamed: {i}", f"c{i}") for i in kept])  # as pandas calls them
        self._text = set(self.cells)
        self._layout = Layout(file.shape.delimiter)

    def _open_parquet(self) -> None:
        from pyarrow.parquet import read_schema

        try:
            with self.path.open("rb") as file:
                self.stored = read_schema(file)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"cannot read {self.path}: {error}") from error
        rows = f"read_parquet({local_file(self.path)}, hive_partitioning = false, file_row_number = true)"
        aliases = ", ".join(f"c{place}" for place in range(len(self.stored)))
        self._connection.execute(f"CREATE VIEW cells AS SELECT * REPLACE (n + 1 AS n) FROM {rows} AS t({aliases}, n)")
        cells = []
        for place, (field, kind) in enumerate(zip(self.stored, self._connection.table("cells").types, strict=False)):
            cell = f"c{place}"
            if pa.types.is_duration(field.type):
                cell = f"to_microseconds({cell} {_MICROSECONDS[field.type.unit]})"
            elif str(kind) == "VARCHAR":
                cell = self._spelling.cleaned(cell)
                self._text.add(field.name)
            if not field.name.startswith("__index_level_"):  # pandas' row labels
                cells.append((field.name, cell))
        self._name(cells)

    def _name(self, cells: list[tuple[str, str]]) -> None:
        self.cells = dict(cells)
        for name, count in Counter(name for name, _ in cells).items():
            if count > 1:
                raise DataError(f"{count} columns are named {name!r}. Give each its own name, or check --header")

    def _one(self, query: str) -> Any:
        return self._connection.execute(query).fetchall()[0][0]


def _is_parquet(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once, and opening anything else gives the right error
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".parquet" or file.read(5) in (b"PAR1\x15", b"PAR1\x00")


def _limit_memory(connection: Any, size: str) -> None:
    if not re.fullmatch(r"(?i)\d+(\.\d+)? ?[KMGT]i?B", size):
        raise DataError(f"--memory-limit takes a size such as 500MB or 2GB, not {size!r}")
    connection.execute("SET memory_limit = ?", [size])
    threads = connection.execute("SELECT current_setting('threads')").fetchall()[0][0]
    connection.execute("SET threads = ?", [max(1, min(threads, int(_memory_limit(connection) / _MEMORY_PER_THREAD)))])


def _memory_limit(connection: Any) -> float:
    amount, unit = connection.execute("SELECT current_setting('memory_limit')").fetchall()[0][0].split()
    return float(amount) * 1024.0 ** "bKMGTP".index(unit[0])


def _first_line(error: Exception) -> str:
    return str(error).strip().splitlines()[0]
