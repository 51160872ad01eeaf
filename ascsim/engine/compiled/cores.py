"""A core's pipes. Each runs until it meets a full or an empty queue, a flag that is down, or a transfer."""

from ascsim.engine.compiled.agenda import nudge, sleep_until_turn
from ascsim.engine.compiled.flags import receive, send
from ascsim.engine.compiled.state import NEVER, NOBODY, PIPES, Action, Agenda, Core, Cores, Flags, Lane, Port
from ascsim.engine.tables import Step
from ascsim.program.timeline import Cause

_QUEUE, _PIPE, _FLAG, _RESULTS = map(int, (Cause.QUEUE, Cause.PIPE, Cause.FLAG, Cause.RESULTS))  # Numba has no IntFlag


def run_lane(cores: Cores, flags: Flags, agenda: Agenda, ports: list[Port], lane: int) -> None:
    index, pipe = divmod(lane, PIPES)
    core = cores.cores[index]
    if pipe:
        _run_queue(cores, flags, agenda, ports[lane], lane)
    else:
        while core.row < core.last_row and _issue(cores, flags, agenda, index):
            core.row += 1
    if not core.rows_left and core.finish == NEVER:
        _finish(cores, agenda, index)


def _finish(cores: Cores, agenda: Agenda, index: int) -> None:
    core = cores.cores[index]
    core.finish = core.begin
    for lane in range(index * PIPES, (index + 1) * PIPES):
        core.finish = max(core.finish, cores.lanes[lane].free, cores.lanes[lane].visible)
    if core.successor != NOBODY:
        cores.cores[core.successor].begin = core.finish
        for lane in range(core.successor * PIPES, (core.successor + 1) * PIPES):
            cores.lanes[lane].free = cores.lanes[lane].visible = core.finish
        nudge(agenda, core.successor * PIPES)


def _issue(cores: Cores, flags: Flags, agenda: Agenda, index: int) -> bool:
    """The scalar pipe's next row. If it cannot get through yet, the pipe stays as it was."""
    core, scalar = cores.cores[index], cores.lanes[index * PIPES]
    action, misses = cores.actions[cores.rows[core.row]], cores.scalar_misses[core.miss] == core.row
    now = scalar.free + (action.issue + cores.scalar_miss_cycles if misses else action.issue)
    if action.pipe:
        now = _enqueue(cores, agenda, core, index * PIPES + action.pipe, action, now)
    else:
        now = _carry_out(cores, flags, agenda, index, action, now)
    if now == NEVER:
        return False
    scalar.free = now
    core.miss += misses
    return True


def _carry_out(cores: Cores, flags: Flags, agenda: Agenda, index: int, action: Action, now: float) -> float:
    """A row of the scalar pipe's own. Returns when the pipe can go on."""
    core = cores.cores[index]
    if action.step == Step.WAIT:
        raised = receive(flags, agenda, index * PIPES, action, now)
        if raised == NEVER:
            return NEVER
        if raised >= now:
            now, cores.causes[core.row] = raised, _FLAG
    elif action.step != Step.SCALAR:
        send(flags, agenda, index, action, now + action.latency)
    cores.start[core.row] = cores.lanes[index * PIPES].free if action.step == Step.SCALAR else now
    cores.end[core.row] = now + action.latency
    core.rows_left -= 1
    return now


def _enqueue(cores: Cores, agenda: Agenda, core: Core, lane: int, action: Action, now: float) -> float:
    """Returns when the row had its place."""
    pipe = cores.lanes[lane]
    if pipe.queued == cores.queue_depth:
        return NEVER
    place = cores.places[pipe.ring + pipe.tail]
    if place.time > now:
        now, cores.causes[core.row] = place.time, _QUEUE
    place.time, place.row, place.transfer = now, core.row, core.transfer
    core.transfer += action.step == Step.TRANSFER
    if not pipe.queued:
        nudge(agenda, lane)
    pipe.queued, pipe.tail = pipe.queued + 1, _after(pipe.tail, cores.queue_depth)
    return now


def _after(place: int, depth: int) -> int:
    return place + 1 if place + 1 < depth else 0


def _run_queue(cores: Cores, flags: Flags, agenda: Agenda, port: Port, lane: int) -> None:
    pipe, index = cores.lanes[lane], lane // PIPES
    if pipe.moving != NOBODY:
        _produce(cores, pipe, pipe.moving, port.release + port.latency)
        pipe.free, pipe.moving = port.release, NOBODY
        cores.cores[index].rows_left -= 1
    was_full = pipe.queued == cores.queue_depth
    while pipe.queued and pipe.moving == NOBODY and _take_row(cores, flags, agenda, port, lane):
        pipe.queued, pipe.head = pipe.queued - 1, _after(pipe.head, cores.queue_depth)
    if was_full and pipe.queued < cores.queue_depth:
        nudge(agenda, index * PIPES)


def _take_row(cores: Cores, flags: Flags, agenda: Agenda, port: Port, lane: int) -> bool:
    """The first in a pipe's queue, if it can start."""
    pipe = cores.lanes[lane]
    place = cores.places[pipe.ring + pipe.head]
    action = cores.actions[cores.rows[place.row]]
    now, cause = _start(flags, agenda, lane, pipe, action, place.time)
    if now == NEVER:
        return False
    cores.start[place.row] = place.time = now
    cores.causes[place.row] |= cause
    if action.step == Step.TRANSFER:
        pipe.moving, port.transfer = place.row, place.transfer
        sleep_until_turn(agenda, lane, now, NOBODY)
    else:
        _execute(cores, flags, agenda, lane, place.row, action, now)
    return True


def _start(flags: Flags, agenda: Agenda, lane: int, pipe: Lane, action: Action, issued: float) -> tuple[float, int]:
    """When a row starts, and what held it up."""
    now = max(issued, pipe.free)
    if action.step == Step.WAIT:
        raised = receive(flags, agenda, lane, action, now)
        if raised >= now:
            return raised, _FLAG
    elif action.step == Step.BARRIER and pipe.visible >= now:
        return pipe.visible, _RESULTS
    return now, _PIPE if now > issued else 0


def _execute(cores: Cores, flags: Flags, agenda: Agenda, lane: int, row: int, action: Action, now: float) -> None:
    pipe = cores.lanes[lane]
    pipe.free = now + action.occupancy
    cores.cores[lane // PIPES].rows_left -= 1
    if action.step == Step.COMPUTE:
        _produce(cores, pipe, row, pipe.free + action.latency)
    elif action.step == Step.WAIT or action.step == Step.BARRIER:
        cores.end[row] = now
    else:
        if action.step != Step.SET_EARLY and pipe.visible > now:
            now = pipe.visible
            cores.causes[row] |= _RESULTS
        cores.end[row] = now + action.latency
        send(flags, agenda, lane // PIPES, action, now + action.latency)


def _produce(cores: Cores, pipe: Lane, row: int, visible: float) -> None:
    cores.end[row] = visible
    pipe.visible = max(pipe.visible, visible)
