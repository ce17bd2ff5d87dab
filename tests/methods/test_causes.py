"""A failure names its likely cause where the evidence is plain, and guesses nothing otherwise."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import outlier_checks as oc
from outlier_checks.causes import likely_cause
from tests.samples import TWELVE, B

TIGHT = np.random.default_rng(0).normal(100, 5, 300)
SKEWED = np.random.default_rng(0).lognormal(4, 1, 5000)
DAYS = list(pd.date_range("2024-01-01", periods=200))
METHODS = [oc.Auto(), oc.IQR(3), oc.MAD(5), oc.ZScore(), oc.Grubbs(), oc.ESD(), oc.ChiSquare()]


def cause(values, method=METHODS[0], **options):
    found = oc.detect(values, method, **options)
    assert found.status == "outliers"
    sentence = likely_cause(found.findings)
    assert sentence is None or (sentence in str(found) and ">" not in sentence)
    return sentence


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (1040, "about 10 times the usual level"),
        (9650, "about 100 times the usual level"),
        (104_000, "about 1,000 times the usual level"),
        (1.03, "about a hundredth of the usual level"),
        (-104, "sign may be flipped"),
        (-999, "-999 looks like a missing-value code"),
        (99999, "add 99999 to the exclude option"),
        (-9999.9, "add -9999.9 to the exclude option"),
        (65535, "missing-value code"),
    ],
)
def test_one_bad_value(method, bad, words):
    assert words in cause([*TIGHT, bad], method)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_the_usual_level_leaves_out_the_outlier(method):
    assert "about 100 times" in cause(TWELVE, method)


@pytest.mark.parametrize(("factor", "words"), [(100, "100 times"), (0.001, "a thousandth of")])
def test_a_share_in_another_unit(factor, words):
    sentence = cause(np.concatenate([np.tile(TIGHT, 20), np.tile(TIGHT, 8) * factor]))
    assert words in sentence
    assert "another unit" in sentence


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (pd.Timestamp(0), "zero timestamp"),
        (pd.Timestamp("1900-01-01"), "placeholder date"),
        (pd.Timestamp(DAYS[0].timestamp(), unit="ms"), "seconds as milliseconds"),
    ],
)
def test_false_dates(bad, words):
    assert words in cause([*DAYS, bad])


@pytest.mark.parametrize(
    "values",
    [
        [*B, -999],
        np.array([*B, -999.9], np.float32),
        [Decimal(value) for value in [*B, "-999.00"]],
        [*DAYS, pd.Timestamp(0)],
        pd.Series([*DAYS, pd.Timestamp(0)]).dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
        [*(day.date() for day in DAYS), dt.date(9999, 12, 31)],
    ],
)
def test_following_the_advice_clears_the_failure(values):
    advice = cause(values).partition(", add ")[2].removesuffix(" to the exclude option.")
    assert oc.detect(values, exclude=[eval(advice)]).status == "clean"


@pytest.mark.parametrize(
    ("values", "method"),
    [
        (SKEWED, oc.IQR()),
        (SKEWED, oc.ZScore()),
        (SKEWED, oc.Percentile()),
        ([*TIGHT, 330], oc.Auto()),
        ([*TIGHT, np.inf], oc.Auto()),
        ([*(TIGHT * 8), 999], oc.IQR(3)),
        ([0] * 16 + [3, 4, 5], oc.IQR()),
        ([*DAYS, pd.Timestamp("2003-05-06")], oc.Auto()),
        (2**60 + np.array([*range(20), 1000]), oc.Auto()),
    ],
)
def test_no_guess_without_evidence(values, method):
    assert cause(values, method) is None


def test_each_group_has_its_own_usual_level():
    frame = pd.DataFrame({"x": [*B, 1000, *np.multiply(B * 3, 100)], "g": ["a"] * 10 + ["b"] * 27})
    assert "about 100 times" in cause(frame, column="x", groupby="g")


def test_a_baseline_names_a_cause_for_one_row_and_leaves_a_moved_batch_to_its_own_note():
    baseline = oc.Baseline.fit(pd.Series(TIGHT, name="x"))
    assert "about 100 times" in cause(pd.Series([10_400.0], name="x"), baseline)
    assert cause(pd.Series(TIGHT * 100, name="x"), baseline) is None
