"""A finding is a fault in the simulated kernel. It is data on the result, never an exception."""

from collections import Counter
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
_MOST_ALIKE = 8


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

    @property
    def locations_and_callers(self) -> tuple[str, ...]:
        return *self.locations, *(location for stack in self.stacks for location in stack)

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

    The ways to reach a line can be very many, and those to reach a pair of lines more. So of findings that read alike,
    a few are kept if they have one site, and the first if they have several.
    """
    first: dict[object, Finding] = {}
    for finding in findings:
        sites = frozenset(finding.stacks or finding.locations)
        first.setdefault((finding.code, finding.severity, sites or finding.message), finding)
    kept, alike = [], Counter[object]()
    for finding in first.values():
        wording = finding.code, finding.severity, frozenset(finding.locations), finding.message
        alike[wording] += 1
        if alike[wording] <= (_MOST_ALIKE if len(finding.stacks) == 1 else 1):
            kept.append(finding)
    return tuple(sorted(kept, key=lambda finding: finding.severity != "error"))
