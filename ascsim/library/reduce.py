"""ReduceSum and its kin, of a matrix along one axis. On the 950 one instruction stands in for the library's."""

from enum import IntEnum

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import float16, float32, int16, uint8
from ascsim.base.errors import KernelError
from ascsim.isa.lanewise import ADD, MUL, MULS
from ascsim.isa.logic import BITWISE_AND, BITWISE_OR
from ascsim.isa.op import Op, Ref
from ascsim.isa.stand_ins import REDUCE_MATRIX, Fold, Folding
from ascsim.library.matrix import Matrix, combine, move
from ascsim.library.routine import Room, Routine, per_block, viewed
from ascsim.library.row_extrema import MAXIMA, MINIMA, best_of_rows
from ascsim.library.row_products import best_of_byte_rows, multiply_rows
from ascsim.library.row_sums import sum_rows
from ascsim.library.steps import Steps
from ascsim.recorder.core import Core


class ReducePattern(IntEnum):
    """R is the axis that is reduced, and A the one that stays. The value is the place of R."""

    RA = 0
    AR = 1


class Reduction(IntEnum):
    SUM = 0
    MAX = 1
    MIN = 2
    PROD = 3
    MEAN = 4
    ANY = 5
    ALL = 6

    @property
    def fold(self) -> Fold:
        return Fold(self) if self < Reduction.MEAN else Fold(self - Reduction.MEAN)


_EXTREMA = {Fold.MAX: MAXIMA, Fold.MIN: MINIMA}
_ON_LANES = {Fold.SUM: ADD, Fold.PROD: MUL, Fold.MAX: MAXIMA.lanes, Fold.MIN: MINIMA.lanes}
_ON_BYTES = {Fold.MAX: BITWISE_OR, Fold.MIN: BITWISE_AND}
_TYPES = {
    **dict.fromkeys([Reduction.SUM, Reduction.PROD, Reduction.MEAN], (float32,)),
    **dict.fromkeys([Reduction.MAX, Reduction.MIN], (float16, float32)),
    **dict.fromkeys([Reduction.ANY, Reduction.ALL], (uint8, float32)),
}


def needs_scratch(kind: Reduction, pattern: ReducePattern, src: Ref, reuses_source: bool) -> bool:
    return not reuses_source or (pattern == ReducePattern.AR and (kind == Reduction.PROD or src.dtype is uint8))


def reduce(
    core: Core,
    kind: Reduction,
    pattern: ReducePattern,
    dst: Ref,
    src: Ref,
    scratch: Room | None,
    shape: tuple[int, ...],
    is_padded: bool,
    reuses_source: bool,
) -> None:
    """If `is_padded`, each row of the source starts on a block."""
    if len(shape) != 2 or min(shape) < 0:
        raise KernelError(f"a reduction by a pattern takes a shape of two sizes, not {shape}")
    (rows, columns), name = shape, f"Reduce{kind.name.title()}"
    matrix = Matrix(src, rows, columns, align_up(columns, per_block(src)) if is_padded else columns)
    if not rows * columns:
        return
    with Steps(core, name, scratch) as steps:
        if core.architecture.has_register_routines:
            core.issue(REDUCE_MATRIX, (dst, src, columns, matrix.pitch, Folding(kind.fold, int(pattern), rows)))
        elif obstacle := _obstacle(kind, dst, matrix):
            core.report("unsupported", f"on {core.chip.name}, {name} by a pattern {obstacle}")
        elif pattern == ReducePattern.RA:
            _reduce_columns(steps, kind.fold, dst, matrix, reuses_source)
        else:
            _reduce_rows(steps, kind.fold, dst, matrix, reuses_source)
        if kind == Reduction.MEAN and steps.accepts(dst):
            steps.barrier()
            steps.step(MULS, shape[1 - pattern], dst, dst, scalar=1 / shape[pattern])


def _obstacle(kind: Reduction, dst: Ref, src: Matrix) -> str | None:
    """To the instructions of A2's library."""
    types = _TYPES[kind]
    if src.ref.dtype not in types or dst.dtype is not src.ref.dtype:
        return f"takes {' or '.join(map(str, types))}, not {src.ref.dtype} to {dst.dtype}. Cast to fp32 first."
    if src.pitch % per_block(dst):
        return "needs src_inner_pad. Start each row on a 32-byte block."
    return None


def _reduce_columns(steps: Steps, fold: Fold, dst: Ref, src: Matrix, reuses_source: bool) -> None:
    op = _ON_LANES[fold]
    if dst.dtype is uint8:
        op, dst = _ON_BYTES[fold], viewed(dst, int16)
        src = Matrix(viewed(src.ref, int16), src.rows, ceildiv(src.columns, 2), src.pitch // 2)
    _fold_rows(steps, op, dst, src, None if reuses_source else steps.take(0, dst.dtype))


def _reduce_rows(steps: Steps, fold: Fold, dst: Ref, src: Matrix, reuses_source: bool) -> None:
    scratch = None if reuses_source else steps.take(0, dst.dtype)
    if fold == Fold.SUM:
        sum_rows(steps, dst, src, scratch)
    elif fold == Fold.PROD:
        multiply_rows(steps, dst, src, reuses_source)
    elif dst.dtype is uint8:
        best_of_byte_rows(steps, _EXTREMA[fold], dst, src)
    else:
        best_of_rows(steps, _EXTREMA[fold], dst, src, scratch)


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
