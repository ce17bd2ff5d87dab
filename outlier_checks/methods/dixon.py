"""Dixon's ratio tests, with p-values by quadrature (McBane 2006, Journal of Statistical Software 16(3))."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

import numpy as np
from numpy.polynomial import Chebyshev

from outlier_checks.errors import DataError
from outlier_checks.methods.significance import Evidence, SignificanceTest
from outlier_checks.parameters import one_of
from outlier_checks.sample import Sample
from outlier_checks.units import FloatArray, IntArray

Ratio = Literal["auto", "r10", "r11", "r21", "r22"]

MAX_SIZE = 200
_LEAST_REST = 1e-9
"""Nearer to a ratio of 1, rounding would swamp the difference of two normal probabilities."""
_DEGREE, _SMOOTH_UP_TO = 63, 50
"""For more ratios than this degree, from samples up to this size, a polynomial gives the integral to nine digits."""


@dataclass(frozen=True)
class Dixon(SignificanceTest):
    """Tests the gap between the most extreme value and its neighbours against the range, for 3 to 200 values.

    Args:
        alpha: The significance level.
        ratio: In "rjk" the gap reaches the j-th neighbour and the range leaves out k values at the far end.
            "auto" is r10 up to 7 values, r11 to 10, r21 to 13, then r22.
    """

    name = "dixon"
    title = "Dixon's test"
    ratio: Ratio = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("ratio", self.ratio, ("auto", "r10", "r11", "r21", "r22"))

    def _shape(self, size: IntArray) -> tuple[IntArray, IntArray]:
        """The j and k of each group's ratio."""
        if self.ratio == "auto":
            return np.where(size > 10, 2, 1), np.where(size > 13, 2, np.where(size > 7, 1, 0))
        return np.full(len(size), int(self.ratio[1])), np.full(len(size), int(self.ratio[2]))

    @property
    def _least_size(self) -> int:
        return 3 if self.ratio == "auto" else int(self.ratio[1]) + int(self.ratio[2]) + 2

    def _examine(self, sample: Sample) -> Evidence:
        low, high = sample.tails(3)
        size = sample.size
        if size.max(initial=0) > MAX_SIZE:
            raise DataError(
                f"Dixon's test takes at most {MAX_SIZE} values, and got {size.max():,}"
                f"{'' if sample.name is None else f' in column {sample.name!r}'}. Use Grubbs or ESD instead."
            )
        neighbour, trimmed = self._shape(size)
        groups = np.arange(len(size))

        def ratio(near: FloatArray, far: FloatArray) -> FloatArray:
            span = near[:, 0] / 2 - far[groups, trimmed] / 2
            return np.where(span != 0, abs((near[:, 0] / 2 - near[groups, neighbour] / 2) / span), 0.0)

        statistic, suspects = self._more_extreme(ratio(low, high), ratio(high, low), low[:, 0], high[:, 0])
        pvalue = np.ones(len(size))
        for n in np.unique(size[size >= self._least_size]):
            alike = np.flatnonzero(size == n)
            shape = int(n), int(neighbour[alike[0]]), int(trimmed[alike[0]])
            pvalue[alike] = self._sides * one_sided_pvalue(statistic[alike], *shape)
        return Evidence(statistic, pvalue, low[:, 2] / 2 + high[:, 2] / 2, lambda _: suspects)


def one_sided_pvalue(ratios: FloatArray, size: int, neighbour: int, trimmed: int) -> FloatArray:
    """The chance that the ratio of a normal sample exceeds each of `ratios`."""
    distinct, inverse = np.unique(ratios, return_inverse=True)
    log_factor = partial(_log_factor, size=size, neighbour=neighbour, trimmed=trimmed)
    if len(distinct) > _DEGREE and size <= _SMOOTH_UP_TO:
        logs = Chebyshev.interpolate(log_factor, _DEGREE, domain=[0, 1])(distinct)
    else:
        logs = np.concatenate([log_factor(part) for part in np.array_split(distinct, len(distinct) // _DEGREE + 1)])
    pvalues = np.exp(logs + (size - trimmed - neighbour - 1) * np.log1p(-distinct))
    return np.where(ratios <= 0, 1.0, np.where(ratios < 1, pvalues[inverse], 0.0))


def _log_factor(ratios: FloatArray, size: int, neighbour: int, trimmed: int) -> FloatArray:
    """The log of the p-value without the power of 1 - r by which it vanishes. What is left is smooth up to r = 1.

    Given the two ends of the range, the ratio exceeds r when fewer than `neighbour` of the values between them
    lie within r ranges of the extreme one. That binomial chance is integrated over both ends.
    """
    from scipy.special import ndtr

    start, width, area = _grid()
    between = size - trimmed - 2
    below_start, below_end = ndtr(start), ndtr(start + width)
    weights = area * below_start**trimmed * (size * (size - 1) * math.comb(size - 2, trimmed))
    rest = np.maximum(1 - ratios[:, None], _LEAST_REST)
    below_gap = ndtr(start + width * rest)
    clear, inside = below_gap - below_start, below_end - below_gap
    chance = (clear / rest) ** (between - neighbour + 1)
    if neighbour == 2:
        chance *= clear + between * inside
    return np.log((chance * weights).sum(axis=1))


@cache
def _grid() -> tuple[FloatArray, FloatArray, FloatArray]:
    """Nodes for the near end of the range (trapezoid) and its width (Gauss-Legendre), and their normal weights."""
    step, longest = 0.15, 16.0
    nodes, weights = np.polynomial.legendre.leggauss(64)
    start, width = np.meshgrid(np.arange(-7, 4.5, step), (nodes + 1) * longest / 2)
    density = np.exp(-(start**2 + (start + width) ** 2) / 2) / (2 * np.pi)
    area = density * weights[:, None] * step * longest / 2
    matters = density > 1e-28
    return start[matters], width[matters], area[matters]
