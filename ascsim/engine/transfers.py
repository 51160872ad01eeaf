"""Works out, before the simulation, which cache regions each transfer covers and what it costs."""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.hardware.chip import Chip
from ascsim.hardware.transfer_costs import TransferCost, transfer_cost
from ascsim.program.footprints import Footprints, GmAccesses, footprints
from ascsim.program.instruction import Kind
from ascsim.program.pattern import Ints
from ascsim.program.program import Program


@frozen(eq=False)
class TransferMap:
    """Every transfer of a Program, core after core in program order. Of the chip, only the line size shapes it."""

    bounds: Ints  # core i has transfers bounds[i] to bounds[i + 1]
    pipes: NDArray[np.int8]
    shapes: NDArray[np.unsignedinteger]  # an index into `distinct`
    distinct: list[tuple[int, int]]  # (instruction, offset within a cache line)
    counts: list[int]  # how many transfers there are of each
    footprints: Footprints

    def costs(self, program: Program, chip: Chip) -> list[TransferCost]:
        return [transfer_cost(program.instructions[number], phase, chip) for number, phase in self.distinct]


def map_transfers(program: Program, chip: Chip) -> TransferMap:
    moves, line = GmAccesses.of(program, program.kinds == Kind.TRANSFER), chip.line_bytes
    covered = footprints(program, moves)
    keys = moves.ids.astype(np.int64) * line + moves.offsets % line
    distinct, counts = np.unique(keys, return_counts=True)
    shapes = np.searchsorted(distinct, keys).astype(np.min_scalar_type(len(distinct)))
    return TransferMap(
        moves.bounds,
        program.pipes[moves.ids],
        shapes,
        [divmod(k, line) for k in distinct.tolist()],
        counts.tolist(),
        covered,
    )
