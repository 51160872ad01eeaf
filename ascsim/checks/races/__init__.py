"""Two accesses to the same bytes, one of them a write, that nothing orders."""

from collections.abc import Iterator

import numpy as np

from ascsim.base import progress
from ascsim.base.native import Loop
from ascsim.checks.races.data_cache import CacheWatch
from ascsim.checks.races.judge import Judge
from ascsim.checks.races.setup import set_up
from ascsim.checks.races.shadows import detect
from ascsim.checks.races.state import LANES, NOBODY, Clash, Shadows
from ascsim.program.crosscore import COUNTER_LIMIT, Switchboard
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import CrossFlag
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline

DETECT = Loop(detect, "its race detector")

_INTERPRETED_S_PER_STEP = 10e-6  # a row for each core in its clock, or an atom that it touches
_ROWS_PER_REPORT = 200_000


def check_races(program: Program, timeline: Timeline, auto_sync_unknown: bool = False) -> Iterator[Finding]:
    """With `auto_sync_unknown`, a race that the compiler's auto-sync would mend is only a warning."""
    detector, uses, atoms_touched = set_up(program, timeline)
    judge, rows, done = Judge(program, auto_sync_unknown), len(detector.rows), 0
    run = DETECT.suited_to((rows * detector.order.clocks.shape[1] / LANES + atoms_touched) * _INTERPRETED_S_PER_STEP)
    cache = CacheWatch(program, detector.rows, detector.order)
    for stop in [*cache.stops(), rows]:
        while done < (last := min(stop + 1, rows)):
            done = run(detector, done, min(last, done + _ROWS_PER_REPORT))
            for clash in _read_out(detector.shadows):
                judge.hear(clash, uses[clash.touch])
            progress.report("looking for races", done / rows)
        if stop < rows:
            cache.look(stop)
    yield from judge.findings()
    yield from cache.found.values()
    yield from _overruns(program, detector.order.overrun_by)


def _read_out(shadows: Shadows) -> Iterator[Clash]:
    """The clashes so far, which it then forgets."""
    for clash in shadows.clashes[1 : shadows.clashes[0].next + 1]:
        yield clash
        shadows.touches[clash.touch].clashes = clash.nbytes = 0
    shadows.clashes[0].next = 0


def _overruns(program: Program, overrun_by: Ints) -> Iterator[Finding]:
    for number in np.flatnonzero(overrun_by != NOBODY).tolist():
        instruction = program.instructions[number]
        assert isinstance(instruction.flag, CrossFlag)
        if instruction.flag.is_message:
            continue
        counter = Switchboard(program.cores).route(int(overrun_by[number]), instruction.flag).counter
        message = (
            f"nothing bounds how far the producer of {CrossFlag(counter)} can run ahead, and its counter "
            f"holds {COUNTER_LIMIT}. It did not overflow in this run, but may under other timing. Have the "
            f"consumer signal back, or move to a new id every {COUNTER_LIMIT} signals."
        )
        yield finding_at([instruction.site], "flag-overflow", message, "warning")
