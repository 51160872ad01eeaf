"""A core: a scalar pipe that issues in order into the bounded queues of the other pipes.

Each pipe is a generator with a clock of its own. It runs ahead of SimPy's clock as far as it can, and gives way
only at a transfer, at a flag that is not yet set, or at an empty queue. So only shared memory makes SimPy events.
"""

from array import array
from collections import defaultdict, deque
from collections.abc import Generator, Iterator
from functools import partial
from math import inf
from typing import Any

import numpy as np

from ascsim.engine.memory import MemorySystem, Port
from ascsim.engine.steps import BARRIER, COMPUTE, RUN, SCALAR, SET, SET_ACROSS, SET_EARLY, TRANSFER, WAIT, Planner
from ascsim.hardware.costs import TICKS
from ascsim.program.crosscore import Switchboard
from ascsim.program.instruction import CrossFlag, Flag, Pipe
from ascsim.program.program import PIPES, Program
from ascsim.program.timeline import CoreTimeline, issue_times

Runner = Generator[None, None, None]


class Signal:
    """The times at which a flag went up and has not been taken, and the pipes that wait for it."""

    __slots__ = ("times", "waiting")

    def __init__(self) -> None:
        self.times: deque[float] = deque()
        self.waiting: list[Runner] = []


class Cores:
    """All the cores of a launch."""

    def __init__(self, program: Program, planner: Planner, queue_depth: int, memory: MemorySystem) -> None:
        self.program, self.planner, self.queue_depth, self.memory = program, planner, queue_depth, memory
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
            signal = self.all[target].signals[CrossFlag(counter)]
            signal.times.append(max(times))
            self.ready += signal.waiting
            signal.waiting.clear()


class Lane:
    """One pipe's queue, and its record."""

    __slots__ = ("ends", "issued", "port", "rows", "runner", "starts", "starved", "wanted")

    def __init__(self, depth: int) -> None:
        self.issued: deque[float] = deque()  # per waiting step, when it was issued
        self.rows = 0  # issued so far
        self.wanted = 0  # the length of `starts` that the scalar pipe is stalled for
        self.starved = False
        # Row i takes the place in the queue that was vacated at starts[i], so row i's own start is `depth` further on.
        self.starts = array("d", [0.0] * depth)
        self.ends = array("d")  # of transfers only; the rest follow from their starts
        self.port: Port | None = None
        self.runner: Runner


class Core:
    def __init__(self, cores: Cores, index: int) -> None:
        self._cores, self._index = cores, index
        self.program = cores.program.cores[index]
        self.successor: Core | None = None
        self.signals: defaultdict[Flag | CrossFlag, Signal] = defaultdict(Signal)
        self._begin = self._finish = inf
        self._lanes: dict[Pipe, Lane] = {}
        self._scalar_waits = array("d")
        self._scalar: Runner
        self._running = 0

    def start(self, time: float) -> None:
        cores, planner = self._cores, self._cores.planner
        self._begin = self._finish = time
        self._lanes = {pipe: Lane(cores.queue_depth) for pipe in PIPES[self.program.kind][1:]}
        steps, issue_cycles, closing = planner.plan(self._index)
        # A core has few distinct pairs of a step and its issue time, so a byte or two stands for each.
        keys = (issue_cycles * TICKS).astype(np.int64) * len(planner.steps) + steps
        used = np.unique(keys)
        local = np.searchsorted(used, keys).astype(np.min_scalar_type(len(used)))
        ticks, numbers = np.divmod(used, max(1, len(planner.steps)))
        own = [planner.steps[number] for number in numbers.tolist()]
        bound = [
            (kind, occupancy, latency, self.signals[detail] if kind in (WAIT, SET, SET_EARLY) else detail)
            for _, kind, occupancy, latency, detail in own
        ]
        pipes = np.array([step.pipe for step in own], np.int8).take(local)
        for pipe, lane in self._lanes.items():
            lane.runner = self._execute(lane, pipe, map(bound.__getitem__, local[pipes == pipe.value].data), time)
            cores.ready.append(lane.runner)
        routes = [
            (cost, self._lanes.get(step.pipe), step.detail.issue_left if step.kind == RUN else None, it)
            for cost, step, it in zip((ticks / TICKS).tolist(), own, bound, strict=True)
        ]
        self._scalar = self._issue(map(routes.__getitem__, local.data), closing, time)
        self._running = len(self._lanes) + 1
        cores.ready.append(self._scalar)

    def _issue(self, steps: Iterator[Any], closing: float, now: float) -> Runner:
        ready = self._cores.ready
        for cost, lane, left, step in steps:
            now += cost
            if lane is None:
                kind, _, latency, flag = step
                if kind == WAIT:
                    while not flag.times:
                        flag.waiting.append(self._scalar)
                        yield
                    now = max(now, flag.times.popleft())
                    self._scalar_waits.append(now)
                elif kind == SET:
                    flag.times.append(now + latency)
                    ready += flag.waiting
                    flag.waiting.clear()
                else:
                    self._cores.signal_across(self._index, flag, now + latency)
                continue
            row, vacated = lane.rows, lane.starts
            lane.rows = rows = row + (1 if left is None else len(left))
            if len(vacated) < rows:
                lane.wanted = rows
                yield
            if vacated[row] > now:
                now = vacated[row]
            lane.issued.append(now)
            if left is not None:  # a run: any of its rows may have had to wait for a place
                now += left[0]
                while (rows := rows - 1) > row and vacated[rows] + left[0] > now:
                    if (earliest := vacated[rows] + left[rows - row]) > now:
                        now = earliest
            if lane.starved:
                lane.starved = False
                ready.append(lane.runner)
        self._retire(now + closing)

    def _execute(self, lane: Lane, pipe: Pipe, steps: Iterator[Any], free: float) -> Runner:
        """`free` is when the pipe can start its next instruction, and `done` when all earlier results are visible."""
        cores, ready, issued, starts = self._cores, self._cores.ready, lane.issued, lane.starts
        started, port, done = starts.append, None, free
        for kind, occupancy, latency, detail in steps:
            while not issued or (kind == WAIT and not detail.times):
                if issued:
                    detail.waiting.append(lane.runner)
                else:
                    lane.starved = True
                if 0 < lane.wanted <= len(starts):
                    lane.wanted = 0
                    ready.append(self._scalar)
                yield
            now = issued.popleft()
            if now < free:
                now = free
            if kind == WAIT:
                raised = detail.times.popleft()
                if raised > now:
                    now = raised
            elif kind == SET:
                detail.times.append((done if done > now else now) + latency)
                if detail.waiting:
                    ready += detail.waiting
                    detail.waiting.clear()
            elif kind == COMPUTE:
                end = now + occupancy + latency
                if end > done:
                    done = end
            elif kind == TRANSFER:
                if port is None:
                    port = lane.port = Port(cores.memory, self._index, pipe, partial(cores.resume, lane.runner))
                started(now)
                port.start(now)
                if 0 < lane.wanted <= len(starts):
                    lane.wanted = 0
                    ready.append(self._scalar)
                yield
                free = port.release
                end = free + port.latency
                lane.ends.append(end)
                if end > done:
                    done = end
                continue
            elif kind == BARRIER:
                if done > now:
                    now = done
            elif kind == RUN:
                starts.fromlist([now + offset for offset in detail.starts])
                free = now + detail.free
                if now + detail.done > done:
                    done = now + detail.done
                continue
            else:
                self._set_otherwise(kind, detail, (now if kind == SET_EARLY else max(now, done)) + latency)
            free = now + occupancy
            started(now)
        self._retire(max(free, done))

    def _set_otherwise(self, kind: int, flag: Any, time: float) -> None:
        if kind == SET_ACROSS:
            self._cores.signal_across(self._index, flag, time)
        else:
            flag.times.append(time)
            self._cores.ready += flag.waiting
            flag.waiting.clear()

    def _retire(self, time: float) -> None:
        self._finish = max(self._finish, time)
        self._running -= 1
        if not self._running and self.successor:
            self.successor.start(self._finish)

    def timeline(self) -> CoreTimeline:
        """The record, in program order. The core gives up its own copy."""
        program, planner, ids = self._cores.program, self._cores.planner, self.program.ids
        pipes, kinds = program.pipes.take(ids), program.kinds.take(ids)
        start, end = np.full(len(ids), inf), np.full(len(ids), inf)
        transfer_pipes = pipes[kinds == TRANSFER]
        log = np.zeros((len(transfer_pipes), 3), np.float32)
        for pipe, lane in self._lanes.items():
            starts = np.frombuffer(lane.starts)[self._cores.queue_depth :]
            rows = np.flatnonzero(pipes == pipe.value)[: len(starts)]
            start[rows], end[rows] = starts, planner.ends(ids.take(rows), starts, np.frombuffer(lane.ends))
            if lane.port:
                entries = np.frombuffer(lane.port.log, np.float32).reshape(-1, 3)
                log[np.flatnonzero(transfer_pipes == pipe.value)[: len(entries)]] = entries
                lane.port.close()
            lane.runner.close()
            del lane.starts, lane.ends

        rows = np.flatnonzero(pipes == Pipe.S.value)
        if len(rows) and self._begin < inf:
            start[rows[kinds[rows] == WAIT][: len(self._scalar_waits)]] = np.frombuffer(self._scalar_waits)
            spent = planner.scalar_cycles(self._index)
            passed = issue_times(program, ids, start, spent, self._begin, self._cores.queue_depth)[rows]
            start[rows], end[rows] = passed - spent[rows] * (kinds[rows] == SCALAR), passed + planner.latency[ids[rows]]
        finish = self._finish
        if self._running or finish == inf:  # it hung, or never started
            finish = float(end[np.isfinite(end)].max(initial=0))
        dram, l2, lost = log.T
        misses = planner.misses[self._index]
        return CoreTimeline(
            min(self._begin, finish), finish, start, end, misses, dram.copy(), l2.copy(), abs(lost), lost > 0
        )
