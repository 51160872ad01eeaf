"""LayerNorm in the form that gives each row's mean and variance, and DeepNorm, which first adds two matrices."""

from typing import NamedTuple

from ascsim.base.arith import chunks
from ascsim.base.dtypes import float32, int16
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import ADD, ADDS, AXPY, DIV, DUPLICATE, MUL, MULS, SQRT, SUB
from ascsim.isa.op import Op, Ref
from ascsim.library.masked import select_or
from ascsim.library.matrix import Matrix
from ascsim.library.norms import in_registers
from ascsim.library.norms.in_registers import Affine
from ascsim.library.routine import BLOCK, MOST_REPEATS, REPEAT, Room, at, viewed
from ascsim.library.row_steps import SUMS
from ascsim.library.steps import Steps
from ascsim.recorder import selections
from ascsim.recorder.core import Core


class Outputs(NamedTuple):
    rows: Ref
    means: Ref
    spreads: Ref  # the variances, or the reciprocals of the deviations


def layer_norm(
    core: Core, dst: Outputs, src: Matrix, affine: Affine, epsilon: float, split: int, reuses: bool, scratch: Room
) -> None:
    """`split` rows at a time. A2's library takes the padding into both statistics, and divides by the columns."""
    with Steps(core, "LayerNorm", scratch) as steps:
        if not is_sound(steps, src, split):
            return
        if not steps.follows:
            _in_registers(steps, dst, in_registers.widened(steps, src), affine, epsilon)
            return
        is_half = src.ref.dtype is not float32
        means, variances = (steps.take(src.rows), steps.take(src.rows)) if is_half else dst[1:]
        first_copy = src.ref if reuses and not is_half else steps.take(split * src.pitch)
        work = first_copy, steps.take(split * src.pitch), steps.take(split * src.pitch)
        for first, rows in chunks(src.rows, split):
            own = Outputs(at(dst.rows, first * src.pitch), at(means, first), at(variances, first))
            _tile(steps, own, src._replace(ref=src.at(first), rows=rows), affine, epsilon, work)
        if is_half:
            steps.convert(src.rows, dst.means, means)
            steps.convert(src.rows, dst.spreads, variances)


def deep_norm(core: Core, dst: Outputs, src: Matrix, added: Ref, alpha: float, affine: Affine, epsilon: float) -> None:
    """LayerNorm of alpha * src + added."""
    with Steps(core, "DeepNorm", follows=False) as steps:
        if is_sound(steps, src, 1):
            x = in_registers.widened(steps, src._replace(ref=added))
            steps.each(AXPY, src.rows * src.pitch, x.ref, src.ref, scalar=alpha)
            _in_registers(steps, dst, x, affine, epsilon)


def is_sound(steps: Steps, src: Matrix, split: int) -> bool:
    needs = f"rows of whole blocks and some columns in them, not {src.columns:,} of {src.pitch:,} elements"
    return (
        steps.accepts(src.ref, in_registers.types_of(steps))
        and steps.demands(split > 0 or not steps.follows, "a tiling, which the host leaves empty if scratch is short")
        and steps.demands(src.pitch % BLOCK == 0 and 0 < src.columns <= src.pitch, needs)
    )


def _in_registers(steps: Steps, dst: Outputs, x: Matrix, affine: Affine, epsilon: float) -> None:
    means, variances = in_registers.centre(steps, x)
    in_registers.scale(steps, dst.rows, x, variances, epsilon, affine)
    steps.convert(x.rows, dst.means, means)
    steps.convert(x.rows, dst.spreads, variances)


def sum_in_place(steps: Steps, dst: Ref, heads: Ref, src: Matrix) -> None:
    """The sum of each padded row, which it spoils, into `dst`, and into the head of each row of another matrix."""
    whole, tail = divmod(src.pitch, REPEAT)
    for row in range(src.rows if src.pitch > REPEAT else 0):
        for start, extent in ((REPEAT, Extent(None, whole - 1)), (whole * REPEAT, Extent(tail, 1))):
            if extent.repeats and extent.mask != 0:
                steps.lanewise(ADD, (src.at(row), src.at(row, start), src.at(row)), extent, (1, 1, 1, 0, BLOCK, 0))
                steps.barrier()
    for first, rows in chunks(src.rows, MOST_REPEATS):
        extent, strides = Extent(min(src.pitch, REPEAT), rows), (1, src.pitch_blocks)
        steps.reduce(SUMS.repeats, at(dst, first), src.at(first), extent, strides)
        steps.reduce(SUMS.repeats, at(heads, first * src.pitch), src.at(first), extent, strides, src.pitch)
        steps.barrier()


def _fill_rows(steps: Steps, dst: Matrix, heads: Ref) -> None:
    """With the value at the head of each row, through the compare register, by a Select that takes no lane."""
    for row in range(dst.rows):
        selections.set_cmp_mask(steps.core, at(heads, row * dst.pitch))
        steps.barrier()
        if not row:
            steps.step(DUPLICATE, dst.pitch, viewed(heads, int16), scalar=0)
        select_or(steps, dst.pitch, dst.at(row), viewed(heads, int16), dst.at(row))


def _tile(steps: Steps, dst: Outputs, src: Matrix, affine: Affine, epsilon: float, work: tuple[Ref, Ref, Ref]) -> None:
    (a, b, c), size, x = work, src.rows * src.pitch, src.ref
    if x.dtype is not float32:
        steps.convert(size, x := a, src.ref)
    steps.step(MULS, size, c, x, scalar=1 / src.columns)
    sum_in_place(steps, dst.means, b, src._replace(ref=c))
    _fill_rows(steps, src._replace(ref=c), b)
    steps.step(SUB, size, b, x, c)
    steps.step(MUL, size, c, b, b)
    steps.step(MULS, size, a, c, scalar=1 / src.columns)
    sum_in_place(steps, dst.spreads, c, src._replace(ref=a))
    steps.barrier()
    _fill_rows(steps, src._replace(ref=a), c)
    steps.step(ADDS, size, c, a, scalar=epsilon)
    steps.step(SQRT, size, a, c)
    steps.step(DUPLICATE, BLOCK, c, scalar=1)
    steps.step(DIV, size, a, c, a, record=(1, 0, 1, BLOCK, 0, BLOCK))
    steps.step(MUL, size, c, a, b)
    is_half = dst.rows.dtype is not float32
    _with_vector(steps, MUL, b, src._replace(ref=c), affine.gamma, a)
    _with_vector(steps, ADD, a if is_half else dst.rows, src._replace(ref=b), affine.beta, c)
    if is_half:
        steps.convert(size, dst.rows, a)


def _with_vector(steps: Steps, op: Op, dst: Ref, src: Matrix, vector: Ref | None, wide: Ref) -> None:
    assert vector is not None
    if vector.dtype is not float32:
        steps.convert(src.pitch, wide, vector)
    for row in range(src.rows):
        steps.each(op, src.pitch, at(dst, row * src.pitch), src.at(row), vector if vector.dtype is float32 else wide)
    steps.barrier()
