"""The same Arrow table on every engine."""

import itertools

import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa

from outlier_checks.engines.sql import SqlTable

IN_MEMORY = ["pandas", "numpy", "polars", "polars_lazy", "pyarrow"]
REMOTE = ["duckdb", "ibis", "ibis_sqlite", "sqlite", "postgres", "spark"]

_numbers = itertools.count()


def engines(*names):
    """Parameters for a test or fixture, with Spark's kept on one worker."""
    return [pytest.param(name, marks=[pytest.mark.xdist_group("spark")] * (name == "spark")) for name in names]


def to_pandas(table):
    """NumPy's types, but for integers with nulls, which would become floats."""
    frame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_integer(column.type) and column.null_count:
            frame[name] = pd.array(column.to_pylist(), "Int64")
    return frame


def to_sql(table, engine):
    """Writes a new table and returns its name."""
    columns = [
        sa.Column(field.name, _sql_type(field.type), quote=True, key=f"c{place}")
        for place, field in enumerate(table.schema)
    ]
    target = sa.Table(f"data_{next(_numbers)}", sa.MetaData(), *columns)
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    with engine.begin() as connection:
        target.create(connection)
        if len(table):
            connection.execute(target.insert(), [dict(zip(target.c.keys(), row, strict=True)) for row in rows])
    return target.name


def _sql_type(dtype):
    if pa.types.is_timestamp(dtype):
        return sa.DateTime(timezone=dtype.tz is not None)
    if pa.types.is_decimal(dtype):
        return sa.Numeric(dtype.precision, dtype.scale)
    if pa.types.is_duration(dtype):
        return sa.Interval()
    if pa.types.is_integer(dtype):
        return sa.BigInteger()
    known = {pa.float64(): sa.Double, pa.float32(): sa.REAL, pa.date32(): sa.Date, pa.bool_(): sa.Boolean}
    return known.get(dtype, sa.Text)()


def to_spark(table, session):
    from pyspark.sql.pandas.types import from_arrow_schema

    plain = table.rename_columns([f"c{place}" for place in range(table.num_columns)])
    schema = from_arrow_schema(plain.schema, prefer_timestamp_ntz=True)
    return session.createDataFrame(plain, schema).toDF(*table.column_names)


class Builder:
    """Called with an Arrow table, it returns what `detect` takes on one engine."""

    def __init__(self, engine, request):
        self.engine = engine
        if engine in ("sqlite", "ibis_sqlite", "postgres"):
            folder = request.getfixturevalue("tmp_path_factory").mktemp(engine)
            self.url = request.getfixturevalue("postgres") if engine == "postgres" else f"sqlite:///{folder}/data.db"
            self.database = sa.create_engine(self.url)
            request.addfinalizer(self.database.dispose)
        if engine == "spark":
            self.session = request.getfixturevalue("spark")
        elif engine == "duckdb":
            self.connection = pytest.importorskip("duckdb").connect()
            request.addfinalizer(self.connection.close)
        elif engine in ("ibis", "ibis_sqlite"):
            ibis = pytest.importorskip("ibis")
            self.backend = (
                ibis.duckdb.connect() if engine == "ibis" else ibis.sqlite.connect(self.database.url.database)
            )
            request.addfinalizer(self.backend.disconnect)

    def __call__(self, table, carry=()):
        match self.engine:
            case "pandas":
                return to_pandas(table)
            case "numpy":
                return table.column(0).to_numpy()
            case "polars" | "polars_lazy":
                frame = pytest.importorskip("polars").from_arrow(table)
                return frame.lazy() if self.engine == "polars_lazy" else frame
            case "duckdb":
                name = f"data_{next(_numbers)}"
                self.connection.from_arrow(table).create(name)
                return self.connection.table(name)
            case "ibis":
                name = f"data_{next(_numbers)}"
                self.backend.con.from_arrow(table).create(name)
                return self.backend.table(name)
            case "ibis_sqlite":
                return self.backend.table(to_sql(table, self.database))
            case "sqlite" | "postgres":
                return SqlTable(self.database.connect, sa.table(to_sql(table, self.database)), carry)
            case "spark":
                return to_spark(table, self.session)
        return table
