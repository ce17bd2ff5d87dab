"""Round values to mark on an axis, in the column's own units."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from outlier_checks.formatting import digits_to_tell_apart, show
from outlier_checks.units import DAY, Units

_LENGTHS = {"us": 1, "ms": 10**3, "s": 10**6, "m": 60 * 10**6, "h": DAY // 24, "D": DAY, "M": 30 * DAY, "Y": 365 * DAY}
_DECIMAL = (1, 2, 5, 10, 20, 50, 100, 200, 500)
_CLOCK = {"us": _DECIMAL, "ms": _DECIMAL, "s": (1, 2, 5, 15, 30), "m": (1, 2, 5, 15, 30), "h": (1, 2, 3, 6, 12)}
_CALENDAR = {"D": (1, 2, 3, 7, 14), "M": (1, 2, 3, 6), "Y": (*_DECIMAL, 1000, 2000, 5000, 10_000)}
_STEPS = {
    "date": _CALENDAR,
    "datetime": _CLOCK | _CALENDAR,
    "duration": _CLOCK | {"D": tuple(lead * 10**power for power in range(9) for lead in (1, 2, 5))},
}


class Tick(NamedTuple):
    value: float
    label: str


def round_values(units: Units, low: float, high: float, most: int) -> list[Tick]:
    """Evenly spaced ticks between two working values, with at most `most` spaces between them."""
    if not high > low:
        return []
    ticks = (_numbers if units.kind == "number" else _times)(units, low, high, (high - low) / most)
    return [tick for tick in ticks if low <= tick.value <= high]


def _origin(units: Units) -> int:
    return 0 if units.origin is None else int(units.origin[0])


def _numbers(units: Units, low: float, high: float, space: float) -> list[Tick]:
    power = 10 ** math.floor(math.log10(space))
    step = next(lead * power for lead in (1, 2, 5, 10, 20) if lead * power >= space)
    if origin := _origin(units):
        step = math.ceil(step)
        first = -((origin + math.ceil(low)) // -step) * step
        return [Tick(float(tick - origin), show(tick)) for tick in range(first, origin + int(high) + 1, step)]
    values = [float(index * step) for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    digits = max(digits_to_tell_apart(values, 3), len(str(int(max(abs(low), abs(high)) / step))))
    return [
        Tick(value, short_number(value) if step >= 1e6 and digits <= 3 else show(value, digits)) for value in values
    ]


def short_number(value: float) -> str:
    """Such as 5000 or 2.5e7."""
    return show(value, 3) if abs(value) < 1e6 else f"{value:.3g}".replace("e+0", "e").replace("e+", "e")


def _times(units: Units, low: float, high: float, space: float) -> list[Tick]:
    steps = [(unit, count) for unit, counts in _STEPS[units.kind].items() for count in counts]
    unit, count = next(((unit, count) for unit, count in steps if count * _LENGTHS[unit] >= space), steps[-1])
    origin = _origin(units)
    if units.kind == "duration":
        step = count * _LENGTHS[unit]
        indices = range(math.ceil((origin + low) / step), math.floor((origin + high) / step) + 1)
        suffix = {"D": "d", "m": "min", "us": "µs"}.get(unit, unit)
        return [Tick(float(index * step - origin), f"{index * count:,} {suffix}") for index in indices]

    # Ticks are round on the column's own clock. Years count from 1970 in NumPy, and from 0 on a calendar.
    ends = [pd.Timestamp(units.restore(end)).tz_localize(None).to_datetime64() for end in (low, high)]
    first, last = (int(end.astype(f"M8[{unit}]").astype(np.int64)) for end in ends)
    first -= (first + 1970 * (unit == "Y")) % -count
    ticks = []
    for local in np.arange(first, last + 1, count).astype(f"M8[{unit}]"):
        moment = pd.Timestamp(local.astype("M8[us]")).tz_localize(units.zone, False, "shift_forward")
        label = str(local.astype("M8[m]") if unit == "h" else local).replace("T", "\n")
        ticks.append(Tick(float(int(moment.to_datetime64().astype("M8[us]").astype(np.int64)) - origin), label))
    return ticks
