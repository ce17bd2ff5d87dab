"""Outlier checks for Pandera. Importing this module also registers each as `pa.Check.<name>`."""

from outlier_checks.pandera.check import NotAssessedWarning, OutlierCheck
from outlier_checks.pandera.checks import (
    no_iqr_outliers,
    no_mad_outliers,
    no_multivariate_outliers,
    no_outliers,
    no_regression_outliers,
    no_spikes,
    no_zscore_outliers,
    passes_chi_square_test,
    passes_dixon_test,
    passes_esd_test,
    passes_grubbs_test,
)
from outlier_checks.pandera.parser import treat_outliers

__all__ = [
    "NotAssessedWarning",
    "OutlierCheck",
    "no_iqr_outliers",
    "no_mad_outliers",
    "no_multivariate_outliers",
    "no_outliers",
    "no_regression_outliers",
    "no_spikes",
    "no_zscore_outliers",
    "passes_chi_square_test",
    "passes_dixon_test",
    "passes_esd_test",
    "passes_grubbs_test",
    "treat_outliers",
]
