"""Kernels compute a short last piece at full length, and may read past a view. It is no fault if nothing uses that."""

from collections.abc import Iterable

import numpy as np

from ascsim.program.instruction import Instruction, Operand
from ascsim.program.program import Program


def is_unused_surplus(program: Program, instruction: Instruction, source: Operand) -> bool:
    """Whether what it reads past its view is in the same TBuf, and gives results that are never read."""
    surplus = _surplus(instruction, source)
    if not surplus:
        return False
    number = program.instructions.index(instruction)
    touches = program.column(lambda i: any(_meets(operand, surplus) for operand, _ in i.accesses), bool)
    for core in program.distinct_cores():
        ids = program.cores[core].ids
        ids = ids[touches[ids]]
        for place in np.flatnonzero(ids == number):
            if _is_read(surplus, (program.instructions[later] for later in ids[place + 1 :])):
                return False
    return True


def _surplus(instruction: Instruction, source: Operand) -> range | None:
    """The bytes of its result that come from past the view."""
    view, (low, high), dst, lanes = source.buffer, source.span, instruction.dst, instruction.lanes
    if dst is None or lanes is None or not lanes.banked or source is dst or view.kind not in ("view", "loose_view"):
        return None
    if view.parent is None or not view.address <= low < view.end < high <= view.parent.end:
        return None
    if not (_is_dense(source) and _is_dense(dst)):
        return None
    return range(dst.address + (view.end - low) * dst.dtype.bits // source.dtype.bits, dst.span[1])


def _is_read(addresses: range, later: Iterable[Instruction]) -> bool:
    left = set(addresses)
    for instruction in later:
        for operand, writes in instruction.accesses:
            if not _meets(operand, addresses):
                continue
            low, high = operand.span
            touched = range(max(low, addresses.start), min(high, addresses.stop))
            if not writes and not left.isdisjoint(touched):
                return True
            if writes and _is_dense(operand):
                left.difference_update(touched)
        if not left:
            break
    return False


def _meets(operand: Operand, addresses: range) -> bool:
    return operand.buffer.memory == "UB" and operand.meets(addresses.start, addresses.stop)


def _is_dense(operand: Operand) -> bool:
    pattern = operand.pattern.merged()
    return not pattern.loops and len(pattern.runs) == 1
