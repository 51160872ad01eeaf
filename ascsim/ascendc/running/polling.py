"""A core that reads one value again and again may be waiting for another to change it."""

from typing import NamedTuple

from ascsim.base.errors import KernelError
from ascsim.recorder.core import Core

_BEFORE_A_PAUSE, _FOR_EVER, _MOST_WATCHED = 16, 20_000, 4096


class _Read(NamedTuple):
    value: object
    trail: int
    lap: int  # stands for the calls since the read before
    laps: int  # that were alike


class Polls:
    def __init__(self, core: Core) -> None:
        self._core, self._reads = core, dict[tuple[bytes, int], _Read]()
        self.trail = 0  # the sum of the hashes of all calls

    def note(self, call: tuple[bytes, int], value: object, source: str) -> None:
        last = self._reads.get(call)
        lap = self.trail - last.trail if last else 0
        count = last.laps + 1 if last and (value, lap) == (last.value, last.lap) else 0
        if last and last.laps >= _BEFORE_A_PAUSE // 2 and lap == last.lap and value != last.value:
            message = (
                f"this loop polls {source} until another core changes it. ascsim does not time that wait, or take it "
                "to order the cores. Use SyncAll or a cross-core flag, if the time matters."
            )
            self._core.report("unsupported", message, "warning")
            self._core.shared.has_polling = True
        if count == _FOR_EVER:
            raise KernelError(f"an endless loop: it polls {source}, which has stayed the same for {count:,} turns")
        if len(self._reads) > _MOST_WATCHED:
            self._reads.clear()
        self._reads[call] = _Read(value, self.trail, lap, count)
        if count and count % _BEFORE_A_PAUSE == 0:
            self._core.shared.turns.pause()
