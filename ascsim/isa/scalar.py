"""Instructions that the scalar pipe carries out as it issues them."""

from functools import partial
from typing import Any, NamedTuple

from ascsim.hardware.chip import Chip
from ascsim.isa.costs import Scalar
from ascsim.isa.execution import Execution
from ascsim.isa.op import Encoding, Op, Ref, no_values
from ascsim.program.instruction import Instruction, Kind, Operand, Pipe
from ascsim.program.opcode import Trait

_scalar_op = partial(Op, pipes=(Pipe.S,))


def _element(call: Encoding, ref: Ref) -> Operand | None:
    if ref.memory in ("GM", "UB"):
        return ref.elements(1)
    call.report("unsupported", f"{call.op} works on UB and GM only, but '{ref.buffer.label}' is in {ref.memory}.")
    return None


def _encode_read(call: Encoding, src: Ref) -> Instruction | None:
    element = _element(call, src)
    return element and Instruction(call.op, Kind.SCALAR, Pipe.S, srcs=(element,))


def _encode_write(call: Encoding, dst: Ref) -> Instruction | None:
    element = _element(call, dst)
    return element and Instruction(call.op, Kind.SCALAR, Pipe.S, element)


def _read(run: Execution) -> Any:
    return run.read(run.srcs[0]).item()


def _write(run: Execution) -> None:
    run.write(run.constant(run.dst.dtype))


def _access_cycles(instruction: Instruction, chip: Chip) -> float:
    return chip.scalar_gm_cycles if instruction.gm else chip.scalar_ub_cycles


GET_VALUE = _scalar_op(
    "get_value",
    operands=("src",),
    encode=_encode_read,
    meaning=_read,
    cost=Scalar(_access_cycles),
    traits=frozenset({Trait.DONE_AT_ISSUE}),
)
SET_VALUE = _scalar_op(
    "set_value", operands=("dst", "scalar"), encode=_encode_write, meaning=_write, cost=Scalar(_access_cycles)
)


def _encode_flush(call: Encoding, line: Ref | None) -> Instruction:
    return Instruction(call.op, Kind.SCALAR, Pipe.S, srcs=(line.elements(0),) if line else ())


DATA_CACHE_CLEAN_AND_INVALID = _scalar_op(
    "data_cache_clean_and_invalid",
    operands=(),
    encode=_encode_flush,
    meaning=no_values,
    cost=Scalar(lambda _, chip: chip.scalar_gm_cycles),
    traits=frozenset({Trait.FLUSHES_CACHE}),
)


class Effort(NamedTuple):
    operations: int


def _encode_effort(call: Encoding, operations: int = 1) -> Instruction:
    return Instruction(call.op, Kind.SCALAR, Pipe.S, params=Effort(int(operations)))


_bookkeeping = partial(_scalar_op, operands=(), encode=_encode_effort, meaning=no_values, params=Effort)
_SIMPLE = Scalar(lambda instruction, chip: chip.scalar_op_cycles * instruction.params.operations)

SCALAR_OPS = _bookkeeping("scalar_ops", cost=_SIMPLE)
TPIPE = _bookkeeping(
    "tpipe", cost=Scalar(lambda _, chip: chip.scalar_start_cycles), traits=frozenset({Trait.STARTS_FRAMEWORK})
)
INIT_BUFFER = _bookkeeping("init_buffer", cost=Scalar(lambda _, chip: chip.scalar_setup_cycles))
