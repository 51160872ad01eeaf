"""Bandwidth that concurrent transfers share equally."""

from collections.abc import Callable
from heapq import heappop, heappush
from math import ceil, inf

from simpy import Environment, Event
from simpy.events import EventPriority

from ascsim.hardware.costs import TICKS

_BEFORE_ARRIVALS = EventPriority(-1)


class Alarm(Event):
    """An event that can be scheduled again and again, which is cheaper than a new Timeout each time.

    SimPy clears `callbacks` as it fires one, so the callback must first put `rearm` back there.
    """

    def __init__(self, env: Environment, callback: Callable[["Alarm"], None]) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
        self.rearm = self.callbacks = [callback]


class Pool:
    """Processor sharing by virtual time.

    `served` is what a transfer that had been here all along would have received. Each arrival is done when
    that has grown by its size, so an arrival or a departure touches no other transfer.
    """

    def __init__(self, env: Environment, bytes_per_cycle: float) -> None:
        self._env, self._schedule, self._rate = env, env.schedule, bytes_per_cycle
        self._active: list[tuple[float, int, Callable[[float], None]]] = []
        self._served = self._updated = 0.0
        self._due = inf
        self._alarm = Alarm(env, self._ring)

    def enter(self, now: float, nbytes: float, rank: int, done: Callable[[float], None]) -> None:
        """Draw `nbytes`, and call `done` with the time once that is known. `rank` is unique, and breaks ties."""
        active = self._active
        if active:
            served = self._served = self._served + (now - self._updated) * self._rate / len(active)
        else:
            due = now + ceil(nbytes / self._rate * TICKS) / TICKS
            if due < self._env.peek():  # it will be alone throughout, so it needs no event
                done(due)
                return
            served = self._served = 0.0
        self._updated = now
        heappush(active, (served + nbytes, rank, done))
        due = now + ceil((active[0][0] - served) * len(active) / self._rate * TICKS) / TICKS
        # Arrivals mostly put the next departure off. The alarm then rings early, and sets itself again.
        if due < self._due:
            self._due = due = due if due > now else now
            self._schedule(self._alarm, _BEFORE_ARRIVALS, due - now)

    def _ring(self, alarm: Alarm) -> None:
        alarm.callbacks = alarm.rearm
        now, active = self._env.now, self._active
        if now != self._due:
            return  # superseded by an earlier alarm
        served = self._served = self._served + (now - self._updated) * self._rate / len(active)
        self._updated = now
        while active and active[0][0] <= served + 1e-4:
            heappop(active)[2](now)
        if active:
            delay = ceil((active[0][0] - served) * len(active) / self._rate * TICKS) / TICKS
            self._due = now + delay
            self._schedule(alarm, _BEFORE_ARRIVALS, delay)
        else:
            self._due = inf
