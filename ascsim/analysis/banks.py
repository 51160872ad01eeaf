"""The vector time that is lost to UB's banks: how much, on which lines, and between which buffers."""

from collections import defaultdict
from typing import Any

import numpy as np

from ascsim.hardware.chip import Chip
from ascsim.hardware.vector_costs import collision_of, without_banks
from ascsim.isa import op_of
from ascsim.program.instruction import Instruction
from ascsim.program.program import Program
from ascsim.program.timeline import Floats

_CONFLICTS_LISTED = 16


def occupancy_of(instruction: Instruction, chip: Chip) -> float:
    return op_of(instruction).cost.price(instruction, chip).occupancy


def bank_cycles(program: Program, chip: Chip) -> Floats:
    """Per instruction, how much longer one issue holds the vector pipe than it would if no operands collided."""
    ideal = without_banks(chip)
    return program.column(lambda i: occupancy_of(i, chip) - occupancy_of(i, ideal) if i.lanes else 0, np.float64)


def issues_per_core(program: Program) -> Floats:
    """Per instruction, as a mean over the cores that have a vector pipe."""
    return program.counts / max(1, sum(core.kind != "AIC" for core in program.cores))


def conflict_rows(program: Program, chip: Chip, losses: Floats) -> list[dict[str, Any]]:
    """The costliest first. `losses` are per instruction, over all its issues."""
    lost = defaultdict[tuple[str, str, tuple[str, ...]], float](float)
    for number in np.flatnonzero(losses > 0).tolist():
        instruction = program.instructions[number]
        cause, operands = collision_of(instruction, chip)
        names = tuple(dict.fromkeys(operand.buffer.name for operand in operands))
        lost[str(instruction.site), cause, names] += float(losses[number])
    ranked = sorted(lost.items(), key=lambda entry: -entry[1])[:_CONFLICTS_LISTED]
    return [
        {"location": location, "cause": cause, "buffers": list(names), "lost_us": chip.us(cycles)}
        for (location, cause, names), cycles in ranked
    ]
