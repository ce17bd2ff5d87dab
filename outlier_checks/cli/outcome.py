"""What a command has to say."""

from dataclasses import dataclass, field
from typing import Any

ERROR = 2


@dataclass
class Outcome:
    """
    Attributes:
        text: The result for a reader, and `details` the same for --json.
        notes: How the file was read, where that was not plain.
        failure: Why the data fails, if it does.
        error: Why there is no verdict, if there is none.
    """

    text: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failure: str | None = None
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        verdict = "error" if self.error else "fail" if self.failure else "warn" if self.warnings else "pass"
        return {"verdict": verdict, "message": self.error or self.failure, "warnings": self.warnings, **self.details}
