"""Runs the stages within a budget, and words the answer."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from math import inf, prod
from typing import Annotated, Any

from attrs import frozen

from ascsim.base import progress
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.base.errors import ScenarioError
from ascsim.files.records import Positive, Range, convert, unstructure
from ascsim.hardware.accuracy import is_within_error
from ascsim.recorder.request import MAX_INSTRUCTIONS
from ascsim.runs.scenario import Scenario
from ascsim.runs.stages import AnyScenario, Checks, as_scenario
from ascsim.studies.grid import Grid, read_grid
from ascsim.studies.tuning.candidates import Choices, candidates, space_of
from ascsim.studies.tuning.search import Search
from ascsim.studies.tuning.trials import Costed, Realised, Rejection, cost, realise
from ascsim.studies.workers import WorkerDied, Workers

DEFAULT_RUNS, MAX_PROBLEMS = 48, 256


@frozen(eq=False, repr=False)
class Tuning(Displayable):
    """`best` and `baseline` each have `mapping` and `duration_us`, which over several problems is their sum."""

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
) -> Tuning:
    """The best legal mapping, beside the scenario's own. `vary` replaces the workload's space, as in `sweep`.

    Several scenarios, or `across` with values for problem keys, tune one mapping for their total time.
    The budget is `runs` candidates simulated (48 by default), or `seconds`. Only the first is deterministic.
    """
    scenarios = _problems(scenario, across)
    allowed = convert(Positive, runs, "runs") if runs is not None else DEFAULT_RUNS if seconds is None else 1 << 40
    duration = inf if seconds is None else convert(Annotated[float, Range(0.001)], seconds, "seconds")
    with progress.job(), Workers(jobs, executor) as workers:
        tuner = _Tuner(scenarios, space_of(scenarios, vary), seed, workers, max_instructions)
        return Tuning(tuner.run(allowed, duration, convert(Positive, top, "top")))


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


class _Tuner:
    def __init__(self, scenarios: list[Scenario], space: Grid, seed: int, workers: Workers, limit: int) -> None:
        self.scenarios, self.space, self.workers, self.limit = scenarios, space, workers, limit
        self.candidates = candidates(space, seed)
        self.rejections: list[Rejection] = []
        self.duplicates = 0
        self.found: list[tuple[Choices, Costed]] = []  # fastest first

    @property
    def best_us(self) -> float:
        return self.found[0][1].us if self.found else inf

    def run(self, runs: int, seconds: float, top: int) -> dict[str, Any]:
        began = time.monotonic()
        legal, realised = self._realise(began + seconds / 2)
        (baseline,) = self._cost([{}], "all")
        if isinstance(baseline, Costed) and not baseline.rejection:
            self.found.append(({}, baseline))
        search, checked = Search(self.space, legal, realised), [Choices()]

        def simulate(batch: list[int]) -> None:
            for i, outcome in zip(batch, self._cost([legal[i] for i in batch], "cheap"), strict=True):
                search.times[i] = outcome.us if self._admit(legal[i], outcome) and isinstance(outcome, Costed) else inf
            progress.report("simulating", len(search.times) / min(runs, len(legal)))

        while True:
            # The batch size follows from the count so far, so the answer is the same for any number of workers.
            while len(search.times) < runs and (time.monotonic() < began + seconds or not self.found):
                rival = self.best_us if search.open(self.best_us) or len(self.found) >= top else inf
                if not (batch := search.propose(rival, min(max(2, len(search.times) // 8), runs - len(search.times)))):
                    break
                simulate(batch)
            # Whatever is recommended also passes the costly checks. If one fails, the search opens again.
            if not (unchecked := [choices for choices, _ in self.found[:top] if choices not in checked]):
                break
            checked += unchecked
            self.found = [entry for entry in self.found if entry[0] not in unchecked]
            for choices, outcome in zip(unchecked, self._cost(unchecked, "all"), strict=True):
                if not self._admit(choices, outcome):
                    search.times[legal.index(choices)] = inf
        return self._report(baseline, search, len(legal), top)

    def _realise(self, deadline: float) -> tuple[list[Choices], list[Realised]]:
        outcomes: dict[int, Realised | Rejection] = {}
        for i, outcome in self.workers.map(partial(realise, self.scenarios, self.limit), self.candidates, "realising"):
            outcomes[i] = Rejection("crash", str(outcome)) if isinstance(outcome, WorkerDied) else outcome
            if time.monotonic() > deadline and isinstance(outcome, Realised):
                break
        distinct: dict[bytes, tuple[Choices, Realised]] = {}
        for i, outcome in sorted(outcomes.items()):
            if isinstance(outcome, Rejection):
                self.rejections.append(outcome)
            elif distinct.setdefault(outcome.identity, (self.candidates[i], outcome))[1] is not outcome:
                self.duplicates += 1
        return [choices for choices, _ in distinct.values()], [each for _, each in distinct.values()]

    def _cost(self, batch: list[Choices], checks: Checks) -> list[Costed | Rejection]:
        outcomes = sorted(
            self.workers.map(partial(cost, self.scenarios, self.limit, checks), batch), key=lambda o: o[0]
        )
        return [Rejection("crash", str(o)) if isinstance(o, WorkerDied) else o for _, o in outcomes]

    def _admit(self, choices: Choices, outcome: Costed | Rejection) -> bool:
        if rejection := outcome if isinstance(outcome, Rejection) else outcome.rejection:
            self.rejections.append(rejection)
        elif isinstance(outcome, Costed) and all(
            outcome.mapping != other.mapping or outcome.us != other.us for _, other in self.found
        ):
            self.found = sorted([*self.found, (choices, outcome)], key=lambda entry: entry[1].us)
        return not rejection

    def _report(self, baseline: Costed | Rejection, search: Search, legal: int, top: int) -> dict[str, Any]:
        examples = {rejection.constraint: rejection.message for rejection in reversed(self.rejections)}
        rejected = [
            {"constraint": constraint, "count": count, "example": examples[constraint]}
            for constraint, count in Counter(rejection.constraint for rejection in self.rejections).most_common()
        ]
        total = prod(map(len, self.space.values()))
        if not self.found or (not legal and rejected):
            raise ScenarioError(
                f"no legal mapping was found among {total:,} candidates. The constraint that excluded the most, "
                f"{rejected[0]['count']:,}, is {rejected[0]['constraint']}. For example: {rejected[0]['example']}"
            )
        rows = [self._entry(outcome, baseline) for _, outcome in self.found[:top]]
        fault = baseline if isinstance(baseline, Rejection) else baseline.rejection
        start = self._entry(baseline, baseline) | {"reason": fault and f"{fault.constraint}: {fault.message}"}
        pruned = legal - len(search.times) - len(search.open(self.best_us))
        clean = sum(us < inf for us in search.times.values())
        counts = {"simulated": len(search.times), "pruned": pruned, "duplicates": self.duplicates}
        counts |= {
            "rejected": len(self.rejections),
            "untried": total - clean - pruned - self.duplicates - len(self.rejections),
        }
        return {
            "schema": SCHEMA,
            "workload": self.scenarios[0].workload.name,
            "chip": self.scenarios[0].chip.name,
            "problems": len(self.scenarios),
            "baseline": start,
            "best": rows[0],
            "rows": rows,
            "change": _change(start, rows[0]),
            "search": {"candidates": total, **counts, "proven": not counts["untried"]},
            "space": unstructure(self.space),
            "rejected": rejected,
            "accuracy": self.found[0][1].accuracy,
        }

    def _entry(self, outcome: Costed | Rejection, baseline: Costed | Rejection) -> dict[str, Any]:
        if isinstance(outcome, Rejection):
            return {
                "mapping": self.scenarios[0].to_dict()["mapping"],
                "choices": {},
                "duration_us": None,
                "bottleneck": None,
            }
        gain = 1 - outcome.us / baseline.us if isinstance(baseline, Costed) else None
        return {
            "mapping": outcome.mapping,
            "choices": {key: outcome.mapping[key] for key in self.space if key in outcome.mapping},
            "duration_us": outcome.us,
            "durations_us": outcome.durations_us,
            "gain": gain,
            "within_error": gain is not None and is_within_error(gain, outcome.accuracy),
            "bottleneck": outcome.bottleneck,
            "imbalance": outcome.imbalance,
        }


def _change(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    if not before["bottleneck"]:
        return f"The best is limited by {after['bottleneck']['resource']}."
    if before["mapping"] == after["mapping"]:
        return "Nothing that was tried beats the baseline."
    old, new = before["bottleneck"], after["bottleneck"]
    if old["resource"] == new["resource"]:
        limit = (
            f"The limit stays {old['resource']}, going from {old['share']:.0%} to {new['share']:.0%} of the critical "
            "path"
        )
    else:
        limit = f"The limit moves from {old['resource']} ({old['share']:.0%}) to {new['resource']} ({new['share']:.0%})"
    return f"{limit}, and the slowest core from {before['imbalance']:.2f} to {after['imbalance']:.2f} times the mean."
