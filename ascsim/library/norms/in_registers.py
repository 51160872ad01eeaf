"""What stands in for a normalisation whose own instructions are not followed. It takes the whole matrix at once."""

from typing import NamedTuple

from ascsim.base.arith import chunks
from ascsim.base.dtypes import DataType, bfloat16, float32
from ascsim.isa.lanewise import ADD, ADDS, DIV, DUPLICATE, MUL, MULS, SQRT, SUB
from ascsim.isa.op import Op, Ref
from ascsim.library.matrix import Matrix
from ascsim.library.rearrange import Axis, rearrange
from ascsim.library.routine import at
from ascsim.library.row_steps import MOST_ROWS, SUMS, by_columns, by_rows, reduce_rows, spread
from ascsim.library.steps import FLOATS, Steps


class Affine(NamedTuple):
    gamma: Ref | None
    beta: Ref | None


def types_of(steps: Steps) -> tuple[DataType, ...]:
    return (*FLOATS, bfloat16) if steps.core.architecture.has_register_routines else FLOATS


def total_rows(steps: Steps, dst: Ref, src: Matrix) -> None:
    for first, rows in chunks(src.rows, MOST_ROWS):
        reduce_rows(steps, SUMS, at(dst, first), src._replace(ref=src.at(first), rows=rows), steps.take(0))
    steps.barrier()


def with_rows(steps: Steps, op: Op, dst: Ref, src: Matrix, values: Ref) -> None:
    """Combine each row and its own value."""
    for first, rows in chunks(src.rows, MOST_ROWS):
        spread(steps, steps.take(0), at(values, first), rows)
        by_rows(steps, op, at(dst, first * src.pitch), src._replace(ref=src.at(first), rows=rows), steps.take(0))
    steps.barrier()


def widened(steps: Steps, src: Matrix) -> Matrix:
    """A copy in fp32."""
    copy = src._replace(ref=steps.take(src.rows * src.pitch))
    steps.convert(src.rows * src.pitch, copy.ref, src.ref)
    return copy


def centre(steps: Steps, x: Matrix) -> tuple[Ref, Ref]:
    """Take its mean from each row. Returns the means, and the variances."""
    means, variances, squares = steps.take(x.rows), steps.take(x.rows), steps.take(x.rows * x.pitch)
    total_rows(steps, means, x)
    steps.each(MULS, x.rows, means, means, scalar=1 / x.columns)
    with_rows(steps, SUB, x.ref, x, means)
    steps.each(MUL, x.rows * x.pitch, squares, x.ref, x.ref)
    total_rows(steps, variances, x._replace(ref=squares))
    steps.each(MULS, x.rows, variances, variances, scalar=1 / x.columns)
    return means, variances


def reciprocal_roots(steps: Steps, dst: Ref, variances: Ref, epsilon: float, count: int, ones: Ref) -> None:
    steps.step(ADDS, count, dst, variances, scalar=epsilon)
    steps.step(DUPLICATE, count, ones, scalar=1)
    steps.step(SQRT, count, dst, dst)
    steps.step(DIV, count, dst, ones, dst)


def scale(steps: Steps, dst: Ref, x: Matrix, variances: Ref, epsilon: float, affine: Affine) -> Ref:
    """Finish rows that are centred. Returns the reciprocals of their deviations."""
    rstd = steps.take(x.rows)
    reciprocal_roots(steps, rstd, variances, epsilon, x.rows, steps.take(0))
    with_rows(steps, MUL, x.ref, x, rstd)
    for op, vector in zip((MUL, ADD), affine, strict=True):
        if vector:
            steps.convert(x.columns, steps.take(0), vector)
            by_columns(steps, op, x.ref, x, steps.take(0))
    steps.convert(x.rows * x.pitch, dst, x.ref)
    return rstd


def deliver(steps: Steps, count: int, dst: Ref | None, statistics: Ref) -> None:
    if dst:
        steps.convert(count, dst, statistics)


def exact_copy(steps: Steps, count: int, src: Ref) -> Ref:
    """Of fp32 values, with room for a Brcb to read past their end."""
    copy = steps.take(count, float32)
    rearrange(steps, copy, src, [Axis(count, 1, 1)])
    return copy
