"""Who hears a cross-core flag. The recorder, the lowering and the race detector all follow these rules."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from ascsim.program.instruction import MODE_4_ID, SOFTWARE_ID, SOFTWARE_MODE, CrossFlag

T = TypeVar("T")

COUNTER_LIMIT = 15
SYNC_AICS, SYNC_AIVS_TO_AIC, SYNC_AIC_TO_AIVS, SYNC_AIVS = 11, 12, 13, 14  # the ids that SyncAll uses


class Member(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def block(self) -> int: ...


class Route(NamedTuple):
    senders: tuple[int, ...]  # who must all set
    receivers: tuple[int, ...]  # whose counter then rises
    counter: int


class Switchboard(Generic[T]):
    """Collects sets until everyone who must set has done so. Each set carries a token, such as its time."""

    def __init__(self, cores: Sequence[Member]) -> None:
        self._cores = cores
        self._routes: dict[tuple[int, CrossFlag], Route] = {}
        self._waiting: defaultdict[tuple[CrossFlag, Route], defaultdict[int, deque[T]]] = defaultdict(
            lambda: defaultdict(deque)
        )

    def set(self, core: int, flag: CrossFlag, token: T) -> list[tuple[tuple[int, int], list[T]]]:
        """The (core, id) counters that now rise, each with the tokens of the sets behind it."""
        route = self.route(core, flag)
        senders, receivers, counter = route
        arrived = self._waiting[flag, route]
        arrived[core].append(token)
        if not all(arrived[sender] for sender in senders):
            return []
        tokens = [arrived[sender].popleft() for sender in senders]
        return [((receiver, counter), tokens) for receiver in receivers]

    def route(self, core: int, flag: CrossFlag) -> Route:
        if (core, flag) not in self._routes:
            self._routes[core, flag] = self._find_route(core, flag)
        return self._routes[core, flag]

    def _find_route(self, index: int, flag: CrossFlag) -> Route:
        if flag.mode == 0:
            everyone = self._those(lambda other: other.kind == self._cores[index].kind)
            return Route(everyone, everyone, flag.id)
        if flag.mode == SOFTWARE_MODE and flag.id >= SOFTWARE_ID:
            taking_part = self._those(lambda other: other.kind != "AIC")[: flag.id - SOFTWARE_ID]
            return Route(taking_part, taking_part, flag.id)
        return self._within_block(index, flag)

    def _within_block(self, index: int, flag: CrossFlag) -> Route:
        core = self._cores[index]
        cube = self._those(lambda other: (other.block, other.kind) == (core.block, "AIC"))
        vector = self._those(lambda other: (other.block, other.kind) == (core.block, "AIV"))
        if flag.is_message:
            return Route((index,), vector[flag.id % 2 :][:1] if core.kind == "AIC" else cube, flag.id)
        if core.kind == "AICORE":  # it has no peers, and the set has its finding
            return Route((index,), (), flag.id)
        if flag.mode == 1:
            return Route(vector, vector, flag.id) if core.kind == "AIV" else Route(cube, (), flag.id)
        if flag.mode == 2:
            return Route(cube, vector, flag.id) if core.kind == "AIC" else Route(vector, cube, flag.id)
        second = flag.id % MODE_4_ID // 16  # in mode 4 the AIC knows its second AIV by ids from 16 up
        if core.kind == "AIC":
            return Route(cube, vector[second:][:1], flag.id - 16 * second)
        return Route((index,), cube, flag.id + 16 * (vector.index(index) - second))

    def _those(self, holds: Callable[[Member], bool]) -> tuple[int, ...]:
        return tuple(index for index, core in enumerate(self._cores) if holds(core))
