"""Data Docs built by a real file context, read in a real browser."""

import logging
import logging.handlers

import numpy as np
import pandas as pd
import pytest

import outlier_checks as oc
from tests.browser import MARKUP, browser  # noqa: F401

# ruff: noqa: F811 (the fixture is imported)

gx = pytest.importorskip("great_expectations")
checks = pytest.importorskip("outlier_checks.gx")

pytestmark = pytest.mark.filterwarnings("ignore::outlier_checks.OutlierWarning")

B = [10, 11, 12, 9, 10, 11, 10, 12, 9]
VALUES = [*B * 5, 500]
GROUP, TEXT = f"{MARKUP}g", f"{MARKUP}t"


def expectations():
    """Each has a column, and so a section of the page, to itself."""
    history = pd.DataFrame({"baseline": B * 5})
    only_some_rows = gx.expectations.row_conditions.Column(GROUP) == MARKUP
    return [
        checks.ExpectColumnToHaveNoOutliers(column="auto"),
        checks.ExpectColumnToHaveNoOutliers(column="baseline", baseline=oc.Baseline.fit(history)),
        checks.ExpectColumnToHaveNoIqrOutliers(column="iqr", k={"$PARAMETER": "reach"}),
        checks.ExpectColumnToHaveNoZscoreOutliers(column="zscore", ddof=1, side="upper", severity="warning"),
        checks.ExpectColumnToHaveNoMadOutliers(column="mad", mostly=0.95, exclude=[-999]),
        checks.ExpectColumnToPassGrubbsTest(column="grubbs"),
        checks.ExpectColumnToPassDixonTest(column="dixon"),
        checks.ExpectColumnToPassChiSquareTest(column="chi"),
        checks.ExpectColumnToPassEsdTest(column="esd"),
        checks.ExpectColumnToHaveNoRegressionOutliers(column="regression", on=["step"]),
        checks.ExpectColumnToHaveNoSpikes(column="spikes", order_by="step"),
        checks.ExpectMulticolumnValuesToHaveNoOutliers(column_list=[MARKUP, "step"]),
        checks.ExpectColumnToHaveNoIqrOutliers(column=MARKUP, groupby=GROUP, row_condition=only_some_rows),
        checks.ExpectColumnToHaveNoIqrOutliers(column=TEXT),
        checks.ExpectColumnToHaveNoIqrOutliers(column="day"),
        checks.ExpectColumnToHaveNoIqrOutliers(column="empty"),
    ]


def build(folder, result_format):
    suite = gx.ExpectationSuite("suite", expectations())
    frame = pd.DataFrame({getattr(expectation, "column", MARKUP): VALUES for expectation in suite.expectations})
    frame = frame.assign(**{GROUP: MARKUP, TEXT: "text"}, step=range(len(VALUES)), empty=np.nan)
    frame["day"] = [*pd.date_range("2024-01-01", periods=len(VALUES) - 1), pd.Timestamp("1970-01-01")]
    frame.index = [f"{MARKUP}{row}" for row in range(len(VALUES))]

    context = gx.get_context(mode="file", project_root_dir=folder)
    batch = (
        context.data_sources.add_pandas("pandas")
        .add_dataframe_asset("frame")
        .add_batch_definition_whole_dataframe("all")
    )
    definition = gx.ValidationDefinition(name="definition", data=batch, suite=context.suites.add(suite))
    context.validation_definitions.add(definition).run(
        batch_parameters={"dataframe": frame}, expectation_parameters={"reach": 3}, result_format=result_format
    )
    # GX logs a renderer's exception and carries on.
    errors = logging.handlers.BufferingHandler(1_000)
    errors.setLevel(logging.ERROR)
    logging.getLogger("great_expectations").addHandler(errors)
    context.build_data_docs()
    logging.getLogger("great_expectations").removeHandler(errors)
    assert [record.getMessage() for record in errors.buffer] == []
    site = folder / "gx" / "uncommitted" / "data_docs" / "local_site"
    return {kind: next((site / kind).rglob("*.html")) for kind in ("validations", "expectations")}


@pytest.fixture(scope="module")
def pages(browser, tmp_path_factory):
    result_format = {"result_format": "COMPLETE", "unexpected_index_column_names": [GROUP]}
    return {kind: browser.open(path) for kind, path in build(tmp_path_factory.mktemp("gx"), result_format).items()}


def section(page, column):
    return page.locator(".ge-section").filter(has=page.get_by_role("heading", name=column, exact=True))


def words(page, column):
    return " ".join(section(page, column).text_content().split())


@pytest.mark.parametrize(
    ("column", "sentence"),
    [
        ("auto", "values must have no outliers."),
        ("baseline", "values must have no outliers against the baseline stored in this suite."),
        ("zscore", "3 standard deviations from the mean, on the upper side (ddof = 1). A failure is only a warning."),
        ("mad", "from the median. Treated as missing: -999. Outliers are tolerated while at least 95% of"),
        ("grubbs", "values must pass Grubbs' test for an outlier at significance level 0.05."),
        ("dixon", "values must pass Dixon's test for an outlier at significance level 0.05."),
        ("chi", "values must pass the chi-square test for an outlier at significance level 0.05."),
        ("esd", "values must pass the generalised ESD test for up to 10 outliers at significance level 0.05."),
        ("regression", "values must not lie far from a robust fit on step, at significance level 0.05."),
        ("spikes", "robust standard deviations among 11 readings in order of step."),
        ("Table-Level Expectations", f"{MARKUP}, step taken together must have no row far from the others"),
        (MARKUP, f"within each group of {GROUP}, in rows where {GROUP} == {MARKUP}."),
    ],
)
def test_each_expectation_is_a_sentence_on_both_pages(pages, column, sentence):
    assert sentence in words(pages["expectations"], column)
    assert sentence in words(pages["validations"], column)
    assert section(pages["validations"], column).locator("svg circle").count() == 1


def test_a_suite_parameter_is_named_in_the_suite_and_filled_in_in_the_result(pages):
    assert "more than [suite parameter reach] interquartile ranges" in words(pages["expectations"], "iqr")
    assert "more than 3 interquartile ranges" in words(pages["validations"], "iqr")


def test_a_result_shows_the_observed_value_fences_explanation_and_picture(pages):
    q1, q3 = np.quantile(VALUES, [0.25, 0.75])
    lower, upper = f"{q1 - 3 * (q3 - q1):g}", f"{q3 + 3 * (q3 - q1):g}"
    text, result = words(pages["validations"], "iqr"), section(pages["validations"], "iqr")
    assert "1 outlier in 46 values" in text
    assert f"fences: {lower} to {upper}" in text
    assert f"1 of 46 values is above {upper}" in text
    assert result.locator(".outlier-rows").first.locator("td").all_inner_texts() == [
        f"{MARKUP}45",
        "45",
        "500",
        lower,
        upper,
    ]
    assert set(result.locator("svg text").all_text_contents()) == {"500", lower, upper}
    assert result.locator("svg circle").bounding_box()["x"] > result.locator("svg rect").bounding_box()["x"]


def test_tests_dates_gaps_and_crashes(pages):
    page = pages["validations"]
    assert "alpha = 0.05" in section(page, "grubbs").locator("svg text").all_text_contents()
    assert "1970-01-01" in section(page, "day").locator("svg text").all_text_contents()
    assert "not assessed (IQR, k=1.5): there are no values" in words(page, "empty")
    assert f"The check crashed: column {TEXT!r} is text" in words(page, TEXT)


@pytest.mark.parametrize("kind", ["validations", "expectations"])
def test_names_and_values_stay_text(pages, kind):
    assert pages[kind].locator("#injected").count() == 0
    assert MARKUP in [name.strip() for name in pages[kind].locator("#navigation a").all_text_contents()]


def test_the_index_query_is_shown_as_it_is(pages):
    assert f"{MARKUP}45" in section(pages["validations"], MARKUP).locator("details code").text_content()


def test_a_boolean_result_still_explains_a_failure(browser, tmp_path):
    page = browser.open(build(tmp_path, "BOOLEAN_ONLY")["validations"])
    assert "iqr: 1 of 46 values is above" in words(page, "iqr")


def test_the_same_sentence_serves_gx_cloud():
    expectation = checks.ExpectColumnToHaveNoIqrOutliers(column="price", groupby="shop")
    expectation.render()
    content = expectation.rendered_content[0].value
    assert content.template.startswith("$column must have no value more than $k interquartile ranges")
    assert [content.params[name]["value"] for name in ("column", "k", "groupby")] == ["price", "1.5", "shop"]
