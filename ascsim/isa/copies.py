"""DataCopy and DataCopyPad. Their "strides" are gaps, from the end of one burst to the start of the next."""

from typing import Literal, NamedTuple

import numpy as np
from attrs import evolve

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import float32
from ascsim.hardware.transfer_costs import converting_load
from ascsim.isa.architecture import Each
from ascsim.isa.costs import Move
from ascsim.isa.execution import Execution
from ascsim.isa.moves import COPY_PIPES, GmAccess, copy_bytes, move
from ascsim.isa.op import Encoding, Field, Op, Overlap, Ref, bits
from ascsim.isa.types import BYTES, LONGS, MX, NOTHING, WORDS, WORDS_310P, Paths, Types
from ascsim.program.access import FRESH, pack
from ascsim.program.instruction import Instruction, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import BLOCK_BYTES, strided

_BIAS_ROW_BYTES = 64
_PLAIN_310P = f"bool {BYTES} {WORDS_310P} {LONGS} fp64 int4"
_PLAIN = f"{_PLAIN_310P} bf16"
_ANYTHING = Each(_PLAIN, v310p=_PLAIN_310P, v950=f"{_PLAIN} {MX}")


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
    unit = call.architecture.bias_unit_bytes if dst.memory == "BT" else BLOCK_BYTES
    bursts = how if isinstance(how, Bursts) else Bursts(1, _whole_units(call, dst, src, how, unit), 0, 0)
    count, length = call.field("block_count", bursts.number), call.field("block_len", bursts.length) * unit
    src_gap, dst_gap = call.field("src_stride", bursts.src_gap), call.field("dst_stride", bursts.dst_gap)
    written = length * dst.dtype.bits // src.dtype.bits if Trait.CONVERTS in call.op.traits else length
    if dst.memory == "BT" and written % _BIAS_ROW_BYTES:
        message = f"the bias table takes multiples of {_BIAS_ROW_BYTES} bytes, and this is {written}."
        call.report("misaligned", f"{message} Round the count up to 16, or block_len to an even number.")
    if unit != BLOCK_BYTES and isinstance(how, Bursts):
        call.notes.append(f"on {call.chip.name}, block_len counts {unit} bytes in a copy to the bias table.")
    source = strided(length, (count, length + src_gap * BLOCK_BYTES))
    return move(call, dst.shaped(strided(written, (count, written + dst_gap * unit))), src.shaped(source), gm)


def _whole_units(call: Encoding, dst: Ref, src: Ref, count: int, unit: int) -> int:
    asked = src.dtype.nbytes(count)
    units, dropped = divmod(asked, unit)
    if dropped and asked > 0:
        if "GM" not in (dst.memory, src.memory) or "UB" not in (dst.memory, src.memory):
            fix = f"Round the count up to a multiple of {unit * 8 // src.dtype.bits}."
        elif call.chip.padded_copy:
            fix = "Use data_copy_pad, which takes a length in bytes."
        else:
            fix = f"{call.chip.name} has no padded copy: move the last 32 bytes again, overlapping the rest."
        note = (
            f"data_copy of {count:,} {src.dtype} elements to '{dst.buffer.label}' moves {asked - dropped:,} of "
            f"{asked:,} bytes and drops {dropped}, because it rounds down to {unit}. {fix}"
        )
        call.report_and_note("truncated-copy", note)
    return units


BURST_FIELDS = {"block_count": bits(12), "block_len": bits(16), "src_stride": bits(16), "dst_stride": bits(16)}
DATA_COPY = Op(
    "data_copy",
    pipes=COPY_PIPES,
    operands=("dst", "src"),
    encode=_encode_copy,
    meaning=copy_bytes,
    cost=Move(),
    types=Paths(
        {
            **dict.fromkeys([("GM", "UB"), ("UB", "GM"), ("UB", "UB"), ("GM", "L1")], _ANYTHING),
            ("L1", "GM"): Each(_PLAIN, v310p=NOTHING, v950=NOTHING),
            ("L1", "BT"): Each("int32 fp32", v310p=NOTHING),
            ("L1", "UB"): _ANYTHING,
            ("UB", "L1"): _ANYTHING,
        },
        "Fill L0 with load_data, and store results with fixpipe or from UB.",
    ),
    fields=BURST_FIELDS,
    overlap=Overlap.TRAILING,
)
LOAD_BIAS = Op(
    "load_bias",
    pipes=(Pipe.MTE1,),
    operands=("dst", "src"),
    encode=_encode_copy,
    meaning=lambda run: run.write(run.read(run.srcs[0])),
    cost=Move(),
    types=Types(Each("fp16>fp32", v310p=NOTHING, v950="fp16>fp32 bf16>fp32")),
    fields=BURST_FIELDS,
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
    size, matrices = src.dtype.nbytes, call.field("nd_num", given.matrices)
    rows, columns = call.field("n_value", given.rows), call.field("d_value", given.columns)
    width = call.architecture.fp32_nz_bytes_in_ub if dst.memory == "UB" and src.dtype is float32 else BLOCK_BYTES
    if width != BLOCK_BYTES:
        call.notes.append(
            f"on {call.chip.name}, fp32 goes to UB in columns of {width // 4}, so rows are 2 blocks apart."
        )
    blocks = ceildiv(size(columns), width)
    source = strided(
        size(columns),
        (matrices, size(call.field("src_nd_matrix_stride", given.src_matrix_stride, matrices > 1))),
        (rows, size(call.field("src_d_value", given.src_pitch, rows > 1 or given.src_pitch != 0))),
    )
    target = strided(
        min(width, align_up(size(columns), BLOCK_BYTES)),
        (matrices, size(call.field("dst_nz_matrix_stride", given.dst_matrix_stride, matrices > 1))),
        (blocks, call.field("dst_nz_c0_stride", given.dst_c0_stride, blocks > 1) * BLOCK_BYTES),
        (rows, call.field("dst_nz_n_stride", given.dst_row_stride, rows > 1) * BLOCK_BYTES),
    )
    instruction = move(call, dst.shaped(target), src.shaped(source), gm)
    if instruction and dst.memory == "UB" and call.architecture.emulates_brcb_and_nd2nz:
        return evolve(instruction, scratch=call.reserved_ub())
    return instruction


def _nd2nz(run: Execution) -> None:
    (matrices, _), (blocks, _), (rows, _) = run.dst.pattern.loops
    data = run.read_bytes(run.srcs[0]).reshape(matrices, rows, -1)
    width = run.dst.pattern.runs[0][1]
    padded = np.zeros((matrices, rows, blocks * width), np.uint8)
    padded[..., : data.shape[-1]] = data
    run.spoil_scratch()
    run.write_bytes(padded.reshape(matrices, rows, blocks, width).transpose(0, 2, 1, 3))


_NARROW = Each(f"{BYTES} {WORDS}", v310p=f"{BYTES} {WORDS_310P}", v950=f"bool {BYTES} {WORDS} {MX}")
ND2NZ = Op(
    "nd2nz",
    pipes=COPY_PIPES,
    operands=("dst", "src"),
    encode=_encode_nd2nz,
    meaning=_nd2nz,
    cost=Move(converting_load),
    types=Paths(dict.fromkeys([("GM", "UB"), ("GM", "L1")], _NARROW), "It converts on the way from GM to L1 or UB."),
    fields={
        "nd_num": bits(12),
        "n_value": Field(16384),
        "d_value": bits(16),
        "src_nd_matrix_stride": bits(16, "Copy matrix by matrix."),
        "src_d_value": Each(Field(65535, "Copy row by row.", low=1), v950=Field(2**40 - 1, low=1)),
        "dst_nz_c0_stride": Field(16384, low=1),
        "dst_nz_n_stride": Field(16384, low=1),
        "dst_nz_matrix_stride": bits(16, "Copy matrix by matrix."),
    },
    overlap=Overlap.DISTINCT,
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
    count, length, src_gap, dst_gap = _padded_bursts(call, bursts, wide_fields, src.memory == "GM")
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


def _padded_bursts(call: Encoding, given: Bursts, wide_fields: bool, loads: bool) -> Bursts:
    if wide_fields:
        gaps = "the stride in GM", "the stride on the chip"
        length, (src_gap, dst_gap) = "the extended block_len", gaps if loads else gaps[::-1]
    else:
        length, src_gap, dst_gap = "block_len", "src_stride", "dst_stride"
    steps_back = loads and call.chip.negative_copy_gaps and -given.length <= given.src_gap < 0
    return Bursts(
        call.field("block_count", given.number),
        call.field(length, given.length),
        given.src_gap if steps_back else call.field(src_gap, given.src_gap),
        call.field(dst_gap, given.dst_gap),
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
    types=Paths(
        {
            **dict.fromkeys([("GM", "UB"), ("UB", "GM")], _ANYTHING),
            ("GM", "L1"): Each(NOTHING, v950=f"{_PLAIN} {MX}"),
        },
        "It goes between GM and UB: elsewhere, use data_copy on whole blocks.",
    ),
    fields={
        "block_count": bits(12),
        **dict.fromkeys(["block_len", "src_stride", "dst_stride"], bits(16, "Use DataCopyExtParams.")),
        "the extended block_len": bits(21),
        "the stride in GM": Each(bits(32), v950=bits(40)),
        "the stride on the chip": Each(bits(32), v950=bits(16)),
    },
    params=Padding,
    traits=frozenset({Trait.PADS_BURSTS}),
)
