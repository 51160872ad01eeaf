"""Some routines take the top of UB as scratch, whatever the kernel keeps there."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ascsim.isa.architecture import RESERVED_UB
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import Buffer, Instruction, Operand
from ascsim.program.program import CoreProgram, Program


class _Use(NamedTuple):
    """Of one instruction on one core."""

    instruction: Instruction
    first_row: int
    last_row: int


_Accesses = list[tuple[_Use, Operand]]


def _taken(instruction: Instruction) -> Operand | None:
    """What it overwrites there."""
    if instruction.scratch and instruction.scratch.buffer.kind == "library":
        return instruction.scratch
    return instruction.dst if instruction.dst and instruction.dst.buffer.name == RESERVED_UB else None


def check_reserved_ub(program: Program) -> Iterator[Finding]:
    takes = program.column(_taken, bool)
    for index in program.distinct_cores() if takes.any() else ():
        core = program.cores[index]
        numbers, firsts = np.unique(core.ids, return_index=True)
        lasts = len(core.ids) - 1 - np.unique(core.ids[::-1], return_index=True)[1]
        uses = [
            _Use(program.instructions[n], first, last) for n, first, last in zip(numbers, firsts, lasts, strict=True)
        ]
        own = [(use, operand) for use in uses for operand, _ in use.instruction.accesses if _is_own(operand.buffer)]
        within = cache(partial(_within, own))  # thousands of instructions may take the same few bytes
        for place in np.flatnonzero(takes[numbers]):
            scratch = _taken(uses[place].instruction)
            assert scratch is not None
            yield from _in_the_way(uses[place], scratch, own, within(scratch.buffer), core)


def _within(own: _Accesses, reserved: Buffer) -> _Accesses:
    return [(use, operand) for use, operand in own if operand.meets(reserved.address, reserved.end)]


def _in_the_way(
    taker: _Use, scratch: Operand, own: _Accesses, within: _Accesses, core: CoreProgram
) -> Iterator[Finding]:
    reserved = scratch.buffer
    hits = [(use, operand) for use, operand in within if operand.meets(*scratch.span)]
    is_hit = _is_in_use([use for use, _ in hits], taker)
    suspects = [operand.buffer for _, operand in (hits if is_hit else within)]
    suspects += [buffer for buffer in core.buffers if _is_own(buffer) and buffer.end > reserved.address]
    for buffer in suspects:
        users = [use for use, operand in own if operand.buffer is buffer]
        if is_hit or not users or _is_in_use(users, taker) or not _belongs_to_one_stage(buffer, core):
            yield finding_at(
                [taker.instruction.site, buffer.site],
                "ub-overflow",
                f"{taker.instruction.op} takes the top {reserved.nbytes:,} bytes of UB as scratch, and "
                f"{'overwrites' if is_hit else 'may overwrite'} '{buffer.label}' ({buffer.nbytes:,} bytes at "
                f"{buffer.address:,}). Keep all buffers below {reserved.address:,}.",
                "error" if is_hit else "warning",
            )
            return


def _is_own(buffer: Buffer) -> bool:
    return buffer.memory == "UB" and buffer.kind != "library"


def _is_in_use(uses: list[_Use], taker: _Use) -> bool:
    """Whether they come both before and after it."""
    return any(use.first_row <= taker.last_row for use in uses) and any(use.last_row >= taker.first_row for use in uses)


def _belongs_to_one_stage(buffer: Buffer, core: CoreProgram) -> bool:
    """Whether a TPipe or a pool has handed out some memory twice, and so has been reset."""
    handed = [each for each in core.buffers if each.memory == "UB" and each.kind in ("queue", "tbuf")]
    return buffer.kind != "static" and len({each.address for each in handed}) < len(handed)
