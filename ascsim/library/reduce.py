"""ReduceSum, ReduceMax and ReduceMin of a matrix along one axis, with the instructions of A2's library."""

from enum import IntEnum

from ascsim.base.arith import align_up
from ascsim.base.dtypes import float16, float32
from ascsim.base.errors import KernelError
from ascsim.isa.lanewise import ADD
from ascsim.isa.op import Op, Ref
from ascsim.isa.stand_ins import REDUCE_MATRIX, Fold, Folding
from ascsim.library.matrix import Matrix, combine, move
from ascsim.library.routine import Routine, per_block, viewed
from ascsim.library.row_extrema import MAXIMA, MINIMA, best_of_rows
from ascsim.library.row_sums import sum_rows
from ascsim.recorder.core import Core

_EXTREMA = {Fold.MAX: MAXIMA, Fold.MIN: MINIMA}


class ReducePattern(IntEnum):
    """R is the axis that is reduced, and A the one that stays. The value is the place of R."""

    RA = 0
    AR = 1


def reduce(
    core: Core,
    fold: Fold,
    pattern: ReducePattern,
    dst: Ref,
    src: Ref,
    scratch: Ref,
    shape: tuple[int, ...],
    is_padded: bool,
    reuses_source: bool,
) -> None:
    """If `is_padded`, each row of the source starts on a block."""
    if len(shape) != 2 or min(shape) < 0:
        raise KernelError(f"a reduction by a pattern takes a shape of two sizes, not {shape}")
    (rows, columns), name = shape, f"reduce_{Fold(fold).name.lower()}"
    matrix = Matrix(src, rows, columns, align_up(columns, per_block(src)) if is_padded else columns)
    if not rows * columns:
        return
    if not (obstacle := _obstacle(fold, dst, matrix)):
        with Routine(core, name) as routine:
            _reduce(routine, fold, pattern, dst, matrix, None if reuses_source else viewed(scratch, src.dtype))
    elif core.architecture.loops_in_software:
        core.issue(REDUCE_MATRIX, (dst, src, columns, matrix.pitch, Folding(Fold(fold), int(pattern), rows)))
        Routine(core, name).barrier()
    else:
        core.report("unsupported", f"on {core.chip.name}, {name} by a pattern {obstacle}")


def _obstacle(fold: Fold, dst: Ref, src: Matrix) -> str | None:
    """To the instructions of A2's library."""
    types = (float32,) if fold == Fold.SUM else (float16, float32)
    if src.ref.dtype not in types or dst.dtype is not src.ref.dtype:
        return f"takes {' or '.join(map(str, types))}, not {src.ref.dtype} to {dst.dtype}. Cast to fp32 first."
    if src.pitch % per_block(dst):
        return "needs src_inner_pad. Start each row on a 32-byte block."
    return None


def _reduce(routine: Routine, fold: Fold, pattern: ReducePattern, dst: Ref, src: Matrix, scratch: Ref | None) -> None:
    if pattern == ReducePattern.RA:
        _fold_rows(routine, ADD if fold == Fold.SUM else _EXTREMA[fold].lanes, dst, src, scratch)
    elif fold == Fold.SUM:
        sum_rows(routine, dst, src, scratch)
    else:
        best_of_rows(routine, _EXTREMA[fold], dst, src, scratch)


def _fold_rows(routine: Routine, op: Op, dst: Ref, src: Matrix, scratch: Ref | None) -> None:
    """The rows past a power of two go onto the first, and then each lower half goes onto its upper half."""
    rows, done = 1 << src.rows.bit_length() - 1, src
    work = src._replace(ref=scratch or src.ref)
    if src.rows > rows:
        if scratch:
            move(routine, scratch, src.ref, rows * src.pitch)
        combine(routine, op, (work.ref, work.ref, src.at(rows)), (src.rows - rows) * src.pitch)
        done = work
    while rows := rows // 2:
        combine(routine, op, (work.ref, done.ref, done.at(rows)), rows * src.pitch)
        done = work
    move(routine, dst, done.ref, src.columns)
