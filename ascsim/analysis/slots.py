"""How many buffers of each TQue are in use: from when the producer gets one until the consumer lets it go."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from attrs import frozen

from ascsim.analysis.occupancy import CoreUse
from ascsim.hardware.costs import TICKS
from ascsim.program.opcode import Trait
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.program.timeline import Floats, Timeline


@frozen
class QueueUse:
    """Means over the cores that use the queue, and the peak on any of them."""

    name: str
    slots: int
    mean_in_use: float
    peak_in_use: int
    producer_wait: float
    consumer_wait: float


class Slots:
    def __init__(self, program: Program, timeline: Timeline) -> None:
        self._program, self._timeline = program, timeline
        numbers: dict[object, int] = {}
        self._queue = np.full(len(program.instructions), -1, np.int64)
        for number, instruction in enumerate(program.instructions):
            if slot := instruction.slot:
                queue = slot.name, slot.site, slot.memory, slot.address - slot.slot * slot.nbytes, slot.slots
                self._queue[number] = numbers.setdefault(queue, len(numbers))
        self._slots = {int(self._queue[n]): i.slot for n, i in enumerate(program.instructions) if i.slot}
        self._change = program.column(lambda i: i.has(Trait.TAKES_SLOT) - i.has(Trait.FREES_SLOT), np.int8)

    def over_time(self, index: int) -> dict[int, tuple[Floats, Ints]]:
        """Per queue of one core: the times at which its count changes, and the count from then on."""
        ids, times = self._program.cores[index].ids, self._timeline.cores[index]
        rows = np.flatnonzero((self._change != 0).take(ids))
        rows = rows[np.isfinite(times.end[rows])]
        # One sort of integers puts them in order of queue, then of time, with frees first.
        numbers, ticks = ids[rows], (times.end[rows] * TICKS).astype(np.int64)
        span = 2 * int(ticks.max(initial=0)) + 2
        keys = np.sort(self._queue.take(numbers) * span + 2 * ticks + (self._change > 0).take(numbers))
        cuts = np.searchsorted(keys, np.arange(len(self._slots) + 1) * span).tolist()
        return {
            queue: ((keys[a:b] - queue * span >> 1) / TICKS, np.cumsum(2 * (keys[a:b] & 1) - 1))
            for queue, (a, b) in enumerate(pairwise(cuts))
            if a < b
        }

    def name(self, queue: int) -> str:
        return self._slots[queue].name

    def capacity(self, queue: int) -> int:
        return self._slots[queue].slots

    def summary(self, uses: Sequence[CoreUse]) -> list[QueueUse]:
        if not self._slots:
            return []
        means, peaks = defaultdict(list), defaultdict(list)
        waits: defaultdict[tuple[int, Trait], float] = defaultdict(float)
        for index, (use, times) in enumerate(zip(uses, self._timeline.cores, strict=True)):
            for queue, (when, count) in self.over_time(index).items():
                held = np.diff(np.append(np.minimum(when, times.finish), times.finish)) @ count
                means[queue].append(held / max(times.finish - times.begin, 1))
                peaks[queue].append(count.max())
            for number, cycles in use.stalled_in.items():
                for trait in self._program.instructions[number].op.traits:
                    waits[int(self._queue[number]), trait] += cycles
        return [
            QueueUse(
                self.name(queue),
                self.capacity(queue),
                float(np.mean(means[queue])),
                int(max(peaks[queue])),
                waits[queue, Trait.TAKES_SLOT] / len(means[queue]),
                waits[queue, Trait.DEQUEUES] / len(means[queue]),
            )
            for queue in sorted(means)
        ]
