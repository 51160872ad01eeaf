"""Which checks there are, and when each runs."""

from collections.abc import Callable, Iterable, Iterator

from ascsim.checks.capacity import check_capacity
from ascsim.checks.flags import check_flags
from ascsim.checks.hangs import check_hangs
from ascsim.checks.operands import check_alignment, check_bounds, check_overlap
from ascsim.checks.outputs import check_outputs
from ascsim.checks.races import check_races
from ascsim.checks.support import check_support
from ascsim.checks.uninitialised import check_uninitialised
from ascsim.findings import Finding
from ascsim.hardware.chip import Chip
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline

CHEAP = ("recording", "capacity", "bounds", "alignment", "overlap", "support", "hangs", "flags")
COSTLY = ("races", "uninitialised", "outputs")


def before_simulation(program: Program, chip: Chip) -> Iterator[Finding]:
    yield from check_capacity(program, chip)
    yield from program.findings
    for check in (check_bounds, check_alignment, check_overlap, check_support):
        yield from check(program, chip)


def after_simulation(
    program: Program, timeline: Timeline, costly: Iterable[str], auto_sync_unknown: bool
) -> Iterator[Finding]:
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "races": lambda: check_races(program, timeline, auto_sync_unknown),
        "uninitialised": lambda: check_uninitialised(program),
        "outputs": lambda: check_outputs(program),
    }
    yield from check_hangs(program, timeline)
    yield from check_flags(program, timeline)
    for name in costly:
        yield from checks[name]()
