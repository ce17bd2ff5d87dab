"""From the flags' text to a method and its excluded codes."""

from argparse import Namespace
from dataclasses import MISSING, fields
from typing import Any

from outlier_checks.cli.source import Source
from outlier_checks.errors import ParameterError
from outlier_checks.methods import METHODS, Method
from outlier_checks.parameters import Code, excluded_codes, one_of

_NAMING_COLUMNS = ("on", "order_by", "columns")


class MethodChoice:
    """--method and --param, checked before the file is read as far as they can be."""

    def __init__(self, options: Namespace) -> None:
        name = (options.method or "auto").lower().replace("-", "_")
        self._class = METHODS[one_of("--method", name, list(METHODS))]
        known = {field.name: field for field in fields(self._class) if field.init}
        self._settings: dict[str, Any] = {}
        for setting in options.param:
            key, is_pair, text = setting.partition("=")
            key = key.replace("-", "_")
            if not is_pair or key not in known:
                raise ParameterError(f"--param takes NAME=VALUE, for {name} one of {', '.join(known)}, not {setting!r}")
            self._settings[key] = [*self._settings.get(key, ()), text] if key in _NAMING_COLUMNS else _value(text)
        self.takes_columns = "columns" in known
        if self.takes_columns and options.columns:
            self._settings["columns"] = options.columns
        for key, field in known.items():
            if key not in self._settings and field.default is MISSING and field.default_factory is MISSING:
                flag = "--columns" if key == "columns" else f"--param {key}=..."
                raise ParameterError(f"--method {name} needs {flag}")
        self._build({})

    def for_file(self, source: Source) -> Method:
        return self._build({key: source.named(self._settings[key]) for key in _NAMING_COLUMNS if key in self._settings})

    def _build(self, columns: dict[str, list[str]]) -> Method:
        guessed = {key: ",".join(self._settings[key]).split(",") for key in _NAMING_COLUMNS if key in self._settings}
        return self._class(**(self._settings | guessed | columns))


def codes(options: Namespace) -> tuple[Code, ...]:
    return excluded_codes([_value(text) for text in options.exclude])


def _value(text: str) -> Any:
    for parse in (int, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None, "null": None}.get(text.lower(), text)
