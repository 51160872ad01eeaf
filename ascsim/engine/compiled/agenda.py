"""Which lanes can run, and which must wait for their turn in time."""

from ascsim.base.containers import heap_push
from ascsim.engine.compiled.state import NOBODY, Agenda


def nudge(agenda: Agenda, lane: int) -> None:
    """Have a lane look again at what it waits for. That is always harmless."""
    sleeper = agenda.sleepers[lane]
    if not (sleeper.is_ready or sleeper.is_asleep):
        sleeper.is_ready = True
        agenda.ready[0] += 1
        agenda.ready[agenda.ready[0]] = lane


def next_ready(agenda: Agenda) -> int:
    height = agenda.ready[0]
    if not height:
        return NOBODY
    lane: int = agenda.ready[height]
    agenda.ready[0], agenda.sleepers[lane].is_ready = height - 1, False
    return lane


def sleep_until_turn(agenda: Agenda, lane: int, time: float, flag: int) -> None:
    """Turns at one instant come in order of lane, after all else that happens then."""
    agenda.sleepers[lane].is_asleep, agenda.sleepers[lane].flag = True, flag
    heap_push(agenda.events, time, lane)


def wake(agenda: Agenda, lane: int) -> None:
    agenda.sleepers[lane].is_asleep = False
    nudge(agenda, lane)
