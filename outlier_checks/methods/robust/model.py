"""What Regression and Mahalanobis share: the log scale, one alpha for all rows, and the verdict on each row."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from outlier_checks.formatting import counted, show
from outlier_checks.limits import Limits
from outlier_checks.methods.precision import relative_noise
from outlier_checks.methods.robust.batches import FARTHEST, Batch, Source, batches
from outlier_checks.methods.robust.fit import Cloud, Fit, deleted_ratios, fit_rows
from outlier_checks.methods.robust.growth import NEAR, grow
from outlier_checks.methods.robust.search import SAMPLE, find_bulk
from outlier_checks.sample import Rows
from outlier_checks.units import BoolArray, FloatArray, IntArray

_SEARCH_ROWS = 30_000
"""Random starts times the rows searched, between these bounds on the starts."""
_FEWEST_STARTS, _MOST_STARTS = 3, 50
_REFITS = 5
_ROUNDED_ROWS, _ROUNDED_SHARE = 3, 0.02
"""This many rows one step off an exact relation show that the values are rounded."""

_MANY_ROWS, _MANY_SHARE = 10, 0.05
_MANY = "If these rows are right, the data is skewed or mixes kinds of row: see log=True and groupby."
_EXACT = "Most rows obey an exact relation, such as a constant or a sum, so any row that breaks it is flagged."


@dataclass(frozen=True)
class Design:
    """
    Attributes:
        side: For a regression of the first column on the others: 1 or -1 to watch one side, or else 0.
    """

    alpha: float
    log: bool
    is_regression: bool
    side: int = 0


class _Settled(NamedTuple):
    """A fit to the `kept` rows, with every row's measures against it."""

    cloud: Cloud
    kept: BoolArray
    fit: Fit
    distance: FloatArray
    leverage: FloatArray
    allowance: FloatArray


class Model:
    """The robust fit of every group, and each row's standing against it.

    Attributes:
        score: Each row's distance from the fit in standard deviations; infinite if it has no logarithm.
        expected: For a regression, on the fitted scale, as is the `reach` of its fences.
        cutoff: Per group, the sum of squares of a whitened row beyond which it is flagged.
    """

    def __init__(self, rows: Rows, design: Design) -> None:
        self.rows, self.design = rows, design
        count, columns = rows.values.shape
        # A point in time has no natural zero, so it has no logarithm either.
        self.logged = [design.log and units.kind in ("number", "duration") for units in rows.units]
        self.values = np.stack([self._fitted_scale(column) for column in range(columns)])
        self._no_log = np.logical_or.reduce(np.isnan(self.values))
        usable = rows.size - np.bincount(rows.groups[self._no_log], minlength=len(rows.size))
        self._needed = 2 * columns + 3
        self.assessed = usable >= self._needed
        self._tests = max(int(usable[self.assessed].sum()), 1) / (2 if design.side else 1)
        self._level = design.alpha / self._tests

        self.flagged, self.score = np.zeros(count, bool), np.zeros(count)
        self.expected, self.reach = np.full((2, count if design.is_regression else 0), np.nan)
        self.statistic, self.pvalue, self.cutoff = np.full((3, len(usable)), np.nan)
        self.center, self.scale = np.full((2, len(usable), columns), np.nan)
        self.whitening = np.full((len(usable), columns, columns), np.nan)
        self._is_exact = np.zeros(len(usable), bool)

        starts = _SEARCH_ROWS // max(int(np.minimum(usable, SAMPLE)[self.assessed].sum()), 1)
        for batch in batches(self._source(), self.assessed):
            kept = find_bulk(batch.cloud, self._level, min(max(starts, _FEWEST_STARTS), _MOST_STARTS))
            self._judge(batch, self._allow_rounding(batch, self._settle(batch.cloud, kept)))
        self.flagged[self._no_log], self.score[self._no_log] = True, np.inf
        self.pvalue[self.assessed & (usable < rows.size)] = 0

    def limits(self, title: str, finding: str) -> Limits:
        outliers = np.bincount(self.rows.groups[self.flagged & ~self._no_log], minlength=len(self.assessed))
        is_many = outliers >= np.maximum(_MANY_ROWS, _MANY_SHARE * self.rows.size)
        return Limits.open(
            self.assessed,
            f"{title} with {counted(len(self.values), 'column')} needs at least {self._needed} complete rows",
            finding=finding,
            figures={"statistic": self.statistic, "pvalue": self.pvalue},
            notes={_EXACT: self._is_exact, _MANY: is_many & ~self._is_exact},
        )

    def working(self, column: int, values: FloatArray, groups: IntArray) -> FloatArray:
        """From the fitted scale back to working values."""
        return np.exp(values) - self._offset(column, groups) if self.logged[column] else values

    def shown(self, column: int, value: float, row: int, digits: int = 6) -> str:
        """A working value of a column, for a message."""
        restored = self.rows.units[column].restore(value, self.rows.groups[row])
        return "out of range" if restored is None else show(restored, digits)

    def reading(self, column: int, row: int) -> str:
        return f"{show(self.rows.names[column])} is {self.shown(column, self.rows.values[row, column], row)}"

    def without_logarithm(self, row: int) -> str | None:
        if not self._no_log[row]:
            return None
        return f"{self.reading(int(np.isnan(self.values[:, row]).argmax()), row)}, but log=True needs positive values"

    def _offset(self, column: int, groups: IntArray) -> FloatArray | float:
        offset = self.rows.units[column].offset
        return offset[groups] if isinstance(offset, np.ndarray) else offset

    def _fitted_scale(self, column: int) -> FloatArray:
        values = self.rows.values[:, column]
        if not self.logged[column]:
            return values
        values = values + self._offset(column, self.rows.groups)
        return np.where(values > 0, np.log(values), np.nan)

    def _source(self) -> Source:
        """A regression's columns go in backwards, since a Cloud has the response last."""
        order = slice(None, None, -1 if self.design.is_regression else 1)
        precision = np.array([relative_noise(column) for column in self.rows.values.T])
        noise = precision * self.logged
        rows = self.rows
        return Source(
            self.values[order], rows.groups, rows.size, precision[order], noise[order], self.design.is_regression
        )

    def _settle(self, cloud: Cloud, kept: BoolArray) -> _Settled:
        for refits_left in reversed(range(_REFITS)):
            fit = fit_rows(cloud, kept)
            distance, leverage = fit.measure(cloud)
            allowance = fit.allowance(leverage, kept, self._level)
            # An outlier that is still in the fit distorts the expected values, and may hide another.
            leaving = kept & (distance > allowance)
            leaving &= (fit.rows - leaving.sum(axis=1) >= cloud.columns + 2)[:, None]
            if not (refits_left and leaving.any()):
                break
            kept = kept & ~leaving
        return _Settled(cloud, kept, fit, distance, leverage, allowance)

    def _allow_rounding(self, batch: Batch, settled: _Settled) -> _Settled:
        """Coarse values obey exact relations by accident. Where they do, half a step counts as noise."""
        cloud, kept, outside = batch.cloud, settled.kept.copy(), batch.cloud.real & ~settled.kept
        needed = np.maximum(_ROUNDED_ROWS, _ROUNDED_SHARE * cloud.size)
        if not (outside.sum(axis=1) >= needed).any():
            return settled
        measured = np.arange(cloud.columns) >= (cloud.columns - 1) * cloud.is_regression
        # In a column that is constant but for a wild value, the only gap is no step.
        moving = ((abs(cloud.values) > cloud.floor[:, :, None]) & cloud.real[:, None]).sum(axis=2)
        coarse = replace(cloud, floor=cloud.floor + measured * (moving >= needed[:, None]) * batch.step / 2)
        fit = fit_rows(coarse, kept)
        explained = (outside & (fit.ratios(coarse) <= fit.critical(NEAR))).sum(axis=1)
        # Exact to within half a step is enough, since one row with high leverage can tilt an exact fit.
        rounded = np.flatnonzero((settled.fit.is_exact | fit.is_exact) & (explained >= needed))
        if not len(rounded):
            return settled
        kept[rounded] = grow(coarse.take(rounded), kept[rounded], self._level)
        floor = cloud.floor.copy()
        floor[rounded] = coarse.floor[rounded]
        return self._settle(replace(cloud, floor=floor), kept)

    def _judge(self, batch: Batch, settled: _Settled) -> None:
        cloud, kept, fit, distance, leverage, allowance = settled
        groups, present, watched = batch.groups, batch.rows >= 0, cloud.real
        rows = batch.rows[present]
        if cloud.is_regression:
            watched &= self._predict(batch, fit, allowance) * self.design.side >= 0
        ratios = np.where(watched, deleted_ratios(distance, leverage, kept), 0)
        score = np.sqrt(ratios * (fit.freedom[:, None] - kept))
        self.flagged[rows], self.score[rows] = (watched & (distance > allowance))[present], score[present]
        tails = [fit.tail(np.where(kept == fitted, ratios, 0).max(axis=1), fitted) for fitted in (False, True)]
        self.pvalue[groups] = np.minimum(np.minimum(*tails) * self._tests, 1)
        self.statistic[groups] = score.max(axis=1)
        self._is_exact[groups] = fit.is_exact & (cloud.floor == batch.cloud.floor).all(axis=1)
        self.center[groups], self.scale[groups] = batch.center + batch.scale * fit.mean * 2, batch.scale
        self.whitening[groups], self.cutoff[groups] = fit.whitening, fit.critical(self._level)[:, 0]

    def _predict(self, batch: Batch, fit: Fit, allowance: FloatArray) -> FloatArray:
        """Record each row's expected value and the reach of its fences. Returns the residuals."""
        values, present = batch.cloud.values, batch.rows >= 0
        weight, scale = fit.whitening[:, -1, -1:], batch.scale[:, -1:]
        slopes = -fit.whitening[:, -1, :-1] / weight
        expected = fit.mean[:, -1:] + np.einsum("gc,gcr->gr", slopes, values[:, :-1] - fit.mean[:, :-1, None])
        present &= (abs(values[:, :-1]) < FARTHEST).all(axis=1)  # a clipped predictor gives a false prediction
        rows = batch.rows[present]
        self.expected[rows] = (2 * (batch.center[:, -1:] / 2 + scale * expected))[present]
        self.reach[rows] = (np.sqrt(allowance) / abs(weight) * scale * 2)[present]
        return values[:, -1] - expected
