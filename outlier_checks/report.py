"""The result of judging several columns."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from outlier_checks.detection import Detection, Status


class Report(Mapping[Hashable, Detection]):
    """Each judged column's Detection, by name. It prints as a table, and shows itself in a notebook.

    Attributes:
        skipped: The columns left out because of their type, each with what it is, such as "text".
        overlooked: Those of them that seem to hold numbers as text. A gate counts them as not assessed.
    """

    def __init__(
        self,
        detections: Mapping[Hashable, Detection],
        skipped: Mapping[Hashable, str],
        overlooked: Iterable[Hashable] = (),
    ) -> None:
        self._detections = dict(detections)
        self.skipped = dict(skipped)
        self.overlooked = {name: skipped[name] for name in overlooked}

    def __getitem__(self, column: Hashable) -> Detection:
        return self._detections[column]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._detections)

    def __len__(self) -> int:
        return len(self._detections)

    @property
    def status(self) -> Status:
        """ "outliers" if any column has some, else "clean" if any was assessed."""
        statuses = {detection.status for detection in self.values()}
        return "outliers" if "outliers" in statuses else "clean" if "clean" in statuses else "not_assessed"

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON."""
        return {
            "status": self.status,
            "columns": {str(name): detection.to_dict() for name, detection in self.items()},
            "skipped": {str(name): holds for name, holds in self.skipped.items()},
        }

    def to_html(self, path: str | PathLike[str], *, title: str = "Outlier report") -> None:
        """Write one self-contained page: the verdict, each failing column with its plot and worst rows, then the rest.

        Without matplotlib the page has small pictures of the fences in place of the plots.
        """
        from outlier_checks.reporting import page

        Path(path).write_text(page.document(self.values(), self.skipped, title), "utf-8", "backslashreplace")

    def __repr__(self) -> str:
        from outlier_checks.reporting import text

        return text.render(self.values(), self.skipped)

    def _repr_html_(self) -> str:
        from outlier_checks.reporting import page

        return page.fragment(self.values(), self.skipped)
