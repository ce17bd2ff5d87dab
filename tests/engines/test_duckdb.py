import duckdb
import pytest

import outlier_checks as oc
from outlier_checks.engines.duckdb_relation import DuckDBRelation


@pytest.mark.parametrize("kind", ["TIMESTAMP_S", "TIMESTAMP_MS"])
def test_a_far_date_in_a_coarse_timestamp(kind):
    days = "SELECT DATE '2024-01-01' + range::INTEGER AS day FROM range(28) UNION ALL SELECT DATE '9999-12-31'"
    with duckdb.connect() as connection:
        found = oc.detect(connection.sql(f"SELECT day::TIMESTAMP::{kind} AS day FROM ({days})"))
    assert found.count == 1
    assert "9999-12-31" in str(found)


@pytest.mark.parametrize("twin", ["x", "X"])
def test_columns_that_share_a_name_are_refused(twin):
    with duckdb.connect() as connection:
        rows = connection.sql(f"SELECT range AS x, 2 ** range AS {twin}, range AS y FROM range(30)")
        with pytest.raises(oc.DataError, match=f"2 columns are named '{twin}'"):
            oc.detect(rows, oc.IQR(), column=twin)
        assert oc.detect(rows, oc.IQR(), column="y").status == "clean"


@pytest.mark.parametrize("queries", [1, 2])
def test_rows_that_vanish_during_a_check_do_not_pass_it(queries, monkeypatch):
    collect, answers = DuckDBRelation.collect, []
    with duckdb.connect() as connection:

        def collect_and_empty(relation):
            answers.append(collect(relation))
            if len(answers) == queries:
                connection.execute("DELETE FROM t")
            return answers[-1]

        connection.execute("CREATE TABLE t AS SELECT 2 ** range AS x FROM range(30)")
        monkeypatch.setattr(DuckDBRelation, "collect", collect_and_empty)
        with pytest.raises(oc.DataError, match="the data changed"):
            oc.detect(connection.table("t"), oc.ZScore())
