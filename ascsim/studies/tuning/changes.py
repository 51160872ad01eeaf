"""The fewest keys that give the best mapping's gain. Whatever is offered has been simulated and checked."""

from collections.abc import Mapping, Sequence
from math import inf, nextafter
from typing import Any, NamedTuple

from ascsim.files.records import unstructure
from ascsim.studies.tuning.bench import Bench, Finalist, finalist
from ascsim.studies.tuning.candidates import Choices
from ascsim.studies.tuning.trials import Trial

# Fewer keys are as good if they give up no more than this share of the time, and than this share of the gain.
_TIME_SPARED, _GAIN_SPARED = 0.01, 0.1


class Changes(NamedTuple):
    fewest: Finalist
    is_minimal: bool  # unless time ran out


class Baseline(NamedTuple):
    written: Mapping[str, Any]  # the keys that the scenario sets
    mapping: Mapping[str, Any]  # with the host's defaults
    us: float  # infinite if it is faulty


def differing(best: Finalist, baseline: Baseline) -> Choices:
    """Its keys that are not the baseline's. Some it only implies: a scheduler with no wide tasks also narrows them."""
    implied = {key: value for key, value in best.description.implied.items() if key in baseline.mapping}
    wanted = implied | {key: value for key, value in best.choices.items() if key not in implied}
    shown = unstructure(wanted)
    return {
        key: value
        for key, value in wanted.items()
        if (key in baseline.written if value is None else shown[key] != baseline.mapping.get(key))
    }


def fewest_changes(bench: Bench, best: Finalist, baseline: Baseline, earlier: Changes | None) -> Changes:
    """It tries the keys that differ, and each alone. Failing that, it drops keys for as long as one can go.

    `earlier` is the answer for a slower best, which may still serve.
    """
    if not best.choices:
        return Changes(best, True)
    enough_us = best.us + min(_TIME_SPARED * best.us, _GAIN_SPARED * (baseline.us - best.us))
    if earlier and earlier.is_minimal and earlier.fewest.us <= enough_us:
        return earlier
    keys, paring = differing(best, baseline), _Paring(bench, best, enough_us)
    chosen = {key: value for key, value in keys.items() if key in best.choices}
    paring.consider([chosen, *({key: value} for key, value in keys.items())])
    if len(paring.fewest.choices) > 1 and keys != chosen:  # an implied key may let others go
        paring.consider([_without(keys, key) for key in chosen])
    while len(kept := paring.fewest.choices) > 1:
        paring.consider([_without(kept, key) for key in kept])
        if paring.fewest.choices is kept:
            break
    return Changes(paring.fewest, paring.is_whole)


def _without(choices: Choices, dropped: str) -> Choices:
    return {key: value for key, value in choices.items() if key != dropped}


class _Paring:
    def __init__(self, bench: Bench, best: Finalist, enough_us: float) -> None:
        self._bench, self._limit_us, self._implied = bench, nextafter(enough_us, inf), best.description.implied
        self.fewest, self.is_whole = best, True
        self._tried = [best.choices, {}]

    def consider(self, sets: Sequence[Choices]) -> None:
        new = [choices for i, choices in enumerate(sets) if choices not in (*self._tried, *sets[:i])]
        self._tried += new
        limit, deadline, cleared = self._limit_us, self._bench.deadline, self.fewest.identity
        trials = [Trial(each, prune_us=limit, shortlist_us=limit, deadline=deadline, cleared=cleared) for each in new]
        outcomes = self._bench.run(trials)
        self.is_whole &= None not in outcomes
        self.fewest = min([*filter(None, map(finalist, new, outcomes)), self.fewest], key=self._rank)

    def _rank(self, entry: Finalist) -> tuple[int, bool, float]:
        """An implied key is the narrower change, so it wins a tie with the key that implies it."""
        return len(entry.choices), entry.choices.keys().isdisjoint(self._implied), entry.us
