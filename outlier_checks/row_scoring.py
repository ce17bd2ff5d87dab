"""Running a method that scores rows, under the same rules for missing and infinite values as the others."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from outlier_checks.engines.memory.groups import group_rows
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.errors import DataError
from outlier_checks.findings import Findings, RowScores
from outlier_checks.formatting import show
from outlier_checks.methods import RowMethod
from outlier_checks.parameters import Code
from outlier_checks.sample import Rows
from outlier_checks.table import Names, Table
from outlier_checks.units import BoolArray, IntArray


def score_rows(source: Table, method: RowMethod, name: Hashable, groupby: Names, exclude: tuple[Code, ...]) -> Findings:
    """A row with an infinity is an outlier. Otherwise one that lacks a value, or its place in order, is missing."""
    names, ordering = method.inputs(name), method.ordering()
    table = cast(MemoryTable, source.fetch((*names, *ordering, *groupby)))
    columns = [table.column(name, groupby, exclude) for name in names]
    values = [column.points()[0] for column in columns]
    codes, groups = columns[0].points()[1], table.groups(groupby)
    rows_per_group = np.array([table.height]) if groups is None else groups.rows

    usable = np.logical_and.reduce([np.isfinite(column) for column in values])
    infinite = np.logical_or.reduce([np.isinf(column) for column in values])
    order = None
    if ordering:
        order, placed = _order(table, ordering)
        usable &= placed
    positions = np.flatnonzero(usable)
    taken = slice(None) if len(positions) == len(usable) else positions
    rows = Rows(
        names,
        tuple(column.units for column in columns),
        np.stack([column[taken] for column in values]).T,
        None if order is None else order[taken],
        codes[taken],
        rows_per_group - np.bincount(codes[~usable], minlength=len(rows_per_group)),
    )
    with np.errstate(all="ignore"):
        scores = method.score(rows)

    outliers = np.union1d(positions[scores.flagged], np.flatnonzero(infinite))
    flagged = columns[0].rows_at(outliers, values[0][outliers])
    if table is not source:  # the order in which rows were fetched tells the caller nothing
        flagged = replace(
            flagged,
            carried=pd.DataFrame(
                {name: table.array(name).take(outliers) for name in source.carry}, range(len(outliers))
            ),
        )
    has_infinity = infinite[outliers]

    def explain(index: int) -> str:
        if has_infinity[index]:
            place = np.isinf([column[outliers[index]] for column in values]).argmax()
            return f"{show(names[place])} is infinite"
        row = int(np.searchsorted(positions, outliers[index]))
        if scores.explain is not None:
            return scores.explain(row)
        if scores.expected is None:
            return f"score {scores.score[row]:.3g}"
        return f"expected {show(columns[0].units.restore(scores.expected[row], rows.groups[row]), 5)}"

    size = rows.size + np.bincount(codes[infinite], minlength=len(rows_per_group))
    subject = name if method.needs_column else names
    return Findings(
        subject,
        method,
        table,
        columns[0],
        scores.limits,
        flagged,
        size,
        rows_per_group - size,
        int(infinite.sum()),
        RowScores(scores, positions),
        explain,
        int(
            np.count_nonzero(
                (np.isfinite(values[0]) if method.needs_column else np.isfinite(values).any(axis=0))
                & ~usable
                & ~infinite
            )
        ),
    )


def _order(table: MemoryTable, names: Names) -> tuple[IntArray, BoolArray]:
    """Whole numbers that sort as the rows do, and whether each row has all of its keys."""
    keys = {name: _sortable(name, table.key(name)) for name in names}
    placed = np.logical_and.reduce([~np.asarray(pd.isna(key)) for key in keys.values()])
    ticks = _ticks(keys[names[0]]) if len(names) == 1 else None
    return group_rows(names, keys.__getitem__).codes if ticks is None else ticks, placed


def _ticks(key: Any) -> IntArray | None:
    """Times and numbers sort by their own bits, which spares ranking them."""
    if key.dtype.kind in "mM" and isinstance(key.dtype, np.dtype | pd.DatetimeTZDtype):
        return np.asarray(key if isinstance(key, np.ndarray) else key.tz_convert(None)).view(np.int64)
    if isinstance(key.dtype, pd.ArrowDtype) and key.dtype.kind in "imM":
        storage = "int32" if key.dtype.pyarrow_dtype.bit_width == 32 else "int64"
        return key.__arrow_array__().cast(storage).fill_null(0).to_numpy().astype(np.int64, copy=False)
    if not isinstance(key, np.ndarray) or key.dtype.kind not in "if":
        return None
    if key.dtype.kind == "i":
        return key.astype(np.int64, copy=False)
    return np.abs(key, dtype=float).view(np.int64) * np.where(key < 0, -1, 1)


def _sortable(name: Hashable, key: Any) -> Any:
    """Text sorts by letter, so it is taken only if it spells ISO 8601 times."""
    if key.dtype.kind in "iufmM":
        return key
    column = pd.Series(key, copy=False)
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    if is_category and column.cat.ordered:
        return column.cat.codes.where(column.notna()).to_numpy()
    if pd.api.types.infer_dtype(column.cat.categories if is_category else column) != "string":
        return key
    try:
        return pd.to_datetime(column.astype(object), format="ISO8601", utc=True).array
    except ValueError:
        raise DataError(
            f"cannot order by column {name!r}: it is text, and not in ISO 8601. Convert it to dates or numbers."
        ) from None
