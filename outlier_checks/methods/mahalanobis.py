"""Rows far from the others under a robust covariance."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from outlier_checks.formatting import digits_to_tell_apart
from outlier_checks.limits import Scores
from outlier_checks.methods.base import RowMethod
from outlier_checks.methods.robust.batches import FARTHEST
from outlier_checks.methods.robust.model import Design, Model
from outlier_checks.methods.row_settings import flag, some_columns
from outlier_checks.parameters import number
from outlier_checks.sample import Rows
from outlier_checks.units import FloatArray

_NAMED = 3
_CLOSE_SECOND = 0.2
"""A column is as much to blame as another if it leaves at most this share of the cutoff more unexplained."""


@dataclass(frozen=True)
class Mahalanobis(RowMethod):
    """Flags rows whose combination of values is far from the rest, given how the columns vary together.

    Args:
        columns: The columns to judge together.
        alpha: The chance that the whole check fails on normal data, whatever its size.
        log: Judge the logarithms of all columns but dates. Zeros and negative values are then outliers.
    """

    name = "mahalanobis"
    needs_column = False
    columns: Sequence[Hashable]
    alpha: float = 0.05
    log: bool = False

    def __post_init__(self) -> None:
        columns = some_columns("columns", self.columns)
        self._store(columns=columns, alpha=number("alpha", self.alpha, 0, 1), log=flag("log", self.log))

    @property
    def label(self) -> str:
        return f"{'log ' * self.log}Mahalanobis, alpha={self.alpha:g}"

    def inputs(self, column: Hashable) -> tuple[Hashable, ...]:
        return tuple(self.columns)

    def score(self, rows: Rows) -> Scores:
        model = Model(rows, Design(self.alpha, self.log, is_regression=False))
        limits = model.limits("Mahalanobis", "far from the other rows")
        return Scores(limits, model.flagged, model.score, explain=partial(_explain, model))


@np.errstate(all="ignore")
def _explain(model: Model, row: int) -> str:
    """Name the columns that add most to the distance, until the row would be ordinary without them."""
    if reason := model.without_logarithm(row):
        return reason
    group = model.rows.groups[row]
    center, scale, cutoff = model.center[group], model.scale[group], model.cutoff[group]
    offsets = np.clip((model.values[:, row] / 2 - center / 2) / scale, -FARTHEST, FARTHEST)
    without = partial(_without, model.whitening[group], offsets)

    def clause(columns: list[int], place: int) -> str:
        column = columns[place]
        fitted = center[column] + scale[column] * without(columns)[1][place] * 2
        expected = float(model.working(column, fitted, group))
        digits = digits_to_tell_apart([model.rows.values[row, column], expected], 4)
        return f"{model.reading(column, row)}, expected {model.shown(column, expected, row, digits)}"

    blamed: list[int] = []
    for _ in range(min(_NAMED, len(offsets))):
        left = {column: without([*blamed, column])[0] for column in range(len(offsets)) if column not in blamed}
        best, *others = sorted(left, key=left.__getitem__)
        blamed.append(best)
        if left[best] <= cutoff:
            break
    rivals = [column for column in others if left[column] <= min(left[best] + _CLOSE_SECOND * cutoff, cutoff)]
    clauses = [clause(blamed, place) for place in range(len(blamed))]
    clauses += [f"or {clause([*blamed[:-1], column], -1)}" for column in rivals]
    return "; ".join(clauses[:_NAMED])


def _without(whitening: FloatArray, offsets: FloatArray, columns: list[int]) -> tuple[float, FloatArray]:
    """The squared distance in the other columns alone, and the offsets that those imply for `columns`."""
    rest = offsets.copy()
    rest[columns] = 0
    rest[columns] = np.linalg.lstsq(whitening[:, columns], -whitening @ rest, rcond=0)[0]
    return float(np.sum((whitening @ rest) ** 2)), rest[columns]
