"""Whether the chip has each instruction for the types and the layouts that it is given."""

from collections.abc import Iterator

from ascsim.hardware.chip import Chip
from ascsim.isa import op_of
from ascsim.isa.cube import Product
from ascsim.isa.loads import Tile
from ascsim.program.findings import Finding, finding_at
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.program.program import Program


def check_support(program: Program, chip: Chip) -> Iterator[Finding]:
    for instruction in program.instructions:
        if problem := op_of(instruction).types(instruction, chip):
            yield finding_at([instruction.site], "unsupported", problem)
    yield from _fractals_as_vectors(program)


def _fractals_as_vectors(program: Program) -> Iterator[Finding]:
    """With m = 1, Mmad reads A as k elements in a row."""
    otherwise_loaded = {i.dst.buffer for i in program.instructions if i.dst and not isinstance(i.params, Tile)}
    tiles = {i.dst.buffer: i.site for i in program.instructions if i.dst and i.dst.buffer not in otherwise_loaded}
    for instruction in program.instructions:
        if isinstance(instruction.params, Product) and instruction.params.is_gemv:
            a = instruction.srcs[0]
            if a.buffer in tiles and a.pattern.nbytes > BLOCK_BYTES:
                message = (
                    f"with m = 1, mmad reads '{a.buffer.label}' as a plain vector, and load_tile lays out fractals."
                )
                yield finding_at([instruction.site, tiles[a.buffer]], "unsupported", f"{message} Give mmad m = 2.")
