"""Rows far from a robust linear fit."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from outlier_checks.errors import ParameterError
from outlier_checks.formatting import digits_to_tell_apart, show
from outlier_checks.limits import Scores
from outlier_checks.methods.base import RowMethod, Side
from outlier_checks.methods.robust.model import Design, Model
from outlier_checks.methods.row_settings import SIGNS, flag, other_columns, some_columns
from outlier_checks.parameters import number, one_of
from outlier_checks.sample import Rows


@dataclass(frozen=True)
class Regression(RowMethod):
    """Flags values far from what a robust linear fit on other columns expects.

    Args:
        on: The column or columns that predict the judged one.
        alpha: The chance that the whole check fails on data with normal errors, whatever its size.
        log: Fit the logarithms of all columns but dates. Zeros and negative values are then outliers.
        side: "lower" or "upper" flags only values below or above the fit.
    """

    name = "regression"
    on: Hashable | Sequence[Hashable]
    alpha: float = 0.05
    log: bool = False
    side: Side = field(default="both", kw_only=True)

    def __post_init__(self) -> None:
        self._store(on=some_columns("on", self.on), alpha=number("alpha", self.alpha, 0, 1), log=flag("log", self.log))
        one_of("side", self.side, SIGNS)

    @property
    def label(self) -> str:
        return f"{'log ' * self.log}regression, alpha={self.alpha:g}"

    @property
    def _predictors(self) -> tuple[Hashable, ...]:
        return some_columns("on", self.on)

    def default_columns(self, usable: Sequence[Hashable]) -> Sequence[Hashable]:
        return other_columns("on", self._predictors, usable)

    def inputs(self, column: Hashable) -> tuple[Hashable, ...]:
        if column in self._predictors:
            raise ParameterError(f"column {column!r} cannot be predicted from itself: leave it out of on=")
        return (column, *self._predictors)

    def score(self, rows: Rows) -> Scores:
        model = Model(rows, Design(self.alpha, self.log, is_regression=True, side=SIGNS[self.side]))
        fitted = np.where(np.isnan(model.values[1:]).any(axis=0), np.nan, model.expected)
        expected = model.working(0, fitted, rows.groups)
        unwatched = np.full(len(fitted), np.inf)
        lower = -unwatched if self.side == "upper" else model.working(0, fitted - model.reach, rows.groups)
        upper = unwatched if self.side == "lower" else model.working(0, fitted + model.reach, rows.groups)

        def explain(row: int) -> str:
            if reason := model.without_logarithm(row):
                return reason
            if np.isnan(expected[row]):
                return model.reading(1 + int(abs(rows.values[row, 1:]).argmax()), row)
            digits = digits_to_tell_apart([rows.values[row, 0], expected[row]], 5)
            return f"expected {model.shown(0, expected[row], row, digits)}"

        limits = model.limits("a regression", f"far from the fit on {show(', '.join(map(str, self._predictors)))}")
        return Scores(limits, model.flagged, model.score, expected, lower, upper, explain)
