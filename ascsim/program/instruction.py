"""One distinct instruction. A loop issues the same few many times, so a Program stores each once."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from attrs import evolve, frozen

from ascsim.base.dtypes import DataType
from ascsim.program.opcode import Opcode, Trait
from ascsim.program.pattern import Pattern
from ascsim.program.site import NOWHERE, Site

Memory = Literal["GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "MXA", "MXB", "CMP", "FB", "IDX", "REG"]
"""BT is the bias table. MXA and MXB hold the MX scales that go with L0A and L0B. CMP is the compare register.

FB is Fixpipe's buffer of quantisation words, and IDX holds the indices that go with a sparse matrix in L0B.
REG is no real memory: a routine that stands in for register code keeps there what that code keeps in registers.
"""


class Pipe(IntEnum):
    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    FIX = 6


class Kind(IntEnum):
    """What the engine does with an instruction."""

    COMPUTE = 0  # holds its pipe for a fixed time
    BARRIER = 1
    WAIT = 2
    SET = 3
    TRANSFER = 4  # moves data to or from GM, so its time depends on other cores
    SCALAR = 5  # runs on the scalar pipe as it is issued


class Flag(NamedTuple):
    """An event between two pipes of one core."""

    source: Pipe
    target: Pipe
    id: int

    def __str__(self) -> str:
        pair = f"{self.source.name}_{self.target.name}"
        if self.id == DRAIN_ID:
            return f"a barrier on all pipes ({pair})"
        return f"the unit flag ({pair})" if self.id >= UNIT_FLAG_ID else f"{pair} id {self.id}"


DRAIN_ID = -1  # PipeBarrier<PIPE_ALL> is a flag from every pipe to S
UNIT_FLAG_ID = 1 << 20  # plus the L0C address
MODE_4_ID = 32  # added to the ids of cross-core mode 4, which has counters of its own
SOFTWARE_ID, SOFTWARE_MODE = 64, 5  # a barrier through GM. Its number of cores is added to the id.
MESSAGE_ID, MESSAGE_MODE = 1 << 10, 6  # between a cube core and one vector core, whose sub-block is the id's last bit


class CrossFlag(NamedTuple):
    """A counter that other cores raise. A wait names only the id."""

    id: int
    mode: int = -1

    @property
    def is_message(self) -> bool:
        """Whether it stands for a request to a cube core's server, or its reply. No counter limits those."""
        return self.id >= MESSAGE_ID

    def __str__(self) -> str:
        if self.is_message:
            return "a message of the Matmul object"
        if self.id >= SOFTWARE_ID:
            return "the software barrier"
        return f"cross-core flag {self.id % MODE_4_ID}{' of mode 4' * (self.id >= MODE_4_ID)}"


BufferKind = Literal[
    "queue", "tbuf", "pool", "view", "loose_view", "static", "library",
    "input", "output", "inout", "workspace", "argument",
]  # fmt: skip
"""All of a view must fit, but only the part of a loose view that instructions touch."""


@frozen(eq=False)
class Buffer:
    """A named range of one memory. A tensor in GM is accessed by offset, and has an address only on a Device."""

    name: str
    memory: Memory
    address: int
    nbytes: int
    kind: BufferKind
    site: Site = NOWHERE
    parent: "Buffer | None" = None  # the TBuf that a view is carved from
    slot: int = 0
    slots: int = 1

    @property
    def end(self) -> int:
        return self.address + self.nbytes

    @property
    def is_sized(self) -> bool:
        """A tensor at a fixed address need not say how long it is."""
        return self.nbytes > 0 or self.kind != "static"

    def end_within(self, capacity: int) -> int:
        """One with no size reaches to the end of its memory."""
        return self.end if self.is_sized else capacity

    @property
    def label(self) -> str:
        return self.name if self.slots == 1 else f"{self.name}[{self.slot}]"


class Operand(NamedTuple):
    """Where an instruction reads or writes. In GM the address is 0, and each issue brings its own offset."""

    buffer: Buffer
    address: int
    dtype: DataType
    pattern: Pattern

    @property
    def span(self) -> tuple[int, int]:
        """The address of its first byte, and one past its last."""
        low, high = self.pattern.extent
        return self.address + low, self.address + high

    def meets(self, start: int, end: int) -> bool:
        """Whether its span has any of these addresses."""
        low, high = self.span
        return low < end and start < high


class Lanes(NamedTuple):
    """How an instruction uses the vector unit."""

    repeats: int
    width: int  # lanes in a repeat
    active: int  # lanes that are on, over all repeats
    runs: tuple[tuple[int, int], ...] = ()  # (first lane, how many) that the mask leaves on
    counted: bool = False  # whether a count of elements ends it, and not a number of repeats
    banked: bool = False  # whether all its operands go through UB's banks in step, lane by lane
    fused: bool = False  # whether it is inside a vector function


Atomic = Literal["add", "max", "min"]


@frozen(eq=False)
class Instruction:
    op: Opcode
    kind: Kind
    pipe: Pipe
    dst: Operand | None = None
    srcs: tuple[Operand, ...] = ()
    params: Any = None  # of the class that its Op names
    lanes: Lanes | None = None  # if it computes on V
    bypass: bool = False  # whether a transfer leaves nothing in L2
    atomic: Atomic | None = None  # how a store combines with what GM holds
    atomic_type: DataType | None = None  # and in which type, if the kernel gave one
    scratch: Operand | None = None  # where a library routine leaves its intermediate results
    note: str = ""  # why it may cover other bytes than its caller thinks, and the cure
    flag: Flag | CrossFlag | None = None
    slot: Buffer | None = None  # the TQue buffer that a queue call handles
    site: Site = NOWHERE
    peers: tuple[int, ...] = ()  # if `dst` lies in other cores of the block: 0 is its AIC, and 1 and 2 are its AIVs

    def with_operands(self, change: Callable[[Operand], Operand]) -> "Instruction":
        """With its target and each of its sources changed."""
        return evolve(self, dst=self.dst and change(self.dst), srcs=tuple(map(change, self.srcs)))

    def has(self, trait: Trait) -> bool:
        return trait in self.op.traits

    @property
    def is_work(self) -> bool:
        """Whether it is a copy or arithmetic, as opposed to synchronisation or scalar code."""
        return self.kind in (Kind.COMPUTE, Kind.TRANSFER)

    @property
    def fires_early(self) -> bool:
        """Whether it is the set that lets Fixpipe trail the last Mmad, and so does not wait for earlier results."""
        return self.kind == Kind.SET and self.pipe == Pipe.M and self.has(Trait.FIRES_EARLY)

    @property
    def accesses(self) -> list[tuple[Operand, bool]]:
        """(operand, is it written), reads first."""
        if self.has(Trait.FLUSHES_CACHE):
            return []
        written = [(operand, True) for operand in (self.scratch, self.dst) if operand is not None]
        return [(src, False) for src in self.srcs] + written

    @property
    def outline(self) -> tuple[object, ...]:
        """What it does, in terms that compare across recordings. Its site and its `params` are left out."""
        operands = tuple((o.buffer.name, o.buffer.memory, o.address, o.dtype, o.pattern) for o, _ in self.accesses)
        modes = self.bypass, self.atomic, self.atomic_type
        return self.op, self.kind, self.pipe, operands, self.lanes, modes, self.flag, self.peers

    @property
    def gm(self) -> Operand | None:
        """The operand in GM, of which there is at most one."""
        for operand in (*self.srcs, self.dst):
            if operand is not None and operand.buffer.memory == "GM":
                return operand
        return None
