"""Flags between two pipes of a core, and the pools of their ids, one for each ordered pair of pipes."""

from ascsim.isa.sync import SET_FLAG, WAIT_FLAG
from ascsim.program.instruction import Kind, Pipe
from ascsim.recorder.core import Core
from ascsim.recorder.state import EVENTS, Event, Holders, State, replaced


def take(core: Core, event: Event, holder: str) -> int:
    """Reserve the lowest free id. If none is left the chip would hang; the simulation invents one and goes on."""
    pool = core.state.events[EVENTS[event]]
    free = pool.index(None) if None in pool else len(pool)
    if free >= core.chip.event_ids:
        core.report(
            "event-ids-exhausted",
            f"{holder} needs a {event[0].name}_{event[1].name} event id, but all {core.chip.event_ids} are held, by "
            f"{', '.join(map(str, pool[:free]))}. The chip hangs here. A freed buffer keeps its id until it is "
            "allocated again, so use fewer buffers at this position: merge queues and address them by offset.",
        )
    _update(core, event, replaced(pool, free, holder))
    return free


def release(core: Core, event: Event, event_id: int) -> None:
    pool = core.state.events[EVENTS[event]]
    if 0 <= event_id < len(pool):
        _update(core, event, replaced(pool, event_id, None))


def fetch(core: Core, event: Event) -> int:
    """The lowest free id, which stays free."""
    event_id = take(core, event, "fetch_event_id")
    release(core, event, event_id)
    return event_id


def set_flag(core: Core, event: Event, event_id: int) -> None:
    core.issue(SET_FLAG, (Kind.SET, event, event_id))


def wait_flag(core: Core, event: Event, event_id: int) -> None:
    core.issue(WAIT_FLAG, (Kind.WAIT, event, event_id))


def hand_over(core: Core, source: Pipe, target: Pipe) -> None:
    """A flag and its wait, on an id that is free."""
    event_id = fetch(core, (source, target))
    set_flag(core, (source, target), event_id)
    wait_flag(core, (source, target), event_id)


def _update(core: Core, event: Event, pool: Holders) -> None:
    modes, events, queues = core.state
    core.state = State(modes, replaced(events, EVENTS[event], pool), queues)
