"""Happens-before, with vector clocks. Only flags, barriers and issue order count, never simulated time.

A *lane* is one pipe of one core. `clock[lane] = row` says that the lane's work up to that row is complete.
"""

from collections import defaultdict, deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ascsim.program.crosscore import COUNTER_LIMIT, Switchboard
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import DRAIN_ID, CrossFlag, Flag, Instruction, Kind, Pipe
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline

Clock = NDArray[np.int32]

ISSUE = len(Pipe)  # a lane for what is over once it is issued, such as a scalar read
LANES = ISSUE + 1


class Ordering:
    def __init__(self, program: Program, timeline: Timeline) -> None:
        self._program, self._timeline = program, timeline
        self.findings: list[Finding] = []
        # Without cross-core flags no core learns of another, and a clock need only hold its own core.
        self.connected = any(isinstance(i.flag, CrossFlag) for i in program.instructions)
        zero = np.full(LANES * (len(program.cores) if self.connected else 1), -1, np.int32)
        self._clocks = [zero] * (LANES * len(program.cores))  # never changed in place, so they can be shared
        self._after_scalar_wait = [[zero] for _ in program.cores]
        self._messages: defaultdict[tuple[int, Flag | CrossFlag], deque[Clock]] = defaultdict(deque)
        self._board: Switchboard[Clock] = Switchboard(program.cores)
        self._cross_waits: defaultdict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)

    def is_done(self, clock: Clock, core: int, lane: int, row: int) -> bool:
        """Whether `core`, holding `clock`, knows that a lane's row is complete."""
        if self.connected:
            return bool(clock[lane] >= row)
        return lane // LANES == core and bool(clock[lane % LANES] >= row)

    def accesses(self) -> Iterator[tuple[int, int, int, Clock]]:
        """(core, row, instruction, clock) of each row that touches memory, in an order that respects happens-before."""
        program, clocks = self._program, self._clocks
        touches = program.column(lambda i: bool(i.accesses), bool).tolist()
        pipes = program.pipes.tolist()
        seen = [0] * len(clocks)
        for core, row, number, epoch in self._in_start_order():
            lane = core * LANES + pipes[number]
            if epoch != seen[lane]:  # it was issued after a wait on the scalar pipe, and knows what that learnt
                seen[lane] = epoch
                clocks[lane] = np.maximum(clocks[lane], self._after_scalar_wait[core][epoch])
            if touches[number]:
                yield core, row, number, clocks[lane]
            else:
                self._synchronise(core, lane, row, program.instructions[number])

    def _in_start_order(self) -> Iterator[list[int]]:
        program = self._program
        matters = program.column(lambda i: i.kind != Kind.SCALAR or bool(i.accesses), bool)
        stops_issue = (program.kinds == Kind.WAIT) & (program.pipes == Pipe.S)
        columns, starts = [], []
        for index, (core, times) in enumerate(zip(program.cores, self._timeline.cores, strict=True)):
            rows = np.flatnonzero(matters[core.ids] & np.isfinite(times.start))
            stops = stops_issue[core.ids]
            epochs = (np.cumsum(stops) - stops)[rows]
            columns.append(np.stack([np.full(len(rows), index), rows, core.ids[rows], epochs], 1).astype(np.int32))
            starts.append(times.start[rows])
        table = np.concatenate(columns)[np.argsort(np.concatenate(starts), kind="stable")]
        for first in range(0, len(table), 1 << 14):
            yield from table[first : first + (1 << 14)].tolist()

    def _own(self, lane: int) -> int:
        return lane if self.connected else lane % LANES

    def _synchronise(self, core: int, lane: int, row: int, instruction: Instruction) -> None:
        flag, own = instruction.flag, self._own(lane)
        if flag is not None and instruction.kind == Kind.WAIT:
            clock = self._clocks[lane] = np.maximum(self._clocks[lane], self._messages[core, flag].popleft())
            if instruction.pipe == Pipe.S:
                if flag.id == DRAIN_ID:
                    clock[own] = row
                self._after_scalar_wait[core].append(clock)
            if isinstance(flag, CrossFlag):
                self._cross_waits[core, flag.id].append((own + ISSUE if instruction.pipe == Pipe.S else own, row))
            return
        clock = self._clocks[lane].copy()
        clock[own] = clock[own - instruction.pipe + ISSUE] = row
        if flag is None:
            self._clocks[lane] = clock
        elif isinstance(flag, Flag):
            self._messages[core, flag].append(clock)
        else:
            for (target, counter), parts in self._board.set(core, flag, clock):
                self._raise_counter(target, counter, np.maximum.reduce(parts), instruction)

    def _raise_counter(self, core: int, counter: int, clock: Clock, cause: Instruction) -> None:
        pending, waits = self._messages[core, CrossFlag(counter)], self._cross_waits[core, counter]
        must_precede = len(waits) + len(pending) - COUNTER_LIMIT
        pending.append(clock)
        if 0 <= must_precede < len(waits) and clock[waits[must_precede][0]] < waits[must_precede][1]:
            message = (
                f"nothing bounds how far the producer of cross-core flag {counter} can run ahead, and its counter "
                f"holds {COUNTER_LIMIT}. It did not overflow in this run, but may under other timing. Have the "
                f"consumer signal back, or move to a new id every {COUNTER_LIMIT} signals."
            )
            self.findings.append(finding_at([cause.site], "flag-overflow", message, "warning"))
