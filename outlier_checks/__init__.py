"""Outlier checks for Pandera and Great Expectations, over one detection core."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from outlier_checks.errors import (
    ColumnTypeError,
    DataError,
    MissingExtraError,
    OutlierError,
    OutlierWarning,
    ParameterError,
)

if TYPE_CHECKING:
    from outlier_checks.backtesting import backtest
    from outlier_checks.baseline import Baseline, BaselineFileError
    from outlier_checks.core import assert_no_outliers, detect, scan
    from outlier_checks.detection import Detection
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
        Percentile,
        Regression,
        ZScore,
    )
    from outlier_checks.report import Report
    from outlier_checks.treatment import split, treat

__all__ = [
    "ESD",
    "IQR",
    "MAD",
    "Auto",
    "Baseline",
    "BaselineFileError",
    "ChiSquare",
    "ColumnTypeError",
    "DataError",
    "Detection",
    "Dixon",
    "Grubbs",
    "Hampel",
    "Mahalanobis",
    "Method",
    "MissingExtraError",
    "OutlierError",
    "OutlierWarning",
    "ParameterError",
    "Percentile",
    "Regression",
    "Report",
    "ZScore",
    "assert_no_outliers",
    "backtest",
    "detect",
    "scan",
    "split",
    "treat",
]

_HOMES = {
    "backtest": "backtesting",
    "Baseline": "baseline",
    "BaselineFileError": "baseline",
    "assert_no_outliers": "core",
    "detect": "core",
    "scan": "core",
    "Detection": "detection",
    "Report": "report",
    "split": "treatment",
    "treat": "treatment",
}

if not TYPE_CHECKING:
    # Names load on first use, so that the command line answers --help without importing pandas.
    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES.get(name, 'methods')}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
