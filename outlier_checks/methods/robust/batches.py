"""From a table's rows to standardised clouds of groups of similar size."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from outlier_checks.methods.robust.fit import Cloud, at
from outlier_checks.units import BoolArray, FloatArray, IntArray

FARTHEST = 1e100
"""Standardised values are clipped here, so that their squares stay finite."""
_WIDEST_STEP = 2
_BATCH_CELLS = 100_000
_SIZE_STEP = 1.25
"""The largest group of a batch is at most this many times the smallest."""


class Batch(NamedTuple):
    """A value is `center + 2 * scale * standardised`.

    Attributes:
        rows: Groups x length: where each of the cloud's rows came from, or -1 for padding.
        step: Groups x columns: the smallest standardised gap between two values, or 0 if it is no step of rounding.
    """

    groups: IntArray
    rows: IntArray
    cloud: Cloud
    center: FloatArray
    scale: FloatArray
    step: FloatArray


class Source(NamedTuple):
    """
    Attributes:
        values: Columns x rows. A row with a NaN is scored as far as it can be, but never fitted.
        precision: Each column's relative floating-point noise.
        noise: Each column's absolute noise, on top of that.
    """

    values: FloatArray
    groups: IntArray
    size: IntArray
    precision: FloatArray
    noise: FloatArray
    is_regression: bool


def batches(source: Source, wanted: BoolArray) -> Iterator[Batch]:
    size = source.size
    by_group, first = np.argsort(source.groups, kind="stable"), np.cumsum(size) - size
    classes = np.where(wanted, np.log(size) // np.log(_SIZE_STEP), -1)
    for size_class in np.unique(classes[wanted]):
        members = np.flatnonzero(classes == size_class)
        steps = np.arange(size[members].max())
        count = max(_BATCH_CELLS // (len(steps) * len(source.values)), 1)
        for groups in np.split(members, range(count, len(members), count)):
            rows = by_group.take(first[groups, None] + steps, mode="clip")
            yield _standardise(source, groups, np.where(steps < size[groups, None], rows, -1))


def _standardise(source: Source, groups: IntArray, rows: IntArray) -> Batch:
    # In halves, so that no difference overflows.
    values = source.values.take(rows, axis=1).swapaxes(0, 1) / 2
    usable = (rows >= 0) & ~np.isnan(values).any(axis=1)
    size = np.count_nonzero(usable, axis=1)
    ordered = np.sort(np.where(usable[:, None], values, np.nan), axis=2)
    center = at(ordered, size[:, None] // 2)
    deviations = np.sort(abs(ordered - center[:, :, None]), axis=2)
    # The median of the deviations that are not 0, so that only a constant column has none.
    ties = np.count_nonzero(deviations == 0, axis=2)
    scale = at(deviations, (ties + size[:, None] - 1) // 2)
    scale = np.where(scale > 0, scale, 1.0)
    floor = np.minimum((source.precision * abs(center) + source.noise) / scale + source.precision, 1 / source.precision)
    gaps = np.diff(ordered, axis=2) / scale[:, :, None]
    step = np.where(gaps > 4 * floor[:, :, None], gaps, np.inf).min(axis=2)

    values -= center[:, :, None]
    values /= scale[:, :, None]
    np.clip(values, -FARTHEST, FARTHEST, out=values)
    # An order that depends on the values alone. Irrational weights keep different rows from tying,
    # and arcsinh keeps one huge value from swallowing the others.
    keys = np.einsum("gcr,c->gr", np.arcsinh(values), np.exp(np.arange(values.shape[1]) / values.shape[1]))
    order = np.argsort(np.where(usable, keys, np.inf), axis=1)
    values = np.take_along_axis(values, order[:, None], axis=2)
    values[np.isnan(values)] = 0
    cloud = Cloud(np.ascontiguousarray(values), size, floor, source.precision, source.is_regression)
    rows = np.take_along_axis(rows, order, axis=1)
    return Batch(groups, rows, cloud, 2 * center, scale, np.where(step <= _WIDEST_STEP, step, 0))
