"""PostgreSQL settings that last for one query, so that the caller's session and transaction stay as they were."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import sqlalchemy as sa

NO_NESTED_LOOPS = {"enable_nestloop": "off"}
"""Expecting one row, as of a day added since ANALYZE, the planner would compare every row with every group."""
UNBUFFERED = {"stream_results": False, "yield_per": None}
"""To stream, SQLAlchemy wraps any statement in a cursor, and takes the first row from the driver ahead of time."""

_IDLE = 0


def needed_for_exact_floats(connection: sa.Connection) -> dict[str, str]:
    """Some servers are set to send 15 digits of a float, which would put a value outside its own bounds."""
    digits = connection.execute(sa.select(sa.func.current_setting("extra_float_digits"))).scalar_one()
    return {"extra_float_digits": "3"} if int(digits) < 1 else {}


@contextmanager
def applied(settings: Mapping[str, str], connection: sa.Connection) -> Iterator[None]:
    if not settings:
        yield
        return
    start, *ends = (
        ("BEGIN", "COMMIT")
        if _is_outside_transactions(connection)
        else ("SAVEPOINT outlier_checks", "ROLLBACK TO outlier_checks", "RELEASE outlier_checks")
    )
    connection.exec_driver_sql(start, execution_options=UNBUFFERED)
    try:
        connection.execute(sa.select(*(sa.func.set_config(*setting, True) for setting in settings.items()))).close()
        yield
    finally:
        for end in () if connection.invalidated else ends:
            connection.exec_driver_sql(end, execution_options=UNBUFFERED)


def _is_outside_transactions(connection: sa.Connection) -> bool:
    driver = connection.connection.driver_connection
    status = getattr(getattr(driver, "info", None), "transaction_status", _IDLE)
    return getattr(driver, "autocommit", False) and status == _IDLE
