"""Where each pipe's time went: busy, stalled by cause, or idle.

A pipe is busy from the start of a copy or an arithmetic instruction until its result is visible, as in the vendor's
profiler. It is stalled while it has nothing in flight and a wait, or for S a full queue, holds it up.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.analysis.ledger import ledger_of
from ascsim.program.instruction import Flag, Instruction, Kind, Pipe
from ascsim.program.pattern import Ints
from ascsim.program.program import PIPES, Program
from ascsim.program.timeline import Floats, Timeline


class Spans(NamedTuple):
    """Intervals that do not overlap, each with the row behind it."""

    rows: Ints
    begin: Floats
    end: Floats

    def where(self, keep: NDArray[np.bool_]) -> "Spans":
        return Spans(self.rows[keep], self.begin[keep], self.end[keep])

    def within(self, first: float, last: float) -> "Spans":
        return self.where((self.end > first) & (self.begin < last) & (self.end > self.begin))


def stall_cause(instruction: Instruction, stalled: Pipe) -> str:
    if instruction.pipe != stalled:
        return f"queue_full_{instruction.pipe.name.lower()}"
    flag = instruction.flag
    return f"wait_{flag.source.name.lower()}" if isinstance(flag, Flag) else "wait_cross_core"


def pipe_spans(program: Program, timeline: Timeline, index: int) -> Iterator[tuple[Pipe, Spans, Spans]]:
    """(pipe, busy, stalled) for each pipe of a core. After a hang, only what ran is counted."""
    ids, times, ledger = program.cores[index].ids, timeline.cores[index], ledger_of(program, timeline, index)
    rows = np.arange(times.rows_issued)
    issued = ledger.issued[rows]
    before = np.append(times.begin, issued)[:-1]
    ready = before + timeline.scalar_cycles(program, index)[rows]
    yield Pipe.S, Spans(rows, before, ready), Spans(rows, ready, issued).where(issued > ready)

    pipes, kinds = program.pipes.take(ids), program.kinds.take(ids)
    for pipe in PIPES[program.cores[index].kind][1:]:
        rows = np.flatnonzero((pipes == pipe.value) & (times.start < np.inf))
        spans = Spans(rows, ledger.begin[rows], ledger.end[rows])
        stalled = (kinds[rows] == Kind.WAIT.value) & (spans.end > spans.begin)
        yield pipe, spans.where(program.is_work[ids[rows]]), spans.where(stalled)


@frozen
class PipeUse:
    busy: float
    stalls: dict[str, float]


@frozen
class CoreUse:
    pipes: dict[Pipe, PipeUse]
    stalled_in: dict[int, float]  # by instruction, the time that its own pipe stood at it
    instructions: Ints  # those that kept a pipe busy
    busy_in: Floats  # for each of those


def core_use(program: Program, timeline: Timeline, index: int) -> CoreUse:
    ledger = ledger_of(program, timeline, index)
    stalls: dict[Pipe, Counter[str]] = {pipe: Counter() for pipe in PIPES[program.cores[index].kind]}
    stalled_in = {}
    for lost, on_scalar in ((ledger.held_issue, True), (ledger.held_pipe, False)):
        for number in np.flatnonzero(lost).tolist():
            instruction = program.instructions[number]
            pipe = Pipe.S if on_scalar else instruction.pipe
            stalls[pipe][stall_cause(instruction, pipe)] += lost[number]
            if instruction.pipe == pipe:
                stalled_in[number] = float(lost[number])
    busy, worked = ledger.busy.tolist(), np.flatnonzero(ledger.busy_in)
    pipes = {pipe: PipeUse(busy[pipe], dict(own.most_common())) for pipe, own in stalls.items()}
    return CoreUse(pipes, stalled_in, worked, ledger.busy_in[worked])
