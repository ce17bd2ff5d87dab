"""Spikes against the neighbouring readings."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from outlier_checks.errors import ParameterError
from outlier_checks.limits import Limits, Scores
from outlier_checks.methods.base import RowMethod, Side
from outlier_checks.methods.mad import MEDIAN_DEVIATION_TO_SD
from outlier_checks.methods.readings import Readings, background_noise, burst_heights, in_order
from outlier_checks.methods.row_settings import SIGNS, other_columns, some_columns
from outlier_checks.parameters import number, one_of, whole_number
from outlier_checks.sample import Rows
from outlier_checks.units import FloatArray, IntArray

_SHORTEST_TREND = 5
"""With fewer readings a spike would set the slope."""
_ABRUPT = 0.5
"""A spike gains, and then loses, at least this share of its height in one move."""
_ABRUPT_END = 0.7
"""The first and last readings have one side only, and must jump this much from their very neighbour."""
_LONE = 2 / 3
"""Past this many median moves from both neighbours, per unit of threshold, a curve does not excuse a reading."""
_SLOPE_GAIN = 0.8
"""A slope is taken out if that shrinks the window's deviation to this share; a zigzag can fake one."""
_BURST = 2.0
"""A window's own deviation is rough, so it counts only from this many times the background noise."""
_CELLS = 1 << 18
_HUGE, _SHRINK = 1e290, 2.0**-64


@dataclass(frozen=True)
class Hampel(RowMethod):
    """Flags readings that jump away from the median of their neighbours, and back.

    Args:
        order_by: The column or columns that put the rows in order, such as a timestamp.
        window: The odd number of readings that each is compared with, itself included.
        threshold: How many robust standard deviations a spike must stand out by.
        side: "lower" flags only dips, and "upper" only peaks.
    """

    name = "hampel"
    order_by: Hashable | Sequence[Hashable]
    window: int = 11
    threshold: float = 6.0
    side: Side = field(default="both", kw_only=True)

    def __post_init__(self) -> None:
        self._store(
            order_by=some_columns("order_by", self.order_by),
            window=whole_number("window", self.window, 3),
            threshold=number("threshold", self.threshold),
        )
        if self.window % 2 == 0:
            raise ParameterError(f"window must be odd, so that a reading is in its middle, not {self.window}")
        one_of("side", self.side, SIGNS)

    @property
    def label(self) -> str:
        return f"Hampel, window={self.window}, threshold={self.threshold:g}"

    def default_columns(self, usable: Sequence[Hashable]) -> Sequence[Hashable]:
        return other_columns("order_by", self.ordering(), usable)

    def inputs(self, column: Hashable) -> tuple[Hashable, ...]:
        return (column,)

    def ordering(self) -> tuple[Hashable, ...]:
        return some_columns("order_by", self.order_by)

    def score(self, rows: Rows) -> Scores:
        width = max(self.window, _SHORTEST_TREND)
        readings, assessed, places = in_order(rows, width)
        limits = Limits.open(
            assessed, f"Hampel needs at least {width} readings", finding="out of line with the neighbouring readings"
        )
        # The extra last entry serves the rows of groups that were not assessed.
        expected, reach = np.full((2, len(readings.values) + 1), np.nan)
        if assessed.any():
            unit = _SHRINK if max(readings.values.max(), -readings.values.min()) > _HUGE else 1.0
            middle, scale = self._standards(readings._replace(values=readings.values * unit), width)
            np.divide(middle, unit, out=expected[:-1])
            np.multiply(scale, self.threshold / unit, out=reach[:-1])
        values, expected, reach = rows.values[:, 0], expected[places], reach[places]
        lower = np.full(len(values), -np.inf) if self.side == "upper" else expected - reach
        upper = np.full(len(values), np.inf) if self.side == "lower" else expected + reach
        score = np.abs(values - expected)
        score /= reach / self.threshold
        return Scores(limits, (values < lower) | (values > upper), np.fmax(score, 0), expected, lower, upper)

    def _standards(self, readings: Readings, width: int) -> tuple[FloatArray, FloatArray]:
        """Each reading's expected value and standard deviation."""
        from scipy.ndimage import median_filter

        expected = median_filter(readings.values, self.window, mode="nearest")
        # Near the ends the rolling median has seen another group, or too few readings.
        steps, is_end = np.arange(width // 2), np.zeros(len(expected), bool)
        is_end[readings.starts[:, None] + steps] = is_end[readings.stops[:, None] - 1 - steps] = True
        expected[is_end] = np.nan
        scale = background_noise(readings, expected)
        suspects = np.flatnonzero(~(abs(readings.values - expected) <= self.threshold * scale))
        for chosen in np.array_split(suspects, len(suspects) * width // _CELLS + 1):
            expected[chosen], scale[chosen] = self._look_closely(readings, chosen, scale[chosen], width)
        if (heights := burst_heights(readings)).any():
            np.maximum(scale, heights.repeat(readings.stops - readings.starts), out=scale, where=readings.values >= 0)
        return expected, scale

    def _look_closely(
        self, readings: Readings, chosen: IntArray, noise: FloatArray, width: int
    ) -> tuple[FloatArray, FloatArray]:
        """The median and deviation of each window, less its slope. At an end the window moves inward."""
        group = np.searchsorted(readings.stops, chosen, side="right")
        first = np.clip(chosen - width // 2, readings.starts[group], readings.stops[group] - width)
        own, offsets = readings.values[chosen], (first - chosen)[:, None] + np.arange(width)
        windows = readings.values[chosen[:, None] + offsets]
        levelled = windows - _median(np.diff(windows))[:, None] * offsets
        windows = np.where((_deviation(levelled) < _SLOPE_GAIN * _deviation(windows))[:, None], levelled, windows)
        expected, local = _median(windows), _deviation(windows)
        height = abs(own - expected)

        # Moves count as positive if they lead out to the reading, or back from it.
        is_before, is_adjacent = offsets[:, 1:] <= 0, (offsets[:, 1:] == 0) | (offsets[:, 1:] == 1)
        moves = np.diff(windows) * np.sign(own - expected)[:, None] * np.where(is_before, 1, -1)
        adjacent = np.where(is_adjacent, moves, np.inf).min(axis=1)
        is_lone = adjacent > _LONE * self.threshold * _median(abs(moves))
        scale = np.where((local > _BURST * noise) & ~is_lone, local, noise)
        scale = np.maximum(scale, readings.precision * abs(expected))

        jump = np.minimum(np.where(is_before, moves, 0).max(axis=1), np.where(is_before, 0, moves).max(axis=1))
        is_abrupt = np.where(is_adjacent.sum(axis=1) == 1, adjacent >= _ABRUPT_END * height, jump >= _ABRUPT * height)
        # What is not abrupt is a swell or a new level, so its fences make room for it.
        return expected, np.where(is_abrupt, scale, np.maximum(scale, 1.01 * height / self.threshold))


def _deviation(windows: FloatArray) -> FloatArray:
    return MEDIAN_DEVIATION_TO_SD * _median(abs(windows - _median(windows)[:, None]))


def _median(windows: FloatArray) -> FloatArray:
    """Of each row. For short rows a sort is several times faster than `np.median`."""
    ordered, width = np.sort(windows, axis=1), windows.shape[1]
    return (ordered[:, (width - 1) // 2] + ordered[:, width // 2]) / 2
