"""What all copies share: the paths between memories, and stores that accumulate."""

from typing import NamedTuple

import numpy as np
from attrs import evolve

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import DataType
from ascsim.isa.execution import Execution
from ascsim.isa.op import Encoding
from ascsim.isa.rounding import saturated
from ascsim.program.access import Array, pack
from ascsim.program.instruction import Atomic, Instruction, Kind, Lanes, Operand, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import REPEAT_BYTES

_PATHS = {
    ("GM", "UB"): Pipe.MTE2,
    ("GM", "L1"): Pipe.MTE2,
    ("GM", "L0A"): Pipe.MTE2,
    ("GM", "L0B"): Pipe.MTE2,
    ("UB", "GM"): Pipe.MTE3,
    ("L1", "GM"): Pipe.MTE3,
    ("UB", "UB"): Pipe.V,
    ("L1", "L0A"): Pipe.MTE1,
    ("L1", "L0B"): Pipe.MTE1,
    ("L1", "MXA"): Pipe.MTE1,
    ("L1", "MXB"): Pipe.MTE1,
    ("L1", "BT"): Pipe.MTE1,
    ("L1", "IDX"): Pipe.MTE1,
    ("L1", "FB"): Pipe.FIX,
    ("L0C", "GM"): Pipe.FIX,
    ("L0C", "L1"): Pipe.FIX,
}
# With the pipe, and the core of the block that it leads to unless the call says otherwise.
_BETWEEN_CORES = {("L0C", "UB"): (Pipe.FIX, (1,)), ("UB", "L1"): (Pipe.MTE3, (0,))}
_WITHIN_ONE_CORE = {("UB", "L1"): Pipe.MTE3, ("L1", "UB"): Pipe.MTE1}  # where cube and vector share it
COPY_PIPES = Pipe.MTE2, Pipe.MTE3, Pipe.MTE1, Pipe.V
_ATOMICS = {"add": np.add, "max": np.maximum, "min": np.minimum}


class AtomicMode(NamedTuple):
    how: Atomic
    dtype: DataType | None  # None stands for that of each store's target
    cause: str  # where it was switched on


class GmAccess(NamedTuple):
    """How a copy treats its side in GM, if it has one."""

    bypass: bool = False
    atomic: AtomicMode | None = None


def move(call: Encoding, dst: Operand, src: Operand, gm: GmAccess, params: object = None) -> Instruction | None:
    """The instruction that moves `src` to `dst`, on the pipe that serves their memories."""
    op, path = call.op, (src.buffer.memory, dst.buffer.memory)
    pipe, peers = _PATHS.get(path), tuple[int, ...]()
    if not call.chip.split_cores:
        pipe = _WITHIN_ONE_CORE.get(path, pipe)
    elif call.architecture.cube_reaches_ub and path in _BETWEEN_CORES:
        pipe, peers = _BETWEEN_CORES[path]
    if pipe is None or pipe not in op.pipes:
        call.report("unsupported", f"{op} from {path[0]} to {path[1]} is not a path that ascsim models.")
        return None
    if not src.pattern.nbytes:
        return None
    if dst.dtype is not src.dtype and Trait.CONVERTS not in op.traits:
        _report_two_types(call, dst, src)
    if "GM" in path:
        transfer = Instruction(op, Kind.TRANSFER, pipe, dst, (src,), params, bypass=gm.bypass)
        return _made_atomic(call, transfer, dst, gm.atomic) if gm.atomic else transfer
    return Instruction(
        op, Kind.COMPUTE, pipe, dst, (src,), params, _lanes(src) if pipe == Pipe.V else None, peers=peers
    )


def _stands_in(operand: Operand) -> bool:
    """Bytes and 16-bit integers often stand in for a workspace, or for a type that NumPy lacks."""
    return operand.buffer.memory == "GM" and not operand.dtype.is_float and operand.dtype.bits <= 16


def _made_atomic(call: Encoding, store: Instruction, dst: Operand, mode: AtomicMode) -> Instruction:
    dtype, architecture = mode.dtype or dst.dtype, call.architecture
    types = architecture.atomic_add_types if mode.how == "add" else architecture.atomic_extremum_types
    if dtype.name not in types:
        has = f" on {dtype}, only on {', '.join(types)}" if types else ""
        cure = "Use one of those, or call set_atomic_none first." if types else "Give each core its own bytes."
        call.report("unsupported", f"{mode.cause}, but {call.chip.name} has no atomic {mode.how}{has}. {cure}")
    elif dtype is not dst.dtype and not _stands_in(dst):
        call.report(
            "unsupported",
            f"{mode.cause} for {dtype}, so {call.op} combines the {dst.dtype} of '{dst.buffer.label}' as if it were "
            f"{dtype}. Set the mode for {dst.dtype}, or call set_atomic_none first.",
        )
    if all(length % dtype.sizeof() == 0 for _, length in dst.pattern.runs):
        store = evolve(store, atomic_type=dtype)
    return evolve(store, atomic=mode.how)


def _report_two_types(call: Encoding, dst: Operand, src: Operand) -> None:
    call.report(
        "unsupported",
        f"{call.op} does not convert, but '{src.buffer.label}' is {src.dtype} and '{dst.buffer.label}' is {dst.dtype}. "
        "Give them one type, and use cast or reinterpret_cast in UB.",
        "warning" if _stands_in(src) or _stands_in(dst) else "error",
    )


def _lanes(src: Operand) -> Lanes:
    size = src.dtype.sizeof()
    starts, lengths = src.pattern.merged().intervals()
    return Lanes(len(starts) * ceildiv(int(lengths[0]), REPEAT_BYTES), REPEAT_BYTES // size, src.pattern.nbytes // size)


def store(run: Execution, data: Array) -> None:
    """Write bytes, or in an atomic mode combine them with what is there."""
    if atomic := run.instruction.atomic:
        dtype = (run.instruction.atomic_type or run.dst.dtype).numpy
        old, new = run.read_bytes(run.dst).view(dtype), data.view(dtype)
        run.write_bytes(pack(saturated(_ATOMICS[atomic](old, new), old, new)))
    else:
        run.write_bytes(data)


def copy_bytes(run: Execution) -> None:
    store(run, run.read_bytes(run.srcs[0]))
