"""From detections to pass, warn or fail: the tolerance and not-assessed rules of every host."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from outlier_checks.detection import Detection
from outlier_checks.errors import ParameterError
from outlier_checks.formatting import counted, show
from outlier_checks.methods import Method
from outlier_checks.parameters import number, one_of, whole_number

IfNotAssessed = Literal["warn", "pass", "fail"]

_MAX_MESSAGE = 1_400
"""Leaves room for a host's own words within 2,000 characters."""


@dataclass(frozen=True)
class Verdict:
    """What a gate makes of its detections.

    Attributes:
        exceeded: The detections with more outliers than tolerated.
        curable: Whether removing their outliers is all it takes. It is not where data had to be assessed and was not.
        failure: Why the check fails, or None if it passes.
        warning: What was not assessed, if that calls for a warning.
    """

    exceeded: list[Detection]
    curable: bool
    failure: str | None
    warning: str | None


class Policy:
    """Without `mostly` or `max_count` no outlier is tolerated. With both, both must hold."""

    def __init__(
        self,
        method: Method,
        mostly: float | None = None,
        max_count: int | None = None,
        if_not_assessed: IfNotAssessed = "warn",
    ) -> None:
        if method.is_test and (mostly is not None or max_count is not None):
            raise ParameterError("mostly and max_count do not apply to a test, which passes or fails by alpha")
        self.mostly = None if mostly is None else number("mostly", mostly, 0, 1, closed=True)
        self.max_count = None if max_count is None else whole_number("max_count", max_count)
        self.if_not_assessed = one_of("if_not_assessed", if_not_assessed, ("warn", "pass", "fail"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and vars(self) == vars(other)

    def decide(self, detections: Iterable[Detection], overlooked: Mapping[Hashable, str] | None = None) -> Verdict:
        """`overlooked` is a Report's."""
        exceeded = []
        gaps: list[object] = [
            f"{show(name)}: not assessed: it is {holds}, but looks like numbers. Convert it, or pass columns=."
            for name, holds in (overlooked or {}).items()
        ]
        for detection in detections:
            if not self._tolerates(detection):
                exceeded.append(detection)
            elif detection.reason:
                gaps.append(detection)
        must_assess = self.if_not_assessed == "fail"
        failure = _explained([*exceeded, *gaps * must_assess])
        if exceeded and (allowed := self._allowance()):
            failure = f"{failure}\n  That is more than {allowed} allows."
        curable = not (must_assess and (gaps or any(detection.reason for detection in exceeded)))
        return Verdict(exceeded, curable, failure, _explained(gaps) if self.if_not_assessed == "warn" else None)

    def _tolerates(self, detection: Detection) -> bool:
        count, n = detection.count, detection.n
        if not count or (self.mostly is None and self.max_count is None):
            return not count
        return (self.mostly is None or (n - count) / n >= self.mostly) and (
            self.max_count is None or count <= self.max_count
        )

    def _allowance(self) -> str:
        limits = {"mostly": self.mostly, "max_count": self.max_count}
        return " with ".join(f"{name}={limit}" for name, limit in limits.items() if limit is not None)


def _explained(columns: list[object]) -> str | None:
    texts: list[str] = []
    for text in map(str, columns):
        if texts and sum(map(len, texts)) + len(text) > _MAX_MESSAGE:
            return " \n".join([*texts, f"And {counted(len(columns) - len(texts), 'more column')}."])
        texts.append(text[:_MAX_MESSAGE])
    return " \n".join(texts) or None
