import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import outlier_checks as oc
from tests.browser import MARKUP, browser  # noqa: F401

# ruff: noqa: F811 (the fixture is imported)

ROOT = Path(__file__).parents[2]
B = [10, 11, 12, 9, 10, 11, 10, 12, 9]


def small_report():
    frame = pd.DataFrame({"calm": [*B, 10], "empty": np.nan, "price": [*B, 500], "note": "a", "paid": True})
    return oc.scan(frame, oc.IQR())


def written(report, folder):
    report.to_html(folder / "report.html")
    return folder / "report.html"


def test_it_prints_as_a_table_with_failures_first():
    report = small_report()
    assert repr(report) == str(report)
    assert str(report).splitlines() == [
        "Outliers in 1 of 3 columns, 1 not assessed (IQR, k=1.5)",
        "",
        "column  status        outliers  values  missing  limits           worst",
        "price   outliers             1      10        0  7.375 to 14.375  500 at row 9",
        "empty   not assessed                 0       10",
        "calm    clean                0      10        0  8.5 to 12.5",
        "",
        "Not assessed in empty: there are no values, only 10 missing.",
        "Skipped: note (text), paid (boolean).",
    ]


def test_what_was_not_assessed_never_reads_as_clean():
    frame = pd.DataFrame({"group": ["a"] * 9 + ["b"] * 2, "value": [*B, 4, 5]})
    partly = str(oc.scan(frame, oc.IQR(), groupby="group"))
    assert partly.startswith("No outliers in 1 column, 1 partly assessed")
    assert "group=b with n = 2" in partly
    assert str(oc.scan(frame.tail(2), oc.IQR())).startswith("Nothing could be assessed")


def test_a_name_cannot_steer_the_terminal():
    assert r"a\x1b[2J" in str(oc.scan(pd.DataFrame({"a\x1b[2J": B}), oc.IQR()))


def test_the_page_puts_the_verdict_first_and_needs_no_network(browser, tmp_path):
    open_figures = pyplot.get_fignums()
    weather = pd.read_csv(ROOT / "examples" / "data" / "weather.csv")
    page = browser.open(written(oc.scan(weather), tmp_path))
    assert (browser.outside_requests, pyplot.get_fignums()) == ([], open_figures)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert page.locator("h1, h2").all_inner_texts()[0] == "Outliers in 1 of 5 columns"

    card = page.locator("section").first
    assert "1048.36 at row 1009" in card.locator("p").first.inner_text()
    assert card.locator("td").all_inner_texts()[:2] == ["1009", "1048.36"]
    assert card.locator("img").evaluate("image => image.naturalWidth") > 1_000
    assert card.locator("table").bounding_box()["y"] < 800
    assert "Skipped: time_hour (text)" in page.inner_text("body")


def test_the_page_fits_a_phone(browser, tmp_path):
    page = browser.open(written(small_report(), tmp_path), width=375)
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_names_and_values_stay_text(browser, tmp_path):
    columns = {MARKUP: [*B, 500], f"{MARKUP}1": MARKUP, f"{MARKUP}2": "text", f"{MARKUP}3": np.nan, "风": [*B, 500]}
    report = oc.scan(pd.DataFrame(columns, index=[MARKUP] * 10), oc.IQR(), groupby=f"{MARKUP}1")
    report.to_html(tmp_path / "report.html", title=MARKUP)
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8">{report._repr_html_()}', "utf-8")
    for name in ("notebook.html", "report.html"):
        page = browser.open(tmp_path / name)
        assert page.locator("#injected").count() == 0
        assert page.locator("section").first.locator("td").all_inner_texts()[:2] == [MARKUP, MARKUP]
        assert f"Skipped: {MARKUP}2 (text)" in page.inner_text("body")
    assert page.title().startswith(MARKUP)


def test_a_notebook_keeps_its_own_styles():
    fragment = small_report()._repr_html_()
    selectors = re.findall(r"([^{}]+){", re.search("<style>(.*)</style>", fragment, re.DOTALL)[1])
    assert fragment.startswith("<div")
    assert all(part.strip().startswith(".outlier-report") for selector in selectors for part in selector.split(","))


def test_a_thousand_failing_columns_stay_bounded_and_accounted_for(tmp_path):
    report = oc.scan(pd.DataFrame({f"sensor_{index}": [*B, 500] for index in range(1_000)}), oc.IQR())
    page = written(report, tmp_path).read_text("utf-8")
    assert len(page) < 1_500_000
    assert "sensor_999" in page
    assert "And 900 more columns with outliers" in page
    assert str(report).splitlines()[-1] == "And 950 more columns: 950 with outliers."


@pytest.mark.parametrize(
    ("method", "shown"),
    [
        (oc.Grubbs(), "<td>7</td>"),
        (oc.Regression(on="x"), ">expected</th>"),
        (oc.Hampel("x"), ">expected</th>"),
        (oc.Mahalanobis(["x", "y"]), "<td>y is 900, expected"),
    ],
)
def test_each_kind_of_method_shows_its_evidence(method, shown):
    frame = pd.DataFrame({"x": np.arange(60.0), "y": np.arange(60) + np.random.default_rng(0).normal(size=60)})
    frame.loc[7, "y"] = 900
    assert shown in oc.scan(frame, method)._repr_html_()


def test_without_matplotlib_the_page_has_small_pictures_and_the_install_command(tmp_path):
    script = f"""
import sys
sys.modules["matplotlib"] = None
import pandas as pd, outlier_checks as oc
days = [*pd.date_range("2024-01-01", periods=9), pd.Timestamp("1970-01-01")]
frame = pd.DataFrame({{"price": {[*B, 500]}, "day": days, "id": [2**60 + n for n in {[*B, 500]}]}})
frame["age"] = frame.day - days[0]
frame["born"] = frame.day.replace(days[-1], pd.Timestamp("1700-01-01")).dt.tz_localize("Europe/Rome")
frame["lease"] = pd.Series({[*B, 200_000]}).to_numpy().astype("m8[D]").astype("m8[s]")
oc.scan(frame, oc.IQR()).to_html(sys.argv[1])
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "report.html"], cwd=ROOT, check=True)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<svg") == 6
    assert {"500", "14.375", "1970-01-01", str(2**60 + 500)} <= set(re.findall(">([^<]*)</text>", page))
    assert "outlier-checks[plot]" in page


def test_fences_months_apart_are_listed_as_dates():
    times = pd.Series(pd.date_range("2024-01-01 06:00", periods=101, tz="UTC"), name="time")
    assert str(oc.scan(times, oc.IQR(k=1))).endswith("2023-12-07 to 2024-05-05")
