"""Vector instructions that work lane by lane. Each rounds to its own type, as the chip does.

Their encoders take the tensors in the order of the call, an Extent, and the fields of a repeat record: every
operand's block stride, then every operand's repeat stride.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve

from ascsim.base.errors import KernelError
from ascsim.isa.architecture import Each
from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent, Sweep, stride_fields
from ascsim.isa.op import Encoding, Op, Overlap, Ref
from ascsim.isa.rounding import saturated
from ascsim.isa.types import (
    BYTES,
    COUNTED_BYTES,
    COUNTED_LONGS,
    FLOATS,
    LONGS,
    MX,
    NOTHING,
    NUMBERS,
    WORDS,
    TypeRule,
    Types,
    arithmetic,
)
from ascsim.program.access import Array
from ascsim.program.instruction import Instruction, Operand, Pipe
from ascsim.program.pattern import REPEAT_BYTES

UNARY, BINARY, WITH_SCALAR = ("dst", "src"), ("dst", "src0", "src1"), ("dst", "src", "scalar")

Refs = tuple[Ref, ...]
Record = tuple[int, ...] | None


def operands_of(sweep: Sweep, refs: Refs, record: Record) -> list[Operand]:
    """A tensor in the place of the scalar gives its first element."""
    if sweep.call.op.operands[len(refs) - 1 :] == ("scalar",):
        return [*operands_of(sweep, refs[:-1], record), refs[-1].elements(1)]
    half = len(record or ()) // 2
    if record and half < len(refs):
        raise KernelError(f"{sweep.call.op} has two sources, so it takes BinaryRepeatParams")
    dst, *srcs = [(ref, (record[i], record[half + i]) if record else None) for i, ref in enumerate(refs)]
    return [sweep.target(*dst), *(sweep.operand(*src) for src in srcs)]


def sweep_of(call: Encoding, extent: Extent, refs: Refs) -> Sweep:
    return Sweep.of(call, extent, *(ref.dtype for ref in refs))


def encode(call: Encoding, refs: Refs, extent: Extent, record: Record, params: object = None) -> Instruction | None:
    sweep = sweep_of(call, extent, refs)
    return sweep.instruction(*operands_of(sweep, refs, record), params=params, banked=True)


def _encode_reading_dst(call: Encoding, refs: Refs, extent: Extent, record: Record) -> Instruction | None:
    instruction = encode(call, refs, extent, record)
    if instruction is None or instruction.dst is None:
        return None
    return evolve(instruction, srcs=(*instruction.srcs, instruction.dst))


def apply(function: Callable[..., Array], takes_scalar: bool, run: Execution) -> None:
    tensors, extra = list(run.srcs), []
    if takes_scalar:
        is_element = len(tensors) > 1 and tensors[-1] is not run.dst
        extra = [run.read(tensors.pop()).copy() if is_element else run.constant(tensors[0].dtype)]

    def compute(dst: Operand, srcs: list[Operand]) -> None:
        values = [*map(run.read, srcs), *extra]
        run.write(saturated(function(*values).astype(dst.dtype.numpy, copy=False), *values), dst)

    if not any(_stands_still(o) and o.address == run.dst.address for o in (run.dst, *tensors)):
        compute(run.dst, tensors)
        return
    # The repeats share bytes with the target, which is how a sum is accumulated: each must see the one before.
    for repeat in range(run.lanes.repeats):
        compute(_one_repeat(run.dst, repeat), [_one_repeat(src, repeat) for src in tensors])


def _stands_still(operand: Operand) -> bool:
    return any(stride == 0 for _, stride in operand.pattern.loops)


def _one_repeat(operand: Operand, repeat: int) -> Operand:
    runs, loops, limit = operand.pattern
    per_repeat = sum(length for _, length in runs) if loops else REPEAT_BYTES
    if not loops:
        runs, loops, limit = ((0, per_repeat),), ((0, per_repeat),), operand.pattern.nbytes
    left = None if limit is None else min(per_repeat, limit - repeat * per_repeat)
    pattern = operand.pattern._replace(runs=runs, loops=(), limit=left)
    return operand._replace(address=operand.address + repeat * loops[0][1], pattern=pattern)


def vector_op(name: str, operands: tuple[str, ...], **rest: Any) -> Op:
    """Unless `rest` says otherwise, it has a rate of its own under its name, and the usual fields and overlap."""
    fields = stride_fields(8 if "src1" in operands else 16, 8)
    usual: dict[str, Any] = {"cost": Vector(name), "fields": fields, "encode": encode, "overlap": Overlap.EXACT}
    return Op(name, pipes=(Pipe.V,), operands=operands, **usual | rest)


_ANY_NUMBER = arithmetic(NUMBERS, v950=f"{COUNTED_BYTES} {WORDS} {COUNTED_LONGS}")


def lanewise(
    name: str,
    operands: tuple[str, ...],
    function: Callable[..., Array],
    types: TypeRule = _ANY_NUMBER,
    *,
    reads_dst: bool = False,
    **rest: Any,
) -> Op:
    """`function` gets the sources as arrays, then the old target if it `reads_dst`, then any scalar."""
    usual = {"is_plain": True} | ({"encode": _encode_reading_dst} if reads_dst else {})
    return vector_op(
        name, operands, meaning=partial(apply, function, "scalar" in operands), types=types, **usual | rest
    )


def _exact(values: Array) -> Array:
    return values.astype(np.float64)


def _divide(a: Array, b: Array) -> Array:
    return np.asarray((a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b)  # toward zero


def multiply_add(a: Array, b: Array, addend: Array) -> Array:
    return np.asarray(a * b + addend if a.dtype.kind in "iu" else _exact(a) * _exact(b) + _exact(addend))


def _slow(name: str, operands: tuple[str, ...], function: Callable[..., Array], types: TypeRule) -> Op:
    return lanewise(name, operands, function, types, cost=Vector(name, long_latency=True))


def _floats(more_on_950: str = NOTHING, a2: str = FLOATS) -> Types:
    return arithmetic(a2, v950=f"{a2} {more_on_950}")


_WIDENING = f"{FLOATS} fp16>fp32"
_ANY_SIGNED = arithmetic(NUMBERS, v950=f"{COUNTED_BYTES} {NUMBERS} bf16 {COUNTED_LONGS}")
_accumulating = partial(lanewise, operands=BINARY, overlap=Overlap.ACCUMULATING)

ADD = _accumulating("add", function=np.add)
SUB = _accumulating("sub", function=np.subtract)
MUL = _accumulating("mul", function=np.multiply, types=arithmetic(NUMBERS, v950=f"{WORDS} {COUNTED_LONGS}"))
MAX = _accumulating("max", function=np.maximum)
MIN = _accumulating("min", function=np.minimum)
DIV = _slow("div", BINARY, _divide, _floats(f"int16 uint16 int32 uint32 {COUNTED_LONGS}"))
MUL_ADD_DST = lanewise("mul_add_dst", BINARY, multiply_add, _floats(COUNTED_LONGS, _WIDENING), reads_dst=True)
FUSED_MUL_ADD = lanewise(
    "fused_mul_add",
    BINARY,
    lambda a, b, dst: multiply_add(a, dst, b),
    _floats(f"bf16 {COUNTED_LONGS}"),
    reads_dst=True,
)

ADDS = lanewise("adds", WITH_SCALAR, np.add, _ANY_SIGNED)
MULS = lanewise("muls", WITH_SCALAR, np.multiply, arithmetic(NUMBERS, v950=f"{NUMBERS} bf16 {COUNTED_LONGS}"))
MAXS = lanewise("maxs", WITH_SCALAR, np.maximum, _ANY_SIGNED)
MINS = lanewise("mins", WITH_SCALAR, np.minimum, _ANY_SIGNED)
AXPY = lanewise(
    "axpy",
    WITH_SCALAR,
    lambda a, dst, s: multiply_add(a, s, dst),
    _floats(f"bf16 {COUNTED_LONGS}", _WIDENING),
    reads_dst=True,
)
LEAKY_RELU = lanewise("leaky_relu", WITH_SCALAR, lambda a, s: np.where(a > 0, a, a * s), _floats())

EXP = _slow("exp", UNARY, np.exp, _floats())
LN = _slow("ln", UNARY, np.log, _floats())
SQRT = _slow("sqrt", UNARY, np.sqrt, _floats())
RSQRT = lanewise("rsqrt", UNARY, lambda a: 1 / np.sqrt(_exact(a)), _floats())
RECIPROCAL = lanewise("reciprocal", UNARY, lambda a: 1 / _exact(a), _floats(COUNTED_LONGS))
ABS = lanewise("abs", UNARY, np.abs, _floats("int8* int16 int32 int64*"))
RELU = lanewise("relu", UNARY, lambda a: np.maximum(a, np.zeros(1, a.dtype)), _floats("int64*", f"int32 {FLOATS}"))


def _duplicate(run: Execution) -> None:
    value = run.read(run.srcs[0]) if run.srcs else run.constant(run.dst.dtype)
    run.write(value.repeat(run.lanes.active))


DUPLICATE = vector_op(
    "duplicate",
    ("dst", "scalar"),
    meaning=_duplicate,
    types=Types(Each(WORDS, v950=f"{COUNTED_BYTES} {WORDS} {COUNTED_LONGS} bool* mxfp8* mxfp4* mxscale*")),
)


def _encode_copy(call: Encoding, refs: Refs, extent: Extent, record: Record, rows: int | None) -> Instruction | None:
    """Unlike the others, in counter mode it still repeats: `rows` times, each over the whole count."""
    if rows is None:
        return encode(call, refs, extent, record)
    row = sweep_of(call, extent._replace(counter_mode=None), refs[:1])
    sweep = Sweep(call, row.width, ((0, row.active),), call.field("the number of repeats", rows), None)
    instruction = sweep.instruction(*operands_of(sweep, refs, record))
    if instruction is None or instruction.lanes is None:
        return None
    return evolve(instruction, lanes=instruction.lanes._replace(repeats=sweep.repeats * row.repeats))


COPY = vector_op(
    "copy",
    UNARY,
    encode=_encode_copy,
    meaning=lambda run: run.write_bytes(run.read_bytes(run.srcs[0]).copy()),
    fields=stride_fields(16, 12),
    types=Types(Each(WORDS, v310p=NOTHING, v950=f"{BYTES} {WORDS} {LONGS} {MX}"), "Use data_copy, or adds with 0."),
)
