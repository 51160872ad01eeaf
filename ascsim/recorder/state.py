"""All that a core remembers which affects its later instructions. It is immutable, so it can be saved and compared."""

from typing import Literal, NamedTuple, TypeVar

from ascsim.base.dtypes import DataType
from ascsim.isa.cube import MmadShape
from ascsim.isa.img2col import FeatureMap, Repeats
from ascsim.isa.lanes import Mask
from ascsim.isa.op import Ref
from ascsim.isa.reductions import Extremum
from ascsim.program.instruction import Atomic, Buffer, Flag, Pipe
from ascsim.program.site import Site

T = TypeVar("T")

Event = tuple[Pipe, Pipe]
"""(source, target)."""

Holders = tuple[str | None, ...]
"""Who holds each id of one event."""

EVENTS: dict[Event, int] = {(source, target): source * len(Pipe) + target for source in Pipe for target in Pipe}
"""The place of each event's holders in `State.events`."""

# The TPipe of a cube core keeps three ids for itself.
UNUSED_EVENTS: tuple[Holders, ...] = tuple(("the TPipe",) * 3 * (event == (Pipe.M, Pipe.MTE1)) for event in EVENTS)


class Origin(NamedTuple):
    """Where a mode was chosen."""

    site: Site
    is_inherited: bool = False  # from an earlier launch or block on this core

    def __str__(self) -> str:
        return f"at {self.site}{', in an earlier kernel on this core' * self.is_inherited}"


class MaskSetting(NamedTuple):
    """Of a mask that later calls are meant to use."""

    origin: Origin
    is_count: bool | None  # None if the kernel has not shown which it means
    is_narrow: bool  # as a mask, it leaves lanes off
    is_used: bool = False
    reset_by: str = ""  # the call that has since overwritten it


class AtomicSetting(NamedTuple):
    how: Atomic
    dtype: DataType | None
    origin: Origin


class Handover(NamedTuple):
    """A result in L0C whose unit flags an Mmad has raised. Sets of 512-byte blocks are the bits of an integer."""

    address: int
    shape: MmadShape
    site: Site
    raised: int
    owed: int  # without the padding below a ragged Fixpipe, which may go unread
    is_seen: bool = False  # a Fixpipe has waited for it
    is_in_the_way: bool = False  # a later Mmad waits for its blocks
    saved: bytes | None = None  # then L0C as it was, if values are computed


class Blocks(NamedTuple):
    """Those that a Fixpipe reads."""

    address: int
    bits: int


class UnitFlags(NamedTuple):
    handovers: tuple[Handover, ...] = ()  # oldest first
    draining: tuple[Blocks, ...] = ()  # that no Mmad has waited for since
    awaited: tuple[Blocks, ...] = ()  # by a Fixpipe that was issued before any Mmad raised them


class Matrices(NamedTuple):
    """How many a Fixpipe turns into rows, and how far apart they lie."""

    number: int
    src_stride: int
    dst_stride: int


class CubeRegisters(NamedTuple):
    """None stands for one that this kernel has not set."""

    feature_maps: tuple[FeatureMap | None, ...] = (None, None)  # left and right
    padding_bits: int = 0
    repeats: Repeats = Repeats()
    library_repeats: Repeats = Repeats()  # where the library keeps a copy, to which each load adds a dst_stride
    boundary: int = 0
    uses_hf32: bool = False
    hf32_ties_to_zero: bool = False
    matrices: Matrices | None = None
    quant_word: int | None = None
    quant_words: Ref | None = None


class VectorRegisters(NamedTuple):
    """A result is None unless values are computed, so that a timing-only run comes back to the same state."""

    dequantiser: int | Ref | None = None  # the word for CastDeq, or its table of them
    has_suspended: bool = False  # whether the last MrgSort could stop early
    merged: tuple[int, ...] | None = None  # the records that it took from each list
    total: float | None = None
    extremum: Extremum | None = None


class PadBits(NamedTuple):
    """A padding value that was set with no type. Each copy takes as many low bits as its elements have."""

    word: int


class Modes(NamedTuple):
    mask: Mask | None = None
    mask_setting: MaskSetting | None = None
    counter_mode: Origin | None = None
    atomic: AtomicSetting | None = None
    deq_scale: float | None = None
    pad_value: float | PadBits | None = None
    kept_count: int | None = 0  # by the last vreducev2, or None if that depends on values that the run lacks
    filled_with: float | None = None  # by the last Fill of GM
    vector_registers: VectorRegisters = VectorRegisters()
    has_compared: bool = False  # into the compare register, which no Select has loaded since
    gives_infinity: bool = False  # where a float overflows
    fused: bool = False  # inside a vector function
    unit_flags: UnitFlags = UnitFlags()
    holds_known_values: bool = False  # whether a tensor that a timing-only run can read was ever copied in
    cube: CubeRegisters = CubeRegisters()


class Slot(NamedTuple):
    phase: Literal["free", "allocated", "enqueued", "dequeued"] = "free"
    freed: Flag | None = None  # the backward flag that its next allocation waits for


class QueueState(NamedTuple):
    first_buffer: Buffer  # which tells the queue from one that had its number before a reset
    event: Event
    slots: tuple[Slot, ...]
    cursor: int = 0
    fifo: tuple[tuple[Buffer, Flag], ...] = ()  # each with the flag that its deque waits for

    def owns(self, buffer: Buffer) -> bool:
        first = self.first_buffer
        start = buffer.address - buffer.slot * buffer.nbytes
        place = buffer.kind, buffer.name, buffer.memory, start, buffer.slots
        return place == (first.kind, first.name, first.memory, first.address, first.slots)


class State(NamedTuple):
    modes: Modes = Modes()
    events: tuple[Holders, ...] = UNUSED_EVENTS
    queues: tuple[QueueState | None, ...] = ()  # None is the place of one that its pool took back


def replaced(items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    """With one item changed, or added if `index` is the length."""
    return (*items[:index], item, *items[index + 1 :])
