"""Which candidates to try next, judged without recording them.

First come the baseline's neighbours, one key at a time. Then a Gaussian process guesses each candidate's time, size and
legality from those tried, and the greatest expected gain for the work goes first. The guesses only order the work.
What is reported is always a simulated time.
"""

from collections.abc import Sequence
from math import erfc, pi, sqrt
from typing import NamedTuple

import numpy as np

from ascsim.program.pattern import Ints
from ascsim.program.timeline import Floats
from ascsim.studies.grid import Grid
from ascsim.studies.tuning.candidates import Choices, is_line

_NOISE, _REMEMBERED = 0.01, 400
_REACH = 4.0  # the squared distance over which candidates stop being alike
_TREND = 0.15  # the weight of each key's steady effect, beside that likeness
_NEAR = 0.03  # times within about this share of the best are told apart most finely
_THRIFT = 0.5  # the power of a candidate's size by which its promise is divided


class Seen(NamedTuple):
    us: float | None  # or a guess at it; None if it is illegal
    rows: int | None  # None if it was never recorded


class Search:
    def __init__(self, space: Grid, candidates: Sequence[Choices], opening: int) -> None:
        """The first `opening` candidates are tried in order."""
        columns = [_features(values, [choices[key] for choices in candidates]) for key, values in space.items()]
        self._features = np.hstack([np.zeros((len(candidates), 0)), *columns])
        self._features -= self._features.mean(axis=0)
        self._opening = opening
        self.seen: dict[int, Seen] = {}

    @property
    def untried(self) -> Ints:
        return np.setdiff1d(np.arange(len(self._features)), list(self.seen))

    def propose(self, count: int, most_rows: float = np.inf) -> list[int]:
        """Those likely to have over `most_rows` are left out."""
        waiting = self.untried
        rows = np.exp(self._guess(waiting, {i: np.log(s.rows) for i, s in self.seen.items() if s.rows})[0])
        waiting, rows = waiting[rows <= most_rows], rows[rows <= most_rows]
        times = {i: np.log(s.us) for i, s in self.seen.items() if s.us}
        if len(waiting) <= count or waiting[0] < self._opening or len(times) < 2:
            return list(waiting[:count].tolist())
        least = min(times.values())
        mean, doubt = self._guess(waiting, {i: np.log(time - least + _NEAR) for i, time in times.items()})
        legal = self._guess(waiting, {i: float(s.us is not None) for i, s in self.seen.items()})[0]
        worth, chosen = np.clip(legal, 0.01, 1) ** 2 / rows**_THRIFT, list[int]()
        for _ in range(count):
            promise = np.log(_expected_gain(np.log(_NEAR) - mean, doubt) * worth + 1e-300).round(6)
            promise[chosen] = -np.inf
            chosen.append(int(np.argmax(promise)))
            doubt = doubt * np.sqrt(1.001 - self._likeness(waiting, waiting[chosen[-1:]])[:, 0] ** 2)
        return list(waiting[chosen].tolist())

    def _guess(self, wanted: Ints, known: dict[int, float]) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of a figure, given its values elsewhere."""
        if not known:
            return np.zeros(len(wanted)), np.zeros(len(wanted))
        seen, values = np.array(list(known)[-_REMEMBERED:]), np.array(list(known.values())[-_REMEMBERED:])
        near = self._covariance(wanted, seen)
        weights = near @ np.linalg.inv(self._covariance(seen, seen) + _NOISE * np.eye(len(seen)))
        variance = 1 + _TREND * (self._features[wanted] ** 2).sum(axis=1) - (weights * near).sum(axis=1)
        return values.mean() + weights @ (values - values.mean()), np.sqrt(np.maximum(variance, 0)) * values.std()

    def _covariance(self, these: Ints, those: Ints) -> Floats:
        return np.asarray(self._likeness(these, those) + _TREND * self._features[these] @ self._features[those].T)

    def _likeness(self, these: Ints, those: Ints) -> Floats:
        a, b = self._features[these], self._features[those]
        return np.asarray(np.exp(-((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T) / _REACH))


def _expected_gain(margin: Floats, doubt: Floats) -> Floats:
    """The mean of max(0, x), where x is normal."""
    doubt = doubt + 1e-3
    z = margin / doubt
    below = np.array([erfc(-each / sqrt(2)) / 2 for each in z.tolist()])
    return np.asarray(np.maximum(doubt * (z * below + np.exp(-z * z / 2) / sqrt(2 * pi)), 0))


def _features(values: list[object], chosen: list[object]) -> Floats:
    """Numbers lie along a line, by rank. Other values are all equally far apart."""
    places = np.array([values.index(value) for value in chosen], np.int64)
    if is_line(values):
        return np.asarray(np.argsort(np.argsort(np.array(values)))[places, None] * min(1, 3 / len(values)), np.float64)
    return np.eye(len(values))[places] / 2
