"""What in-memory containers share. Each one only hands over its columns as NumPy or pandas arrays."""

from abc import abstractmethod
from collections.abc import Hashable
from typing import Any

from outlier_checks.engines.memory import values
from outlier_checks.engines.memory.column import MemoryColumn
from outlier_checks.engines.memory.groups import Groups, group_rows
from outlier_checks.parameters import Code
from outlier_checks.table import Names, Table


class MemoryTable(Table):
    height: int
    lone_name: Hashable = None
    """The name of a lone list, array or Series."""

    def __init__(self, data: Any) -> None:
        self.data = data
        self._groups: dict[Names, Groups] = {}

    @abstractmethod
    def array(self, name: Hashable) -> Any:
        """A column as a NumPy or pandas array, without a copy where its type allows."""

    def key(self, name: Hashable) -> Any:
        """A column to group or order by, in the form that is quickest to factorise."""
        return self.array(name)

    def groups(self, names: Names) -> Groups | None:
        if names and names not in self._groups:
            self._groups[names] = group_rows(names, self.key)
        return self._groups.get(names)

    def unusable(self, name: Hashable) -> str | None:
        return values.unusable(self.array(name))

    def column(self, name: Hashable, groupby: Names = (), exclude: tuple[Code, ...] = ()) -> MemoryColumn:
        return MemoryColumn(name, self.array(name), self.groups(groupby), exclude)

    def fetch(self, names: Names) -> "MemoryTable":
        return self

    def prepare(self, names: Names) -> None:
        self.fetch(names)

    def named(self, name: Hashable) -> "MemoryTable":
        self.lone_name = name
        return self
