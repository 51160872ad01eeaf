"""The events that are still to come."""

from collections.abc import Callable
from heapq import heappop


class Agenda:
    def __init__(self) -> None:
        self.events: list[tuple[float, int, Callable[[float], None]]] = []
        """A heap of (time, rank, what to call with the time). Each rank belongs to one callback."""

    def run(self, count: int) -> bool:
        """Carry out up to so many. Returns whether any are left."""
        events = self.events
        for _ in range(count):
            if not events:
                return False
            time, _, callback = heappop(events)
            callback(time)
        return True
