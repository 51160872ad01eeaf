"""From experiments to a Diagnosis."""

from collections.abc import Sequence

from ascsim.analysis.diagnosis import Diagnosis, Experiment, costliest_sites, from_critical_path, where_text
from ascsim.base import progress
from ascsim.runs.record import Run
from ascsim.studies.advice.search import Budget, Search, Trial

_DEFAULT_SECONDS = 0.95
_WORTHWHILE, _NEAR = 0.02, 0.15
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
    search.try_remedies(limit)
    resource, summary = limit.change.resource, run.summary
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
        advice="Mend the errors first, since that may change the time. " * bool(run.errors) + _advice(search, limit),
        sites=sites,
        saving_us=run.plan.chip.us(limit.saving),
        experiments=tuple(experiments),
    )


def _gain(search: Search, trial: Trial) -> float:
    return trial.saving / (search.baseline or 1)


def _helps(search: Search, trial: Trial) -> bool:
    return bool(trial.change.advice) and _promise(trial) >= _WORTHWHILE * search.baseline > 0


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
    )


def _advice(search: Search, limit: Trial) -> str:
    """The best remedy for the limit, and the best of the others if that promises nearly as much."""
    helpful = sorted((trial for trial in search.trials if _helps(search, trial)), key=_promise, reverse=True)
    direct = [limit] if limit in helpful else [each for each in helpful if each.change.eases(limit.change.resource)][:1]
    others = [trial for trial in helpful if trial not in direct]
    chosen = direct + [trial for trial in others[:1] if not direct or _promise(trial) > _promise(direct[0]) / 2]
    if limit not in chosen:
        chosen.sort(key=_promise, reverse=True)
    sentences = [
        f"{trial.change.advice}. Simulated, that saves {trial.change.bound} {_gain(search, trial):.0%}."
        for trial in chosen
    ]
    return " ".join(sentences) or _no_advice(search, limit)


def _no_advice(search: Search, limit: Trial) -> str:
    text = "None of the changes to the kernel that were simulated saves much."
    if (above := search.rerun.above_floor / (search.baseline or 1)) < _NEAR and limit.change.resource != "banks":
        busiest = next(iter(search.rerun.summary.demands))
        return (
            f"{text} It is within {max(above, 0.01):.0%} of its floor, so only less work for {busiest} can save more."
        )
    return text


def _promise(trial: Trial) -> float:
    """A saving that is only a ceiling counts half."""
    return trial.saving / (2 if trial.change.bound == "at most" else 1)
