"""AscendDequant: int32 times a scale for each column, or one for all."""

from typing import NamedTuple

from ascsim.base.arith import align_down, align_up, chunks
from ascsim.base.dtypes import float32, uint64
from ascsim.isa.architecture import Each
from ascsim.isa.indexed import FIRST_OF_TWO, GATHER_MASK, SieveFields
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import DUPLICATE, MUL
from ascsim.isa.op import Ref
from ascsim.library.lane_steps import FindRoom, LaneSteps
from ascsim.library.quantisation.spreading import Factor
from ascsim.library.routine import BLOCK, MOST_REPEATS, REPEAT, at, per_block, viewed
from ascsim.recorder.core import Core

_ON_310P = "int32>fp32 int32+fp32>fp32 int32+uint64>fp16"
_ON_A2 = f"{_ON_310P} int32>bf16 int32+fp32>bf16 int32+bf16>bf16 int32+bf16>fp32"
_TYPES = Each(_ON_A2, v310p=_ON_310P, v950=f"{_ON_A2} int32>fp16 int32+fp32>fp16")


class DequantShape(NamedTuple):
    """As DequantParams."""

    rows: int
    pitch: int
    columns: int  # that are scaled

    def folded(self, dst: Ref) -> "DequantShape":
        """One row that holds the scales' length several times counts as several rows."""
        rows, pitch, columns = self
        if rows == 1 and columns and columns % per_block(dst) == 0 and pitch % columns == 0:
            return DequantShape(pitch // columns, columns, columns)
        return self


def dequantise(
    core: Core, dst: Ref, src: Ref, scale: Factor, shape: DequantShape, count: int, find_room: FindRoom
) -> None:
    """`count` elements may end within a row. The target's rows start on blocks."""
    _, pitch, columns = shape
    with LaneSteps(core, "AscendDequant", find_room) as steps:
        if not (
            steps.takes(_TYPES, dst, *(each for each in (src, scale) if isinstance(each, Ref)))
            and steps.demands(pitch > 0 and pitch % BLOCK == 0, f"rows of whole blocks, and n is {pitch:,}")
            and steps.demands(0 < columns <= pitch, f"a calCount of 1 to n, and it is {columns:,}")
            and steps.finds_room(float32.nbytes(align_up(columns, BLOCK) + pitch))
        ):
            return
        scales = steps.take(columns)
        _put_scales(steps, scales, scale, columns)
        most, dst_pitch = align_down(steps.floats, pitch), align_up(pitch, per_block(dst))
        wide = steps.take(most)
        for start, length in chunks(count, most):
            steps.convert(length, wide, at(src, start))
            _scale(steps, wide, scales, shape, length)
            _narrow(steps, at(dst, start // pitch * dst_pitch), wide, shape, length)


def _put_scales(steps: LaneSteps, scales: Ref, scale: Factor, columns: int) -> None:
    if not isinstance(scale, Ref):
        steps.step(DUPLICATE, columns, scales, scalar=scale)
        steps.convert(columns, scales, scales)
    elif scale.dtype is uint64:  # whose low word is an fp32
        steps.core.issue(
            GATHER_MASK, (scales, viewed(scale, float32), FIRST_OF_TWO, 2 * columns, SieveFields(1, 1, 8, 0))
        )
        steps.barrier()
    else:
        steps.convert(columns, scales, scale)


def _scale(steps: LaneSteps, wide: Ref, scales: Ref, shape: DequantShape, length: int) -> None:
    _, pitch, columns = shape
    rows, rest = divmod(length, pitch)
    if pitch // BLOCK > MOST_REPEATS:
        for row in range(rows):
            steps.each(MUL, columns, at(wide, row * pitch), at(wide, row * pitch), scales)
        steps.barrier()
    elif rows:
        _scale_in_strips(steps, wide, scales, shape._replace(rows=rows))
    if rest:
        steps.step(MUL, rest, at(wide, rows * pitch), at(wide, rows * pitch), scales)


def _scale_in_strips(steps: LaneSteps, wide: Ref, scales: Ref, shape: DequantShape) -> None:
    rows, pitch, columns = shape
    record, whole = (1, 1, 1, pitch // BLOCK, pitch // BLOCK, 0), align_down(columns, REPEAT)
    for first in range(0, whole, REPEAT):
        steps.each(MUL, REPEAT * rows, at(wide, first), at(wide, first), at(scales, first), record=record)
    steps.barrier()
    for row, repeats in chunks(rows * (whole < columns), MOST_REPEATS):
        part = at(wide, row * pitch + whole)
        steps.lanewise(MUL, (part, part, at(scales, whole)), Extent(columns - whole, repeats), record)
        steps.barrier()


def _narrow(steps: LaneSteps, dst: Ref, wide: Ref, shape: DequantShape, length: int) -> None:
    """Before the 950 the columns beyond the scaled ones are written too."""
    pitch, dst_pitch = shape.pitch, align_up(shape.pitch, per_block(dst))
    width = pitch if steps.follows else shape.columns
    if width == dst_pitch:
        steps.convert(length, dst, wide)
        return
    for start, left in chunks(length, pitch):
        steps.put(min(left, width), at(dst, start // pitch * dst_pitch), at(wide, start))
    steps.barrier()
