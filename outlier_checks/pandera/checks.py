"""Each check states its method's parameters and delegates. options.py lists what they all take."""

import os
from typing import TYPE_CHECKING, Unpack

from outlier_checks.core import Columns
from outlier_checks.errors import ParameterError
from outlier_checks.methods import (
    ESD,
    IQR,
    MAD,
    Auto,
    ChiSquare,
    Dixon,
    Grubbs,
    Hampel,
    Mahalanobis,
    Method,
    Regression,
    ZScore,
)
from outlier_checks.methods.dixon import Ratio
from outlier_checks.methods.iqr import Quartiles
from outlier_checks.pandera.check import OutlierCheck, registered
from outlier_checks.pandera.options import RuleOptions, TestOptions, ToleranceOptions

if TYPE_CHECKING:
    from outlier_checks.baseline import Baseline


@registered
def no_outliers(
    sensitivity: float = Auto.sensitivity,
    *,
    baseline: "Baseline | str | os.PathLike[str] | None" = None,
    **options: Unpack[RuleOptions],
) -> OutlierCheck:
    """No value is cut off from the rest (`Auto`) or, given a baseline or its path, from what is usual."""
    if isinstance(sensitivity, Method):
        raise ParameterError(
            "pass a baseline as baseline=. Each other method has its own check, such as no_iqr_outliers"
        )
    return OutlierCheck(no_outliers, Auto, sensitivity=sensitivity, baseline=baseline, **options)


@registered
def no_iqr_outliers(
    k: float = IQR.k, quartiles: Quartiles = IQR.quartiles, **options: Unpack[RuleOptions]
) -> OutlierCheck:
    """No value is more than `k` interquartile ranges beyond the quartiles."""
    return OutlierCheck(no_iqr_outliers, IQR, k=k, quartiles=quartiles, **options)


@registered
def no_zscore_outliers(
    threshold: float = ZScore.threshold, ddof: int = ZScore.ddof, **options: Unpack[RuleOptions]
) -> OutlierCheck:
    """No value is more than `threshold` standard deviations from the mean."""
    return OutlierCheck(no_zscore_outliers, ZScore, threshold=threshold, ddof=ddof, **options)


@registered
def no_mad_outliers(threshold: float = MAD.threshold, **options: Unpack[RuleOptions]) -> OutlierCheck:
    """No value is more than `threshold` robust standard deviations from the median."""
    return OutlierCheck(no_mad_outliers, MAD, threshold=threshold, **options)


@registered
def passes_grubbs_test(alpha: float = Grubbs.alpha, **options: Unpack[TestOptions]) -> OutlierCheck:
    """Grubbs' p-value is at least `alpha`."""
    return OutlierCheck(passes_grubbs_test, Grubbs, alpha=alpha, **options)


@registered
def passes_dixon_test(
    alpha: float = Dixon.alpha, ratio: Ratio = Dixon.ratio, **options: Unpack[TestOptions]
) -> OutlierCheck:
    """Dixon's p-value is at least `alpha`."""
    return OutlierCheck(passes_dixon_test, Dixon, alpha=alpha, ratio=ratio, **options)


@registered
def passes_chi_square_test(
    alpha: float = ChiSquare.alpha, variance: float | None = None, **options: Unpack[TestOptions]
) -> OutlierCheck:
    """The chi-square p-value of the most extreme value is at least `alpha`."""
    return OutlierCheck(passes_chi_square_test, ChiSquare, alpha=alpha, variance=variance, **options)


@registered
def passes_esd_test(
    alpha: float = ESD.alpha, max_outliers: int = ESD.max_outliers, **options: Unpack[TestOptions]
) -> OutlierCheck:
    """The generalised ESD test's p-value is at least `alpha`."""
    return OutlierCheck(passes_esd_test, ESD, alpha=alpha, max_outliers=max_outliers, **options)


@registered
def no_regression_outliers(
    on: Columns, alpha: float = Regression.alpha, log: bool = False, **options: Unpack[RuleOptions]
) -> OutlierCheck:
    """No value is far from a robust fit on the columns `on`."""
    return OutlierCheck(no_regression_outliers, Regression, on=on, alpha=alpha, log=log, **options)


@registered
def no_multivariate_outliers(
    columns: Columns, alpha: float = Mahalanobis.alpha, log: bool = False, **options: Unpack[ToleranceOptions]
) -> OutlierCheck:
    """At frame level: no row is far from the others under a robust covariance of `columns`."""
    return OutlierCheck(no_multivariate_outliers, Mahalanobis, columns=columns, alpha=alpha, log=log, **options)


@registered
def no_spikes(
    order_by: Columns, window: int = Hampel.window, threshold: float = Hampel.threshold, **options: Unpack[RuleOptions]
) -> OutlierCheck:
    """No value is far from its neighbours in the order of `order_by` (`Hampel`)."""
    return OutlierCheck(no_spikes, Hampel, order_by=order_by, window=window, threshold=threshold, **options)
