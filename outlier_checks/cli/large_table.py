"""A file's rows inside DuckDB, still known by their numbers."""

from collections.abc import Hashable, Sequence

from outlier_checks.engines.remote.table import RemoteTable


class LargeTable(RemoteTable):
    """The carried column holds the row's number. It is not the user's, so no check is to judge it."""

    @property
    def names(self) -> Sequence[Hashable]:
        return [name for name in super().names if name not in self.carry]
