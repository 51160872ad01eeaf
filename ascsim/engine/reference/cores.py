"""A core: a scalar pipe that issues rows in order, into the bounded queues of the other pipes."""

from collections.abc import Generator, Iterator
from itertools import count
from typing import Any, NamedTuple

from simpy import Container, Environment, Event, Store

from ascsim.engine.reference.flags import Flags
from ascsim.engine.reference.memory import MemorySystem
from ascsim.engine.tables import CoreLog, Step, Tables
from ascsim.program.instruction import Pipe
from ascsim.program.timeline import Cause

Activity = Generator[Event, Any, None]


class Row(NamedTuple):
    number: int
    pipe: int
    step: int
    issue: float
    occupancy: float
    latency: float
    flag: int
    transfer: int | None = None  # its number among the core's


class Core:
    def __init__(
        self, env: Environment, tables: Tables, index: int, flags: Flags, memory: MemorySystem, after: "Core | None"
    ) -> None:
        self.env, self.tables, self.index, self.flags, self.memory = env, tables, index, flags, memory
        self.log = CoreLog.blank(tables, index)
        self.process = env.process(self._run(after))

    def _run(self, after: "Core | None") -> Activity:
        if after:
            yield after.process
        self.log.begin = self.env.now
        used = set(self.tables.pipes[self.tables.rows.at(self.index)].tolist())
        pipes = {pipe: QueuedPipe(self) for pipe in sorted(used - {Pipe.S})}
        for row in self._rows():
            began = self.env.now
            yield self.env.timeout(row.issue)
            if row.pipe == Pipe.S:
                yield from self._carry_out(row, began)
            else:
                yield from pipes[row.pipe].accept(row)
            self.log.rows_issued += 1
        yield self.env.all_of(pipe.close() for pipe in pipes.values())
        self.log.finish = self.env.now

    def _rows(self) -> Iterator[Row]:
        tables, costs, transfers = self.tables, self.tables.costs, count()
        ids, issues = tables.rows.at(self.index), tables.scalar_cycles(self.index)
        columns = (
            tables.pipes[ids],
            tables.steps[ids],
            issues,
            costs.occupancy[ids],
            costs.latency[ids],
            tables.flags[ids],
        )
        for number, (pipe, step, *rest) in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
            row = Row(number, pipe, step, *rest)
            yield row._replace(transfer=next(transfers)) if step == Step.TRANSFER else row

    def _carry_out(self, row: Row, began: float) -> Activity:
        """A row of the scalar pipe's own. Nothing else is issued while it waits."""
        if row.step == Step.WAIT:
            self.log.causes[row.number] = yield from self.flags.wait(self.index, row.pipe, row.flag)
        elif row.step != Step.SCALAR:
            self.set_flag(row, self.env.now + row.latency)
        self.log.start[row.number] = began if row.step == Step.SCALAR else self.env.now
        self.log.end[row.number] = self.env.now + row.latency

    def set_flag(self, row: Row, time: float) -> None:
        send = self.flags.set_across if row.step == Step.SET_ACROSS else self.flags.set
        self.env.process(send(self.index, row.flag, time))


class QueuedPipe:
    """It takes rows in order. Each holds it for its occupancy, and has its result visible a latency later."""

    def __init__(self, core: Core) -> None:
        self.core, self.env, self.log = core, core.env, core.log
        self.queue = Store(self.env)
        self.places = Container(self.env, init=core.tables.costs.queue_depth)  # a row keeps its place until it starts
        self.results_visible = self.env.now
        self.process = self.env.process(self._run())

    def accept(self, row: Row) -> Activity:
        offered = self.env.now
        yield self.places.get(1)
        if self.env.now > offered:
            self.log.causes[row.number] = Cause.QUEUE
        self.queue.put((row, self.env.now))

    def close(self) -> Event:
        """No more rows will come. The event is the moment at which the last result is visible."""
        self.queue.put(None)
        return self.process

    def _run(self) -> Activity:
        while entry := (yield self.queue.get()):
            row, issued = entry
            yield from self._await_start(row, Cause.PIPE if self.env.now > issued else Cause.NONE)
            self.places.put(1)
            self.log.start[row.number] = self.env.now
            yield from self._execute(row)
        yield self._results()

    def _await_start(self, row: Row, cause: Cause) -> Activity:
        if row.step == Step.WAIT:
            cause = (yield from self.core.flags.wait(self.core.index, row.pipe, row.flag)) or cause
        elif row.step == Step.BARRIER and self.results_visible >= self.env.now:
            yield self._results()
            cause = Cause.RESULTS
        self._blame(row, cause)

    def _execute(self, row: Row) -> Activity:
        if row.transfer is not None:
            yield from self._transfer(row, row.transfer)
            return
        self.log.end[row.number] = self.env.now
        if row.step in (Step.SET, Step.SET_EARLY, Step.SET_ACROSS):
            self._set(row)
        yield self.env.timeout(row.occupancy)
        if row.step == Step.COMPUTE:
            self._produce(row, row.latency)

    def _transfer(self, row: Row, own: int) -> Activity:
        core, log = self.core, self.log
        moved = yield from core.memory.transfer(core.tables.transfers.of_core(core.index)[own], (core.index, row.pipe))
        log.dram_bytes[own], log.l2_bytes[own] = moved.dram_bytes, moved.l2_bytes
        log.contention[own], log.dram_bound[own] = moved.contention, moved.dram_bound
        self._produce(row, moved.latency)

    def _set(self, row: Row) -> None:
        """The flag trails the pipe's earlier results, but the pipe itself does not wait for them."""
        sent = self.env.now
        if row.step != Step.SET_EARLY and self.results_visible > sent:
            sent = self.results_visible
            self._blame(row, Cause.RESULTS)
        self.log.end[row.number] = sent + row.latency
        self.core.set_flag(row, sent + row.latency)

    def _produce(self, row: Row, latency: float) -> None:
        self.log.end[row.number] = self.env.now + latency
        self.results_visible = max(self.results_visible, self.env.now + latency)

    def _results(self) -> Event:
        return self.env.timeout(max(0, self.results_visible - self.env.now))

    def _blame(self, row: Row, cause: Cause) -> None:
        if cause:
            self.log.causes[row.number] |= cause.value
