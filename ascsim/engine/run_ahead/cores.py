"""A core: a scalar pipe that issues in order into the bounded queues of the other pipes.

Each pipe is a generator with a clock of its own. It runs ahead of the agenda as far as it can, and gives way only at
a transfer, at a flag that is not yet set, or at an empty queue.
"""

from array import array
from collections import defaultdict, deque
from collections.abc import Generator, Iterator
from functools import partial
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.engine.run_ahead.memory import MemorySystem, Port
from ascsim.engine.run_ahead.steps import (
    BARRIER,
    COMPUTE,
    RUN,
    SCALAR,
    SET,
    SET_ACROSS,
    SET_EARLY,
    TRANSFER,
    WAIT,
    Planner,
)
from ascsim.engine.tables import CoreLog, Tables
from ascsim.hardware.costs import TICKS
from ascsim.program.instruction import Pipe
from ascsim.program.timeline import Cause

Runner = Generator[None, None, None]

_PIPE, _FLAG, _RESULTS = int(Cause.PIPE), int(Cause.FLAG), int(Cause.RESULTS)


class Signal:
    """The times at which a flag went up and has not been taken, and the pipes that wait for it."""

    __slots__ = ("times", "waiting")

    def __init__(self) -> None:
        self.times: deque[float] = deque()
        self.waiting: list[Runner] = []


class Cores:
    """All the cores of a launch."""

    def __init__(self, tables: Tables, memory: MemorySystem) -> None:
        self.tables, self.planner, self.memory = tables, Planner(tables), memory
        self.ready: list[Runner] = []
        self.all = [Core(self, index) for index in range(len(tables.follows))]
        for core, follows in zip(self.all, tables.follows.tolist(), strict=True):
            if follows >= 0:
                self.all[follows].successor = core
        # Per route and sender, the times of the sets that the other senders have yet to match.
        self._sets = [{sender: deque[float]() for sender in senders} for senders in tables.routes.senders.tuples()]
        self._receivers = tables.routes.receivers.tuples()

    def launch(self) -> None:
        for index in np.flatnonzero(self.tables.follows < 0).tolist():
            self.all[index].start(0.0)
        self.resume(self.ready.pop())

    def close(self) -> None:
        del self.tables, self.planner

    def resume(self, runner: Runner) -> None:
        """Run a pipe, and every pipe that it lets through, until none can go on."""
        ready = self.ready
        next(runner, None)
        while ready:
            next(ready.pop(), None)

    def signal_across(self, core: int, column: int, time: float) -> None:
        route = self.tables.routes.by_core[core, column]
        sets = self._sets[route]
        sets[core].append(time)
        if all(sets.values()):
            last = max(times.popleft() for times in sets.values())
            for receiver in self._receivers[route]:
                self.signal(self.all[receiver].signals[int(self.tables.routes.flags[route])], last)

    def signal(self, signal: Signal, time: float) -> None:
        signal.times.append(time)
        self.ready += signal.waiting
        signal.waiting.clear()


class Lane:
    """One pipe's queue, and its record."""

    __slots__ = ("causes", "ends", "issued", "port", "rows", "runner", "starts", "starved", "wanted")

    def __init__(self, depth: int) -> None:
        self.issued: deque[float] = deque()  # per waiting move, when it was issued
        self.rows = 0  # issued so far
        self.wanted = 0  # the length of `starts` that the scalar pipe is stalled for
        self.starved = False
        # Row i takes the place in the queue that was vacated at starts[i], so row i's own start is `depth` further on.
        self.starts = array("d", [0.0] * depth)
        self.ends = array("d")  # of transfers only; the rest follow from their starts
        self.causes = bytearray()
        self.port: Port | None = None
        self.runner: Runner


class Core:
    def __init__(self, cores: Cores, index: int) -> None:
        self._cores, self._index = cores, index
        self.successor: Core | None = None
        self.signals: defaultdict[int, Signal] = defaultdict(Signal)
        self._begin = self._finish = inf
        self._lanes: dict[int, Lane] = {}
        self._scalar_waits, self._scalar_causes = array("d"), bytearray()
        self._scalar: Runner
        self._running = 0

    def start(self, time: float) -> None:
        cores, planner = self._cores, self._cores.planner
        self._begin = self._finish = time
        moves, issue_cycles, closing = planner.plan(self._index)
        # A core has few distinct pairs of a move and its issue time, so a byte or two stands for each.
        keys = (issue_cycles * TICKS).astype(np.int64) * len(planner.moves) + moves
        used = np.unique(keys)
        local = np.searchsorted(used, keys).astype(np.min_scalar_type(len(used)))
        ticks, numbers = np.divmod(used, max(1, len(planner.moves)))
        own = [planner.moves[number] for number in numbers.tolist()]
        bound = [
            (step, occupancy, latency, self.signals[detail] if step in (WAIT, SET, SET_EARLY) else detail)
            for _, step, occupancy, latency, detail in own
        ]
        pipes = np.array([move.pipe for move in own], np.int8).take(local)
        self._lanes = {pipe: Lane(cores.tables.costs.queue_depth) for pipe in {move.pipe for move in own} - {Pipe.S}}
        for pipe, lane in self._lanes.items():
            lane.runner = self._execute(lane, pipe, map(bound.__getitem__, local[pipes == pipe].data), time)
            cores.ready.append(lane.runner)
        routes = [
            (cost, self._lanes.get(move.pipe), move.detail.issue_left if move.step == RUN else None, it)
            for cost, move, it in zip((ticks / TICKS).tolist(), own, bound, strict=True)
        ]
        self._scalar = self._issue(map(routes.__getitem__, local.data), closing, time)
        self._running = len(self._lanes) + 1
        cores.ready.append(self._scalar)

    def _issue(self, moves: Iterator[Any], closing: float, now: float) -> Runner:
        ready = self._cores.ready
        for cost, lane, left, move in moves:
            now += cost
            if lane is None:
                step, _, latency, flag = move
                if step == WAIT:
                    while not flag.times:
                        flag.waiting.append(self._scalar)
                        yield
                    raised = flag.times.popleft()
                    self._scalar_causes.append(_FLAG * (raised >= now))
                    now = max(now, raised)
                    self._scalar_waits.append(now)
                else:
                    self._set(step, flag, now + latency)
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

    def _execute(self, lane: Lane, pipe: int, moves: Iterator[Any], free: float) -> Runner:
        """`free` is when the pipe can start its next instruction, and `done` when all earlier results are visible."""
        ready, issued, starts = self._cores.ready, lane.issued, lane.starts
        started, blame, port, done = starts.append, lane.causes.append, None, free
        for step, occupancy, latency, detail in moves:
            while not issued or (step == WAIT and not detail.times):
                if issued:
                    detail.waiting.append(lane.runner)
                else:
                    lane.starved = True
                if 0 < lane.wanted <= len(starts):
                    lane.wanted = 0
                    ready.append(self._scalar)
                yield
            now, cause = issued.popleft(), 0
            if now < free:
                now, cause = free, _PIPE
            if step == WAIT:
                raised = detail.times.popleft()
                if raised >= now:
                    now, cause = raised, _FLAG
            elif step == SET:
                if done > now:
                    cause |= _RESULTS
                    detail.times.append(done + latency)
                else:
                    detail.times.append(now + latency)
                if detail.waiting:
                    ready += detail.waiting
                    detail.waiting.clear()
            elif step == COMPUTE:
                end = now + occupancy + latency
                if end > done:
                    done = end
            elif step == TRANSFER:
                if port is None:
                    port = lane.port = self._port(pipe, lane)
                started(now)
                blame(cause)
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
            elif step == BARRIER:
                if done >= now:
                    now, cause = done, _RESULTS
            elif step == RUN:
                starts.fromlist([now + offset for offset in detail.starts])
                blame(cause)
                lane.causes += detail.causes
                free = now + detail.free
                if now + detail.done > done:
                    done = now + detail.done
                continue
            elif step == SET_ACROSS and done > now:
                cause |= _RESULTS
                self._set(step, detail, done + latency)
            else:
                self._set(step, detail, now + latency)
            free = now + occupancy
            started(now)
            blame(cause)
        self._retire(max(free, done))

    def _set(self, step: int, flag: Any, time: float) -> None:
        if step == SET_ACROSS:
            self._cores.signal_across(self._index, flag, time)
        else:
            self._cores.signal(flag, time)

    def _port(self, pipe: int, lane: Lane) -> Port:
        cores = self._cores
        return Port(cores.memory, self._index, pipe, self._transfers_on(pipe), partial(cores.resume, lane.runner))

    def _transfers_on(self, pipe: int) -> NDArray[np.bool_]:
        tables = self._cores.tables
        ids = tables.rows.at(self._index)
        pipes = tables.pipes.take(ids[(tables.steps == TRANSFER).take(ids)])
        return np.asarray(pipes == pipe)

    def _retire(self, time: float) -> None:
        self._finish = max(self._finish, time)
        self._running -= 1
        if not self._running and self.successor:
            self.successor.start(self._finish)

    def log(self) -> CoreLog:
        """The record, in program order. The core gives up its own copy."""
        tables = self._cores.tables
        ids, log = tables.rows.at(self._index), CoreLog.blank(tables, self._index)
        if self._begin == inf:
            return log
        log.begin, log.finish = self._begin, inf if self._running else self._finish
        pipes, steps, depth = tables.pipes.take(ids), tables.steps.take(ids), tables.costs.queue_depth
        start, end, causes = log.start, log.end, log.causes
        released = np.zeros(len(ids))  # when each row had its place in a queue, or its flag on the scalar pipe
        for pipe, lane in self._lanes.items():
            own, starts = np.flatnonzero(pipes == pipe), np.frombuffer(lane.starts)[depth:]
            ran = own[: len(starts)]
            start[ran], causes[ran] = starts, np.frombuffer(lane.causes, np.uint8)
            end[ran] = self._cores.planner.ends(ids.take(ran), starts, np.frombuffer(lane.ends))
            released[own[depth:]] = start[own[:-depth]]
            self._close(lane, pipe, log)

        scalar = np.flatnonzero(pipes == Pipe.S.value)
        waits, passed = scalar[steps[scalar] == WAIT], len(self._scalar_waits)
        released[waits[:passed]], released[waits[passed:]] = self._scalar_waits, inf
        causes[waits[:passed]] = np.frombuffer(self._scalar_causes, np.uint8)

        # The scalar pipe's clock, which it kept only for each move, worked out again for each row.
        spent = tables.scalar_cycles(self._index)
        total = np.cumsum(spent)
        delay = np.maximum.accumulate(np.append(self._begin, released - total))
        issued = total + delay[1:]
        log.rows_issued = int(np.searchsorted(issued, inf))
        causes[(delay[1:] > delay[:-1]) & (issued < inf) & (pipes != Pipe.S.value)] |= Cause.QUEUE.value
        start[scalar] = issued[scalar] - spent[scalar] * (steps[scalar] == SCALAR)
        end[scalar] = issued[scalar] + tables.costs.latency[ids[scalar]]
        return log

    def _close(self, lane: Lane, pipe: int, log: CoreLog) -> None:
        if lane.port:
            dram, l2, lost = np.frombuffer(lane.port.log, np.float32).reshape(-1, 3).T
            ran = np.flatnonzero(self._transfers_on(pipe))[: len(lost)]
            log.dram_bytes[ran], log.l2_bytes[ran] = dram, l2
            log.contention[ran], log.dram_bound[ran] = abs(lost), lost > 0
            lane.port.close()
        lane.runner.close()
        del lane.starts, lane.ends, lane.causes
