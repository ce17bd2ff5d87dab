"""The same checks on each frame library, under Pandera's default and narwhals backends."""

import importlib
import warnings
from types import SimpleNamespace

import ibis
import narwhals as nw
import numpy as np
import pandas as pd
import pandera
import polars as pl
import pyarrow
import pytest
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaErrors, SchemaWarning

import outlier_checks as oc
from outlier_checks import pandera as checks
from outlier_checks.pandera import no_iqr_outliers, no_zscore_outliers, passes_grubbs_test, treat_outliers
from tests.samples import B

DATA = {
    "id": list(range(21)),
    "x": [100.0, *map(float, B), None, float("nan"), *(10.0 * b for b in B)],
    "y": [*map(float, B * 2), 10.0, 11.0, 70.0],
    "g": [None] * 12 + ["b"] * 9,
}
SPARK = pytest.mark.xdist_group("spark")
HOSTS = [f"{library}-{mode}" for library in ("pandas", "polars", "lazy", "ibis") for mode in ("default", "narwhals")]
HOSTS += ["pyarrow-narwhals", pytest.param("pyspark-narwhals", marks=SPARK)]


def pandera_for_spark():
    if int(pd.__version__.partition(".")[0]) >= 3:
        pytest.skip("pandera.pyspark does not import with pandas 3")
    return importlib.import_module("pandera.pyspark")


@pytest.fixture(params=HOSTS)
def host(request):
    library, mode = request.param.split("-")
    if library == "pyspark":
        module, session = pandera_for_spark(), request.getfixturevalue("spark")
    else:
        module = importlib.import_module(f"pandera.{'polars' if library == 'lazy' else library}")
    make = {
        "pandas": pd.DataFrame,
        "polars": pl.DataFrame,
        "lazy": pl.LazyFrame,
        "pyarrow": pyarrow.table,
        "ibis": lambda data: ibis.memtable(pyarrow.table(data)),
        "pyspark": lambda data: session.createDataFrame(list(zip(*data.values(), strict=True)), list(data)),
    }[library]

    def validate(on_x=(), data=DATA, **options):
        schema = module.DataFrameSchema({"x": module.Column(checks=list(on_x), nullable=True)}, **options)
        return schema.validate(make(data), lazy=True)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # switching backends warns
        pandera.set_config(use_narwhals_backend=mode == "narwhals")
    with config_context(validation_depth=ValidationDepth.SCHEMA_AND_DATA):
        yield SimpleNamespace(validate=validate, name=request.param, library=library)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pandera.set_config(use_narwhals_backend=False)


def column(frame, name):
    return nw.from_native(frame).lazy().collect()[name].to_list()


def failure(host, *arguments, **options):
    with pytest.raises(SchemaErrors) as caught:
        host.validate(*arguments, **options)
    return caught.value


@pytest.mark.parametrize("check", [no_iqr_outliers(groupby="g"), passes_grubbs_test(groupby="g")], ids=repr)
def test_failure_cases_and_message(host, check):
    error = failure(host, [check])
    assert "x: 1 of 19 values is " in str(error)
    (case,) = column(error.failure_cases, "failure_case")
    assert "100" in str(case)
    if host.name.endswith("default") or host.library == "pyarrow":
        assert column(error.failure_cases, "index") == [0]


def test_pass_and_warn(host):
    assert len(column(host.validate([no_iqr_outliers()]), "id")) == 21
    with pytest.warns(SchemaWarning, match="1 of 19 values"):
        kept = host.validate([no_iqr_outliers(groupby="g", raise_warning=True)], drop_invalid_rows=True)
    assert len(column(kept, "id")) == 21


def test_frame_level(host):
    error = failure(host, checks=no_iqr_outliers(groupby="g", columns=["x", "y"]))
    assert len(column(error.failure_cases, "failure_case")) == 2
    assert "y: 1 of 21 values" in str(error)


def test_dropping_beside_another_check(host):
    ours = [no_iqr_outliers(groupby="g", n_failure_cases=1)]
    kept = host.validate(ours, checks=no_iqr_outliers(columns="y"), drop_invalid_rows=True)
    assert sorted(column(kept, "id")) == list(range(1, 20))
    assert nw.from_native(kept).collect_schema().names() == list(DATA)
    if host.name != "ibis-default":  # which keeps the wrong rows for its own checks
        data = {name: values[:10] + values[12:] for name, values in DATA.items()}
        kept = host.validate([*ours, pandera.Check.lt(115)], data, drop_invalid_rows=True)
        assert sorted(column(kept, "id")) == [*range(1, 10), 12, 13, 15, 16, 17, 18, 20]


def test_dropping_does_not_hide_a_crash_or_unassessed_data(host):
    assert "'x' is text" in str(failure(host, [no_iqr_outliers()], {"x": ["1", "2"]}, drop_invalid_rows=True))
    strict = no_zscore_outliers(if_not_assessed="fail")
    assert "cannot pass 3" in str(failure(host, [strict], {"x": [1.0, 1e9]}, drop_invalid_rows=True))


def test_unassessed_beside_failing_rows(host):
    error = failure(host, [no_iqr_outliers(groupby="g"), no_zscore_outliers(groupby="g", if_not_assessed="fail")])
    assert "cannot pass 3" in str(error)
    assert "1 of 19 values" in str(error)


@pytest.mark.parametrize(
    "check",
    [
        checks.no_regression_outliers("t", columns="x"),
        checks.no_multivariate_outliers(["x", "t"]),
        checks.no_spikes("t", columns="x"),
    ],
    ids=repr,
)
def test_methods_that_score_rows(host, check):
    t = np.arange(200.0)
    x = t + np.random.default_rng(1).normal(size=200)
    x[50] = 150
    data = {"t": t.tolist(), "x": x.tolist()}
    (case,) = column(failure(host, data=data, checks=check).failure_cases, "failure_case")
    assert "150" in str(case)
    if host.library in ("ibis", "pyspark"):  # the rows were fetched, and cannot be told apart in the engine
        assert "150" in str(failure(host, data=data, checks=check, drop_invalid_rows=True))
    else:
        assert column(host.validate(data=data, checks=check, drop_invalid_rows=True), "t") == np.delete(t, 50).tolist()


def test_a_lazy_frame_that_reorders_itself_is_not_cut_by_position():
    runs = iter(range(1, 100))
    frame = pl.LazyFrame({"x": [*B, 90]}).map_batches(lambda rows: rows.sample(10, shuffle=True, seed=next(runs)))
    module = importlib.import_module("pandera.polars")
    schema = module.DataFrameSchema(checks=no_iqr_outliers(), drop_invalid_rows=True)
    with config_context(validation_depth=ValidationDepth.SCHEMA_AND_DATA), pytest.raises(oc.DataError, match="order"):
        schema.validate(frame, lazy=True)


def test_parser_on_polars():
    module = importlib.import_module("pandera.polars")
    schema = module.DataFrameSchema({"x": module.Column(float, parsers=treat_outliers(oc.IQR(), "cap"))})
    assert schema.validate(pl.DataFrame({"x": [*map(float, B), 90.0]}))["x"].to_list() == [*B, 14.375]


@SPARK
def test_sparks_default_backend(spark):
    module = pandera_for_spark()
    frame = spark.createDataFrame(list(zip(*DATA.values(), strict=True)), list(DATA))

    def errors(check):
        schema = module.DataFrameSchema({"x": module.Column("double", check, nullable=True)})
        return schema.validate(frame.select("*")).pandera.errors

    assert "x: 1 of 19 values" in str(errors(no_iqr_outliers(groupby="g")))
    assert not errors(no_iqr_outliers())
    with pytest.warns(SchemaWarning, match="1 of 19 values"):
        assert not errors(no_iqr_outliers(groupby="g", raise_warning=True))


@pytest.mark.parametrize("host", ["pandas-default", "pandas-narwhals"], indirect=True)
def test_dropping_by_an_index_check(host):
    module = importlib.import_module("pandera.pandas")
    schema = module.DataFrameSchema(index=module.Index(int, no_iqr_outliers()), drop_invalid_rows=True)
    assert schema.validate(pd.DataFrame({"x": 1}, index=[*B, 90]), lazy=True).index.tolist() == B


@pytest.mark.parametrize("host", ["polars-default"], indirect=True)
def test_durations_on_polars(host):
    error = failure(host, [no_iqr_outliers()], {"x": list(pd.to_timedelta([*B, 90], "s").to_pytimedelta())})
    assert column(error.failure_cases, "failure_case") == ["1m 30s"]
