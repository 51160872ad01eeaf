"""Bandwidth that concurrent transfers share equally."""

from collections.abc import Callable
from heapq import heappop, heappush
from math import ceil, inf

from ascsim.engine.run_ahead.agenda import Agenda
from ascsim.hardware.costs import TICKS


class Pool:
    """Processor sharing by virtual time.

    `served` is what a transfer that had been here all along would have received. Each arrival is done when
    that has grown by its size, so an arrival or a departure touches no other transfer.
    """

    def __init__(self, agenda: Agenda, rank: int, bytes_per_cycle: float) -> None:
        self._events, self._rank, self._rate = agenda.events, rank, bytes_per_cycle
        self._active: list[tuple[float, int, Callable[[float], None]]] = []
        self._served = self._updated = 0.0
        self._due = inf

    def enter(self, now: float, nbytes: float, rank: int, done: Callable[[float], None]) -> None:
        """Draw `nbytes`, and call `done` with the time once that is known. `rank` is unique, and breaks ties."""
        active = self._active
        if active:
            served = self._served = self._served + (now - self._updated) * self._rate / len(active)
        else:
            due = now + ceil(nbytes / self._rate * TICKS) / TICKS
            if not self._events or due < self._events[0][0]:  # it will be alone throughout, so it needs no event
                done(due)
                return
            served = self._served = 0.0
        self._updated = now
        heappush(active, (served + nbytes, rank, done))
        due = now + ceil((active[0][0] - served) * len(active) / self._rate * TICKS) / TICKS
        # Arrivals mostly put the next departure off. The alarm then rings early, and sets itself again.
        if due < self._due:
            self._due = due = due if due > now else now
            heappush(self._events, (due, self._rank, self._ring))

    def _ring(self, now: float) -> None:
        active = self._active
        if now != self._due:
            return  # superseded by an earlier alarm
        served = self._served = self._served + (now - self._updated) * self._rate / len(active)
        self._updated = now
        while active and active[0][0] <= served + 1e-4:
            heappop(active)[2](now)
        if active:
            self._due = now + ceil((active[0][0] - served) * len(active) / self._rate * TICKS) / TICKS
            heappush(self._events, (self._due, self._rank, self._ring))
        else:
            self._due = inf
