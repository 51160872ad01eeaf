"""A finding is a fault in the simulated kernel. It is data on the result, never an exception."""

from collections.abc import Iterable
from typing import Any, Literal

from attrs import frozen

from ascsim.program.site import NOWHERE, Site

Code = Literal[
    "ub-overflow", "l1-overflow", "l0-overflow", "out-of-bounds", "misaligned", "truncated-copy", "field-range",
    "unsupported", "queue-misuse", "event-ids-exhausted", "deadlock", "flag-leak", "flag-overflow", "race",
    "uninitialised-read", "unwritten-output",
]  # fmt: skip
Severity = Literal["error", "warning"]


@frozen
class Finding:
    """One fault: what it is, how to mend it, and the `file:line` places involved.

    `stacks` says how the kernel reached them: each is one of the `locations`, and then its callers, innermost first.
    """

    code: Code
    message: str
    locations: tuple[str, ...] = ()
    severity: Severity = "error"
    stacks: tuple[tuple[str, ...], ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "message": self.message,
            "locations": list(self.locations),
            "stacks": list(map(list, self.stacks)),
        }


def finding_at(sites: Iterable[Site], code: Code, message: str, severity: Severity = "error") -> Finding:
    stacks = tuple(site.stack for site in dict.fromkeys(sites) if site != NOWHERE)
    return Finding(code, message, tuple(dict.fromkeys(stack[0] for stack in stacks)), severity, stacks)


def once_per_cause(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The first finding of each code at each set of sites, errors before warnings.

    Pairs of sites multiply with the ways to reach them, so those that read alike are also one.
    """
    kept, seen = [], set[object]()
    for finding in findings:
        kind, places = (finding.code, finding.severity), frozenset(finding.stacks or finding.locations)
        causes: set[object] = {(kind, places or finding.message)}
        if len(places) > 1:
            causes.add((kind, frozenset(finding.locations), finding.message))
        if seen.isdisjoint(causes):
            kept.append(finding)
        seen |= causes
    return tuple(sorted(kept, key=lambda finding: finding.severity != "error"))
