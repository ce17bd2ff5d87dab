"""Real engines for the whole test run: a throwaway PostgreSQL server and a local Spark session."""

import os

import pytest

from tests.engines import servers


def _needs(missing):
    if missing:
        (pytest.fail if os.environ.get("OUTLIER_CHECKS_REQUIRE_ENGINES") == "1" else pytest.skip)(missing)


@pytest.fixture(scope="session")
def postgres():
    """The SQLAlchemy URL of an empty database, as text."""
    _needs(servers.why_no_postgres())
    with servers.postgres() as url:
        yield url


@pytest.fixture(scope="session")
def spark():
    """A Spark session. Mark its tests `xdist_group("spark")`, so that parallel workers start only one."""
    _needs(servers.why_no_spark())
    with servers.spark() as session:
        yield session
