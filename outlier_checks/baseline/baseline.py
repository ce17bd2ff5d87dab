"""The Baseline: a method whose limits come from history instead of the batch it judges."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from outlier_checks.baseline import file_format, fitting, judging
from outlier_checks.baseline.file_format import BaselineFileError
from outlier_checks.baseline.profile import Profile
from outlier_checks.baseline.rule import Envelope
from outlier_checks.core import AUTO, Columns, Exclude, scan
from outlier_checks.engines import open_table
from outlier_checks.errors import DataError, ParameterError
from outlier_checks.formatting import counted
from outlier_checks.limits import Limits
from outlier_checks.methods import Auto, ColumnMethod, Method
from outlier_checks.parameters import Code, column_names, excluded_codes, number
from outlier_checks.sample import Sample
from outlier_checks.table import Names, Table


class ShortHistoryError(DataError):
    """No column of the history has enough values to learn from."""


@dataclass(frozen=True, repr=False)
class Baseline(ColumnMethod):
    """What accepted data looked like. Make one with `fit` or `load`, and pass it wherever a method goes.

    Attributes:
        groupby: The columns whose groups each have their own history.
        exclude: The codes that count as missing.
        ignored: The columns of the history that were not to be judged, such as `batch_by`.
        frozen: The label of the method whose fences it holds, or None for the learned rule.
    """

    name = "baseline"
    profiles: tuple[Profile, ...]
    groupby: Names = field(default=(), kw_only=True)
    exclude: tuple[Code, ...] = field(default=(), kw_only=True)
    ignored: Names = field(default=(), kw_only=True)
    frozen: str | None = field(default=None, kw_only=True)
    sensitivity: float = field(default=1.0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.profiles, tuple) or not all(isinstance(item, Profile) for item in self.profiles):
            raise ParameterError("make a baseline with Baseline.fit(history) or Baseline.load(path)")
        self._store(
            sensitivity=number("sensitivity", self.sensitivity), groupby=column_names("groupby", list(self.groupby))
        )

    @classmethod
    def fit(
        cls,
        history: Any,
        method: Method = AUTO,
        *,
        columns: Columns = None,
        batch_by: Columns = None,
        groupby: Columns = None,
        exclude: Exclude = (),
    ) -> "Baseline":
        """Learn from accepted history or a training set, on any engine.

        Args:
            method: Auto learns each column's range and level. Any other fence method, such as IQR(), has its
                fences on the whole history frozen.
            columns: By default every column of numbers, dates or durations.
            batch_by: The columns that tell the past batches apart and put them in order.
            groupby: Each group gets its own history, and null is a group.
            exclude: Known codes, such as -999, to treat as missing now and in every later batch.

        Raises:
            ParameterError: The method is a test or scores rows, and so has no fences.
            DataError: A column cannot be judged, or the history is too short to learn anything.
        """
        if not isinstance(method, ColumnMethod) or method.is_test or isinstance(method, Baseline):
            what = type(method).__name__ if isinstance(method, Method) else repr(method)
            raise ParameterError(f"a baseline needs a method that draws fences, such as Auto() or IQR(), not {what}")
        table = open_table(history)
        keys, batch = column_names("groupby", groupby), column_names("batch_by", batch_by)
        codes = excluded_codes(exclude)
        names, ignored = choose_columns(table, columns, (*keys, *batch))
        if odd := [name for name in (*names, *keys) if not file_format.can_store(name)]:
            raise DataError(f"a baseline needs text or numbers as column names, not {odd[0]!r}")
        table.prepare((*names, *keys, *batch))
        with np.errstate(all="ignore"):
            profiles = tuple(_fit_column(table, method, name, keys, batch, codes) for name in names)
        if not any(profile.keys for profile in profiles):
            raise ShortHistoryError(f"the history has too few values to fit a baseline ({method.label})")
        return cls(
            profiles,
            groupby=keys,
            exclude=codes,
            ignored=tuple(name for name in ignored if name not in keys and file_format.can_store(name)),
            frozen=None if isinstance(method, Auto) else method.label,
            sensitivity=method.sensitivity if isinstance(method, Auto) else 1.0,
            side=method.side,
        )

    def updated(self, batch: Any, accept: bool = False) -> "Baseline":
        """A baseline that has also learned from this batch, and has let go of its oldest one if it is full.

        A batch with any outlier teaches nothing, unless `accept` says that it is right. Frozen fences never change.
        """
        if self.frozen is not None and accept:
            raise ParameterError(f"frozen fences ({self.frozen}) cannot take in a batch: fit a new baseline")
        table = open_table(batch)
        names = tuple(table.names) if table.is_single_column or None in self._by_name else self.columns
        if len(names) > len(self.profiles):
            raise DataError("this baseline was fitted on one unnamed column, so update it with one column")
        if self.frozen is not None or (not accept and scan(table, self, columns=list(names)).status == "outliers"):
            return self
        learned = {}
        with np.errstate(all="ignore"):
            for name in names:
                if (profile := self._profile(name)) is not None:
                    sample = table.column(name, self.groupby, self.exclude).sample
                    learned[profile.name] = fitting.learn_more(profile, sample)
        return replace(self, profiles=tuple(learned.get(profile.name, profile) for profile in self.profiles))

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON: the content of a saved file."""
        return file_format.encode({item.name: getattr(self, item.name) for item in fields(self)}, self.profiles)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "Baseline":
        """The reverse of `to_dict`. Raises BaselineFileError if the content is damaged or of a newer version."""
        try:
            settings, profiles = file_format.decode(content)
            baseline = cls(profiles, **settings)
        except (ParameterError, OverflowError) as error:
            raise BaselineFileError(f"the baseline is damaged: {error}") from None
        if content["checksum"] is not None and content["checksum"] != baseline.to_dict()["checksum"]:
            raise BaselineFileError(
                'the baseline is damaged: its checksum is wrong. After an edit by hand, set "checksum" to null.'
            )
        return baseline

    def save(self, path: str | PathLike[str]) -> None:
        """Write readable JSON, atomically."""
        file_format.write(self.to_dict(), Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Baseline":
        """Read what `save` wrote. Raises BaselineFileError if the file is damaged or of a newer version."""
        try:
            return cls.from_dict(file_format.read(Path(path)))
        except BaselineFileError as error:
            raise BaselineFileError(f"{path}: {error}") from None

    @property
    def columns(self) -> Names:
        """The names of the fitted columns."""
        return tuple(self._by_name)

    @property
    def label(self) -> str:
        return "baseline" if self.frozen is None else f"baseline of {self.frozen}"

    def parameters(self) -> dict[str, Any]:
        """The settings only. `to_dict` has all that is needed to build an equal baseline."""
        return {
            "side": self.side,
            "sensitivity": self.sensitivity,
            "frozen": self.frozen,
            "groupby": list(self.groupby),
            "exclude": list(self.exclude),
        }

    def scope(self, groupby: Names, exclude: tuple[Code, ...]) -> tuple[Names, tuple[Code, ...]]:
        if groupby and set(groupby) != set(self.groupby):
            fitted = f"with groupby={list(self.groupby)!r}" if self.groupby else "without groupby"
            raise ParameterError(f"the baseline was fitted {fitted}, so it cannot judge by {list(groupby)!r}")
        return self.groupby, tuple(dict.fromkeys((*self.exclude, *exclude)))

    def default_columns(self, usable: Sequence[Hashable]) -> Sequence[Hashable]:
        """Every fitted column, so that one that is gone or has turned to text is an error, and then any new ones."""
        if None in self._by_name or list(usable) == [None]:
            return usable
        return list(dict.fromkeys([*self.columns, *(name for name in usable if name not in self._ignored)]))

    def limits(self, sample: Sample) -> Limits:
        profile = self._profile(sample.name)
        if profile is None or not profile.keys:
            return judging.unknown_column(sample)
        if self.frozen is not None:
            return judging.frozen_limits(profile, sample)
        if profile.name not in self._envelopes:
            self._envelopes[profile.name] = Envelope(profile, self.sensitivity)
        return judging.learned_limits(profile, self._envelopes[profile.name], self.side, sample)

    def __repr__(self) -> str:
        names = ", ".join(map(repr, self.columns[:5])) + (", ..." if len(self.profiles) > 5 else "")
        groups = f", by {list(self.groupby)!r}" if self.groupby else ""
        frozen = "" if self.frozen is None else f", frozen {self.frozen}"
        return f"<Baseline of {counted(len(self.profiles), 'column')} ({names}){groups}{frozen}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_dict, (self.to_dict(),)

    def __deepcopy__(self, memo: Any) -> "Baseline":
        # Hosts copy their checks on every run, and nothing here can change.
        return self

    def _profile(self, name: Hashable) -> Profile | None:
        if name is None and len(self.profiles) > 1:
            raise ParameterError(f"the baseline has {len(self.profiles)} columns: name the values, or pass column=")
        if name is None or name in self._by_name:
            return self._by_name.get(name, self.profiles[0])
        # Databases differ in the letter case that they give a name.
        alike = [profile for profile in self.profiles if str(profile.name).casefold() == str(name).casefold()]
        return alike[0] if len(alike) == 1 and name not in self._ignored else self._by_name.get(None)

    @cached_property
    def _by_name(self) -> dict[Hashable, Profile]:
        return {profile.name: profile for profile in self.profiles}

    @cached_property
    def _ignored(self) -> frozenset[Hashable]:
        return frozenset(self.ignored)

    @cached_property
    def _envelopes(self) -> dict[Hashable, Envelope]:
        return {}


def choose_columns(table: Table, columns: Columns, keys: Names) -> tuple[Names, Names]:
    """The columns to judge, which by default are all usable ones but the keys, and the rest."""
    if columns is not None:
        names = column_names("columns", columns)
    else:
        usable = [name for name in table.names if table.is_single_column or not (name in keys or table.unusable(name))]
        names = column_names("columns", list(dict.fromkeys(usable)))
    if not names:
        raise DataError("the history has no column of numbers, dates or durations")
    chosen = set(names)
    return names, column_names("columns", list(dict.fromkeys(name for name in table.names if name not in chosen)))


def _fit_column(
    table: Table, method: ColumnMethod, name: Hashable, groupby: Names, batch_by: Names, exclude: tuple[Code, ...]
) -> Profile:
    if not isinstance(method, Auto):
        return fitting.freeze(method, table.column(name, groupby, exclude).sample)
    if batch_by:
        sample = table.column(name, tuple(dict.fromkeys((*groupby, *batch_by))), exclude).sample
        if (profile := fitting.learn_from_batches(sample, groupby)) is not None:
            return profile
    return fitting.learn_from_values(table.column(name, groupby, exclude).sample)
