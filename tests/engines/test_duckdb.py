import duckdb
import pytest

import outlier_checks as oc


@pytest.mark.parametrize("kind", ["TIMESTAMP_S", "TIMESTAMP_MS"])
def test_a_far_date_in_a_coarse_timestamp(kind):
    days = "SELECT DATE '2024-01-01' + range::INTEGER AS day FROM range(28) UNION ALL SELECT DATE '9999-12-31'"
    with duckdb.connect() as connection:
        found = oc.detect(connection.sql(f"SELECT day::TIMESTAMP::{kind} AS day FROM ({days})"))
    assert found.count == 1
    assert "9999-12-31" in str(found)
