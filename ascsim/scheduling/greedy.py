"""What every `longest_first` policy does."""

import heapq
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def greedy(tasks: Iterable[T], cost: Callable[[T], float], cores: int) -> list[list[T]]:
    """The dearest task first, each to the least loaded core. Ties go to the earlier task and the lower core."""
    schedule: list[list[T]] = [[] for _ in range(cores)]
    loads = [(0.0, core) for core in range(cores)]
    for task in sorted(tasks, key=cost, reverse=True):
        load, core = loads[0]
        schedule[core].append(task)
        heapq.heapreplace(loads, (load + cost(task), core))
    return schedule
