"""A Sample whose requests are queries. One that the extremes already answer costs none."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from outlier_checks.engines.remote.ranking import Pieces, Ranking
from outlier_checks.engines.remote.relation import Expr, Function
from outlier_checks.engines.remote.scan import CHANGED, Scan, bucket, difference
from outlier_checks.engines.remote.source import Source
from outlier_checks.errors import DataError
from outlier_checks.limits import LARGEST
from outlier_checks.sample import Gaps, Moments, Sample
from outlier_checks.units import BoolArray, FloatArray, IntArray

_NEGLIGIBLE = 1e-100
"""A share of the range below which a value counts as 0, so that no square underflows."""
_UNDER_AN_OCTAVE = 1.5
"""Buckets span a factor of exp(1 / 1.5), just under 2, so no gap can hide inside one."""


class RemoteSample(Sample):
    def __init__(self, source: Source) -> None:
        self.name, self.units, self._source = source.name, source.units, source
        self._low, self._high = source.census.low, source.census.high
        self._ranking = Ranking(source.scan, source.census.pieces, self.size)

    @property
    def keys(self) -> pd.DataFrame | None:
        return self._source.keys

    @property
    def size(self) -> IntArray:
        return self._source.census.size

    def order(self, ranks: IntArray) -> FloatArray:
        return self._ranking.at(ranks)

    def moments(self, trim: int = 0) -> Moments:
        cut = np.clip((self.size - 1) // 2, 0, trim)
        tails = self.tails(int(cut.max(initial=0)) + 1)
        low, high = (np.take_along_axis(tail, cut[:, None], 1)[:, 0] for tail in tails)
        if not (low < high).any():
            return Moments(low, low * 0)
        center = np.clip(0, low, high)
        scan, deviation, unit = self._deviations(center, low, high)
        varies = low < high
        n, mean, variance = self._measure(scan, deviation, varies, "avg", "var_pop")
        # Trimmed values that tie with an end of the kept range were read too. Take them out again.
        for end, tail in zip((low, high), tails, strict=True):
            ties = ((tail == end[:, None]) & (np.arange(tail.shape[1]) < cut[:, None])).sum(axis=1)
            left, away = np.maximum(n - ties, 1), end / unit - center / unit - mean
            variance = np.maximum(variance * (n / left) - away * away * (ties * n / left**2), 0)
            n, mean = left, mean - away * ties / left
        return Moments(
            np.where(varies, (center / unit + mean) * unit, low), np.where(varies, np.sqrt(variance) * unit, low * 0)
        )

    def median_distance(self, center: FloatArray) -> FloatArray:
        def distances(**given: NDArray[Any]) -> Scan:
            scan, offset = self._offsets(center, **given)
            return replace(scan, value=scan.rows.call("abs", offset))

        size = np.where(np.isnan(center), 0, self.size)
        reach = np.minimum(np.maximum(abs(self._low - center), abs(self._high - center)), LARGEST)
        pieces = Pieces(np.arange(len(size)), size, np.zeros(len(size)), reach).take(size > 0)
        middle = Ranking(distances, pieces, size, is_tight=False).at((size[:, None] - np.array([1, 0])) // 2)
        return middle[:, 0] / 2 + middle[:, 1] / 2

    def mean_distance(self, center: FloatArray) -> FloatArray:
        low, high = np.minimum(self._low, center), np.maximum(self._high, center)
        if not (low < high).any():
            return low * 0
        scan, deviation, unit = self._deviations(center, low, high)
        _, mean = self._measure(scan, scan.rows.call("abs", deviation), low < high, "avg")
        return np.where(low < high, mean * unit, low * 0)

    def count_below(self, bounds: FloatArray) -> IntArray:
        counts = np.where(bounds > self._high[:, None], self.size[:, None], 0)
        inside = (bounds > self._low[:, None]) & (bounds <= self._high[:, None])
        places = {f"below{place}": place for place in np.flatnonzero(inside.any(axis=0))}
        if places:
            scan = self._source.scan(**{name: np.nan_to_num(bounds[:, place]) for name, place in places.items()})
            rows = scan.rows
            hits = {
                name: rows.case([(scan.value < scan.given[name], scan.value)], rows.literal(None)) for name in places
            }
            found = scan.finite().summarise(hits, (), **{f"n_{name}": ("count", name) for name in places})
            for name, place in places.items():
                counts[:, place] = np.where(inside[:, place], self._per_group(found, f"n_{name}"), counts[:, place])
        return counts

    def gaps(self, center: FloatArray, start: FloatArray, ratio: float) -> Gaps:
        start = np.where(np.maximum(center - self._low, self._high - center) > ratio * start, start, np.inf)
        if np.isinf(start).all():
            return Gaps(np.empty(0, np.intp), np.empty(0), np.empty(0), np.empty(0, np.intp))
        scan, offset = self._offsets(center, start=np.minimum(start, LARGEST))
        rows, zero, near = scan.rows, scan.rows.literal(0.0), scan.given["start"]
        # Values within `start` share one bucket on each side.
        sides = [(scan.value > scan.given["center"], rows.call("greatest", offset, near))]
        offset = rows.case(sides, rows.call("least", offset, zero - near))
        found = scan.where((scan.value != scan.given["center"]) & (near < rows.literal(LARGEST))).summarise(
            {"step": bucket(rows, offset, _UNDER_AN_OCTAVE), "value": scan.value},
            ("step",),
            size=("count", "value"),
            low=("min", "value"),
            high=("max", "value"),
        )
        return _gaps_between(Pieces(*(found[name] for name in Pieces._fields)), center, start, ratio)

    def _offsets(self, center: FloatArray, **given: NDArray[Any]) -> tuple[Scan, Expr]:
        """The finite rows, and value - center."""
        scan = self._source.scan(center=np.nan_to_num(center), **given).finite()
        if (np.fmax(self._high - center, center - self._low) > LARGEST).any():
            return scan, difference(scan.rows, scan.value, scan.given["center"])
        return scan, scan.value - scan.given["center"]

    def _deviations(self, center: FloatArray, low: FloatArray, high: FloatArray) -> tuple[Scan, Expr, FloatArray]:
        """The rows from `low` to `high`, and value - center in a unit that keeps its square within float64."""
        half_range = high / 2 - low / 2
        unit = np.where(half_range > 0, np.ldexp(1.0, np.frexp(half_range)[1] - 1), 1.0)
        given = {"low": low, "high": high, "unit": unit, "tiny": unit * _NEGLIGIBLE}
        given["shift"] = np.where(abs(center) > given["tiny"], center / unit, 0)
        scan = self._source.scan(**{name: np.nan_to_num(array) for name, array in given.items()})
        rows, value, sent = scan.rows, scan.value, scan.given
        scaled = rows.case([(rows.call("abs", value) > sent["tiny"], value / sent["unit"])], rows.literal(0.0))
        kept = (value >= sent["low"]) & (value <= sent["high"]) & (sent["low"] < sent["high"])
        return scan.where(kept), scaled - sent["shift"], unit

    def _measure(self, scan: Scan, value: Expr, expected: BoolArray, *functions: Function) -> list[FloatArray]:
        """Each group's count of `value`, then its `functions`. The `expected` groups are known to have rows."""
        measures = {function: (function, "d") for function in ("count", *functions)}
        found = scan.summarise({"d": value}, (), **measures)
        figures = [self._per_group(found, name) for name in measures]
        if not figures[0][expected].all():
            raise DataError(CHANGED)
        return figures

    def _per_group(self, found: dict[str, NDArray[Any]], name: str) -> FloatArray:
        values = np.zeros(len(self.size))
        values[found["group"]] = found[name]
        return values


def _gaps_between(buckets: Pieces, center: FloatArray, start: FloatArray, ratio: float) -> Gaps:
    is_above = buckets.low > center[buckets.group]
    nearest, furthest = np.where(is_above, [buckets.low, buckets.high], [buckets.high, buckets.low])
    side = 2 * buckets.group + is_above
    outward = np.lexsort((np.where(is_above, nearest, -nearest), side))
    side, group, size, outer = side[outward], buckets.group[outward], buckets.size[outward], nearest[outward]
    inner = np.where(np.diff(side, prepend=-1) == 0, np.roll(furthest[outward], 1), center[group])
    passed = np.cumsum(size)
    beyond = passed[np.searchsorted(side, side, side="right") - 1] - passed + size
    wide = abs(outer - center[group]) > ratio * np.maximum(abs(inner - center[group]), start[group])
    return Gaps(group[wide], inner[wide], outer[wide], beyond[wide])
