"""Broadcast of a vector or a matrix. It issues the library's instructions, but on the 950 one that stands in."""

from math import prod
from typing import NamedTuple

from ascsim.base.arith import align_up, ceildiv, chunks
from ascsim.base.dtypes import float16, uint16
from ascsim.base.errors import KernelError
from ascsim.isa.architecture import A2, V310P
from ascsim.isa.casts import CAST, Rounding
from ascsim.isa.enums import RoundMode
from ascsim.isa.indexed import EVERY_LANE, GATHER_MASK, SieveFields
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import COPY, DUPLICATE
from ascsim.isa.logic import BITWISE_OR
from ascsim.isa.op import Ref
from ascsim.isa.scalar import GET_VALUE
from ascsim.isa.shuffles import BRCB
from ascsim.isa.stand_ins import BROADCAST, TRANSPOSE_IMAGES, Images
from ascsim.library.rearrange import Axis, dense_strides, rearrange
from ascsim.library.routine import (
    BLOCKS_IN_A_REPEAT,
    MOST_REPEATS,
    Room,
    Routine,
    at,
    counted,
    per_block,
    viewed,
)
from ascsim.library.steps import REGISTERS, Steps
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over

Shape = tuple[int, ...]
_HALVES_IN_A_BLOCK = 16


class _Growth(NamedTuple):
    """The target is `rows` x `columns`. The source has one column if `axis` is 1, and else one row."""

    rows: int
    columns: int
    axis: int

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def source_size(self) -> int:
        return self.rows if self.axis else self.columns


def broadcast(core: Core, dst: Ref, src: Ref, dst_shape: Shape, src_shape: Shape, axis: int, scratch: Room) -> None:
    growth = _growth(dst_shape, src_shape, axis)
    if not growth.size:
        return
    if dst == src and not growth.axis and growth.rows > 1 and growth.columns % per_block(dst) == 0:
        # The library writes the first row over itself, which is harmless but would look like a race.
        dst, growth = at(dst, growth.columns), growth._replace(rows=growth.rows - 1)
    with Routine(core, BROADCAST.name) as routine:
        if not _is_followed(core, growth, src):
            core.stands_in("Broadcast")
            core.issue(BROADCAST, (dst, src, *growth))
            routine.barrier()
        elif dst.dtype.bits == 8:
            _through_halves(routine, dst, src, growth, scratch)
        else:
            _spread(routine, dst, src, growth, scratch._replace(ref=viewed(scratch.ref, dst.dtype)))


def broadcast_any(core: Core, dst: Ref, src: Ref, dst_shape: Shape, src_shape: Shape) -> None:
    """The 950's, along any of up to nine axes at once."""
    pairs = list(zip(dst_shape, src_shape, strict=False))
    if len(dst_shape) != len(src_shape) or any(own not in (1, wanted) or wanted < 0 for wanted, own in pairs):
        raise KernelError(f"broadcast cannot make {dst_shape} of {src_shape}. Each axis must be the same, or be 1.")
    if not core.architecture.has_register_routines:
        core.report("unsupported", f"on {core.chip.name}, broadcast takes a vector or a matrix, and one axis.")
        return
    strides = [stride * (own > 1) for own, stride in zip(src_shape, dense_strides(src_shape), strict=True)]
    with Steps(core, "Broadcast") as steps:
        rearrange(steps, dst, src, list(map(Axis, dst_shape, dense_strides(dst_shape), strides)))


def _is_followed(core: Core, growth: _Growth, src: Ref) -> bool:
    """Whether we have the library's instructions for it. The 310P's turn columns into rows, by whole blocks."""
    if core.architecture is not V310P or growth.source_size == growth.size:
        return core.architecture is A2
    block = min(per_block(src), _HALVES_IN_A_BLOCK)
    if growth.axis and growth.source_size > 1 and growth.rows % block:
        message = (
            f"along axis 1, the 310P's broadcast needs a source of whole blocks, and does nothing for {growth.rows:,}"
        )
        core.report("misaligned", f"{message} elements. Pad the rows to a multiple of {block}.")
        return False
    return True


def _growth(dst_shape: Shape, src_shape: Shape, axis: int) -> _Growth:
    if len(dst_shape) != len(src_shape) or len(dst_shape) not in (1, 2) or axis not in (0, 1):
        raise KernelError("broadcast takes two shapes of 1 dimension or of 2, and an axis of 0 or 1")
    if min(*dst_shape, *src_shape) < 0:
        raise KernelError(f"broadcast takes no negative sizes, and its shapes are {dst_shape} and {src_shape}")
    if prod(src_shape) == prod(dst_shape):
        return _Growth(1, prod(dst_shape), 0)
    if prod(src_shape) == 1:
        return _Growth(1, prod(dst_shape), 1)
    if len(dst_shape) == 1 or src_shape[axis] != 1 or src_shape[1 - axis] != dst_shape[1 - axis]:
        raise KernelError(f"broadcast along axis {axis} cannot make {dst_shape} of {src_shape}. That axis must be 1.")
    return _Growth(dst_shape[0], dst_shape[1], axis)


def _through_halves(routine: Routine, dst: Ref, src: Ref, growth: _Growth, scratch: Room) -> None:
    source = viewed(scratch.ref, float16)
    target = at(source, align_up(growth.source_size, _HALVES_IN_A_BLOCK))
    rest, exactly = at(target, align_up(growth.size, _HALVES_IN_A_BLOCK)), Rounding(RoundMode.CAST_NONE)
    routine.lanewise(CAST, (source, src), counted(growth.source_size), None, exactly)
    routine.barrier()
    _spread(routine, target, source, growth, Room(rest, scratch.nbytes - (rest.address - source.address)))
    routine.lanewise(CAST, (dst, target), counted(growth.size), None, exactly)
    routine.barrier()


def _spread(routine: Routine, dst: Ref, src: Ref, growth: _Growth, scratch: Room) -> None:
    if growth.source_size == growth.size:
        routine.lanewise(COPY, (dst, src), counted(growth.size), None, None)
        routine.barrier()
    elif growth.source_size == 1:
        _one_element(routine, dst, src, growth.size)
    elif not growth.axis:
        _down_columns(routine, dst, src, growth, _zeros(routine, scratch.ref))
    elif routine.core.architecture is A2:
        _along_rows(routine, dst, src, growth, scratch)
    else:
        _by_transposing(routine, dst, src, growth, scratch)


def _one_element(routine: Routine, dst: Ref, src: Ref, count: int) -> None:
    hand_over(routine.core, Pipe.V, Pipe.S)
    value = routine.core.issue(GET_VALUE, (src,))
    hand_over(routine.core, Pipe.S, Pipe.V)
    routine.lanewise(DUPLICATE, (dst,), counted(count), scalar=value)
    routine.barrier()


def _along_rows(routine: Routine, dst: Ref, src: Ref, growth: _Growth, scratch: Room) -> None:
    """As many rows at a time as the scratch holds. Ragged rows are built there at a padded pitch, and then packed."""
    block, columns = per_block(dst), growth.columns
    least = BLOCK_BYTES * (block + (align_up(columns, block) if columns % block else 0))  # for a block of the source
    if scratch.nbytes < least:
        message = f"broadcast needs {least:,} bytes of scratch here, and has {max(scratch.nbytes, 0):,}."
        routine.core.report("out-of-bounds", f"{message} Enlarge shared_tmp_buffer, or leave more of UB free.")
    for first, rows in chunks(growth.rows, max(scratch.nbytes // least, 1) * block):
        _to_blocks(routine, scratch.ref, at(src, first), rows)
        target = at(dst, first * columns)
        padded = at(scratch.ref, rows * block) if columns % block else target
        _blocks_to_rows(routine, padded, scratch.ref, rows, align_up(columns, block))
        if columns % block:
            fields = SieveFields(1, rows, ceildiv(columns, block), 0)
            routine.core.issue(GATHER_MASK, (target, padded, EVERY_LANE, columns, fields))
            routine.barrier()


def _to_blocks(routine: Routine, dst: Ref, src: Ref, count: int) -> None:
    most = MOST_REPEATS - (dst.dtype.bits == 16)  # so that each piece of the source starts on a block
    for first, repeats in chunks(ceildiv(count, BLOCKS_IN_A_REPEAT), most):
        done = first * BLOCKS_IN_A_REPEAT
        routine.core.issue(BRCB, (at(dst, done * per_block(dst)), at(src, done), repeats, (1, BLOCKS_IN_A_REPEAT)))
    routine.barrier()


def _blocks_to_rows(routine: Routine, dst: Ref, src: Ref, rows: int, pitch: int) -> None:
    block = per_block(dst)
    for first, repeats in chunks(rows, MOST_REPEATS):
        refs = at(dst, first * pitch), at(src, first * block)
        routine.lanewise(COPY, refs, counted(pitch), (1, 0, pitch // block, 1), repeats)
    routine.barrier()


def _by_transposing(routine: Routine, dst: Ref, src: Ref, growth: _Growth, scratch: Room) -> None:
    """With no Brcb, it repeats some of the source down a matrix in the scratch, and transposes that."""
    block, columns, zeros = per_block(dst), growth.columns, _zeros(routine, scratch.ref)
    most = max((scratch.nbytes - BLOCK_BYTES) // (BLOCK_BYTES * ceildiv(columns, BLOCKS_IN_A_REPEAT)), 1) * block
    most = growth.rows if growth.rows >= MOST_REPEATS * block else min(most, growth.rows)
    staged = _staging(routine.core, scratch, dst.dtype.nbytes(most * columns), dst.dtype.nbytes(growth.size))
    for first, rows in chunks(growth.rows, most):
        _down_columns(routine, staged, at(src, first), _Growth(columns, rows, 0), zeros)
        routine.core.issue(TRANSPOSE_IMAGES, (at(dst, first * columns), staged, staged, Images(1, columns, rows, True)))
        routine.barrier()


def _staging(core: Core, scratch: Room, nbytes: int, safe_bytes: int) -> Ref:
    """The library's source takes eight times the rows that its scratch holds.

    Kernels in service let it pass the end of UB so. Nobody has said what the chip does there, so we keep those apart.
    """
    if BLOCK_BYTES + nbytes <= scratch.nbytes:
        return at(scratch.ref, per_block(scratch.ref))
    core.stands_in("Broadcast")
    if scratch.ref.buffer.kind != "library":
        message = (
            f"by its source, the 310P's broadcast writes {BLOCK_BYTES + nbytes:,} bytes of a scratch that has "
            f"{max(scratch.nbytes, 0):,}. Give it {BLOCK_BYTES + safe_bytes:,}, the most that its tiling asks for."
        )
        core.report("out-of-bounds", message, "warning")
    return viewed(REGISTERS.ref, scratch.ref.dtype)


def _zeros(routine: Routine, scratch: Ref) -> Ref:
    zeros = viewed(scratch, uint16)
    routine.lanewise(DUPLICATE, (zeros,), counted(_HALVES_IN_A_BLOCK), scalar=0)
    routine.barrier()
    return zeros


def _down_columns(routine: Routine, dst: Ref, src: Ref, growth: _Growth, zeros: Ref) -> None:
    """An Or with zeros copies any type. A repeat puts one block of the source into eight rows."""
    blocks, ragged = divmod(growth.columns, per_block(dst))
    if ragged:
        message = f"along axis 0, broadcast needs rows of whole blocks, and {growth.columns:,} elements are not."
        routine.core.report("misaligned", f"{message} Pad them to a multiple of {per_block(dst)}.")
        return
    dst, src, pitch = viewed(dst, uint16), viewed(src, uint16), blocks * _HALVES_IN_A_BLOCK
    for first, rows in chunks(growth.rows, BLOCKS_IN_A_REPEAT if blocks < MOST_REPEATS else 1):
        refs = at(dst, first * pitch), src, zeros
        if blocks < MOST_REPEATS:
            routine.lanewise(BITWISE_OR, refs, Extent(rows * _HALVES_IN_A_BLOCK, blocks), (blocks, 0, 0, 1, 1, 0))
        else:
            routine.lanewise(BITWISE_OR, refs, counted(pitch), (1, 1, 0, 8, 8, 0))
    routine.barrier()
