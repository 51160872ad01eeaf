"""A finding is a fault in the simulated kernel. It is data on the result, never an exception."""

from collections.abc import Iterable
from typing import Any, Literal

from attrs import frozen

Code = Literal[
    "ub-overflow", "l1-overflow", "l0-overflow", "out-of-bounds", "misaligned", "truncated-copy", "field-range",
    "unsupported", "queue-misuse", "event-ids-exhausted", "deadlock", "flag-leak", "flag-overflow", "race",
    "uninitialised-read", "unwritten-output",
]  # fmt: skip
Severity = Literal["error", "warning"]


@frozen
class Finding:
    """One fault: what it is, how to mend it, and the `file:line` places involved."""

    code: Code
    message: str
    locations: tuple[str, ...] = ()
    severity: Severity = "error"

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "message": self.message,
            "locations": list(self.locations),
        }


def once_per_cause(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The first finding of each code at each set of source lines, errors before warnings."""
    first: dict[object, Finding] = {}
    for finding in findings:
        first.setdefault((finding.code, finding.severity, frozenset(finding.locations) or finding.message), finding)
    return tuple(sorted(first.values(), key=lambda finding: finding.severity != "error"))
