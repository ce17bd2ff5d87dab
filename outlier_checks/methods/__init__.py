"""The methods: statistics only, each written once and vectorised over groups."""

from outlier_checks.methods.auto import Auto
from outlier_checks.methods.base import ColumnMethod, Method, RowMethod
from outlier_checks.methods.chi_square import ChiSquare
from outlier_checks.methods.dixon import Dixon
from outlier_checks.methods.esd import ESD
from outlier_checks.methods.grubbs import Grubbs
from outlier_checks.methods.hampel import Hampel
from outlier_checks.methods.iqr import IQR
from outlier_checks.methods.mad import MAD
from outlier_checks.methods.mahalanobis import Mahalanobis
from outlier_checks.methods.percentile import Percentile
from outlier_checks.methods.regression import Regression
from outlier_checks.methods.zscore import ZScore

__all__ = [
    "ESD",
    "IQR",
    "MAD",
    "METHODS",
    "Auto",
    "ChiSquare",
    "ColumnMethod",
    "Dixon",
    "Grubbs",
    "Hampel",
    "Mahalanobis",
    "Method",
    "Percentile",
    "Regression",
    "RowMethod",
    "ZScore",
]

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (Auto, IQR, ZScore, MAD, Percentile, Grubbs, Dixon, ChiSquare, ESD, Regression, Mahalanobis, Hampel)
}
"""Each method by the name it has in saved files and on the command line."""
