"""Engines hold the data and know no method. `open_table` picks one without importing the others."""

import sys
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from outlier_checks.engines.memory.pandas_tables import ArrayTable, FrameTable, SeriesTable
from outlier_checks.engines.remote.relation import Relation
from outlier_checks.errors import DataError, needs_extra
from outlier_checks.table import Table


def open_table(data: Any, carry: tuple[Hashable, ...] = ()) -> Table:
    """Wrap the caller's data. Where rows have no position, outliers come back with their `carry` columns."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        return FrameTable(data)
    if isinstance(data, pd.Series):
        return SeriesTable(data)
    if isinstance(data, list | tuple | range | np.ndarray | pd.Index | pd.api.extensions.ExtensionArray):
        return ArrayTable(data)
    if _is(data, "polars", "DataFrame", "LazyFrame", "Series"):
        from outlier_checks.engines.memory.polars_table import PolarsTable

        return PolarsTable(data)
    if _is(data, "pyarrow", "Table", "RecordBatch", "Array", "ChunkedArray"):
        from outlier_checks.engines.memory.arrow_table import ArrowTable

        return ArrowTable(data)
    with needs_extra("lazy"):
        relation = _relation(data)
    from outlier_checks.engines.remote.table import RemoteTable

    return RemoteTable(relation, carry)


def _relation(data: Any) -> Relation:
    if _is(data, "duckdb", "DuckDBPyRelation"):
        from outlier_checks.engines.duckdb_relation import DuckDBRelation

        return DuckDBRelation(data)
    if _is(data, "ibis", "Table", "Column"):
        from outlier_checks.engines.ibis_relation import ibis_relation

        return ibis_relation(data)
    if _is(data, "pyspark.sql", "DataFrame"):
        from outlier_checks.engines.spark_relation import SparkRelation

        return SparkRelation(data)
    raise DataError(f"cannot check a {type(data).__name__}: pass a list, array, Series or dataframe")


def _is(data: Any, module: str, *classes: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(data, tuple(getattr(loaded, name) for name in classes))
