"""Whether the chip has each instruction for the types that it is given."""

from collections.abc import Iterator

from ascsim.hardware.chip import Chip
from ascsim.isa import op_of
from ascsim.program.findings import Finding, finding_at
from ascsim.program.program import Program


def check_support(program: Program, chip: Chip) -> Iterator[Finding]:
    for instruction in program.instructions:
        if problem := op_of(instruction).types(instruction, chip):
            yield finding_at([instruction.site], "unsupported", problem)
