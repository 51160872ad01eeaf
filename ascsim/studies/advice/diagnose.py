"""From experiments to a Diagnosis."""

from collections.abc import Iterator, Sequence

from ascsim.analysis.diagnosis import (
    HOW_TO_EXPLAIN,
    Diagnosis,
    Experiment,
    costliest_sites,
    from_critical_path,
    locations_of,
    where_text,
)
from ascsim.base import progress
from ascsim.runs.record import Run
from ascsim.studies.advice.search import WORTHWHILE, Budget, Search, Trial

_DEFAULT_SECONDS = 0.95
_NEAR = 0.15
_MOST_ADVICE = 3
_TOO_LONG = "simulating it again would take over a second"
_OTHER_RULES = "the release that saved it timed it by other rules"


def diagnose(run: Run) -> Diagnosis:
    """By experiment, if that adds under a second."""
    return diagnose_all([run])[0]


def diagnose_all(runs: Sequence[Run]) -> list[Diagnosis]:
    """They share that second. The longest come first, but before any that repeats another."""
    firsts = {(run.plan.name, run.cycles): number for number, run in reversed(list(enumerate(runs)))}.values()
    order = sorted(range(len(runs)), key=lambda number: (number not in firsts, -runs[number].cycles))
    budget = Budget(_DEFAULT_SECONDS)
    with progress.job():
        found = {number: _within(runs[number], budget) for number in order}
    return [found[number] for number in range(len(runs))]


def _within(run: Run, budget: Budget) -> Diagnosis:
    if run.hung or not Search.may_fit(run, budget):
        return from_critical_path(run.summary, _TOO_LONG)
    search = Search(run, budget)
    return by_experiment(search) if search.is_faithful else from_critical_path(run.summary, _OTHER_RULES)


def by_experiment(search: Search) -> Diagnosis:
    run, limit = search.rerun.run, search.limit()
    if limit is None:
        return from_critical_path(run.summary, _TOO_LONG)
    search.try_the_rest(limit)
    resource, summary, advised = limit.change.resource, run.summary, _advised(search, limit)
    experiments = [_experiment(search, trial) for trial in sorted(search.trials, key=lambda trial: trial.cycles)]
    sites = limit.change.sites or costliest_sites(summary, resource)
    own_lines = "" if limit.change.sites else where_text(summary, sites)
    relief = f"With {limit.change.description} it would take {_outcome(search, limit)}."
    on_path = summary.critical_shares["by_resource"].get(resource) if resource != "sync" else None
    return Diagnosis(
        method="experiment",
        resource=resource,
        share=on_path or _gain(search, limit),
        limit=f"It is limited by {limit.change.limit}{own_lines}. {relief}",
        advice=" ".join(_sentences(search, advised)),
        sites=sites,
        saving_us=run.plan.chip.us(limit.saving),
        experiments=tuple(experiments),
        promised=max((trial.promise for trial in advised), default=0) / (search.baseline or 1),
    )


def _gain(search: Search, trial: Trial) -> float:
    return trial.saving / (search.baseline or 1)


def _helps(search: Search, trial: Trial) -> bool:
    return bool(trial.change.advice) and trial.promise >= WORTHWHILE * search.baseline > 0


def _outcome(search: Search, trial: Trial) -> str:
    return f"{search.rerun.chip.us(trial.cycles):,.2f} µs, {_gain(search, trial):.0%} less"


def _experiment(search: Search, trial: Trial) -> Experiment:
    change = trial.change
    return Experiment(
        kind="kernel" if change.advice or change.resource == "banks" else "hardware",
        change=change.description,
        duration_us=search.rerun.chip.us(trial.cycles),
        gain=_gain(search, trial),
        resource=change.resource,
        advice=change.advice if _helps(search, trial) else None,
        locations=locations_of(change.sites),
    )


def _advised(search: Search, limit: Trial) -> list[Trial]:
    """The few that promise the most. A limit that is its own remedy comes first."""
    helpful = [trial for trial in search.trials if _helps(search, trial)]
    helpful.sort(key=lambda trial: (trial is not limit, -trial.promise))
    least = max((trial.promise for trial in helpful), default=0) / 4
    return [trial for trial in helpful if trial is limit or trial.promise > least][:_MOST_ADVICE]


def _sentences(search: Search, advised: Sequence[Trial]) -> Iterator[str]:
    if search.rerun.run.errors:
        yield "Mend the errors first, since that may change the time."
    for trial in advised:
        yield f"{trial.change.advice}. Simulated, that saves {trial.change.bound} {_gain(search, trial):.0%}."
    to_beat = max([WORTHWHILE * search.baseline, *(trial.saving for trial in advised)])
    if any(change.advice and change.potential > to_beat for change in search.untried):
        yield f"There was no time to try every change. {HOW_TO_EXPLAIN}"
    elif not advised:
        yield "None of the changes to the kernel that were simulated saves much."
        floor, above = search.rerun.summary.floor(), search.rerun.above_floor / (search.baseline or 1)
        if floor and above < _NEAR:
            yield f"It is within {max(above, 0.01):.0%} of the floor, so {floor['resource']} must get less work."
