"""What routines share: they issue instructions under masks of their own, whatever the core's mask is."""

from typing import Any, NamedTuple, Self

from ascsim.base.dtypes import DataType
from ascsim.isa.copies import DATA_COPY, Bursts
from ascsim.isa.enums import PipeID, ReduceOrder
from ascsim.isa.lanes import Extent, Strides
from ascsim.isa.lanewise import Record, Refs
from ascsim.isa.op import Op, Ref
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES
from ascsim.recorder import masks, moves, sync
from ascsim.recorder.core import Core

MOST_REPEATS = 255
MOST_BURSTS = 4095
LONGEST_COUNT = 1 << 18  # more than any UB holds
BLOCKS_IN_A_REPEAT = REPEAT_BYTES // BLOCK_BYTES
FLOAT_BYTES = 4
BLOCK, REPEAT = BLOCK_BYTES // FLOAT_BYTES, REPEAT_BYTES // FLOAT_BYTES  # in elements of fp32


class Room(NamedTuple):
    """UB that a routine may use as scratch."""

    ref: Ref
    nbytes: int


def after(ref: Ref, nbytes: int) -> Ref:
    return Ref(ref.buffer, ref.address + nbytes, ref.dtype)


def at(ref: Ref, elements: int) -> Ref:
    return after(ref, elements * ref.dtype.bits // 8)


def viewed(ref: Ref, dtype: DataType) -> Ref:
    return ref._replace(dtype=dtype)


def per_block(ref: Ref) -> int:
    return BLOCK_BYTES // ref.dtype.sizeof()


def per_repeat(ref: Ref) -> int:
    return REPEAT_BYTES // ref.dtype.sizeof()


def counted(count: int) -> Extent:
    return Extent(count, None)


class Routine:
    """As a context, it leaves the core in normal mode with all lanes on, as the library does before the 950."""

    def __init__(self, core: Core, name: str) -> None:
        self.core, self.name = core, name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self.core.architecture.loops_in_software:
            masks.reset(self.core, self.name, mode_too=True)

    def lanewise(
        self, op: Op, refs: Refs, extent: Extent, record: Record = None, *more: Any, scalar: Any = None
    ) -> None:
        self.core.issue(op, (refs, extent, record, *more), None, scalar)

    def reduce(
        self, op: Op, dst: Ref, src: Ref, extent: Extent, strides: Strides = (1, BLOCKS_IN_A_REPEAT), spacing: int = 1
    ) -> None:
        """Over pairs, blocks or repeats, into results with no indices, and by default no gaps."""
        self.core.issue(op, (dst, src, extent, spacing, strides, ReduceOrder.ORDER_ONLY_VALUE))

    def copy(self, dst: Ref, src: Ref, how: Bursts | int) -> None:
        moves.copy(self.core, DATA_COPY, dst, src, None, (how,))

    def barrier(self) -> None:
        sync.barrier(self.core, PipeID.PIPE_V)
