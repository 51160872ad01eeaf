"""Fill, once called InitConstValue, which sets blocks of L1, L0A or L0B to a constant."""

from typing import NamedTuple

import numpy as np

from ascsim.hardware.chip import Chip
from ascsim.hardware.fractals import FRACTAL_BYTES
from ascsim.isa.architecture import Each, architecture_of
from ascsim.isa.costs import Move
from ascsim.isa.execution import Execution
from ascsim.isa.op import Encoding, Op, Ref, bits
from ascsim.isa.types import WORDS
from ascsim.program.instruction import Instruction, Kind, Pipe
from ascsim.program.pattern import BLOCK_BYTES, contiguous, strided

_MEMORIES = Each("L1 L0A L0B", v950="L1")
_TYPES = Each(WORDS, v310p="int16 uint16 fp16")


class FillFields(NamedTuple):
    """A block is 32 bytes in L1, and a fractal in L0."""

    repeats: int
    blocks: int
    dst_gap: int
    value_bits: int  # of one element


class Constant(NamedTuple):
    bits: int


def _encode(call: Encoding, dst: Ref, given: FillFields) -> Instruction | None:
    if dst.memory not in ("L1", "L0A", "L0B"):
        call.report("unsupported", f"fill works on L1, L0A and L0B, not on {dst.memory}. In UB, use duplicate.")
        return None
    pipe, unit = (Pipe.MTE2, BLOCK_BYTES) if dst.memory == "L1" else (Pipe.MTE1, FRACTAL_BYTES)
    length, gap = call.field("block_num", given.blocks) * unit, call.field("dst_gap", given.dst_gap) * unit
    target = strided(length, (call.field("repeat_times", given.repeats), length + gap))
    if call.architecture.fills_in_one_run:
        target = contiguous(call.field("repeat_times", given.repeats) * FRACTAL_BYTES)
        call.notes.append(f"on {call.chip.name}, fill writes repeat_times fractals, and reads no block_num or dst_gap.")
    if not target.nbytes:
        return None
    return Instruction(call.op, Kind.COMPUTE, pipe, dst.shaped(target), params=Constant(given.value_bits))


def _fill(run: Execution) -> None:
    size = run.dst.dtype.sizeof()
    element = np.frombuffer((run.params.bits % (1 << 8 * size)).to_bytes(size, "little"), np.uint8)
    run.write_bytes(np.tile(element, run.dst.pattern.nbytes // size))


def _types(instruction: Instruction, chip: Chip) -> str | None:
    assert instruction.dst is not None
    dtype, memory = instruction.dst.dtype, instruction.dst.buffer.memory
    if memory not in _MEMORIES[architecture_of(chip)].split():
        return f"{chip.name} cannot fill {memory}. Fill L1, and load from there."
    if dtype.name not in (listed := _TYPES[architecture_of(chip)].split()):
        return f"{chip.name} has no fill on {dtype}, only on {', '.join(listed)}. Use reinterpret_cast."
    return None


FILL = Op(
    "fill",
    pipes=(Pipe.MTE2, Pipe.MTE1),
    operands=("dst",),
    encode=_encode,
    meaning=_fill,
    cost=Move(),
    params=Constant,
    types=_types,
    fields={"repeat_times": Each(bits(15), v310p=bits(8)), "block_num": bits(15), "dst_gap": bits(15)},
)
