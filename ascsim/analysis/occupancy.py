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
    ids, times = program.cores[index].ids, timeline.cores[index]
    issued, spent = timeline.issue_times(program, index), timeline.scalar_cycles(program, index)
    rows = np.arange(times.rows_issued)
    after = issued[: len(rows)]
    before = np.concatenate([[times.begin], after])[:-1]
    ready = before + spent[: len(rows)]
    held = np.flatnonzero(after > ready)
    yield Pipe.S, Spans(rows, before, ready), Spans(held, ready[held], after[held])

    pipes, kinds = program.pipes.take(ids), program.kinds.take(ids)
    for pipe in PIPES[program.cores[index].kind][1:]:
        rows = np.flatnonzero(pipes == pipe.value)
        start = times.start[rows]
        rows = rows[: np.searchsorted(start, np.inf)]
        start, own = start[: len(rows)], kinds[rows]
        is_work = (own == Kind.COMPUTE.value) | (own == Kind.TRANSFER.value)
        work, waits = np.flatnonzero(is_work), np.flatnonzero(own == Kind.WAIT.value)
        done = np.concatenate([[times.begin], np.maximum.accumulate(times.end[rows[work]])])
        busy = Spans(rows[work], np.maximum(start[work], done[:-1]), done[1:])
        reached = np.maximum(issued[rows[waits]], np.where(waits > 0, start[waits - 1], 0))
        reached = np.maximum(reached, done[np.searchsorted(work, waits)])
        late = start[waits] > reached
        yield pipe, busy, Spans(rows[waits[late]], reached[late], start[waits[late]])


@frozen
class PipeUse:
    busy: float
    stalls: dict[str, float]


@frozen
class CoreUse:
    pipes: dict[Pipe, PipeUse]
    stalled_in: dict[int, float]  # by instruction, the time that its own pipe stood at it


def core_use(program: Program, timeline: Timeline, index: int) -> CoreUse:
    pipes, stalled_in = {}, {}
    for pipe, busy, stalled in pipe_spans(program, timeline, index):
        lost = np.bincount(program.cores[index].ids[stalled.rows], stalled.end - stalled.begin)
        stalls: Counter[str] = Counter()
        for number in np.flatnonzero(lost).tolist():
            instruction = program.instructions[number]
            stalls[stall_cause(instruction, pipe)] += lost[number]
            if instruction.pipe == pipe:
                stalled_in[number] = float(lost[number])
        pipes[pipe] = PipeUse(float(busy.end.sum() - busy.begin.sum()), dict(stalls.most_common()))
    return CoreUse(pipes, stalled_in)
