"""Fixpipe, which writes L0C out to GM, L1 or UB, and quantises it on the way."""

from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve

from ascsim.base.dtypes import DataType, float32, int8, int64, uint64
from ascsim.hardware import transfer_costs
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import Cost, mmad_cycles
from ascsim.isa.architecture import Architecture, Each
from ascsim.isa.costs import Move
from ascsim.isa.cube import MmadShape, Product, checked_unit_flag
from ascsim.isa.enums import QuantModes, RoundMode
from ascsim.isa.execution import Execution
from ascsim.isa.moves import GmAccess, move, store
from ascsim.isa.op import Encoding, Field, Op, Overlap, Ref, bits
from ascsim.isa.quant_word import SHIFTS_AT, SIGNED_AT, scaled, shifted, to_8_bits
from ascsim.isa.rounding import convert
from ascsim.isa.types import NOTHING
from ascsim.isa.write_out_layouts import (
    SPLIT_N,
    CO2Layout,
    FixpipeFields,
    arranged,
    checked_fields,
    fractal_width,
    share_of_each,
    source_pattern,
    target_pattern,
)
from ascsim.program.access import Array, pack
from ascsim.program.instruction import Instruction, Kind, Operand, Pipe
from ascsim.program.opcode import Trait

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


class WriteOut(NamedTuple):
    scale_bits: int | None  # the quantisation word, if there is one for all columns
    relu: bool
    unit_flag: int
    trails: MmadShape | None  # under the unit flag, the Mmad that it cannot overtake
    layout: CO2Layout = CO2Layout.ROW_MAJOR
    fractal_width: int = 16  # of an NZ target, in elements
    dual: int = 0  # as in FixpipeFields
    share: tuple[int, int] | None = None  # then the m and n that each AIV gets
    has_barrier: bool = False  # which orders it behind earlier ones, but is given no time


def _encode(
    call: Encoding, dst: Ref, src: Ref, gm: GmAccess, scales: Ref | None, trails: MmadShape | None, given: FixpipeFields
) -> Instruction | None:
    if not _has_path(call, dst, src):
        return None
    given = checked_fields(call, dst, src, given)
    word = _checked_word(call, dst.dtype, src.dtype, scales, given)
    unit_flag, width = checked_unit_flag(call, given.unit_flag), fractal_width(dst.dtype, given)
    params, each = WriteOut(word, given.relu, unit_flag, trails, CO2Layout(given.layout), width), given
    params = params._replace(has_barrier=given.has_barrier)
    if given.dual:
        each = share_of_each(call, dst, src, given)
        params = params._replace(dual=given.dual, share=(each.m, each.n))
    target, source = dst.shaped(target_pattern(call, dst.dtype, each)), src.shaped(source_pattern(call, given))
    instruction = move(call, target, source, gm, params) if dst.dtype.bits >= 8 else None
    if instruction and instruction.peers:
        instruction = evolve(instruction, peers=(1, 2) if given.dual else (1 + bool(given.sub_block),))
    if instruction and scales:
        return evolve(instruction, srcs=(*instruction.srcs, scales.elements(given.n)))
    return instruction


def _has_path(call: Encoding, dst: Ref, src: Ref) -> bool:
    if not call.chip.has_fixpipe:
        cure = "Copy from CO1 to CO2 with DataCopyEnhancedParams, and store from there."
        call.report("unsupported", f"{call.chip.name} has no Fixpipe. {cure}")
        return False
    if src.memory != "L0C" or dst.memory not in ("GM", "L1", *["UB"] * call.architecture.cube_reaches_ub):
        cure = " UB is in another core, so write to GM and copy from there." * (dst.memory == "UB")
        call.report("unsupported", f"fixpipe from {src.memory} to {dst.memory} is not a path that ascsim models.{cure}")
        return False
    if dst.memory == "L1" and dst.dtype.bits == 32 and not call.architecture.fixpipe_has_all_layouts:
        call.report("unsupported", f"fixpipe on {call.chip.name} cannot write {dst.dtype} to L1. Narrow it on the way.")
    return True


def _checked_word(call: Encoding, dst: DataType, src: DataType, scales: Ref | None, given: FixpipeFields) -> int | None:
    """It also checks that the mode, the types and the scales agree."""
    asked, fitting = QuantModes(given.quant), _fitting_modes(call.architecture, src, dst)
    mode = QuantModes[asked.name.removeprefix("V")]
    if scales and mode in (QuantModes.NoQuant, QuantModes.DEQF16):  # `scales` is ours, and implies its mode
        mode = next(filter(takes_one_word, fitting), mode)
    has_word = takes_one_word(mode) and not scales
    if not fitting:
        call.report("unsupported", f"fixpipe on {call.chip.name} cannot turn {src} into {dst}. Convert it in UB.")
    elif mode not in fitting:
        cure = f"The mode is never inferred: set it to {' or '.join(each.name for each in fitting)}."
        call.report("unsupported", f"fixpipe has quant_pre={asked.name}, but turns {src} into {dst}. {cure}")
    elif problem := _problem_with_scales(scales, asked, mode):
        call.report("unsupported", problem)
    elif has_word:
        _check_word(call, given.deq_scalar, dst)
    return int(given.deq_scalar) % 2**64 if has_word else None


def _problem_with_scales(scales: Ref | None, asked: QuantModes, mode: QuantModes) -> str | None:
    """`mode` is the one that applies, with no V."""
    if not scales:
        lack = f"quant_pre={asked.name} needs a tensor of scales. Pass it, or use {mode.name}."
        return lack if takes_words(asked) else None
    if not takes_one_word(mode):
        return f"fixpipe has scales, but quant_pre={asked.name} applies none. Drop one of the two."
    if scales.memory not in ("L1", "FB") or scales.dtype not in (float32, uint64, int64):
        return f"scales are uint64 words or fp32 in L1, not {scales.dtype} in {scales.memory}."
    return None


def takes_words(mode: int) -> bool:
    """Whether a mode needs a quantisation word for each column."""
    return QuantModes(mode).name.startswith("V")


def takes_one_word(mode: int) -> bool:
    return mode >= QuantModes.DEQF16 and not takes_words(mode)


def _fitting_modes(architecture: Architecture, src: DataType, dst: DataType) -> list[QuantModes]:
    return [mode for mode, row in _CONVERSIONS.items() if f"{src}>{dst}" in row[architecture].split()]


def _check_word(call: Encoding, word: int, dst: DataType) -> None:
    if not isinstance(word, int) or word >> 23 & 0xFF in (0, 0xFF):
        cure = "Give the bits of an fp32, as int(np.float32(scale).view('u4'))."
        call.report("field-range", f"deq_scalar is {word}, whose low 32 bits are not an ordinary float. {cure}")
    elif dst.bits == 8 and (word >> SIGNED_AT & 1) != (dst is int8):
        made, cure = ("uint8", "Set") if dst is int8 else ("int8", "Clear")
        message = f"bit {SIGNED_AT} of deq_scalar makes fixpipe saturate to {made}, but its target is {dst}."
        call.report("unsupported", f"{message} {cure} that bit.", "warning")


def _fixpipe(run: Execution) -> None:
    (matrices, _), (columns, _) = run.srcs[0].pattern.loops
    sums = run.read(run.srcs[0]).reshape(matrices, columns, -1, 16).transpose(0, 2, 1, 3)
    values = _taken(run, sums.reshape(matrices, sums.shape[1], -1))
    if run.params.relu:
        values = np.maximum(values, 0)
    if len(run.srcs) > 1:
        values = quantised(run, values, _words(run, run.srcs[1]))
    elif run.params.scale_bits is not None:
        values = quantised(run, values, np.array([run.params.scale_bits], np.uint64).view(np.int64))
    values = np.ascontiguousarray(arranged(values, run.params.layout, run.params.fractal_width))
    store(run, pack(np.ascontiguousarray(convert(values, run.dst.dtype, RoundMode.CAST_NONE))))


def _taken(run: Execution, sums: Array) -> Array:
    """Of whole fractals, by matrix, row and column, the part that this target gets."""
    matrices, m, _ = sums.shape
    m, n = run.params.share or (m, run.dst.pattern.nbytes // run.dst.dtype.nbytes(matrices * m))
    top, left = (0, run.peer * n) if run.params.dual == SPLIT_N else (run.peer * m, 0)
    return sums[:, top : top + m, left : left + n]


def _words(run: Execution, scales: Operand) -> Array:
    """Plain fp32 scales have no offset, and the sign of the target."""
    if scales.dtype.bits == 64:
        return run.read(scales).view(np.int64)
    return run.read(scales).astype(np.float32).view(np.uint32).astype(np.int64) | (run.dst.dtype is int8) << SIGNED_AT


def quantised(run: Execution, sums: Array, words: Array) -> Array:
    may_shift = sums.dtype.kind == "i" and run.architecture.shifts_before_quantising
    if may_shift and (shifts := words >> SHIFTS_AT & 1).any():
        sums = np.where(shifts, shifted(sums, words), sums)
    values = scaled(sums, words)
    return to_8_bits(values, words).astype(run.dst.dtype.numpy) if run.dst.dtype.bits == 8 else values


def _trailed_cycles(instruction: Instruction, chip: Chip) -> float:
    trails: MmadShape | None = instruction.params.trails
    return mmad_cycles(*trails, chip) if trails else 0


class _WritingOut(Move):
    def price(self, instruction: Instruction, chip: Chip) -> Cost:
        if instruction.kind == Kind.TRANSFER:
            return super().price(instruction, chip)
        assert instruction.dst is not None
        # On the chip, 8-bit results come no faster than 16-bit ones. Two AIVs get theirs at the same time.
        nbytes = max(instruction.dst.pattern.nbytes, instruction.srcs[0].pattern.nbytes // 2)
        rate = chip.peer_bytes_per_cycle if instruction.peers else chip.l0c_l1_bytes_per_cycle
        cycles = max(nbytes / rate, _trailed_cycles(instruction, chip))
        return Cost(chip.scalar_call_cycles, cycles, chip.fixpipe_latency_cycles)

    def price_transfer(self, instruction: Instruction, offset: int, chip: Chip) -> transfer_costs.TransferCost:
        path = partial(transfer_costs.write_out, at_least=_trailed_cycles(instruction, chip))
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
        "the m_size of an NZ target": bits(16),
        "src_stride": bits(16),
        "src_nz_c0_stride": Field(65535, low=1),
        "dst_stride": Field(2**32 - 1, low=1),
        "nd_num": bits(16),
        "src_nd_stride": Each(Field(512, "Write matrix by matrix."), v950=bits(16)),
        "dst_nd_stride": Each(bits(16, "Write matrix by matrix."), v950=bits(32)),
    },
    overlap=Overlap.DISTINCT,
    traits=frozenset({Trait.CONVERTS}),
)


def is_under_unit_flag(instruction: Instruction) -> bool:
    return isinstance(instruction.params, Product | WriteOut) and bool(instruction.params.unit_flag)
