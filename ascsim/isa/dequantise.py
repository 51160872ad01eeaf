"""CastDeq, which scales int16 down to 8 bits. Each block of the source fills half a block of the target."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from ascsim.base.dtypes import uint64
from ascsim.isa.architecture import Each
from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent, Strides, Sweep, lane_numbers
from ascsim.isa.lanewise import Record, Refs, vector_op
from ascsim.isa.op import Encoding, Ref
from ascsim.isa.quant_word import scaled, to_8_bits, word_of
from ascsim.isa.types import Types
from ascsim.program.instruction import Instruction, Operand
from ascsim.program.pattern import BLOCK_BYTES, Pattern

LANES_IN_A_BLOCK = 16


class Dequantiser(NamedTuple):
    scale: float
    offset: int  # nine bits, signed
    is_signed: bool  # the result

    @property
    def word(self) -> int:
        """As the register and a table in UB hold it."""
        return word_of(self.scale, self.offset, self.is_signed)


def _half_blocks(sweep: Sweep, dst: Ref, strides: Strides, is_high: bool) -> Operand:
    block, repeat = sweep.call.field("a block stride", strides[0]), sweep.call.field("a repeat stride", strides[1])
    runs = []
    for first, count in sweep.runs:
        for number, group in groupby(range(first, first + count), lambda lane: lane // LANES_IN_A_BLOCK):
            lanes, start = list(group), number * block * BLOCK_BYTES + is_high * LANES_IN_A_BLOCK
            runs.append((start + lanes[0] % LANES_IN_A_BLOCK, len(lanes)))
    return dst.shaped(Pattern(tuple(runs), ((sweep.repeats, repeat * BLOCK_BYTES),), sweep.elements))


def _encode(
    call: Encoding, refs: Refs, extent: Extent, record: Record, is_high: bool, table: Ref | None
) -> Instruction | None:
    """A `table` has a word for each lane of a block. Without it, the scalar is the word for all."""
    (dst, src), (dst_block, src_block, dst_repeat, src_repeat) = refs, record or (1, 1, 8, 8)
    sweep = Sweep.of(call, extent, src.dtype)
    words = [table._replace(dtype=uint64).elements(LANES_IN_A_BLOCK)] if table else []
    target = _half_blocks(sweep, dst, (dst_block, dst_repeat), is_high)
    return sweep.instruction(target, sweep.operand(src, (src_block, src_repeat)), *words)


def _dequantise(run: Execution) -> None:
    table = run.read(run.srcs[1]) if len(run.srcs) > 1 else run.constant(uint64)
    words = table.view(np.int64)[lane_numbers(run.lanes) % len(table)]
    run.write_bytes(to_8_bits(scaled(run.read(run.srcs[0]), words), words).astype(np.uint8))


CAST_DEQ = vector_op(
    "cast_deq",
    ("dst", "src", "deq_scale"),
    encode=_encode,
    meaning=_dequantise,
    cost=Vector("cast"),
    types=Types(Each("int16>int8 int16>uint8"), "It takes int16 to 8 bits, or int32 to fp16.", sources=1),
)
