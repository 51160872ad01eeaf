"""Which candidates to simulate next: never one that its lower bound rules out, and the most promising first.

Promise is the bound, times a Gaussian-process guess at how far above it the simulation will land.
The guess only orders the work. What is reported is always a simulated time.
"""

from collections.abc import Sequence
from math import inf

import numpy as np

from ascsim.program.timeline import Floats
from ascsim.studies.grid import Grid
from ascsim.studies.tuning.candidates import Choices
from ascsim.studies.tuning.trials import Realised

_OPTIMISM, _NOISE, _REMEMBERED = 1.0, 0.01, 400


class Search:
    def __init__(self, space: Grid, candidates: Sequence[Choices], realised: Sequence[Realised]) -> None:
        self._bounds = np.array([each.bound_us for each in realised])
        self._features = np.hstack(
            [_features(values, [choices[key] for choices in candidates]) for key, values in space.items()]
            + [np.array([6 * each.memory_share for each in realised])[:, None]]
        )
        self.times: dict[int, float] = {}  # infinite for one that proved faulty

    def open(self, best_us: float) -> list[int]:
        """The candidates that could still beat the best."""
        return [i for i in np.flatnonzero(self._bounds < best_us).tolist() if i not in self.times]

    def propose(self, best_us: float, count: int) -> list[int]:
        waiting = np.array(self.open(best_us), np.int64)
        seen = np.array([i for i, us in self.times.items() if 0 < us < inf][-_REMEMBERED:], np.int64)
        score = np.log(np.maximum(self._bounds[waiting], 1e-9))
        if len(seen) > 1:
            excess = np.log([self.times[i] / self._bounds[i] for i in seen.tolist()])
            near = self._similarity(waiting, seen)
            weights = np.linalg.solve(self._similarity(seen, seen) + _NOISE * np.eye(len(seen)), near.T).T
            doubt = np.sqrt(np.maximum(1 - (weights * near).sum(axis=1), 0)) * excess.std()
            score += np.maximum(excess.mean() + weights @ (excess - excess.mean()) - _OPTIMISM * doubt, 0)
        return list(waiting[np.argsort(score.round(9), kind="stable")[:count]].tolist())

    def _similarity(self, these: np.ndarray, those: np.ndarray) -> Floats:
        a, b = self._features[these], self._features[those]
        return np.asarray(np.exp(-((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T) / 4))


def _features(values: list[object], chosen: list[object]) -> Floats:
    """Numbers lie along a line, by rank. Other values are all equally far apart."""
    places = np.array([values.index(value) for value in chosen], np.int64)
    if all(type(value) in (int, float) for value in values):
        return np.asarray(np.argsort(np.argsort(np.array(values)))[places, None] * min(1, 3 / len(values)), np.float64)
    return np.eye(len(values))[places] / 2
