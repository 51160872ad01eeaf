"""The pools of event ids, one for each ordered pair of pipes."""

from ascsim.lang.core import Core
from ascsim.program.instruction import Pipe

Event = tuple[Pipe, Pipe]
_Holders = tuple[str | None, ...]  # by id


def _pool(core: Core, event: Event) -> _Holders:
    pool: _Holders | None = core.books.get(event)
    if pool is None:  # the TPipe of a cube core keeps three ids for itself
        return ("the TPipe",) * 3 if event == (Pipe.M, Pipe.MTE1) else ()
    return pool


def lowest_free(core: Core, event: Event) -> int:
    pool = _pool(core, event)
    return pool.index(None) if None in pool else len(pool)


def take(core: Core, event: Event, holder: str) -> int:
    """Reserve an id. If none is left the chip would hang; the simulation invents one and goes on."""
    pool, free = _pool(core, event), lowest_free(core, event)
    if free >= core.chip.event_ids:
        core.report(
            "event-ids-exhausted",
            f"{holder} needs a {event[0].name}_{event[1].name} event id, but all {core.chip.event_ids} are held, by "
            f"{', '.join(map(str, pool[:free]))}. The chip hangs here. A freed buffer keeps its id until it is "
            "allocated again, so use fewer buffers at this position: merge queues and address them by offset.",
        )
    core.edit()[event] = (*pool[:free], holder, *pool[free + 1 :])
    return free


def release(core: Core, event: Event, event_id: int) -> None:
    pool = _pool(core, event)
    if 0 <= event_id < len(pool):
        core.edit()[event] = (*pool[:event_id], None, *pool[event_id + 1 :])
