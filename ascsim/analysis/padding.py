"""Gaps between UB's buffers that would take colliding operands into different banks."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np

from ascsim.analysis.banks import issues_per_core, occupancy_of
from ascsim.analysis.summary import Summary
from ascsim.hardware.chip import Chip
from ascsim.program.instruction import Buffer, Instruction, Operand
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.program.program import Program
from ascsim.program.timeline import Floats

_MOST_GAPS, _MOST_PLACES, _MOST_CASES, _CASES_AIMED_AT = 3, 16, 32, 4
_NEGLIGIBLE = 0.01  # of the kernel's time
_WORTHWHILE = 0.05  # of the loss, for each gap


class Gap(NamedTuple):
    """Unused bytes before a buffer. It moves up by them, and so does all that lies above it."""

    before: Buffer
    nbytes: int

    def to_dict(self) -> dict[str, Any]:
        buffer = self.before
        return {"before": buffer.name, "address": buffer.address, "bytes": self.nbytes, "location": str(buffer.site)}


class Padding(NamedTuple):
    gaps: tuple[Gap, ...]
    saved_by_instruction: Floats  # cycles of each issue
    saved: float  # vector cycles, as a mean over the cores

    def to_dict(self, chip: Chip) -> dict[str, Any] | None:
        gaps = [gap.to_dict() for gap in self.gaps]
        return {"gaps": gaps, "saved_us": chip.us(self.saved)} if gaps else None


_NONE = Padding((), np.zeros(0), 0.0)


def _padded(instruction: Instruction, gaps: Sequence[Gap]) -> Instruction:
    return instruction.with_operands(lambda operand: operand._replace(address=operand.address + _shift(operand, gaps)))


def _shift(operand: Operand, gaps: Sequence[Gap]) -> int:
    buffer = operand.buffer
    if buffer.memory != "UB" or buffer.kind == "library":
        return 0
    return sum(gap.nbytes for gap in gaps if operand.address >= gap.before.address)


def _saved(instruction: Instruction, gaps: Sequence[Gap], chip: Chip) -> float:
    return occupancy_of(instruction, chip) - occupancy_of(_padded(instruction, gaps), chip)


class _Case:
    """Instructions that meet the banks alike."""

    def __init__(self, instruction: Instruction, chip: Chip) -> None:
        self.instruction, self._chip, self.issues, self.loss = instruction, chip, 0.0, 0.0
        self.operands = [operand for operand, _ in instruction.accesses]
        self._known: dict[object, float] = {}

    def cycles(self, gaps: Sequence[Gap]) -> float:
        places = _places(self.operands, gaps, self._chip)
        if places not in self._known:
            self._known[places] = occupancy_of(_padded(self.instruction, gaps), self._chip)
        return self._known[places] * self.issues


def _places(operands: Sequence[Operand], gaps: Sequence[Gap], chip: Chip) -> tuple[tuple[int, int], ...]:
    """Each operand's bank and group, counted from those of the first."""
    span, period = chip.ub_bank_span_bytes, chip.ub_read_groups * BLOCK_BYTES
    starts = [operand.address + _shift(operand, gaps) for operand in operands]
    banks = [(start + operand.pattern.extent[1] // 2) // span for start, operand in zip(starts, operands, strict=True)]
    return tuple((bank - banks[0], (start - starts[0]) % period) for bank, start in zip(banks, starts, strict=True))


def best_padding(summary: Summary, buffers: Sequence[Buffer]) -> Padding:
    """A few gaps between UB's `buffers` for which there is room, picked one at a time on the costliest instructions."""
    program, chip, losses = summary.program, summary.chip, summary.bank_losses
    if losses.sum() <= _NEGLIGIBLE * summary.timeline.kernel_cycles:
        return _NONE
    issues, gaps = issues_per_core(program), list[Gap]()
    cases, spare = _cases(program, chip, issues, losses), _spare_bytes(program, chip, buffers)
    places = _open_places(program, buffers, cases)

    def cycles(tried: Sequence[Gap]) -> float:
        return sum(case.cycles(tried) for case in cases)

    while len(gaps) < _MOST_GAPS:
        room = spare - sum(gap.nbytes for gap in gaps)
        places = [buffer for buffer in places if all(gap.before is not buffer for gap in gaps)]
        options = [gap for gap in _options(places, cases, gaps, chip) if 0 < gap.nbytes <= room]
        best = min(options, key=lambda gap: (cycles([*gaps, gap]), gap.nbytes), default=None)
        if best is None or cycles(gaps) - cycles([*gaps, best]) < _WORTHWHILE * losses.sum():
            break
        gaps.append(best)
    saved = program.column(lambda i: i.lanes is not None and _saved(i, gaps, chip), np.float64) if gaps else 0 * issues
    ordered = tuple(sorted(gaps, key=lambda gap: gap.before.address))
    return Padding(ordered, saved, float(saved @ issues)) if saved @ issues > 0 else _NONE


def _cases(program: Program, chip: Chip, issues: Floats, losses: Floats) -> list[_Case]:
    """Those that lose nothing count too, since a gap may spoil them."""
    cases: dict[object, _Case] = {}
    for number in np.flatnonzero(program.column(lambda i: i.lanes is not None, bool)).tolist():
        case = _Case(program.instructions[number], chip)
        shapes = [(operand.buffer.address, operand.pattern) for operand in case.operands]
        case = cases.setdefault((case.instruction.op, _places(case.operands, (), chip), *shapes), case)
        case.issues += issues[number]
        case.loss += losses[number]
    return sorted(cases.values(), key=lambda case: -case.cycles(()))[:_MOST_CASES]


def _spare_bytes(program: Program, chip: Chip, buffers: Sequence[Buffer]) -> int:
    """Some routines take the top of UB as scratch."""
    needed = max((buffer.end for buffer in buffers), default=0)
    touched = {operand.buffer for i in program.instructions for operand, _ in i.accesses}
    taken = [b.address for b in touched if b.kind == "library" and b.memory == "UB" and b.address >= needed]
    return min([chip.ub_bytes, *taken]) - needed


def _open_places(program: Program, buffers: Sequence[Buffer], cases: Sequence[_Case]) -> list[Buffer]:
    """The buffers that a gap can go before: no pool, queue, other buffer or operand lies across their start.

    Where a TPipe was reset and gave memory out again, a gap would move the buffers of one stage alone.
    """
    spans = {(b.address - b.slot * b.nbytes, b.end) for b in buffers}
    spans |= {op.span for i in program.instructions for op, _ in i.accesses if op.buffer.memory == "UB"}
    starts, ends = np.array([(0, 0), *spans]).T
    firsts = {b.address: b for b in reversed(buffers) if b.nbytes}
    handed = sorted((b for b in buffers if b.kind in ("queue", "tbuf") and b.nbytes), key=lambda b: b.address)
    reused = max((upper.end for lower, upper in pairwise(handed) if upper.address < lower.end), default=0)
    free = [b for at, b in sorted(firsts.items()) if at >= reused and not ((starts < at) & (at < ends)).any()]

    def stake(buffer: Buffer) -> float:
        inside = [case for case in cases if any(buffer.address <= op.address < buffer.end for op in case.operands)]
        return sum(case.loss for case in inside)

    return sorted(free, key=stake, reverse=True)[:_MOST_PLACES]


def _options(places: Sequence[Buffer], cases: Sequence[_Case], gaps: Sequence[Gap], chip: Chip) -> Iterator[Gap]:
    """Those that put two colliding operands half the groups apart or in step, or that lift one into the next bank."""
    span, period = chip.ub_bank_span_bytes, chip.ub_read_groups * BLOCK_BYTES
    sizes = {period // 2}
    for case in sorted(cases, key=lambda case: -case.loss)[:_CASES_AIMED_AT]:
        for low, high in combinations(sorted(op.address + _shift(op, gaps) for op in case.operands), 2):
            sizes |= {(low - high) % period, (period // 2 + low - high) % period}
    sizes = {size for size in sizes if size % BLOCK_BYTES == 0}
    for buffer in places:
        address = buffer.address + sum(gap.nbytes for gap in gaps if gap.before.address <= buffer.address)
        to_next_bank = -address % span
        for nbytes in sorted({*sizes, to_next_bank, to_next_bank + period // 2}):
            yield Gap(buffer, nbytes)
