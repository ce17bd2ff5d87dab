"""Loading a saved Pandera schema, and refusing one that would check less than it seems to."""

import inspect
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pandera.io.pandas_io import deserialize_schema
from pandera.pandas import Check, Column, DataFrameSchema

import outlier_checks.pandera  # noqa: F401 (registers the checks)
from outlier_checks.errors import DataError

_SCHEMA_KEYS = {*inspect.signature(DataFrameSchema).parameters, "multiindex", "api", "dataframe_library"}
_COLUMN_KEYS = {*inspect.signature(Column).parameters}
_FILE_KEYS = {"schema_type", "version"}


def load_schema(path: Path) -> DataFrameSchema:
    content = path.read_bytes()
    try:
        saved = json.loads(content) if path.suffix.lower() == ".json" else yaml.safe_load(content)
        _require_known_keys(saved)
        schema: DataFrameSchema = deserialize_schema(saved)
    except Exception as error:  # Pandera lets whatever a damaged file causes escape
        raise DataError(f"{path} is not a usable schema: {' '.join(str(error).split())[:300]}") from error
    # Dropped rows would count as a pass, and there is no frame to hand back.
    for part in (schema, *schema.columns.values()):
        part.drop_invalid_rows = False
    return schema


def _require_known_keys(saved: Any) -> None:
    """Pandera ignores a key that it does not know, so a misspelled check would pass."""
    if not isinstance(saved, Mapping) or not any(saved.get(key) for key in ("columns", "checks", "index", "unique")):
        raise ValueError("it has no columns and no checks")
    _refuse(saved.keys() - _SCHEMA_KEYS - _FILE_KEYS, "the schema has an unknown key")
    columns = saved.get("columns") or ()
    for part in (*(columns.values() if isinstance(columns, Mapping) else columns), *(saved.get("index") or ())):
        checks = dict(part).keys() - _COLUMN_KEYS - _FILE_KEYS
        _refuse([key for key in checks if not callable(getattr(Check, str(key), None))], "there is no check named")
        if part.get("checks") is not None:
            _refuse(checks, "beside a `checks:` list, Pandera would ignore")


def _refuse(keys: Iterable[Any], complaint: str) -> None:
    for key in sorted(map(str, keys)):
        raise ValueError(f"{complaint} {key!r}")
