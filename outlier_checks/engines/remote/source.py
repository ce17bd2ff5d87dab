"""A column and its groups in an engine: how to read working values, and how to send figures per group."""

import secrets
from collections.abc import Hashable, Mapping
from functools import cached_property, reduce
from operator import and_
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from outlier_checks.engines.memory.groups import group_rows
from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.engines.remote.far_dates import collect_with_far_dates
from outlier_checks.engines.remote.ranking import RESOLUTION, Pieces, Ranking
from outlier_checks.engines.remote.relation import Expr, Field, Relation
from outlier_checks.engines.remote.scan import Scan, bucket, numbers
from outlier_checks.limits import LARGEST
from outlier_checks.parameters import Code
from outlier_checks.units import EXACT_LIMIT, FloatArray, IntArray, Units

_PRIVATE = "_outlier_checks_"
_NULL_KEY = 2**62 + secrets.randbits(62)
"""Stands for a null key, so that a plain equality join serves: a null-safe one is far slower on PostgreSQL."""
_WHOLE_LIMIT = 1e38


class Census(NamedTuple):
    """What one pass tells about each group."""

    pieces: Pieces
    size: IntArray
    missing: IntArray
    infinite: IntArray
    low: FloatArray
    high: FloatArray


class Source:
    """Building one counts the column, which also finds its groups.

    Keys go back as integers or as the text that the engine spelled them with, so any type survives the trip.
    The client decides which of them are one group, by the same rules as in memory.
    """

    def __init__(
        self, relation: Relation, name: str, field: Field, groupby: Mapping[str, Field], exclude: tuple[Code, ...]
    ) -> None:
        self.relation, self.name, self.field, self._groupby = relation, name, field, groupby
        self.units = Units(field.kind, relation.zone(name) if field.is_zoned else None)
        self._codes = self.units.codes(exclude)
        self._nanoseconds = relation.nanoseconds(name)
        self.keys: pd.DataFrame | None = None
        self._spellings: dict[str, NDArray[Any]] = {}
        self._spelling_groups = np.zeros(1, np.intp)
        self._count_with_origin()

    def scan(self, rows: Relation | None = None, /, **given: NDArray[Any]) -> Scan:
        """The rows, each with its group's entry of every array in `given`. Entries must not be NaN.

        Other `rows` with the same columns may stand in. They are all kept, even those of an unknown group.
        """
        rows, keep_unmatched = rows or self.relation, rows is not None
        if self.units.origin is not None:
            given |= {"origin": self.units.origin.astype(str), "rough_origin": self.units.origin.astype(float)}
        if self.keys is None or not len(self.keys):
            known = {name: rows.literal(array[0].item() if len(array) else 0.0) for name, array in given.items()}
            return Scan(rows, None, self._value(known), known)
        given["group"] = np.arange(len(self.keys))
        lookup = {_PRIVATE + name: array[self._spelling_groups] for name, array in given.items()}
        rows = rows.join(self._spellings | lookup, self._spelled_keys, keep_unmatched)
        known = {name: rows.column(_PRIVATE + name) for name in given}
        return Scan(rows, known["group"], self._value(known), known)

    @cached_property
    def _spelled_keys(self) -> dict[str, Expr]:
        rows = self.relation
        return {
            f"{_PRIVATE}key{place}": rows.call("coalesce", rows.column(name), rows.literal(_NULL_KEY))
            if field.fits_int64
            else rows.call("coalesce", rows.spelled(name), rows.literal(f"null {_NULL_KEY}"))
            for place, (name, field) in enumerate(self._groupby.items())
        }

    @cached_property
    def _number(self) -> Expr:
        kind = self.field.kind
        return self.relation.column(self.name) if kind == "number" else self.relation.microseconds(self.name, kind)

    @cached_property
    def _rough(self) -> Expr:
        rows = self.relation
        if self.field.kind == "number":
            return rows.as_float(self.name)
        rough = rows.cast(self._number, "float")
        if self.field.kind == "duration":
            return rough
        # DuckDB has infinite dates, but gives null for their distance from 1970.
        text = rows.cast(rows.column(self.name), "text")
        ends = [(text == rows.literal(word), rows.literal(float(word))) for word in ("infinity", "-infinity")]
        return rows.call("coalesce", rough, rows.case(ends, rows.literal(None)))

    def _value(self, known: dict[str, Expr]) -> Expr:
        rows = self.relation
        value = rough = self._rough
        if "origin" in known:
            # Far from the origin the exact difference could overflow, and its last digits do not matter.
            value = rough - known["rough_origin"]
            is_near = rows.call("abs", value) < rows.call("abs", known["rough_origin"]) * rows.literal(0.5)
            value = rows.case(
                [(is_near, rows.cast(self._number - rows.cast(known["origin"], "whole"), "float"))], value
            )
            if self._nanoseconds is not None:
                value = value + rows.call("coalesce", self._nanoseconds / rows.literal(1000.0), rows.literal(0.0))
        excluded = [(self._matches(code, rough), rows.literal(None)) for code in self._codes]
        return rows.case(excluded, value) if excluded else value

    def _matches(self, code: Any, rough: Expr) -> Expr:
        rows, tests = self.relation, []
        if self.field.kind != "number":
            code, nanoseconds = _split_time(code)
            finer = rows.literal(0.0) if self._nanoseconds is None else self._nanoseconds
            tests.append(finer == rows.literal(float(nanoseconds)))
        elif self.field.storage == "float32" and abs(code) <= float(np.finfo(np.float32).max):
            # A code is stored with the column's precision: -999.9 as float32 is not -999.9.
            code = float(np.float32(code))
        is_close = rough == rows.literal(float(code))
        if self.field.storage == "exact" and isinstance(code, int) and EXACT_LIMIT < abs(code) < _WHOLE_LIMIT:
            is_equal = rows.cast(self._number, "whole") == rows.cast(rows.literal(str(code)), "whole")
            is_close = rows.case([(is_close, is_equal)], rows.literal(False))
        return reduce(and_, tests, is_close)

    def _count_with_origin(self) -> None:
        """Counts the column, and again from an origin in each group if float64 alone would lose digits."""
        has_nanoseconds = self._count()
        census = self.census
        is_large = (np.fmax(-census.low, census.high) > EXACT_LIMIT).any()
        if has_nanoseconds or (is_large and self.field.kind == "number" and self.field.storage == "exact"):
            middle = np.nan_to_num(Ranking(self.scan, census.pieces, census.size).at(census.size[:, None] // 2)[:, 0])
            needed = (has_nanoseconds | (abs(middle) > EXACT_LIMIT)) & (abs(middle) < _WHOLE_LIMIT)
            if has_nanoseconds or needed.any():
                origin = np.where(needed, self._exact_values(middle), 0)
                self.units = Units(self.units.kind, self.units.zone, origin)
                self._count()

    def _exact_values(self, rough: FloatArray) -> NDArray[Any]:
        """Per group, the whole part of a value that rounds to `rough`."""
        scan = self.scan(rough=rough)
        rows = scan.rows.where(scan.value == scan.given["rough"])
        group = rows.literal(0.0) if scan.group is None else scan.group
        found = rows.select({"group": group, "number": self._number})
        exact = found.aggregate(["group"], {"exact": rows.call("min", rows.column("number"))}).collect()
        values = np.zeros(len(rough), object)
        values[numbers(exact, "group", np.intp)] = [int(value) for value in exact.array("exact")]
        return values

    def _count(self) -> bool:
        """Sets `census`. Returns whether any value has a fraction of a microsecond."""
        scan = self.scan()
        rows, size = scan.rows, scan.rows.call("abs", scan.value)
        infinity = rows.literal(np.inf)
        if self._groupby:
            # A planner knows how few values a truth has, and so dares to count in parallel.
            by = {"finite": size <= rows.literal(LARGEST), "infinite": size == infinity}
        else:
            # The same pass draws the histogram that ranking would start with.
            pieces = [
                (size <= rows.literal(LARGEST), bucket(rows, scan.value, RESOLUTION)),
                (size == infinity, infinity),
            ]
            by = {"piece": rows.case(pieces, rows.literal(None))}
        by |= {} if scan.group is None else {"group": scan.group}
        if self._groupby and self.keys is None:
            by |= self._spelled_keys | {f"key{place}": rows.column(name) for place, name in enumerate(self._groupby)}
        columns = {"value": scan.value, "row": rows.literal(1.0)}
        measures = {"low": ("min", "value"), "high": ("max", "value"), "count": ("count", "row")}
        if self._nanoseconds is not None:
            columns["fraction"] = rows.case([(size <= infinity, self._nanoseconds)], rows.literal(None))
            measures["finest"] = ("max", "fraction")
        calls = {name: rows.call(function, rows.column(of)) for name, (function, of) in measures.items()}  # type: ignore[arg-type]
        keys = {f"key{place}": field for place, field in enumerate(self._groupby.values())}
        counted = rows.select(by | columns).aggregate(list(by), calls)
        found = collect_with_far_dates(counted, {name: keys.get(name) for name in (*by, *calls)})
        groups = self._groups_of(found)
        self.census = _census(found, groups, 1 if self.keys is None else len(self.keys))
        return self._nanoseconds is not None and bool((numbers(found, "finest") > 0).any())

    def _groups_of(self, found: MemoryTable) -> IntArray:
        if not self._groupby:
            return np.zeros(found.height, np.intp)
        if self.keys is not None:
            return numbers(found, "group", np.intp)
        columns: dict[Hashable, Any] = {name: found.key(f"key{place}") for place, name in enumerate(self._groupby)}
        # NumPy takes -0.0 for 0.0, and Arrow does not.
        columns |= {name: np.asarray(key, float) for name, key in columns.items() if key.dtype.kind == "f"}
        groups = group_rows(tuple(self._groupby), columns.__getitem__)
        spellings = {
            name: np.asarray(found.array(name), np.int64 if field.fits_int64 else object)
            for name, field in zip(self._spelled_keys, self._groupby.values(), strict=True)
        }
        distinct = ~pd.DataFrame(spellings).duplicated().to_numpy()
        self._spellings = {name: array[distinct] for name, array in spellings.items()}
        self.keys, self._spelling_groups = groups.keys, groups.codes[distinct]
        return groups.codes


def _census(found: MemoryTable, groups: IntArray, group_count: int) -> Census:
    count = numbers(found, "count", np.intp)
    if "piece" in found.names:
        piece = numbers(found, "piece")
    else:
        piece = np.select([numbers(found, name) == 1 for name in ("finite", "infinite")], [0, np.inf], np.nan)
    finite = np.isfinite(piece)
    size, missing, infinite = (
        np.bincount(groups[chosen], count[chosen], group_count).astype(np.intp)
        for chosen in (finite, np.isnan(piece), np.isinf(piece))
    )
    pieces = Pieces(groups, count, numbers(found, "low"), numbers(found, "high")).take(finite)
    low, high = np.full((2, group_count), np.nan)
    np.fmin.at(low, pieces.group, pieces.low)
    np.fmax.at(high, pieces.group, pieces.high)
    if group_count > 1 or len(np.unique(piece[finite])) == 1:
        # One group may have come in several rows, such as a null key and a NaN key.
        pieces = Pieces(np.arange(group_count), size, low, high).take(size > 0)
    return Census(pieces.in_order(), size, missing, infinite, low, high)


def _split_time(code: pd.Timestamp | pd.Timedelta) -> tuple[int, int]:
    """Whole microseconds and the nanoseconds left over."""
    ticks = int(code.to_numpy().view(np.int64))
    return divmod(ticks * {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}[code.unit], 1000)
