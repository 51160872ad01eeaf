"""How transfers share the memory system: who goes first, and how bandwidth is split."""

from collections.abc import Generator
from math import ceil, inf
from typing import Any

from simpy import Environment, Event

from ascsim.hardware.costs import TICKS

_NEGLIGIBLE_BYTES = 1e-4

Rank = tuple[int, int]
"""(core, pipe)."""


class Arbiter:
    """Transfers and cross-core waits that begin at one instant go by rank, after all else that happens then."""

    def __init__(self, env: Environment) -> None:
        self._env = env
        self._waiting: dict[Rank, Event] = {}

    def turn(self, rank: Rank) -> Event:
        if not self._waiting:
            self._env.process(self._serve())
        return self._waiting.setdefault(rank, self._env.event())

    def _serve(self) -> Generator[Event, Any, None]:
        while self._waiting:
            while self._env.peek() == self._env.now:
                yield self._env.timeout(0)
            self._waiting.pop(min(self._waiting)).succeed()


class Pool:
    """Bandwidth that is split equally among those who are drawing on it.

    They all receive bytes at one rate, so a single meter serves: each is done when it has risen by what they asked for.
    """

    def __init__(self, env: Environment, bytes_per_cycle: float) -> None:
        self._env, self._rate = env, bytes_per_cycle
        self._done_at: dict[Event, float] = {}  # a reading of the meter
        self._meter = self._read_at = 0.0
        self._next_check = inf
        self._backlog = 0.0  # bytes that nobody waits for, which go when nobody is drawing

    def defer(self, nbytes: float, overdue: float) -> float:
        """Leave bytes for a lull, and take back as many of the `overdue` as are still waiting for one."""
        if not nbytes and not overdue:
            return 0
        self._read_meter()
        taken = min(overdue, self._backlog)
        self._backlog += nbytes - taken
        return taken

    def draw(self, nbytes: float) -> Event:
        """The event of having received so many bytes."""
        done = self._env.event()
        if not nbytes:
            return done.succeed()
        self._read_meter()
        self._done_at[done] = self._meter + nbytes
        self._plan_check()
        return done

    def _read_meter(self) -> None:
        elapsed, self._read_at = self._env.now - self._read_at, self._env.now
        if self._done_at:
            self._meter += elapsed * self._rate / len(self._done_at)
        else:
            self._meter, self._backlog = 0.0, max(0.0, self._backlog - elapsed * self._rate)

    def _plan_check(self) -> None:
        """For the first tick at which someone may be done. If a newcomer slows them, the check just finds nobody."""
        cycles = (min(self._done_at.values()) - self._meter) * len(self._done_at) / self._rate
        time = self._env.now + max(0, ceil(cycles * TICKS)) / TICKS
        if time < self._next_check:
            self._next_check = time
            self._env.process(self._check(time))

    def _check(self, time: float) -> Generator[Event, Any, None]:
        yield self._env.timeout(time - self._env.now)
        if time != self._next_check:
            return  # an earlier check took its place
        self._read_meter()
        self._next_check = inf
        for done, reading in list(self._done_at.items()):
            if reading <= self._meter + _NEGLIGIBLE_BYTES:
                del self._done_at[done]
                done.succeed()
        if self._done_at:
            self._plan_check()
