"""The vector time that is lost to UB's banks, and where."""

import numpy as np

from ascsim.hardware.chip import Chip
from ascsim.hardware.vector_costs import without_banks
from ascsim.isa import op_of
from ascsim.program.instruction import Instruction
from ascsim.program.program import Program
from ascsim.program.timeline import Floats


def occupancy_of(instruction: Instruction, chip: Chip) -> float:
    return op_of(instruction).cost.price(instruction, chip).occupancy


def bank_cycles(program: Program, chip: Chip) -> Floats:
    """Per instruction, how much longer one issue holds the vector pipe than it would if no operands collided."""
    ideal = without_banks(chip)
    return program.column(lambda i: occupancy_of(i, chip) - occupancy_of(i, ideal) if i.lanes else 0, np.float64)


def issues_per_core(program: Program) -> Floats:
    """Per instruction, as a mean over the cores that have a vector pipe."""
    return program.counts / max(1, sum(core.kind != "AIC" for core in program.cores))
