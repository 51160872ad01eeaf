"""Happens-before, with vector clocks. Only flags, barriers and issue order count, never simulated time."""

from ascsim.base.containers import append, drop_oldest
from ascsim.checks.races.state import ISSUE, LANES, NOBODY, Action, Clocks, Order, Row, Wiring
from ascsim.engine.tables import Step
from ascsim.program.crosscore import COUNTER_LIMIT


def knows(order: Order, lane: int, other: int, row: int) -> bool:
    """Whether a lane knows that another's row is complete."""
    if not order.is_connected and other // LANES != lane // LANES:
        return False
    return bool(order.clocks[lane, _place(order, other)] >= row)


def _place(order: Order, lane: int) -> int:
    return lane if order.is_connected else lane % LANES


def _learn(clock: Clocks, other: Clocks) -> None:
    for place in range(len(clock)):
        clock[place] = max(clock[place], other[place])


def _copy(clock: Clocks, other: Clocks) -> None:
    for place in range(len(clock)):  # assigning a slice might allocate
        clock[place] = other[place]


def catch_up(order: Order, lane: int, row: int) -> None:
    """A row that was issued after a wait on the scalar pipe knows what that learnt."""
    if order.stop_rows[order.next_stops[lane]] < row:
        while order.stop_rows[order.next_stops[lane]] < row:
            order.next_stops[lane] += 1
        _learn(order.clocks[lane], order.stop_clocks[order.next_stops[lane] - 1])


def synchronise(order: Order, wiring: Wiring, at: Row, action: Action) -> None:
    lane = at.core * LANES + action.pipe
    if action.step == Step.WAIT:
        _wait(order, at, action)
    elif action.flag == NOBODY:
        _stamp(order, order.clocks[lane], lane, at.row)
    elif action.step == Step.SET_ACROSS:
        wiring.unmatched[at.core, action.flag] = _send(order, wiring.unmatched[at.core, action.flag], lane, at.row)
        _match(order, wiring, at, action.flag)
    else:
        counter = order.counters[at.core * order.per_core + action.flag]
        counter.sent = _send(order, counter.sent, lane, at.row)


def _stamp(order: Order, clock: Clocks, lane: int, row: int) -> None:
    """All that came before a set or a barrier on its pipe is complete, and so is all that was over at issue."""
    clock[_place(order, lane)] = clock[_place(order, lane - lane % LANES + ISSUE)] = row


def _send(order: Order, sent: int, lane: int, row: int) -> int:
    node = append(order.nodes, sent, 0.0)
    _copy(order.sent_clocks[node], order.clocks[lane])
    _stamp(order, order.sent_clocks[node], lane, row)
    return node


def _take(order: Order, sent: int, clock: Clocks) -> int:
    """Learn from the oldest clock in a list, and return the rest."""
    _learn(clock, order.sent_clocks[order.nodes[sent].next])
    return drop_oldest(order.nodes, sent)


def _wait(order: Order, at: Row, action: Action) -> None:
    lane, number = at.core * LANES + action.pipe, at.core * order.per_core + action.flag
    counter, clock = order.counters[number], order.clocks[lane]
    counter.sent = _take(order, counter.sent, clock)
    if not action.pipe:
        if action.drains:
            clock[_place(order, lane)] = at.row
        _copy(order.stop_clocks[order.next_stops[lane]], clock)
    if action.crosses:
        wait = order.recent_waits[number][counter.waits % (COUNTER_LIMIT + 1)]
        wait.place, wait.row = lane if action.pipe else lane + ISSUE, at.row
        counter.waits += 1


def _match(order: Order, wiring: Wiring, at: Row, column: int) -> None:
    """Once each sender of a route has set it, every receiver's counter carries what they all knew."""
    route, joint = wiring.routes[at.core, column], order.sent_clocks[0]  # node 0 is in no list
    senders = wiring.senders[wiring.sender_bounds[route] : wiring.sender_bounds[route + 1]]
    for sender in senders:
        if not wiring.unmatched[sender, column]:
            return
    joint.fill(-1)
    for sender in senders:
        wiring.unmatched[sender, column] = _take(order, wiring.unmatched[sender, column], joint)
    for receiver in wiring.receivers[wiring.receiver_bounds[route] : wiring.receiver_bounds[route + 1]]:
        _raise(order, receiver * order.per_core + wiring.raises[route], joint, at)


def _raise(order: Order, number: int, clock: Clocks, cause: Row) -> None:
    counter = order.counters[number]
    must_precede = counter.rises - COUNTER_LIMIT  # the wait that makes room for this rise
    if 0 <= must_precede < counter.waits and order.overrun_by[cause.number] == NOBODY:
        wait = order.recent_waits[number][must_precede % (COUNTER_LIMIT + 1)]
        if clock[wait.place] < wait.row:
            order.overrun_by[cause.number] = cause.core
    counter.rises += 1
    counter.sent = append(order.nodes, counter.sent, 0.0)
    _copy(order.sent_clocks[counter.sent], clock)
