"""Writing new values into a copy of a column, widening its type only where they need it."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from outlier_checks.units import DAY, EXACT_LIMIT, FloatArray, IntArray, Units

_TICK = {"D": DAY, "s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1.0}


@dataclass(frozen=True, eq=False)
class Change:
    """Rows of one column and their working values before and after. `new` is None to make them missing.

    Attributes:
        is_limit: The new values are fences, so any rounding must go away from the old ones, to stay inside.
    """

    positions: IntArray
    groups: IntArray
    old: FloatArray
    new: FloatArray | None
    units: Units
    is_limit: bool

    def fits(self, dtype: Any) -> bool:
        """Whether a NumPy integer type can hold the new values. Huge integers are rounded rather than widened."""
        if self.new is None or self.units.origin is not None:
            return True
        span = np.iinfo(dtype)
        return bool(((self.new % 1 == 0) & (span.min <= self.new) & (self.new <= span.max)).all())

    def sources(self, height: int) -> IntArray:
        """Where each row's value is once the new ones are appended. Gathering works on more types than scattering."""
        sources = np.arange(height)
        sources[self.positions] = height + np.arange(len(self.positions))
        return sources

    def floats(self, dtype: Any) -> Any:
        assert self.new is not None
        exact = self.new + (0 if self.units.origin is None else self.units.origin[self.groups].astype(float))
        rounded = exact.astype(dtype)
        outside = self.is_limit & (np.sign(rounded - exact) * np.sign(self.old - self.new) > 0)
        return np.where(
            outside, np.nextafter(rounded, np.where(self.old > self.new, -np.inf, np.inf).astype(dtype)), rounded
        )

    def scalars(self, step: float | None = None) -> list[Any]:
        """The new values as Python or pandas objects, in whole multiples of `step` working units."""
        if self.new is None:
            return [None] * len(self.positions)
        values = self.new
        if step is not None or self.units.origin is not None:
            steps = (values / (step or 1)).round(6)  # a tenth or a thousandth is not exact in binary
            inward = np.where(self.old > values, np.floor(steps), np.ceil(steps))
            values = (inward if self.is_limit else np.round(steps)) * (step or 1)
        restored = self.units.restore_all(values, self.groups)
        return list(restored.tolist())

    def times(self, unit: str) -> list[Any]:
        if unit == "ns" and self.units.origin is not None:
            return self.scalars(1e-3)
        return self.scalars(_TICK["D" if self.units.kind == "date" else unit])

    def decimals(self, scale: int) -> list[Decimal | None]:
        values = self.scalars(10.0**-scale if self.units.origin is None else None)
        return [
            None if value is None else Decimal(value if isinstance(value, int) else f"{value:.{scale}f}")
            for value in values
        ]


def changed(array: Any, change: Change) -> Any:
    """A NumPy or pandas array with the change made."""
    dtype, positions = array.dtype, change.positions
    if isinstance(dtype, pd.ArrowDtype):
        from outlier_checks.engines.memory.arrow_table import changed_arrow

        return pd.arrays.ArrowExtensionArray(changed_arrow(array.__arrow_array__(), change))
    if isinstance(dtype, pd.SparseDtype) or (isinstance(dtype, pd.CategoricalDtype) and change.new is not None):
        return changed(np.asarray(array), change)
    is_numpy = isinstance(dtype, np.dtype)
    plain = getattr(dtype, "numpy_dtype", dtype)
    if dtype.kind in "iu" and change.new is None and is_numpy:
        # Floats would cost the other values their last digits.
        array = pd.array(array) if max(int(array.max()), -int(array.min())) > EXACT_LIMIT else array.astype(float)
    elif dtype.kind in "iu" and not change.fits(plain):
        array, plain = array.astype(float if is_numpy else "Float64"), np.dtype(float)
    else:
        array = array.copy()

    if array.dtype.kind in "mM":
        unit = np.datetime_data(dtype)[0] if is_numpy else dtype.unit
        times = change.times(unit if unit in _TICK else "D")
        # NumPy would cut a Timestamp to microseconds.
        exact = [time.to_numpy() if hasattr(time, "to_numpy") else time for time in times]
        array[positions] = exact if is_numpy else pd.array(times, dtype)
    elif change.new is None:
        array[positions] = np.nan if array.dtype.kind == "f" else None
    elif array.dtype.kind == "f":
        array[positions] = change.floats(plain)
    elif array.dtype.kind == "O":
        array[positions] = [_like(old, new) for old, new in zip(array[positions], _objects(change), strict=True)]
    else:
        array[positions] = np.array(change.scalars(1), plain)
    return array


def _objects(change: Change) -> list[Any]:
    return change.scalars() if change.units.kind == "number" else change.times("us")


def _like(old: Any, new: Any) -> Any:
    """`new` as the same kind of Python object as `old`, where that loses nothing."""
    if isinstance(old, Decimal):
        return Decimal(repr(new))
    if isinstance(old, int | np.integer) and math.isfinite(new) and new % 1 == 0:
        return int(new)
    return new
