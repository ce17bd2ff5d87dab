"""What a check costs an engine: how many queries, and how much comes back."""

from contextlib import nullcontext

import numpy as np
import pytest
import sqlalchemy as sa

import outlier_checks as oc
from outlier_checks.engines.duckdb_relation import DuckDBRelation
from outlier_checks.engines.sql import SqlTable
from tests.engines.builders import engines
from tests.engines.cases import BASE, TWENTY, table

duckdb = pytest.importorskip("duckdb")

RNG = np.random.default_rng(0)
SPIKED = table([*RNG.normal(100, 1, 179), 1e4], g=np.arange(180) % 3)
QUERIES = {
    oc.IQR(): 3,
    oc.Percentile(): 3,
    oc.ZScore(): 3,
    oc.MAD(): 4,
    oc.Grubbs(): 3,
    oc.ChiSquare(): 3,
    oc.Dixon(): 3,
    oc.ESD(): 4,
}


def statements_of(database, job):
    statements = []

    def record(connection, cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(database, "before_cursor_execute", record)
    job()
    sa.event.remove(database, "before_cursor_execute", record)
    return statements


@pytest.mark.parametrize("groupby", [None, "g"])
@pytest.mark.parametrize("method", QUERIES, ids=lambda method: method.name)
@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_queries_per_check(build, method, groupby):
    data = build(SPIKED)
    statements = statements_of(build.database, lambda: oc.detect(data, method, column="x", groupby=groupby))
    assert len(statements) == QUERIES[method]
    assert all(statement.startswith("SELECT") for statement in statements)


@pytest.mark.parametrize("groupby", [None, "g"])
@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_queries_of_the_default(build, groupby):
    data = build(SPIKED)
    assert len(statements_of(build.database, lambda: oc.detect(data, column="x", groupby=groupby))) <= 6


@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_clean_data_needs_no_search_for_outliers(build):
    data = build(table(TWENTY))
    assert len(statements_of(build.database, lambda: oc.detect(data, oc.ZScore()))) == 2


@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_a_few_outliers_in_each_of_many_groups_need_no_query_to_count_them(build):
    query = "SELECT g, x FROM generate_series(1, 2000) g, unnest(ARRAY[1, 2, 3, 4, 5, 90]) x"
    data = SqlTable(build.database.connect, sa.text(query))
    statements = statements_of(build.database, lambda: oc.detect(data, oc.IQR(), column="x", groupby="g"))
    assert sum("generate_series" in statement for statement in statements) == 3


@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_rows_that_the_planner_does_not_expect_are_not_compared_with_every_group(build):
    plans = []

    def explain(connection, cursor, statement, parameters, *_):
        if "unnest" in statement:
            cursor.execute(f"EXPLAIN {statement}", parameters)
            plans.append(str(cursor.fetchall()))

    with build.database.connect() as connection:
        connection.exec_driver_sql("CREATE TEMP TABLE days AS SELECT 1 AS day, 0 AS g, generate_series(1, 20000) AS x")
        connection.exec_driver_sql("ANALYZE days")
        rows = "generate_series(1, 200) g, unnest(ARRAY[1, 2, 3, 4, 5, 90]) x"
        connection.exec_driver_sql(f"INSERT INTO days SELECT 2, g, x FROM {rows}")
        sa.event.listen(connection, "before_cursor_execute", explain)
        today = SqlTable(lambda: nullcontext(connection), sa.text("SELECT * FROM days WHERE day = 2"))
        assert oc.detect(today, oc.IQR(), column="x", groupby="g").count == 200
        assert ["Nested Loop" in plan for plan in plans] == [False, False]
        assert connection.scalar(sa.text("SHOW enable_nestloop")) == "on"
        assert connection.scalar(sa.text("SELECT count(*) FROM days")) == 21_200


@pytest.mark.parametrize("build", ["sqlite"], indirect=True)
def test_sqlite_is_read_once(build):
    data = build(table(BASE, g=BASE, unused=BASE))
    statements = statements_of(build.database, lambda: oc.detect(data, column="x", groupby="g"))
    (read,) = (statement for statement in statements if "sqlite_" not in statement and "PRAGMA" not in statement)
    assert "unused" not in read


@pytest.mark.parametrize("groupby", [None, "g"])
def test_a_large_table_sends_few_rows_and_its_quantiles_are_exact(groupby, monkeypatch):
    heights, collect = [], DuckDBRelation.collect
    monkeypatch.setattr(DuckDBRelation, "collect", lambda self: heights.append((got := collect(self)).height) or got)
    values = 1e9 + np.random.default_rng(1).standard_t(3, 1_000_000)
    with duckdb.connect() as connection:
        rows = connection.from_arrow(table(values, g=np.arange(len(values)) % 2))
        found = oc.detect(rows, oc.IQR(), column="x", groupby=groupby)
        assert connection.sql("SELECT * FROM duckdb_views() WHERE NOT internal").fetchall() == []
    parts = [values[::2], values[1::2]] if groupby else [values]
    assert found.groups[["q1", "q3"]].to_numpy().tolist() == [
        np.quantile(part, [0.25, 0.75]).tolist() for part in parts
    ]
    assert sum(heights) < 5_000


@pytest.mark.parametrize("groupby", [None, "g"])
@pytest.mark.parametrize("build", engines("spark"), indirect=True)
def test_spark_sorts_only_a_small_part_of_a_column(build, groupby, monkeypatch):
    from outlier_checks.engines.spark_relation import SparkRelation

    sorted_rows, ranked = [], SparkRelation.ranked
    monkeypatch.setattr(
        SparkRelation, "ranked", lambda self, *names: sorted_rows.append(self.native.count()) or ranked(self, *names)
    )
    frame = build.session.range(300_001).selectExpr("id * 1.0d AS x", "'one' AS g")
    found = oc.detect(frame, oc.IQR(), column="x", groupby=groupby)
    assert found.groups[["q1", "q3"]].to_numpy().tolist() == [[75_000, 225_000]]
    assert 0 < sum(sorted_rows) < 5_000
