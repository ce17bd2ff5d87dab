"""Regression and Mahalanobis fail on clean normal data about as often as alpha says."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import outlier_checks as oc
from outlier_checks.methods.robust.model import Design, Model
from outlier_checks.sample import Rows
from outlier_checks.units import Units


def is_about(alpha, failures, tables):
    """Bonferroni's rule over nearly independent rows fails with probability 1 - exp(-alpha)."""
    return stats.binomtest(int(failures), tables, 1 - np.exp(-alpha)).pvalue > 0.005


@pytest.mark.parametrize("is_regression", [False, True])
@pytest.mark.parametrize(("rows", "columns", "tables"), [(12, 2, 2000), (40, 1, 2000), (40, 10, 1000), (1500, 2, 200)])
def test_each_table(rows, columns, tables, is_regression):
    """The tables run at once as groups, with an alpha that leaves 0.05 for each."""
    rng = np.random.default_rng(rows + columns)
    values = rng.normal(size=(rows * tables, columns)) @ rng.normal(size=(columns, columns))
    groups, size = np.arange(tables).repeat(rows), np.full(tables, rows)
    data = Rows(tuple(range(columns)), (Units(),) * columns, values, None, groups, size)
    with np.errstate(all="ignore"):
        flagged = Model(data, Design(0.05 * tables, log=False, is_regression=is_regression)).flagged
    assert is_about(0.05, flagged.reshape(tables, rows).any(axis=1).sum(), tables)


@pytest.mark.parametrize(
    ("method", "column"),
    [(oc.Mahalanobis(["x", "y"], 0.3), None), (oc.Regression("x", 0.3, side="upper"), "y")],
    ids=["mahalanobis", "regression"],
)
def test_all_groups_together(method, column):
    rng = np.random.default_rng(0)
    frames = [pd.DataFrame(rng.normal(size=(200, 2)), columns=["x", "y"]) for _ in range(50)]
    found = [oc.detect(frame.assign(g=frame.index % 10), method, column=column, groupby="g") for frame in frames]
    assert is_about(0.3, sum(each.count > 0 for each in found), len(found))
    assert all((each.count > 0) == (each.pvalue < 0.3) for each in found)
