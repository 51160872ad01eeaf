"""The engine's main loop."""

from ascsim.base.containers import heap_pop, least_value
from ascsim.engine.compiled.agenda import next_ready
from ascsim.engine.compiled.cache import list_contents
from ascsim.engine.compiled.cores import run_lane
from ascsim.engine.compiled.flags import deliver, join_waiters
from ascsim.engine.compiled.memory import begin_transfer, serve_dram, serve_l2
from ascsim.engine.compiled.state import NEVER, NOBODY, Agenda, Flags, Memory, World


def advance(world: World, steps: int) -> bool:
    """Take up to so many steps. Returns whether anything can still move."""
    cores, agenda, flags, memory = world
    for _ in range(steps):
        lane = next_ready(agenda)
        if lane != NOBODY:
            run_lane(cores, flags, agenda, memory.ports, lane)
        elif not _next_event(agenda, flags, memory):
            list_contents(memory.cache)
            return False
    return True


def _next_event(agenda: Agenda, flags: Flags, memory: Memory) -> bool:
    """Bandwidth is given back before any transfer of that instant asks for it."""
    now = min(memory.dram.meter[0].due, memory.l2.meter[0].due, least_value(agenda.events))
    if now == NEVER:
        return False
    if now == memory.dram.meter[0].due:
        serve_dram(memory, agenda, now)
    elif now == memory.l2.meter[0].due:
        serve_l2(memory, agenda, now)
    else:
        _take_turn(agenda, flags, memory, heap_pop(agenda.events), now)
    return True


def _take_turn(agenda: Agenda, flags: Flags, memory: Memory, key: int, now: float) -> None:
    if key < 0:
        deliver(flags, agenda, key, now)
    elif agenda.sleepers[key].flag == NOBODY:
        begin_transfer(memory, agenda, key, now)
    else:
        join_waiters(flags, agenda, key)
