"""Which batch came first. Labels that are text seldom sort that way: "Feb" precedes "Jan", and "day 10" "day 2"."""

import re
from collections.abc import Hashable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

import numpy as np
import pandas as pd

from outlier_checks.errors import DataError
from outlier_checks.units import IntArray

_IN_DIGITS = ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%m/%Y")
_WITH_NAMES = ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %Y", "%b-%Y", "%b-%y", "%Y %b", "%Y-%b", "%b")
_DATE_FORMATS = (*_IN_DIGITS, *_WITH_NAMES, *(form.replace("%b", "%B") for form in _WITH_NAMES))
"""Those that do not come out in order when their numbers are compared from left to right."""
_CLOCK = re.compile(r" \d+:\d\d.*")


def oldest_first(labels: pd.DataFrame) -> IntArray:
    """The order of these rows of `batch_by` values. A missing label comes last."""
    return np.lexsort([np.arange(len(labels)), *reversed([_ranks(name, column) for name, column in labels.items()])])


def _ranks(name: Hashable, column: pd.Series) -> IntArray:
    codes, distinct = pd.factorize(column, sort=True)
    is_text = pd.api.types.infer_dtype(distinct) == "string"
    order = _text_order(name, tuple(distinct)) if is_text else range(len(distinct))
    return np.append(np.argsort(order), len(order))[codes]


@lru_cache(maxsize=8)  # every column of a history asks
def _text_order(name: Hashable, texts: tuple[str, ...]) -> tuple[int, ...]:
    plain = tuple(sorted(range(len(texts)), key=lambda place: _with_numbers(texts[place])))
    by_date = set()
    for form in _DATE_FORMATS:
        with suppress(ValueError):
            days = [datetime.strptime(_CLOCK.sub("", text), form) for text in texts]
            by_date.add(tuple(sorted(plain, key=days.__getitem__)))
    if len(by_date) > 1:
        raise DataError(
            f"cannot put the batches in order: dates such as {texts[0]!r} in column {name!r} may have the day or the "
            "month first. Convert the column to dates."
        )
    return next(iter(by_date), plain)


def _with_numbers(text: str) -> list[str | int]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", text))]
