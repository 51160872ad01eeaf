"""RmsNorm."""

from ascsim.base.arith import chunks
from ascsim.base.dtypes import float32
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import ADD, ADDS, EXP, LN, MUL, MULS
from ascsim.isa.op import Ref
from ascsim.isa.shuffles import BRCB
from ascsim.library.matrix import Matrix
from ascsim.library.norms.in_registers import total_rows, with_rows
from ascsim.library.norms.tiling import RmsNormTiling
from ascsim.library.routine import BLOCK, MOST_REPEATS, REPEAT, Room, at, counted
from ascsim.library.row_steps import SUMS, by_columns, sum_row
from ascsim.library.steps import Steps
from ascsim.program.instruction import Pipe
from ascsim.recorder.core import Core


def rms_norm(
    core: Core, dst: Ref, src: Ref, gamma: Ref, epsilon: float, tiling: RmsNormTiling, is_basic: bool, scratch: Room
) -> None:
    with Steps(core, "RmsNorm", scratch) as steps:
        pitch, split, is_basic = tiling.h_length, tiling.main_bs_length, is_basic and steps.follows
        if not (
            steps.accepts(src) and steps.demands(split > 0, "a tiling from GetRmsNormTilingInfo, which has failed")
        ):
            return
        if not steps.demands(pitch % (REPEAT if is_basic else BLOCK) == 0, f"rows of whole {_unit(is_basic)}"):
            return
        rows = tiling.loop_round * split + tiling.tail_bs_length
        split = split if steps.follows else max(rows, 1)
        scales = steps.take(split)
        work = steps.take(split * pitch)
        wide = steps.take(split * pitch * (not steps.follows))
        for first, count in chunks(rows, split):
            x = Matrix(at(src, first * pitch), count, tiling.original_h_length, pitch)
            if src.dtype is not float32:
                steps.convert(count * pitch, wide, x.ref)
                x = x._replace(ref=wide)
            _find_scales(steps, scales, x, work, (tiling.reciprocal_of_h_length, epsilon), is_basic)
            _scale_rows(steps, work, x, scales, is_basic)
            _weigh(steps, at(dst, first * pitch), x._replace(ref=work, columns=pitch), gamma, wide)


def _unit(is_basic: bool) -> str:
    return "repeats in a basic block" if is_basic else "blocks"


def _find_scales(steps: Steps, dst: Ref, x: Matrix, work: Ref, terms: tuple[float, float], is_basic: bool) -> None:
    """`terms` are what the sum of squares is multiplied by, and what is then added."""
    steps.step(MUL, x.rows * x.pitch, work, x.ref, x.ref)
    squares = x._replace(ref=work)
    if not steps.follows:
        total_rows(steps, dst, squares)
    elif is_basic:
        record = 1, 1, 1, *[x.pitch_blocks] * 3
        for start in range(REPEAT, x.pitch, REPEAT):
            steps.step(ADD, x.rows * REPEAT, work, work, at(work, start), record=record)
        steps.reduce(SUMS.repeats, dst, work, counted(x.rows * REPEAT), (1, x.pitch_blocks))
        steps.barrier()
    else:
        for row in range(x.rows):
            sum_row(steps, at(dst, row), squares.at(row), x.columns, squares.at(row))
    for op, scalar in ((MULS, terms[0]), (ADDS, terms[1]), (LN, None), (MULS, -0.5), (EXP, None)):
        steps.step(op, x.rows, dst, dst, scalar=scalar)


def _scale_rows(steps: Steps, dst: Ref, x: Matrix, scales: Ref, is_basic: bool) -> None:
    if not steps.follows:
        with_rows(steps, MUL, dst, x, scales)
    elif is_basic and x.rows > max(BLOCK, x.pitch // REPEAT) and x.rows % BLOCK == 0:
        _fill_rows(steps, x._replace(ref=dst), scales)
        steps.step(MUL, x.rows * x.pitch, dst, dst, x.ref)
    else:
        steps.hand_over(Pipe.V, Pipe.S)
        for row in range(x.rows):
            steps.each(MULS, x.pitch, at(dst, row * x.pitch), x.at(row), scalar=steps.read(at(scales, row)))
        steps.barrier()


def _fill_rows(steps: Steps, dst: Matrix, values: Ref) -> None:
    """Brcb fills the first block of each row, from which the rest is copied."""
    steps.core.issue(BRCB, (dst.ref, values, dst.rows // BLOCK, (dst.pitch_blocks, dst.pitch)))
    steps.barrier()
    for first, rows in chunks(dst.rows, MOST_REPEATS):
        for start, lanes in chunks(dst.pitch - BLOCK, REPEAT):
            refs, record = (dst.at(first, BLOCK + start), dst.at(first)), (1, 0, dst.pitch_blocks, dst.pitch_blocks)
            steps.lanewise(ADDS, refs, Extent(lanes, rows), record, scalar=0)
    steps.barrier()


def _weigh(steps: Steps, dst: Ref, scaled: Matrix, gamma: Ref, wide: Ref) -> None:
    if dst.dtype is float32:
        by_columns(steps, MUL, dst, scaled, gamma)
        steps.barrier()
        return
    steps.convert(scaled.pitch, wide, gamma)
    by_columns(steps, MUL, scaled.ref, scaled, wide)
    steps.barrier()
    steps.convert(scaled.rows * scaled.pitch, dst, scaled.ref)
