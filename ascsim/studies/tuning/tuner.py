"""The search itself: batches of trials, until the budget ends."""

import time
from collections import Counter
from math import inf
from statistics import median
from typing import Literal

from ascsim.base import progress
from ascsim.studies.grid import Grid
from ascsim.studies.tuning.bench import Bench, Finalist, finalist
from ascsim.studies.tuning.budget import Budget
from ascsim.studies.tuning.candidates import Choices, candidates, fair_count, opening, with_inner_keys
from ascsim.studies.tuning.changes import Baseline, Changes, differing, fewest_changes
from ascsim.studies.tuning.search import Search, Seen
from ascsim.studies.tuning.trials import SMALL_ROWS, Outcome, Rejection, Trial

Fate = Literal["simulated", "pruned", "duplicates", "rejected"]

_SMALLEST_BATCH = 4
_PARING_SHARE = 0.3  # the most of a budget in seconds that is kept back for finding the fewest changes
_LATE_PARING_SHARE = 0.05  # and once that is done, in case of a later best
_ABOVE_BOUND = 1.15  # a guess at the time of a candidate that its lower bound ruled out


class Tuner:
    def __init__(
        self, bench: Bench, space: Grid, mapping: dict[str, object], budget: Budget, seed: int, top: int
    ) -> None:
        """`mapping` is the baseline's, with the host's defaults."""
        self.bench, self.space, self.mapping, self.top = bench, space, mapping, top
        first = opening(space, mapping)
        self._candidates = candidates(space, first, seed)
        self._search = Search(space, self._candidates, len(first))
        self._began = time.time()
        self._kernels: dict[bytes, Seen] = {}
        self._budget = budget
        self._paces: list[float] = []  # rows a second
        self._pared: tuple[Finalist, Changes] | None = None
        self.baseline: Outcome | None = None
        self.found: list[Finalist] = []  # the fastest first
        self.fates: Counter[Fate] = Counter()
        self.rejections: list[Rejection] = []

    def run(self) -> Changes | None:
        """None if no mapping is legal. Time that paring down the best leaves over goes to further search."""
        while batch := self._next_batch():
            self._try(batch)
        if not self.found:
            return None
        while True:
            if self._is_new(self.found[0]):
                self._pare()
            if not (batch := self._next_batch()):
                return self._pared and self._pared[1]
            self._try(batch)

    def _pare(self) -> None:
        """Fewer changes may even be faster, and are then the best."""
        changes = fewest_changes(self.bench, self.found[0], self._baseline, self._pared and self._pared[1])
        if (fewest := changes.fewest).us <= self.found[0].us:
            others = [each for each in self.found if each.description.mapping != fewest.description.mapping]
            self.found = [fewest, *others]
        self._pared = self.found[0], changes

    def _is_new(self, best: Finalist) -> bool:
        return self._pared is None or self._pared[0] is not best

    @property
    def _baseline(self) -> Baseline:
        usable = finalist({}, self.baseline)
        mapping = self.baseline.description.mapping if self.baseline and self.baseline.description else self.mapping
        written = self.bench.scenarios[0].to_dict()["mapping"]
        return Baseline(with_inner_keys(written), with_inner_keys(mapping), usable.us if usable else inf)

    @property
    def _deadline(self) -> float:
        """Of the search. It has none until there is some answer, and leaves time to pare a new best down."""
        if self.baseline and not self.found:
            return inf
        if not self.found:
            return self.bench.deadline
        best, whole = self.found[0], self.bench.deadline - self._began
        if not self._is_new(best):
            return self.bench.deadline - min(best.seconds, _LATE_PARING_SHARE * whole)
        rounds = 1 + 2 * len(differing(best, self._baseline)) / self.bench.workers.count
        return self.bench.deadline - min(rounds * best.seconds, _PARING_SHARE * whole)

    def _next_batch(self) -> list[int]:
        """Without a deadline its size follows from the count so far, so any number of workers gives one answer."""
        size, left = max(_SMALLEST_BATCH, len(self._search.seen) // 8), self._deadline - time.time()
        if left < inf:
            size = max(size, 2 * self.bench.workers.count)
        if self.baseline is None:
            return self._search.propose(1)  # beside the baseline, which sets the time to beat
        if self.found and self.fates.total() > self.fates["rejected"]:
            size = self._budget.allows(size, is_fair=self.fates.total() >= fair_count(self.space))
        if size <= 0 or left <= 0:
            return []
        most_rows = left * median(self._paces or [inf])  # that there is time for
        return self._search.propose(size, most_rows) or self._search.propose(size)

    def _try(self, batch: list[int]) -> None:
        # The costly checks take longer than all the rest, so against the clock only a new best gets them.
        places = self.top if self.bench.deadline == inf else 1
        limits = (self.found[0].us, self.found[places - 1].us) if len(self.found) >= places else (inf, inf)
        trials = [Trial(self._candidates[i], frozenset(self._kernels), *limits, self._deadline) for i in batch]
        outcomes = self.bench.run([Trial({})] * (self.baseline is None) + trials)
        if self.baseline is None:
            self.baseline = outcomes.pop(0)
            assert self.baseline is not None
            self._admit({}, self.baseline)
        for number, outcome in zip(batch, outcomes, strict=True):
            if outcome is not None:
                self._note(number, outcome)
        spent = (time.time() - self._began) / max(self.bench.deadline - self._began, 1e-9)
        progress.report("tuning", max(spent, self._budget.share_spent, len(self._search.seen) / len(self._candidates)))

    def _note(self, number: int, outcome: Outcome) -> None:
        is_large = (outcome.rows or 0) > SMALL_ROWS * len(self.bench.scenarios)
        self._budget.charge(outcome, is_large, self.found[0].us if self.found else inf)
        if outcome.rejection:
            self.fates["rejected"] += 1
            self.rejections.append(outcome.rejection)
        elif outcome.identity in self._kernels:
            self.fates["duplicates"] += 1
        else:
            self.fates["pruned" if outcome.us is None else "simulated"] += 1
        self._search.seen[number] = self._admit(self._candidates[number], outcome)

    def _admit(self, choices: Choices, outcome: Outcome) -> Seen:
        if outcome.identity in self._kernels and not outcome.rejection:
            return self._kernels[outcome.identity]
        if outcome.rows and outcome.us and outcome.seconds:
            self._paces.append(outcome.rows / outcome.seconds)
        if entry := finalist(choices, outcome):
            self.found = sorted([*self.found, entry], key=lambda each: each.us)
        guess = outcome.bound_us and _ABOVE_BOUND * outcome.bound_us
        seen = Seen(None if outcome.rejection else outcome.us or guess, outcome.rows)
        if outcome.identity and not outcome.rejection:
            self._kernels[outcome.identity] = seen
        return seen
