"""What is particular to databases."""

import datetime as dt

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
