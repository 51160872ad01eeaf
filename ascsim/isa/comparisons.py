"""Compare, which writes a bit for each lane, and Select, which reads them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ascsim.base.dtypes import int32, uint8
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import Each, architecture_of
from ascsim.isa.enums import CMPMODE, SelMode
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent, Sweep, lane_numbers
from ascsim.isa.lanewise import BINARY, WITH_SCALAR, Record, Refs, operands_of, sweep_of, vector_op
from ascsim.isa.op import Encoding, Overlap, Ref
from ascsim.isa.types import COUNTED_BYTES, COUNTED_LONGS, FLOATS, WORDS, Types
from ascsim.program.instruction import Buffer, Instruction
from ascsim.program.opcode import Trait
from ascsim.program.pattern import REPEAT_BYTES

_ON_950 = f"{COUNTED_BYTES} {WORDS} {COUNTED_LONGS}"
_COMPARED = Types(Each(f"int32 {FLOATS}", v310p=FLOATS, v950=f"{_ON_950} fp64*"), "Cast to fp32 first.")
_INTO_REGISTER = Types(Each(FLOATS), "Give it a target in UB.")
_SCRATCH_ELEMENTS = 32  # Select fills these with its scalar, or with the address of its bits

REGISTER_BYTES = 16  # that a kernel can set and get
REGISTER = Ref(Buffer("the compare register", "CMP", 0, REPEAT_BYTES // 8, "library"), 0, uint8)


class Comparison(NamedTuple):
    mode: CMPMODE


_COMPARISONS = {
    CMPMODE.LT: np.less,
    CMPMODE.GT: np.greater,
    CMPMODE.EQ: np.equal,
    CMPMODE.LE: np.less_equal,
    CMPMODE.GE: np.greater_equal,
    CMPMODE.NE: np.not_equal,
}


def _encode_comparison(
    call: Encoding, refs: Refs, extent: Extent, record: Record, params: Comparison
) -> Instruction | None:
    bits, *sources = refs
    if bits.dtype.is_float:
        call.report("unsupported", f"{call.op} writes bits, so its target must be uint8, not {bits.dtype}.")
    sweep = sweep_of(call, extent, tuple(sources))
    if sweep.elements is not None and not extent.counter_mode:
        sweep = _whole_repeats(sweep, sweep.elements)
    strides = record and (1, *record[1:])  # it has no use for those of the target
    _, *srcs = operands_of(sweep, refs, strides)
    target = bits.elements(REGISTER_BYTES) if bits == REGISTER else sweep.bit_mask(bits, sweep.repeats)
    return sweep.instruction(target, *srcs, params=params)


def _whole_repeats(sweep: Sweep, count: int) -> Sweep:
    call, kept = sweep.call, count - count % sweep.width
    if kept < count:
        note = (
            f"{call.op} covers {kept:,} of its {count:,} elements, because its count form runs only whole repeats of "
            f"{REPEAT_BYTES} bytes. Round the count and the buffers up to a multiple of {sweep.width}."
        )
        call.report_and_note("truncated-copy", note)
    return Sweep.counted(call, sweep.width, kept)


def _comparison_types(instruction: Instruction, chip: Chip) -> str | None:
    mode, is_int32 = instruction.params.mode, instruction.srcs[0].dtype is int32
    assert instruction.dst is not None
    problem = (_INTO_REGISTER if instruction.dst.buffer.memory == "CMP" else _COMPARED)(instruction, chip)
    if not problem and is_int32 and mode != CMPMODE.EQ and architecture_of(chip).compares_int32_for_equality_only:
        return f"{chip.name} compares int32 only for EQ, not {mode.name}. Cast to fp32 first."
    return problem


def _compare(run: Execution) -> None:
    first = run.srcs[0]
    second = run.read(run.srcs[1]) if len(run.srcs) > 1 else run.constant(first.dtype)
    bits = np.zeros(8 * run.dst.pattern.nbytes, np.uint8)  # which masked lanes keep
    bits[lane_numbers(run.lanes)] = _COMPARISONS[run.params.mode](run.read(first), second)
    run.write_bytes(np.packbits(bits, bitorder="little"))


_comparison = partial(
    vector_op,
    encode=_encode_comparison,
    meaning=_compare,
    params=Comparison,
    types=_comparison_types,
    overlap=Overlap.TRAILING,
    traits=frozenset({Trait.WRITES_BITS}),
)
COMPARE = _comparison("compare", BINARY)
COMPARE_SCALAR = _comparison("compare_scalar", WITH_SCALAR)


def check_selector(call: Encoding, selector: Ref) -> None:
    if selector.dtype.is_float:
        call.report("unsupported", f"sel_mask holds bits, so it must be an unsigned integer, not {selector.dtype}.")


def _encode_select(
    call: Encoding, refs: Refs, extent: Extent, record: Record, selector: Ref, mode: SelMode
) -> Instruction | None:
    has_scalar = len(refs) == 2
    if has_scalar != (mode == SelMode.VSEL_TENSOR_SCALAR_MODE):
        right = (
            "a scalar, which needs VSEL_TENSOR_SCALAR_MODE" if has_scalar else "a tensor. Use VSEL_TENSOR_TENSOR_MODE"
        )
        call.report("unsupported", f"select has the mode {SelMode(mode).name}, but src1 is {right}.")
    check_selector(call, selector)
    sweep, reuses_bits = sweep_of(call, extent, refs), mode == SelMode.VSEL_CMPMASK_SPR
    bits = sweep.bit_mask(selector, 1 if reuses_bits else sweep.repeats)
    scratch = None
    if call.architecture.select_takes_reserved_ub and not reuses_bits:
        scratch = call.reserved_ub(refs[0].dtype.nbytes(_SCRATCH_ELEMENTS) if has_scalar else 4 * _SCRATCH_ELEMENTS)
    return sweep.instruction(*operands_of(sweep, refs, record), bits, banked=True, scratch=scratch)


def _select(run: Execution) -> None:
    *choices, selector = run.srcs
    bits = np.unpackbits(run.read_bytes(selector), bitorder="little")
    otherwise = run.read(choices[1]) if len(choices) > 1 else run.constant(run.dst.dtype)
    values = np.where(bits[lane_numbers(run.lanes) % len(bits)], run.read(choices[0]), otherwise)
    run.spoil_scratch()
    run.write(values)


SELECT = vector_op(
    "select",
    ("dst", "sel_mask", "src0", "src1"),
    encode=_encode_select,
    meaning=_select,
    types=Types(Each(FLOATS, v950=_ON_950), sources=-1),
    traits=frozenset({Trait.OPAQUE}),
)
