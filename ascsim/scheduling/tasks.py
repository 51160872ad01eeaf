"""Policies that deal whole tasks of unequal cost. Each gives, for every core, the numbers of its tasks in order."""

from collections.abc import Callable, Sequence

from ascsim.base.errors import ScenarioError
from ascsim.scheduling.greedy import greedy

TaskPolicy = Callable[[Sequence[int], int], list[list[int]]]


def round_robin(costs: Sequence[int], cores: int) -> list[list[int]]:
    return [list(range(core, len(costs), cores)) for core in range(cores)]


def snake(costs: Sequence[int], cores: int) -> list[list[int]]:
    """Every other round goes backwards, which evens out costs that rise steadily."""
    schedule: list[list[int]] = [[] for _ in range(cores)]
    for task in range(len(costs)):
        lap, place = divmod(task, cores)
        schedule[cores - 1 - place if lap % 2 else place].append(task)
    return schedule


def contiguous(costs: Sequence[int], cores: int) -> list[list[int]]:
    """Runs of neighbours, each cut where the running cost comes nearest to that core's share of the whole."""
    schedule: list[list[int]] = [[] for _ in range(cores)]
    total, done, core = sum(costs), 0, 0
    for task, cost in enumerate(costs):
        if schedule[core] and (2 * done + cost) * cores > 2 * total * (core + 1):
            core += 1
        schedule[core].append(task)
        done += cost
    return schedule


def longest_first(costs: Sequence[int], cores: int) -> list[list[int]]:
    return [sorted(own) for own in greedy(range(len(costs)), costs.__getitem__, cores)]


def check_coverage(tasks: int, cores: int, schedule: Sequence[Sequence[int]]) -> None:
    if len(schedule) != cores:
        raise ScenarioError(f"mapping.scheduler: must give a list for each of the {cores} cores, not {len(schedule)}")
    if sorted(task for own in schedule for task in own) != list(range(tasks)):
        raise ScenarioError(f"mapping.scheduler: must deal each of the tasks 0 to {tasks - 1} exactly once")


POLICIES: dict[str, TaskPolicy] = {
    policy.__name__: policy for policy in (round_robin, snake, contiguous, longest_first)
}
