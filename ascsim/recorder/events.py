"""The pools of event ids, one for each ordered pair of pipes."""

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


def _update(core: Core, event: Event, pool: Holders) -> None:
    modes, events, queues = core.state
    core.state = State(modes, replaced(events, EVENTS[event], pool), queues)
