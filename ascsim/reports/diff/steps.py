"""Which launch of A belongs with which of B. A lone launch counts as a sequence of one."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from attrs import frozen

from ascsim.files.text import fold
from ascsim.reports.run_report import run_figures
from ascsim.runs.record import Run
from ascsim.runs.sequence_record import AnyRun

T = TypeVar("T")


@frozen(eq=False)
class Step:
    name: str
    run: Run

    @cached_property
    def report(self) -> Mapping[str, Any]:
        return run_figures(self.run)


class StepPair(NamedTuple):
    """A step that one side lacks is None there."""

    a: Step | None
    b: Step | None

    @property
    def name(self) -> str:
        return next(step.name for step in (self.b, self.a) if step)

    def each(self, read: Callable[[Step], T]) -> list[T | None]:
        return [read(step) if step else None for step in self]


def launches(run: AnyRun) -> Mapping[str, Run]:
    return {run.plan.name: run} if isinstance(run, Run) else run.steps


def last_block(run: Run) -> int:
    """The one that finishes last, and so sets the time."""
    finishes = [times.finish for times in run.timeline.cores]
    return run.plan.program.cores[finishes.index(max(finishes))].block


def pair_steps(a: AnyRun, b: AnyRun) -> list[StepPair]:
    """By name, and the rest by workload. They are in B's order, with each that B lacks after the one it followed."""
    before, after = ([Step(*entry) for entry in launches(run).items()] for run in (a, b))
    if isinstance(a, Run) and isinstance(b, Run):
        return [StepPair(before[0], after[0])]
    partners = matched(before, after, [_have_one_name, _have_one_workload])
    pairs, place = [StepPair(before[partners[i]] if i in partners else None, step) for i, step in enumerate(after)], 0
    for step in before:
        if not any(pair.a is step for pair in pairs):
            pairs.insert(place, StepPair(step, None))
        place = 1 + [pair.a for pair in pairs].index(step)
    return pairs


def matched(before: list[T], after: list[T], tests: Iterable[Callable[[T, T], bool]]) -> dict[int, int]:
    """From places in `after` to places in `before`, one to one. Each test sees what the stricter ones have left."""
    partners, free = dict[int, int](), list(range(len(before)))
    for is_same in tests:
        for place in (place for place in range(len(after)) if place not in partners):
            if (found := next((own for own in free if is_same(before[own], after[place])), None)) is not None:
                partners[place] = found
                free.remove(found)
    return partners


def _have_one_name(a: Step, b: Step) -> bool:
    return fold(a.name) == fold(b.name)


def _have_one_workload(a: Step, b: Step) -> bool:
    return a.run.plan.name == b.run.plan.name
