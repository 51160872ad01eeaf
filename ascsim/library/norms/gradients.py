"""The backward pass of LayerNorm, in two routines: one for its input, and one for its gamma and beta."""

from typing import NamedTuple

from ascsim.base.arith import chunks
from ascsim.base.dtypes import float32
from ascsim.isa.lanewise import ADD, ADDS, MUL, MULS, SUB
from ascsim.isa.op import Ref
from ascsim.library.matrix import Matrix
from ascsim.library.norms.in_registers import reciprocal_roots, total_rows, widened, with_rows
from ascsim.library.norms.layer import is_sound
from ascsim.library.routine import Room, at
from ascsim.library.row_steps import by_columns
from ascsim.library.steps import Steps
from ascsim.recorder.core import Core


class Forward(NamedTuple):
    """What the forward pass was given, and what it found."""

    x: Ref
    variances: Ref
    means: Ref
    gamma: Ref


def of_input(core: Core, dx: Ref, normalised: Ref, dy: Matrix, forward: Forward, epsilon: float) -> None:
    """It also gives the normalised rows, which `of_affine` takes."""
    with Steps(core, "LayerNormGrad", follows=False) as steps:
        if not is_sound(steps, dy, 1):
            return
        size, rows = dy.rows * dy.pitch, dy.rows
        x, slope, products = widened(steps, dy._replace(ref=forward.x)), widened(steps, dy), steps.take(size)
        means, rstd, shares = steps.take(rows), steps.take(rows), steps.take(rows)
        steps.convert(rows, means, forward.means)
        steps.convert(rows, rstd, forward.variances)
        reciprocal_roots(steps, rstd, rstd, epsilon, rows, steps.take(0))
        with_rows(steps, SUB, x.ref, x, means)
        with_rows(steps, MUL, x.ref, x, rstd)
        steps.convert(size, normalised, x.ref)
        steps.convert(dy.columns, steps.take(0), forward.gamma)
        by_columns(steps, MUL, slope.ref, slope, steps.take(0))
        steps.each(MUL, size, products, slope.ref, x.ref)
        for dst, terms in ((means, slope), (shares, x._replace(ref=products))):
            total_rows(steps, dst, terms)
            steps.each(MULS, rows, dst, dst, scalar=1 / dy.columns)
        with_rows(steps, SUB, slope.ref, slope, means)
        with_rows(steps, MUL, x.ref, x, shares)
        steps.each(SUB, size, slope.ref, slope.ref, x.ref)
        with_rows(steps, MUL, slope.ref, slope, rstd)
        steps.convert(size, dx, slope.ref)


def of_affine(
    core: Core, dst: tuple[Ref, Ref], normalised: Ref, dy: Matrix, split: int, reuses: bool, room: Room
) -> None:
    """`dst` is the gradients of gamma and of beta. It takes `split` rows at a time."""
    with Steps(core, "LayerNormGradBeta", room) as steps:
        is_packed = dy.columns == dy.pitch or not steps.follows
        needs = "rows with no padding on this chip, whose library steps from row to row by the columns"
        if not (is_sound(steps, dy, split) and steps.demands(is_packed, needs)):
            return
        split, is_half = split if steps.follows else dy.rows, dy.ref.dtype is not float32
        totals = (steps.take(dy.pitch), steps.take(dy.pitch)) if is_half else dst
        wide = steps.take(split * dy.pitch * is_half)
        products = normalised if reuses and not is_half else steps.take(split * dy.pitch)
        for first, rows in chunks(dy.rows, split):
            size, slope, x = rows * dy.pitch, dy.at(first), at(normalised, first * dy.pitch)
            if is_half:
                steps.convert(size, slope := wide, dy.at(first))
                steps.convert(size, x := products, at(normalised, first * dy.pitch))
            steps.step(MUL, size, products, slope, x)
            for total, terms in zip(totals, (products, slope), strict=True):
                _add_rows(steps, total, dy._replace(ref=terms, rows=rows), clears=not first)
            if is_half:
                for narrow, total in zip(dst, totals, strict=True):
                    steps.convert(dy.columns, narrow, total)


def _add_rows(steps: Steps, total: Ref, src: Matrix, clears: bool) -> None:
    if clears:
        steps.step(ADDS, src.columns, total, src.ref, scalar=0)
    for row in range(clears, src.rows):
        steps.step(ADD, src.columns, total, src.at(row), total)
