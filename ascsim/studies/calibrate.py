"""Fits the physical constants of a chip model to measurements, within the bounds that the model states.

Each round measures how every row responds to every constant, and SciPy finds the best constants by those slopes.
A step is kept only if simulation agrees.
"""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from ascsim.base import progress
from ascsim.base.choices import EngineChoice
from ascsim.base.errors import ScenarioError
from ascsim.hardware.chip import Chip, with_values
from ascsim.program.timeline import Floats
from ascsim.studies.folds import Folds, Worth
from ascsim.studies.measurements import Measurement
from ascsim.studies.responses import Job, Specimen, Times, record, respond
from ascsim.studies.slopes import Axes, Constant, Loss, Question, Slopes, require_solver
from ascsim.studies.targets import targets_of
from ascsim.studies.workers import Workers

_PROBE, _FIRST_REACH, _STEPS_PER_ROUND = 0.08, 0.5, 3
_LEAST_GAIN = 0.002  # of the loss, which a step must promise if it is to be simulated
_PROBED_ONCE = 150_000  # instructions; larger launches are scored at every step, but keep their first slopes


class Effort(NamedTuple):
    rounds: int
    workers: Workers
    engine: EngineChoice = "auto"
    limits: Mapping[str, int] = MappingProxyType({})  # by row, the instructions past which it is skipped


@frozen
class Fit:
    constants: Sequence[Constant]
    values: Sequence[float]
    errors_before: Mapping[str, float]  # by row
    errors_after: Mapping[str, float]
    skipped: Mapping[str, str]
    worths: Mapping[int, Worth]  # by constant, if sources were left out
    folds: Mapping[str, Sequence[float]]  # the values with each source left out


def free_constants(chips: Sequence[Chip]) -> list[Constant]:
    found = {
        (chip.owners[key], key): Constant(
            chip.owners[key], key, min(max(figure.value, figure.fit[0]), figure.fit[1]), *figure.fit
        )
        for chip in chips
        for key, figure in chip.figures.items()
        if figure.fit and figure.fit[0] < figure.fit[1] and _is_in_force(chip, key)
    }
    return list(found.values())


def _is_in_force(chip: Chip, key: str) -> bool:
    """A figure is not, once the rates that it stands for have been set directly."""
    return with_values(chip, {key: getattr(chip, key)}).vector_cycles == chip.vector_cycles


class _Problem:
    """The rows that can be simulated, with their targets in one order."""

    def __init__(self, rows: Sequence[Measurement], constants: Sequence[Constant], effort: Effort) -> None:
        self.constants, self.effort, self.axes = constants, effort, Axes(constants)
        self.start = np.array([constant.start_position() for constant in constants])
        specimens, self.skipped = record(rows, effort.workers, effort.limits)
        responses = self._simulate(specimens, [self.start], "simulating")
        self.skipped |= {row.id: "the kernel hangs" for row in rows if row.id not in {*responses, *self.skipped}}
        self.specimens = [specimen for specimen in specimens if specimen.rows[0].id in responses]
        if not self.specimens:
            raise ScenarioError(f"no measurement could be simulated. The first: {self.skipped[rows[0].id]}")
        self.targets = targets_of([row for row in rows if row.id in responses])
        self.loss = Loss(np.array([t.scale for t in self.targets]), np.array([t.weight for t in self.targets]))
        self.first = self._ratios(responses, 1)[:, 0]

    def _simulate(
        self, specimens: Sequence[Specimen], positions: Sequence[Floats], stage: str
    ) -> dict[str, list[Times]]:
        """By row, its times at each position."""
        values = [self.values(position) for position in positions]
        jobs = []
        for specimen in specimens:
            owners = specimen.rows[0].chip.owners
            own = {c.key: index for index, c in enumerate(self.constants) if owners[c.key] == c.owner}
            jobs.append(Job.of(specimen, [{key: each[index] for key, index in own.items()} for each in values]))
        found = zip(specimens, respond(jobs, self.effort.workers, self.effort.engine, stage), strict=True)
        return {row.id: times for specimen, times in found if times for row in specimen.rows}

    def _ratios(self, responses: Mapping[str, Sequence[Times]], positions: int) -> Floats:
        """[target, position], of simulated over measured. It is not a number where a row was not simulated."""
        ratios = np.full((len(self.targets), positions), np.nan)
        for index, target in enumerate(self.targets):
            if times := responses.get(target.row.id):
                ratios[index] = [each.get(target.key, 0) / target.measured_us for each in times]
        return ratios

    def values(self, position: Floats) -> list[float]:
        return [constant.at(p) for constant, p in zip(self.constants, position, strict=True)]

    def ratios(self, position: Floats, stage: str) -> Floats:
        return self._ratios(self._simulate(self.specimens, [position], stage), 1)[:, 0]

    def probed(self, slopes: Slopes, stage: str, everything: bool) -> Slopes:
        """With the rates measured at their position."""
        here, steps = slopes.position, np.where(slopes.position > 0.5, -_PROBE, _PROBE)
        specimens = [each for each in self.specimens if everything or each.instructions <= _PROBED_ONCE]
        ratios = self._ratios(self._simulate(specimens, [here, *(here + np.diag(steps))], stage), len(here) + 1)
        rates = (ratios[:, 1:] - ratios[:, :1]) / (self.axes.at(here + steps) - self.axes.at(here))
        return evolve(slopes, rates=np.where(np.isnan(rates), slopes.rates, rates))

    def descended(self, slopes: Slopes, question: Question, reach: float, stage: str) -> Slopes:
        for _ in range(_STEPS_PER_ROUND):
            trial = slopes.solve(question, slopes.position, reach)
            strays = (question.held & (slopes.position != question.start)).any()  # which must go back, at any cost
            cost = np.inf if strays else question.cost(slopes.ratios, slopes.position)
            if question.cost(slopes.predict(trial), trial) >= (1 - _LEAST_GAIN) * cost:
                break
            ratios = self.ratios(trial, stage)
            if question.cost(ratios, trial) < cost:
                slopes = evolve(slopes, position=trial, ratios=ratios)
            else:
                reach = min(reach, float(np.abs(trial - slopes.position).max())) / 2
        return slopes

    def folds(self, slopes: Slopes) -> Folds:
        return Folds(slopes, self.loss, self.constants, [target.row.source for target in self.targets])

    def errors(self, ratios: Floats) -> dict[str, float]:
        pairs = zip(self.targets, ratios.tolist(), strict=True)
        return {target.row.id: ratio - 1 for target, ratio in pairs if target.key == "duration_us"}


def fit(rows: Sequence[Measurement], constants: Sequence[Constant], effort: Effort, sources: Sequence[str] = ()) -> Fit:
    """Given `sources`, it leaves out each in turn, and holds the constants that do not earn their place by that."""
    require_solver()
    with progress.job():
        problem = _Problem(rows, constants, effort)
        before, worths = problem.errors(problem.first), dict[int, Worth]()
        slopes = Slopes(problem.axes, problem.start, problem.first, np.zeros((len(problem.first), len(constants))))
        held = np.array([constant.lent is not None for constant in constants], bool)
        for number in range(1, effort.rounds + 1):
            stage = f"calibrating, round {number} of {effort.rounds}"
            slopes = problem.probed(slopes, stage, number == 1)
            if sources and number == effort.rounds:
                worths = problem.folds(slopes).judge(len(before))
                held[[index for index, worth in worths.items() if worth.verdict == "held"]] = True
            question = Question(problem.loss, problem.start, held)
            slopes = problem.descended(slopes, question, _FIRST_REACH / number, stage)
    folds = {source: problem.values(problem.folds(slopes).solve(source, held)) for source in sources}
    after = problem.errors(slopes.ratios)
    return Fit(constants, problem.values(slopes.position), before, after, problem.skipped, worths, folds)
