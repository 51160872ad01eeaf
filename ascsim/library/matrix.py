"""A matrix in UB whose rows start on blocks, and the steps that the pattern reductions share."""

from typing import NamedTuple

from ascsim.base.arith import chunks
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import ADDS, Record
from ascsim.isa.op import Op, Ref
from ascsim.library.routine import BLOCKS_IN_A_REPEAT, MOST_REPEATS, Routine, at, counted, per_block


class Matrix(NamedTuple):
    ref: Ref
    rows: int
    columns: int
    pitch: int  # elements

    @property
    def pitch_blocks(self) -> int:
        return self.pitch // per_block(self.ref)

    def at(self, row: int, column: int = 0) -> Ref:
        return at(self.ref, row * self.pitch + column)


def move(routine: Routine, dst: Ref, src: Ref, count: int, record: Record = None) -> None:
    """The library copies by adding 0."""
    routine.lanewise(ADDS, (dst, src), counted(count), record, scalar=0)
    routine.barrier()


def combine(routine: Routine, op: Op, refs: tuple[Ref, Ref, Ref], count: int, record: Record = None) -> None:
    routine.lanewise(op, refs, counted(count), record)
    routine.barrier()


def combine_columns(routine: Routine, op: Op, into: Matrix, src: Matrix, start: int, lanes: int) -> None:
    """The first columns of `into`, with so many of `src` from `start`. A repeat is a row."""
    record = 1, 1, 1, into.pitch_blocks, into.pitch_blocks, src.pitch_blocks
    for first, rows in chunks(src.rows, MOST_REPEATS):
        routine.lanewise(op, (into.at(first), into.at(first), src.at(first, start)), Extent(lanes, rows), record)


def reduce_short_rows(routine: Routine, op: Op, dst: Ref, src: Matrix) -> None:
    """Each row is one block, of which a mask keeps the padding off."""
    whole, rest = divmod(src.rows, BLOCKS_IN_A_REPEAT)
    calls = [(first, repeats, BLOCKS_IN_A_REPEAT) for first, repeats in chunks(whole, MOST_REPEATS)]
    for first, repeats, rows in calls + [(whole, 1, rest)] * (rest > 0):
        high, low = divmod(sum((1 << src.columns) - 1 << row * src.pitch for row in range(rows)), 1 << 64)
        done = first * BLOCKS_IN_A_REPEAT
        routine.reduce(op, at(dst, done), src.at(done), Extent((low, high), repeats))
        routine.barrier()
