"""AscendAntiQuant: (x + offset) times a scale, from int8 or int4. bf16 is computed in fp32."""

from typing import NamedTuple

from ascsim.base.arith import align_up, ceildiv, chunks
from ascsim.base.dtypes import DataType, float16, float32
from ascsim.isa.architecture import V310P, Each
from ascsim.isa.casts import CAST, Rounding
from ascsim.isa.enums import RoundMode
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import ADD, MUL
from ascsim.isa.op import Op, Ref
from ascsim.isa.shuffles import BRCB
from ascsim.library.formulas.listing import Listing, Vector
from ascsim.library.lane_steps import FindRoom, LaneSteps
from ascsim.library.quantisation.spreading import Factor, Scaling, over_all, piece_by_piece, row_by_row
from ascsim.library.routine import MOST_REPEATS, at, counted, per_repeat
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder.core import Core

_STRIP = 64  # columns that are widened at a time
_BRCB_ELEMENTS = 8
_TO_FP16 = "int8>fp16 int8+fp16>fp16"
_TYPES = Each(" ".join(f"{a}>{b} {a}+{b}>{b}" for a in ("int8", "int4") for b in ("fp16", "bf16")), v310p=_TO_FP16)


class Layout(NamedTuple):
    size: int  # of the source
    k: int
    is_transposed: bool  # then k runs along the rows
    groups: int  # along k, each with factors of its own


class _Term(NamedTuple):
    """An instruction, and the tensor that is its second source."""

    op: Op
    factors: Ref


def antiquantise(
    core: Core, dst: Ref, src: Ref, factors: tuple[Factor, Factor], layout: Layout, find_room: FindRoom
) -> None:
    """`factors` are the scale and the offset."""
    size, k, is_transposed, groups = layout
    job = Scaling(dst, src, *factors, 1, size)
    with LaneSteps(core, "AscendAntiQuant", find_room) as steps:
        if not steps.takes(_TYPES, dst, *job.tensors):
            return
        if not isinstance(job.scale, Ref):
            over_all(steps, antiquantised, job)
        elif not steps.demands(
            k > 0 and size % k == k % groups == 0,
            f"a k that divides the source's {size:,} elements into whole groups, and k is {k:,}",
        ):
            return
        elif is_transposed:
            _by_rows(steps, job._replace(rows=size // k, columns=k), groups)
        else:
            _by_columns(steps, job._replace(rows=k, columns=size // k), groups)


def antiquantised(work: Listing, y: Vector, x: Vector, scale: Factor, offset: Factor) -> None:
    if y.dtype is float16:
        y[:] = x
        y[:] = (y if offset is None else y + offset) * scale
        return
    wide, spare = work.slices(2)
    work.granule = BLOCK_BYTES * 8 // x.dtype.bits
    spare.viewed(float16)[:] = x
    wide[:] = spare.viewed(float16)
    if offset is not None:
        wide[:] = wide + in_slice(spare, offset)
    wide[:] = wide * in_slice(spare, scale)
    y[:] = wide


def in_slice(spare: Vector, factor: Factor) -> Factor:
    """A number, or a vector of the slice's type."""
    if not isinstance(factor, Vector) or factor.dtype is spare.dtype:
        return factor
    spare[:] = factor
    return spare


def _terms(job: Scaling) -> list[_Term]:
    return [_Term(op, each) for op, each in ((ADD, job.offset), (MUL, job.scale)) if each is not None]


def _blocks(dtype: DataType, count: int) -> int:
    return dtype.nbytes(count) // BLOCK_BYTES


def _by_columns(steps: LaneSteps, job: Scaling, groups: int) -> None:
    is_wide = job.dst.dtype is not float16
    if job.offset is not None and not steps.demands(groups == 1, f"one row of offsets, and has {groups}"):
        return
    nbytes = float32.nbytes(2 * job.columns + _STRIP * job.rows) * is_wide
    if job.offset is None or _blocks(job.dst.dtype, job.columns) > MOST_REPEATS or not steps.has_spare(nbytes):
        row_by_row(steps, antiquantised, job, job.rows // groups)
    elif is_wide:
        terms = [_Term(op, steps.take(job.columns)) for op, _ in _terms(job)]
        for wide, narrow in zip(terms, _terms(job), strict=True):
            steps.convert(job.columns, wide.factors, narrow.factors)
        _through_fp32(steps, job, terms, by_rows=False)
    else:
        steps.convert(job.rows * job.columns, job.dst, job.src)
        _in_target(steps, job, _terms(job), by_rows=False)


def _by_rows(steps: LaneSteps, job: Scaling, groups: int) -> None:
    is_wide, rows = job.dst.dtype is not float16, align_up(job.rows, _BRCB_ELEMENTS)
    nbytes = BLOCK_BYTES * rows * len(_terms(job)) + float32.nbytes(_STRIP * job.rows) * is_wide
    fits = _blocks(job.dst.dtype, job.columns) <= MOST_REPEATS and not (is_wide and job.columns % _STRIP)
    if steps.core.architecture is V310P:  # whose library transposes, since it has no Brcb
        steps.core.stands_in(steps.name)
        fits = False
    if groups > 1 or not fits or not steps.has_spare(nbytes):
        piece_by_piece(steps, antiquantised, job, job.columns // groups)
        return
    if not is_wide:
        steps.convert(job.rows * job.columns, job.dst, job.src)
    terms = [_Term(op, _spread(steps, each, job.rows, float32 if is_wide else float16)) for op, each in _terms(job)]
    (_through_fp32 if is_wide else _in_target)(steps, job, terms, by_rows=True)


def _spread(steps: LaneSteps, factors: Ref, count: int, dtype: DataType) -> Ref:
    """A block for each factor."""
    blocks = steps.take(align_up(count, _BRCB_ELEMENTS) * BLOCK_BYTES // dtype.sizeof(), dtype)
    if factors.dtype is not dtype:  # it borrows the slice that comes next
        factors, narrow = steps.room.ref._replace(dtype=dtype), factors
        steps.convert(count, factors, narrow)
    steps.core.issue(BRCB, (blocks, factors, ceildiv(count, _BRCB_ELEMENTS), (1, _BRCB_ELEMENTS)))
    steps.barrier()
    return blocks


def _combine(steps: LaneSteps, strip: Ref, pitch: int, term: _Term, extent: Extent, by_rows: bool) -> None:
    record = 1, 1, int(not by_rows), pitch, pitch, int(by_rows)
    steps.lanewise(term.op, (strip, strip, term.factors), extent, record)
    steps.barrier()


def _placed(term: _Term, row: int, column: int, by_rows: bool) -> _Term:
    return term._replace(
        factors=at(term.factors, row * BLOCK_BYTES // term.factors.dtype.sizeof() if by_rows else column)
    )


def _extent(ref: Ref, lanes: int, rows: int) -> Extent:
    return counted(lanes * rows) if lanes == per_repeat(ref) else Extent(lanes, rows)


def _in_target(steps: LaneSteps, job: Scaling, terms: list[_Term], by_rows: bool) -> None:
    for row, rows in chunks(job.rows, MOST_REPEATS):
        for column, lanes in chunks(job.columns, per_repeat(job.dst)):
            strip, extent = at(job.dst, row * job.columns + column), _extent(job.dst, lanes, rows)
            for term in terms:
                _combine(
                    steps, strip, _blocks(float16, job.columns), _placed(term, row, column, by_rows), extent, by_rows
                )


def _through_fp32(steps: LaneSteps, job: Scaling, terms: list[_Term], by_rows: bool) -> None:
    """The fp16 step lies in the upper half of the strip, which the next cast reaches only after it has read it."""
    wide, plain = steps.take(_STRIP * job.rows), Rounding(RoundMode.CAST_NONE)
    src_pitch, dst_pitch = (_blocks(each.dtype, job.columns) for each in (job.src, job.dst))
    for row, rows in chunks(job.rows, MOST_REPEATS):
        narrow = at(wide, _STRIP * rows // 2)._replace(dtype=float16)
        for column, lanes in chunks(job.columns, _STRIP):
            start, extent = row * job.columns + column, _extent(wide, lanes, rows)
            steps.lanewise(CAST, (narrow, at(job.src, start)), Extent(lanes, rows), (1, 1, 4, src_pitch), plain)
            steps.barrier()
            steps.lanewise(CAST, (wide, narrow), extent, (1, 1, 8, 4), plain)
            steps.barrier()
            for term in terms:
                _combine(steps, wide, 8, _placed(term, row, column, by_rows), extent, by_rows)
            steps.lanewise(
                CAST, (at(job.dst, start), wide), extent, (1, 1, dst_pitch, 8), Rounding(RoundMode.CAST_RINT)
            )
            steps.barrier()
