"""Which changes are simulated, within a budget of time."""

from collections.abc import Iterable, Sequence
from math import inf, isclose
from typing import NamedTuple

from ascsim.runs.record import Run
from ascsim.studies.advice.change import Change
from ascsim.studies.advice.launching import launch_remedies
from ascsim.studies.advice.reliefs import reliefs, together
from ascsim.studies.advice.remedies import remedies
from ascsim.studies.advice.rerun import Rerun, least_run_seconds, lowering_seconds
from ascsim.studies.advice.traffic import traffic_remedies
from ascsim.studies.advice.waiting import Waiting

_FEWEST_RUNS = 3
# Shares of the duration:
WORTHWHILE = 0.02  # for advice
_TELLING = 0.05  # that a relief must be able to save, to be listed though it is not the limit
_SLIGHT = 0.1
_KEPT = 0.9  # of its saving, by a change that is narrowed
_NEARLY_ALL = 0.8
_MORE_THAN_EACH = 1.5


class Budget:
    """Estimated seconds. Several launches may share one."""

    def __init__(self, seconds: float = inf) -> None:
        self.seconds = seconds

    def take(self, seconds: float) -> bool:
        if fits := seconds <= self.seconds:
            self.seconds -= seconds
        return fits


class Trial(NamedTuple):
    change: Change
    cycles: float
    saving: float

    @property
    def promise(self) -> float:
        return self.saving * self.change.weight


def _by_potential(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: -change.potential)


class Search:
    def __init__(self, run: Run, budget: Budget) -> None:
        self.rerun, self._budget = Rerun(run), budget
        self.trials: list[Trial] = []
        self.untried: list[Change] = []  # for want of time
        self._later: list[Change] = []  # reliefs that cannot be the limit
        budget.seconds -= lowering_seconds(run) + self.rerun.run_seconds
        self.baseline = self.rerun.cycles(self.rerun.tables)

    @staticmethod
    def may_fit(run: Run, budget: Budget) -> bool:
        return lowering_seconds(run) + _FEWEST_RUNS * least_run_seconds(run) <= budget.seconds

    @property
    def is_faithful(self) -> bool:
        """A result that an earlier release saved may have been timed by other rules."""
        return isclose(self.baseline, self.rerun.run.cycles, rel_tol=1e-9)

    def limit(self) -> Trial | None:
        """The relief that saves the most, unless time ran out while another might still have saved more."""
        changes = _by_potential([*reliefs(self.rerun), *Waiting(self.rerun).changes()])
        self._later = list(changes)
        while self._later and not any(trial.saving >= self._later[0].potential for trial in self.trials):
            if not self._try(self._later.pop(0)):
                return None
        best = max(self.trials, key=lambda trial: trial.saving)
        return self._narrowed(self._with_others(self._most_specific(best), changes))

    def try_the_rest(self, limit: Trial) -> None:
        """Remedies for the limit come first, and reliefs that can be neither limit nor advice last."""
        resource = limit.change.resource
        changes = [*self._later, *remedies(self.rerun), *traffic_remedies(self.rerun)]
        changes += launch_remedies(self.rerun) if resource == "launch" else ()  # fusing would help any kernel
        for change in sorted(_by_potential(changes), key=lambda each: (not each.advice, not each.eases(resource))):
            least = WORTHWHILE / change.weight if change.advice else _TELLING
            if change.potential >= least * self.baseline > 0 and not self._try(change):
                self.untried.append(change)
        for trial in sorted(self.trials, key=lambda trial: -trial.saving):
            if trial is not limit:
                self._narrowed(trial)

    def _try(self, change: Change) -> bool:
        """Returns whether there was time."""
        has_time = self._budget.seconds >= self.rerun.run_seconds
        self.trials += filter(None, [self._tried(change)])
        return has_time

    def _tried(self, change: Change) -> Trial | None:
        if not self._budget.take(self.rerun.run_seconds):
            return None
        cycles = self.rerun.cycles(change.edit(self.rerun.tables)) + change.extra_cycles
        return Trial(change, cycles, self.baseline - cycles) if cycles < inf else None

    def _most_specific(self, best: Trial) -> Trial:
        """Bank conflicts are a part of their pipe's time. They are named if they save nearly as much as it does."""
        enough = _NEARLY_ALL * best.saving
        if best.change.resource not in ("V", "MTE1"):
            return best
        for change in [each for each in self._later if each.resource == "banks" and each.potential >= enough]:
            self._later.remove(change)
            self._try(change)
        return next((each for each in self.trials if each.change.resource == "banks" and each.saving >= enough), best)

    def _with_others(self, best: Trial, changes: Sequence[Change]) -> Trial:
        """Where the busiest resources are in balance, they are the limit, though relieving one saves little."""
        is_launch_the_lesser = best.change.resource == "launch" and 4 * best.saving < self.baseline
        if best.saving >= _SLIGHT * self.baseline and not is_launch_the_lesser:
            return best
        by_resource = {change.resource: change for change in changes}
        busiest = [by_resource[resource] for resource in self.rerun.summary.demands]
        savings = {trial.change: trial.saving for trial in self.trials}
        for group in (busiest[:2], busiest[:3]):
            joint = self._tried(together(group))
            apart = sum(savings.get(change, change.potential) for change in group)
            if joint and joint.saving > max(best.saving, _MORE_THAN_EACH * apart):
                self.trials.append(joint)
                return joint
        return best

    def _narrowed(self, trial: Trial) -> Trial:
        """Its fewest waits that give nearly all of its saving."""
        narrowest = trial

        def is_enough(change: Change) -> bool:
            nonlocal narrowest
            other = self._tried(change)
            if other is None or other.saving < _KEPT * trial.saving:
                return False
            narrowest = other
            return True

        if trial.change.narrow and trial.promise >= WORTHWHILE * self.baseline:
            trial.change.narrow(is_enough)
            self.trials[self.trials.index(trial)] = narrowest
        return narrowest
