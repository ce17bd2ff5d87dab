"""What in-memory containers share. Each one only hands over its columns as NumPy or pandas arrays."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from outlier_checks.engines.memory import values
from outlier_checks.engines.memory.column import MemoryColumn
from outlier_checks.engines.memory.editing import Change
from outlier_checks.engines.memory.groups import Groups, group_rows
from outlier_checks.parameters import Code
from outlier_checks.table import Names, Table
from outlier_checks.units import IntArray

_GLANCE = 100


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

    @abstractmethod
    def take(self, positions: IntArray, names: Sequence[Hashable] | None = None) -> Any:
        """These rows, of all columns or the named ones, in the container's own type."""

    @abstractmethod
    def replace(self, changes: Mapping[Hashable, Change]) -> Any:
        """A copy of the data with the changes made."""

    @abstractmethod
    def annotate(self, rows: Any, name: str, texts: NDArray[Any]) -> Any:
        """What `take` returned, as a frame with one more column."""

    def like_input(self, result: Any) -> Any:
        """A result of the three above, made lazy again if the input was."""
        return result

    def key(self, name: Hashable) -> Any:
        """A column to group or order by, in the form that is quickest to factorise."""
        return self.array(name)

    def groups(self, names: Names) -> Groups | None:
        if names and names not in self._groups:
            self._groups[names] = group_rows(names, self.key)
        return self._groups.get(names)

    def unusable(self, name: Hashable) -> str | None:
        return values.unusable(self.array(name))

    def hides_numbers(self, name: Hashable) -> bool:
        return values.look_like_numbers(self._first_values(name, _GLANCE))

    def _first_values(self, name: Hashable, count: int) -> list[Any]:
        return list(self.array(name)[:count])

    def column(self, name: Hashable, groupby: Names = (), exclude: tuple[Code, ...] = ()) -> MemoryColumn:
        return MemoryColumn(name, self.array(name), self.groups(groupby), exclude)

    def fetch(self, names: Names) -> "MemoryTable":
        return self

    def prepare(self, names: Names) -> None:
        self.fetch(names)

    def named(self, name: Hashable) -> "MemoryTable":
        self.lone_name = name
        return self
