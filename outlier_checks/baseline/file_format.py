"""A baseline as strict JSON, and the checks that keep a damaged one from being used."""

import json
import math
import os
import uuid
import zlib
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, get_args

import numpy as np

from outlier_checks.baseline import periods
from outlier_checks.baseline.profile import FENCE_FIELDS, Profile
from outlier_checks.errors import ParameterError
from outlier_checks.parameters import excluded_codes
from outlier_checks.units import FloatArray, Kind

FORMAT = "outlier-checks baseline"
VERSION = 1

_SETTINGS = ("side", "sensitivity", "frozen", "groupby", "exclude", "ignored")
_SCALARS = (str, int, float, bool, type(None))


class BaselineFileError(ValueError):
    """A saved baseline is damaged, or is of a version that this package cannot read."""


def encode(settings: Mapping[str, Any], profiles: tuple[Profile, ...]) -> dict[str, Any]:
    content = {
        "format": FORMAT,
        "version": VERSION,
        **{name: _listed(settings[name]) for name in _SETTINGS},
        "fields": list(_fields(settings["frozen"])),
        "columns": [_encode_column(profile) for profile in profiles],
    }
    return content | {"checksum": f"{zlib.crc32(json.dumps(content, allow_nan=False).encode()):08x}"}


def decode(content: Any) -> tuple[dict[str, Any], tuple[Profile, ...]]:
    """The settings, which the Baseline checks itself, and the profiles. Raises ParameterError for damage."""
    _require(isinstance(content, Mapping) and content.get("format") == FORMAT, f'"format" is not "{FORMAT}"')
    version = content.get("version")
    if type(version) is int and version > VERSION:
        raise BaselineFileError(
            f"the baseline has version {version}, but this outlier-checks reads up to version {VERSION}: upgrade it"
        )
    _require(type(version) is int and version == VERSION, f'"version" is not {VERSION}')
    _require_fields(content, "format", "version", *_SETTINGS, "fields", "columns", "checksum")
    settings = {name: content[name] for name in _SETTINGS}
    _require(isinstance(settings["frozen"], str | None), '"frozen" is not text or null')
    for name in ("groupby", "ignored"):
        settings[name] = tuple(_name(item) for item in _list(content, name))
    settings["exclude"] = excluded_codes([_scalar(code) for code in _list(content, "exclude")])
    _require(_list(content, "fields") == list(_fields(settings["frozen"])), '"fields" does not match the method')
    profiles = tuple(_decode_column(column, settings) for column in _list(content, "columns"))
    _require(len({profile.name for profile in profiles}) == len(profiles) > 0, "columns are missing or repeated")
    return settings, profiles


def can_store(name: Hashable) -> bool:
    """Whether JSON can hold this column name."""
    if isinstance(name, tuple):
        return all(not isinstance(part, tuple) and can_store(part) for part in name)
    return isinstance(name, _SCALARS) and not (isinstance(name, float) and not math.isfinite(name))


def write(content: Mapping[str, Any], path: Path) -> None:
    """Readers see the old file or the new one, never a part."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as file:
            file.write(_layout(content) + "\n")
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BaselineFileError(f"the baseline is damaged: it is not JSON ({error})") from None


def _layout(value: Any, indent: str = "") -> str:
    """Indented JSON with each period on one line, so that an update changes few lines."""
    inner = indent + "  "
    if isinstance(value, Mapping):
        lines = [f'{inner}"{name}": {_layout(item, inner)}' for name, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list | Mapping):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value)


def _fields(frozen: str | None) -> tuple[str, ...]:
    return periods.FIELDS if frozen is None else FENCE_FIELDS


def _listed(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_listed(item) for item in value]
    # Some stores turn 1.0 into 1, which must not change the checksum.
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _encode_column(profile: Profile) -> dict[str, Any]:
    numbers, present = profile.numbers, ~np.isnan(profile.numbers).all(axis=2)
    whole = (abs(numbers) < 2**53) & (numbers == np.trunc(numbers))
    cells = numbers.astype(object)
    cells[whole] = numbers[whole].astype(np.int64)
    cells[~np.isfinite(numbers)] = None
    groups = [
        {"key": list(key), "origin": origin, "periods": rows[len(rows) - count :]}
        for key, origin, rows, count in zip(
            profile.keys, profile.origin, cells.tolist(), present.sum(axis=1).tolist(), strict=True
        )
    ]
    return {"name": _listed(profile.name), "kind": profile.kind, "groups": groups}


def _decode_column(column: Any, settings: Mapping[str, Any]) -> Profile:
    _require_fields(column, "name", "kind", "groups")
    name, kind, groups = _name(column["name"]), column["kind"], _list(column, "groups")
    try:
        _require(isinstance(kind, str) and kind in get_args(Kind), '"kind" is unknown')
        for group in groups:
            _require_fields(group, "key", "origin", "periods")
            _require(type(group["origin"]) is int and abs(group["origin"]) < 1e39, '"origin" is not a whole number')
        keys = tuple(tuple(map(_scalar, _list(group, "key"))) for group in groups)
        _require(all(len(key) == len(settings["groupby"]) for key in keys), 'a key does not match "groupby"')
        _require(len(set(keys)) == len(keys), "a group is repeated")
        numbers = _decode_numbers([_list(group, "periods") for group in groups], settings["frozen"])
    except ParameterError as error:
        raise ParameterError(f"in column {name!r}, {error}") from None
    return Profile(name, kind, keys, np.array([group["origin"] for group in groups], object), numbers)


def _decode_numbers(groups: list[list[Any]], frozen: str | None) -> FloatArray:
    fields, counts = len(_fields(frozen)), np.array([len(rows) for rows in groups], np.intp)
    most = periods.PERIODS if frozen is None else 1
    _require(((counts >= 1) & (counts <= most)).all(), f"a group has no periods, or more than {most}")
    rows = [row for group in groups for row in group]
    _require(all(isinstance(row, list) and len(row) == fields for row in rows), f"a period is not {fields} numbers")
    cells = [cell for row in rows for cell in row]
    _require(set(map(type, cells)) <= {int, float, type(None)}, "a period holds something other than numbers")
    try:
        flat = np.array(cells, float).reshape(-1, fields)
    except OverflowError:
        raise ParameterError("a number is too large") from None
    _require(np.count_nonzero(~np.isfinite(flat)) == cells.count(None), "a number is not finite")
    if frozen is None:
        _check_periods(flat)
    else:
        flat = np.where(np.isnan(flat), [-np.inf, np.nan, np.inf], flat)
        _require((flat[:, :-1] <= flat[:, 1:]).all(), "the fences cross, or have no center")
    width = counts.max(initial=1)
    numbers = np.full((len(groups), width, fields), np.nan)
    numbers[np.arange(width) >= width - counts[:, None]] = flat
    return numbers


def _check_periods(flat: FloatArray) -> None:
    rows, least_value, median, most_value, lowest, highest, least = flat.T
    _require(((rows >= 1) & (rows < 2**63) & (rows == np.trunc(rows))).all(), '"rows" is not a count')
    _require(((least_value <= median) & (median <= most_value)).all(), "min, median and max are missing or cross")
    ordered = (least > 0) & (least <= lowest) & (lowest <= highest)
    _require((ordered | np.isnan([lowest, highest, least]).all(axis=0)).all(), "the levels are incomplete or cross")


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise ParameterError(problem)


def _require_fields(entry: Any, *names: str) -> None:
    if not isinstance(entry, Mapping):
        raise ParameterError(f'an object with "{names[0]}" is expected, not {entry!r:.40}')
    if odd := set(names) ^ set(entry):
        name = min(odd, key=str)
        raise ParameterError(f'"{name!s:.40}" is {"missing" if name in names else "not a known field"}')


def _list(entry: Mapping[str, Any], name: str) -> list[Any]:
    _require(isinstance(entry[name], list), f'"{name}" is not a list')
    return entry[name]


def _scalar(value: Any) -> Any:
    if isinstance(value, tuple) or not isinstance(value, Hashable) or not can_store(value):
        raise ParameterError(f"{value!r:.40} is not text, a finite number or null")
    return value


def _name(value: Any) -> Hashable:
    return tuple(map(_scalar, value)) if isinstance(value, list) else _scalar(value)
