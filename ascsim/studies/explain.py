"""What would help, however long it takes to find: every experiment on the Program, and other mappings too."""

from collections.abc import Iterator, Mapping
from itertools import islice, zip_longest
from typing import Any

from attrs import evolve, frozen

from ascsim.analysis.diagnosis import Diagnosis, Experiment
from ascsim.base import progress
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.base.errors import AscsimError
from ascsim.hardware.accuracy import is_within_error
from ascsim.hardware.launch import launch_cost
from ascsim.reports.run_report import launch_accuracy
from ascsim.runs.record import Run
from ascsim.runs.running import run
from ascsim.runs.scenario import Scenario, declared_space
from ascsim.runs.sequence_record import SequenceRun
from ascsim.studies.advice.diagnose import by_experiment, diagnose
from ascsim.studies.advice.search import WORTHWHILE, Budget, Search

_MAPPING_RUNS = 16


@frozen(eq=False, repr=False)
class Explanation(Displayable):
    """`limit` and `advice` are a sentence or two each. Every gain in them is one of the `experiments`."""

    _view, _main_table = "explanation", "experiments"

    diagnosis: Diagnosis
    critical_path: Mapping[str, Any]

    @property
    def limit(self) -> str:
        return self.diagnosis.limit

    @property
    def advice(self) -> str:
        return self.diagnosis.advice

    @property
    def experiments(self) -> list[dict[str, Any]]:
        return [experiment.to_dict() for experiment in self.diagnosis.experiments]

    def to_dict(self) -> dict[str, Any]:
        own = self.diagnosis.to_dict()
        return {"schema": SCHEMA, **own.pop("explanation"), **own, "critical_path": dict(self.critical_path)}


def explain(result: Run) -> Explanation:
    """A step of a sequence tries no other mapping here, since alone it would not find L2 as it did."""
    alone = result.plan.origin if result.plan.l2 is None else None
    with progress.job():
        mappings = _other_mappings(result, alone, "mapping", result.duration_us)
        return _explained(result, _in_full(result), mappings)


def explain_step(sequence: SequenceRun, name: str) -> Explanation:
    """The durations and gains of the experiments are those of the whole sequence."""
    step, total_us = sequence.steps[name], sequence.duration_us

    def of_whole(own: Experiment) -> Experiment:
        us = total_us - step.duration_us * own.gain
        return own._replace(change=f"{own.change}, in {name} alone", duration_us=us, gain=1 - us / total_us)

    with progress.job():
        diagnosis, mappings = _in_full(step), _other_mappings(step, sequence.plan.origin, f"mapping.{name}", total_us)
        experiments, share = tuple(map(of_whole, diagnosis.experiments)), step.duration_us / total_us
        return _explained(
            step, evolve(diagnosis, experiments=experiments, promised=diagnosis.promised * share), mappings
        )


def _in_full(result: Run) -> Diagnosis:
    if result.hung:
        return diagnose(result)
    search = Search(result, Budget())
    diagnosis = by_experiment(search)
    if not search.is_faithful:
        us = result.plan.chip.us(search.baseline)
        note = f"The release that saved it timed it by other rules, so savings are of today's {us:,.2f} µs."
        diagnosis = evolve(diagnosis, limit=f"{diagnosis.limit} {note}")
    return evolve(diagnosis, experiments=(*diagnosis.experiments, *_when_warm(search)))


def _when_warm(search: Search) -> Iterator[Experiment]:
    """As on a second launch, which also finds its code in the cache."""
    rerun = search.rerun
    if not rerun.run.plan.warm:
        launch = launch_cost(rerun.program, rerun.chip).cycles(is_code_cached=True)
        cycles = rerun.cycles(rerun.tables, warm=True) - rerun.run.timeline.launch_cycles + launch
        yield Experiment("hardware", "a warm L2", rerun.chip.us(cycles), 1 - cycles / (search.baseline or 1))


def _explained(result: Run, diagnosis: Diagnosis, mappings: Iterator[Experiment]) -> Explanation:
    tried = [] if result.hung else sorted(mappings, key=lambda each: each.duration_us)
    advice = _with_mapping(result, diagnosis, tried[0]) if tried and tried[0].gain > WORTHWHILE else diagnosis.advice
    experiments = *tried, *sorted(diagnosis.experiments, key=lambda each: each.duration_us)
    return Explanation(evolve(diagnosis, advice=advice, experiments=experiments), result.summary.critical_shares)


def _with_mapping(result: Run, diagnosis: Diagnosis, best: Experiment) -> str:
    """It goes before or after the advice for the kernel, by what each promises."""
    is_doubtful = is_within_error(best.gain, launch_accuracy(result))
    doubt = ", a gain too small or too little validated to count on" * is_doubtful
    text = f"Try {best.change}: simulated again, it takes {best.duration_us:,.2f} µs, {best.gain:.1%} less{doubt}."
    if not diagnosis.promised:
        return text
    return f"{text} {diagnosis.advice}" if best.gain >= diagnosis.promised else f"{diagnosis.advice} {text}"


def _other_mappings(result: Run, whole: Scenario | None, table: str, baseline_us: float) -> Iterator[Experiment]:
    """One step away in the launch's own space, taking each key in turn. `table` is where `whole` has those keys."""
    scenario, chosen = result.plan.origin, result.plan.mapping
    if whole is None or scenario is None or (space := declared_space(scenario)) is None:
        return
    options = [
        [(key, value) for value in values if value is not None and value != chosen.get(key)]
        for key, values in space.items()
    ]
    changes = list(islice((change for turn in zip_longest(*options) for change in turn if change), _MAPPING_RUNS))
    for done, (key, value) in enumerate(changes):
        progress.report("trying other mappings", done / len(changes))
        try:
            other = run(whole.replace({f"{table}.{key}": value}))
        except AscsimError:
            continue
        if not other.errors:
            change = f"{table}.{key} = {str(value).lower() if isinstance(value, bool) else value}"
            yield Experiment("mapping", change, other.duration_us, 1 - other.duration_us / baseline_us)
