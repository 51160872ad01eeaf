"""Flags. Each counts its sets, and a wait takes the oldest."""

from collections import Counter, defaultdict
from collections.abc import Generator
from typing import Any

from simpy import Environment, Event, Store

from ascsim.engine.reference.sharing import Arbiter
from ascsim.engine.tables import Routes
from ascsim.program.timeline import Cause


class Flags:
    def __init__(self, env: Environment, arbiter: Arbiter, routes: Routes) -> None:
        self._env, self._arbiter, self._routes = env, arbiter, routes
        self._cross_core = set(routes.flags.tolist())
        self._raised: defaultdict[tuple[int, int], Store] = defaultdict(lambda: Store(env))  # by (core, flag): when
        self._unmatched: defaultdict[int, Counter[int]] = defaultdict(Counter)  # by route: the sets of each sender

    def wait(self, core: int, pipe: int, flag: int) -> Generator[Event, Any, Cause]:
        reached = self._env.now
        if flag in self._cross_core:  # which several pipes may reach together
            yield self._arbiter.turn((core, pipe))
        raised = yield self._raised[core, flag].get()
        return Cause.FLAG if raised >= reached else Cause.NONE

    def set(self, core: int, flag: int, time: float) -> Generator[Event, Any, None]:
        yield self._env.timeout(time - self._env.now)
        self._raised[core, flag].put(time)

    def set_across(self, core: int, column: int, time: float) -> Generator[Event, Any, None]:
        yield self._env.timeout(time - self._env.now)
        route = int(self._routes.by_core[core, column])
        senders, sets = self._routes.senders.at(route).tolist(), self._unmatched[route]
        sets[core] += 1
        if all(sets[sender] for sender in senders):
            sets.subtract(senders)
            for receiver in self._routes.receivers.at(route).tolist():
                self._raised[receiver, int(self._routes.flags[route])].put(time)
