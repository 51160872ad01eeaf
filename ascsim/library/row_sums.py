"""The sum of each row of an fp32 matrix."""

from ascsim.base.arith import chunks
from ascsim.isa.copies import Bursts
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import ADD
from ascsim.isa.op import Ref
from ascsim.isa.reductions import BLOCK_REDUCE_SUM, PAIR_REDUCE_SUM, WHOLE_REDUCE_SUM
from ascsim.library.matrix import Matrix, combine_columns, reduce_short_rows
from ascsim.library.routine import BLOCK, MOST_REPEATS, REPEAT, Routine, at, counted

_MOST_ROWS = 248  # that both fit the field of repeats and end on a block of the target


def sum_rows(routine: Routine, dst: Ref, src: Matrix, scratch: Ref | None) -> None:
    """With no `scratch` it works in the source."""
    if src.columns <= BLOCK:
        reduce_short_rows(routine, BLOCK_REDUCE_SUM, dst, src)
        return
    for first, rows in chunks(src.rows, _MOST_ROWS):
        part, target = src._replace(ref=src.at(first), rows=rows), at(dst, first)
        if src.columns <= REPEAT:
            routine.reduce(WHOLE_REDUCE_SUM, target, part.ref, Extent(src.columns, rows), (1, src.pitch_blocks))
        else:
            _halve(routine, target, _folded(routine, part, scratch and at(scratch, first * REPEAT)))
    routine.barrier()


def _folded(routine: Routine, src: Matrix, scratch: Ref | None) -> Matrix:
    """Packed rows of a power of two, to which the rest of each row has been added."""
    width = 1 << (src.columns - 1).bit_length() - 1
    packed = Matrix(scratch or src.ref, src.rows, width, width)
    if scratch:
        _pack(routine, packed, src)
    _add_rest(routine, packed if scratch else src, src, width)
    if not scratch:
        _pack(routine, packed, src)
    return packed


def _pack(routine: Routine, dst: Matrix, src: Matrix) -> None:
    routine.copy(dst.ref, src.ref, Bursts(src.rows, dst.pitch_blocks, src.pitch_blocks - dst.pitch_blocks, 0))
    routine.barrier()


def _add_rest(routine: Routine, into: Matrix, src: Matrix, width: int) -> None:
    """By columns or by rows, whichever takes fewer instructions."""
    strips = list(chunks(src.columns - width, REPEAT))
    if len(strips) < src.rows and src.pitch_blocks <= MOST_REPEATS:
        for start, lanes in strips:
            combine_columns(routine, ADD, into._replace(ref=into.at(0, start)), src, width + start, lanes)
    else:
        for row in range(src.rows):
            routine.lanewise(ADD, (into.at(row), into.at(row), src.at(row, width)), counted(src.columns - width))
    routine.barrier()


def _halve(routine: Routine, dst: Ref, packed: Matrix) -> None:
    work, rows, width, _ = packed
    while width > REPEAT:
        routine.reduce(PAIR_REDUCE_SUM, work, work, counted(rows * width))
        routine.barrier()
        width //= 2
    routine.reduce(BLOCK_REDUCE_SUM, work, work, counted(rows * REPEAT))
    routine.barrier()
    routine.reduce(BLOCK_REDUCE_SUM, dst, work, counted(rows * BLOCK))
