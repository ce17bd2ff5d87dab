"""A baseline as the hosts save it: a path stays a path, and an object is written out in full."""

import os
from typing import TYPE_CHECKING, Any

from outlier_checks.errors import ParameterError
from outlier_checks.methods import Auto, Method

if TYPE_CHECKING:
    from outlier_checks.baseline import Baseline

Stored = str | dict[str, Any]


def store(baseline: "Baseline | os.PathLike[str] | Stored", auto: Method) -> Stored:
    """`auto` holds the settings given beside the baseline, which would have no effect."""
    from outlier_checks.baseline import Baseline

    if auto != Auto():
        raise ParameterError("a baseline keeps the sensitivity and side that it was fitted with, so leave them out")
    if isinstance(baseline, Baseline):
        return baseline.to_dict()
    if isinstance(baseline, str | os.PathLike):
        return os.fspath(baseline)
    if isinstance(baseline, dict):
        return baseline
    raise ParameterError(f"baseline must be a Baseline or the path of a saved one, not a {type(baseline).__name__}")


def restore(stored: Stored) -> "Baseline":
    """A path is read on each call, so a long-lived check follows an updated file."""
    from outlier_checks.baseline import Baseline

    return Baseline.load(stored) if isinstance(stored, str) else Baseline.from_dict(stored)
