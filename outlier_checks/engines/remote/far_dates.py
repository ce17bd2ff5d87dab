"""Engines hold dates that Python cannot, such as a mistyped year 20240. Those come back as the engine's text."""

import datetime as dt
from collections.abc import Mapping

import numpy as np
import pandas as pd

from outlier_checks.engines.memory.pandas_tables import FrameTable
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.engines.remote.relation import Field, Relation

_FIRST, _LAST = (
    (end - dt.datetime(1970, 1, 1)) // dt.timedelta(microseconds=1) for end in (dt.datetime.min, dt.datetime.max)
)
_WIDEST_OFFSET = 16 * 3_600_000_000
"""A zoned time has to fit the calendar in whichever zone it is shown."""


def collect_with_far_dates(rows: Relation, columns: Mapping[str, Field | None]) -> MemoryTable:
    """Runs the query. `columns` names all of its columns, with a Field for those that hold the user's values."""
    chosen, dates = {name: rows.column(name) for name in columns}, []
    for name, field in columns.items():
        if rows.has_far_dates and field is not None and field.kind in ("date", "datetime"):
            moment, margin = rows.microseconds(name, field.kind), _WIDEST_OFFSET * field.is_zoned
            fits = (moment >= rows.literal(_FIRST + margin)) & (moment <= rows.literal(_LAST - margin))
            chosen[f"{name}_text"] = rows.case([(fits, rows.literal(None))], rows.cast(chosen[name], "text"))
            chosen[name] = rows.case([(fits, chosen[name])], rows.literal(None))
            dates.append(name)
    found = (rows.select(chosen) if dates else rows).collect()
    far = {name: is_far for name in dates if (is_far := ~pd.isna(found.array(f"{name}_text"))).any()}
    if not far:
        return found
    arrays = {name: found.array(name) for name in columns}
    for name, is_far in far.items():
        arrays[name] = np.where(is_far, *(np.fromiter(found.array(part), object) for part in (f"{name}_text", name)))
    return FrameTable(pd.DataFrame({name: pd.Series(array, dtype=array.dtype) for name, array in arrays.items()}))
