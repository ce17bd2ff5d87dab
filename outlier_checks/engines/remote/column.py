"""A column in an engine: counts its outliers there, and brings back the worst."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from outlier_checks.engines.memory.table import MemoryTable
from outlier_checks.engines.remote.far_dates import collect_with_far_dates
from outlier_checks.engines.remote.relation import Expr, Field
from outlier_checks.engines.remote.sample import RemoteSample
from outlier_checks.engines.remote.scan import CHANGED, Scan, difference, numbers
from outlier_checks.engines.remote.source import Source
from outlier_checks.errors import DataError
from outlier_checks.limits import LARGEST, Cuts
from outlier_checks.table import MAX_REMOTE_OUTLIERS, Column, Flagged
from outlier_checks.units import IntArray

_SPARE_PER_GROUP, _SPARE_CELLS = 4, 100_000
_SMALLEST = float(np.finfo(float).tiny)


class RemoteColumn(Column):
    def __init__(self, source: Source, carry: Mapping[str, Field]) -> None:
        self.name, self.units, self._source, self._carry = source.name, source.units, source, carry
        self._sample = RemoteSample(source)

    @property
    def sample(self) -> RemoteSample:
        return self._sample

    @property
    def missing(self) -> IntArray:
        return self._source.census.missing

    @property
    def infinite(self) -> IntArray:
        return self._source.census.infinite

    def outside(self, cuts: Cuts) -> Flagged:
        census, mark = self._source.census, partial(self._mark, cuts)
        if not ((census.low < cuts.lower) | (census.high > cuts.upper) | (census.infinite > 0)).any():
            carried = pd.DataFrame(columns=list(self._carry)) if self._carry else None
            none = np.empty(0)
            return Flagged(np.zeros_like(census.size), none.astype(np.intp), none, none, None, 0, carried, mark)

        scan = self._source.scan(lower=cuts.lower, upper=cuts.upper, log_scale=np.log(cuts.scale))
        scan = scan.where(_is_outside(scan))
        # Counting apart would read the table again and send a row per group, so a few per group may as well come now.
        spare = min(_SPARE_PER_GROUP * (len(census.size) - 1), _SPARE_CELLS // (1 + len(self._carry)))
        limit = MAX_REMOTE_OUTLIERS + spare
        worst = self._worst(scan, limit)
        if not worst.height:
            raise DataError(CHANGED)
        values = numbers(worst, "value")
        groups = np.zeros(worst.height, np.intp) if scan.group is None else numbers(worst, "group", np.intp)
        counts, below = np.bincount(groups, minlength=len(census.size)), int((values < cuts.lower[groups]).sum())
        if worst.height == limit:
            rows = scan.rows
            low = rows.case([(scan.value < scan.given["lower"], scan.value)], rows.literal(None))
            found = scan.summarise({"value": scan.value, "low": low}, n=("count", "value"), below=("count", "low"))
            counts = np.bincount(found["group"], found["n"], len(counts)).astype(np.intp)
            below = int(found["below"].sum())
        carried = pd.DataFrame({name: worst.array(f"carried{place}") for place, name in enumerate(self._carry)})
        raw = worst.array("raw")
        if self.units.kind != "number" and np.isinf(values).any():
            raw = np.where(np.isinf(values), values.astype(object), np.fromiter(raw, object))
        top = slice(MAX_REMOTE_OUTLIERS)
        listed = carried.iloc[top] if self._carry else None
        return Flagged(counts, groups[top], values[top], raw[top], None, below, listed, mark)

    def _worst(self, scan: Scan, limit: int) -> MemoryTable:
        rows, value, given = scan.rows, scan.value, scan.given
        fence = rows.case([(value < given["lower"], given["lower"])], given["upper"])
        excess = rows.call("abs", difference(rows, value, fence))
        if scan.group is not None:
            # As a logarithm, because the ratio to the group's scale could overflow.
            excess = rows.call("ln", rows.call("greatest", excess, rows.literal(_SMALLEST))) - given["log_scale"]
        severity = rows.case([(rows.call("abs", value) <= rows.literal(LARGEST), excess)], rows.literal(np.inf))
        ranking = {"severity": severity, "value": value} | ({} if scan.group is None else {"group": scan.group})
        carried = {f"carried{place}": name for place, name in enumerate(self._carry)}
        own = {alias: rows.column(name) for alias, name in (carried | {"raw": self._source.name}).items()}
        fields = {alias: self._carry[name] for alias, name in carried.items()} | {"raw": self._source.field}
        chosen = rows.select(ranking | own).largest(limit, list(ranking))
        return collect_with_far_dates(chosen, dict.fromkeys(ranking) | fields)

    def _mark(self, cuts: Cuts, frame: Any, name: str) -> Any:
        original = self._source.relation.wrap(frame)
        scan = self._source.scan(original, lower=cuts.lower, upper=cuts.upper)
        rows = scan.rows
        is_outlier = rows.literal(False)
        if len(cuts.lower):
            is_outlier = rows.call("coalesce", _is_outside(scan), is_outlier)
        return rows.select({own: rows.column(own) for own in original.fields()} | {name: is_outlier}).native


def _is_outside(scan: Scan) -> Expr:
    value = scan.value
    return (value < scan.given["lower"]) | ((value > scan.given["upper"]) & (value <= scan.rows.literal(np.inf)))
