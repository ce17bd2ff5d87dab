"""On seeded, messy data every engine answers as pandas does, whose answers other tests hold to outside references."""

import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import outlier_checks as oc
from outlier_checks.engines import open_table
from outlier_checks.engines.remote import ranking
from tests.engines.builders import REMOTE, engines, to_pandas
from tests.engines.cases import METHODS

IN_ENGINE = engines("duckdb", "ibis", "postgres", "spark")
EVERY_FRAME = engines("polars", "polars_lazy", "pyarrow", *REMOTE)


def messy(rows, seed):
    rng = np.random.default_rng(seed)
    keys = rng.choice(["a", "b", "c", None, "rare"], rows, p=[0.4, 0.3, 0.14, 0.14, 0.02])
    values = np.where(keys == "a", rng.lognormal(3, 0.5, rows), rng.normal(-5, 2, rows).round(1))
    values = np.where((keys == "c") & (rng.random(rows) < 0.7), 0, values)
    values[:8] = [1e6, 1e6, -4e4, 9e3, np.nan, np.inf, -999, 1e-9]
    days = [dt.date(2024, 1, 1) + dt.timedelta(days=int(day)) for day in rng.integers(0, 6, rows)]
    return pa.table({"x": pa.array(values, mask=rng.random(rows) < 0.03), "g": pa.array(keys), "day": days})


MESSY = messy(190, seed=1)


@pytest.fixture(scope="module")
def data(build):
    return build(MESSY)


def assert_same(found, expected):
    assert (found.status, found.count, found.n) == (expected.status, expected.count, expected.n)
    assert sorted(found.outliers["value"]) == sorted(expected.outliers["value"])
    ours, theirs = (result.groups.drop(columns="g", errors="ignore") for result in (found, expected))
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, atol=1e-30)


@pytest.mark.parametrize("groupby", [None, "g"])
@pytest.mark.parametrize("method", [*METHODS, oc.IQR(quartiles="halves", side="lower")], ids=lambda method: method.name)
@pytest.mark.parametrize("build", EVERY_FRAME, indirect=True)
def test_every_method(data, method, groupby):
    options = {"column": "x", "groupby": groupby, "exclude": [-999]}
    assert_same(oc.detect(data, method, **options), oc.detect(to_pandas(MESSY), method, **options))


@pytest.mark.parametrize(
    "options", [{}, {"batch_by": "day", "groupby": "g"}, {"method": oc.IQR(), "groupby": "g"}], ids=str
)
@pytest.mark.parametrize("build", EVERY_FRAME, indirect=True)
def test_baselines_fit_and_judge(build, data, options):
    ours, theirs = (oc.Baseline.fit(history, columns="x", **options) for history in (data, to_pandas(MESSY)))
    assert ours.to_dict() == theirs.to_dict()
    batch = messy(60, seed=2)
    assert_same(oc.detect(build(batch), ours, column="x"), oc.detect(to_pandas(batch), theirs, column="x"))


@pytest.mark.parametrize("groupby", [(), ("g",)], ids=["whole", "grouped"])
@pytest.mark.parametrize("build", IN_ENGINE, indirect=True)
def test_every_request_when_pieces_are_split(build, groupby, monkeypatch):
    monkeypatch.setattr(ranking, "MAX_SORTED", 40)
    crowded = pa.table({"x": 1e9 + np.random.default_rng(3).standard_t(2, 200).round(1), "g": ["crowded"] * 200})
    table = pa.concat_tables([MESSY.select(["x", "g"]), crowded])
    ours, theirs = (open_table(frame).column("x", groupby).sample for frame in (build(table), to_pandas(table)))

    ranks = (theirs.size[:, None] * np.array([-1, 0.02, 0.3, 0.7, 0.71, 2])).astype(np.intp)
    np.testing.assert_array_equal(ours.order(ranks), theirs.order(ranks))
    center, bounds = theirs.quantiles(0.5)[:, 0], theirs.order(ranks) + np.array([np.nan, 0, 0, 0.01, -np.inf, np.inf])
    np.testing.assert_array_equal(ours.median_distance(center), theirs.median_distance(center))
    np.testing.assert_array_equal(ours.count_below(bounds), theirs.count_below(bounds))
    np.testing.assert_allclose(ours.mean_distance(center), theirs.mean_distance(center), rtol=1e-12)
    np.testing.assert_allclose(ours.moments(trim=5), theirs.moments(trim=5), rtol=1e-12, atol=1e-12)
    start = np.resize([0.0, 0.5, np.nan], len(center))
    gaps = [sorted(zip(*sample.gaps(center, start, 2), strict=True)) for sample in (ours, theirs)]
    assert gaps[0] == gaps[1] != []
