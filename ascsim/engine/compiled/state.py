"""The engine's state. A plain class describes a record, and a list of those stands for a NumPy array of them.

A *lane* is one pipe of one core, numbered `core * PIPES + pipe`. Rows and transfers are numbered over all cores.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascsim.base.containers import Heap, Int32, Nodes
from ascsim.engine.tables import MemoryFigures
from ascsim.hardware.transfer_costs import TransferCost
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import Ints
from ascsim.program.timeline import Floats

PIPES = 1 << max(Pipe).bit_length()  # a power of two, to divide by
NOBODY = -1
NEVER = np.inf


class Action:
    """One distinct instruction."""

    issue: float
    occupancy: float
    latency: float
    step: int
    pipe: int
    flag: int
    crosses: bool  # whether it waits for a flag that other cores raise


class Core:
    begin: float
    finish: float
    row: int  # the next to issue
    last_row: int  # exclusive
    rows_left: int  # which are not over yet
    transfer: int  # the next to issue
    miss: int  # its next entry in `Cores.scalar_misses`
    successor: int  # the core that starts when this one finishes


class Lane:
    free: float  # when it can start its next row
    visible: float  # when all its results so far are visible
    queued: int  # rows
    # Its queue is a ring in `Cores.places`:
    ring: int
    head: int
    tail: int
    moving: int  # the row of its transfer, if one is under way


class Place:
    """In a pipe's queue."""

    time: float  # when its row was issued; once that has started, when the place fell vacant
    row: int
    transfer: int


class Sleeper:
    """What the agenda knows of a lane."""

    is_ready: bool
    is_asleep: bool  # until the agenda has dealt with its transfer or its cross-core wait
    flag: int  # which it is asleep for, or NOBODY for a transfer
    raised: float  # when that flag went up, once it has been given it


class Agenda(NamedTuple):
    events: Heap  # a lane's turn; or, with a negative key, the arrival of a cross-core set
    sleepers: list[Sleeper]  # per lane
    ready: Ints  # a stack of the lanes that may be able to run, with its height first


class Flag:
    raised: int  # a list of the times at which it went up
    waiting: int  # a list of lanes, for a cross-core flag
    watcher: int  # the lane that found it down, for any other


class Flags(NamedTuple):
    counters: list[Flag]  # core after core
    per_core: int
    nodes: Nodes
    # As in `Routes`, by core and column:
    routes: NDArray[np.int32]
    unmatched: NDArray[np.int32]  # sets that the route's other senders have yet to match
    # Per route:
    sender_bounds: Ints
    senders: Ints
    receiver_bounds: Ints
    receivers: Ints
    raises: Ints


class Line:
    """One atom. Those in L2 form a ring in order of use, which a last record closes."""

    older: Int32
    newer: Int32
    fetcher: Int32  # the lane that is bringing it from DRAM
    is_held: bool
    is_dirty: bool


class Cache(NamedTuple):
    lines: list[Line]
    atom_bytes: NDArray[np.signedinteger]
    room: Ints  # one number: the free bytes
    stale_bytes: Ints  # one number
    stale_dirty_share: float
    listing: Ints  # at the end, how many atoms it holds, and then those, oldest first


class Meter:
    """A pool's bandwidth is shared equally, so one reading says what everyone in it has received."""

    bytes_per_cycle: float
    reading: float
    read_at: float
    due: float  # the next time at which someone may be done
    backlog: float  # bytes that nobody waits for, which go when nobody is drawing


class Pool(NamedTuple):
    meter: list[Meter]  # one
    drawing: Heap  # lanes, by the reading at which each is done


class Port:
    """A lane's transfer. The first fields are the bytes that it met in L2."""

    total: int
    missed: int
    followed: int
    dirtied: int
    transfer: int
    range: int  # from which it is fetching without L2, or NOBODY
    pending: int  # the pools and the other lanes' fetches that it still waits for
    followers: int  # a list of the lanes that wait for its fetch
    last_follower: int  # by the number of its transfer
    head_start: float  # the bytes that it may still read without drawing on DRAM
    seat: int  # the lane of the first core that ran in its place
    deferred: float  # in that lane's port, the write-backs of the last transfer
    unaided: float  # when its own path would be done
    dram_done: float
    release: float
    latency: float


class TransferLog(NamedTuple):
    dram_bytes: NDArray[np.float32]
    l2_bytes: NDArray[np.float32]
    contention: NDArray[np.float32]
    dram_bound: NDArray[np.bool_]


class Tally:
    missed_bytes: float
    dram_read_bytes: float
    dram_write_bytes: float
    dirtied_bytes: float


class Memory(NamedTuple):
    figures: MemoryFigures
    costs: list[TransferCost]
    # Per transfer, as in `Transfers` and `Footprints`:
    shapes: NDArray[np.unsignedinteger]
    codes: NDArray[np.int32]
    span_bounds: Ints
    span_atoms: Ints
    ranges: NDArray[np.int32]

    rivals: NDArray[np.int32]  # per range, the reads that are fetching from it without L2
    cache: Cache
    dram: Pool
    l2: Pool
    ports: list[Port]  # per lane
    nodes: Nodes
    log: TransferLog
    tally: list[Tally]  # one


class Cores(NamedTuple):
    rows: NDArray[Any]
    actions: list[Action]
    scalar_misses: Ints  # rows, in order, and then one past the last row
    scalar_miss_cycles: float
    queue_depth: int
    cores: list[Core]
    lanes: list[Lane]
    places: list[Place]
    # Per row:
    start: Floats
    end: Floats
    causes: NDArray[np.uint8]


class World(NamedTuple):
    cores: Cores
    agenda: Agenda
    flags: Flags
    memory: Memory
