"""That each operand lies inside its buffer, and starts where it can."""

from collections.abc import Iterator

import numpy as np

from ascsim.checks.capacity import overflow_code
from ascsim.checks.surplus_lanes import is_unused_surplus
from ascsim.hardware.chip import Chip
from ascsim.isa import op_of
from ascsim.isa.copies import DATA_COPY
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import Buffer, Instruction, Kind, Operand
from ascsim.program.opcode import Trait
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.program.program import Program


def check_bounds(program: Program, chip: Chip) -> Iterator[Finding]:
    for instruction in program.instructions:
        for operand, writes in instruction.accesses:
            if operand.buffer.memory != "GM":
                yield from _on_chip(program, instruction, operand, writes, chip)
    yield from _in_gm(program)


def _in_gm(program: Program) -> Iterator[Finding]:
    """For each instruction on each core, the offset that strays furthest."""
    least, most = np.array([_offsets_inside(program, i) for i in program.instructions], np.int64).reshape(-1, 2).T
    for core, ids in zip(program.cores, program.gm_ids, strict=True):
        excess = np.maximum(least[ids] - core.offsets, core.offsets - most[ids])
        for number in sorted(set(ids[excess > 0].tolist())):
            worst = int(np.argmax(np.where(ids == number, excess, 0)))
            yield _outside_gm(program, program.instructions[number], int(core.offsets[worst]), core.name)


def _offsets_inside(program: Program, instruction: Instruction) -> tuple[int, int]:
    """The least and the greatest at which it stays inside its tensor."""
    gm = instruction.gm
    if gm is None or instruction.has(Trait.FLUSHES_CACHE):
        return -(1 << 61), 1 << 61
    low, high = gm.pattern.extent
    spare = 0 if gm is instruction.dst else _rounding(program, instruction, gm.buffer)
    return -low, gm.buffer.nbytes + spare - high


def _on_chip(
    program: Program, instruction: Instruction, operand: Operand, writes: bool, chip: Chip
) -> Iterator[Finding]:
    buffer, verb = operand.buffer, "writes" if writes else "reads"
    low, high = operand.span
    capacity = chip.capacity(buffer.memory)
    if low < buffer.address or (buffer.is_sized and high > buffer.end):
        if not writes and is_unused_surplus(program, instruction, operand):
            return
        side = f"{high - buffer.end:,} bytes past the end" if high > buffer.end else "before the start"
        is_spare = high <= capacity and _runs_into_spare_l0(program, operand)
        cure = "No other tensor is there. Declare whole fractals." if is_spare else _cure(instruction, operand)
        yield finding_at(
            [instruction.site, buffer.site],
            "out-of-bounds",
            f"{instruction.op} {verb} {side} of '{buffer.label}' in {buffer.memory}: "
            f"it spans {high - low:,} bytes from "
            f"offset {low - buffer.address:,}, and the buffer has {buffer.nbytes:,}. {cure}",
            "warning" if is_spare else "error",
        )
    elif high > capacity and not buffer.is_sized:
        message = (
            f"{instruction.op} {verb} {high - capacity:,} bytes past the end of {buffer.memory}. Move '{buffer.label}'."
        )
        yield finding_at([instruction.site], overflow_code(buffer.memory), message)


def _runs_into_spare_l0(program: Program, operand: Operand) -> bool:
    """The length of a tensor at a fixed address never reaches the chip, and kernels often leave out the padding."""
    own, (low, high) = operand.buffer, operand.span
    if own.kind != "static" or not own.memory.startswith("L0") or low < own.address:
        return False
    others = {buffer for core in program.cores for buffer in core.buffers if buffer.memory == own.memory} - {own}
    return not any(other.address < high and own.end < max(other.end, other.address + 1) for other in others)


def _cure(instruction: Instruction, operand: Operand) -> str:
    if operand is instruction.scratch:
        return (
            f"It keeps each repeat's result in its scratch, so give shared_tmp_buffer {operand.pattern.nbytes:,} bytes."
        )
    if instruction.note:
        return f"Note that {instruction.note}"
    if instruction.has(Trait.PADS_BURSTS) and operand.pattern.loops[0][0] > 1:
        return (
            "A padded copy starts every burst on a 32-byte block, so size the buffer for that pitch, or use one burst."
        )
    return "Check the count, the strides and the buffer's length, which init_buffer takes in bytes."


def _rounding(program: Program, instruction: Instruction, tensor: Buffer) -> int:
    """The bytes past its end that operators count on, as the vendor allows.

    The runtime allocates whole blocks and one more, which has room for a copy of whole blocks that starts anywhere.
    """
    if not program.is_from_acl:
        return 0
    return BLOCK_BYTES - 1 if op_of(instruction) is DATA_COPY else -tensor.nbytes % BLOCK_BYTES


def _outside_gm(program: Program, instruction: Instruction, offset: int, core: str) -> Finding:
    gm = instruction.gm
    assert gm is not None
    verb = "writes" if gm is instruction.dst else "reads"
    before, past = -offset - gm.pattern.extent[0], offset + gm.pattern.extent[1] - gm.buffer.nbytes
    side = "before the start" if before > 0 else "past the end"
    is_rounding = before <= 0 and past <= _rounding(program, instruction, gm.buffer)
    cure = (
        "The runtime adds at least 32 bytes to an allocation, so it harms only a tensor that is part of a larger one."
    )
    return finding_at(
        [instruction.site],
        "out-of-bounds",
        f"{instruction.op} on {core} {verb} up to {max(before, past):,} bytes {side} of '{gm.buffer.name}' in GM: "
        f"{gm.pattern.nbytes:,} bytes at offset {offset:,}, in a tensor of {gm.buffer.nbytes:,}. "
        + (cure if is_rounding else "Check the index, and shorten the last tile."),
        "warning" if is_rounding else "error",
    )


def check_alignment(program: Program) -> Iterator[Finding]:
    for instruction in program.instructions:
        if instruction.kind == Kind.SCALAR:
            continue
        for operand, writes in instruction.accesses:
            needed = op_of(instruction).alignment(instruction, operand, writes)
            if operand.address % needed:
                yield finding_at(
                    [instruction.site],
                    "misaligned",
                    f"{instruction.op} {'writes' if writes else 'reads'} '{operand.buffer.label}' at "
                    f"{operand.buffer.memory} address {operand.address:,}, which is {operand.address % needed} bytes "
                    f"past a multiple of {needed}. Pad rows and offsets to {needed} bytes.",
                )
