"""Vector instructions that work lane by lane. Each rounds to its own type, as the chip does.

Their encoders take the tensors in the order of the call, an Extent, and the fields of a repeat record: every
operand's block stride, then every operand's repeat stride.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from ascsim.base.errors import KernelError
from ascsim.hardware.chip import Chip
from ascsim.isa.costs import Vector
from ascsim.isa.enums import CMPMODE, RoundMode, SelMode
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent, Sweep, lane_numbers
from ascsim.isa.legality import FLOATS, NUMBERS, WIDENING, TypeRule, any_type
from ascsim.isa.op import Encoding, Op, Ref
from ascsim.isa.rounding import convert
from ascsim.program.access import Array
from ascsim.program.instruction import Instruction, Operand, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import REPEAT_BYTES

UNARY, BINARY, WITH_SCALAR = ("dst", "src"), ("dst", "src0", "src1"), ("dst", "src", "scalar")

Refs = tuple[Ref, ...]
Record = tuple[int, ...] | None


def _operands(sweep: Sweep, refs: Refs, record: Record, field_bits: tuple[int, int] | None = None) -> list[Operand]:
    half = len(record or ()) // 2
    if record and half < len(refs):
        raise KernelError(f"{sweep.call.op} has two sources, so it takes BinaryRepeatParams")
    field_bits = field_bits or ((8, 8) if len(refs) > 2 else (16, 8))
    return [
        sweep.operand(ref, (record[i], record[half + i]) if record else None, field_bits) for i, ref in enumerate(refs)
    ]


def _sweep(call: Encoding, extent: Extent, refs: Refs) -> Sweep:
    return Sweep.of(call, extent, *(ref.dtype for ref in refs))


def _encode(call: Encoding, refs: Refs, extent: Extent, record: Record, params: object = None) -> Instruction | None:
    sweep = _sweep(call, extent, refs)
    return sweep.instruction(*_operands(sweep, refs, record), params=params, banked=True)


def _encode_reading_dst(call: Encoding, refs: Refs, extent: Extent, record: Record) -> Instruction | None:
    instruction = _encode(call, refs, extent, record)
    if instruction is None or instruction.dst is None:
        return None
    return evolve(instruction, srcs=(*instruction.srcs, instruction.dst))


def _apply(function: Callable[..., Array], takes_scalar: bool, run: Execution) -> None:
    extra = [run.constant(run.srcs[0].dtype)] if takes_scalar else []
    loops = run.dst.pattern.loops
    if not (loops and loops[0][1] == 0):
        run.write(function(*map(run.read, run.srcs), *extra))
        return
    # Every repeat has the same target, which is how a sum is accumulated: each must see the one before.
    for repeat in range(loops[0][0]):
        values = function(*(run.read(_one_repeat(src, repeat)) for src in run.srcs), *extra)
        run.write(values, _one_repeat(run.dst, repeat))


def _one_repeat(operand: Operand, repeat: int) -> Operand:
    runs, loops, limit = operand.pattern
    per_repeat = sum(length for _, length in runs) if loops else REPEAT_BYTES
    if not loops:
        runs, loops, limit = ((0, per_repeat),), ((0, per_repeat),), operand.pattern.nbytes
    left = None if limit is None else min(per_repeat, limit - repeat * per_repeat)
    pattern = operand.pattern._replace(runs=runs, loops=(), limit=left)
    return operand._replace(address=operand.address + repeat * loops[0][1], pattern=pattern)


def lanewise(
    name: str,
    operands: tuple[str, ...],
    function: Callable[..., Array],
    types: TypeRule = NUMBERS,
    *,
    cost: Vector | None = None,
    reads_dst: bool = False,
) -> Op:
    """`function` gets the sources as arrays, then the old target if it `reads_dst`, then any scalar.

    Without a `cost`, it has a rate of its own, under its name.
    """
    return Op(
        name,
        pipes=(Pipe.V,),
        operands=operands,
        encode=_encode_reading_dst if reads_dst else _encode,
        meaning=partial(_apply, function, "scalar" in operands),
        cost=cost or Vector(name),
        types=types,
    )


def _exact(values: Array) -> Array:
    return values.astype(np.float64)


def _on_bits(function: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    return lambda a, b: function(a.view(np.uint8), b.view(np.uint8)).view(a.dtype)


def _divide(a: Array, b: Array) -> Array:
    return np.asarray(np.trunc(a / b) if a.dtype.kind in "iu" else a / b)


def _multiply_add(a: Array, b: Array, addend: Array) -> Array:
    return np.asarray(_exact(a) * _exact(b) + _exact(addend))


ADD = lanewise("add", BINARY, np.add)
SUB = lanewise("sub", BINARY, np.subtract)
MUL = lanewise("mul", BINARY, np.multiply)
DIV = lanewise("div", BINARY, _divide, FLOATS, cost=Vector("div", long_latency=True))
MAX = lanewise("max", BINARY, np.maximum)
MIN = lanewise("min", BINARY, np.minimum)
MUL_ADD_DST = lanewise("mul_add_dst", BINARY, _multiply_add, WIDENING, reads_dst=True)
FUSED_MUL_ADD = lanewise("fused_mul_add", BINARY, lambda a, b, dst: _multiply_add(a, dst, b), FLOATS, reads_dst=True)
BITWISE_AND = lanewise("bitwise_and", BINARY, _on_bits(np.bitwise_and), any_type)
BITWISE_OR = lanewise("bitwise_or", BINARY, _on_bits(np.bitwise_or), any_type)

ADDS = lanewise("adds", WITH_SCALAR, np.add)
MULS = lanewise("muls", WITH_SCALAR, np.multiply)
MAXS = lanewise("maxs", WITH_SCALAR, np.maximum)
MINS = lanewise("mins", WITH_SCALAR, np.minimum)
AXPY = lanewise("axpy", WITH_SCALAR, lambda a, dst, s: _multiply_add(a, s, dst), WIDENING, reads_dst=True)
LEAKY_RELU = lanewise("leaky_relu", WITH_SCALAR, lambda a, s: np.where(a > 0, a, a * s), FLOATS)

EXP = lanewise("exp", UNARY, np.exp, FLOATS, cost=Vector("exp", long_latency=True))
LN = lanewise("ln", UNARY, np.log, FLOATS, cost=Vector("ln", long_latency=True))
SQRT = lanewise("sqrt", UNARY, np.sqrt, FLOATS, cost=Vector("sqrt", long_latency=True))
RSQRT = lanewise("rsqrt", UNARY, lambda a: 1 / np.sqrt(_exact(a)), FLOATS)
RECIPROCAL = lanewise("reciprocal", UNARY, lambda a: 1 / _exact(a), FLOATS)
ABS = lanewise("abs", UNARY, np.abs)
RELU = lanewise("relu", UNARY, lambda a: np.maximum(a, np.zeros(1, a.dtype)))


def _vector_op(name: str, operands: tuple[str, ...], **rest: Any) -> Op:
    return Op(name, pipes=(Pipe.V,), operands=operands, cost=Vector(name), **rest)


def _duplicate(run: Execution) -> None:
    run.write(run.constant(run.dst.dtype).repeat(run.lanes.active))


DUPLICATE = _vector_op("duplicate", ("dst", "scalar"), encode=_encode, meaning=_duplicate)

_COPY_FIELD_BITS = 16, 12


def _encode_copy(call: Encoding, refs: Refs, extent: Extent, record: Record, rows: int | None) -> Instruction | None:
    """Unlike the others, in counter mode it still repeats: `rows` times, each over the whole count."""
    if rows is None:
        sweep = _sweep(call, extent, refs)
        return sweep.instruction(*_operands(sweep, refs, record, _COPY_FIELD_BITS), banked=True)
    row = _sweep(call, extent, refs[:1])
    sweep = Sweep(call, row.width, ((0, row.active),), call.field("the number of repeats", rows, 8), None)
    instruction = sweep.instruction(*_operands(sweep, refs, record, _COPY_FIELD_BITS))
    if instruction is None or instruction.lanes is None:
        return None
    return evolve(instruction, lanes=instruction.lanes._replace(repeats=sweep.repeats * row.repeats))


COPY = _vector_op("copy", UNARY, encode=_encode_copy, meaning=partial(_apply, lambda a: a, False))


class Rounding(NamedTuple):
    mode: RoundMode


_TWO_WAY_CASTS = {
    "fp32": ("fp32", "fp16", "bf16", "int16", "int32", "int64"),
    "fp16": ("int8", "uint8", "int16", "int32"),
    "int32": ("int64",),
}
_CASTS = {("bf16", "int32"), ("int32", "int16")} | {
    pair for a, others in _TWO_WAY_CASTS.items() for b in others for pair in ((a, b), (b, a))
}


def _cast_types(instruction: Instruction, chip: Chip) -> str | None:
    assert instruction.dst is not None
    source, target = instruction.srcs[0].dtype.name, instruction.dst.dtype.name
    if lacking := [name for name in (source, target) if name not in chip.cast_types]:
        return f"{chip.name} has no casts for {lacking[0]}."
    if chip.direct_casts:
        return None
    if (source, target) not in _CASTS:
        via = "fp16" if "int8" in source + target else "fp32"
        return f"{chip.name} cannot cast {source} to {target} in one step. Go through {via}."
    if (source, target, instruction.params.mode) == ("fp32", "bf16", RoundMode.CAST_NONE):
        return "a cast from fp32 to bf16 needs a rounding mode. Use RoundMode.CAST_RINT."
    return None


def _cast(run: Execution) -> None:
    run.write(convert(run.read(run.srcs[0]), run.dst.dtype, run.params.mode))


CAST = _vector_op("cast", UNARY, encode=_encode, meaning=_cast, params=Rounding, types=_cast_types)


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
    sweep = _sweep(call, extent, refs[1:])
    _, *srcs = _operands(sweep, refs, record)
    return sweep.instruction(sweep.bit_mask(refs[0], sweep.repeats), *srcs, params=params)


def _compare(run: Execution) -> None:
    first = run.srcs[0]
    second = run.read(run.srcs[1]) if len(run.srcs) > 1 else run.constant(first.dtype)
    bits = np.unpackbits(run.read_bytes(run.dst), bitorder="little")
    bits[lane_numbers(run.lanes)] = _COMPARISONS[run.params.mode](run.read(first), second)
    run.write_bytes(np.packbits(bits, bitorder="little"))


_comparison = partial(
    _vector_op,
    encode=_encode_comparison,
    meaning=_compare,
    params=Comparison,
    types=NUMBERS,
    traits=frozenset({Trait.WRITES_BITS}),
)
COMPARE = _comparison("compare", BINARY)
COMPARE_SCALAR = _comparison("compare_scalar", WITH_SCALAR)


def _encode_select(
    call: Encoding, refs: Refs, extent: Extent, record: Record, selector: Ref, mode: SelMode
) -> Instruction | None:
    sweep = _sweep(call, extent, refs)
    bits = sweep.bit_mask(selector, 1 if mode == SelMode.VSEL_CMPMASK_SPR else sweep.repeats)
    return sweep.instruction(*_operands(sweep, refs, record), bits, banked=True)


def _select(run: Execution) -> None:
    *choices, selector = run.srcs
    bits = np.unpackbits(run.read_bytes(selector), bitorder="little")
    otherwise = run.read(choices[1]) if len(choices) > 1 else run.constant(run.dst.dtype)
    run.write(np.where(bits[lane_numbers(run.lanes) % len(bits)], run.read(choices[0]), otherwise))


SELECT = _vector_op(
    "select",
    ("dst", "sel_mask", "src0", "src1"),
    encode=_encode_select,
    meaning=_select,
    traits=frozenset({Trait.OPAQUE}),
)
