import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import mahalanobis

import outlier_checks as oc
from tests.samples import REFERENCE

KNOWN = REFERENCE["multivariate"]


def cloud(rows=300, seed=0):
    """`a` and `b` go together; `c` is independent."""
    a, b, c = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": a + 0.1 * b, "c": c})


def detect(frame, groupby=None, alpha=0.001, **settings):
    columns = [name for name in frame if name != groupby]
    return oc.detect(frame, oc.Mahalanobis(columns, alpha, **settings), groupby=groupby)


def flagged(frame, **settings):
    return np.flatnonzero(detect(frame, **settings).mask).tolist()


def test_finds_the_hawkins_bradu_kass_rows():
    known = KNOWN["hawkins_bradu_kass_x"]
    assert flagged(pd.DataFrame(known["columns"]), alpha=0.05) == known["known_outlier_rows_from_0"]


def test_the_giant_stars_are_the_worst_rows():
    known = KNOWN["stars_cyg_ob1"]
    rows = detect(pd.DataFrame(known["columns"]), alpha=0.05).outliers["row"].tolist()
    assert sorted(rows[:4]) == known["known_outlier_rows_from_0"]
    assert rows[4:] == [6]  # the star that lies halfway to the giants


def test_clean_data_gets_the_classical_test_of_wilks():
    values = cloud(50, seed=3).to_numpy()
    others = [np.delete(values, row, axis=0) for row in range(50)]
    farthest = max(
        mahalanobis(row, rest.mean(axis=0), np.linalg.inv(np.cov(rest.T)))
        for row, rest in zip(values, others, strict=True)
    )
    pvalue = 50 * stats.f.sf(farthest**2 * 49 / 50 * 46 / (48 * 3), 3, 46)
    assert pvalue < 1
    assert detect(pd.DataFrame(values)).pvalue == pytest.approx(pvalue)


@pytest.mark.parametrize("spread", [0, 0.1, 1])
@pytest.mark.parametrize(("rows", "columns", "share"), [(100, 2, 0.3), (300, 10, 0.3), (5000, 5, 0.4)])
def test_a_cluster_does_not_hide_itself(rows, columns, share, spread):
    rng, bad = np.random.default_rng(1), int(share * rows)
    values = rng.normal(size=(rows, columns))
    values[:bad] = values[:bad] * spread + 15 / np.sqrt(columns)
    assert flagged(pd.DataFrame(values @ rng.normal(size=(columns, columns)))) == list(range(bad))


@pytest.mark.parametrize(
    ("row", "named"), [([0, 0, 9], "c"), ([0, 9, 0], "b"), ([1, -1, 0], "ab"), ([0, 9, 1e308], "bc")]
)
def test_a_failure_names_the_columns_to_blame(row, named):
    frame = cloud()
    frame.loc[5] = row
    found = detect(frame)
    assert found.outliers["row"].tolist() == [5]
    assert "".join(name for name in "abc" if f"{name} is " in str(found)) == named
    assert ">" not in str(found)


def test_a_failure_says_what_the_other_columns_imply():
    frame = cloud().assign(total=lambda frame: frame["a"] + frame["c"])
    frame.loc[5] = 1, 1, 1, 20
    assert "total is 20, expected 2)" in str(detect(frame))


def test_constant_and_collinear_columns_change_nothing():
    frame = cloud(seed=3)
    wider = frame.assign(same=0.1, total=frame["a"] / 3 + frame["c"], fahrenheit=frame["b"] * 1.8 + 32)
    assert detect(frame).pvalue < 1
    assert detect(wider).pvalue == pytest.approx(detect(frame).pvalue)
    assert flagged(wider.astype("float32")) == []
    assert detect(pd.DataFrame({"a": [0.1] * 30, "b": [2**53 + 1] * 30})).status == "clean"


@pytest.mark.parametrize("column", ["same", "total"])
def test_a_row_that_breaks_an_exact_relation_is_flagged(column):
    frame = cloud().assign(same=5.0, total=lambda frame: frame["a"] + frame["c"])
    frame.loc[11, column] += 0.001
    assert flagged(frame) == [11]
    assert "exact relation" in str(detect(frame))


@pytest.mark.parametrize("share", [0.05, 0.3])
def test_a_binary_column_is_not_taken_for_a_constant(share):
    frame = cloud(1000).assign(member=1 * (np.random.default_rng(1).random(1000) < share))
    frame.loc[3, "c"] = 12
    assert flagged(frame) == [3]


def test_a_coarse_column_does_not_excuse_a_wild_value_in_a_constant_one():
    frame = cloud().assign(member=1 * (np.arange(300) % 4 == 0), fee=5.0)
    frame.loc[3, "fee"] = 1e15
    assert flagged(frame) == [3]


def test_coarse_values_are_not_taken_for_an_exact_relation():
    assert flagged(cloud(2000).round()) == []


@pytest.mark.parametrize("rows", [150, 4000])
def test_row_order_and_units_change_no_verdict(rows):
    frame = cloud(rows) * np.random.default_rng(2).standard_t(3, (rows, 1))
    expected = flagged(frame)
    shuffled = frame.sample(frac=1, random_state=0)
    assert len(expected) > 1
    assert sorted(shuffled.index[flagged(shuffled)]) == expected
    assert flagged(frame * [1e-200, 1e200, 1.8] + [0, 0, 32]) == expected


def test_columns_that_are_mostly_huge_do_not_overflow():
    frame = cloud(100).assign(same=-1.7e308, halves=np.where(np.arange(100) % 2, 1.7e308, -1.7e308))
    frame.loc[3, "c"] = 20
    assert flagged(frame) == [3]


def test_dates_durations_and_large_integers():
    frame = cloud()
    frame.loc[9] = 1, -1, 0
    typed = pd.DataFrame(
        {
            "a": pd.Timestamp("2024-06-01", tz="Europe/Paris") + pd.to_timedelta(frame["a"], "D"),
            "b": pd.to_timedelta(frame["b"], "h"),
            "c": 2**60 + (100 * frame["c"]).astype("int64"),
        }
    )
    assert flagged(typed) == [9]
    assert "a is 2024-06-02" in str(detect(typed))


def test_the_log_scale_suits_skewed_columns_and_flags_what_has_no_logarithm():
    frame = np.exp(cloud(3000))
    assert "see log=True" in str(detect(frame))
    assert flagged(frame, log=True) == []
    frame.loc[4, "c"], frame.loc[6, "b"] = 0, -2
    assert flagged(frame, log=True) == [4, 6]
    assert "b is -2, but log=True needs positive values" in str(detect(frame, log=True))
    assert detect(-frame.abs(), log=True).count == 3000


def test_missing_values_are_skipped_and_infinities_flagged():
    frame = cloud()
    frame.loc[0, "b"], frame.loc[1, "c"] = np.nan, -np.inf
    found = detect(frame)
    assert (found.outliers["row"].tolist(), found.missing, found.n) == ([1], 1, 299)
    assert "c is infinite" in str(found)


def test_many_groups_of_mixed_sizes():
    rng = np.random.default_rng(0)
    sizes = np.append(rng.integers(20, 60, 500), 3)
    frame = cloud(sizes.sum())
    bad = np.cumsum(sizes)[:-2:25]
    frame.loc[bad, "b"] += 5
    frame = frame.mul(rng.lognormal(0, 3, len(sizes)).repeat(sizes), axis=0).assign(group=np.arange(501).repeat(sizes))
    found = detect(frame.sample(frac=1, random_state=0), "group")
    assert sorted(found.outliers["row"]) == bad.tolist()
    assert "group=500 with n = 3" in found.reason


@pytest.mark.parametrize("rows", [0, 1, 8])
def test_too_few_rows_are_not_assessed(rows):
    assert detect(cloud(rows)).status == "not_assessed"


def test_unusable_columns_are_named():
    with pytest.raises(oc.ColumnTypeError, match="'c' is text"):
        detect(cloud().assign(c="word"))
    with pytest.raises(oc.ParameterError, match="columns must name at least one"):
        oc.Mahalanobis([])
