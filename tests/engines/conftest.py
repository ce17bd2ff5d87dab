import pytest

from tests.engines.builders import Builder


@pytest.fixture(scope="module")
def build(request):
    """A Builder for the engine that the test is parametrised with, indirectly."""
    return Builder(request.param, request)
