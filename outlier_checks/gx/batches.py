"""From a GX execution engine to a table that the core can read."""

from collections.abc import Callable, Hashable
from typing import Any

from great_expectations.execution_engine import SqlAlchemyExecutionEngine

from outlier_checks.engines import open_table
from outlier_checks.table import Names, Table


def open_batch(execution_engine: Any, domain: dict[str, Any], carry: Callable[[Table], Names]) -> Table:
    """The batch's rows after `row_condition`. `carry` picks the columns that identify an outlier's row."""
    records = execution_engine.get_domain_records(domain)

    def opened(carried: Names) -> Table:
        if not isinstance(execution_engine, SqlAlchemyExecutionEngine):
            return open_table(records, carried)
        from outlier_checks.engines.sql import SqlTable

        return SqlTable(execution_engine.get_connection, records, carried)

    table = opened(())
    carried = carry(table)
    return opened(carried) if carried else table


def spelled_as_in(table: Table, name: Hashable) -> Hashable:
    """GX's own expectations find a column whatever its letter case."""
    if not isinstance(name, str) or name in table.names:
        return name
    matches = [known for known in table.names if str(known).casefold() == name.casefold()]
    return matches[0] if len(matches) == 1 else name
