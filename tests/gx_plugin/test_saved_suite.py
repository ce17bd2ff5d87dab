"""A suite saved by the first release opens in every later one. Its file is never to be regenerated."""

import shutil
from pathlib import Path

import great_expectations as gx
import pandas as pd
import pytest

import outlier_checks as oc
import outlier_checks.gx
from tests.samples import B

VERSION_1 = Path(__file__).parents[1] / "data" / "suite_v1.json"
METHODS = [
    oc.Auto(2, side="upper"),
    oc.IQR(3, "halves", side="upper"),
    oc.ZScore(4, 1, side="upper"),
    oc.MAD(5, side="upper"),
    oc.Grubbs(0.01, side="upper"),
    oc.Dixon(0.01, "r11", side="upper"),
    oc.ChiSquare(0.01, 2_500, side="upper"),
    oc.ESD(0.01, 3, side="upper"),
    oc.Regression(["step"], 0.01, log=True, side="upper"),
    oc.Hampel("step", 7, 8, side="upper"),
    oc.Mahalanobis(["price", "step"], 0.01, log=True),
]


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    context = gx.get_context(mode="file", project_root_dir=tmp_path_factory.mktemp("gx"))
    shutil.copy(VERSION_1, Path(context.root_directory, "expectations"))
    return context


def test_every_setting_is_read_back(context):
    *plain, learned, with_parameter = context.suites.get("suite_v1").expectations
    assert [expectation.method() for expectation in plain] == METHODS
    for expectation in plain:
        assert (expectation.groupby, expectation.exclude) == (["shop"], [-999])
        assert (expectation.if_not_assessed, expectation.severity) == ("fail", "warning")
        assert expectation.method().is_test or (expectation.mostly, expectation.max_count) == (0.999, 2)
    assert learned.method().columns == ("price",)
    assert with_parameter.k == {"$PARAMETER": "reach"}


def test_every_expectation_finds_the_wrong_price(context):
    """Row 20 is wrong. Row 30 holds the excluded code, row 40 is closed, and 500 is usual in the south."""
    north = pd.DataFrame({"shop": "north", "step": range(1, 46), "price": B * 5, "state": "open"})
    frame = pd.concat([north, north.assign(shop="south", price=50 * north["price"])], ignore_index=True)
    frame.loc[[20, 30, 40], "price"], frame.loc[40, "state"] = [500, -999, 9_000], "closed"
    asset = context.data_sources.add_pandas("pandas").add_dataframe_asset("prices")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    results = batch.validate(context.suites.get("suite_v1"), expectation_parameters={"reach": 3}).results
    found = [(outcome.success, outcome.result["partial_unexpected_index_list"]) for outcome in results]
    assert found == [(False, [20])] * (len(METHODS) + 2)
    assert {outcome.result["missing_count"] for outcome in results} == {1}
