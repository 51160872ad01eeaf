"""`tune`, and what it returns."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from itertools import product
from math import inf, prod
from typing import Annotated, Any

from attrs import frozen

from ascsim.base import progress
from ascsim.base.choices import EngineChoice
from ascsim.base.displayable import Displayable
from ascsim.base.errors import ScenarioError
from ascsim.files.records import Positive, Range, convert
from ascsim.recorder.request import MAX_INSTRUCTIONS
from ascsim.runs.scenario import Scenario
from ascsim.runs.stages import AnyScenario, Options, as_scenario
from ascsim.studies.grid import read_grid
from ascsim.studies.tuning.bench import Bench
from ascsim.studies.tuning.budget import Budget
from ascsim.studies.tuning.candidates import space_of
from ascsim.studies.tuning.report import report
from ascsim.studies.tuning.trials import host_mapping
from ascsim.studies.tuning.tuner import Tuner
from ascsim.studies.workers import Workers

MAX_PROBLEMS = 256
_WORKING_SHARE = 0.97  # of a budget in seconds; stopping the workers takes the rest


@frozen(eq=False, repr=False)
class Tuning(Displayable):
    """`best` and `baseline` each have `mapping` and `duration_us`, which over several problems is their sum.

    `best` also has `changes`: the fewest keys that, set in the scenario, give its gain.
    """

    _view = "tuning"

    _report: dict[str, Any]

    @property
    def best(self) -> dict[str, Any]:
        return dict(self._report["best"])

    @property
    def baseline(self) -> dict[str, Any]:
        return dict(self._report["baseline"])

    def to_dict(self) -> dict[str, Any]:
        return dict(self._report)


def tune(
    scenario: AnyScenario | Sequence[AnyScenario],
    *,
    vary: Mapping[str, Any] | None = None,
    across: Mapping[str, Any] | None = None,
    runs: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    top: int = 3,
    jobs: int | None = None,
    executor: Executor | str | None = None,
    max_instructions: int = MAX_INSTRUCTIONS,
    engine: EngineChoice = "auto",
) -> Tuning:
    """The best legal mapping, beside the scenario's own. `vary` replaces the workload's space, as in `sweep`.

    Several scenarios, or `across` with values for problem keys, tune one mapping for their total time.
    The budget is `runs` candidates simulated (by default 48, or fewer once large ones stop gaining),
    or `seconds`. Only the first is deterministic.
    """
    began = time.time()
    scenarios, options = _problems(scenario, across), Options.of("cheap", engine, max_instructions)
    allowed = inf if runs is None else convert(Positive, runs, "runs")
    budget = Budget.default() if runs is None and seconds is None else Budget(allowed)
    duration = inf if seconds is None else convert(Annotated[float, Range(0.001)], seconds, "seconds")
    space, top = space_of(scenarios, vary), convert(Positive, top, "top")
    with progress.job(), Workers(jobs, executor) as workers:
        scenarios = [_holding(each, max_instructions) for each in scenarios] if vary else scenarios
        bench = Bench(scenarios, options, workers, began + _WORKING_SHARE * duration)
        tuner = Tuner(bench, space, host_mapping(scenarios[0], max_instructions), budget, seed, top)
        return Tuning(report(tuner, tuner.run()))


def _holding(scenario: Scenario, limit: int) -> Scenario:
    """With the workload's held keys written out, lest a candidate gain by becoming another kind of kernel."""
    filled = host_mapping(scenario, limit) if scenario.workload.held else {}
    return scenario.replace({f"mapping.{key}": filled[key] for key in scenario.workload.held if key in filled})


def _problems(given: Any, across: Mapping[str, Any] | None) -> list[Scenario]:
    scenarios = list(map(as_scenario, given if isinstance(given, list | tuple) else [given]))
    grid = read_grid(scenarios[0], across) if across and scenarios else {}
    if not 1 <= (count := len(scenarios) * prod(map(len, grid.values()))) <= MAX_PROBLEMS:
        raise ScenarioError(f"tuning takes 1 to {MAX_PROBLEMS} problems, not {count:,}")
    scenarios = [
        s.replace(dict(zip(grid, values, strict=True))) for s in scenarios for values in product(*grid.values())
    ]
    if len(names := dict.fromkeys(scenario.workload.name for scenario in scenarios)) > 1:
        raise ScenarioError(f"workload: one mapping cannot serve {' and '.join(names)}. Tune them apart.")
    return scenarios
