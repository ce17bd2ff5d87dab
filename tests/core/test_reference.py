"""Results against R and published tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import outlier_checks as oc
from tests.samples import REFERENCE, TWELVE

SAMPLES = REFERENCE["univariate"]


def having(key):
    return pytest.mark.parametrize("sample", [pytest.param(v, id=k) for k, v in SAMPLES.items() if key in v])


@having("iqr_fences")
def test_fences(sample):
    values = sample["values"]
    iqr, percentile, mad = (oc.detect(values, method) for method in (oc.IQR(), oc.Percentile(), oc.MAD()))
    halves = oc.detect(values, oc.IQR(quartiles="halves")).details
    assert [iqr.lower, iqr.upper] == pytest.approx(sample["iqr_fences"])
    assert [halves["q1"], halves["q3"]] == pytest.approx(sample["quartiles_by_halves"])
    assert [percentile.lower, percentile.upper] == pytest.approx(sample["percentiles_10_90"])
    assert mad.upper == pytest.approx(sample["median"] + 3.5 * sample["mad_unscaled"] / stats.norm.ppf(0.75))


@having("grubbs_upper")
def test_grubbs(sample):
    for side in ("lower", "upper"):
        found, expected = oc.detect(sample["values"], oc.Grubbs(side=side)), sample[f"grubbs_{side}"]
        assert found.statistic == pytest.approx(expected["statistic"])
        assert found.pvalue == pytest.approx(expected["p_one_sided"], rel=1e-6, abs=1e-13)
    smaller = min(sample["grubbs_lower"]["p_one_sided"], sample["grubbs_upper"]["p_one_sided"])
    assert oc.detect(sample["values"], oc.Grubbs()).pvalue == pytest.approx(2 * smaller, rel=1e-6, abs=1e-13)


@having("dixon_upper")
@pytest.mark.parametrize("side", ["lower", "upper"])
def test_dixon(sample, side):
    found, expected = oc.detect(sample["values"], oc.Dixon(side=side)), sample[f"dixon_{side}"]
    assert found.statistic == pytest.approx(expected["statistic"])
    assert found.pvalue == pytest.approx(expected["p_one_sided_from_table"], abs=0.01)


@pytest.mark.parametrize(("n", "critical"), [(3, 0.970), (5, 0.710), (7, 0.568), (10, 0.466)])
def test_dixon_matches_rorabachers_critical_values(n, critical):
    values = [*np.linspace(0, 1 - critical, n - 1), 1]
    assert oc.detect(values, oc.Dixon(ratio="r10")).pvalue == pytest.approx(0.05, abs=0.001)


@pytest.mark.parametrize("ratio", [0.6, 0.9, 0.999])
def test_dixon_matches_the_closed_form_for_three_values(ratio):
    exact = 0.5 - 3 / np.pi * np.arctan(2 / np.sqrt(3) * (ratio - 0.5))
    assert oc.detect([0, 1 - ratio, 1], oc.Dixon(side="upper")).pvalue == pytest.approx(exact, rel=1e-7)


@pytest.mark.parametrize(("n", "ratio"), [(7, "r10"), (8, "r11"), (10, "r11"), (11, "r21"), (13, "r21"), (14, "r22")])
def test_dixon_picks_its_ratio_by_size(n, ratio):
    x = np.arange(n) ** 2.0
    neighbour, trimmed = int(ratio[1]), int(ratio[2])
    expected = (x[-1] - x[-1 - neighbour]) / (x[-1] - x[trimmed])
    assert oc.detect(x, oc.Dixon()).statistic == pytest.approx(expected)


def test_dixon_in_many_groups_matches_the_closed_form():
    ratios = np.random.default_rng(0).uniform(0.99, 1, 100)
    frame = pd.DataFrame(
        {"x": np.column_stack([ratios * 0, 1 - ratios, ratios * 0 + 1]).ravel(), "g": np.arange(300) // 3}
    )
    exact = 0.5 - 3 / np.pi * np.arctan((2 * ratios.max() - 1) / np.sqrt(3))
    assert oc.detect(frame, oc.Dixon(side="upper"), column="x", groupby="g").pvalue == pytest.approx(
        100 * exact, rel=1e-7
    )


def test_dixon_refuses_a_large_sample():
    with pytest.raises(oc.DataError, match=r"at most 200 .* Grubbs or ESD"):
        oc.detect(range(201), oc.Dixon())


@having("chi_square_statistic")
def test_chi_square(sample):
    found = oc.detect(sample["values"], oc.ChiSquare())
    textbook = stats.chi2.sf(sample["chi_square_statistic"], 1)
    assert found.statistic == pytest.approx(sample["chi_square_statistic"])
    assert found.details["uncorrected_pvalue"] == pytest.approx(textbook)
    assert found.pvalue == pytest.approx(len(sample["values"]) * textbook)


def test_chi_square_with_a_known_variance():
    assert oc.detect([1, 2, 9], oc.ChiSquare(variance=2)).statistic == pytest.approx(12.5)


@having("esd_up_to_10")
def test_esd(sample):
    found, expected = oc.detect(sample["values"], oc.ESD()), sample["esd_up_to_10"]
    assert found.details["statistics"] == pytest.approx(expected["statistics"])
    assert found.details["critical_values"] == pytest.approx(expected["critical"])
    assert sorted(found.outliers["value"]) == expected["outliers"]


def test_esd_is_not_blinded_by_a_huge_value():
    values = [*SAMPLES["rosner_1983"]["values"], 1e12]
    statistics = oc.detect(values, oc.ESD()).details["statistics"]
    assert statistics[1:] == pytest.approx(SAMPLES["rosner_1983"]["esd_up_to_10"]["statistics"][:9])


@pytest.mark.parametrize(
    "method", [oc.Auto(), oc.IQR(), oc.ZScore(), oc.MAD(), oc.Grubbs(), oc.Dixon(), oc.ChiSquare(), oc.ESD()], ids=repr
)
def test_only_1003_is_flagged(method):
    assert np.flatnonzero(oc.detect(TWELVE, method).mask).tolist() == [1]
