"""A core: a scalar pipe that issues in order into the bounded queues of the other pipes.

Each pipe is a generator with a clock of its own. It runs ahead of SimPy's clock as far as it can, and gives way
only at a transfer, at a flag that is not yet set, or at an empty queue. So only shared memory makes SimPy events.
"""

from array import array
from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import partial
from math import inf

import numpy as np
from numpy.typing import NDArray

from ascsim.engine.memory import MemorySystem, Port
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import instruction_cost, scalar_miss_cycles
from ascsim.program.crosscore import Switchboard
from ascsim.program.instruction import CrossFlag, Flag, Instruction, Kind, Pipe
from ascsim.program.pattern import Ints
from ascsim.program.program import PIPES, Program
from ascsim.program.timeline import CoreTimeline

Runner = Generator[None, None, None]

_DATA_CACHE_LINE = 64
_COMPUTE, _BARRIER, _WAIT, _SET, _TRANSFER, _SCALAR = map(int, Kind)
_SET_EARLY, _SET_ACROSS = 6, 7


class Signal(deque[float]):
    """The times at which a flag went up and has not been taken, and the pipes that wait for it."""

    def __init__(self) -> None:
        super().__init__()
        self.waiting: list[Runner] = []


def step_kind(instruction: Instruction) -> int:
    if instruction.kind == Kind.SET and isinstance(instruction.flag, CrossFlag):
        return _SET_ACROSS
    if instruction.kind == Kind.SET and instruction.op == "unit_flag" and instruction.pipe == Pipe.M:
        return _SET_EARLY
    return int(instruction.kind)


def scalar_misses(program: Program, index: int) -> Ints:
    """The rows whose scalar access to GM is the core's first to that cache line."""
    core = program.cores[index]
    rows = program.gm_rows(core)
    scalar = program.kinds[core.ids[rows]] == Kind.SCALAR
    rows = rows[scalar]
    used, inverse = np.unique(core.ids[rows], return_inverse=True)
    tensors = [program.tensors.index(gm.buffer) for i in used if (gm := program.instructions[i].gm)]
    lines = core.offsets[scalar] // _DATA_CACHE_LINE * len(program.tensors) + np.array(tensors, np.int64)[inverse]
    return np.sort(rows[np.unique(lines, return_index=True)[1]])


class Cores:
    """All the cores of a launch."""

    def __init__(self, program: Program, chip: Chip, memory: MemorySystem) -> None:
        self.program, self.memory, self.queue_depth = program, memory, chip.queue_depth
        self.costs = [instruction_cost(instruction, chip) for instruction in program.instructions]
        self.miss_cycles = scalar_miss_cycles(program, chip)
        self.ready: list[Runner] = []
        self.board: Switchboard[float] = Switchboard(program.cores)
        self.all = [Core(self, index) for index in range(len(program.cores))]
        for core in self.all:
            if (follows := core.program.follows) is not None:
                self.all[follows].successor = core

    def launch(self) -> None:
        for core in self.all:
            if core.program.follows is None:
                core.start(0.0)
        self.resume(self.ready.pop())

    def resume(self, runner: Runner) -> None:
        """Run a pipe, and every pipe that it lets through, until none can go on."""
        ready = self.ready
        next(runner, None)
        while ready:
            next(ready.pop(), None)

    def signal_across(self, core: int, flag: CrossFlag, time: float) -> None:
        for (target, counter), times in self.board.set(core, flag, time):
            signal = self.all[target].signal(CrossFlag(counter))
            signal.append(max(times))
            self.ready += signal.waiting
            signal.waiting.clear()


class Lane:
    """One pipe's queue and its record."""

    __slots__ = ("ends", "issued", "port", "runner", "starts", "starved")

    def __init__(self, depth: int) -> None:
        self.issued: deque[float] = deque()
        # Entry n may be issued once entry n - depth has left the queue, so the record starts `depth` early.
        self.starts = array("d", [0.0]) * depth
        self.ends = array("d")
        self.starved = False
        self.port: Port | None = None
        self.runner: Runner


class Core:
    def __init__(self, cores: Cores, index: int) -> None:
        self._cores, self._index = cores, index
        self.program = cores.program.cores[index]
        self.successor: Core | None = None
        self._begin = self._finish = inf
        self._signals: dict[Flag | CrossFlag, Signal] = {}
        self._lanes: dict[Pipe, Lane] = {}
        self._scalar_ends = array("d")
        self._scalar: Runner
        self._blocked_on: Lane | None = None
        self._running = 0
        self._misses = scalar_misses(cores.program, index)

    def signal(self, flag: Flag | CrossFlag) -> Signal:
        if flag not in self._signals:
            self._signals[flag] = Signal()
        return self._signals[flag]

    def start(self, time: float) -> None:
        cores, ids = self._cores, self.program.ids
        instructions, pipes = cores.program.instructions, cores.program.pipes.take(ids)
        self._begin = self._finish = time
        used = np.flatnonzero(np.bincount(ids))
        self._lanes = {pipe: Lane(cores.queue_depth) for pipe in PIPES[self.program.kind][1:]}
        issue_steps, pipe_steps = [], []
        for number in used.tolist():
            instruction, (issue, occupancy, latency) = instructions[number], cores.costs[number]
            kind = step_kind(instruction)
            flag = instruction.flag if instruction.flag is None or kind == _SET_ACROSS else self.signal(instruction.flag)
            pipe_steps.append((kind, occupancy, latency, flag))
            issue_steps.append((issue, self._lanes.get(instruction.pipe), pipe_steps[-1]))

        # Rows become small indices into this core's own steps, which keeps their memory low.
        local = np.zeros(len(instructions), np.min_scalar_type(len(used) + len(self._misses)))
        local[used] = np.arange(len(used))
        rows = local.take(ids)
        for pipe, lane in self._lanes.items():
            lane.runner = self._execute(lane, pipe, _steps(pipe_steps, rows[pipes == pipe.value]), time)
            cores.ready.append(lane.runner)
        for row in self._misses.tolist():
            issue, *rest = issue_steps[rows[row]]
            rows[row] = len(issue_steps)
            issue_steps.append((issue + cores.miss_cycles, *rest))
        self._scalar = self._issue(_steps(issue_steps, rows), time)
        self._running = len(self._lanes) + 1
        cores.ready.append(self._scalar)

    def _issue(self, steps: Iterator[tuple], now: float) -> Runner:  # type: ignore[type-arg]
        cores, ready, ended = self._cores, self._cores.ready, self._scalar_ends.append
        depth = cores.queue_depth
        for cost, lane, step in steps:
            now += cost
            if lane is not None:
                issued = lane.issued
                while len(issued) >= depth:
                    self._blocked_on = lane
                    yield
                vacated = lane.starts[len(issued) - depth]
                if vacated > now:
                    now = vacated
                issued.append(now)
                if lane.starved:
                    lane.starved = False
                    ready.append(lane.runner)
                continue
            kind, _, latency, flag = step
            if kind == _WAIT:
                while not flag:
                    flag.waiting.append(self._scalar)
                    yield
                now = max(now, flag.popleft())
            elif kind == _SET:
                flag.append(now + latency)
                ready += flag.waiting
                flag.waiting.clear()
            elif kind == _SET_ACROSS:
                cores.signal_across(self._index, flag, now + latency)
            ended(now)
        self._retire(now)

    def _execute(self, lane: Lane, pipe: Pipe, steps: Iterator[tuple], free: float) -> Runner:  # type: ignore[type-arg]
        """`free` is when the pipe can start its next instruction, and `done` when all earlier results are visible."""
        cores, ready, issued = self._cores, self._cores.ready, lane.issued
        leave_queue, started, ended = issued.popleft, lane.starts.append, lane.ends.append
        port, done = None, free
        for kind, occupancy, latency, flag in steps:
            while not issued:
                lane.starved = True
                self._let_issue(lane)
                yield
            if kind == _WAIT:
                while not flag:
                    flag.waiting.append(lane.runner)
                    self._let_issue(lane)
                    yield
            now = leave_queue()
            if now < free:
                now = free
            if kind == _COMPUTE:
                end = now + occupancy + latency
                if end > done:
                    done = end
            elif kind == _BARRIER:
                end = now = done if done > now else now
            elif kind == _WAIT:
                raised = flag.popleft()
                end = now = raised if raised > now else now
            elif kind == _TRANSFER:
                if port is None:
                    port = lane.port = Port(cores.memory, self._index, pipe, partial(cores.resume, lane.runner))
                started(now)
                port.start(now)
                self._let_issue(lane)
                yield
                free = port.release
                end = free + port.latency
                if end > done:
                    done = end
                ended(end)
                continue
            else:
                end = (done if done > now and kind != _SET_EARLY else now) + latency
                if kind == _SET_ACROSS:
                    cores.signal_across(self._index, flag, end)
                else:
                    flag.append(end)
                    if flag.waiting:
                        ready += flag.waiting
                        flag.waiting.clear()
            free = now + occupancy
            started(now)
            ended(end)
        self._let_issue(lane)
        self._retire(max(free, done))

    def _let_issue(self, lane: Lane) -> None:
        if self._blocked_on is lane and len(lane.issued) < self._cores.queue_depth:
            self._blocked_on = None
            self._cores.ready.append(self._scalar)

    def _retire(self, time: float) -> None:
        self._finish = max(self._finish, time)
        self._running -= 1
        if not self._running and self.successor:
            self.successor.start(self._finish)

    def timeline(self) -> CoreTimeline:
        """The record, in program order. The core gives up its own copy."""
        cores, ids = self._cores, self.program.ids
        pipes, kinds = cores.program.pipes.take(ids), cores.program.kinds.take(ids)
        start, end = np.full(len(ids), inf), np.full(len(ids), inf)
        transfer_pipes = pipes[kinds == _TRANSFER]
        log = np.zeros((len(transfer_pipes), 3), np.float32)
        for pipe, lane in self._lanes.items():
            rows = np.flatnonzero(pipes == pipe.value)[: len(lane.ends)]
            start[rows] = np.frombuffer(lane.starts)[cores.queue_depth :]
            end[rows] = np.frombuffer(lane.ends)
            if lane.port:
                entries = np.frombuffer(lane.port.log, np.float32).reshape(-1, 3)
                log[np.flatnonzero(transfer_pipes == pipe.value)[: len(entries)]] = entries
            lane.runner.close()
        self._lanes.clear()

        rows = np.flatnonzero(pipes == Pipe.S.value)[: len(self._scalar_ends)]
        issue, _, latency = np.array(cores.costs).reshape(-1, 3)[ids[rows]].T
        issue[np.isin(rows, self._misses)] += cores.miss_cycles
        passed = np.frombuffer(self._scalar_ends)
        start[rows], end[rows] = passed - np.where(kinds[rows] == _SCALAR, issue, 0), passed + latency
        finish = self._finish
        if self._running or finish == inf:  # it hung, or never started
            finish = float(end[np.isfinite(end)].max(initial=0))
        dram, l2, lost = log.T
        begin = min(self._begin, finish)
        return CoreTimeline(begin, finish, start, end, self._misses, dram.copy(), l2.copy(), abs(lost), lost > 0)


def _steps(table: list[tuple], rows: NDArray[np.integer]) -> Iterator[tuple]:  # type: ignore[type-arg]
    lookup: Callable[[int], tuple] = table.__getitem__  # type: ignore[type-arg]
    return map(lookup, memoryview(rows))
