"""Small inputs that other tools get wrong, with the answers worked out by hand. The judged column comes first."""

import datetime as dt
from dataclasses import dataclass, field
from decimal import Decimal
from math import inf, nan

import numpy as np
import pyarrow as pa

import outlier_checks as oc

B = [10.0, 11, 12, 9, 10, 11, 10, 12, 9]
TWENTY = [float(value) for value in range(1, 21)]
BASE = [*TWENTY, 1000.0]
"""Its quartiles are 6 and 16, so the IQR fences are -9 and 31."""
BASE_FENCES = (-9, 31)

RULES = (oc.IQR(), oc.ZScore(), oc.MAD())
TESTS = (oc.Grubbs(), oc.Dixon(), oc.ChiSquare(), oc.ESD())
METHODS = (oc.Auto(), *RULES, oc.Percentile(), *TESTS)
AWKWARD_NAMES = ['say "hi"', "back`tick", "a.b", "100% of %s", ":colon", "Größe in m", "select", "x'); --"]


@dataclass(frozen=True)
class Case:
    """`flagged` holds the outliers' values in ascending order, or is None if nothing can be assessed."""

    name: str
    table: pa.Table
    method: object
    flagged: list | None
    options: dict = field(default_factory=dict)
    missing: int = 0
    fences: tuple | None = None
    pvalue: float | None = None
    unassessed_groups: int = 0
    not_on: tuple = ()
    """Engines that have no such type."""

    @property
    def column(self):
        return self.table.column_names[0]

    @property
    def status(self):
        return "not_assessed" if self.flagged is None else "outliers" if self.flagged else "clean"

    def runs_on(self, engine):
        return engine.removeprefix("ibis_") not in self.not_on and (engine != "numpy" or self.table.num_columns == 1)

    def __str__(self):
        return f"{self.name}-{self.method.name}"


def table(values, dtype=None, **others):
    return pa.table({"x": pa.array(values, dtype), **others})


def each(name, data, methods, flagged, **expected):
    return [Case(name, data, method, flagged, **expected) for method in methods]


def _days(*offsets):
    return [dt.date(2024, 1, 1) + dt.timedelta(days=offset) for offset in offsets]


def _hours(values, zone=None):
    return [dt.datetime(2024, 3, 1, tzinfo=zone) + dt.timedelta(hours=value) for value in values]


def _spans(values):
    return [dt.timedelta(seconds=value) for value in values]


IQR, Z, AUTO = [oc.IQR()], [oc.ZScore()], [oc.Auto()]
BY_G = {"groupby": "g"}
TWO_GROUPS = [*B, 100, *(10 * value for value in B)]
EPOCH = dt.date(1970, 1, 1)

MISSING_AND_INFINITE = [
    *each("base", table(BASE), IQR, [1000], fences=BASE_FENCES),
    *each("null", table([*BASE, None]), RULES, [1000], missing=1),
    *each("nan", table([*BASE, nan]), IQR + Z, [1000], missing=1),
    *each("ten_nans", table(BASE + [nan] * 10), IQR + Z, [1000], missing=10),
    *each("nan_is_no_outlier", table([*TWENTY, nan]), IQR, [], missing=1),
    *each("nan_in_a_test", table([*B, 90, nan]), [oc.Grubbs()], [90], missing=1),
    *each("infinity", table([*B * 9, inf, 1e6]), Z, [1e6, inf]),
    *each("minus_infinity", table([*BASE, -inf]), IQR + Z, [-inf, 1000]),
    *each("ten_infinities", table(BASE + [inf] * 10), IQR + Z, [1000] + [inf] * 10),
    *each("infinity_among_five", table([1, 2, 3, 4, inf]), IQR, [inf]),
    *each("code", table([*BASE, -999, -999]), IQR, [1000], options={"exclude": [-999]}, missing=2, fences=BASE_FENCES),
    *each(
        "float32_code",
        table([*BASE, -999.9], pa.float32()),
        IQR,
        [1000],
        options={"exclude": [-999.9]},
        not_on=("sqlite",),
        missing=1,
    ),
    *each(
        "huge_code",
        table([*range(20), 2**63 - 1, 2**63 - 2]),
        IQR,
        [2**63 - 2],
        options={"exclude": [2**63 - 1]},
        missing=1,
    ),
    *each(
        "date_code",
        table([*_days(*range(20)), dt.date(9999, 12, 31)]),
        IQR,
        [],
        options={"exclude": [dt.date(9999, 12, 31)]},
        missing=1,
    ),
]

TOO_FEW = [
    *each("all_null", table([None] * 5, pa.float64()), METHODS, None, missing=5),
    *each("empty", table([], pa.float64()), METHODS, None),
    *each("empty_groups", table([], pa.float64(), g=pa.array([], pa.string())), METHODS, None, options=BY_G),
    *each("one_value", table([5.0]), METHODS, None),
    *each("three_values", table([1, 2, 1e9]), IQR + Z, None),
    *each("ten_values", table([*B, 1e9]), Z, None),
    *each("ten_values", table([*B, 1e9]), [oc.IQR(), oc.MAD(), oc.Grubbs(), oc.Auto()], [1e9]),
    *each("one_to_nine", table([*TWENTY[:9], 1e9]), IQR, [1e9]),
]

NUMBERS = [
    *each("1e200", table([*TWENTY, 1e200]), IQR + Z, [1e200]),
    *each("1e308", table([*TWENTY, 1e308]), [*RULES, *TESTS, oc.Auto()], [1e308]),
    *each("both_ends_of_float", table([*TWENTY * 2, -1.7e308, 1.7e308, 5e-324]), RULES, [-1.7e308, 1.7e308]),
    *each("tiny", table([value * 1e-300 for value in BASE]), RULES, [1000 * 1e-300]),
    *each("constant_tenth", table([0.1] * 21), METHODS, []),
    *each("constant_float32", table([0.1] * 21, pa.float32()), RULES, []),
    *each("constant_decimal", table([Decimal("19.99")] * 21), RULES, []),
    *each("constant_past_2_53", table([2**53 + 1] * 20), METHODS, []),
    *each(
        "past_2_53",
        table([2**60 + step for step in (*range(20), 100)]),
        IQR,
        [2**60 + 100],
        fences=(2**60 - 10, 2**60 + 30),
    ),
    *each("past_2_53", table([2**60 + step for step in (*range(20), 100)]), Z, [2**60 + 100]),
    *each("both_ends_of_int64", table([*(2**63 - 1 - step for step in range(20)), -(2**63) + 1]), IQR, [-(2**63) + 1]),
    *each("decimal", table([Decimal(int(value)) / 4 for value in BASE]), IQR, [250], fences=(-2.25, 7.75)),
    *each("float32", table(BASE, pa.float32()), IQR + Z, [1000]),
    *each("on_the_fence", table([*TWENTY, 31]), IQR, [], fences=BASE_FENCES),
    *each("two_values", table([0, 1] * 20), [oc.Grubbs()], [], pvalue=1),
    # SQLite 3.40 reads this number's digits as the float next to it.
    *each("hard_to_parse", table([98.3604880659909] * 20 + [1000]), IQR, [1000], fences=(98.3604880659909,) * 2),
    *each("mostly_zero", table([0.0] * 80 + TWENTY), IQR, TWENTY, fences=(0, 0)),
    *each("zero_heavy", table([0] * 16 + [3, 4, 5]), AUTO, []),
    *each("lognormal", table(np.random.default_rng(0).lognormal(size=1000)), AUTO, []),
    *each("upper_side", table([-1000, *BASE]), [oc.IQR(side="upper")], [1000]),
    *each("tenth_and_ninetieth", table(BASE), [oc.Percentile()], [1, 2, 20, 1000], fences=(3, 19)),
]

TIME = [
    *each("dates", table([*_days(*range(20)), EPOCH]), IQR, [EPOCH], fences=tuple(_days(-11, 29))),
    *each("dates", table([*_days(*range(20)), EPOCH]), AUTO + Z, [EPOCH]),
    *each("datetimes", table([*_hours(BASE), None]), IQR, _hours([1000]), missing=1, fences=tuple(_hours(BASE_FENCES))),
    *each(
        "zoned",
        table(_hours(BASE, dt.UTC), pa.timestamp("us", "Europe/Paris")),
        IQR,
        _hours([1000], dt.UTC),
        fences=tuple(_hours(BASE_FENCES, dt.UTC)),
        not_on=("numpy", "sqlite"),
    ),
    *each("durations", table(_spans(BASE)), IQR, _spans([1000]), fences=tuple(_spans(BASE_FENCES)), not_on=("sqlite",)),
]

GROUPS = [
    *each(
        "groups", table(TWO_GROUPS, g=["a"] * 10 + ["b"] * 9), [oc.IQR(), oc.MAD(), oc.Grubbs()], [100], options=BY_G
    ),
    *each("null_key", table(TWO_GROUPS, g=[None] * 10 + [""] * 9), IQR, [100], options=BY_G),
    *each(
        "nan_and_null_keys", table(TWO_GROUPS, g=[None, nan] * 5 + [0.0, -0.0] * 4 + [0.0]), IQR, [100], options=BY_G
    ),
    *each("only_null_keys", table(BASE, g=[None, nan] * 10 + [nan]), IQR, [1000], options=BY_G),
    *each("close_keys", table(TWO_GROUPS, g=[0.3] * 10 + [0.1 + 0.2] * 9), IQR, [100], options=BY_G),
    *each("date_keys", table(TWO_GROUPS, g=_days(*[0] * 10, *[1] * 9)), IQR, [100], options=BY_G),
    *each(
        "two_keys",
        table(TWO_GROUPS * 2, g=[1] * 19 + [None] * 19, h=([True] * 10 + [None] * 9) * 2),
        IQR,
        [100, 100],
        options={"groupby": ["g", "h"]},
    ),
    *each(
        "small_group",
        table([*BASE, 4, 5, None], g=["large"] * 21 + ["small"] * 2 + ["void"]),
        [*RULES, oc.Auto(), oc.ESD()],
        [1000],
        options=BY_G,
        missing=1,
        unassessed_groups=2,
    ),
    *each(
        "one_group_past_2_53",
        table([*(2**60 + step for step in (*range(20), 100)), *range(20), 500], g=[1] * 21 + [2] * 21),
        IQR,
        [500, 2**60 + 100],
        options=BY_G,
    ),
]

NAMES = [
    Case(
        f"name_{place}",
        pa.table({name: TWO_GROUPS, f"{name} key": [name] * 10 + [name.upper() + '\\,{"NULL"}'] * 9}),
        oc.IQR(),
        [100],
        {"groupby": f"{name} key"},
    )
    for place, name in enumerate(AWKWARD_NAMES)
]

CASES = MISSING_AND_INFINITE + TOO_FEW + NUMBERS + TIME + GROUPS + NAMES

REFUSED = {
    "numbers_as_text": (table(["1", "2", "1000"]), "text"),
    "letters": (table(list("abcdefghij")), "text"),
    "booleans": (table([True, False] * 10), "boolean"),
}
"""Tables that must raise, and what the error must call the column."""
