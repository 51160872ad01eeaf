"""Steps on the rows of an fp32 matrix that the softmaxes and the normalisations share. They are A2's softmax's."""

from math import inf

from ascsim.base.arith import ceildiv, chunks
from ascsim.isa import lanewise, reductions
from ascsim.isa.lanes import Extent
from ascsim.isa.op import Op, Ref
from ascsim.isa.shuffles import BRCB
from ascsim.library.matrix import Matrix, combine_columns
from ascsim.library.routine import BLOCK, MOST_REPEATS, REPEAT, at, counted, per_repeat
from ascsim.library.row_extrema import MAXIMA, Family
from ascsim.library.steps import Steps

WIDE = BLOCK * REPEAT  # the columns that one reduction of blocks brings down to a repeat
MOST_ROWS = 240  # that fit the field of repeats, and end on a block of fp16
SUMS = Family(lanewise.ADD, reductions.BLOCK_REDUCE_SUM, reductions.WHOLE_REDUCE_SUM)

LONGEST_BASIC_ROW = 2048 - REPEAT  # in a basic block
LONG_ROW = 192  # from which an instruction covers a row, and not a column of blocks


def reduce_rows(steps: Steps, ops: Family, dst: Ref, src: Matrix, work: Ref) -> None:
    """Into results with no gaps. `work` takes a repeat for each row."""
    if src.columns >= REPEAT:
        _fold_to_repeats(steps, ops, Matrix(work, src.rows, REPEAT, REPEAT), src)
    elif ops is MAXIMA and steps.core.architecture.reduces_to_pairs_only:
        steps.step(lanewise.DUPLICATE, src.rows * REPEAT, work, scalar=-inf)
        combine_columns(steps, ops.lanes, Matrix(work, src.rows, REPEAT, REPEAT), src, 0, src.columns)
    else:
        for first, rows in chunks(src.rows, MOST_REPEATS):
            steps.reduce(ops.repeats, at(dst, first), src.at(first), Extent(src.columns, rows), (1, src.pitch_blocks))
        return
    steps.barrier()
    if steps.follows and src.rows == 1:  # which fills a block with the result
        steps.reduce(ops.repeats, dst, work, Extent(None, BLOCK), (1, 0))
    else:
        steps.reduce(ops.blocks, work, work, counted(src.rows * REPEAT))
        steps.barrier()
        steps.reduce(ops.blocks, dst, work, counted(src.rows * BLOCK))


def _fold_to_repeats(steps: Steps, ops: Family, work: Matrix, src: Matrix) -> None:
    if src.columns >= WIDE:
        fold_wide_rows(steps, ops, work.ref, src)
    elif src.columns >= 2 * REPEAT:
        fold_strips(steps, ops.lanes, work.ref, src)
    else:
        steps.move(src.rows * REPEAT, work.ref, src.ref, (1, 1, BLOCK, src.pitch_blocks))
    fold_tail(steps, ops.lanes, work, src)


def fold_tail(steps: Steps, op: Op, work: Matrix, src: Matrix) -> None:
    """Bring in the columns after the last whole repeat."""
    if tail := src.columns % REPEAT:
        steps.barrier()
        if src.pitch_blocks <= MOST_REPEATS:
            combine_columns(steps, op, work, src, src.columns - tail, tail)
            return
        for row in range(src.rows):
            steps.lanewise(op, (work.at(row), work.at(row), src.at(row, src.columns - tail)), Extent(tail, 1))


def fold_wide_rows(steps: Steps, ops: Family, dst: Ref, src: Matrix) -> None:
    """The whole repeats of each row, onto one."""
    for row in range(src.rows):
        steps.reduce(ops.blocks, at(dst, row * REPEAT), src.at(row), Extent(None, BLOCK))
    if src.columns >= WIDE + REPEAT:
        _accumulate_rows(steps, ops.lanes, dst, src, WIDE)


def fold_strips(steps: Steps, op: Op, dst: Ref, src: Matrix) -> None:
    """The same, by strips of columns or by rows, whichever takes fewer instructions."""
    strips, work = src.columns // REPEAT, Matrix(dst, src.rows, REPEAT, REPEAT)
    record = 1, 1, 1, BLOCK, src.pitch_blocks, src.pitch_blocks
    steps.lanewise(op, (dst, src.ref, src.at(0, REPEAT)), Extent(None, src.rows), record)
    if src.rows <= strips:
        _accumulate_rows(steps, op, dst, src, 2 * REPEAT)
        return
    for strip in range(2, strips):
        steps.barrier()
        combine_columns(steps, op, work, src, strip * REPEAT, REPEAT)


def _accumulate_rows(steps: Steps, op: Op, dst: Ref, src: Matrix, start: int) -> None:
    for first, repeats in list(steps.repeats((src.columns - start) // REPEAT)) or [(0, 0)]:
        steps.barrier()
        for row in range(src.rows):
            own, rest = at(dst, row * REPEAT), src.at(row, start + first * REPEAT)
            steps.lanewise(op, (own, rest, own), Extent(None, repeats), (1, 1, 1, 0, BLOCK, 0))


def spread(steps: Steps, dst: Ref, src: Ref, rows: int, width: int = BLOCK) -> None:
    """Each value fills `width` elements, for a multiple of eight rows."""
    for part in range(0, width, BLOCK):
        steps.core.issue(BRCB, (at(dst, part), src, ceildiv(rows, BLOCK), (width // BLOCK, width)))


def by_rows(steps: Steps, op: Op, dst: Ref, src: Matrix, values: Ref, width: int = BLOCK) -> None:
    """Combine each row, with its padding, and its own value. The values are spread to `width` elements."""
    if src.pitch >= LONG_ROW:
        for row in range(src.rows):
            refs = at(dst, row * src.pitch), src.at(row), at(values, row * width)
            steps.each(op, src.pitch, *refs, record=(1, 1, 0, BLOCK, BLOCK, 0))
        return
    record = src.pitch_blocks, src.pitch_blocks, width // BLOCK, src.pitch, src.pitch, width
    for column in range(0, src.pitch, BLOCK):
        steps.each(op, src.rows * BLOCK, at(dst, column), src.at(0, column), values, record=record)


def by_columns(steps: Steps, op: Op, dst: Ref, src: Matrix, vector: Ref) -> None:
    """Combine each row and one vector, by rows or by strips, whichever takes fewer instructions."""
    if src.columns // REPEAT >= src.rows or src.pitch_blocks > MOST_REPEATS:
        for row in range(src.rows):
            steps.each(op, src.columns, at(dst, row * src.pitch), src.at(row), vector)
        return
    record = 1, 1, 1, src.pitch_blocks, src.pitch_blocks, 0
    for first, rows in chunks(src.rows, MOST_REPEATS):
        for start, lanes in chunks(src.columns, REPEAT):
            refs = at(dst, first * src.pitch + start), src.at(first, start), at(vector, start)
            steps.lanewise(op, refs, Extent(lanes, rows), record)


def sum_row(steps: Steps, dst: Ref, src: Ref, count: int, work: Ref) -> None:
    """Of any type of float, by sums of repeats until one is left. Each has a barrier after it."""
    while count > per_repeat(src):
        steps.reduce(SUMS.repeats, work, src, counted(count))
        steps.barrier()
        src, count = work, ceildiv(count, per_repeat(src))
    steps.reduce(SUMS.repeats, dst, src, counted(count))
    steps.barrier()
