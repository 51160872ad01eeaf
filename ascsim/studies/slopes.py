"""How simulated times respond to constants near one point, and the constants that fit best by those slopes.

A time is taken to be linear in each cost, and in the reciprocal of each rate. That is exact for as long as the same
instructions stay on the critical path. Constants are given by their positions between their bounds, from 0 to 1.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.base.errors import ScenarioError
from ascsim.program.timeline import Floats

Mask = NDArray[np.bool_]

_PRIOR = 2.0  # moving a constant across half of its range costs about as much as one large error
_LEAST_RATIO = 1e-3


class Constant(NamedTuple):
    owner: str  # the model file that sets it
    key: str
    start: float
    low: float
    high: float
    # If another architecture's fit has set it: its value with each source left out. `start` is then that with none.
    lent: Mapping[str, float] | None = None

    def at(self, position: float) -> float:
        return float(f"{self.low + round(position, 6) * (self.high - self.low):.4g}")

    def start_position(self, without: str | None = None) -> float:
        value = self.lent[without] if self.lent and without else self.start
        return (value - self.low) / (self.high - self.low)


class Axes:
    """Turns positions into the quantities that times are linear in."""

    def __init__(self, constants: Sequence[Constant]) -> None:
        self._low = np.array([c.low for c in constants], float)
        self._width = np.array([c.high - c.low for c in constants], float)
        self._power = np.array([-1 if c.key.endswith(("_per_cycle", "_per_s")) and c.low > 0 else 1 for c in constants])

    def at(self, position: Floats) -> Floats:
        return np.asarray((self._low + position * self._width) ** self._power)

    def derivative(self, position: Floats) -> Floats:
        return np.asarray(self._power * self._width * (self._low + position * self._width) ** (self._power - 1))


class Loss(NamedTuple):
    """Cauchy's, on the log of each ratio, so that a target which no constant can explain does not bend the rest."""

    scales: Floats
    weights: Floats

    def of(self, ratios: Floats) -> float:
        return float(self.weights @ np.log1p((np.log(np.maximum(ratios, _LEAST_RATIO)) / self.scales) ** 2))

    def gradient(self, ratios: Floats) -> Floats:
        floored = np.maximum(ratios, _LEAST_RATIO)
        errors = np.log(floored)
        return np.asarray(2 * self.weights * errors / (self.scales**2 + errors**2) / floored * (ratios > _LEAST_RATIO))

    def only(self, targets: Mask) -> "Loss":
        return Loss(self.scales, self.weights * targets)


class Question(NamedTuple):
    """What a fit minimises: a loss, and a plain pull toward the starting positions."""

    loss: Loss
    start: Floats
    held: Mask  # the constants that stay there

    def cost(self, ratios: Floats, position: Floats) -> float:
        return self.loss.of(ratios) + _PRIOR**2 * float(np.square(position - self.start).sum())


@frozen(eq=False)
class Slopes:
    axes: Axes
    position: Floats
    ratios: Floats  # per target, simulated over measured at that position
    rates: Floats  # [target, constant], along the axes

    def predict(self, position: Floats) -> Floats:
        return self.ratios + self.rates @ (self.axes.at(position) - self.axes.at(self.position))

    def solve(self, question: Question, guess: Floats, reach: float = 1) -> Floats:
        """The best position within `reach` of `guess`."""
        from scipy.optimize import Bounds, minimize

        def cost_and_gradient(position: Floats) -> tuple[float, Floats]:
            ratios = self.predict(position)
            gradient = question.loss.gradient(ratios) @ self.rates * self.axes.derivative(position)
            return question.cost(ratios, position), gradient + 2 * _PRIOR**2 * (position - question.start)

        low, first, high = (
            np.where(question.held, question.start, np.clip(guess + offset, 0, 1)) for offset in (-reach, 0, reach)
        )
        if question.held.all():
            return first
        return np.asarray(minimize(cost_and_gradient, first, method="L-BFGS-B", jac=True, bounds=Bounds(low, high)).x)


def require_solver() -> None:
    try:
        import scipy.optimize  # noqa: F401
    except ImportError:
        raise ScenarioError('calibration needs SciPy: pip install ".[calibrate]" in the ascsim folder') from None
