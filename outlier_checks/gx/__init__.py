"""Outlier expectations for Great Expectations. Import this module before loading a suite that holds any."""

from outlier_checks.errors import needs_extra
from outlier_checks.gx.visible_warnings import keep_warnings_visible

with needs_extra("gx"):
    from outlier_checks.gx.expectations import (
        ExpectColumnToHaveNoIqrOutliers,
        ExpectColumnToHaveNoMadOutliers,
        ExpectColumnToHaveNoOutliers,
        ExpectColumnToHaveNoRegressionOutliers,
        ExpectColumnToHaveNoSpikes,
        ExpectColumnToHaveNoZscoreOutliers,
        ExpectColumnToPassChiSquareTest,
        ExpectColumnToPassDixonTest,
        ExpectColumnToPassEsdTest,
        ExpectColumnToPassGrubbsTest,
        ExpectMulticolumnValuesToHaveNoOutliers,
    )
    from outlier_checks.gx.gating import gate

keep_warnings_visible()

__all__ = [
    "ExpectColumnToHaveNoIqrOutliers",
    "ExpectColumnToHaveNoMadOutliers",
    "ExpectColumnToHaveNoOutliers",
    "ExpectColumnToHaveNoRegressionOutliers",
    "ExpectColumnToHaveNoSpikes",
    "ExpectColumnToHaveNoZscoreOutliers",
    "ExpectColumnToPassChiSquareTest",
    "ExpectColumnToPassDixonTest",
    "ExpectColumnToPassEsdTest",
    "ExpectColumnToPassGrubbsTest",
    "ExpectMulticolumnValuesToHaveNoOutliers",
    "gate",
]
