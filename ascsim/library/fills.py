"""Fill and InitOutput, of GM, and Arange."""

from typing import Any

from ascsim.base.arith import align_down, align_up, chunks
from ascsim.base.dtypes import float16, float32, int16, int32, int64
from ascsim.isa.copies import DATA_COPY, Bursts, Pads
from ascsim.isa.enums import PipeID
from ascsim.isa.lanewise import ADDS, DUPLICATE, MULS
from ascsim.isa.op import Ref
from ascsim.isa.rounding import from_scalar
from ascsim.isa.scalar import SET_VALUE
from ascsim.isa.stand_ins import CREATE_VEC_INDEX
from ascsim.library.routine import LONGEST_COUNT, MOST_REPEATS, Room, at, counted, per_block, per_repeat, viewed
from ascsim.library.steps import Steps
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES
from ascsim.recorder import moves, sync, vector
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over

_COUNTABLE = int16, int32, float16, float32


def fill_gm(core: Core, dst: Ref, place: moves.InGm, count: int, value: Any, spare: Room) -> None:
    """It fills the spare UB, and stores that again and again. On every chip these are the library's instructions."""
    _fill(core, "Fill", dst, place, count, value, spare._replace(nbytes=min(spare.nbytes, MOST_REPEATS * REPEAT_BYTES)))
    sync.barrier(core, PipeID.PIPE_MTE3)


def init_output(core: Core, dst: Ref, place: moves.InGm, count: int, value: Any, spare: Room) -> None:
    """The basic API's form of it, with shorter stores and no barrier after them."""
    if not core.chip.padded_copy:
        core.report("unsupported", f"on {core.chip.name}, InitOutput does nothing. Use Fill.")
        return
    staging = spare._replace(nbytes=min(spare.nbytes, MOST_REPEATS * BLOCK_BYTES))
    _fill(core, "InitOutput", dst, place, count, value, staging)


def _fill(core: Core, name: str, dst: Ref, place: moves.InGm, count: int, value: Any, staging: Room) -> None:
    size, staged = dst.dtype.sizeof(), viewed(staging.ref, dst.dtype)
    if not (most := staging.nbytes // size):
        core.report("out-of-bounds", f"{name} stores from the UB above the TPipe's last buffer, and none is left.")
        return
    if not 0 <= count * size <= dst.buffer.nbytes:
        message = (
            f"{name} writes {count:,} elements of '{dst.buffer.name}' in GM, which has {dst.buffer.nbytes // size:,}."
        )
        core.report("out-of-bounds", f"{message} It counts elements, not bytes.")
        return
    _allow_refill(core, value)
    vector.lanewise(core, DUPLICATE, (staged,), (most, None, True), None, (), value)
    hand_over(core, Pipe.V, Pipe.MTE3)
    for start, length in chunks(count, most):
        _store(core, dst, place._replace(offset=place.offset + start * size), staged, length, value)


def _allow_refill(core: Core, value: Any) -> None:
    """The library may refill the spare UB while the last Fill still stores it. With the same value that is no race."""
    if core.state.modes.filled_with == value:
        hand_over(core, Pipe.MTE3, Pipe.V)
    core.change_modes(filled_with=value)


def _store(core: Core, dst: Ref, place: moves.InGm, staged: Ref, count: int, value: Any) -> None:
    size = dst.dtype.sizeof()
    if core.chip.padded_copy:
        moves.padded_copy(core, dst, staged, place, Bursts(1, count * size, 0, 0), True, Pads(), None)
        return
    if whole := align_down(count, per_block(dst)):
        moves.copy(core, DATA_COPY, dst, staged, place, (whole,))
    for element in range(whole, count):
        core.issue(SET_VALUE, (dst,), place.offset + element * size, value)


def arange(core: Core, dst: Ref, first: Any, step: Any, count: int) -> None:
    """Before the 950 it writes whole blocks, unless the count is less than one."""
    steps, is_in_registers = Steps(core, "Arange"), core.architecture.has_register_routines
    if not steps.accepts(dst, (*_COUNTABLE, int64) if is_in_registers else _COUNTABLE):
        return
    if not steps.demands(0 <= count <= LONGEST_COUNT, f"a count that UB can hold, not {count:,}"):
        return
    if is_in_registers:
        with steps:
            _scale_indices(steps, dst, first, step, count)
        return
    block = per_block(dst)
    if count <= block:
        hand_over(core, Pipe.V, Pipe.S)
    start, increase = (from_scalar(each, dst.dtype).item() if core.shared.machine else 0 for each in (first, step))
    for lane in range(min(count, block)):
        core.issue(SET_VALUE, (at(dst, lane),), None, start + lane * increase)
    hand_over(core, Pipe.S, Pipe.V)
    _extend(core, dst, increase, block, min(count, per_repeat(dst)))
    _extend(core, dst, increase, per_repeat(dst), count)


def _extend(core: Core, dst: Ref, increase: float, width: int, count: int) -> None:
    """Each Adds makes `width` more from those before. It leaves the core's mask as a kernel's own call would."""
    for start, lanes in list(chunks(align_up(count, per_block(dst)), width))[1:]:
        if start == width:
            sync.barrier(core, PipeID.PIPE_V)
        refs = at(dst, start), at(dst, start - width)
        vector.lanewise(core, ADDS, refs, (lanes, 1, True), (1, 1, 8, 8), (), increase * width)
        sync.barrier(core, PipeID.PIPE_V)


def _scale_indices(steps: Steps, dst: Ref, first: Any, step: Any, count: int) -> None:
    work = steps.take(count, float32 if dst.dtype.is_float else dst.dtype)
    steps.core.issue(CREATE_VEC_INDEX, (work, counted(count), None), None, 0)
    steps.each(MULS, count, work, work, scalar=step)
    steps.each(ADDS, count, dst if dst.dtype is work.dtype else work, work, scalar=first)
    if dst.dtype is not work.dtype:
        steps.cast(count, dst, work)
