"""A least-squares fit to chosen rows, and how far each row is from it under normal theory."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outlier_checks.units import BoolArray, FloatArray, IntArray

_LEAST_SPREAD = 1e-12
"""Relative to a column's own, a spread below this is taken for rounding noise."""
_LEAST_SHARE = 1e-9


@dataclass(frozen=True, eq=False)
class Cloud:
    """Groups of standardised rows, padded to one length.

    Attributes:
        values: Groups x columns x rows. Each group's `size` real rows come first.
        floor: Groups x columns: noise that every fit assumes, so that none is singular.
        precision: Each column's relative floating-point noise.
        is_regression: Only the last column's residual counts; the others are predictors.
    """

    values: FloatArray
    size: IntArray
    floor: FloatArray
    precision: FloatArray
    is_regression: bool

    @property
    def columns(self) -> int:
        return int(self.values.shape[1])

    @property
    def real(self) -> BoolArray:
        return np.arange(self.values.shape[2]) < self.size[:, None]

    @property
    def majority(self) -> IntArray:
        """The number of rows that gives a trimmed fit its highest breakdown point."""
        return (self.size + self.columns + 1) // 2

    def take(self, groups: IntArray) -> "Cloud":
        if np.array_equal(groups, np.arange(len(self.size))):
            return self
        return replace(self, values=self.values[groups], size=self.size[groups], floor=self.floor[groups])


class Fit(NamedTuple):
    """Per group. `whitening @ (row - mean)` has uncorrelated entries, each with a sum of squares of 1.

    It is lower triangular, so the last entry is the last column's residual on the others.

    Attributes:
        rows: How many were fitted.
        dimensions: How many directions a distance is measured in. Constant and collinear columns add none.
        freedom: Degrees of freedom of the fitted spread.
        is_exact: In some measured direction the fitted rows have no spread.
    """

    rows: IntArray
    mean: FloatArray
    whitening: FloatArray
    dimensions: FloatArray
    freedom: FloatArray
    is_exact: BoolArray

    def whiten(self, cloud: Cloud) -> FloatArray:
        return self.whitening @ (cloud.values - self.mean[:, :, None])

    def measure(self, cloud: Cloud) -> tuple[FloatArray, FloatArray]:
        """Each row's squared distance, as a share of the fitted rows' sum of squares, and its leverage."""
        white, base = self.whiten(cloud), 1 / self.rows[:, None]
        if cloud.is_regression:
            return white[:, -1] ** 2, base + squared_lengths(white[:, :-1])
        return squared_lengths(white), base

    def ratios(self, cloud: Cloud) -> FloatArray:
        """For a row outside the fit: an F statistic times `dimensions / freedom`."""
        distance, leverage = self.measure(cloud)
        return distance / (1 + leverage)

    def critical(self, level: float, fitted: bool = False) -> FloatArray:
        """The ratio that a normal row exceeds with probability `level`, as a column."""
        from scipy.special import betaincinv

        return (1 / betaincinv((self.freedom - fitted) / 2, self.dimensions / 2, level) - 1)[:, None]

    def tail(self, ratio: FloatArray, fitted: BoolArray | bool = False) -> FloatArray:
        """The inverse of `critical`, for one ratio per group."""
        from scipy.special import betainc

        return betainc((self.freedom - fitted) / 2, self.dimensions / 2, 1 / (1 + ratio))

    def allowance(self, leverage: FloatArray, kept: BoolArray, level: float) -> FloatArray:
        """The squared distance at which each row reaches `level`. A fitted row is judged as if it were left out."""
        share = 1 - 1 / (1 + self.critical(level, fitted=True))
        return np.where(kept, share * _own_share(leverage), self.critical(level) * (1 + leverage))


def deleted_ratios(distance: FloatArray, leverage: FloatArray, kept: BoolArray) -> FloatArray:
    """Each row's ratio against a fit that leaves it out."""
    return distance / np.where(kept, np.maximum(_own_share(leverage) - distance, 0), 1 + leverage)


def _own_share(leverage: FloatArray) -> FloatArray:
    return np.maximum(1 - leverage, _LEAST_SHARE)


def fit_rows(cloud: Cloud, kept: BoolArray) -> Fit:
    """By QR, since a covariance matrix would lose half of the digits that a near-exact relation needs."""
    groups, columns, length = cloud.values.shape
    count, weights = np.count_nonzero(kept, axis=1), kept.astype(float)
    mean = np.einsum("gcr,gr->gc", cloud.values, weights) / count[:, None]
    stacked = np.empty((groups, columns, length + columns))
    centred = np.subtract(cloud.values, mean[:, :, None], out=stacked[:, :, :length])
    centred *= weights[:, None]
    extent = np.sqrt(np.einsum("gcr,gcr->gc", centred, centred))
    ridge = np.sqrt(count)[:, None] * (cloud.floor + np.maximum(cloud.precision, _LEAST_SPREAD) * extent)
    stacked[:, :, length:] = ridge[:, :, None] * np.eye(columns)
    whitening = np.linalg.inv(np.linalg.qr(stacked.swapaxes(1, 2), mode="r")).swapaxes(1, 2)

    # The share of each direction's spread that comes from the rows rather than from the floor.
    real = 1 - ((whitening * ridge[:, None]) ** 2).sum(axis=2)
    if cloud.is_regression:
        return Fit(count, mean, whitening, np.ones(groups), count - 1 - real[:, :-1].sum(1).round(), real[:, -1] < 0.5)
    rank = real.sum(axis=1).round()
    return Fit(count, mean, whitening, np.maximum(rank, 1), count - np.maximum(rank, 1), rank < columns)


def squared_lengths(values: FloatArray) -> FloatArray:
    return np.einsum("gcr,gcr->gr", values, values)


def at(values: NDArray[Any], index: IntArray) -> NDArray[Any]:
    """One entry along the last axis for each of the other positions."""
    return np.take_along_axis(values, index[..., None], axis=-1)[..., 0]


def lowest(keys: FloatArray, among: BoolArray, count: IntArray) -> BoolArray:
    """Each group's `count` rows with the smallest keys, and any tied with them."""
    keys = np.where(among, keys, np.inf)
    return among & (keys <= at(np.sort(keys, axis=1), count - 1)[:, None])
