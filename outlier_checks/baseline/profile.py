"""What a baseline knows about its columns, and how a batch's groups find theirs."""

import datetime as dt
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from outlier_checks.errors import DataError
from outlier_checks.formatting import plain, scalar
from outlier_checks.sample import Sample
from outlier_checks.units import FloatArray, IntArray, Kind, Units

Key = tuple[Any, ...]
"""A group's `groupby` values as JSON scalars. Python's equality already joins 1, 1.0 and True."""

_HOLDS = {"number": "numbers", "date": "dates", "datetime": "dates", "duration": "durations"}


@dataclass(frozen=True, eq=False)
class Profile:
    """One column. Every array has one entry per key.

    Attributes:
        origin: The whole number that each group's values are counted from; 0 unless float64 would lose digits.
        numbers: Groups x periods x fields, newest last, with NaN before a group's first period. A frozen
            method has one period, of FENCE_FIELDS.
    """

    name: Hashable
    kind: Kind
    keys: tuple[Key, ...]
    origin: NDArray[Any]
    numbers: FloatArray

    def __post_init__(self) -> None:
        self.origin.flags.writeable = self.numbers.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Profile)
            and (self.name, self.kind, self.keys) == (other.name, other.kind, other.keys)
            and np.array_equal(self.origin, other.origin)
            and np.array_equal(self.numbers, other.numbers, equal_nan=True)
        )

    def __hash__(self) -> int:
        return hash((self.name, self.kind, len(self.keys)))

    @property
    def is_dates(self) -> bool:
        return _HOLDS[self.kind] == "dates"

    def find(self, sample: Sample) -> IntArray:
        """Which of these groups each of the sample's is, or -1."""
        if _HOLDS[sample.units.kind] != _HOLDS[self.kind] and self.keys and sample.size.any():
            subject = "the column" if sample.name is None else f"column {sample.name!r}"
            raise DataError(
                f"{subject} holds {_HOLDS[sample.units.kind]}, but the baseline was fitted on {_HOLDS[self.kind]}"
            )
        return np.fromiter(map(self._places.get, plain_keys(sample.keys), repeat(-1)), np.intp)

    def shift(self, units: Units, groups: IntArray) -> FloatArray:
        """What turns these groups' stored values into a sample's working values."""
        if units.origin is None:
            return self.offset[groups]
        return (self.origin[groups] - units.origin).astype(float)

    @cached_property
    def offset(self) -> FloatArray:
        return self.origin.astype(float)

    @cached_property
    def _places(self) -> dict[Key, int]:
        return {key: place for place, key in enumerate(self.keys)}


FENCE_FIELDS = ("lower", "center", "upper")


def origins(units: Units, count: int) -> NDArray[Any]:
    """Each group's origin, as Python integers."""
    return np.zeros(count, object) if units.origin is None else np.array([int(o) for o in units.origin], object)


def plain_keys(keys: pd.DataFrame | None) -> list[Key]:
    """Group keys in one form, whichever engine or dtype they came from."""
    return [()] if keys is None else list(zip(*(_plain_column(column) for _, column in keys.items()), strict=True))


def _plain_column(column: pd.Series) -> list[Any]:
    codes, distinct = pd.factorize(column)
    if distinct.dtype.kind in "iub" or pd.api.types.infer_dtype(distinct) == "string":
        values = distinct.tolist()
    else:
        values = [_plain_key(value) for value in distinct.to_numpy()]
    return np.array([*values, None], object)[codes].tolist()


def _plain_key(value: Any) -> Any:
    value = scalar(value)
    if isinstance(value, dt.datetime):
        moment = pd.Timestamp(value)
        moment = moment if moment.tz is None else moment.tz_convert(None)
        # One engine's date is another's midnight.
        return moment.isoformat().removesuffix("T00:00:00")
    value = str(value) if isinstance(value, tuple) else plain(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
