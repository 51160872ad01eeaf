"""When each row of a Program ran. Times are cycles from the moment the cores start."""

from enum import IntFlag
from functools import cached_property

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.program.pattern import Ints
from ascsim.program.program import Program

Floats = NDArray[np.float64]


class Cause(IntFlag):
    """What held a row up, as the engine saw it. A flag or a result that came just in time counts."""

    NONE = 0
    QUEUE = 1  # its issue waited for the row a queue's depth before it on its pipe to start
    PIPE = 2  # its start waited for the row before it on that pipe
    FLAG = 4  # a wait stood until its flag went up
    RESULTS = 8  # a barrier's start, or a set's end, waited for the pipe's earlier results


@frozen(eq=False)
class CoreTimeline:
    """Per row, `start` is when its pipe began it, or when a wait or barrier let the pipe through.

    `end` is when the result was visible, or the flag was up. Rows that a hang kept from running hold infinity.
    """

    begin: float
    finish: float
    rows_issued: int  # all of them, unless it hung
    start: Floats
    end: Floats
    causes: NDArray[np.uint8]  # the bits of Cause
    scalar_misses: Ints  # rows whose scalar access to GM missed the data cache
    # Per row that is a transfer: the bytes it drew from each pool, and the time it lost to other cores.
    dram_bytes: NDArray[np.float32]
    l2_bytes: NDArray[np.float32]
    contention: NDArray[np.float32]
    dram_bound: NDArray[np.bool_]  # whether that time was lost to DRAM, and not to L2


@frozen
class Traffic:
    """Totals over all transfers, in bytes that the kernel asked for unless they say otherwise."""

    read_bytes: int
    written_bytes: int
    hit_bytes: int  # reads that L2 served
    dram_read_bytes: int
    dram_write_bytes: int
    charged_bytes: int  # reads and writes, rounded up to what the bus carries


@frozen(eq=False)
class Timeline:
    cores: tuple[CoreTimeline, ...]
    traffic: Traffic
    launch_cycles: float
    issue_cycles: Floats  # per distinct instruction, the scalar pipe's share
    latency_cycles: Floats  # per distinct instruction, the part of end - start that leaves the pipe free
    scalar_miss_cycles: float
    queue_depth: int
    engine: str

    @property
    def kernel_cycles(self) -> float:
        return max(core.finish for core in self.cores)

    @cached_property
    def hung(self) -> bool:
        return any(len(core.start) and np.isinf(core.start.max()) for core in self.cores)

    def scalar_cycles(self, program: Program, index: int) -> Floats:
        """Per row, the time that the scalar pipe spent on it."""
        cycles = self.issue_cycles.take(program.cores[index].ids)
        cycles[self.cores[index].scalar_misses] += self.scalar_miss_cycles
        return cycles
