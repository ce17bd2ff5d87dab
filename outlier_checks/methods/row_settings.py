"""Checks on the settings that the methods which score rows have in common."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from outlier_checks.errors import DataError, ParameterError
from outlier_checks.parameters import column_names

SIGNS = {"both": 0, "lower": -1, "upper": 1}
"""The sign of the deviations that each `side` watches."""


def some_columns(name: str, value: Any) -> tuple[Hashable, ...]:
    if not (names := column_names(name, value)):
        raise ParameterError(f"{name} must name at least one column")
    return names


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ParameterError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def other_columns(name: str, taken: tuple[Hashable, ...], usable: Sequence[Hashable]) -> list[Hashable]:
    """The columns left to judge beside those that the setting `name` takes."""
    others = [column for column in usable if column not in taken]
    if usable and not others:
        raise DataError(f"there is no column to check other than those in {name}=")
    return others
