"""Select by a mask with an element for each lane, and DropOut."""

from enum import IntEnum
from typing import Any, NamedTuple

from ascsim.base.arith import align_down, align_up, ceildiv, chunks
from ascsim.base.dtypes import bfloat16, float16, float32, int16, uint8
from ascsim.isa.comparisons import COMPARE_SCALAR, REGISTER, Comparison
from ascsim.isa.enums import CMPMODE, RoundMode
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import DUPLICATE, MUL, MULS
from ascsim.isa.op import Ref
from ascsim.isa.selections import SELECT_SCALAR, Selection
from ascsim.library.matrix import Matrix
from ascsim.library.rearrange import pack_rows
from ascsim.library.routine import MOST_REPEATS, Room, at, counted, per_repeat, viewed
from ascsim.library.steps import FLOATS, Steps
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES
from ascsim.recorder import selections
from ascsim.recorder.core import Core

LEAST_SELECT_BYTES = 1024
_AS_NUMBERS = {8: uint8, 16: int16, 32: float32}  # by the bits of an element of the mask


class Masking(NamedTuple):
    """SelectWithBytesMaskShapeInfo, and DropOutShapeInfo."""

    rows: int
    columns: int
    mask_pitch: int  # elements of the mask

    @property
    def size(self) -> int:
        return self.rows * self.columns


class Choice(NamedTuple):
    length: int  # the source's own, which A2's library covers whatever the shape says
    scalar_first: bool  # then a zero in the mask chooses the scalar, and otherwise the source
    reuses_mask: bool


class DropOutMode(IntEnum):
    BY_SHAPE = 0
    PADDED_BYTES = 1
    BYTES = 2
    BITS = 3
    PADDED_BITS = 4


def hold_scalar(steps: Steps, scalar: Any, work: Ref) -> None:
    """Put it into the compare register, for `select_or`."""
    if steps.follows:
        steps.step(DUPLICATE, per_repeat(work), work, scalar=scalar)
        selections.set_cmp_mask(steps.core, work)
        steps.barrier()


def select_or(steps: Steps, count: int, dst: Ref, bits: Ref, src: Ref, scalar: Any = None) -> None:
    """The source where a bit is set, and elsewhere the scalar, which A2 has in its compare register."""
    element = REGISTER._replace(dtype=dst.dtype) if steps.follows else None
    steps.core.issue(SELECT_SCALAR, ((dst, src), counted(count), None, bits, element, Selection(False)), None, scalar)
    steps.barrier()


def select(core: Core, dst: Ref, src: Ref, scalar: Any, mask: Ref, shape: Masking, how: Choice, scratch: Room) -> None:
    with Steps(core, "Select", scratch) as steps:
        if not (steps.accepts(dst) and _is_padded_well(steps, shape, shape.columns, mask)):
            return
        mask, count = viewed(mask, _AS_NUMBERS[min(mask.dtype.bits, 32)]), how.length if steps.follows else shape.size
        steps.barrier()
        hold_scalar(steps, scalar, steps.take(0, dst.dtype))
        if shape.columns != shape.mask_pitch:
            mask = _packed(steps, Matrix(mask, *shape), how.reuses_mask)
        if not steps.has_room(LEAST_SELECT_BYTES):
            return
        halves, bits = steps.take(0, float16), steps.take(0, uint8)
        most = align_down((steps.room.nbytes - REPEAT_BYTES) // float16.sizeof(), BLOCK_BYTES)
        comparison = Comparison(CMPMODE.NE if how.scalar_first else CMPMODE.EQ)
        for start, lanes in chunks(count, min(most, MOST_REPEATS * per_repeat(halves))):
            steps.cast(
                lanes, halves, at(mask, start), RoundMode.CAST_ODD if mask.dtype is float32 else RoundMode.CAST_NONE
            )
            steps.barrier()
            repeats = Extent(None, ceildiv(lanes, per_repeat(halves)))
            steps.lanewise(COMPARE_SCALAR, (bits, halves), repeats, None, comparison, scalar=0)
            steps.barrier()
            select_or(steps, lanes, at(dst, start), bits, at(src, start), scalar)


def _is_padded_well(steps: Steps, shape: Masking, used: int, mask: Ref) -> bool:
    """`used` is how many elements of a row of the mask count."""
    is_whole = shape.mask_pitch == used or mask.dtype.nbytes(shape.mask_pitch) % BLOCK_BYTES == 0 or shape.rows == 1
    needs = f"rows of its mask that are {used:,} long, or longer and whole blocks, not {shape.mask_pitch:,}"
    return steps.demands(used <= shape.mask_pitch and is_whole, needs)


def _packed(steps: Steps, mask: Matrix, in_place: bool) -> Ref:
    dst = mask.ref if in_place and steps.follows else steps.take(mask.rows * mask.columns, mask.ref.dtype)
    pack_rows(steps, dst, mask)
    steps.barrier()
    return dst


def hold_zero(core: Core, scratch: Room) -> None:
    """DropOutBitModeInit."""
    with Steps(core, "DropOut", scratch) as steps:
        hold_scalar(steps, 0, steps.take(0, int16))


def drop_out(
    core: Core, dst: Ref, src: Ref, mask: Ref, keep: Any, shape: Masking, mode: int, holds_zero: bool, scratch: Room
) -> None:
    """`keep` is the share of lanes that the mask keeps. A2's library packs the rows of a padded mask in place."""
    with Steps(core, "DropOut", scratch) as steps:
        mode = mode or _mode_of(shape)
        in_bits = mode >= DropOutMode.BITS
        types = (*FLOATS, bfloat16) if core.architecture.has_register_routines else FLOATS
        if not (steps.accepts(dst, types) and steps.demands(mode <= max(DropOutMode), f"a mode up to 4, not {mode}")):
            return
        if in_bits and not holds_zero:
            hold_scalar(steps, 0, steps.take(0, int16))
        if mode in (DropOutMode.PADDED_BYTES, DropOutMode.PADDED_BITS):
            used = shape.columns // 8 if in_bits else shape.columns
            if not _is_padded_well(steps, shape, used, mask):
                return
            mask = _packed(steps, Matrix(mask, shape.rows, used, shape.mask_pitch), True)
        scale = (1 / keep if keep else float("inf")) if core.shared.machine else 1
        if in_bits:
            select_or(steps, shape.size, dst, mask, src, 0)
            steps.step(MULS, shape.size, dst, dst, scalar=scale)
        else:
            _multiply_by_bytes(steps, dst, src, mask, shape.size, scale)


def _mode_of(shape: Masking) -> DropOutMode:
    if shape.columns <= shape.mask_pitch:
        return DropOutMode.BYTES if shape.columns == shape.mask_pitch else DropOutMode.PADDED_BYTES
    return DropOutMode.BITS if shape.columns == 8 * shape.mask_pitch else DropOutMode.PADDED_BITS


def _multiply_by_bytes(steps: Steps, dst: Ref, src: Ref, mask: Ref, count: int, scale: float) -> None:
    lane_bytes = float16.sizeof() + dst.dtype.sizeof() * (dst.dtype is not float16)
    if not steps.has_room(BLOCK_BYTES * lane_bytes):
        return
    most = min(align_down(steps.room.nbytes // lane_bytes, BLOCK_BYTES), align_up(count, BLOCK_BYTES)) or 1
    halves = steps.take(most, float16)
    factors = halves if dst.dtype is float16 else steps.take(most, dst.dtype)
    for start, lanes in chunks(count, most):
        steps.convert(lanes, halves, at(mask, start))
        if factors is not halves:
            steps.cast(lanes, factors, halves, RoundMode.CAST_RINT if dst.dtype is bfloat16 else RoundMode.CAST_NONE)
            steps.barrier()
        steps.step(MUL, lanes, at(dst, start), factors, at(src, start))
        steps.step(MULS, lanes, at(dst, start), at(dst, start), scalar=scale)
