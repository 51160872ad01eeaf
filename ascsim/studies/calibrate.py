"""Fits the physical constants of a chip model to measurements, within the bounds that the model states.

Each round measures how every row responds to every constant, and SciPy solves the linear problem under a robust
loss, so that a row that no constant can explain does not bend the rest. A step is kept only if simulation agrees.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from math import log
from pickle import dumps, loads
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from ascsim.analysis.summary import Summary
from ascsim.base import progress
from ascsim.base.errors import AscsimError, ScenarioError
from ascsim.engine.lowering import Repricer, lower
from ascsim.engine.simulate import EngineChoice, run_tables
from ascsim.engine.tables import Tables
from ascsim.hardware.chip import Chip, with_values
from ascsim.hardware.launch import launch_cost
from ascsim.program.timeline import Floats
from ascsim.recorder.request import MAX_INSTRUCTIONS
from ascsim.runs.record import Plan
from ascsim.runs.stages import host_launch, record_launch
from ascsim.studies.measurements import Measurement
from ascsim.studies.workers import WorkerDied, Workers

# The error that counts as large, by how well a suite's kernels are known.
_SCALES = {"rgdr": 0.05, "library": 0.2}
_DEFAULT_SCALE, _PIPE_SCALE = 0.07, 0.2
_PRIOR = 3.0  # moving a constant across a third of its range costs about as much as one large error
_INDEPENDENT_ROWS = 4  # the rows of a longer series share their errors, and together weigh as much as this many
_PROBE, _FIRST_REACH, _STEPS_PER_ROUND = 0.06, 0.35, 4
_MAX_TRANSFERS = 20_000  # larger launches are scored at every step, but their slopes are measured only once
_HUGE_TRANSFERS = 1_000_000

Values = Mapping[str, Any]


class Constant(NamedTuple):
    owner: str  # the model file that sets it
    key: str
    start: float
    low: float
    high: float

    def at(self, position: float) -> float:
        return float(f"{self.low + round(position, 6) * (self.high - self.low):.4g}")


class Effort(NamedTuple):
    rounds: int
    workers: Workers
    engine: EngineChoice = "auto"


@frozen
class Fit:
    constants: Sequence[Constant]
    values: Sequence[float]
    errors_before: Mapping[str, float]  # by row
    errors_after: Mapping[str, float]
    skipped: Mapping[str, str]


def free_constants(chips: Sequence[Chip], owners: set[str] | None = None) -> list[Constant]:
    found = {
        (chip.owners[key], key): Constant(
            chip.owners[key], key, min(max(figure.value, figure.fit[0]), figure.fit[1]), *figure.fit
        )
        for chip in chips
        for key, figure in chip.figures.items()
        if figure.fit and figure.fit[0] < figure.fit[1] and (owners is None or chip.owners[key] in owners)
        if _is_in_force(chip, key)
    }
    return list(found.values())


def _is_in_force(chip: Chip, key: str) -> bool:
    """A figure is not, once the rates that it stands for have been set directly."""
    return with_values(chip, {key: getattr(chip, key)}).vector_cycles == chip.vector_cycles


@lru_cache(maxsize=1024)
def _recorded(pickled_row: bytes) -> tuple[Plan, Tables]:
    """No fitted constant changes what a kernel issues, so each worker records a row once."""
    scenario = loads(pickled_row).load()
    planned = record_launch(scenario, host_launch(scenario, MAX_INSTRUCTIONS), MAX_INSTRUCTIONS).plan
    return planned, lower(planned.program, planned.chip)


def _pipes_fitted(row: Measurement) -> list[str]:
    """The busiest pipe, those whose time does not depend on other cores, and the loads if the kernel is known."""
    timed = {key: us for key, us in row.pipes.items() if us > 0}
    wanted = {"vec_us", "mte1_us"} | (set() if row.suite == "library" else {"mte2_us"})
    return sorted({*sorted(timed, key=lambda key: timed[key])[-1:], *(timed.keys() & wanted)})


def _what_matters(tables: Tables, chip: Chip) -> tuple[object, ...]:
    """Most constants leave most rows alone, which shows in their costs without simulating them."""
    costs, memory = tables.costs, tables.costs.memory
    if tables.transfers.footprints.atom_bytes.sum() <= chip.l2_bytes / 2:
        memory = memory._replace(l2_capacity_bytes=0)
    if costs.transfers["allocates"].all():
        memory = memory._replace(contested_read_cost=0)
    columns = costs.issue, costs.occupancy, costs.latency, costs.transfers
    return *(column.tobytes() for column in columns), len(tables.scalar_misses.items) and costs.scalar_miss, memory


def _respond(engine: EngineChoice, job: tuple[bytes, Sequence[Values]]) -> tuple[list[list[float]], int] | str:
    """The log errors of one row under each set of values, and its transfer count; or why it cannot be simulated."""
    row: Measurement = loads(job[0])
    try:
        planned, tables = _recorded(job[0])
    except AscsimError as error:
        return str(error)
    program, seen, responses = planned.program, {}, []
    repriced, fixed = Repricer(tables, program), row.scenario.get("hardware")
    for values in job[1]:
        chip = with_values(planned.chip, values)
        chip = chip.override(fixed) if fixed else chip
        priced = repriced(chip)
        signature = _what_matters(priced, planned.chip)
        if signature not in seen:
            timeline = run_tables(priced, 0, planned.warm, engine).timeline
            if timeline.hung:
                return "the kernel hangs"
            seen[signature] = timeline.kernel_cycles, Summary(program, timeline, chip, 1).pipes() if row.pipes else {}
        cycles, pipes = seen[signature]
        ratios = [chip.us(cycles + launch_cost(program, chip).cycles(planned.warm)) / row.duration_us]
        responses.append(
            [log(max(r, 1e-3)) for r in ratios + [pipes.get(k, 0) / row.pipes[k] for k in _pipes_fitted(row)]]
        )
    return responses, len(tables.transfers.shapes)


class _Problem:
    def __init__(self, rows: Sequence[Measurement], constants: Sequence[Constant], effort: Effort) -> None:
        self.constants, self.workers, self._respond = constants, effort.workers, partial(_respond, effort.engine)
        self.start = np.array([(c.start - c.low) / (c.high - c.low) for c in constants])
        self.rows, self.pickles = list(rows), [dumps(row) for row in rows]
        self.skipped: dict[str, str] = {}
        self.sizes: list[int] = []
        outcomes = self._ask(range(len(rows)), [self.start], "recording")
        for i in reversed(range(len(rows))):
            outcome = outcomes[i]
            if isinstance(outcome, str | WorkerDied) or outcome[1] > _HUGE_TRANSFERS:
                reason = (
                    str(outcome)
                    if isinstance(outcome, str | WorkerDied)
                    else "too many transfers to simulate repeatedly"
                )
                self.skipped[self.rows.pop(i).id] = reason
                del self.pickles[i], outcomes[i]
            else:
                self.sizes.insert(0, outcome[1])
        if not self.rows:
            raise ScenarioError(f"no measurement could be simulated. The first: {next(iter(self.skipped.values()))}")
        self.first = np.concatenate([outcomes[i][0][0] for i in sorted(outcomes)])
        scales = [
            [_SCALES.get(row.suite, _DEFAULT_SCALE), *[_PIPE_SCALE] * len(_pipes_fitted(row))] for row in self.rows
        ]
        self.scales, self.bounds = np.concatenate(scales), np.cumsum([0, *map(len, scales)])
        siblings = Counter(row.series or row.id for row in self.rows)
        weights = [min(1, _INDEPENDENT_ROWS / siblings[row.series or row.id]) for row in self.rows]
        self.weights = np.repeat(weights, np.diff(self.bounds))

    def _ask(self, rows: Sequence[int], positions: Sequence[Floats], stage: str) -> dict[int, Any]:
        def values(row: Measurement, position: Floats) -> Values:
            return {
                c.key: c.at(p)
                for c, p in zip(self.constants, position, strict=True)
                if row.chip.owners[c.key] == c.owner
            }

        jobs = [(self.pickles[i], [values(self.rows[i], position) for position in positions]) for i in rows]
        return {rows[j]: outcome for j, outcome in self.workers.map(self._respond, jobs, stage)}

    def _largest_first(self) -> list[int]:
        return sorted(range(len(self.rows)), key=lambda i: -self.sizes[i])

    def residuals(self, position: Floats, stage: str) -> Floats:
        outcomes = self._ask(self._largest_first(), [position], stage)
        return np.concatenate([outcomes[i][0][0] for i in range(len(self.rows))])

    def measure_slopes(self, position: Floats, slopes: Floats, stage: str, everything: bool) -> None:
        probes = np.where(position > 0.5, -_PROBE, _PROBE)
        rows = [i for i in self._largest_first() if everything or self.sizes[i] <= _MAX_TRANSFERS]
        for i, (responses, _) in self._ask(rows, [position, *(position + np.diag(probes))], stage).items():
            slopes[self.bounds[i] : self.bounds[i + 1]] = (np.array(responses[1:]) - responses[0]).T / probes

    def weighted(self, residuals: Floats, position: Floats) -> Floats:
        """Their squares add up to Cauchy's loss on the rows, and a plain pull toward the starting values."""
        robust = np.sign(residuals) * np.sqrt(self.weights * np.log1p((residuals / self.scales) ** 2))
        return np.concatenate([robust, _PRIOR * (position - self.start)])

    def loss(self, residuals: Floats, position: Floats) -> float:
        return float((self.weighted(residuals, position) ** 2).sum())

    def errors(self, residuals: Floats) -> dict[str, float]:
        return {row.id: float(np.expm1(residuals[first])) for row, first in zip(self.rows, self.bounds, strict=False)}


def fit(rows: Sequence[Measurement], constants: Sequence[Constant], effort: Effort) -> Fit:
    try:
        from scipy.optimize import least_squares
    except ImportError:
        raise ScenarioError('calibration needs SciPy: pip install ".[calibrate]" in the ascsim folder') from None
    with progress.job():
        problem = _Problem(rows, constants, effort)
        position, residuals = problem.start, problem.first
        slopes = np.zeros((len(residuals), len(constants)))
        for number in range(effort.rounds):
            stage, reach = f"calibrating, round {number + 1} of {effort.rounds}", _FIRST_REACH / (number + 1)
            problem.measure_slopes(position, slopes, stage, number == 0)
            for _ in range(_STEPS_PER_ROUND):

                def predicted(
                    trial: Floats, here: Floats = position, errors: Floats = residuals, rates: Floats = slopes
                ) -> Floats:
                    return problem.weighted(errors + rates @ (trial - here), trial)

                box = np.maximum(position - reach, 0), np.minimum(position + reach, 1)
                trial = least_squares(predicted, position, bounds=box).x
                step = trial - position
                if np.abs(step).max() < 1e-3:
                    break
                simulated = problem.residuals(trial, stage)
                slopes += np.outer(simulated - residuals - slopes @ step, step) / (step @ step)  # Broyden's update
                if problem.loss(simulated, trial) < problem.loss(residuals, position):
                    position, residuals = trial, simulated
                else:
                    reach /= 2
    values = [constant.at(p) for constant, p in zip(constants, position, strict=True)]
    return Fit(constants, values, problem.errors(problem.first), problem.errors(residuals), problem.skipped)
