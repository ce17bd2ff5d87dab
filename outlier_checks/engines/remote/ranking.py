"""Exact order statistics with no sort of a whole column, and no values sent but those asked for.

The client keeps a histogram of each group. Where a wanted rank falls in a bar of many values, the engine splits that
bar into finer ones. Then it sorts just the bars that hold wanted ranks, each on its own.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from outlier_checks.engines.remote.relation import Expr
from outlier_checks.engines.remote.scan import CHANGED, Scan, bucket, numbers
from outlier_checks.errors import DataError
from outlier_checks.units import FloatArray, IntArray

MAX_SORTED = 200_000
"""A piece with more values than this is split, not sorted."""
RESOLUTION = 128.0
"""A split leaves pieces that are at most 1/128 as wide."""


class Pieces(NamedTuple):
    """Ranges of values that do not overlap within a group, each with the number of values in it."""

    group: IntArray
    size: IntArray
    low: FloatArray
    high: FloatArray

    def take(self, which: NDArray[Any]) -> "Pieces":
        return Pieces(*(array[which] for array in self))

    def in_order(self) -> "Pieces":
        return self.take(np.lexsort((self.low, self.group)))


class Ranking:
    """A position counts values through all the groups, each in ascending order. What was found is remembered."""

    def __init__(self, scan: Callable[..., Scan], pieces: Pieces, size: IntArray, is_tight: bool = True) -> None:
        """`is_tight` says that each piece's `low` and `high` are values, and not merely bounds."""
        self._scan, self._pieces, self._size, self._is_tight = scan, pieces, size, is_tight
        self._known = pd.Series([], np.empty(0, np.intp), float)

    def at(self, ranks: IntArray) -> FloatArray:
        """The values at `ranks` (groups x k), clipped to each group's size."""
        size = self._size[:, None]
        positions = np.cumsum(size, axis=0) - size + np.clip(ranks, 0, np.maximum(size - 1, 0))
        filled = self._size > 0
        wanted, inverse = np.unique(positions[filled], return_inverse=True)
        values = np.full(ranks.shape, np.nan)
        values[filled] = self._find(wanted)[inverse].reshape(positions[filled].shape)
        return values

    def _find(self, positions: IntArray) -> FloatArray:
        while True:
            pieces, ends = self._pieces, np.cumsum(self._pieces.size)
            home = np.searchsorted(ends, positions, side="right")
            starts, low, high = ends - pieces.size, pieces.low[home], pieces.high[home]
            values = np.select(
                [
                    (low == high) | (self._is_tight & (positions == starts[home])),
                    self._is_tight & (positions == ends[home] - 1),
                ],
                [low, high],
                self._known.reindex(positions).to_numpy(),
            )
            unknown = np.isnan(values)
            large = np.unique(home[unknown & (pieces.size[home] > MAX_SORTED)])
            if not len(large):
                break
            self._split(large)
        if unknown.any():
            values[unknown] = self._pick(positions[unknown], home[unknown], starts)
            self._known = pd.concat([self._known, pd.Series(values[unknown], positions[unknown])])
        return values

    def _split(self, chosen: IntArray) -> None:
        parents = self._pieces.take(chosen)
        # Steps grow with the distance from the point nearest to zero, so neither a far outlier nor skew crowds them.
        scan, labels, given = self._within(parents, pivot=np.clip(0, parents.low, parents.high))
        # Shown the range itself, PostgreSQL expects few rows in it and sorts them, where it should hash.
        rows = scan.rows
        rows = rows.where(rows.case([(given["inside"], rows.literal(1))], rows.literal(0)) > 0)
        rows = rows.select({"cell": given["cell"], "value": scan.value, "offset": scan.value - given["pivot"]})
        scan = Scan(rows, None, rows.column("value"), {})
        columns = {"cell": rows.column("cell"), "step": bucket(rows, rows.column("offset"), RESOLUTION)}
        found = scan.summarise(
            columns | {"value": scan.value},
            ("cell", "step"),
            size=("count", "value"),
            low=("min", "value"),
            high=("max", "value"),
        )
        parent = np.searchsorted(labels, found["cell"])
        parts = _fitted(Pieces(parent, found["size"], found["low"], found["high"]).in_order(), parents.size)
        kept = self._pieces.take(np.setdiff1d(np.arange(len(self._pieces.size)), chosen))
        parts = parts._replace(group=parents.group[parts.group])
        self._pieces = Pieces._make(map(np.concatenate, zip(kept, parts, strict=True))).in_order()

    def _pick(self, positions: IntArray, home: IntArray, starts: IntArray) -> FloatArray:
        # Pieces that lie close together are sorted as one, which keeps the query short for a run of ranks.
        group, stretch = self._pieces.group[home], starts[home] // (MAX_SORTED // 8 + 1)
        opens = np.append(True, (np.diff(group) != 0) | (np.diff(stretch) != 0))
        first, last, cell = home[opens], home[np.append(opens[1:], True)], np.cumsum(opens) - 1
        scan, labels, given = self._within(self._pieces.take(first)._replace(high=self._pieces.high[last]))
        rows = scan.rows.where(given["inside"]).select({"cell": given["cell"], "value": scan.value})
        found = rows.pick(labels[cell], positions - starts[first][cell]).collect()
        if found.height != len(positions):
            raise DataError(CHANGED)
        return numbers(found, "value")[np.argsort(numbers(found, "entry"))]

    def _within(self, cells: Pieces, **figures: FloatArray) -> tuple[Scan, IntArray, dict[str, Expr]]:
        """A scan, the cells' labels, and for each row whether it is "inside" one, which "cell", and its `figures`."""
        slot = np.arange(len(cells.group)) - np.searchsorted(cells.group, cells.group)
        slots = int(slot.max()) + 1
        sent: dict[str, FloatArray] = {}
        for name, values in {"low": cells.low, "high": cells.high, **figures}.items():
            # A slot that a group does not use gets the empty range from 1 to 0.
            table = np.full((slots, len(self._size)), float(name == "low"))
            table[slot, cells.group] = values
            sent |= {f"{name}{place}": row for place, row in enumerate(table)}
        scan = self._scan(**sent)
        rows, value, given = scan.rows, scan.value, scan.given
        inside = [(value >= given[f"low{place}"]) & (value <= given[f"high{place}"]) for place in range(slots)]

        def choose(options: list[Expr]) -> Expr:
            return (
                rows.case(list(zip(inside[:-1], options[:-1], strict=True)), options[-1]) if slots > 1 else options[0]
            )

        chosen = {name: choose([given[f"{name}{place}"] for place in range(slots)]) for name in figures}
        if scan.group is None:
            # Never a bare constant, which GROUP BY could take for a column's number.
            branches = [(holds, rows.literal(place)) for place, holds in enumerate(inside)]
            chosen["cell"] = rows.case(branches, rows.literal(-1))
        else:
            chosen["cell"] = scan.group * slots + choose([rows.literal(place) for place in range(slots)])
        return scan, cells.group * slots + slot, chosen | {"inside": reduce(or_, inside)}


def _fitted(parts: Pieces, sizes: IntArray) -> Pieces:
    """Scales the parts to their parents' sizes, so that rows added to a live table since the count do no harm."""
    found = np.bincount(parts.group, parts.size, len(sizes))
    if not found.all():
        raise DataError(CHANGED)
    reached = np.cumsum(parts.size) - (np.cumsum(found) - found)[parts.group]
    ends = np.rint(reached * (sizes / found)[parts.group]).astype(np.intp) + (np.cumsum(sizes) - sizes)[parts.group]
    size = np.diff(ends, prepend=0)
    return parts._replace(size=size).take(size > 0)
