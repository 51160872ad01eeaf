"""The product of each row of an fp32 matrix, and whether any or all of each row of bytes is set."""

from ascsim.base.dtypes import float16
from ascsim.isa.indexed import EVERY_LANE, GATHER_MASK, SieveFields
from ascsim.isa.lanewise import MUL
from ascsim.isa.op import Op, Ref
from ascsim.library.matrix import Matrix, move, reduce_short_rows
from ascsim.library.routine import BLOCK, REPEAT, at, per_block
from ascsim.library.row_extrema import Family
from ascsim.library.row_steps import spread
from ascsim.library.steps import Steps


def multiply_rows(steps: Steps, dst: Ref, src: Matrix, reuses_source: bool) -> None:
    """Each row is halved down to a block, whose lanes are spread to blocks and halved in turn."""
    blocks, results = steps.take(REPEAT), src.ref if reuses_source else steps.take(0)
    for row in range(src.rows):
        work, count = src.at(row) if reuses_source else at(results, row * BLOCK), src.columns
        if not reuses_source:
            count = _fold_into(steps, work, src.at(row), count)
        _halve(steps, MUL, work, count, BLOCK)
        spread(steps, blocks, work, 1)
        steps.barrier()
        _halve(steps, MUL, blocks, min(count, BLOCK) * BLOCK, BLOCK)
        move(steps, at(results, row * BLOCK), blocks, BLOCK)
    steps.core.issue(GATHER_MASK, (dst, results, EVERY_LANE, 1, SieveFields(1, src.rows, 1, 0)))


def _fold_into(steps: Steps, work: Ref, row: Ref, count: int) -> int:
    """The first step, which leaves the source as it is. Returns how many elements are left."""
    if count <= BLOCK:
        move(steps, work, row, count)
        return count
    width = 1 << (count - 1).bit_length() - 1
    if count < 2 * width:
        move(steps, work, row, width)
    steps.step(MUL, count - width, work, work if count < 2 * width else row, at(row, width))
    return width


def _halve(steps: Steps, op: Op, work: Ref, count: int, until: int) -> None:
    while count > until:
        width = 1 << (count - 1).bit_length() - 1
        steps.step(op, count - width, work, work, at(work, width))
        count = width


def best_of_byte_rows(steps: Steps, ops: Family, dst: Ref, src: Matrix) -> None:
    """In fp16, since no vector instruction of A2 computes on bytes."""
    work, blocks = steps.take(src.pitch, float16), steps.take(0, float16)
    block = per_block(work)
    for row in range(src.rows):
        steps.convert(src.pitch, work, src.at(row))
        _halve(steps, ops.lanes, work, src.columns, block)
        move(steps, at(blocks, row * block), work, block)
    reduce_short_rows(steps, ops.blocks, work, Matrix(blocks, src.rows, min(src.columns, block), block))
    steps.convert(src.rows, dst, work)
