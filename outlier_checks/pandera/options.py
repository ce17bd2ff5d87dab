"""The keyword options of the checks, for type checkers and editors."""

from typing import TypedDict

from outlier_checks.core import Columns, Exclude
from outlier_checks.methods.base import Side
from outlier_checks.policy import IfNotAssessed


class PanderaOptions(TypedDict, total=False):
    """These mean what they do on any `pa.Check`."""

    raise_warning: bool
    n_failure_cases: int | None
    ignore_na: bool
    name: str
    error: str
    title: str
    description: str


class CommonOptions(PanderaOptions, total=False):
    groupby: Columns
    exclude: Exclude
    if_not_assessed: IfNotAssessed


class ToleranceOptions(CommonOptions, total=False):
    mostly: float | None
    max_count: int | None


class TestOptions(CommonOptions, total=False):
    """`columns` is for a frame-level check, which otherwise takes every column of numbers, dates or durations."""

    side: Side
    columns: Columns


class RuleOptions(ToleranceOptions, TestOptions, total=False):
    pass
