"""All that an engine takes and gives, as flat arrays. An engine knows no Instruction, chip or workload."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from attrs import define, frozen
from numpy.typing import NDArray

from ascsim.program.footprints import Footprints
from ascsim.program.instruction import Kind
from ascsim.program.pattern import Ints
from ascsim.program.ragged import Ragged
from ascsim.program.timeline import Floats


class Step(IntEnum):
    """What an engine does with a row."""

    COMPUTE = Kind.COMPUTE
    BARRIER = Kind.BARRIER
    WAIT = Kind.WAIT
    SET = Kind.SET
    TRANSFER = Kind.TRANSFER
    SCALAR = Kind.SCALAR
    SET_EARLY = 6  # which does not wait for earlier results
    SET_ACROSS = 7  # on other cores, along a route


@frozen(eq=False)
class Routes:
    """Once each of a route's senders has set it, one flag goes up on each of its receivers."""

    by_core: NDArray[np.int32]  # [core, the instruction's entry in Tables.flags] is the route that it sets
    senders: Ragged
    receivers: Ragged
    flags: Ints

    @property
    def rises_per_set(self) -> int:
        """At most, on average over a route's senders."""
        return int(np.ceil(self.receivers.lengths / self.senders.lengths).max(initial=0))

    def flags_per_core(self, flags: NDArray[np.int32]) -> int:
        """Given those of the instructions."""
        return int(max(flags.max(initial=0), self.flags.max(initial=0))) + 1


@frozen(eq=False)
class Transfers:
    """Every transfer, core after core in program order."""

    bounds: Ints  # core i has those from bounds[i] to bounds[i + 1]
    shapes: NDArray[np.unsignedinteger]  # those of one shape cost the same
    footprints: Footprints
    ranges: NDArray[np.int32]  # a number for the request-sized range in which each starts; empty if none bypasses L2
    # Per shape:
    instructions: Ints
    phases: Ints  # the offset within a cache line
    counts: Ints
    tensors: Ints  # which of the kernel's it touches, or -1

    def of_core(self, core: int) -> range:
        return range(self.bounds[core], self.bounds[core + 1])


class MemoryFigures(NamedTuple):
    dram_bytes_per_cycle: float
    l2_bytes_per_cycle: float
    l2_capacity_bytes: int
    write_back_cost: float  # in read bytes, for each byte written to DRAM
    turnaround_cost: float  # more for each of those, times the share of reads in the traffic so far
    eager_write_share: float  # of newly dirty bytes, which go to DRAM at once; the rest go on eviction
    contested_read_cost: float  # of a read that bypasses L2: the extra share for each that is fetching from its range
    head_start_bytes: float  # that each core need not draw from DRAM, since they came while others were dispatched


@frozen(eq=False)
class Costs:
    """Times are cycles, in whole ticks."""

    # Per instruction:
    issue: Floats
    occupancy: Floats
    latency: Floats

    transfers: NDArray[Any]  # per shape, with the fields of TransferCost
    scalar_miss: float
    queue_depth: int
    memory: MemoryFigures


@frozen(eq=False)
class Tables:
    # Per core:
    rows: Ragged  # the instructions that it issues
    scalar_misses: Ragged  # which of its rows miss the scalar data cache
    follows: Ints  # the core that must finish before it starts, or -1
    # Per instruction:
    counts: Ints  # how often it is issued
    steps: NDArray[np.int8]
    pipes: NDArray[np.int8]
    flags: NDArray[np.int32]  # which of its core's flags it sets or waits for; a column of `routes.by_core`; or -1

    routes: Routes
    transfers: Transfers
    costs: Costs

    def scalar_cycles(self, core: int) -> Floats:
        """Per row, the time that the scalar pipe spends on it."""
        cycles: Floats = self.costs.issue.take(self.rows.at(core))
        cycles[self.scalar_misses.at(core)] += self.costs.scalar_miss
        return cycles


def seats_of(follows: Ints) -> Ints:
    """For each core, the first of those that run one after another in its place."""
    seats: list[int] = []
    for index, earlier in enumerate(follows.tolist()):
        seats.append(index if earlier < 0 else seats[earlier])
    return np.array(seats)


class Stale(NamedTuple):
    """Lines of tensors that no launch will touch again. They are the first to be evicted."""

    nbytes: int = 0
    dirty_share: float = 0.0


class Lines(NamedTuple):
    """What L2 holds, the least recently used first."""

    atoms: Ints
    dirty: NDArray[np.bool_]
    stale: Stale = Stale()


NO_LINES = Lines(np.zeros(0, np.int64), np.zeros(0, bool))


@define(eq=False)
class CoreLog:
    """What an engine writes down about one core. CoreTimeline explains the columns."""

    # Per row:
    start: Floats
    end: Floats
    causes: NDArray[np.uint8]
    # Per transfer:
    dram_bytes: NDArray[np.float32]
    l2_bytes: NDArray[np.float32]
    contention: NDArray[np.float32]
    dram_bound: NDArray[np.bool_]

    begin: float = np.inf
    finish: float = np.inf
    rows_issued: int = 0

    @classmethod
    def blank(cls, tables: Tables, core: int) -> "CoreLog":
        """Nothing has happened yet, so every time is infinite."""
        rows, transfers = len(tables.rows.at(core)), len(tables.transfers.of_core(core))
        return cls(
            start=np.full(rows, np.inf),
            end=np.full(rows, np.inf),
            causes=np.zeros(rows, np.uint8),
            dram_bytes=np.zeros(transfers, np.float32),
            l2_bytes=np.zeros(transfers, np.float32),
            contention=np.zeros(transfers, np.float32),
            dram_bound=np.zeros(transfers, bool),
        )


@define
class Totals:
    missed_bytes: float = 0.0  # of those that reads asked for
    dram_read_bytes: float = 0.0
    dram_write_bytes: float = 0.0


class Outcome(NamedTuple):
    cores: list[CoreLog]
    totals: Totals
    lines: Lines


Progress = Callable[[float], None]
Engine = Callable[[Tables, Lines, Progress], Outcome]
"""It runs until nothing can move, so a hang is found at once: it leaves rows with no time."""
