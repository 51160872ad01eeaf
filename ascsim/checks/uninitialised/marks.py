"""Follows unwritten bytes through the memories of a core.

Computing on spare lanes is normal and harmless, so such bytes are followed lane by lane, and reported when they
reach GM or a scalar. A read from a buffer that was never written at all is reported at once.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import gcd
from typing import Literal, NamedTuple

import numpy as np

from ascsim.checks.uninitialised.causes import Read, cure, meet
from ascsim.isa.copies import Padding
from ascsim.isa.shuffles import Transposition
from ascsim.program.access import Array, put, take
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import Buffer, Instruction, Operand, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import BLOCK_BYTES, element_offsets
from ascsim.program.program import CoreProgram, Program
from ascsim.program.site import Site

_CLEAN, _FRESH, _FIRST_MARK = 0, 1, 2
_MOST_MARKED_BYTES = 1 << 24
_READ_WHOLE = "L0A", "L0B", "L0C", "BT", "FB", "IDX"  # so no unwritten byte there is mere padding

_Source = Buffer | Literal["filler", "scratch"]
"""Of bad data: a buffer with unwritten bytes, or what an instruction makes up itself."""


def _extents(program: Program) -> dict[str, int]:
    extents: dict[str, int] = {}
    for instruction in program.instructions:
        for operand, _ in instruction.accesses:
            end = max(operand.buffer.end, operand.span[1])
            extents[operand.buffer.memory] = min(max(extents.get(operand.buffer.memory, 0), end), _MOST_MARKED_BYTES)
    extents.pop("GM", None)
    return extents


def _scratch_with_other_uses(program: Program) -> set[Buffer]:
    """A buffer that nothing else computes with holds nothing to lose, and may be copied out to be looked at."""
    scratches = {i.scratch for i in program.instructions if i.scratch}
    others = [o for i in program.instructions if scratches and not i.gm for o, _ in i.accesses if o is not i.scratch]
    return {own.buffer for own in scratches if own.buffer.kind == "library" or any(meet(own, o) for o in others)}


class _Move(NamedTuple):
    """What one instruction does to one state of the marks."""

    state: int  # that it leads to
    marks: Array | int | None  # that it writes, if they change anything


class Marks:
    """Per on-chip byte: clean, fresh, or a mark that names the instruction where bad data came in.

    Loops come back to the same marks, so each move from each state is worked out once. A state is known by a sum of
    its marks under random 64-bit weights. The memories are brought up to date only when a new move needs them.
    """

    def __init__(self, program: Program) -> None:
        self.program, self.touches = program, program.column(lambda i: bool(i.accesses), bool)
        extents, random = _extents(program), np.random.default_rng(0)
        self.memories = {memory: np.empty(size, np.uint16) for memory, size in extents.items()}
        self.weights = {memory: random.integers(0, 2**64, size, np.uint64) for memory, size in extents.items()}
        self.moves: defaultdict[int, dict[int, _Move]] = defaultdict(dict)  # by instruction and state
        self.origins: dict[tuple[Instruction, _Source], int] = {}
        self.repeated: list[int] = []  # the marks of filler that repeats a burst's one element
        self.given = {i.dst for i in program.instructions if i.peers and i.dst}  # by another core, so taken as written
        self.spoilt = _scratch_with_other_uses(program)
        self.reads: dict[int, Read] = {}  # by mark, the first that brought it in
        self.found: dict[tuple[Site, ...], Finding] = {}  # the reader comes last

    def run(self, core: CoreProgram) -> None:
        state, is_reset, unwritten = 0, False, dict[int, Array | int]()
        rows = np.flatnonzero(self.touches.take(core.ids))
        for place, number in enumerate(core.ids[rows].tolist()):
            move = self.moves[number].get(state)
            if move is None:
                self._catch_up(unwritten, is_reset)
                is_reset, move = True, self.moves[number].setdefault(state, self._step(core, int(rows[place]), state))
            elif move.marks is not None:
                unwritten.pop(number, None)  # which this covers
                unwritten[number] = move.marks
            state = move.state

    def _catch_up(self, unwritten: dict[int, Array | int], is_reset: bool) -> None:
        for memory in () if is_reset else self.memories.values():
            memory.fill(_FRESH)
        for target in () if is_reset else self.given:
            put(self.memories[target.buffer.memory], target.address, target.pattern, _CLEAN)
        for number, marks in unwritten.items():
            for target, own in self._written(self.program.instructions[number], marks):
                put(self.memories[target.buffer.memory], target.address, target.pattern, own)
        unwritten.clear()

    def _written(self, instruction: Instruction, marks: Array | int) -> list[tuple[Operand, Array | int]]:
        dst, scratch = instruction.dst, instruction.scratch
        written = [(dst, marks)] if dst and dst.buffer.memory != "GM" else []
        if scratch is None:
            return written
        return [(scratch, self._mark(instruction, "scratch") if scratch.buffer in self.spoilt else _CLEAN), *written]

    def _step(self, core: CoreProgram, row: int, state: int) -> _Move:
        marks, later = self._carried(core, row), state
        for target, own in self._written(self.program.instructions[core.ids[row]], marks):
            memory, weights = self.memories[target.buffer.memory], self.weights[target.buffer.memory]
            span = slice(*(max(0, edge) for edge in target.span))
            before = memory[span].copy()
            put(memory, target.address, target.pattern, own)
            if not np.array_equal(before, memory[span]):
                later = (later + int(weights[span] @ memory[span]) - int(weights[span] @ before)) % 2**64
        return _Move(later, None if later == state else marks)

    def _mark(self, instruction: Instruction, source: _Source) -> int:
        return min(self.origins.setdefault((instruction, source), _FIRST_MARK + len(self.origins)), 0xFFFF)

    def _carried(self, core: CoreProgram, row: int) -> Array | int:
        """The marks that it writes. It also reports those that it should not have read."""
        instruction = self.program.instructions[core.ids[row]]
        dst = instruction.dst
        leaves = dst is None or dst.buffer.memory == "GM" or bool(instruction.peers)
        carried: Array | int = _CLEAN
        for src, marks in self._marked_sources(instruction):
            is_opaque = instruction.has(Trait.OPAQUE) or src.buffer.memory not in ("UB", "REG")
            is_used = (leaves and not is_opaque) or src.buffer.memory in _READ_WHOLE
            if is_used or self._was_never_written(src, marks, is_opaque):
                self._report(_read(core, row, src, marks), marks)
            elif dst is not None and not is_opaque and dst.buffer.memory != "L1":  # where they are taken as padding
                carried = np.maximum(carried, _carry(instruction, self._claimed(core, row, src, marks), dst))
        has_filler = isinstance(instruction.params, Padding) and instruction.params.filler in ("first", "arbitrary")
        return self._filler(instruction, dst) if dst and has_filler and not leaves else carried

    def _marked_sources(self, instruction: Instruction) -> Iterator[tuple[Operand, Array]]:
        """Those on the chip that are not all clean, with their marks."""
        for src in instruction.srcs:
            if src.buffer.memory == "GM":
                continue
            marks = take(self.memories[src.buffer.memory], src.address, src.pattern, _CLEAN)
            if self.repeated and _is_broadcast(instruction, src):
                marks = np.where(np.isin(marks, self.repeated), np.uint16(_CLEAN), marks)
            if np.count_nonzero(marks):
                yield src, marks

    def _was_never_written(self, src: Operand, marks: Array, is_opaque: bool) -> bool:
        """All that is read, and where lanes can be followed, all the rest of its buffer too."""
        around = marks if is_opaque else self.memories[src.buffer.memory][src.buffer.address : src.buffer.end]
        return bool((marks == _FRESH).all() and (around == _FRESH).all())

    def _claimed(self, core: CoreProgram, row: int, src: Operand, marks: Array) -> Array:
        """With the fresh bytes marked as having come in at this row's instruction."""
        mark, is_fresh = self._mark(self.program.instructions[core.ids[row]], src.buffer), marks == _FRESH
        if mark not in self.reads and is_fresh.any():
            self.reads[mark] = _read(core, row, src, marks)
        return np.where(is_fresh, np.uint16(mark), marks)

    def _filler(self, instruction: Instruction, dst: Operand) -> Array | int:
        length, row = instruction.srcs[0].pattern.runs[0][1], dst.pattern.runs[0][1]
        if length == row:
            return _CLEAN
        mark = self._mark(instruction, "filler")
        if instruction.params.filler == "first" and length == dst.dtype.sizeof() and mark not in self.repeated:
            self.repeated.append(mark)
        marks = np.full((dst.pattern.nbytes // row, row), mark, np.uint16)
        marks[:, instruction.params.left_bytes :][:, :length] = _CLEAN
        return marks

    def _report(self, read: Read, marks: Array) -> None:
        reader, buffer, mark = self.program.instructions[read.core.ids[read.row]], read.src.buffer, int(marks.max())
        origin, source = (None, None) if mark == _FRESH else list(self.origins)[mark - _FIRST_MARK]
        sites = (origin.site, reader.site) if origin else (reader.site,)
        if sites in self.found:
            return
        if origin is None:
            why = f"nothing has written. {cure(self.program, read)}"
        elif isinstance(source, Buffer):
            why = (
                f"{origin.op} computed from unwritten bytes of '{source.label}'. {cure(self.program, self.reads[mark])}"
            )
        else:
            why = _made_up(origin, source)
        text = f"{reader.op} reads {np.count_nonzero(marks):,} bytes of '{buffer.label}' in {buffer.memory} that {why}"
        self.found[sites] = finding_at(sites, "uninitialised-read", text)


def _is_broadcast(instruction: Instruction, src: Operand) -> bool:
    """Whether its block stride is 0, which shows that the kernel means to read a block of one value."""
    if instruction.pipe != Pipe.V or src.pattern.nbytes <= BLOCK_BYTES:
        return False
    offsets = element_offsets(src.pattern, 1)
    return bool(offsets[0] == offsets[BLOCK_BYTES])


def _read(core: CoreProgram, row: int, src: Operand, marks: Array) -> Read:
    return Read(core, row, src, src.address + int(element_offsets(src.pattern, 1)[(marks == _FRESH).argmax()]))


def _made_up(origin: Instruction, source: _Source | None) -> str:
    if source == "filler":
        return (
            "come from the filler of a padded copy, which starts every burst on a 32-byte block. "
            "Read rows at that pitch, mask the filler off, or copy them as one burst."
        )
    assert origin.scratch is not None
    buffer = origin.scratch.buffer
    fix = (
        f"Keep data below {buffer.address:,}."
        if buffer.kind == "library"
        else "Give it a shared_tmp_buffer of its own."
    )
    return f"come from '{buffer.label}', after {origin.op} used that as scratch. {fix}"


def _carry(instruction: Instruction, marks: Array, dst: Operand) -> Array:
    """The marks of the target. Equal parts of the source feed equal parts of it, which fits lanes and reductions."""
    if isinstance(instruction.params, Transposition):
        rows, matrices = instruction.params
        return marks.reshape(matrices, rows, -1, dst.dtype.sizeof()).transpose(0, 2, 1, 3).reshape(-1)
    assert instruction.pipe == Pipe.V
    targets = max(1, dst.pattern.nbytes // (1 if instruction.has(Trait.WRITES_BITS) else dst.dtype.sizeof()))
    parts = gcd(len(marks) // instruction.srcs[0].dtype.sizeof(), targets)
    return np.asarray(marks.reshape(parts, -1).max(axis=1).repeat(dst.pattern.nbytes // parts))
