"""Each Pandera backend hands a check its own kind of object, and wants its own kind of result."""

from importlib import import_module
from typing import Any

import pandas as pd

from outlier_checks.errors import DataError
from outlier_checks.pandera.backends.base import Backend
from outlier_checks.pandera.backends.pandas import PandasBackend

_BY_LIBRARY = {
    "polars": "PolarsBackend",
    "ibis": "IbisBackend",
    "pyspark": "SparkBackend",
    "narwhals": "NarwhalsBackend",
}


def backend_for(check_obj: Any) -> Backend:
    if isinstance(check_obj, pd.DataFrame | pd.Series):
        return PandasBackend(check_obj)
    library = type(check_obj).__module__.partition(".")[0]
    if library not in _BY_LIBRARY:
        raise DataError(f"outlier checks do not run on a {library} {type(check_obj).__name__}")
    backend: Backend = getattr(import_module(f"{__name__}.{library}"), _BY_LIBRARY[library])(check_obj)
    return backend
