"""The link between a column's own units and the float64 "working values" that methods see."""

import datetime as dt
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from outlier_checks.parameters import Code

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]
BoolArray = NDArray[np.bool_]

Kind = Literal["number", "date", "datetime", "duration"]

EXACT_LIMIT = 2**52
"""Past this level float64 cannot tell a whole number from its neighbours' midpoints, so an origin is needed."""
DAY = 86_400_000_000

_EPOCH = dt.date(1970, 1, 1)
_CALENDAR = (dt.date(1, 1, 2) - _EPOCH).days * DAY, (dt.date(9999, 12, 30) - _EPOCH).days * DAY
_NANOSECOND_RANGE = 2**63 - 1


@dataclass(frozen=True, eq=False)
class Units:
    """A working value is the column's value less its group's origin. Time counts in microseconds since 1970 UTC.

    Attributes:
        kind: What the column holds.
        zone: The time zone of a datetime column, if it has one.
        origin: One whole number per group, near its values, where float64 alone would lose digits.
    """

    kind: Kind = "number"
    zone: Any = None
    origin: NDArray[Any] | None = None

    @property
    def offset(self) -> FloatArray | float:
        """What to add to working values to get their approximate size, for a sign or a ratio."""
        return 0.0 if self.origin is None else self.origin.astype(float)

    def restore(self, value: float, group: int = 0, rounding: Callable[[float], int] = round) -> Any:
        """A working value in the column's own units, or None if it is not finite."""
        if not math.isfinite(value):
            return None
        origin = 0 if self.origin is None else int(self.origin[group])
        if self.kind == "number":
            return origin + rounding(value) if origin and abs(value) < 2**63 else float(origin + value)
        value = min(max(value, _CALENDAR[0] - origin), _CALENDAR[1] - origin)
        if self.kind == "date":
            return _EPOCH + dt.timedelta(days=rounding(value / DAY))
        ticks, unit = origin * 1000 + rounding(round(value * 1000, 6)), "ns"
        if self.origin is None or abs(ticks) >= _NANOSECOND_RANGE:
            ticks, unit = origin + rounding(value), "us"
        if self.kind == "duration":
            return pd.Timedelta(np.array(ticks, f"m8[{unit}]")[()])
        moment = pd.Timestamp(np.array(ticks, f"M8[{unit}]")[()])
        return moment if self.zone is None else moment.tz_localize("UTC").tz_convert(self.zone)

    def restore_all(self, values: FloatArray, groups: IntArray, rounding: Callable[[float], int] = round) -> Any:
        """`restore` for many values, as something that pandas takes for a column."""
        if self.kind == "number" and self.origin is None:
            return np.where(np.isfinite(values), values, np.nan)
        pairs = np.column_stack([values, np.zeros(len(values)) if self.origin is None else groups])
        distinct, inverse = np.unique(pairs.view(complex).ravel(), return_inverse=True, equal_nan=False)
        restored = [self.restore(pair.real, int(pair.imag), rounding) for pair in distinct.tolist()]
        return pd.Series(restored, dtype=object if self.kind == "number" else None).array.take(inverse)

    def codes(self, exclude: Iterable[Code]) -> list[Any]:
        """The excluded codes that can occur in such a column: numbers, Timestamps or Timedeltas."""
        if self.kind == "number":
            return [code for code in exclude if not isinstance(code, str)]
        texts = [code for code in exclude if isinstance(code, str)]
        if self.kind == "duration":
            return [pd.Timedelta(text) for text in texts if text.startswith("P")]
        moments = [pd.Timestamp(text) for text in texts if not text.startswith("P")]
        return [moment if moment.tz else moment.tz_localize(self.zone) for moment in moments]
