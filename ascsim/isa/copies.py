"""DataCopy and DataCopyPad. Their "strides" are gaps, from the end of one burst to the start of the next."""

from typing import Literal, NamedTuple

import numpy as np

from ascsim.base.arith import align_up, ceildiv
from ascsim.hardware.chip import Chip
from ascsim.hardware.transfer_costs import converting_load
from ascsim.isa.costs import Move
from ascsim.isa.execution import Execution
from ascsim.isa.legality import NUMBERS
from ascsim.isa.moves import COPY_PIPES, GmAccess, copy_bytes, move
from ascsim.isa.op import Encoding, Op, Ref
from ascsim.program.access import FRESH, pack
from ascsim.program.instruction import Instruction, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import BLOCK_BYTES, contiguous, strided

_MAX_ND2NZ_ROWS = 16384


class Bursts(NamedTuple):
    """In blocks. In a padded copy, the length and the gap in GM are bytes."""

    number: int
    length: int
    src_gap: int
    dst_gap: int


def plain_copy(dst: Ref, src: Ref) -> Op:
    """Which instruction DataCopy is for these tensors. A 16-bit bias widens on its way into the bias table."""
    return LOAD_BIAS if dst.dtype is not src.dtype and dst.buffer.memory == "BT" else DATA_COPY


def _encode_copy(call: Encoding, dst: Ref, src: Ref, gm: GmAccess, how: Bursts | int) -> Instruction | None:
    """`how` may be a count of elements."""
    bursts = how if isinstance(how, Bursts) else Bursts(1, _whole_blocks(call, dst, src, how), 0, 0)
    count, blocks = call.field("block_count", bursts.number, 12), call.field("block_len", bursts.length, 16)
    src_gap, dst_gap = call.field("src_stride", bursts.src_gap, 16), call.field("dst_stride", bursts.dst_gap, 16)
    length = blocks * BLOCK_BYTES
    source, target = (strided(length, (count, length + gap * BLOCK_BYTES)) for gap in (src_gap, dst_gap))
    if Trait.CONVERTS in call.op.traits:
        target = contiguous(count * length * dst.dtype.bits // src.dtype.bits)
    return move(call, dst.shaped(target), src.shaped(source), gm)


def _whole_blocks(call: Encoding, dst: Ref, src: Ref, count: int) -> int:
    asked = src.dtype.nbytes(count)
    blocks, dropped = divmod(asked, BLOCK_BYTES)
    if dropped and asked > 0:
        fix = (
            "Use data_copy_pad, which takes a length in bytes."
            if call.chip.padded_copy
            else f"{call.chip.name} has no padded copy: move the last 32 bytes again, overlapping the rest."
        )
        call.report(
            "truncated-copy",
            f"data_copy of {count:,} {src.dtype} elements to '{dst.buffer.label}' moves {asked - dropped:,} of "
            f"{asked:,} bytes and drops {dropped}, because it rounds down to 32. {fix}",
        )
    return blocks


DATA_COPY = Op(
    "data_copy",
    pipes=COPY_PIPES,
    operands=("dst", "src"),
    encode=_encode_copy,
    meaning=copy_bytes,
    cost=Move(),
)
LOAD_BIAS = Op(
    "load_bias",
    pipes=(Pipe.MTE1,),
    operands=("dst", "src"),
    encode=_encode_copy,
    meaning=lambda run: run.write(run.read(run.srcs[0])),
    cost=Move(),
    traits=frozenset({Trait.CONVERTS}),
)


class Nd2NzFields(NamedTuple):
    matrices: int
    rows: int
    columns: int
    src_matrix_stride: int  # elements
    src_pitch: int  # elements
    dst_c0_stride: int  # blocks
    dst_row_stride: int  # blocks
    dst_matrix_stride: int  # elements


def _encode_nd2nz(call: Encoding, dst: Ref, src: Ref, gm: GmAccess, given: Nd2NzFields) -> Instruction | None:
    size = src.dtype.nbytes
    matrices, columns = call.field("nd_num", given.matrices, 12), call.field("d_value", given.columns, 16)
    pitch = call.field("src_d_value", given.src_pitch, 16, "Copy row by row.")
    rows = min(max(given.rows, 0), _MAX_ND2NZ_ROWS)
    if rows != given.rows:
        message = (
            f"n_value is {given.rows:,}, but an ND-to-NZ copy takes 0 to {_MAX_ND2NZ_ROWS:,} rows. Split the call."
        )
        call.report("field-range", message)
    source = strided(size(columns), (matrices, size(given.src_matrix_stride)), (rows, size(pitch)))
    target = strided(
        BLOCK_BYTES,
        (matrices, size(given.dst_matrix_stride)),
        (ceildiv(size(columns), BLOCK_BYTES), given.dst_c0_stride * BLOCK_BYTES),
        (rows, given.dst_row_stride * BLOCK_BYTES),
    )
    return move(call, dst.shaped(target), src.shaped(source), gm)


def _nd2nz(run: Execution) -> None:
    (matrices, _), (blocks, _), (rows, _) = run.dst.pattern.loops
    data = run.read_bytes(run.srcs[0]).reshape(matrices, rows, -1)
    padded = np.zeros((matrices, rows, blocks * BLOCK_BYTES), np.uint8)
    padded[..., : data.shape[-1]] = data
    run.write_bytes(padded.reshape(matrices, rows, blocks, BLOCK_BYTES).transpose(0, 2, 1, 3))


def _numbers_within_ub(instruction: Instruction, chip: Chip) -> str | None:
    """A copy within UB runs on the vector unit, which has fewer types than the DMA."""
    return NUMBERS(instruction, chip) if instruction.pipe == Pipe.V else None


ND2NZ = Op(
    "nd2nz",
    pipes=COPY_PIPES,
    operands=("dst", "src"),
    encode=_encode_nd2nz,
    meaning=_nd2nz,
    cost=Move(converting_load),
    types=_numbers_within_ub,
)


class Pads(NamedTuple):
    """What a call asks for on each side of a burst, in elements."""

    with_value: bool = False
    left: int = 0
    right: int = 0


class Padding(NamedTuple):
    """What surrounds each burst on the chip: its own first element, the call's scalar, or nothing certain."""

    left_bytes: int = 0
    filler: Literal["first", "value", "arbitrary"] | None = None  # None on the way out, where nothing does


def _encode_padded(
    call: Encoding, dst: Ref, src: Ref, gm: GmAccess, bursts: Bursts, wide_fields: bool, pads: Pads
) -> Instruction | None:
    if not call.chip.padded_copy:
        call.report("unsupported", f"{call.chip.name} has no padded copy. Use data_copy on whole 32-byte blocks.")
    count, length, src_gap, dst_gap = _padded_bursts(call, bursts, wide_fields)
    size = src.dtype.sizeof()
    if length % size:
        call.report("misaligned", f"block_len is {length} bytes, which is not a whole number of {src.dtype} elements.")
    if src.memory != "GM":
        pitch = align_up(length, BLOCK_BYTES) + src_gap * BLOCK_BYTES
        target, source = strided(length, (count, length + dst_gap)), strided(length, (count, pitch))
        return move(call, dst.shaped(target), src.shaped(source), gm, Padding())
    with_value, left, right = pads
    if max(left, right) * size > BLOCK_BYTES or min(left, right) < 0:
        call.report("field-range", f"pads of {left} and {right} {src.dtype} elements: each may be 0 to 32 bytes.")
        left, right = max(left, 0), max(right, 0)
    row = align_up((left + right) * size + length, BLOCK_BYTES)
    target, source = strided(row, (count, row + dst_gap * BLOCK_BYTES)), strided(length, (count, length + src_gap))
    padding = Padding(left * size, "first" if not (left or right) else "value" if with_value else "arbitrary")
    return move(call, dst.shaped(target), src.shaped(source), gm, padding)


def _padded_bursts(call: Encoding, given: Bursts, wide_fields: bool) -> Bursts:
    advice = "Split the call." if wide_fields else "Use DataCopyExtParams."
    length_bits, gap_bits = (21, 32) if wide_fields else (16, 16)
    steps_back = given.src_gap < 0 and call.chip.negative_copy_gaps
    return Bursts(
        call.field("block_count", given.number, 12),
        call.field("block_len", given.length, length_bits, advice),
        given.src_gap if steps_back else call.field("src_stride", given.src_gap, gap_bits, advice),
        call.field("dst_stride", given.dst_gap, gap_bits, advice),
    )


def _padded_copy(run: Execution) -> None:
    left, filler = run.params
    if filler is None:
        return copy_bytes(run)
    src = run.srcs[0]
    bursts, size = run.read_bytes(src).reshape(-1, src.pattern.runs[0][1]), src.dtype.sizeof()
    rows = np.full((len(bursts), run.dst.pattern.runs[0][1]), FRESH, np.uint8)
    if filler != "arbitrary" and bursts.shape[1] >= size:
        element = bursts[:, None, :size] if filler == "first" else pack(run.constant(src.dtype))
        rows.reshape(len(rows), -1, size)[...] = element
    rows[:, left : left + bursts.shape[1]] = bursts
    return run.write_bytes(rows)


DATA_COPY_PAD = Op(
    "data_copy_pad",
    pipes=COPY_PIPES,
    operands=("dst", "src", "scalar"),
    encode=_encode_padded,
    meaning=_padded_copy,
    cost=Move(),
    types=_numbers_within_ub,
    params=Padding,
    traits=frozenset({Trait.PADS_BURSTS}),
)
