"""The maximum or the minimum of each row. A row is folded onto its first block or repeat, and that is reduced."""

from typing import NamedTuple

from ascsim.base.arith import chunks
from ascsim.isa import lanewise, reductions
from ascsim.isa.lanes import Extent
from ascsim.isa.op import Op, Ref
from ascsim.library.matrix import Matrix, combine, combine_columns, move, reduce_short_rows
from ascsim.library.routine import BLOCKS_IN_A_REPEAT, MOST_REPEATS, Routine, at, counted, per_block, per_repeat


class Family(NamedTuple):
    lanes: Op
    blocks: Op
    repeats: Op


MAXIMA = Family(lanewise.MAX, reductions.BLOCK_REDUCE_MAX, reductions.WHOLE_REDUCE_MAX)
MINIMA = Family(lanewise.MIN, reductions.BLOCK_REDUCE_MIN, reductions.WHOLE_REDUCE_MIN)


def best_of_rows(routine: Routine, ops: Family, dst: Ref, src: Matrix, scratch: Ref | None) -> None:
    """With no `scratch` it works in the source."""
    block, repeat = per_block(dst), per_repeat(dst)
    if src.columns < block:
        reduce_short_rows(routine, ops.blocks, dst, src)
    elif src.columns == block:
        _of_blocks(routine, ops, dst, src)
    elif src.columns < repeat:
        _of_blocks(routine, ops, dst, _folded(routine, ops.lanes, src, scratch, block))
    elif src.pitch_blocks <= MOST_REPEATS:
        _of_repeats(routine, ops, dst, _folded(routine, ops.lanes, src, scratch, repeat))
    else:
        _of_repeats(routine, ops, dst, _folded_by_rows(routine, ops.lanes, src, scratch))


def _strides(matrix: Matrix, width: int) -> tuple[int, int]:
    """That sweep the first `width` columns, which are a block or a repeat, of every row."""
    blocks = matrix.pitch_blocks
    return (blocks, BLOCKS_IN_A_REPEAT * blocks) if width == per_block(matrix.ref) else (1, blocks)


def _folded(routine: Routine, op: Op, src: Matrix, scratch: Ref | None, width: int) -> Matrix:
    work = Matrix(scratch, src.rows, width, width) if scratch else src._replace(columns=width)
    (own_block, own_repeat), (src_block, src_repeat) = _strides(work, width), _strides(src, width)
    if scratch:
        move(routine, scratch, src.ref, src.rows * width, (own_block, src_block, own_repeat, src_repeat))
    record = own_block, own_block, src_block, own_repeat, own_repeat, src_repeat
    for start, lanes in list(chunks(src.columns, width))[1:]:
        if lanes == width:
            combine(routine, op, (work.ref, work.ref, src.at(0, start)), src.rows * width, record)
        else:
            combine_columns(routine, op, work, src, start, lanes)
            routine.barrier()
    return work


def _folded_by_rows(routine: Routine, op: Op, src: Matrix, scratch: Ref | None) -> Matrix:
    """For a pitch that no repeat stride holds."""
    width = per_repeat(src.ref)
    work = Matrix(scratch or src.ref, src.rows, width, width)
    for row in range(src.rows):
        if scratch:
            move(routine, work.at(row), src.at(row), width)
        for start, lanes in list(chunks(src.columns, width))[1:]:
            so_far = src.at(row) if start == width and not scratch else work.at(row)
            combine(routine, op, (work.at(row), so_far, src.at(row, start)), lanes)
    return work


def _of_blocks(routine: Routine, ops: Family, dst: Ref, work: Matrix) -> None:
    block = per_block(dst)
    routine.reduce(ops.blocks, dst, work.ref, counted(work.rows * block), _strides(work, block))


def _of_repeats(routine: Routine, ops: Family, dst: Ref, work: Matrix) -> None:
    width, strides = work.columns, (1, work.pitch_blocks)
    if dst.dtype.bits == 32:  # two reductions of blocks are quicker than one of repeats
        routine.reduce(ops.blocks, work.ref, work.ref, counted(work.rows * width), strides)
        routine.barrier()
        _of_blocks(routine, ops, dst, work._replace(pitch=per_block(dst)))
    elif routine.core.architecture.reduces_to_pairs_only:
        while (width := width // 2) >= per_block(dst):
            combine_columns(routine, ops.lanes, work, work, width, width)
            routine.barrier()
        _of_blocks(routine, ops, dst, work)
    else:
        for first, rows in chunks(work.rows, MOST_REPEATS):
            routine.reduce(ops.repeats, at(dst, first), work.at(first), Extent(width, rows), strides)
            routine.barrier()
