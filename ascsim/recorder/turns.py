"""The order in which cores are recorded. With values, a core that waits for another's data lets that core run."""

from collections import Counter, deque
from collections.abc import Callable, Sequence

from greenlet import greenlet

from ascsim.program.crosscore import Member, Switchboard
from ascsim.program.instruction import CrossFlag


class Turns:
    def __init__(self, cores: Sequence[Member], interleaved: bool) -> None:
        self._count, self._interleaved = len(cores), interleaved
        self._board: Switchboard[None] = Switchboard(cores)
        self._signals: Counter[tuple[int, int]] = Counter()
        self._moves = 0
        self._stalled = False

    def run(self, body: Callable[[int], None]) -> None:
        """Call `body` with each core's index."""
        if not self._interleaved:
            for index in range(self._count):
                body(index)
            return
        turns = deque((greenlet(body), index) for index in range(self._count))
        idle_turns = 0
        while turns:
            runner, index = turns.popleft()
            moves = self._moves
            runner.switch(index)
            if not runner.dead:
                turns.append((runner, index))
            idle_turns = 0 if runner.dead or self._moves != moves else idle_turns + 1
            # If nobody can move, let them all go on: the engine decides whether the chip would hang.
            self._stalled = self._stalled or idle_turns > len(turns)

    def signal(self, core: int, flag: CrossFlag) -> None:
        if self._interleaved:
            self._moves += 1
            self._signals.update(counter for counter, _ in self._board.set(core, flag, None))

    def wait(self, core: int, flag: CrossFlag) -> None:
        if self._interleaved:
            while self._signals[core, flag.id] <= 0 and not self._stalled:
                _give_way()
            self._signals[core, flag.id] -= 1
            self._moves += 1

    def wait_for_any(self, core: int, flags: Sequence[CrossFlag]) -> CrossFlag:
        """The first of them that is up, which stays up."""
        while not self._stalled:
            for flag in flags:
                if self._signals[core, flag.id] > 0:
                    return flag
            _give_way()
        return flags[0]

    def pause(self) -> None:
        """Let the others run, for a core that may be polling what they write."""
        if self._interleaved:
            self._moves += 1
            _give_way()


def _give_way() -> None:
    parent = greenlet.getcurrent().parent
    assert parent is not None
    parent.switch()
