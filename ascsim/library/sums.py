"""Sum and Mean, which go through a matrix row by row, and ReduceXorSum."""

from ascsim.base.arith import align_down
from ascsim.base.dtypes import float16, float32, int16
from ascsim.isa.enums import RoundMode
from ascsim.isa.lanewise import MULS
from ascsim.isa.logic import BITWISE_AND, BITWISE_NOT, BITWISE_OR
from ascsim.isa.op import Ref
from ascsim.isa.reductions import REDUCE_SUM
from ascsim.library.matrix import Matrix
from ascsim.library.routine import Room, at, counted, per_repeat, viewed
from ascsim.library.row_steps import SUMS, sum_row
from ascsim.library.steps import Steps
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder.core import Core


def sum_rows(core: Core, dst: Ref, src: Matrix, scratch: Room) -> None:
    with Steps(core, "Sum", scratch) as steps:
        if _is_sound(steps, src):
            _sum(steps, dst, src)


def mean_of_rows(core: Core, dst: Ref, src: Matrix, widens: bool, scratch: Room) -> None:
    """If it `widens`, fp16 is summed in fp32."""
    with Steps(core, "Mean", scratch) as steps:
        if not _is_sound(steps, src):
            return
        if widens and src.ref.dtype is float16:
            _wide_means(steps, dst, src)
            return
        _sum(steps, dst, src)
        if src.columns <= per_repeat(dst):
            steps.barrier()
        steps.each(MULS, src.rows, dst, dst, scalar=1 / src.columns)


def _is_sound(steps: Steps, src: Matrix) -> bool:
    needs = f"an n from 1 to inner, which is {src.pitch:,}, not {src.columns:,}"
    return steps.accepts(src.ref) and steps.demands(0 < src.columns <= src.pitch, needs)


def _sum(steps: Steps, dst: Ref, src: Matrix) -> None:
    work = steps.take(0, dst.dtype)
    for row in range(src.rows):
        if src.columns <= per_repeat(dst):
            steps.reduce(SUMS.repeats, at(dst, row), src.at(row), counted(src.columns))
        else:
            sum_row(steps, at(dst, row), src.at(row), src.columns, work)


def _wide_means(steps: Steps, dst: Ref, src: Matrix) -> None:
    wide, total = steps.take(src.pitch), steps.take(0)
    narrow = viewed(wide, float16)
    for row in range(src.rows):
        steps.convert(src.columns, wide, src.at(row))
        sum_row(steps, total, wide, src.columns, total)
        steps.step(MULS, 1, total, total, scalar=1 / src.columns)
        steps.convert(1, narrow, total)
        sum_row(steps, at(dst, row), narrow, 1, narrow)  # the one way to write a lone element


def xor_sum(core: Core, dst: Ref, src0: Ref, src1: Ref, count: int, reuses_source: bool, scratch: Room) -> None:
    """The sum is made in fp32, and rounded back."""
    with Steps(core, "ReduceXorSum", scratch) as steps:
        parts = 2 if reuses_source and steps.follows else 3
        share = align_down(steps.room.nbytes // parts // int16.sizeof(), BLOCK_BYTES)
        if not (steps.accepts(dst, (int16,)) and steps.demands(share >= count, f"{parts} times a source as scratch")):
            return
        both, either = steps.take(share, int16), steps.take(share, int16)
        steps.each(BITWISE_AND, count, both, src0, src1)
        steps.step(BITWISE_OR, count, either, src0, src1)
        steps.step(BITWISE_NOT, count, both, both)
        steps.step(BITWISE_AND, count, either, both, either)
        wide = viewed(both, float32)
        steps.convert(count, wide, either)
        core.issue(REDUCE_SUM, (wide, wide, steps.take(0), counted(count), 8, False))
        steps.barrier()
        steps.cast(1, dst, wide, RoundMode.CAST_ROUND)
        steps.barrier()
