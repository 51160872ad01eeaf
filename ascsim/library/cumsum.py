"""CumSum. It adds row to row, so along the last axis it first transposes the matrix."""

from ascsim.base.arith import align_up, chunks
from ascsim.base.dtypes import float32
from ascsim.isa.lanewise import ADD
from ascsim.isa.op import Ref
from ascsim.isa.shuffles import LISTED_BLOCKS
from ascsim.library.matrix import Matrix
from ascsim.library.rearrange import turn, turn_back
from ascsim.library.routine import Room, at, per_block, viewed
from ascsim.library.steps import Steps
from ascsim.recorder.core import Core


def strip_bytes(columns: int, size: int) -> int:
    """The scratch for sixteen rows along the last axis: two copies in fp32, or one in fp16 and one in fp32."""
    return LISTED_BLOCKS * columns * (size + float32.sizeof())


def cumsum(core: Core, dst: Ref, last_row: Ref | None, src: Matrix, along_rows: bool, scratch: Room) -> None:
    with Steps(core, "CumSum", scratch) as steps:
        needs = f"rows of whole blocks, and {src.columns:,} elements are not"
        if not (steps.accepts(dst) and steps.demands(src.columns % per_block(dst) == 0, needs)):
            return
        if not src.rows * src.columns:
            return
        strip = strip_bytes(src.columns, dst.dtype.sizeof())
        if not along_rows:
            _down_columns(steps, dst, src)
        elif steps.has_room(strip if steps.follows else 0):
            for first, rows in chunks(src.rows, max(steps.room.nbytes // strip, 1) * LISTED_BLOCKS):
                _along_rows(steps, at(dst, first * src.pitch), src._replace(ref=src.at(first), rows=rows))
        if last_row:
            steps.convert(src.columns, last_row, at(dst, (src.rows - 1) * src.pitch))


def _accumulate(steps: Steps, dst: Ref, src: Matrix) -> None:
    for row in range(1, src.rows):
        steps.step(ADD, src.columns, at(dst, row * src.pitch), at(dst, (row - 1) * src.pitch), src.at(row))


def _through_fp32(steps: Steps, dst: Ref, src: Matrix, wide: Ref) -> None:
    steps.convert(src.rows * src.pitch, wide, src.ref)
    _accumulate(steps, wide, src._replace(ref=wide))
    steps.convert(src.rows * src.pitch, dst, wide)


def _down_columns(steps: Steps, dst: Ref, src: Matrix) -> None:
    if dst.dtype is float32:
        steps.convert(src.columns, dst, src.ref)
        _accumulate(steps, dst, src)
    else:
        _through_fp32(steps, dst, src, steps.take(0))


def _along_rows(steps: Steps, dst: Ref, src: Matrix) -> None:
    height = align_up(src.rows, LISTED_BLOCKS)
    turned = Matrix(steps.take(0, dst.dtype), src.columns, height, height)
    spare = turned.at(turned.rows)
    turn(steps, turned.ref, src, height)
    steps.barrier()
    if dst.dtype is float32:
        _accumulate(steps, turned.ref, turned)
    else:
        _through_fp32(steps, turned.ref, turned, viewed(spare, float32))
    turn_back(steps, spare, turned)
    steps.barrier()
    steps.convert(src.rows * src.pitch, dst, spare)
