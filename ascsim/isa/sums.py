"""Moves between L0C and UB, which the vector unit makes on a core that has no Fixpipe."""

from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from ascsim.base.dtypes import DataType, float16, int8, int16, uint64
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import Cost
from ascsim.isa.copies import BURST_FIELDS, Bursts
from ascsim.isa.costs import Move
from ascsim.isa.cube import whole_fractals
from ascsim.isa.enums import RoundMode
from ascsim.isa.execution import Execution
from ascsim.isa.op import Encoding, Field, Op, Ref, bits
from ascsim.isa.quant_word import RELU_AT, SIGNED_AT, shifted
from ascsim.isa.rounding import convert
from ascsim.isa.write_out import quantised
from ascsim.program.access import Array
from ascsim.program.instruction import Instruction, Kind, Operand, Pipe
from ascsim.program.pattern import BLOCK_BYTES, Pattern, strided


class BlockMode(IntEnum):
    BLOCK_MODE_NORMAL = 0
    BLOCK_MODE_MATRIX = 1
    BLOCK_MODE_VECTOR = 2
    BLOCK_MODE_SMALL_CHANNEL = 3
    BLOCK_MODE_DEPTHWISE = 4


class DeqScale(IntEnum):
    DEQ_NONE = 0
    DEQ = 1
    VDEQ = 2
    DEQ8 = 3
    VDEQ8 = 4
    DEQ16 = 5
    VDEQ16 = 6


# Source>target. A mode with a V before its name converts the same types, with a scale for each column.
_CONVERSIONS = {
    DeqScale.DEQ_NONE: "fp16>fp16 fp32>fp32 int32>int32 uint32>uint32 fp32>fp16",
    DeqScale.DEQ: "int32>fp16 fp16>fp16",
    DeqScale.DEQ8: "int32>int8 int32>uint8",
    DeqScale.DEQ16: "int32>fp16 int32>int16",
}
_INTO_L0C = "fp16>fp16 fp32>fp32 int32>int32 uint32>uint32 fp16>fp32"


class Enhanced(NamedTuple):
    """What DataCopyEnhancedParams adds to a copy."""

    block_mode: int = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: int = DeqScale.DEQ_NONE
    deq_value: int = 0
    store_mode: int = 0  # of 8-bit results: 0 and 1 fill one half of each block, and 2 packs them
    relu: bool = False


class Conversion(NamedTuple):
    mode: DeqScale  # with no V
    word: int
    relu: bool


def takes_table(deq_scale: int) -> bool:
    return deq_scale in (DeqScale.VDEQ, DeqScale.VDEQ8, DeqScale.VDEQ16)


def _has_path(call: Encoding, dst: Ref, src: Ref, path: tuple[str, str]) -> bool:
    if call.chip.split_cores:
        call.report(
            "unsupported", f"{call.chip.name} has no {call.op}: L0C and UB are in different cores. Use fixpipe."
        )
    elif (src.memory, dst.memory) != path:
        call.report("unsupported", f"{call.op} goes from {' to '.join(path)}, not from {src.memory} to {dst.memory}.")
    return not call.faults


def _patterns(call: Encoding, sums: DataType, other: DataType, given: Bursts, how: Enhanced) -> tuple[Pattern, Pattern]:
    """The sides in L0C and in UB, where `given` has the gap in L0C first. Vector mode takes each fractal's top row."""
    count, length = call.field("block_count", given.number), call.field("block_len", given.length)
    rows, fractal = 16 if how.block_mode == BlockMode.BLOCK_MODE_MATRIX else 1, sums.nbytes(256)
    l0c = strided(sums.nbytes(16 * rows), (count, (length + given.src_gap) * fractal), (length, fractal))
    row, gap = other.nbytes(16), given.dst_gap * BLOCK_BYTES
    if other.bits == 8 and how.store_mode != 2:
        loops = (count, length * rows * BLOCK_BYTES + gap), (length * rows, BLOCK_BYTES)
        return l0c.merged(), Pattern(((row * how.store_mode, row),), loops)
    return l0c.merged(), strided(length * rows * row, (count, length * rows * row + gap))


def _checked(call: Encoding, given: Bursts, how: Enhanced) -> Bursts | None:
    if how.block_mode not in (BlockMode.BLOCK_MODE_MATRIX, BlockMode.BLOCK_MODE_VECTOR):
        cure = "Give it DataCopyParams, and DataCopyEnhancedParams with BLOCK_MODE_MATRIX or BLOCK_MODE_VECTOR."
        call.report("unsupported", f"a copy between L0C and UB counts in fractals. {cure}")
        return None
    gaps = call.field("src_stride", given.src_gap), call.field("dst_stride", given.dst_gap)
    return Bursts(given.number, given.length, *gaps)


def _checked_conversion(call: Encoding, dst: DataType, src: DataType, how: Enhanced) -> Conversion | None:
    name = DeqScale(how.deq_scale).name
    mode = DeqScale[name.removeprefix("V")]
    fitting = [each for each, row in _CONVERSIONS.items() if f"{src}>{dst}" in row.split()]
    if mode in fitting:
        return Conversion(mode, int(how.deq_value) % 2**64 | (dst is int8) << SIGNED_AT, bool(how.relu))
    cure = f"Set it to {' or '.join(each.name for each in fitting)}." if fitting else "Convert it in UB."
    call.report("unsupported", f"a copy from L0C with deq_scale={name} cannot turn {src} into {dst}. {cure}")
    return None


def _move(call: Encoding, dst: Operand, srcs: list[Operand], params: Conversion | None = None) -> Instruction | None:
    return Instruction(call.op, Kind.COMPUTE, Pipe.V, dst, tuple(srcs), params) if srcs[0].pattern.nbytes else None


def _encode_out(
    call: Encoding, dst: Ref, src: Ref, given: Bursts, how: Enhanced, table: Ref | None
) -> Instruction | None:
    bursts = _has_path(call, dst, src, ("L0C", "UB")) and _checked(call, given, how)
    if not bursts or (conversion := _checked_conversion(call, dst.dtype, src.dtype, how)) is None:
        return None
    how = how._replace(store_mode=call.field("sid_store_mode", how.store_mode, dst.dtype.bits == 8))
    source, target = _patterns(call, src.dtype, dst.dtype, bursts, how)
    srcs = [src.shaped(source)]
    if takes_table(how.deq_scale):
        if table is None or table.memory != "UB":
            call.report("unsupported", f"deq_scale={DeqScale(how.deq_scale).name} needs a deq_tensor_addr in UB.")
            return None
        dtype, tables = (float16, 1) if conversion.mode == DeqScale.DEQ else (uint64, target.loops[0][0])
        srcs.append(table._replace(dtype=dtype).elements(16 * tables))
    return _move(call, dst.shaped(target), srcs, conversion)


def _dequantised(run: Execution, sums: Array) -> Array:
    """Each burst has a table of its own, with a word for each of a fractal's 16 columns."""
    mode, word, _ = run.params
    table = run.read(run.srcs[1]) if len(run.srcs) > 1 else np.array([word], np.uint64)
    if mode == DeqScale.DEQ:
        scales = table if table.dtype == np.float16 else table.astype(np.uint16).view(np.float16)
        return np.asarray(sums.reshape(-1, 16).astype(np.float32) * scales)
    words = table.view(np.int64).reshape(-1, 1, min(len(table), 16))
    sums = sums.reshape(len(words), -1, 16)
    return shifted(sums, words) if run.dst.dtype is int16 else quantised(run, sums, words)


def _copy_out(run: Execution) -> None:
    mode, word, relu = run.params
    values = run.read(run.srcs[0])
    if mode != DeqScale.DEQ_NONE:
        values = _dequantised(run, values)
    if relu or (mode > DeqScale.VDEQ and len(run.srcs) == 1 and word >> RELU_AT & 1):
        values = np.maximum(values, 0)
    run.write(convert(values, run.dst.dtype, RoundMode.CAST_NONE))


def _can_fill(call: Encoding, dst: Ref, src: Ref) -> bool:
    """The reference has no widening broadcast, but the vendor's GroupedMatmul counts on one for its fp16 bias."""
    if not (can := f"{src.dtype}>{dst.dtype}" in _INTO_L0C.split()):
        call.report("unsupported", f"{call.op} cannot turn {src.dtype} into {dst.dtype}. It widens only fp16, to fp32.")
    return can


def _encode_in(call: Encoding, dst: Ref, src: Ref, given: Bursts, how: Enhanced) -> Instruction | None:
    bursts = _has_path(call, dst, src, ("UB", "L0C")) and _checked(call, given, how)
    if not bursts or not _can_fill(call, dst, src):
        return None
    swapped = bursts._replace(src_gap=bursts.dst_gap, dst_gap=bursts.src_gap)
    target, source = _patterns(call, dst.dtype, src.dtype, swapped, how)
    return _move(call, dst.shaped(target), [src.shaped(source)])


def _encode_broadcast(call: Encoding, dst: Ref, src: Ref, given: Bursts) -> Instruction | None:
    """Each 16 elements fill a fractal. The gaps are blocks in UB, and fractals in L0C."""
    if not (_has_path(call, dst, src, ("UB", "L0C")) and _can_fill(call, dst, src)):
        return None
    count, row = call.field("block_count", given.number), src.dtype.nbytes(16 * call.field("block_len", given.length))
    source = strided(row, (count, row + call.field("src_gap", given.src_gap) * BLOCK_BYTES))
    burst = 16 * row * dst.dtype.bits // src.dtype.bits
    target = strided(burst, (count, burst + call.field("dst_gap", given.dst_gap) * dst.dtype.nbytes(256)))
    return _move(call, dst.shaped(target), [src.shaped(source)])


class _ThroughVectorUnit(Move):
    def price(self, instruction: Instruction, chip: Chip) -> Cost:
        nbytes = next(operand.pattern.nbytes for operand, _ in instruction.accesses if operand.buffer.memory == "L0C")
        cycles = max(chip.vector_min_cycles, nbytes / chip.l0c_ub_bytes_per_cycle)
        return Cost(chip.scalar_call_cycles, cycles, chip.vector_latency_cycles)


_op = partial(Op, pipes=(Pipe.V,), operands=("dst", "src"), cost=_ThroughVectorUnit())
COPY_FROM_L0C = _op(
    "copy_from_l0c",
    operands=("dst", "src", "deq_tensor"),
    encode=_encode_out,
    meaning=_copy_out,
    params=Conversion,
    fields={**BURST_FIELDS, "sid_store_mode": Field(2, "Use 2 to pack the results.")},
)
COPY_TO_L0C = _op(
    "copy_to_l0c",
    encode=_encode_in,
    meaning=lambda run: run.write(run.read(run.srcs[0])),
    fields=BURST_FIELDS,
    dst_alignment=whole_fractals,
)
BROADCAST_TO_L0C = _op(
    "broad_cast_vec_to_mm",
    encode=_encode_broadcast,
    meaning=lambda run: run.write(run.read(run.srcs[0]).reshape(-1, 1, 16).repeat(16, axis=1)),
    fields=dict.fromkeys(["block_count", "block_len", "src_gap", "dst_gap"], bits(8)),
    dst_alignment=whole_fractals,
)
