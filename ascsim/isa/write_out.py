"""Fixpipe, which writes L0C out to GM, and quantises it on the way."""

from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import DataType, float32, int8, int64, uint64
from ascsim.hardware import transfer_costs
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import mmad_cycles
from ascsim.isa.architecture import Architecture, Each
from ascsim.isa.costs import Move
from ascsim.isa.cube import MmadShape, Product, checked_unit_flag
from ascsim.isa.enums import QuantModes, RoundMode
from ascsim.isa.execution import Execution
from ascsim.isa.moves import GmAccess, move, store
from ascsim.isa.op import Encoding, Field, Op, Overlap, Ref, bits
from ascsim.isa.rounding import convert
from ascsim.isa.types import NOTHING
from ascsim.program.access import Array, pack
from ascsim.program.instruction import Instruction, Operand, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import strided

ROW_BYTES = 64  # in L0C: 16 sums

# Source>target. A mode with a V before its name converts the same types, with a word for each column.
_CONVERSIONS = {
    QuantModes.NoQuant: Each("fp32>fp32 int32>int32"),
    QuantModes.F322F16: Each("fp32>fp16"),
    QuantModes.F322BF16: Each("fp32>bf16"),
    QuantModes.DEQF16: Each("int32>fp16"),
    QuantModes.QF322B8_PRE: Each("fp32>int8 fp32>uint8"),
    QuantModes.REQ8: Each("int32>int8 int32>uint8"),
    QuantModes.QS322BF16_PRE: Each(NOTHING, v950="int32>bf16"),
    QuantModes.QF322F16_PRE: Each(NOTHING, v950="fp32>fp16"),
    QuantModes.QF322BF16_PRE: Each(NOTHING, v950="fp32>bf16"),
    QuantModes.QF322F32_PRE: Each(NOTHING, v950="fp32>fp32"),
}

# The quantisation word
_SCALE_BITS = 0xFFFF_E000  # an fp32 that keeps 10 bits of its mantissa
_PLACES_AT, _SHIFTS_AT, _OFFSET_AT, _SIGNED_AT = 32, 36, 37, 46


class WriteOut(NamedTuple):
    scale_bits: int | None  # the quantisation word, if there is one for all columns
    relu: bool
    unit_flag: int
    trails: MmadShape | None  # under the unit flag, the Mmad that it cannot overtake


class FixpipeFields(NamedTuple):
    n: int
    m: int
    src_rows: int
    dst_pitch: int
    quant: QuantModes
    deq_scalar: int
    matrices: int
    src_matrix_stride: int
    dst_matrix_stride: int
    relu: bool
    unit_flag: int
    splits_channels: bool


def _encode(
    call: Encoding, dst: Ref, src: Ref, gm: GmAccess, scales: Ref | None, trails: MmadShape | None, given: FixpipeFields
) -> Instruction | None:
    size, n, m = dst.dtype.nbytes, call.field("n_size", given.n), call.field("m_size", given.m)
    matrices, columns = call.field("nd_num", given.matrices), ceildiv(n, 16)
    unit = call.architecture.matrix_stride_rows * ROW_BYTES
    source = strided(
        m * ROW_BYTES,
        (matrices, call.field("src_nd_stride", given.src_matrix_stride, matrices > 1) * unit),
        (columns, call.field("src_stride", given.src_rows, columns > 1) * ROW_BYTES),
    )
    target = strided(
        size(n),
        (matrices, size(call.field("dst_nd_stride", given.dst_matrix_stride, matrices > 1))),
        (m, size(call.field("dst_stride", given.dst_pitch, m > 1))),
    )
    if given.splits_channels:
        call.report("unsupported", "is_channel_split is for an NZ target, and this fixpipe writes rows. Leave it off.")
    word = _checked_word(call, dst.dtype, src.dtype, scales, given)
    params = WriteOut(word, given.relu, checked_unit_flag(call, given.unit_flag), trails)
    instruction = move(call, dst.shaped(target), src.shaped(source), gm, params)
    return evolve(instruction, srcs=(*instruction.srcs, scales.elements(n))) if instruction and scales else instruction


def _checked_word(call: Encoding, dst: DataType, src: DataType, scales: Ref | None, given: FixpipeFields) -> int | None:
    """It also checks that the mode, the types and the scales agree."""
    name = QuantModes(given.quant).name
    mode = QuantModes[name.removeprefix("V")]
    fitting = _fitting_modes(call.architecture, src, dst)
    if scales and mode in (QuantModes.NoQuant, QuantModes.DEQF16):  # `scales` is ours, and implies its mode
        mode = next((each for each in fitting if each >= QuantModes.DEQF16), mode)
    scaled = mode >= QuantModes.DEQF16
    if not fitting:
        call.report("unsupported", f"fixpipe on {call.chip.name} cannot turn {src} into {dst}. Convert it in UB.")
    elif mode not in fitting:
        cure = f"The mode is never inferred: set it to {' or '.join(each.name for each in fitting)}."
        call.report("unsupported", f"fixpipe has quant_pre={name}, but turns {src} into {dst}. {cure}")
    elif scales and not scaled:
        call.report("unsupported", f"fixpipe has scales, but quant_pre={name} applies none. Drop one of the two.")
    elif name.startswith("V") and not scales:
        call.report("unsupported", f"quant_pre={name} needs a tensor of scales. Pass it, or use {mode.name}.")
    elif scales and (scales.memory != "L1" or scales.dtype not in (float32, uint64, int64)):
        call.report("unsupported", f"scales are uint64 words or fp32 in L1, not {scales.dtype} in {scales.memory}.")
    elif scaled and not scales:
        _check_word(call, given.deq_scalar, dst)
    return int(given.deq_scalar) % 2**64 if scaled and not scales else None


def _fitting_modes(architecture: Architecture, src: DataType, dst: DataType) -> list[QuantModes]:
    return [mode for mode, row in _CONVERSIONS.items() if f"{src}>{dst}" in row[architecture].split()]


def _check_word(call: Encoding, word: int, dst: DataType) -> None:
    if not isinstance(word, int) or word >> 23 & 0xFF in (0, 0xFF):
        cure = "Give the bits of an fp32, as int(np.float32(scale).view('u4'))."
        call.report("field-range", f"deq_scalar is {word}, whose low 32 bits are not an ordinary float. {cure}")
    elif dst.bits == 8 and (word >> _SIGNED_AT & 1) != (dst is int8):
        made, cure = ("uint8", "Set") if dst is int8 else ("int8", "Clear")
        message = f"bit {_SIGNED_AT} of deq_scalar makes fixpipe saturate to {made}, but its target is {dst}."
        call.report("unsupported", f"{message} {cure} that bit.", "warning")


def _fixpipe(run: Execution) -> None:
    (matrices, _), (m, _) = run.dst.pattern.loops
    n = run.dst.pattern.runs[0][1] // run.dst.dtype.sizeof()
    values = run.read(run.srcs[0]).reshape(matrices, -1, m, 16).transpose(0, 2, 1, 3).reshape(matrices, m, -1)[..., :n]
    if run.params.relu:
        values = np.maximum(values, 0)
    if len(run.srcs) > 1:
        values = _quantised(run, values, _words(run, run.srcs[1]))
    elif run.params.scale_bits is not None:
        values = _quantised(run, values, np.array([run.params.scale_bits], np.uint64).view(np.int64))
    store(run, pack(np.ascontiguousarray(convert(np.ascontiguousarray(values), run.dst.dtype, RoundMode.CAST_NONE))))


def _words(run: Execution, scales: Operand) -> Array:
    """Plain fp32 scales have no offset, and the sign of the target."""
    if scales.dtype.bits == 64:
        return run.read(scales).view(np.int64)
    return run.read(scales).astype(np.float32).view(np.uint32).astype(np.int64) | (run.dst.dtype is int8) << _SIGNED_AT


def _quantised(run: Execution, sums: Array, words: Array) -> Array:
    if (
        sums.dtype.kind == "i"
        and run.architecture.shifts_before_quantising
        and (shifts := words >> _SHIFTS_AT & 1).any()
    ):
        sums = np.where(shifts, (sums >> (words >> _PLACES_AT & 15) + 1).clip(-(2**15), 2**15 - 1), sums)
    values: Array = sums.astype(np.float32) * (words & _SCALE_BITS).astype(np.uint32).view(np.float32)
    if run.dst.dtype.bits != 8:
        return values
    offset, signed = (words >> _OFFSET_AT & 511 ^ 256) - 256, words >> _SIGNED_AT & 1
    whole = np.rint(np.nan_to_num(values).clip(-256, 255)) + offset
    return np.asarray(whole.clip(-128 * signed, 255 - 128 * signed).astype(np.int16).astype(run.dst.dtype.numpy))


class _WritingOut(Move):
    def price_transfer(self, instruction: Instruction, offset: int, chip: Chip) -> transfer_costs.TransferCost:
        trails: MmadShape | None = instruction.params.trails
        path = partial(transfer_costs.write_out, at_least=mmad_cycles(*trails, chip) if trails else 0)
        return transfer_costs.write_cost(instruction, offset, chip, path)


FIXPIPE = Op(
    "fixpipe",
    pipes=(Pipe.FIX,),
    operands=("dst", "src", "scales"),
    encode=_encode,
    meaning=_fixpipe,
    cost=_WritingOut(),
    params=WriteOut,
    fields={
        "n_size": bits(12),
        "m_size": Each(Field(8192), v950=bits(16)),
        "src_stride": bits(16),
        "dst_stride": Field(2**32 - 1, low=1),
        "nd_num": bits(16),
        "src_nd_stride": Each(Field(512, "Write matrix by matrix."), v950=bits(16)),
        "dst_nd_stride": bits(16, "Write matrix by matrix."),
    },
    overlap=Overlap.DISTINCT,
    traits=frozenset({Trait.CONVERTS}),
)


def is_under_unit_flag(instruction: Instruction) -> bool:
    return isinstance(instruction.params, Product | WriteOut) and bool(instruction.params.unit_flag)
