"""Times the IQR check in databases and on Spark, against GX's built-in and with 10,000 groups.

Run from the repository's root: python -m tests.benchmarks.remote [postgres] [sqlite] [spark] [duckdb]
"""

import argparse
import tempfile
import time

import great_expectations as gx
import sqlalchemy as sa

import outlier_checks as oc
from outlier_checks.gx import ExpectColumnToHaveNoIqrOutliers
from tests.engines import servers

GROUPS = 10_000


def best_times(jobs, repeats):
    """Takes turns, so that a busy moment does not fall on one job alone. Returns times and outlier counts."""
    times, counts = dict.fromkeys(jobs, float("inf")), {}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            counts[name] = job()
            times[name] = min(times[name], time.perf_counter() - start)
    return times, counts


def through_gx(engine, batch, repeats):
    expectations = {
        "built-in": gx.expectations.ExpectColumnValuesToNotBeOutliers(column="x"),
        "ours": ExpectColumnToHaveNoIqrOutliers(column="x"),
        "grouped": ExpectColumnToHaveNoIqrOutliers(column="x", groupby="g"),
    }
    jobs = {name: lambda one=one: batch.validate(one).result["unexpected_count"] for name, one in expectations.items()}
    times, counts = best_times(jobs, repeats)
    assert counts["ours"] == counts["built-in"], counts
    print(
        f"{engine}: built-in {times['built-in']:.2f} s, ours {times['ours']:.2f} s "
        f"({times['built-in'] / times['ours']:.1f}x as fast), {GROUPS:,} groups {times['grouped']:.2f} s "
        f"({times['grouped'] / times['ours']:.1f}x the ungrouped time)"
    )


def context():
    made = gx.get_context(mode="ephemeral")
    made.variables.progress_bars = {"globally": False}
    return made


def sql_batch(url, *statements):
    database = sa.create_engine(url, isolation_level="AUTOCOMMIT")
    with database.connect() as connection:
        for statement in statements:
            connection.execute(sa.text(statement))
    database.dispose()
    asset = context().data_sources.add_sql("db", connection_string=url).add_table_asset("t", table_name="readings")
    return asset.add_batch_definition_whole_table("all").get_batch()


def postgres(repeats):
    normal = "100 + 10 * sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
    fill = f"CREATE TABLE readings AS SELECT i % {GROUPS} AS g, {normal} AS x FROM generate_series(1, 2000000) i"
    with servers.postgres() as url:
        through_gx("PostgreSQL, 2M rows", sql_batch(url, fill, "VACUUM ANALYZE readings"), repeats)


def sqlite(repeats):
    bell = "100 + " + " + ".join(["random() / 1e18"] * 6)
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000000)"
    fill = f"{numbers} INSERT INTO readings SELECT i % {GROUPS}, {bell} FROM n"
    with tempfile.TemporaryDirectory() as folder:
        batch = sql_batch(f"sqlite:///{folder}/data.db", "CREATE TABLE readings (g INTEGER, x REAL)", fill)
        through_gx("SQLite, 2M rows", batch, repeats)


def spark(repeats):
    with servers.spark(tiny_data=False) as session:
        frame = session.range(5_000_000).selectExpr(f"id % {GROUPS} AS g", "100 + 10 * randn(0) AS x").cache()
        frame.count()
        asset = context().data_sources.add_spark("spark").add_dataframe_asset("t")
        batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
        through_gx("Spark, 5M rows", batch, repeats)


def duckdb(repeats):
    import duckdb

    normal = "100 + 10 * sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE t AS SELECT range % {GROUPS} AS g, {normal} AS x FROM range(10000000)")
        rows = connection.table("t")
        jobs = {
            "IQR": lambda: oc.detect(rows, oc.IQR(), column="x").count,
            "IQR in groups": lambda: oc.detect(rows, oc.IQR(), column="x", groupby="g").count,
            "Auto": lambda: oc.detect(rows, column="x").count,
        }
        times, _ = best_times(jobs, repeats)
    print("DuckDB, 10M rows:", ", ".join(f"{name} {seconds:.2f} s" for name, seconds in times.items()))


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (postgres, sqlite, spark, duckdb)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*", default=list(benchmarks))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.engines:
        benchmarks[name](arguments.repeats)
