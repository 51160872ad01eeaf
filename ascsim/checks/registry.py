"""Which checks there are, what each can find, and when it runs."""

from collections.abc import Callable, Collection, Iterable
from typing import Literal, NamedTuple

from ascsim.base import progress
from ascsim.checks.capacity import check_capacity
from ascsim.checks.flags import check_flags
from ascsim.checks.hangs import check_hangs
from ascsim.checks.operands import check_alignment, check_bounds
from ascsim.checks.outputs import check_outputs
from ascsim.checks.overlap import check_overlap
from ascsim.checks.reserved_ub import check_reserved_ub
from ascsim.checks.support import check_support
from ascsim.checks.uninitialised import check_uninitialised
from ascsim.hardware.chip import Chip
from ascsim.program.findings import Code, Finding
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline

Stage = Literal["recorded", "simulated"]


class Evidence(NamedTuple):
    """What a check may read."""

    program: Program
    chip: Chip
    timeline: Timeline | None = None  # once it is simulated
    auto_sync_unknown: bool = False

    @property
    def times(self) -> Timeline:
        assert self.timeline is not None
        return self.timeline


class Check(NamedTuple):
    name: str
    stage: Stage
    costly: bool
    codes: tuple[Code, ...]
    run: Callable[[Evidence], Iterable[Finding]]


def _capacity(evidence: Evidence) -> Iterable[Finding]:
    return [*check_capacity(evidence.program, evidence.chip), *check_reserved_ub(evidence.program)]


def _races(evidence: Evidence) -> Iterable[Finding]:
    from ascsim.checks.races import check_races  # only now, to keep a small run's start short

    return check_races(evidence.program, evidence.times, evidence.auto_sync_unknown)


_OVERFLOWS: tuple[Code, ...] = "ub-overflow", "l1-overflow", "l0-overflow"
_WHILE_RECORDING: tuple[Code, ...] = (
    "out-of-bounds", "misaligned", "truncated-copy", "field-range", "unsupported", "queue-misuse",
    "event-ids-exhausted", "flag-leak", "race", "deadlock", "uninitialised-read",
)  # fmt: skip

CHECKS = (
    Check("recording", "recorded", False, _WHILE_RECORDING, lambda e: e.program.findings),
    Check("capacity", "recorded", False, (*_OVERFLOWS, "out-of-bounds"), _capacity),
    Check("bounds", "recorded", False, (*_OVERFLOWS, "out-of-bounds"), lambda e: check_bounds(e.program, e.chip)),
    Check("alignment", "recorded", False, ("misaligned",), lambda e: check_alignment(e.program)),
    Check("overlap", "recorded", False, ("race",), lambda e: check_overlap(e.program)),
    Check("support", "recorded", False, ("unsupported",), lambda e: check_support(e.program, e.chip)),
    Check("hangs", "simulated", False, ("deadlock",), lambda e: check_hangs(e.program, e.times)),
    Check(
        "flags", "simulated", False, ("flag-leak", "flag-overflow", "race"), lambda e: check_flags(e.program, e.times)
    ),
    Check("races", "simulated", True, ("race", "uninitialised-read", "flag-overflow"), _races),
    Check("uninitialised", "simulated", True, ("uninitialised-read",), lambda e: check_uninitialised(e.program)),
    Check("outputs", "simulated", True, ("unwritten-output",), lambda e: check_outputs(e.program)),
)


def chosen(costly: bool, skipped: Collection[str] = ()) -> list[Check]:
    """The cheap checks always run."""
    return [check for check in CHECKS if not check.costly or (costly and check.name not in skipped)]


def run_checks(checks: Iterable[Check], stage: Stage, evidence: Evidence) -> list[Finding]:
    """A buffer that does not fit causes other findings, so those of capacity come first."""
    findings = []
    for check in sorted(checks, key=lambda check: check.name != "capacity"):
        if check.stage == stage:
            progress.report("checking", 0)
            found = list(check.run(evidence))
            assert all(finding.code in check.codes for finding in found), check.name
            findings += found
    return findings
