"""How often each test rejects clean normal data, by seeded simulation."""

import numpy as np
import pandas as pd
import pytest

import outlier_checks as oc
from outlier_checks.engines import open_table

EXACT = [oc.Grubbs(), oc.Grubbs(side="upper"), oc.Dixon(), oc.ESD(), oc.ESD(side="lower"), oc.ESD(max_outliers=3)]
CONSERVATIVE = [oc.ChiSquare(), oc.ChiSquare(variance=1)]


def normal_groups(rng, groups, size):
    return pd.DataFrame({"x": rng.normal(size=groups * size), "g": np.repeat(np.arange(groups), size)})


@pytest.mark.parametrize("n", [3, 5, 7, 10, 15, 25, 50, 200])
@pytest.mark.parametrize("method", EXACT + CONSERVATIVE, ids=repr)
def test_rejection_rate(method, n):
    trials = 3_000 if isinstance(method, oc.Dixon) else 10_000
    # Each group is one trial, read before Holm's correction joins them.
    sample = open_table(normal_groups(np.random.default_rng(n), trials, n)).column("x", ("g",)).sample
    with np.errstate(all="ignore"):
        rate = np.mean(method._examine(sample).pvalue < 0.05)
    noise = 3 * np.sqrt(0.05 * 0.95 / trials)
    assert rate <= 0.05 + noise
    assert method in CONSERVATIVE or rate >= 0.044 - noise


@pytest.mark.parametrize("method", [oc.Grubbs(0.2), oc.Dixon(0.2), oc.ESD(0.2), oc.ChiSquare(0.2)], ids=repr)
def test_alpha_holds_for_all_groups_together(method):
    rng = np.random.default_rng(1)
    failed = [oc.detect(normal_groups(rng, 10, 20), method, column="x", groupby="g").count > 0 for _ in range(400)]
    assert (0 if isinstance(method, oc.ChiSquare) else 0.12) < np.mean(failed) < 0.24
