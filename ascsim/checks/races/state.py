"""The detector's state, as records and arrays for a compiled loop.

A *lane* is one pipe of one core, numbered `core * LANES + pipe`. A *clock* has a row for each lane: its holder knows
that the lane's work is complete up to there. Without cross-core flags no core learns of another, and a clock holds
only the lanes of its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascsim.base.containers import Int32, Nodes
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import Ints

ISSUE = len(Pipe)  # a lane for what is over once it is issued, such as a scalar read
LANES = ISSUE + 1
NOBODY = -1

Clocks = NDArray[np.int32]


class Action:
    """One distinct instruction."""

    step: int
    pipe: int
    flag: int  # as in `Tables.flags`
    drains: bool  # it is part of a barrier on all pipes
    crosses: bool  # its flag is a cross-core one
    lane: int  # of its accesses: its pipe or ISSUE; NOBODY if it touches no memory
    is_atomic: bool
    first_touch: int
    last_touch: int  # exclusive


class Row:
    core: Int32
    row: Int32  # among its core's
    number: Int32  # of its instruction
    code: Int32  # of its footprint in GM


class Counter:
    """One flag of one core."""

    sent: int  # a list of the clocks that its sets carry
    rises: int
    waits: int


class Wait:
    place: Int32  # in a clock
    row: Int32


class Order(NamedTuple):
    """What is known to happen before what."""

    is_connected: bool
    clocks: Clocks  # per lane
    # Per wait on a scalar pipe, core after core, each core's followed by a row that is never reached:
    stop_rows: Ints
    stop_clocks: Clocks
    next_stops: Ints  # per lane, the first of its core's that it has not learnt of

    counters: list[Counter]  # core after core
    per_core: int
    nodes: Nodes
    sent_clocks: Clocks  # per node
    recent_waits: list[list[Wait]]  # per counter, a ring
    overrun_by: Ints  # per instruction, a core on which its sets may overflow a counter


class Wiring(NamedTuple):
    """As in `Routes`."""

    routes: NDArray[np.int32]
    unmatched: Ints  # per core and column, a list of the clocks of sets that other senders have yet to match
    sender_bounds: Ints
    senders: Ints
    receiver_bounds: Ints
    receivers: Ints
    raises: Ints


class Touch:
    """One operand of an instruction."""

    number: int
    writes: bool
    in_gm: bool
    peer: int  # as in `Instruction.peers`, or NOBODY if it lies in the core's own memory
    needs_writer: bool  # it reads memory that holds nothing at the start
    first_atom: int  # in `Shadows.listed`, if it is on the chip
    last_atom: int
    clashes: int  # the last of its own, or 0
    settled: int  # the last access that the current row found no news in, by its lane and row


class Access:
    lane: Int32
    row: Int32
    number: Int32
    next: Int32  # in a list


class Shadow:
    """One atom: lists of its last write, and of each lane's last read and last atomic store since."""

    write: Int32
    reads: Int32
    atomics: Int32


class Clash:
    """The first time that an operand met an unordered access by one instruction, or none where it needed a write."""

    touch: int
    this_core: int
    this_row: int
    rival_number: int
    rival_core: int
    rival_row: int
    nbytes: int
    last_atom: int
    next: int


class Shadows(NamedTuple):
    touches: list[Touch]
    listed: Ints  # the atoms of GM's spans, and then those of the operands on the chip
    span_bounds: Ints
    atom_bytes: Ints  # GM's, and then the chip's
    chip_atoms: int
    seats: Ints  # per core: those that run one after another have one set of shadows
    block_size: int  # in cores
    sitting: Ints  # per seat, its core
    shadows: list[Shadow]  # GM's, and then each seat's
    accesses: list[Access]  # record 0 leads to those given back, and its row counts all ever taken
    clashes: list[Clash]  # record 0 holds their number, as `next`


class Detector(NamedTuple):
    rows: list[Row]  # in order of their starts, which respects happens-before
    actions: list[Action]
    order: Order
    wiring: Wiring
    shadows: Shadows
