"""Every engine gives the answers of the case table."""

import json

import pandas as pd
import pytest

import outlier_checks as oc
from tests.engines.builders import IN_MEMORY, REMOTE, engines
from tests.engines.cases import BASE, CASES, REFUSED, table

EVERY_ENGINE = engines(*IN_MEMORY, *REMOTE)
ENGINES_AND_CASES = [
    pytest.param(*engine.values, case, marks=engine.marks, id=f"{engine.values[0]}-{case}")
    for engine in EVERY_ENGINE
    for case in CASES
    if case.runs_on(*engine.values)
]


@pytest.mark.parametrize(("build", "case"), ENGINES_AND_CASES, indirect=["build"])
def test_case(build, case):
    found = oc.detect(build(case.table), case.method, column=case.column, **case.options)

    assert found.status == case.status
    assert sorted(found.outliers["value"]) == (case.flagged or [])
    assert found.count == len(case.flagged or [])
    assert (found.n, found.missing) == (len(case.table) - case.missing, case.missing)
    if case.fences:
        assert (found.lower, found.upper) == case.fences
    if case.pvalue is not None:
        assert found.pvalue == case.pvalue
    if case.flagged is not None:
        assert (found.groups["status"] == "not_assessed").sum() == case.unassessed_groups
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["status"] == case.status


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.parametrize("build", EVERY_ENGINE, indirect=True)
def test_other_types_are_refused(build, name):
    data, holds = REFUSED[name]
    with pytest.raises(oc.ColumnTypeError, match=f"column 'x' is {holds}"):
        oc.detect(build(data), oc.IQR(), column="x")


@pytest.mark.parametrize("build", EVERY_ENGINE[:1] + EVERY_ENGINE[2:], indirect=True)
class TestFrames:
    def test_unknown_columns_are_named(self, build):
        data = build(table(BASE, price=BASE))
        with pytest.raises(oc.DataError, match=r"'prize' is not in the data\. Did you mean 'price'"):
            oc.detect(data, column="prize")
        with pytest.raises(oc.DataError, match="'region' is not in the data"):
            oc.detect(data, column="x", groupby="region")

    def test_scan_skips_text_and_booleans(self, build):
        report = oc.scan(build(table(BASE, note=["a"] * 21, paid=[True] * 21, id=range(21))), oc.IQR())
        assert {name: found.count for name, found in report.items()} == {"x": 1, "id": 0}

    def test_groups_are_sorted_with_null_last(self, build):
        keys = ["b", None, "B", "a", "é", "b"]
        groups = oc.detect(build(table([1.0] * 6, g=keys)), oc.IQR(), column="x", groupby="g").groups
        assert list(groups["g"][:4]) == ["B", "a", "b", "é"]
        assert pd.isna(groups["g"][4])
        assert list(groups["n"]) == [1, 1, 2, 1, 1]
