"""Limits learned from accepted history, for judging new batches."""

from outlier_checks.baseline.baseline import Baseline
from outlier_checks.baseline.file_format import BaselineFileError

__all__ = ["Baseline", "BaselineFileError"]
