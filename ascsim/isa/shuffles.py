"""Vector instructions that move elements between lanes by a fixed rule: broadcasts and transposes."""

from typing import NamedTuple

from ascsim.base.dtypes import DataType
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import Each
from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent, Strides, Sweep, stride_fields
from ascsim.isa.lanewise import UNARY, Refs, vector_op
from ascsim.isa.op import Encoding, Overlap, Ref, bits
from ascsim.isa.types import BYTES, LONGS, WORDS, WORDS_310P, Types
from ascsim.program.instruction import Instruction, Operand
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES, Pattern, contiguous

LISTED_BLOCKS = 16


def _encode_brcb(call: Encoding, dst: Ref, src: Ref, repeats: int, strides: Strides) -> Instruction | None:
    sweep = Sweep.of(call, Extent(None, repeats), dst.dtype)
    scratch = call.reserved_ub() if call.architecture.emulates_brcb_and_nd2nz else None
    return sweep.instruction(sweep.target(dst, strides), src.elements(8 * sweep.repeats), scratch=scratch)


def _brcb(run: Execution) -> None:
    values = run.read(run.srcs[0]).repeat(run.lanes.width // 8)
    run.spoil_scratch()
    run.write(values)


BRCB = vector_op(
    "brcb",
    UNARY,
    encode=_encode_brcb,
    meaning=_brcb,
    types=Types(Each(WORDS, v310p=WORDS_310P, v950=f"{BYTES} {WORDS} {LONGS}")),
    fields=stride_fields(16, 16),
    overlap=Overlap.NONE,
)


class Transposition(NamedTuple):
    rows: int  # of the source
    matrices: int = 1


def _encode_transpose(call: Encoding, dst: Ref, src: Ref, rows: int, columns: int) -> Instruction | None:
    sweep = Sweep.counted(call, REPEAT_BYTES // src.dtype.sizeof(), rows * columns)
    matrix = contiguous(src.dtype.nbytes(rows * columns))
    return sweep.instruction(dst.shaped(matrix), src.shaped(matrix), params=Transposition(rows))


def _transpose(run: Execution) -> None:
    rows, matrices = run.params
    run.write(run.read(run.srcs[0]).reshape(matrices, rows, -1).transpose(0, 2, 1))


_SQUARE = Types(Each("int16 uint16 fp16"), "Use trans_data_to_5hd, or reinterpret_cast for bf16.")
_LISTED = Types(Each(f"{BYTES} {WORDS_310P}", v950=f"{BYTES} {WORDS}"))


def _transpose_types(instruction: Instruction, chip: Chip) -> str | None:
    """Sizes other than 16 x 16 stand for TransDataTo5HD."""
    assert instruction.lanes is not None
    is_square = (instruction.params.rows, instruction.lanes.active) == (16, 16 * 16)
    return (_SQUARE if is_square else _LISTED)(instruction, chip)


TRANSPOSE = vector_op(
    "transpose", UNARY, encode=_encode_transpose, meaning=_transpose, params=Transposition, types=_transpose_types
)


class ListFields(NamedTuple):
    dst_high_half: bool
    src_high_half: bool
    repeats: int
    dst_stride: int
    src_stride: int


def _encode_listed(call: Encoding, dsts: Refs, srcs: Refs, given: ListFields) -> Instruction | None:
    """Each repeat takes one block from each of 16 addresses, as the rows of a matrix."""
    repeats, size = call.field("repeat_times", given.repeats), srcs[0].dtype.sizeof()
    dst = _blocks(call, dsts, repeats, call.field("dst_rep_stride", given.dst_stride), given.dst_high_half)
    src = _blocks(call, srcs, repeats, call.field("src_rep_stride", given.src_stride), given.src_high_half)
    sweep = Sweep.counted(call, REPEAT_BYTES // size, src.pattern.nbytes // size)
    return sweep.instruction(dst, src, params=Transposition(LISTED_BLOCKS, repeats))


def _blocks(call: Encoding, refs: Refs, repeats: int, stride: int, high_half: bool) -> Operand:
    """8-bit elements use half of each block."""
    dtype: DataType = refs[0].dtype
    length = BLOCK_BYTES // 2 if dtype.bits == 8 else BLOCK_BYTES
    first = BLOCK_BYTES - length if high_half else 0
    if repeats == 1 and stride:
        first += stride * BLOCK_BYTES
        call.notes.append(f"with one repeat, {call.op} adds the repeat stride to each address. Set it to 0.")
    for ref in refs:
        if ref.address % BLOCK_BYTES:
            place = f"'{ref.buffer.label}' at address {ref.address:,}"
            call.report("misaligned", f"{call.op} lists {place}, which is not a multiple of {BLOCK_BYTES}.")
    buffer, start = refs[0].buffer, min(ref.address for ref in refs)
    if any(ref.buffer is not buffer for ref in refs):
        buffer = call.library_buffer("several buffers", buffer.memory, 0, call.chip.capacity(buffer.memory))
    runs = tuple((ref.address - start + first, length) for ref in refs)
    return Operand(buffer, start, dtype, Pattern(runs, ((repeats, stride * BLOCK_BYTES),)))


TRANS_DATA_TO_5HD = vector_op(
    "trans_data_to_5hd",
    UNARY,
    encode=_encode_listed,
    meaning=_transpose,
    cost=Vector("transpose"),
    params=Transposition,
    types=_LISTED,
    fields={"repeat_times": bits(8), "dst_rep_stride": bits(16), "src_rep_stride": bits(16)},
    overlap=Overlap.TRAILING,
)
