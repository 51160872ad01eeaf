"""Welford's running mean and sum of squared differences: the update of each lane, and their merger into one."""

from typing import NamedTuple

from ascsim.base.arith import align_down, align_up, chunks
from ascsim.base.dtypes import float32
from ascsim.isa.lanewise import ADD, DUPLICATE, MUL, MULS, SUB
from ascsim.isa.op import Ref
from ascsim.library.matrix import Matrix
from ascsim.library.norms.in_registers import total_rows, types_of, with_rows
from ascsim.library.routine import BLOCK, REPEAT, Room, at
from ascsim.library.steps import Steps
from ascsim.program.pattern import REPEAT_BYTES
from ascsim.recorder.core import Core


class Moments(NamedTuple):
    means: Ref
    squares: Ref


class Updating(NamedTuple):
    lanes: int
    updated: int  # the first so many
    copies_rest: bool
    reuses_source: bool


class Merger(NamedTuple):
    """WelfordFinalizePara. The head lanes have had `head_count` samples each, and the rest `tail_count`."""

    samples: int  # of each lane, if there is no tail
    lanes: int
    head_count: int
    head_lanes: int
    tail_count: int
    tail_lanes: int
    lane_weight: float
    sample_weight: float
    variance_weight: float


def copies_in_update(is_half: bool, reuses_source: bool) -> int:
    """Of the lanes in hand, in its scratch."""
    return 3 if is_half else 1 if reuses_source else 2


def update(core: Core, new: Moments, old: Moments, src: Ref, weight: float, how: Updating, scratch: Room) -> None:
    """`weight` is the reciprocal of the number of samples, with this one."""
    with Steps(core, "WelfordUpdate", scratch) as steps:
        is_half, reuses = src.dtype is not float32, how.reuses_source and steps.follows
        copies = copies_in_update(is_half, reuses)
        if not (steps.accepts(src, types_of(steps)) and steps.has_room(copies * REPEAT_BYTES)):
            return
        if how.copies_rest and (rest := align_up(how.lanes - how.updated, BLOCK)) > 0:
            for target, source in zip(new, old, strict=True):
                if target != source:
                    steps.copy(at(target, how.lanes - rest), at(source, how.lanes - rest), rest)
            steps.barrier()
        most = align_down(steps.floats // copies, REPEAT)
        work = [steps.take(most) for _ in range(copies)]
        for start, lanes in chunks(how.updated, most):
            x = work[-1] if is_half else at(src, start)
            steps.barrier()
            if is_half:
                steps.convert(lanes, x, at(src, start))
            after, before = (Moments(*(at(ref, start) for ref in each)) for each in (new, old))
            _update(steps, lanes, after, before, x, weight, (x if copies == 1 else work[1], work[0]))


def _update(steps: Steps, count: int, new: Moments, old: Moments, x: Ref, weight: float, work: tuple[Ref, Ref]) -> None:
    """The first of the `work` may be x itself. Then the second difference is the first, less the mean's move."""
    gaps, moves = work
    steps.step(SUB, count, gaps, x, old.means)
    steps.step(MULS, count, moves, gaps, scalar=weight)
    steps.step(ADD, count, new.means, moves, old.means)
    steps.step(SUB, count, moves, *((gaps, moves) if gaps == x else (x, new.means)))
    steps.step(MUL, count, gaps, gaps, moves)
    steps.step(ADD, count, new.squares, gaps, old.squares)


def finalize(core: Core, dst: Moments, src: Moments, counts: Ref | None, how: Merger) -> None:
    """It gives the mean and the variance. Before the 950 each heads a block of zeros."""
    with Steps(core, "WelfordFinalize", follows=False) as steps:
        if not steps.demands(how.lanes > 0, "some lanes"):
            return
        row = Matrix(steps.take(how.lanes), 1, how.lanes, align_up(how.lanes, BLOCK))
        weights, mean, variance = _counts(steps, counts, how), steps.take(BLOCK), steps.take(BLOCK)
        is_even = counts is None and not (how.tail_count and how.tail_lanes)
        if is_even:
            steps.each(MULS, how.lanes, row.ref, src.means, scalar=how.lane_weight)
        else:
            steps.each(MUL, how.lanes, row.ref, src.means, weights)
            steps.each(MULS, how.lanes, row.ref, row.ref, scalar=how.sample_weight)
        total_rows(steps, mean, row)
        steps.convert(how.lanes, row.ref, src.means)
        with_rows(steps, SUB, row.ref, row, mean)
        for op, other in ((MUL, row.ref), (MUL, weights), (ADD, src.squares)):
            steps.each(op, how.lanes, row.ref, row.ref, other)
        steps.each(MULS, how.lanes, row.ref, row.ref, scalar=how.variance_weight)
        total_rows(steps, variance, row)
        for target, result in zip(dst, (mean, variance), strict=True):
            if not core.architecture.has_register_routines:
                steps.step(DUPLICATE, BLOCK, target, scalar=0)
            steps.convert(1, target, result)


def _counts(steps: Steps, given: Ref | None, how: Merger) -> Ref:
    """The samples of each lane, in fp32."""
    counts = steps.take(how.lanes)
    if given:
        steps.cast(how.lanes, counts, given)
    elif how.tail_count and how.tail_lanes:
        steps.each(DUPLICATE, how.lanes, counts, scalar=how.tail_count)
        steps.each(DUPLICATE, min(how.head_lanes, how.lanes), counts, scalar=how.head_count)
    else:
        steps.each(DUPLICATE, how.lanes, counts, scalar=how.samples)
    return counts
