"""Flags that are left set, set twice, counted past their limit, or raised in two modes at once."""

from collections.abc import Iterator

import numpy as np

from ascsim.program.crosscore import COUNTER_LIMIT
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import UNIT_FLAG_ID, CrossFlag
from ascsim.program.matching import Rises, cross_core_counters, local_flags
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline


def check_flags(program: Program, timeline: Timeline) -> Iterator[Finding]:
    yield from _within_cores(program, not timeline.hung)
    yield from _between_cores(program, timeline, not timeline.hung)


def _within_cores(program: Program, finished: bool) -> Iterator[Finding]:
    for index in program.distinct_cores():
        for flag, (sets, waits) in local_flags(program, index).items():
            if flag.id >= UNIT_FLAG_ID:
                continue  # the recorder follows these, block by block
            if finished and len(sets) > len(waits):
                yield finding_at(
                    [program.site(index, sets[-1])],
                    "flag-leak",
                    f"{flag} is set {len(sets):,} times and waited for {len(waits):,} times. A flag left set survives "
                    "into the next kernel, and lets one of its waits through early. Wait for it before the end.",
                    "warning",
                )
            taken = np.searchsorted(waits, sets)
            if len(twice := np.flatnonzero(taken < np.arange(len(sets)))):
                yield finding_at(
                    [program.site(index, row) for row in sets[twice[0] - 1 : twice[0] + 1]],
                    "flag-overflow",
                    f"{flag} is set twice with no wait between. It is one bit, so the chip may lose a set and hang. "
                    "Wait first, or use another id.",
                    "warning",
                )


def _between_cores(program: Program, timeline: Timeline, finished: bool) -> Iterator[Finding]:
    modes = program.column(lambda i: i.flag.mode if isinstance(i.flag, CrossFlag) else -1, np.int64)
    has_several_modes = len(set(modes[modes >= 0].tolist())) > 1
    for (index, flag_id), (rises, waits, _) in cross_core_counters(program, timeline).items():
        if CrossFlag(flag_id).is_message:
            continue
        name, raised = f"{CrossFlag(flag_id)} of {program.cores[index].name}", len(rises.times)
        pending = np.arange(1, raised + 1) - np.searchsorted(np.sort(timeline.cores[index].start[waits]), rises.times)
        if has_several_modes and pending.max(initial=0) > 1:
            yield from _mixed_modes(program, name, rises, modes, pending)
        if len(over := np.flatnonzero(pending > COUNTER_LIMIT)):
            yield finding_at(
                [program.site(*rises.place(over[0]))],
                "flag-overflow",
                f"{name} reaches {pending.max()} pending signals, and its counter holds {COUNTER_LIMIT}. "
                f"Have the consumer signal back, or move to a new id every {COUNTER_LIMIT} signals.",
            )
        elif finished and raised > len(waits):
            yield finding_at(
                [program.site(*rises.place(-1))],
                "flag-leak",
                f"{name} is raised {raised:,} times and waited for {len(waits):,} times, so the next kernel "
                "inherits the rest. Wait for them before the end.",
                "warning",
            )


def _mixed_modes(program: Program, name: str, rises: Rises, modes: Ints, pending: Ints) -> Iterator[Finding]:
    """A wait names only the id, so it takes whichever signal came first."""
    own = np.zeros(len(pending), np.int64)
    for sender in np.unique(rises.cores):
        own[rises.cores == sender] = modes[program.cores[sender].ids[rises.rows[rises.cores == sender]]]
    for rise in np.flatnonzero((own[1:] != own[:-1]) & (pending[1:] > 1))[:1].tolist():
        yield finding_at(
            [program.site(*rises.place(rise)), program.site(*rises.place(rise + 1))],
            "race",
            f"{name} is raised in mode {own[rise + 1]} while its signal of mode {own[rise]} is still pending, and a "
            "wait cannot tell them apart. Give each mode its own id. sync_all uses 11 to 14.",
        )
