"""Naming the likely cause of a failure, where the evidence is plain."""

from outlier_checks.findings import Findings


def likely_cause(findings: Findings) -> str | None:
    """One sentence, or None."""
    return None
