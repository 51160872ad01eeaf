"""CreateVecIndex. Before the 950 the scalar pipe writes the first lanes, and each Adds extends what is there."""

from typing import Any

from ascsim.base.arith import chunks
from ascsim.base.errors import KernelError
from ascsim.isa.enums import PipeID
from ascsim.isa.lanes import Mask, Strides, lane_bits
from ascsim.isa.lanewise import ADDS
from ascsim.isa.op import Ref
from ascsim.isa.rounding import from_scalar
from ascsim.isa.scalar import SET_VALUE
from ascsim.isa.stand_ins import CREATE_VEC_INDEX
from ascsim.library.routine import BLOCKS_IN_A_REPEAT, LONGEST_COUNT, MOST_REPEATS, at, per_block, per_repeat
from ascsim.program.instruction import Pipe
from ascsim.recorder import masks, sync, vector
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over


def create_vec_index(
    core: Core, dst: Ref, first: Any, mask: Mask, repeats: int | None, strides: Strides = (1, BLOCKS_IN_A_REPEAT)
) -> None:
    """With no `repeats`, the `mask` is a count."""
    if core.architecture.has_register_routines:
        extent = masks.extent(core, CREATE_VEC_INDEX, mask, repeats)
        core.issue(CREATE_VEC_INDEX, (dst, extent, None if repeats is None else strides), None, first)
    elif repeats is None:
        _by_count(core, dst, first, mask)
    else:
        _first_repeat(core, dst, first, mask, strides[0])
        step = strides[1] * per_block(dst)
        for repeat in range(1, min(repeats, MOST_REPEATS)):
            _extend(core, at(dst, repeat * step), step, per_repeat(dst), mask, strides[0])
            sync.barrier(core, PipeID.PIPE_V)


def _by_count(core: Core, dst: Ref, first: Any, count: Mask) -> None:
    if isinstance(count, tuple):
        raise KernelError("create_vec_index takes a count, or a mask and a number of repeats")
    if not 0 <= count <= LONGEST_COUNT:
        core.report("field-range", f"a count of {count:,} elements cannot lie in UB. Is it an underflow?")
        return
    width = per_repeat(dst)
    _first_repeat(core, dst, first, min(count, width), 1)
    for start, lanes in list(chunks(count, width))[1:]:
        _extend(core, at(dst, start), width, width, lanes, 1)
        if lanes == width:  # the library has no barrier after the tail
            sync.barrier(core, PipeID.PIPE_V)


def _first_repeat(core: Core, dst: Ref, first: Any, mask: Mask, block_stride: int) -> None:
    block, width = per_block(dst), per_repeat(dst)
    if isinstance(mask, tuple):
        _write(core, dst, first, [lane for lane in range(width) if lane_bits(mask, width) >> lane & 1], block_stride)
        return
    if not 0 <= mask <= width:
        core.report("field-range", f"the mask is {mask:,}, but a repeat has {width} lanes here. Use more repeats.")
    _write(core, dst, first, list(range(min(mask, block))), block_stride)
    for start, lanes in list(chunks(min(mask, width), block))[1:]:
        _extend(core, at(dst, start * block_stride), block * block_stride, block, lanes, 1)
        sync.barrier(core, PipeID.PIPE_V)


def _write(core: Core, dst: Ref, first: Any, lanes: list[int], block_stride: int) -> None:
    start, block = from_scalar(first, dst.dtype).item() if core.shared.machine else 0, per_block(dst)
    for lane in lanes:
        core.issue(SET_VALUE, (at(dst, lane // block * block * block_stride + lane % block),), None, start + lane)
    hand_over(core, Pipe.S, Pipe.V)


def _extend(core: Core, dst: Ref, behind: int, increase: int, mask: Mask, block_stride: int) -> None:
    """It sets the core's mask as a kernel's own call would, and so also suffers from counter mode."""
    record = block_stride, block_stride, BLOCKS_IN_A_REPEAT, BLOCKS_IN_A_REPEAT
    vector.lanewise(core, ADDS, (dst, at(dst, -behind)), (mask, 1, True), record, (), increase)
