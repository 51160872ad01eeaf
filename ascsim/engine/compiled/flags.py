"""Flags. One pipe sets a core's own flag and one waits for it, so the n-th wait takes the n-th set, whenever they run.

A cross-core flag may have several on each side, so only time can pair them, and both go through the agenda.
"""

from ascsim.base.containers import append, drop_oldest, heap_push, oldest
from ascsim.engine.compiled.agenda import nudge, sleep_until_turn, wake
from ascsim.engine.compiled.state import NEVER, NOBODY, PIPES, Action, Agenda, Flag, Flags
from ascsim.engine.tables import Step


def send(flags: Flags, agenda: Agenda, core: int, action: Action, time: float) -> None:
    """Carry out a set, whose flag goes up at `time`."""
    if action.step == Step.SET_ACROSS:
        heap_push(agenda.events, time, ~(core * flags.routes.shape[1] + action.flag))
        return
    flag = flags.counters[core * flags.per_core + action.flag]
    flag.raised = append(flags.nodes, flag.raised, time)
    if flag.watcher != NOBODY:
        nudge(agenda, flag.watcher)
        flag.watcher = NOBODY


def receive(flags: Flags, agenda: Agenda, lane: int, action: Action, reached: float) -> float:
    """When the flag that a wait takes went up. If that is NEVER, the lane asks again once it is nudged."""
    number = lane // PIPES * flags.per_core + action.flag
    if action.crosses:
        raised, agenda.sleepers[lane].raised = agenda.sleepers[lane].raised, NEVER
        if raised == NEVER:
            sleep_until_turn(agenda, lane, reached, number)
        return raised
    flag = flags.counters[number]
    if not flag.raised:
        flag.watcher = lane
        return NEVER
    return _lower(flags, flag)


def _lower(flags: Flags, flag: Flag) -> float:
    time = oldest(flags.nodes, flag.raised)
    flag.raised = drop_oldest(flags.nodes, flag.raised)
    return time


def join_waiters(flags: Flags, agenda: Agenda, lane: int) -> None:
    """It is the turn of a lane that has reached a cross-core wait."""
    flag = flags.counters[agenda.sleepers[lane].flag]
    flag.waiting = append(flags.nodes, flag.waiting, float(lane))
    _pair(flags, agenda, flag)


def deliver(flags: Flags, agenda: Agenda, key: int, now: float) -> None:
    """A cross-core set arrives. If it is the last that its route lacked, the receivers' flags go up."""
    core, column = divmod(~key, flags.routes.shape[1])
    route = flags.routes[core, column]
    flags.unmatched[core, column] += 1
    if _match_senders(flags, route, column):
        for place in range(flags.receiver_bounds[route], flags.receiver_bounds[route + 1]):
            flag = flags.counters[flags.receivers[place] * flags.per_core + flags.raises[route]]
            flag.raised = append(flags.nodes, flag.raised, now)
            _pair(flags, agenda, flag)


def _match_senders(flags: Flags, route: int, column: int) -> bool:
    """Take one set from each, if each has one."""
    first, last = flags.sender_bounds[route], flags.sender_bounds[route + 1]
    for place in range(first, last):
        if not flags.unmatched[flags.senders[place], column]:
            return False
    for place in range(first, last):
        flags.unmatched[flags.senders[place], column] -= 1
    return True


def _pair(flags: Flags, agenda: Agenda, flag: Flag) -> None:
    if flag.raised and flag.waiting:
        lane = int(oldest(flags.nodes, flag.waiting))
        flag.waiting = drop_oldest(flags.nodes, flag.waiting)
        agenda.sleepers[lane].raised = _lower(flags, flag)
        wake(agenda, lane)
