"""The case table through Great Expectations."""

import pytest

from tests.engines.builders import engines, to_sql
from tests.engines.cases import CASES, REFUSED

gx = pytest.importorskip("great_expectations")
ours = pytest.importorskip("outlier_checks.gx")

EXPECTATIONS = {
    getattr(ours, name).method_type: getattr(ours, name) for name in ours.__all__ if name.startswith("ExpectColumn")
}
GX_ENGINES = engines("pandas", "sqlite", "postgres", "spark")
ONE_PER_INPUT = {case.name: case for case in reversed(CASES) if type(case.method) in EXPECTATIONS}
ENGINES_AND_CASES = [
    pytest.param(*engine.values, case, marks=engine.marks, id=f"{engine.values[0]}-{case}")
    for engine in GX_ENGINES
    for case in ONE_PER_INPUT.values()
    if case.runs_on(*engine.values)
]


def validate(build, table, expectation):
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    if build.engine in ("sqlite", "postgres"):
        source = context.data_sources.add_sql("source", connection_string=build.url)
        asset = source.add_table_asset("asset", table_name=to_sql(table, build.database))
        result = asset.add_batch_definition_whole_table("all").get_batch().validate(expectation)
        source.get_engine().dispose()
        source.get_execution_engine().engine.dispose()
        return result
    source = getattr(context.data_sources, f"add_{build.engine}")("source")
    definition = source.add_dataframe_asset("asset").add_batch_definition_whole_dataframe("all")
    return definition.get_batch({"dataframe": build(table)}).validate(expectation)


@pytest.mark.parametrize(("build", "case"), ENGINES_AND_CASES, indirect=["build"])
def test_case(build, case):
    settings = case.method.parameters() | case.options | {"if_not_assessed": "fail"}
    outcome = validate(build, case.table, EXPECTATIONS[type(case.method)](column=case.column, **settings))

    assert outcome.result, outcome.exception_info
    assert outcome.success == (case.status == "clean" and not case.unassessed_groups)
    assert outcome.result["details"]["status"] == case.status
    assert outcome.result["unexpected_count"] == len(case.flagged or [])
    assert outcome.result["details"]["missing"] == case.missing


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.parametrize("build", GX_ENGINES, indirect=True)
def test_other_types_fail_with_the_cause(build, name):
    table, holds = REFUSED[name]
    outcome = validate(build, table, ours.ExpectColumnToHaveNoIqrOutliers(column="x"))
    assert not outcome.success
    assert f"is {holds}, but outlier checks need" in str(outcome.exception_info)
