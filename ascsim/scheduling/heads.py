"""Policies that deal the gated delta rule's (sequence, head) tasks to cores. A task costs its sequence's length."""

from collections.abc import Callable, Sequence

from ascsim.base.arith import ceildiv
from ascsim.scheduling.greedy import greedy

Task = tuple[int, int]
HeadPolicy = Callable[[Sequence[int], int, int], list[list[Task]]]


def _tasks(lengths: Sequence[int], heads: int) -> list[Task]:
    return [(sequence, head) for sequence, length in enumerate(lengths) if length > 0 for head in range(heads)]


def round_robin(lengths: Sequence[int], heads: int, cores: int) -> list[list[Task]]:
    """Task number modulo the cores, whatever its length. An empty sequence keeps its numbers."""
    schedule: list[list[Task]] = [[] for _ in range(cores)]
    for sequence, head in _tasks(lengths, heads):
        schedule[(sequence * heads + head) % cores].append((sequence, head))
    return schedule


def quota(lengths: Sequence[int], heads: int, cores: int) -> list[list[Task]]:
    """Contiguous runs, each closed on reaching the mean. Overshoot is not carried on, so the last cores may idle."""
    target = ceildiv(heads * sum(lengths), cores)
    schedule: list[list[Task]] = [[] for _ in range(cores)]
    core = load = 0
    for task in _tasks(lengths, heads):
        schedule[core].append(task)
        load += lengths[task[0]]
        if load >= target:
            core, load = core + 1, 0
    return schedule


def longest_first(lengths: Sequence[int], heads: int, cores: int) -> list[list[Task]]:
    return [sorted(own) for own in greedy(_tasks(lengths, heads), lambda task: lengths[task[0]], cores)]


POLICIES: dict[str, HeadPolicy] = {"round_robin": round_robin, "quota": quota, "longest_first": longest_first}
