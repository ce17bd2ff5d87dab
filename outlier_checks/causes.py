"""Naming the likely cause of a failure, where the evidence is plain. It never reads the column again."""

import datetime as dt
import math
import re
from typing import Any, NamedTuple

import numpy as np

from outlier_checks.findings import Findings
from outlier_checks.formatting import plain, scalar, show
from outlier_checks.units import DAY, FloatArray, IntArray

_WORST_READ = 5
_SAMPLED = 1_000
_NEAR = 2.0
"""A value within this factor of a level is "about" that level."""
_NEAR_TENFOLD = 1.5
"""Closer, since five times the usual level is common enough without a slipped digit."""
_LARGEST_POWER = 9
_MEAN_CENTRED = ("zscore", "grubbs", "chi_square")

_NINES = re.compile(r"9{2,}|9{3,}\.9|-9+(\.9+)?|-1")
_INTEGER_LIMITS = {limit for bits in (16, 32, 64) for limit in (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1, 2**bits - 1)}
_PLACEHOLDER_DAYS = {
    (1, 1, 1),
    (1753, 1, 1),
    (1899, 12, 30),
    (1899, 12, 31),
    (1900, 1, 1),
    (2099, 12, 31),
    (2999, 12, 31),
}


class _Measured(NamedTuple):
    """Outliers, each with its group's usual level and fences, all measured from the column's true zero."""

    value: FloatArray
    level: FloatArray
    lower: FloatArray
    upper: FloatArray

    @classmethod
    def at(cls, findings: Findings, center: FloatArray, indices: IntArray) -> "_Measured":
        groups, limits, units = findings.flagged.groups[indices], findings.limits, findings.column.units
        parts = findings.flagged.values[indices], center[groups], limits.lower[groups], limits.upper[groups]
        return cls(*(parts if units.origin is None else (part + units.origin[groups].astype(float) for part in parts)))

    @property
    def fence(self) -> FloatArray:
        return np.where(self.value > self.level, self.upper, self.lower)

    def would_pass(self, values: FloatArray) -> bool:
        """Whether nearly all of the outliers would be inside their fences with these values instead."""
        return bool(np.count_nonzero((self.lower <= values) & (values <= self.upper)) >= 0.8 * len(values))


def likely_cause(findings: Findings) -> str | None:
    """One sentence, or None."""
    limits, flagged = findings.limits, findings.flagged
    is_explained = "level_factor" in limits.figures or (limits.finding and not findings.method.is_test)
    if limits.center is None or findings.scored is not None or is_explained:
        return None
    finite = [index for index in findings.worst(_WORST_READ) if math.isfinite(flagged.values[index])]
    if not finite:
        return None
    raw, kind = scalar(flagged.raw[finite[0]]), findings.column.units.kind
    with np.errstate(all="ignore"):
        center = _mean_of_rest(findings, limits.center) if findings.method.name in _MEAN_CENTRED else limits.center
        worst = _Measured.at(findings, center, np.array(finite[:1]))
        if kind in ("date", "datetime"):
            return _false_date(raw, worst)
        code = _missing_code(raw, worst) if kind == "number" else None
        return code or _flipped_sign(raw, worst) or _other_scale(findings, center, raw, worst)


def _mean_of_rest(findings: Findings, mean: FloatArray) -> FloatArray:
    """The outliers drag a mean towards themselves, so take them out again."""
    flagged = findings.flagged
    pulls = np.nan_to_num(flagged.values - mean[flagged.groups], posinf=0, neginf=0)
    return mean - np.bincount(flagged.groups, pulls, len(mean)) / (findings.size - flagged.counts)


def _false_date(raw: Any, worst: _Measured) -> str | None:
    value, level = worst.value[0], worst.level[0]
    if not isinstance(raw, dt.date) or abs(value - level) < 365 * DAY:
        return None
    if abs(value) < DAY:
        return f"{show(raw)} is what a zero timestamp becomes, so the time may be missing. {_advice(repr(plain(raw)))}"
    if 1 / _NEAR < 1000 * value / level < _NEAR:
        return f"{show(raw)} looks like a timestamp read in too small a unit, such as seconds as milliseconds."
    if raw.year == 9999 or (raw.year, raw.month, raw.day) in _PLACEHOLDER_DAYS:
        return f"{show(raw)} looks like a placeholder date. {_advice(repr(plain(raw)))}"
    return None


def _missing_code(raw: Any, worst: _Measured) -> str | None:
    value, level, fence = worst.value[0], worst.level[0], worst.fence[0]
    text = str(plain(raw)).removesuffix(".0")
    is_code = _NINES.fullmatch(text) or raw in _INTEGER_LIMITS or raw == 0
    # 999 just past a fence at 950 is an ordinary number.
    is_remote = abs(value - level) > _NEAR * abs(fence - level) > 0
    is_out_of_scale = abs(value) >= 999 and (value / level < 0 or value / level > _NEAR**3)
    # A short code such as -99 may as well be a flipped 99.
    if is_code and (is_out_of_scale or (is_remote and not _flipped_sign(raw, worst))):
        return f"{text} looks like a missing-value code. {_advice(text)}"
    return None


def _advice(code: str) -> str:
    return f"If it is meant that way, add {code} to the exclude option."


def _flipped_sign(raw: Any, worst: _Measured) -> str | None:
    if _NEAR**-2 < -worst.value[0] / worst.level[0] < _NEAR**2 and worst.would_pass(-worst.value):
        return f"{show(raw)} would be ordinary with the opposite sign: the sign may be flipped."
    return None


def _other_scale(findings: Findings, center: FloatArray, raw: Any, worst: _Measured) -> str | None:
    listed, count = len(findings.flagged.values), int(findings.flagged.counts.sum())
    if count <= _WORST_READ:
        factor = _power_of_ten(worst)
        return factor and f"{show(raw)} is about {factor} the usual level: a slipped decimal point, or another unit?"
    # A database lists only the worst rows, which would overstate the factor.
    if listed < count:
        return None
    outliers = _Measured.at(findings, center, np.arange(0, listed, math.ceil(listed / _SAMPLED)))
    # The far end of a long tail is many times the usual level too, but it starts right at the fence.
    past_fence = outliers.value / outliers.fence
    are_far = 2 * np.count_nonzero((past_fence >= _NEAR) | (abs(past_fence) <= 1 / _NEAR)) >= len(past_fence)
    if not (are_far and (factor := _power_of_ten(outliers))):
        return None
    return f"The flagged values are about {factor} the usual level: those rows may be in another unit."


def _power_of_ten(outliers: _Measured) -> str | None:
    """Words such as "100 times", if that is the outliers' size and dividing by it would put them right."""
    exponent = np.log10(np.median(outliers.value / outliers.level))
    if not 0.5 < abs(exponent) < _LARGEST_POWER + 0.5:
        return None
    power = round(exponent)
    is_near = abs(exponent - power) <= math.log10(_NEAR if abs(power) > 1 else _NEAR_TENFOLD)
    if not (is_near and outliers.would_pass(outliers.value / 10.0**power)):
        return None
    fractions = {-1: "a tenth of", -2: "a hundredth of", -3: "a thousandth of"}
    return f"{10**power:,} times" if power > 0 else fractions.get(power, f"1/{10**-power:,} of")
