"""What MTE1 loses to the writes that refill L1.

L1 is two banks, and a bank serves one read or one write at a time. So where a kernel keeps two slots of one operand in
one bank, the filling of either slows the loads from the other. That is judged from the addresses of the whole program,
and not cycle by cycle.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from ascsim.hardware.chip import Chip
from ascsim.program.instruction import Operand, Pipe
from ascsim.program.program import Program
from ascsim.program.timeline import Floats

_BANKS = 2


def l1_slowdowns(program: Program, chip: Chip) -> Floats:
    """Per instruction, the factor on its occupancy."""
    factors = np.ones(len(program.instructions))
    loads = _loads(program, chip)
    if not loads:
        return factors
    fills = {
        number: instruction.dst
        for number, instruction in enumerate(program.instructions)
        if instruction.dst is not None and instruction.dst.buffer.memory == "L1"
    }
    starts = _slot_starts([*fills.values(), *(src for feed in loads.values() for src in feed.values())])

    def bytes_by_slot(operands: dict[int, Operand]) -> Counter[int]:
        moved = Counter[int]()
        for number, operand in operands.items():
            moved[bisect_right(starts, operand.span[0])] += operand.pattern.nbytes * int(program.counts[number])
        return +moved

    written = bytes_by_slot(fills)
    for feed in loads.values():
        read = bytes_by_slot(feed)
        if len(read) > 1:  # what is loaded many times for each fill meets that many fewer writes
            refilled = min(1, sum(written[slot] for slot in read) / read.total())
            factors[list(feed)] += chip.l1_conflict_share * refilled
    return factors


def _loads(program: Program, chip: Chip) -> dict[tuple[int, str], dict[int, Operand]]:
    """For each bank and destination, what each instruction of MTE1 reads."""
    loads: dict[tuple[int, str], dict[int, Operand]] = defaultdict(dict)
    for number in np.flatnonzero((program.pipes == Pipe.MTE1) & program.is_work).tolist():
        load = program.instructions[number]
        if load.srcs and load.dst is not None:
            loads[load.srcs[0].span[0] * _BANKS // chip.l1_bytes, load.dst.buffer.memory][number] = load.srcs[0]
    return loads


def _slot_starts(operands: Iterable[Operand]) -> list[int]:
    """A slot is a stretch of L1 whose accesses overlap each other."""
    starts: list[int] = []
    reach = -1
    for start, end in sorted({operand.span for operand in operands}):
        if start >= reach:
            starts.append(start)
        reach = max(reach, end)
    return starts
