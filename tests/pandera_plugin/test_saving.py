import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pandera.polars
import pytest
from pandera.errors import SchemaError

import outlier_checks as oc
from outlier_checks import pandera as checks
from tests.samples import B

CHECKS = [
    checks.no_outliers(),
    checks.no_outliers(baseline="baseline.json", max_count=0),
    checks.no_outliers(baseline=oc.Baseline.fit(pd.DataFrame({"x": B * 5}))),
    checks.no_iqr_outliers(np.float64(2.5), "halves", groupby=["g", "h"], mostly=0.99, side="upper"),
    checks.no_zscore_outliers(2.5, exclude=[np.int64(-999), pd.Timestamp("1970-01-01")], raise_warning=True),
    checks.no_mad_outliers(name="own name", error="own text", n_failure_cases=3, title="t"),
    checks.passes_grubbs_test(0.01, groupby="g", if_not_assessed="fail"),
    checks.passes_dixon_test(ratio="r11"),
    checks.passes_chi_square_test(variance=0.5),
    checks.passes_esd_test(max_outliers=3),
    checks.no_regression_outliers("y", log=True),
    checks.no_multivariate_outliers(["x", "y"]),
    checks.no_spikes("time", window=7),
]


@pytest.mark.parametrize("form", ["yaml", "json"])
@pytest.mark.parametrize("dtype", ["float64", "datetime64[ns]", "timedelta64[ns]"])
def test_round_trip(form, dtype):
    schema = pa.DataFrameSchema({"x": pa.Column(dtype, CHECKS)}, checks=[*CHECKS, checks.no_outliers(columns="x")])
    loaded = getattr(pa.DataFrameSchema, f"from_{form}")(getattr(schema, f"to_{form}")())
    assert (loaded.columns["x"].checks, loaded.checks) == (CHECKS, schema.checks)


def test_round_trip_on_polars():
    schema = pandera.polars.DataFrameSchema({"x": pandera.polars.Column(float, CHECKS)})
    assert pandera.polars.DataFrameSchema.from_yaml(schema.to_yaml()).columns["x"].checks == CHECKS


def test_a_schema_saved_by_the_first_release_opens():
    schema = pa.DataFrameSchema.from_yaml(Path(__file__).parents[1] / "data" / "schema_v1.yaml")
    assert schema.columns["x"].checks == [check for check in CHECKS if not isinstance(check._method, oc.Baseline)]


def test_an_edited_file_takes_effect():
    saved = pa.DataFrameSchema({"x": pa.Column(int, checks.no_iqr_outliers())}).to_yaml()
    with pytest.raises(SchemaError, match=r"above 19 \(IQR, k=3\)"):
        pa.DataFrameSchema.from_yaml(saved.replace("k: 1.5", "k: 3")).validate(pd.DataFrame({"x": [*B, 13, 14, 90]}))


def test_loading_without_the_plugin_is_an_error(tmp_path):
    pa.DataFrameSchema({"x": pa.Column(int, checks.no_outliers())}).to_yaml(tmp_path / "schema.yaml")
    code = "import pandera.pandas as pa; pa.DataFrameSchema.from_yaml('schema.yaml')"
    loading = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "has no attribute 'no_outliers'" in loading.stderr


def test_a_baseline_as_an_object_or_a_path(tmp_path):
    baseline, path = oc.Baseline.fit(pd.DataFrame({"x": B * 5})), tmp_path / "baseline.json"
    baseline.save(path)
    for given in (baseline, path):
        saved = pa.DataFrameSchema({"x": pa.Column(int, checks.no_outliers(baseline=given))}).to_yaml()
        schema = pa.DataFrameSchema.from_yaml(saved)
        assert len(schema.validate(pd.DataFrame({"x": [11]}))) == 1
        with pytest.raises(SchemaError, match="500 at row 0"):
            schema.validate(pd.DataFrame({"x": [500]}))
    oc.Baseline.fit(pd.DataFrame({"x": [50 * b for b in B * 5]})).save(path)
    assert len(schema.validate(pd.DataFrame({"x": [500]}))) == 1
    with pytest.raises(oc.ParameterError, match="leave them out"):
        checks.no_outliers(2, baseline=baseline)
