"""Growing a fit from a clean start until the rows left out cannot be chance.

On normal data it takes in every row, so the verdict is that of the exact classical test and needs no
small-sample correction.
"""

import numpy as np

from outlier_checks.methods.robust.fit import Cloud, Fit, fit_rows
from outlier_checks.units import BoolArray, FloatArray, IntArray

NEAR = 0.005
"""A row with a larger p-value always joins the fit."""
_SPARE = 0.1
"""Divided by k squared, the share of alpha that is risked on stopping k rows early."""
_SETTLED = 0.001
"""A fit has settled when it would gain no more than this share of its rows."""


def grow(cloud: Cloud, start: BoolArray, level: float) -> BoolArray:
    """The rows to fit. `level` is the p-value below which a single row is an outlier."""
    kept, real = start.copy(), cloud.real
    active = np.flatnonzero((real & ~kept).any(axis=1))
    while len(active):
        part, outside = cloud.take(active), real[active] & ~kept[active]
        fit = fit_rows(part, kept[active])
        ratios = np.where(outside, fit.ratios(part), np.inf)
        joining = outside & (ratios <= fit.critical(NEAR))

        settled = np.flatnonzero(np.count_nonzero(joining, axis=1) <= _SETTLED * fit.rows)
        fit, ratios, size = Fit._make(item[settled] for item in fit), ratios[settled], part.size[settled]
        nearest = ratios.min(axis=1)
        by_chance = _log_chance(fit, nearest, size) > np.log(_SPARE * level * size / (size - fit.rows) ** 2)
        reach = np.maximum(fit.critical(level), nearest[:, None])
        joining[settled] = by_chance[:, None] & outside[settled] & (ratios <= reach)

        kept[active] |= joining
        active = active[joining.any(axis=1) & (outside & ~joining).any(axis=1)]
    return kept


def _log_chance(fit: Fit, nearest: FloatArray, size: IntArray) -> FloatArray:
    """The chance that any k normal rows all lie `nearest` or further from the fit to the others.

    Summing over every choice of k rows makes it hold however the start was found. For one choice it is
    E[P(|Z| > t s)^k], where s is the error of the fitted spread, here by Laplace's method. With several
    dimensions, t is the Student value that has the same p-value as `nearest`.
    """
    from scipy.special import betaincinv, erfcx, gammaln

    k, freedom = size - fit.rows, fit.freedom
    t = np.sqrt(freedom * (1 / betaincinv(freedom / 2, 0.5, fit.tail(nearest)) - 1))
    peak = np.zeros(len(k))
    for _ in range(6):
        excess = np.sqrt(2 / np.pi) / erfcx(peak / np.sqrt(2)) - peak  # the normal hazard less its argument
        peak = 2 * freedom / (k * excess + np.sqrt((k * excess) ** 2 + 4 * freedom * (freedom / t**2 + k)))
    s = peak / t
    density = np.log(2) + freedom / 2 * (np.log(freedom / 2 * s**2) - s**2) - gammaln(freedom / 2)
    all_beyond = k * (np.log(erfcx(peak / np.sqrt(2))) - peak**2 / 2)
    curvature = 2 * freedom * s**2 + k * peak * (peak + excess) * (1 + peak * excess)
    choices = gammaln(size + 1) - gammaln(k + 1) - gammaln(size - k + 1)
    return choices + density + all_beyond + np.log(2 * np.pi / curvature) / 2
