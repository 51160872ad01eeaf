"""That an instruction's target shares only such bytes with its sources, and with itself, as its Op allows."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, SupportsIndex

import numpy as np

from ascsim.base.dtypes import float16, float32, int32
from ascsim.isa import op_of
from ascsim.isa.indexed import Sieve
from ascsim.isa.op import Overlap
from ascsim.isa.shuffles import Transposition
from ascsim.program.findings import Finding, Severity, finding_at
from ascsim.program.instruction import Instruction, Operand, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import Ints, Pattern, element_offsets
from ascsim.program.program import Program

_MOST_BYTES = 1 << 20  # an operand that is longer has left UB, which has its own finding
_ANY = "that it also writes, and may share none"
_JUST_WRITTEN = "that it has itself just written"
_IN_PART = "that another lane writes. Within a repeat, a source and the target may coincide exactly, but not in part"

_Problem = tuple[str, Severity]


def check_overlap(program: Program) -> Iterator[Finding]:
    for instruction in program.instructions:
        rule, dst = op_of(instruction).overlap, instruction.dst
        if dst is None or rule is Overlap.UNCHECKED:
            continue
        if rule is Overlap.DISTINCT and _meets_itself(dst.pattern):
            message = f"{instruction.op} writes bytes of '{dst.buffer.label}' more than once, in no promised order."
            yield finding_at([instruction.site], "race", f"{message} Give the target strides that keep its rows apart.")
        for place, src in enumerate(instruction.srcs):
            if _may_clash(src, dst) and (problem := _problem(instruction, place, dst)):
                yield finding_at([instruction.site], "race", *problem)


@lru_cache(maxsize=1 << 12)
def _meets_itself(pattern: Pattern) -> bool:
    span = pattern.runs[0][1]
    for stride, count in sorted((stride, count) for count, stride in pattern.loops if count > 1):
        if stride < span:
            break
        span += (count - 1) * stride
    else:
        return False
    if pattern.nbytes > pattern.extent[1] - pattern.extent[0]:
        return True
    return bool((np.diff(np.sort(pattern.intervals()[0])) < pattern.runs[0][1]).any())


def _may_clash(src: Operand, dst: Operand) -> bool:
    if src.buffer.memory != dst.buffer.memory or not src.meets(*dst.span):
        return False
    return max(src.pattern.nbytes, dst.pattern.nbytes) <= _MOST_BYTES


class _Visits(NamedTuple):
    """For each byte that both operands have, when one of them comes to it."""

    lanes: Ints
    repeats: Ints

    @classmethod
    def of(cls, instruction: Instruction, operand: Operand, places: Ints) -> "_Visits":
        return cls(places * 8 // operand.dtype.bits, places // _repeat_bytes(instruction, operand))


def _repeat_bytes(instruction: Instruction, operand: Operand) -> int:
    assert instruction.lanes is not None
    pattern, width = operand.pattern, instruction.lanes.width
    if isinstance(instruction.params, Transposition):
        return pattern.nbytes // instruction.params.matrices
    whole = width // 8 if _holds_bits(instruction, operand) else operand.dtype.nbytes(width)
    return min(whole, sum(length for _, length in pattern.runs))


def _holds_bits(instruction: Instruction, operand: Operand) -> bool:
    is_selector = instruction.has(Trait.OPAQUE) and operand is instruction.srcs[-1] and len(instruction.srcs) > 1
    return is_selector or (instruction.has(Trait.WRITES_BITS) and operand is instruction.dst)


def _problem(instruction: Instruction, place: int, dst: Operand) -> _Problem | None:
    src, rule = instruction.srcs[place], op_of(instruction).overlap
    if instruction.pipe == Pipe.FIX:  # its scales have left L1 before it writes there
        return None
    if rule is Overlap.NONE or instruction.lanes is None:
        return _error(instruction, src, len(_places(src, dst)[0]), _ANY)
    if src[1:] == dst[1:] and _repeats_lie_apart(dst.pattern):
        return None
    reads, writes = _shared(instruction, src, dst)
    converts = src.dtype.bits != dst.dtype.bits
    if converts and dst in instruction.srcs:
        return _error(instruction, src, len(reads.lanes), _ANY)
    if isinstance(instruction.params, Sieve) and place == 0:  # it packs, so its repeats do not line up
        overtaken = (reads.repeats > writes.repeats) & (reads.lanes > writes.lanes)
        return _error(instruction, src, np.count_nonzero(overtaken), _JUST_WRITTEN)
    if rule is Overlap.TRAILING or _holds_bits(instruction, src):
        return _error(instruction, src, np.count_nonzero(reads.repeats > writes.repeats), _JUST_WRITTEN)
    if converts:
        return _error(instruction, src, np.count_nonzero(reads.lanes > writes.lanes), _JUST_WRITTEN)
    if late := np.count_nonzero(reads.repeats > writes.repeats):
        accumulates = _stands_still(src) or _stands_still(dst)
        return _accumulation(instruction, place) if accumulates else _error(instruction, src, late, _JUST_WRITTEN)
    shifted = np.count_nonzero((reads.repeats == writes.repeats) & (reads.lanes != writes.lanes))
    return _error(instruction, src, shifted, _IN_PART)


def _shared(instruction: Instruction, src: Operand, dst: Operand) -> tuple[_Visits, _Visits]:
    reads, writes = _places(src, dst)
    return _Visits.of(instruction, src, reads), _Visits.of(instruction, dst, writes)


def _places(src: Operand, dst: Operand) -> tuple[Ints, Ints]:
    """The last read and the first write of each byte that both have."""
    read, written = element_offsets(src.pattern, 1) + src.address - dst.address, element_offsets(dst.pattern, 1)
    _, from_the_end, writes = np.intersect1d(read[::-1], written, return_indices=True)
    return len(read) - 1 - from_the_end, writes


def _error(instruction: Instruction, src: Operand, nbytes: SupportsIndex, how: str) -> _Problem | None:
    message = f"{instruction.op} reads {nbytes:,} bytes of '{src.buffer.label}' {how}. Write to another buffer."
    return (message, "error") if nbytes else None


def _repeats_lie_apart(pattern: Pattern) -> bool:
    low, high = Pattern(pattern.runs).extent
    return all(count == 1 or stride >= high - low for count, stride in pattern.loops)


def _stands_still(operand: Operand) -> bool:
    return any(count > 1 and stride == 0 for count, stride in operand.pattern.loops)


def _accumulation(instruction: Instruction, place: int) -> _Problem | None:
    """A repeat reads the result of the one before."""
    src, can_accumulate = instruction.srcs[place], op_of(instruction).overlap is Overlap.ACCUMULATING
    if can_accumulate and place == 1 and src.dtype in (float16, float32, int32):
        return None
    cure = "Make it the second source." if can_accumulate and place == 0 else "Issue one call for each repeat."
    return (
        f"each repeat of {instruction.op} reads what the one before wrote to '{src.buffer.label}'. Ascend C promises "
        f"that only for the second source of add, sub, mul, max and min, in fp16, fp32 and int32. {cure}",
        "warning",
    )
