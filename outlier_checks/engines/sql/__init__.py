"""Databases, through SQLAlchemy Core. PostgreSQL does the work itself; any other sends the needed columns."""

from outlier_checks.errors import needs_extra

with needs_extra("sql"):
    from outlier_checks.engines.sql.table import SqlTable

__all__ = ["SqlTable"]
