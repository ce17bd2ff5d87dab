"""What is particular to databases."""

import datetime as dt
from contextlib import nullcontext

import numpy as np
import pytest
import sqlalchemy as sa

import outlier_checks as oc
from outlier_checks.engines.sql import SqlTable
from tests.engines.builders import to_sql
from tests.engines.cases import BASE, table

SELECTABLES = {
    "table_without_columns": lambda name: sa.Table(name, sa.MetaData()),
    "star": lambda name: sa.select(sa.text("*")).select_from(sa.table(name)).where(sa.column("x") > 0),
    "subquery": lambda name: sa.select(sa.column("x")).select_from(sa.table(name)).subquery(),
    "text": lambda name: sa.text(f"SELECT x FROM {name} WHERE 'a' LIKE '%' AND x > :least").bindparams(least=0),
}


@pytest.mark.parametrize("form", SELECTABLES)
@pytest.mark.parametrize("build", ["sqlite", "postgres"], indirect=True)
def test_any_selectable(build, form):
    selectable = SELECTABLES[form](to_sql(table(BASE), build.database))
    found = oc.detect(SqlTable(build.database.connect, selectable), oc.IQR())
    assert (found.count, found.upper) == (1, 31)


@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_read_rights_are_enough(build):
    name = to_sql(table(BASE, g=[1] * 21), build.database)
    with build.database.begin() as connection:
        connection.execute(sa.text(f"CREATE ROLE reader LOGIN; GRANT SELECT ON {name} TO reader"))
        connection.execute(sa.text("ALTER ROLE reader SET default_transaction_read_only = on"))
    reader = sa.create_engine(sa.make_url(build.url).set(username="reader"), poolclass=sa.NullPool)
    assert oc.detect(SqlTable(reader.connect, sa.table(name)), column="x", groupby="g").count == 1


@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_equal_keys_that_print_differently_are_one_group(build):
    query = "SELECT i AS x, CASE WHEN i > 10 THEN 1.0 ELSE 1.00 END AS g FROM generate_series(1, 21) i"
    found = oc.detect(SqlTable(build.database.connect, sa.text(query)), oc.IQR(), column="x", groupby="g")
    assert found.groups[["n", "q1", "q3"]].to_numpy().tolist() == [[21, 6, 16]]


@pytest.mark.parametrize("build", ["sqlite"], indirect=True)
def test_sqlite_text_among_numbers_is_refused(build):
    query = sa.text("SELECT 1 AS x UNION ALL SELECT 'n/a' UNION ALL SELECT 2.5")
    with pytest.raises(oc.ColumnTypeError, match=r"partly text .*n/a"):
        oc.detect(SqlTable(build.database.connect, query))


@pytest.mark.parametrize("build", ["sqlite"], indirect=True)
def test_sqlite_times_with_offsets_are_compared_as_moments(build):
    texts = ["2024-03-01T12:00:00Z", "2024-03-01 14:00:00+02:00"] * 10 + ["2024-03-01T12:00:00-05:00"]
    found = oc.detect(build(table(texts)), oc.IQR())
    assert list(found.outliers["value"]) == [dt.datetime(2024, 3, 1, 17, tzinfo=dt.UTC)]


@pytest.mark.parametrize(("isolation", "streams"), [("READ COMMITTED", True), ("AUTOCOMMIT", False)])
@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_a_server_that_rounds_floats_gives_exact_quantiles_and_keeps_its_setting(build, isolation, streams):
    values = np.random.default_rng(0).normal(100, 10, 200)
    name = to_sql(table(values), build.database)
    options = {"isolation_level": isolation, "connect_args": {"options": "-c extra_float_digits=0"}}
    with sa.create_engine(build.url, poolclass=sa.NullPool, **options).connect() as connection:
        connection.execution_options(stream_results=streams)
        found = oc.detect(SqlTable(lambda: nullcontext(connection), sa.table(name)), oc.IQR())
        assert connection.scalar(sa.text("SELECT current_setting('extra_float_digits')")) == "0"
        with pytest.raises(sa.exc.DataError, match="division by zero"):
            oc.detect(SqlTable(lambda: nullcontext(connection), sa.text(f"SELECT 1 / (x - x) AS x FROM {name}")))
        assert connection.scalar(sa.text("SELECT current_setting('extra_float_digits')")) == "0"
    assert found.groups[["q1", "q3"]].to_numpy().tolist() == [np.quantile(values, [0.25, 0.75]).tolist()]


@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_a_transaction_that_the_caller_began_by_hand_stays_open(build):
    name = to_sql(table(BASE * 60, g=[group for group in range(60) for _ in BASE]), build.database)
    with sa.create_engine(build.url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        data = SqlTable(lambda: nullcontext(connection), sa.table(name))
        connection.exec_driver_sql(f"BEGIN; DELETE FROM {name} WHERE g = 0")
        assert oc.detect(data, oc.IQR(), column="x", groupby="g").count == 59
        connection.exec_driver_sql("ROLLBACK")
        assert oc.detect(data, oc.IQR(), column="x", groupby="g").count == 60


@pytest.mark.parametrize("options", [{"stream_results": True}, {"yield_per": 5}], ids=str)
@pytest.mark.parametrize("build", ["sqlite", "postgres"], indirect=True)
def test_a_streaming_connection_loses_no_row(build, options):
    name = to_sql(table(BASE[::-1]), build.database)
    found = oc.detect(SqlTable(build.database.execution_options(**options).connect, sa.table(name)), oc.IQR())
    assert (found.n, found.count, found.upper) == (21, 1, 31)


@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_numerics_beyond_float64(build):
    extremes = "SELECT unnest('{1e400, -1e400, 1e-400, NaN, Infinity}'::numeric[]) AS x"
    query = sa.text(f"{extremes} UNION ALL SELECT generate_series(1, 20)")
    found = oc.detect(SqlTable(build.database.connect, query), oc.IQR())
    assert (found.count, found.missing, found.lower, found.upper) == (3, 1, -10, 30)


@pytest.mark.parametrize("build", ["postgres"], indirect=True)
def test_a_year_is_as_long_in_the_fences_as_in_the_values(build):
    query = sa.text("SELECT i * interval '1 year' AS x FROM generate_series(1, 21) i UNION SELECT '99 years'")
    found = oc.detect(SqlTable(build.database.connect, query), oc.Percentile(0, 0.96), exclude=[dt.timedelta(365)])
    assert (found.missing, found.lower.days, found.outliers["value"][0].days) == (1, 2 * 365, 99 * 365)


@pytest.mark.parametrize("build", ["sqlite"], indirect=True)
def test_mistaken_arguments(build):
    name = to_sql(table(BASE, id=range(21)), build.database)
    with pytest.raises(oc.ParameterError, match=r"such as engine\.connect"):
        SqlTable(build.database, sa.table(name))
    with pytest.raises(oc.ParameterError, match=r"sqlalchemy\.table\(name\)"):
        SqlTable(build.database.connect, name)
    assert "id=20" in str(oc.detect(SqlTable(build.database.connect, sa.table(name), carry="id"), column="x"))
