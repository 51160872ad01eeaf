"""Routines that fill a tensor, rank its rows, mask it, or change its layout. A shape is (rows, columns)."""

from collections.abc import Sequence
from typing import Any

from ascsim.base.errors import KernelError
from ascsim.lang.adv.operands import matrix_of, ref_of, room_in, shape_of, sizes_of
from ascsim.lang.tensors import GlobalTensor, LocalTensor
from ascsim.lang.tracer import here, spoil_replay
from ascsim.library import fills, layouts, masked, ranking
from ascsim.library.matrix import Matrix
from ascsim.recorder.moves import InGm


def fill(dst: GlobalTensor, count: int, value: Any) -> None:
    """Fill `count` elements of GM, from the UB above the TPipe's last buffer."""
    spoil_replay()
    room, (count,) = room_in(None), shape_of([count])
    fills.fill_gm(here(), dst.ref, InGm(dst._offset, dst.bypass), count, value, room)


def arange(dst: LocalTensor, first: Any, step: Any, count: int) -> None:
    """dst[i] is first + i * step."""
    fills.arange(here(), dst.ref, first, step, *shape_of([count]))


def sort(
    dst: LocalTensor,
    dst_index: LocalTensor | None,
    src: LocalTensor,
    src_index: LocalTensor | None,
    count: int,
    *,
    descending: bool = False,
) -> None:
    """The 950's stable sort of any type. With no `src_index`, the indices count from 0."""
    target, source = ranking.Ranked(dst.ref, ref_of(dst_index)), ranking.Ranked(src.ref, ref_of(src_index))
    ranking.sort(here(), target, source, shape_of([count])[0], descending)


def top_k(
    dst: LocalTensor,
    dst_index: LocalTensor,
    src: LocalTensor,
    src_index: LocalTensor | None,
    k: int,
    shape: Sequence[int],
    temp_buffer: LocalTensor | None = None,
    *,
    is_largest: bool = True,
    is_small: bool = False,
) -> None:
    """The k largest, or smallest, of each row, with their indices.

    The columns are a multiple of 32, or 32 if it `is_small`. Unless it is, each row of results starts on a block.
    """
    room, (rows, columns) = room_in(temp_buffer), sizes_of(shape, "rows, columns")
    target, source = ranking.Ranked(dst.ref, dst_index.ref), ranking.Ranked(src.ref, ref_of(src_index))
    how = ranking.Request(rows, columns, columns, shape_of([k])[0], is_largest, is_small)
    ranking.top_k(here(), target, source, None, how, room)


def select(
    dst: LocalTensor,
    src0: LocalTensor | float,
    src1: LocalTensor | float,
    mask: LocalTensor,
    shape: Sequence[int],
    temp_buffer: LocalTensor | None = None,
    *,
    is_reuse_mask: bool = True,
) -> None:
    """src0 where the mask is 0, and elsewhere src1. One is a scalar. The shape ends in the mask's own columns."""
    scalar_first = isinstance(src1, LocalTensor)
    src, scalar = (src1, src0) if scalar_first else (src0, src1)
    if not isinstance(src, LocalTensor) or isinstance(scalar, LocalTensor):
        raise KernelError("adv.select takes one tensor and one scalar. For two tensors use compare_scalar and select")
    room, sizes = room_in(temp_buffer), masked.Masking(*sizes_of(shape, "rows, columns, the mask's columns"))
    how = masked.Choice(sizes.size, scalar_first, is_reuse_mask)
    masked.select(here(), dst.ref, src.ref, scalar, mask.ref, sizes, how, room)


def drop_out(
    dst: LocalTensor,
    src: LocalTensor,
    mask: LocalTensor,
    keep_prob: float,
    shape: Sequence[int],
    temp_buffer: LocalTensor | None = None,
) -> None:
    """src / keep_prob where the mask is set, and elsewhere 0.

    The shape ends in the bytes of a row of the mask, which show whether it has a byte or a bit for each lane.
    """
    room, sizes = room_in(temp_buffer), masked.Masking(*sizes_of(shape, "rows, columns, the mask's bytes in a row"))
    masked.drop_out(here(), dst.ref, src.ref, mask.ref, keep_prob, sizes, masked.DropOutMode.BY_SHAPE, False, room)


def pad(dst: LocalTensor, src: LocalTensor, shape: Sequence[int], left: int, right: int, value: Any = 0) -> None:
    """Pad each row. Those of src have no gaps and are not whole blocks, and those of dst are."""
    rows, columns = sizes_of(shape, "rows, columns")
    left, right = shape_of([left, right])
    layouts.pad(here(), dst.ref, Matrix(src.ref, rows, columns, columns), left, right, value)


def unpad(dst: LocalTensor, src: LocalTensor, shape: Sequence[int]) -> None:
    """Pack the rows. Those of src start on blocks, and those of dst have no gaps."""
    layouts.unpad(here(), dst.ref, matrix_of(src, shape))


def transpose(dst: LocalTensor, src: LocalTensor, shape: Sequence[int]) -> None:
    """Transpose a matrix whose sizes are multiples of 16."""
    layouts.transpose(
        here(), dst.ref, src.ref, layouts.Confusion.TRANSPOSE_ND2ND_ONLY, sizes_of(shape, "rows, columns")
    )
