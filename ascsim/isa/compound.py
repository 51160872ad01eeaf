"""Lane-wise instructions that chain arithmetic with a Relu, a cast, or both."""

from collections.abc import Callable
from functools import partial

import numpy as np
from attrs import evolve

from ascsim.base.dtypes import float16
from ascsim.hardware.estimates import estimates
from ascsim.isa.architecture import RESERVED_UB_BYTES
from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import BINARY, Record, Refs, encode, lanewise, multiply_add, vector_op
from ascsim.isa.op import Encoding, Op
from ascsim.isa.rounding import convert
from ascsim.isa.types import COUNTED_LONGS, FLOATS, arithmetic
from ascsim.program.access import Array
from ascsim.program.instruction import Instruction


def _relu(values: Array) -> Array:
    return np.asarray(np.maximum(values, np.zeros(1, values.dtype)))


_RECTIFIED = arithmetic(f"int16 {FLOATS}", v950=f"int16 {FLOATS} {COUNTED_LONGS}")
ADD_RELU = lanewise("add_relu", BINARY, lambda a, b: _relu(a + b), _RECTIFIED, cost=Vector("add"))
SUB_RELU = lanewise("sub_relu", BINARY, lambda a, b: _relu(a - b), _RECTIFIED, cost=Vector("sub"))
FUSED_MUL_ADD_RELU = lanewise(
    "fused_mul_add_relu",
    BINARY,
    lambda a, b, dst: _relu(multiply_add(a, dst, b)),
    arithmetic(FLOATS, v950=f"{FLOATS} {COUNTED_LONGS}"),
    reads_dst=True,
    cost=Vector("fused_mul_add"),
)


def _then_cast(function: Callable[[Array, Array], Array], run: Execution) -> None:
    """Integers are widened first, so that the result saturates and does not wrap round."""
    a, b = (values.astype(np.int64) if values.dtype.kind == "i" else values for values in map(run.read, run.srcs))
    run.write(convert(function(a, b), run.dst.dtype))


def _casting(name: str, rate: str, function: Callable[[Array, Array], Array], pairs: str) -> Op:
    types = arithmetic(pairs, v950=f"{pairs} int64>fp32 int64>int32")
    return vector_op(name, BINARY, meaning=partial(_then_cast, function), cost=Vector(rate), types=types, is_plain=True)


_NARROWING = "fp16>int8 int16>int8 fp32>fp16"
ADD_RELU_CAST = _casting("add_relu_cast", "add", lambda a, b: _relu(a + b), _NARROWING)
SUB_RELU_CAST = _casting("sub_relu_cast", "sub", lambda a, b: _relu(a - b), _NARROWING)
MUL_CAST = _casting("mul_cast", "mul", np.multiply, "fp16>int8 fp16>uint8")


def _encode_add_deq_relu(call: Encoding, refs: Refs, extent: Extent, record: Record) -> Instruction | None:
    instruction = encode(call, refs, extent, record)
    if instruction is None or instruction.lanes is None or call.architecture.has_register_routines:
        return instruction
    lanes = instruction.lanes
    scratch = call.reserved_ub(min(4 * (lanes.active if lanes.counted else 64 * lanes.repeats), RESERVED_UB_BYTES))
    repeats = lanes.repeats * estimates("instructions")["add_deq_relu_repeats"]
    return evolve(instruction, lanes=lanes._replace(repeats=repeats), scratch=scratch)


def _add_deq_relu(run: Execution) -> None:
    sums = (run.read(run.srcs[0]) + run.read(run.srcs[1])).astype(np.float32)
    run.spoil_scratch()
    run.write(_relu(convert(sums * run.constant(float16).astype(np.float32), run.dst.dtype)))


ADD_DEQ_RELU = vector_op(
    "add_deq_relu",
    BINARY,
    encode=_encode_add_deq_relu,
    meaning=_add_deq_relu,
    cost=Vector("add"),
    types=arithmetic("int32>fp16"),
    is_plain=True,
)
