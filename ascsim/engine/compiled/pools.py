"""Bandwidth that concurrent transfers share equally. An arrival or a departure touches no other transfer."""

import numpy as np

from ascsim.base.containers import heap_length, heap_push, least_value
from ascsim.engine.compiled.state import NEVER, Pool
from ascsim.hardware.costs import TICKS

_NEGLIGIBLE_BYTES = 1e-4


def draw(pool: Pool, lane: int, nbytes: float, now: float) -> None:
    read_meter(pool, now)
    heap_push(pool.drawing, pool.meter[0].reading + nbytes, lane)
    # An arrival mostly puts the next departure off. The check then comes early, finds nobody, and is planned again.
    pool.meter[0].due = min(pool.meter[0].due, _next_departure(pool, now))


def defer(pool: Pool, nbytes: float, overdue: float, now: float) -> float:
    """Leave bytes for a lull, and take back as many of the `overdue` as are still waiting for one."""
    if not nbytes and not overdue:
        return 0.0
    read_meter(pool, now)
    taken = min(overdue, pool.meter[0].backlog)
    pool.meter[0].backlog += nbytes - taken
    return taken


def read_meter(pool: Pool, now: float) -> None:
    meter, sharers = pool.meter[0], heap_length(pool.drawing)
    carried = (now - meter.read_at) * meter.bytes_per_cycle
    if sharers:
        meter.reading += carried / sharers
    else:
        meter.reading, meter.backlog = 0.0, max(0.0, meter.backlog - carried)
    meter.read_at = now


def has_served_one(pool: Pool) -> bool:
    """Whether the first lane in the pool had all its bytes at the last reading."""
    return least_value(pool.drawing) <= pool.meter[0].reading + _NEGLIGIBLE_BYTES


def plan_check(pool: Pool, now: float) -> None:
    pool.meter[0].due = _next_departure(pool, now)


def _next_departure(pool: Pool, now: float) -> float:
    meter, sharers = pool.meter[0], heap_length(pool.drawing)
    if not sharers:
        return NEVER
    cycles = (least_value(pool.drawing) - meter.reading) * sharers / meter.bytes_per_cycle
    return now + max(0.0, float(np.ceil(cycles * TICKS))) / TICKS
