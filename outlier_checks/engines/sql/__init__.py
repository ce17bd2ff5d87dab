"""Databases, through SQLAlchemy Core. PostgreSQL does the work itself; from any other the needed columns are fetched."""

from outlier_checks.errors import needs_extra

with needs_extra("sql"):
    from outlier_checks.engines.sql.table import SqlTable

__all__ = ["SqlTable"]
