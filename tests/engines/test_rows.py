"""The way back to the rows of a table that stays in its engine."""

import numpy as np
import pyarrow as pa
import pytest
import sqlalchemy as sa

import outlier_checks as oc
from outlier_checks.engines import open_table
from outlier_checks.engines.remote import table as remote_table
from outlier_checks.engines.sql import SqlTable
from tests.engines.builders import REMOTE, engines
from tests.engines.cases import BASE, table


def carrying(build, data, *carry):
    return build(data, carry) if build.engine in ("sqlite", "postgres") else open_table(build(data), carry)


def as_arrow(frame, engine):
    return getattr(frame, {"duckdb": "to_arrow_table", "spark": "toArrow"}.get(engine, "to_pyarrow"))()


@pytest.mark.parametrize("build", engines(*REMOTE), indirect=True)
def test_only_the_worst_rows_come_back_but_all_are_counted(build):
    values = np.concatenate([np.zeros(5000), np.arange(1, 1101), -np.arange(1, 101) / 1000])
    found = oc.detect(carrying(build, table(values, id=range(len(values))), "id"), oc.IQR(), column="x")
    assert (found.count, found.findings.flagged.below) == (1200, 100)
    assert list(found.outliers["value"]) == list(range(1100, 100, -1))
    assert list(found.outliers["id"]) == list(range(6099, 5099, -1))
    assert "1100 at id=6099" in str(found)
    with pytest.raises(oc.DataError, match="no positions"):
        _ = found.mask


@pytest.mark.parametrize("groups", [50, 600], ids=["counted_apart", "counted_from_the_rows"])
@pytest.mark.parametrize("build", ["duckdb", "postgres"], indirect=True)
def test_the_counts_of_many_groups_include_the_rows_that_are_not_listed(build, groups):
    values = np.concatenate([np.zeros(4800), np.arange(1, 1201), -np.arange(1, 601) / 1000])
    data = table(values, g=np.arange(len(values)) % groups, id=range(len(values)))
    found = oc.detect(carrying(build, data, "id"), oc.IQR(), column="x", groupby="g")
    assert (found.count, found.findings.flagged.below) == (1800, 600)
    assert list(found.groups["count"]) == [1800 // groups] * groups
    assert list(found.outliers["id"]) == list(range(5999, 4999, -1))


@pytest.mark.parametrize("build", engines(*REMOTE), indirect=True)
def test_the_worst_of_several_groups_is_the_furthest_for_its_group(build):
    data = table([*BASE, *(1000 * value for value in BASE[:-1]), 50_000], g=[1] * 21 + [2] * 21, id=range(42))
    found = oc.detect(carrying(build, data, "id"), oc.IQR(), column="x", groupby="g")
    assert found.outliers[["g", "id", "value"]].to_numpy().tolist() == [[1, 20, 1000], [2, 41, 50_000]]


@pytest.mark.parametrize("build", engines("duckdb", "ibis", "ibis_sqlite", "spark"), indirect=True)
@pytest.mark.parametrize("groups", [1, 10_000])
def test_mark_flags_the_outliers_and_keeps_every_row(build, groups):
    keys = np.repeat(np.arange(groups), 8)
    values = keys + np.tile([1, 2, 3, 4, 5, 90, np.nan, 3], groups)
    position = np.arange(len(keys))
    data = table(pa.array(values, mask=position % 8 == 7), g=pa.array(keys, mask=keys == 0), id=position)
    frame = build(data)
    found = oc.detect(frame, oc.IQR(), column="x", groupby="g" if groups > 1 else None)
    later = frame.filter(frame.id > 0 if build.engine.startswith("ibis") else "id > 0")
    marked = as_arrow(found.findings.flagged.mark(later, "is `out`.lier"), build.engine).sort_by("id")
    assert marked.column_names == ["x", "g", "id", "is `out`.lier"]
    assert marked["is `out`.lier"].to_pylist() == (position % 8 == 5)[1:].tolist()


@pytest.mark.parametrize("build", engines("duckdb", "ibis", "sqlite", "postgres", "spark"), indirect=True)
def test_fetch_brings_the_named_and_carried_columns(build):
    data = table(BASE, id=[2**60 + 1, *[None] * 20], other=BASE)
    fetched = carrying(build, data, "id").fetch(("x",))
    assert list(fetched.names) == ["x", "id"]
    assert sorted(fetched.array("x")) == BASE
    assert fetched.data["id"].dropna().tolist() == [2**60 + 1]


@pytest.mark.parametrize("build", engines("duckdb", "ibis", "postgres", "spark"), indirect=True)
def test_fetch_refuses_a_large_table(build, monkeypatch):
    monkeypatch.setattr(remote_table, "MAX_FETCHED_ROWS", 20)
    with pytest.raises(oc.DataError, match="more than 20 rows"):
        open_table(build(table(BASE))).fetch(("x",))


@pytest.mark.parametrize("dtype", ["DATE", "TIMESTAMP", "TIMESTAMPTZ"])
@pytest.mark.parametrize("build", ["duckdb", "ibis", "postgres"], indirect=True)
def test_an_infinite_date_is_an_outlier(build, dtype):
    cells = [*(f"'2024-01-{day:02}'" for day in range(1, 21)), "'infinity'", "'-infinity'", "NULL", "'1970-01-02'"]
    query = f"SELECT CAST(cell AS {dtype}) AS x FROM (VALUES {', '.join(f'({cell})' for cell in cells)}) AS t (cell)"
    if build.engine == "postgres":
        data = SqlTable(build.database.connect, sa.text(query))
    elif build.engine == "duckdb":
        data = build.connection.sql(query)
    else:
        build.backend.con.sql(query).create(dtype)
        data = build.backend.table(dtype)
    found = oc.detect(data, oc.IQR())
    assert (found.count, found.missing) == (3, 1)
    assert list(found.outliers["value"][:2]) == [np.inf, -np.inf]
    assert "1970-01-02" in str(found)


@pytest.mark.parametrize("build", ["duckdb"], indirect=True)
def test_nanoseconds_count(build):
    start = 1_700_000_000 * 10**9
    found = oc.detect(build(table([start + int(step) for step in BASE], pa.timestamp("ns"))), oc.IQR())
    assert (found.count, found.lower.value, found.upper.value) == (1, start - 9, start + 31)
