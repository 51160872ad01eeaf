"""Fits with each source left out in turn, on slopes already measured, and the constants that those justify."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ascsim.program.timeline import Floats
from ascsim.studies.slopes import Constant, Loss, Mask, Question, Slopes

Verdict = Literal["earned", "needed", "held"]

# In units of the loss, in which one independent row with a large error costs 0.7.
_CLEAR_GAIN = 0.05  # any less on left-out sources is noise
_GAIN_BY_CHANCE = 0.3  # what any free constant wins on the rows that it is fitted to
_ROWS_PER_CONSTANT = 4


class Worth(NamedTuple):
    """What fitting one constant does to the loss, against holding it at its starting value."""

    left_out_loss: float  # on each source, by the fit that left it out
    left_out_loss_if_held: float
    fitted_gain: float  # on the rows of the fit itself
    is_too_many: bool = False  # whether the rows are too few to bear it beside better constants

    @property
    def left_out_gain(self) -> float:
        return self.left_out_loss_if_held - self.left_out_loss

    @property
    def net_gain(self) -> float:
        return self.left_out_gain + self.fitted_gain

    @property
    def verdict(self) -> Verdict:
        """A constant that one source alone depends on cannot help any other, and may yet be `needed` for that one."""
        if self.is_too_many:
            return "held"
        if self.left_out_gain > _CLEAR_GAIN:
            return "earned"
        return "needed" if self.fitted_gain > _GAIN_BY_CHANCE and self.net_gain > 0 else "held"


class _Fits(NamedTuple):
    """With the same constants held: by the source left out, or None for the fit to all."""

    held: Mask
    positions: Mapping[str | None, Floats]


class Folds:
    def __init__(
        self, slopes: Slopes, loss: Loss, constants: Sequence[Constant], sources: Sequence[str | None]
    ) -> None:
        """`sources` has that of each target."""
        self._slopes, self._loss, self._constants = slopes, loss, constants
        self._targets = {name: np.array([name == each for each in sources]) for name in sources if name}

    def solve(self, without: str | None, held: Mask, guess: Floats | None = None) -> Floats:
        """With no `guess`, the search begins at the starting values, which know nothing of the source."""
        question = self._question(without, held)
        return self._slopes.solve(question, question.start if guess is None else guess)

    def _question(self, without: str | None, held: Mask) -> Question:
        loss = self._loss.only(~self._targets[without]) if without in self._targets else self._loss
        return Question(loss, np.array([c.start_position(without) for c in self._constants]), held)

    def judge(self, rows: int) -> dict[int, Worth]:
        """By constant. Two may stand in for each other, so they are held one at a time, the least useful first."""
        lent = np.array([c.lent is not None for c in self._constants], bool)
        fits = _Fits(lent, {name: self.solve(name, lent) for name in (None, *self._targets)})
        worths = {index: self._worth(fits, self._holding(fits, index)) for index in np.flatnonzero(~lent).tolist()}
        for index in sorted(worths, key=lambda index: worths[index].net_gain):
            if worths[index].verdict == "held":
                without = self._holding(fits, index)
                worths[index] = self._worth(fits, without)
                fits = without if worths[index].verdict == "held" else fits
        kept = sorted((i for i in worths if worths[i].verdict != "held"), key=lambda i: -worths[i].net_gain)
        return worths | {
            index: worths[index]._replace(is_too_many=True) for index in kept[rows // _ROWS_PER_CONSTANT :]
        }

    def _holding(self, fits: _Fits, index: int) -> _Fits:
        held = fits.held | (np.arange(len(fits.held)) == index)
        return _Fits(held, {name: self.solve(name, held, guess) for name, guess in fits.positions.items()})

    def _worth(self, free: _Fits, held: _Fits) -> Worth:
        return Worth(self._left_out_loss(free), self._left_out_loss(held), self._cost(held) - self._cost(free))

    def _left_out_loss(self, fits: _Fits) -> float:
        predict = self._slopes.predict
        return sum(self._loss.only(own).of(predict(fits.positions[name])) for name, own in self._targets.items())

    def _cost(self, fits: _Fits) -> float:
        position = fits.positions[None]
        return self._question(None, fits.held).cost(self._slopes.predict(position), position)
