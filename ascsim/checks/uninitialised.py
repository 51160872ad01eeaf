"""On-chip bytes that are read before anything wrote them.

Computing on spare lanes is normal and harmless, so such bytes are followed lane by lane, and reported when they
reach GM or a scalar. A read from a buffer that was never written at all is reported at once.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import gcd
from typing import NamedTuple

import numpy as np

from ascsim.base import progress
from ascsim.isa.copies import Padding
from ascsim.isa.shuffles import Transposition
from ascsim.program.access import Array, put, take
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import Buffer, Instruction, Operand, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.program import CoreProgram, Program

_CLEAN, _FRESH, _FIRST_MARK = 0, 1, 2
_MAX_SHADOW_BYTES = 1 << 24


def check_uninitialised(program: Program) -> Iterator[Finding]:
    extents: dict[str, int] = {}
    for instruction in program.instructions:
        for operand, _ in instruction.accesses:
            end = max(operand.buffer.end, operand.address + operand.pattern.extent[1])
            extents[operand.buffer.memory] = min(max(extents.get(operand.buffer.memory, 0), end), _MAX_SHADOW_BYTES)
    extents.pop("GM", None)
    shadow = _Shadow(program, extents)
    for index in program.distinct_cores():
        progress.report("following unwritten bytes", index / len(program.cores))
        shadow.run(program.cores[index])
    yield from shadow.found.values()


class _Move(NamedTuple):
    """What one instruction does to one state of the marks."""

    state: int  # that it leads to
    marks: Array | int | None  # that it writes, if they change anything


class _Shadow:
    """Per on-chip byte: clean, fresh, or a mark that names the instruction where bad data came in.

    Loops come back to the same marks, so each move from each state is worked out once. A state is known by a sum of
    its marks under random 64-bit weights. The memories are brought up to date only when a new move needs them.
    """

    def __init__(self, program: Program, extents: dict[str, int]) -> None:
        self.program, self.touches = program, program.column(lambda i: bool(i.accesses), bool)
        self.memories = {memory: np.empty(size, np.uint16) for memory, size in extents.items()}
        random = np.random.default_rng(0)
        self.weights = {memory: random.integers(0, 2**64, size, np.uint64) for memory, size in extents.items()}
        self.moves: defaultdict[int, dict[int, _Move]] = defaultdict(dict)  # by instruction and state
        self.marks: dict[tuple[Instruction, Buffer | None], int] = {}
        self.found: dict[object, Finding] = {}

    def run(self, core: CoreProgram) -> None:
        state, is_reset, unwritten = 0, False, dict[int, Array | int]()
        for number in core.ids[self.touches.take(core.ids)].tolist():
            move = self.moves[number].get(state)
            if move is None:
                self._catch_up(unwritten, is_reset)
                is_reset, move = True, self.moves[number].setdefault(state, self._step(number, state))
            elif move.marks is not None:
                unwritten.pop(number, None)  # which this covers
                unwritten[number] = move.marks
            state = move.state

    def _catch_up(self, unwritten: dict[int, Array | int], is_reset: bool) -> None:
        for memory in () if is_reset else self.memories.values():
            memory.fill(_FRESH)
        for number, marks in unwritten.items():
            dst = self.program.instructions[number].dst
            assert dst is not None
            put(self.memories[dst.buffer.memory], dst.address, dst.pattern, marks)
        unwritten.clear()

    def _step(self, number: int, state: int) -> _Move:
        instruction = self.program.instructions[number]
        dst, marks = instruction.dst, self._carried(instruction)
        if dst is None or dst.buffer.memory == "GM":
            return _Move(state, None)
        memory, weights = self.memories[dst.buffer.memory], self.weights[dst.buffer.memory]
        span = slice(*(max(0, dst.address + edge) for edge in dst.pattern.extent))
        before = memory[span].copy()
        put(memory, dst.address, dst.pattern, marks)
        if np.array_equal(before, memory[span]):
            return _Move(state, None)
        return _Move((state + int(weights[span] @ memory[span]) - int(weights[span] @ before)) % 2**64, marks)

    def _mark(self, instruction: Instruction, buffer: Buffer | None) -> int:
        return min(self.marks.setdefault((instruction, buffer), _FIRST_MARK + len(self.marks)), 0xFFFF)

    def _carried(self, instruction: Instruction) -> Array | int:
        """The marks that it writes. It also reports those that it should not have read."""
        dst = instruction.dst
        leaves = dst is None or dst.buffer.memory == "GM"
        carried: Array | int = _CLEAN
        for src in instruction.srcs:
            if src.buffer.memory == "GM":
                continue
            memory = self.memories[src.buffer.memory]
            marks = take(memory, src.address, src.pattern, _CLEAN)
            if not np.count_nonzero(marks):
                continue
            opaque = instruction.has(Trait.OPAQUE) or src.buffer.memory != "UB"
            untouched = (marks if opaque else memory[src.buffer.address : src.buffer.end]) == _FRESH
            whole_fractals = src.buffer.memory.startswith("L0")  # so no unwritten byte there is mere padding
            if (untouched.all() and (marks == _FRESH).all()) or (leaves and not opaque) or whole_fractals:
                self._report(instruction, src, marks)
            elif dst is not None and not opaque:
                marks = np.where(marks == _FRESH, np.uint16(self._mark(instruction, src.buffer)), marks)
                carried = np.maximum(carried, _carry(instruction, marks, dst))
        has_filler = isinstance(instruction.params, Padding) and instruction.params.filler in ("first", "arbitrary")
        return self._filler(instruction, dst) if dst and has_filler and not leaves else carried

    def _filler(self, instruction: Instruction, dst: Operand) -> Array | int:
        length, row = instruction.srcs[0].pattern.runs[0][1], dst.pattern.runs[0][1]
        if length == row:
            return _CLEAN
        marks = np.full((dst.pattern.nbytes // row, row), self._mark(instruction, None), np.uint16)
        marks[:, instruction.params.left_bytes :][:, :length] = _CLEAN
        return marks

    def _report(self, instruction: Instruction, src: Operand, marks: Array) -> None:
        text = (
            f"{instruction.op} reads {np.count_nonzero(marks):,} bytes of '{src.buffer.label}' in {src.buffer.memory}"
        )
        sites = [instruction.site]
        if marks.max() == _FRESH:
            text += " that nothing has written. Fill the buffer first, or read less of it."
        else:
            origin, buffer = list(self.marks)[int(marks.max()) - _FIRST_MARK]
            sites.insert(0, origin.site)
            if buffer is None:
                text += (
                    " that come from the filler of a padded copy, which starts every burst on a 32-byte block. "
                    "Read rows at that pitch, mask the filler off, or copy them as one burst."
                )
            else:
                text += f" that {origin.op} computed from unwritten bytes of '{buffer.label}'. "
                text += "Shorten its count, or fill more of the buffer: a padded copy takes its length in bytes."
        self.found.setdefault(tuple(sites), finding_at(sites, "uninitialised-read", text))


def _carry(instruction: Instruction, marks: Array, dst: Operand) -> Array:
    """The marks of the target. Equal parts of the source feed equal parts of it, which fits lanes and reductions."""
    if isinstance(instruction.params, Transposition):
        return marks.reshape(instruction.params.rows, -1, dst.dtype.sizeof()).transpose(1, 0, 2).reshape(-1)
    assert instruction.pipe == Pipe.V
    targets = max(1, dst.pattern.nbytes // (1 if instruction.has(Trait.WRITES_BITS) else dst.dtype.sizeof()))
    parts = gcd(len(marks) // instruction.srcs[0].dtype.sizeof(), targets)
    return np.asarray(marks.reshape(parts, -1).max(axis=1).repeat(dst.pattern.nbytes // parts))
