"""Runs trials on the workers."""

from collections.abc import Sequence
from functools import partial
from math import inf
from typing import NamedTuple

from ascsim.runs.scenario import Scenario
from ascsim.runs.stages import Options
from ascsim.studies.tuning.candidates import Choices
from ascsim.studies.tuning.trials import Description, Outcome, Rejection, Trial, attempt
from ascsim.studies.workers import WorkerDied, Workers


class Finalist(NamedTuple):
    """A candidate that has passed all checks."""

    choices: Choices
    description: Description
    identity: bytes | None
    seconds: float  # that its trial took

    @property
    def us(self) -> float:
        return sum(self.description.durations_us)


class Bench:
    def __init__(self, scenarios: Sequence[Scenario], options: Options, workers: Workers, deadline: float) -> None:
        self.scenarios, self.workers, self.deadline = scenarios, workers, deadline
        self._attempt = partial(attempt, scenarios, options)

    def run(self, trials: Sequence[Trial]) -> list[Outcome | None]:
        """None for a trial that ran out of time. One with no deadline of its own is waited for."""
        deadline = inf if any(trial.deadline == inf for trial in trials) else self.deadline
        outcomes = dict(self.workers.map(self._attempt, trials, deadline=deadline))
        return [_survived(outcomes.get(index)) for index in range(len(trials))]


def _survived(outcome: Outcome | WorkerDied | None) -> Outcome | None:
    return Outcome(rejection=Rejection("crash", str(outcome))) if isinstance(outcome, WorkerDied) else outcome


def finalist(choices: Choices, outcome: Outcome | None) -> Finalist | None:
    if outcome is None or outcome.rejection or outcome.description is None:
        return None
    return Finalist(choices, outcome.description, outcome.identity, outcome.seconds)
