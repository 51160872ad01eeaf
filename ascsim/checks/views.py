"""How much of a view counts. Making one takes no memory, and kernels often declare more than they use."""

from collections import defaultdict
from collections.abc import Mapping

from attrs import evolve

from ascsim.hardware.chip import Chip
from ascsim.program.instruction import Buffer
from ascsim.program.opcode import Trait
from ascsim.program.program import Program


def judged_buffers(program: Program, chip: Chip) -> list[tuple[Buffer, ...]]:
    """Those of each distinct core, with any loose view that runs past its TBuf or its memory cut to what counts."""
    used = defaultdict[Buffer, int](int)
    for instruction in program.instructions:
        for operand, _ in instruction.accesses:
            is_table = instruction.has(Trait.READS_BY_INDEX) and operand is instruction.srcs[0]  # used as values say
            used[operand.buffer] = max(used[operand.buffer], operand.address + 1 if is_table else operand.span[1])
    return [
        tuple(filter(None, (_judged(buffer, buffers, used, chip) for buffer in buffers)))
        for buffers in dict.fromkeys(core.buffers for core in program.cores)
    ]


def _judged(view: Buffer, others: tuple[Buffer, ...], used: Mapping[Buffer, int], chip: Chip) -> Buffer | None:
    """It passes a limit only if its use does. Then it counts as declared, but ends where the next view starts."""
    if view.parent is None or view.kind != "loose_view":
        return view
    capacity = chip.capacity(view.memory)
    limits = view.parent.end, capacity
    if view.end <= min(limits):
        return view
    siblings, used_end = [other for other in others if other.parent is view.parent], used[view]
    if any(capacity < view.end <= other.address < used[other] for other in siblings):
        return view  # its size is what pushed the next one out, and the map must show that
    if any(used_end <= limit < view.end for limit in limits):
        end = used_end
    else:
        starts = [other.address for other in siblings if other.address >= used_end]
        end = min([view.end, *starts])
    return evolve(view, nbytes=min(end, view.end) - view.address) if end > view.address else None
