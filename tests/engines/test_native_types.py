"""What engines can hold and pandas cannot: collations, dates outside Python's calendar, Java's zones."""

import datetime as dt
import itertools

import pandas as pd
import pytest
import sqlalchemy as sa

import outlier_checks as oc
from outlier_checks.engines import open_table
from outlier_checks.engines.sql import SqlTable
from tests.engines.builders import engines
from tests.engines.cases import BASE, table

_numbers = itertools.count()
IGNORING_CASE = {"postgres": "ignoring_case", "spark": "UTF8_LCASE"}


def from_sql(build, columns, cells, carry=()):
    """`columns` is a SELECT list over the text `cell` and its number `i`."""
    rows = ", ".join(f"({i}, {'NULL' if cell is None else repr(cell)})" for i, cell in enumerate(cells))
    query, name = f"SELECT {columns} FROM (VALUES {rows}) AS cells (i, cell)", f"native_{next(_numbers)}"
    if build.engine == "postgres":
        return SqlTable(build.database.connect, sa.text(query), carry)
    if build.engine in ("duckdb", "spark"):
        return open_table((build.connection if build.engine == "duckdb" else build.session).sql(query), carry)
    build.backend.con.execute(f"CREATE TABLE {name} AS {query}")
    return open_table(build.backend.table(name), carry)


@pytest.mark.parametrize("build", engines("duckdb", "ibis", "ibis_sqlite", "postgres", "spark"), indirect=True)
def test_keys_that_a_collation_takes_for_equal_stay_apart(build):
    keys = ["é", "É", "a", "A"]
    values = [(value * 10**place, key) for place, key in enumerate(keys) for value in (1, 2, 3, 4, 5)]
    rows = ", ".join(f"({value}, '{key}')" for value, key in [*values, ("NULL", "A"), (900, "a")])
    text = f"{'STRING' if build.engine == 'spark' else 'TEXT'} COLLATE {IGNORING_CASE.get(build.engine, 'NOCASE')}"
    statements = [f"CREATE TABLE collated (x INTEGER, g {text})", f"INSERT INTO collated VALUES {rows}"]
    if build.engine == "spark":
        data = build.session.sql(f"SELECT x, CAST(g AS {text}) AS g FROM VALUES {rows} AS t (x, g)")
    elif build.engine in ("postgres", "ibis_sqlite"):
        collation = "CREATE COLLATION ignoring_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        with build.database.begin() as connection:
            for statement in [collation] * (build.engine == "postgres") + statements:
                connection.exec_driver_sql(statement)
        is_ibis = build.engine == "ibis_sqlite"
        data = build.backend.table("collated") if is_ibis else SqlTable(build.database.connect, sa.table("collated"))
    else:
        (build.backend.con if build.engine == "ibis" else build.connection).execute(";".join(statements))
        data = (build.backend if build.engine == "ibis" else build.connection).table("collated")
    found = oc.detect(data, oc.IQR(), column="x", groupby="g")
    assert found.groups[["g", "n", "q1"]].to_numpy().tolist() == [
        ["A", 5, 2000],
        ["a", 6, 225],
        ["É", 5, 20],
        ["é", 5, 2],
    ]
    assert found.outliers[["g", "value"]].to_numpy().tolist() == [["a", 900]]


@pytest.mark.parametrize("dtype", ["DATE", "TIMESTAMP"])
@pytest.mark.parametrize("build", engines("duckdb", "ibis", "postgres", "spark"), indirect=True)
def test_a_date_that_python_cannot_hold_is_shown_as_text(build, dtype):
    cells = [*(f"2024-01-{day:02}" for day in range(1, 21)), None, "9999-12-31", "10000-01-01", "20240-03-15"]
    data = from_sql(build, f"CAST(cell AS {dtype}) AS x, CAST(cell AS {dtype}) AS copy", cells, ("copy",))
    found = oc.detect(data, oc.IQR(), column="x")
    assert (found.count, found.missing) == (3, 1)
    for name in ("value", "copy"):
        far, next_day, last_day = found.outliers[name]
        assert ("20240-03-15" in far, "10000-01-01" in next_day, last_day.year) == (True, True, 9999)
    assert "20240-03-15" in str(found)


@pytest.mark.parametrize("dtype", ["DATE", "TIMESTAMPTZ"])
@pytest.mark.parametrize("build", ["duckdb", "ibis", "postgres"], indirect=True)
def test_such_dates_as_keys(build, dtype):
    cells = ["2024-01-01", "infinity", "20240-01-01", None] * 6
    data = from_sql(build, f"CASE i WHEN 1 THEN 900 ELSE i END AS x, CAST(cell AS {dtype}) AS g", cells)
    found = oc.detect(data, oc.IQR(), column="x", groupby="g")
    assert list(found.groups["n"]) == [6] * 4
    assert "900 (g=infinity" in str(found)


@pytest.mark.parametrize("build", engines("duckdb", "spark"), indirect=True)
def test_a_session_zone_that_python_does_not_know(build):
    zone, hours = ("GMT+8", 8) if build.engine == "spark" else ("PST", 0)
    moments = [dt.datetime(2024, 3, 1, tzinfo=dt.UTC) + dt.timedelta(hours=value) for value in BASE]
    data, run = build(table(moments)), (build.connection if build.engine == "duckdb" else build.session).sql
    run(f"SET TIME ZONE '{zone}'")
    try:
        found = oc.detect(data, oc.IQR())
    finally:
        run("SET TIME ZONE 'UTC'")
    assert list(found.outliers["value"]) == moments[-1:]
    assert (found.upper, found.upper.utcoffset()) == (pd.Timestamp("2024-03-02 07:00Z"), dt.timedelta(hours=hours))
