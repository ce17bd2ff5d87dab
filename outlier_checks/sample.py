"""What a method may ask about the data. Engines answer; methods never see a dataframe."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from outlier_checks.units import FloatArray, IntArray, Units


class Moments(NamedTuple):
    """Per group, with no overflow. A constant group has its exact value as `mean` and an `sd` of 0."""

    mean: FloatArray
    sd: FloatArray
    """The population form: divided by n."""


class Gaps(NamedTuple):
    """Empty stretches in the sorted values, one entry per stretch, in no set order."""

    group: IntArray
    inner: FloatArray
    """The last value before the stretch, walking outward; the centre itself if that side has none."""
    outer: FloatArray
    """The first value after it."""
    beyond: IntArray
    """How many values lie at `outer` or further out."""


class Sample(ABC):
    """The finite working values of one column, in groups. Ungrouped data is one group.

    Arguments and answers have one row per group. A group without values gets NaN, and no gaps.
    Each request may cost a pass over the data or a query, so ask for everything of one kind at once.
    """

    name: Hashable
    units: Units

    @property
    @abstractmethod
    def keys(self) -> pd.DataFrame | None:
        """One row per group with its `groupby` values, sorted, nulls last. None when ungrouped."""

    @property
    @abstractmethod
    def size(self) -> IntArray:
        """The number of values. Free after another request, so read it last."""

    @abstractmethod
    def order(self, ranks: IntArray) -> FloatArray:
        """The values at `ranks` (groups x k), counted from 0 and clipped to each group's size."""

    @abstractmethod
    def moments(self, trim: int = 0) -> Moments:
        """Mean and spread, leaving out `min(trim, (size - 1) // 2)` values at each end."""

    @abstractmethod
    def median_distance(self, center: FloatArray) -> FloatArray:
        """The median of |value - center|."""

    @abstractmethod
    def mean_distance(self, center: FloatArray) -> FloatArray:
        """The mean of |value - center|."""

    @abstractmethod
    def count_below(self, bounds: FloatArray) -> IntArray:
        """How many values are strictly below each of `bounds` (groups x k)."""

    @abstractmethod
    def gaps(self, center: FloatArray, start: FloatArray, ratio: float) -> Gaps:
        """Neighbours on one side of `center` with |outer - center| > ratio * max(|inner - center|, start).

        `ratio` is at least 2, which bounds the answer. A group whose `start` is NaN or infinite is skipped.
        """

    def quantiles(self, *fractions: float) -> FloatArray:
        """Exact linear quantiles (groups x fractions), equal to NumPy's to the last bit."""
        position = (self.size[:, None] - 1) * np.array(fractions)
        below = np.floor(position)
        values = self.order(np.concatenate([below, np.ceil(position)], axis=1).astype(np.intp))
        return interpolate(values[:, : len(fractions)], values[:, len(fractions) :], position - below)

    def tails(self, count: int) -> tuple[FloatArray, FloatArray]:
        """The `count` smallest and largest values (groups x count), each from the outside in."""
        steps = np.arange(count)
        last = self.size[:, None] - 1
        values = self.order(np.concatenate([np.minimum(steps, last), last - steps], axis=1))
        return values[:, :count], values[:, count:]


def interpolate(low: FloatArray, high: FloatArray, weight: FloatArray | float) -> FloatArray:
    """NumPy's linear interpolation, on halves so that the step cannot overflow."""
    half_step = high / 2 - low / 2
    return np.where(weight < 0.5, low + half_step * (2 * weight), high - half_step * (2 * (1 - weight)))


@dataclass(frozen=True)
class Rows:
    """Complete, finite rows for a method that scores rows, in the order of the table.

    Attributes:
        values: Working values (rows x columns), in the order of `names`.
        order: Whole numbers that sort as the method's `order_by` columns do.
        groups: Each row's group, from 0.
        size: The number of rows in each group.
    """

    names: tuple[Hashable, ...]
    units: tuple[Units, ...]
    values: FloatArray
    order: IntArray | None
    groups: IntArray
    size: IntArray
