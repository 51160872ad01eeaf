"""How many candidates a search may try. It counts work and not time, so the answer is the same on any machine."""

from math import inf

from attrs import define

from ascsim.studies.tuning.trials import Outcome

_DEFAULT_RUNS, _DEFAULT_PATIENCE = 48, 12
_RECORDINGS_PER_RUN = 3
_WORTHWHILE = 0.001  # of the best time


@define
class Budget:
    """A candidate uses a run if it is simulated, or large. Other small ones are only recorded, and use little."""

    runs: float
    patience: float = inf  # a fair search also ends after so many large candidates in a row that gain nothing
    _used: int = 0
    _recorded: int = 0
    _fruitless: int = 0

    @classmethod
    def default(cls) -> "Budget":
        return cls(_DEFAULT_RUNS, _DEFAULT_PATIENCE)

    @property
    def share_spent(self) -> float:
        return self._used / self.runs

    def allows(self, wanted: int, is_fair: bool) -> int:
        if is_fair and self._fruitless >= self.patience:
            return 0
        return int(min(wanted, self.runs - self._used, _RECORDINGS_PER_RUN * self.runs - self._recorded))

    def charge(self, outcome: Outcome, is_large: bool, best_us: float) -> None:
        self._used += is_large or outcome.us is not None
        self._recorded += outcome.rows is not None
        gains = outcome.us is not None and not outcome.rejection and outcome.us < (1 - _WORTHWHILE) * best_us
        self._fruitless = 0 if gains else self._fruitless + is_large
