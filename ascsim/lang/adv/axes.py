"""Broadcasts, reductions and running sums along an axis. A shape is (rows, columns)."""

from collections.abc import Callable, Sequence
from operator import index

from ascsim.lang.adv.operands import matrix_of, ref_of, room_in, shape_of
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.library import broadcast as broadcasts
from ascsim.library import cumsum as scans
from ascsim.library import reduce as reductions
from ascsim.library import sums
from ascsim.library.reduce import ReducePattern, Reduction
from ascsim.recorder.core import whole


def broadcast(
    dst: LocalTensor,
    src: LocalTensor,
    dst_shape: Sequence[int],
    src_shape: Sequence[int],
    shared_tmp_buffer: LocalTensor | None = None,
    *,
    axis: int | None = None,
) -> None:
    """Repeat src along the axis on which its size is 1, which the shapes show if `axis` is left out.

    On the 950 the shapes may have more than two axes, and src is repeated along any number of them.
    """
    target, source = shape_of(dst_shape), shape_of(src_shape)
    if len(target) > 2 and axis is None:
        broadcasts.broadcast_any(here(), dst.ref, src.ref, target, source)
        return
    room, along = room_in(shared_tmp_buffer), int(target[-1:] != source[-1:]) if axis is None else axis
    broadcasts.broadcast(here(), dst.ref, src.ref, target, source, along, room)


def _reduction(kind: Reduction) -> Callable[..., None]:
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        src_shape: Sequence[int],
        src_inner_pad: bool = True,
        shared_tmp_buffer: LocalTensor | None = None,
        *,
        pattern: ReducePattern,
        is_reuse_source: bool = False,
    ) -> None:
        """AR gives a result for each row, and RA one for each column. `is_reuse_source` lets it overwrite src."""
        needs_scratch = reductions.needs_scratch(kind, pattern, src.ref, is_reuse_source)
        scratch, shape = room_in(shared_tmp_buffer) if needs_scratch else None, shape_of(src_shape)
        reductions.reduce(here(), kind, pattern, dst.ref, src.ref, scratch, shape, src_inner_pad, is_reuse_source)

    call.__name__ = call.__qualname__ = f"reduce_{kind.name.lower()}"
    return call


reduce_sum, reduce_max, reduce_min, reduce_prod, reduce_mean, reduce_any, reduce_all = map(_reduction, Reduction)


def sum(dst: LocalTensor, src: LocalTensor, shape: Sequence[int], temp_buffer: LocalTensor | None = None) -> None:
    """The sum of each row."""
    room = room_in(temp_buffer)
    sums.sum_rows(here(), dst.ref, matrix_of(src, shape), room)


def mean(
    dst: LocalTensor,
    src: LocalTensor,
    shape: Sequence[int],
    temp_buffer: LocalTensor | None = None,
    *,
    in_fp32: bool = False,
) -> None:
    """The mean of each row."""
    room = room_in(temp_buffer)
    sums.mean_of_rows(here(), dst.ref, matrix_of(src, shape), in_fp32, room)


def reduce_xor_sum(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: int,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """The sum of src0 XOR src1, in element 0."""
    room = room_in(temp_buffer)
    sums.xor_sum(here(), dst.ref, src0.ref, src1.ref, index(whole(count)), is_reuse_source, room)


def cumsum(
    dst: LocalTensor,
    last_row: LocalTensor | None,
    src: LocalTensor,
    shape: Sequence[int],
    temp_buffer: LocalTensor | None = None,
    *,
    is_last_axis: bool = True,
) -> None:
    """Running sums along each row, or else down each column. `last_row` gets the last row of dst."""
    room, matrix = room_in(temp_buffer), matrix_of(src, shape)
    scans.cumsum(here(), dst.ref, ref_of(last_row), matrix, is_last_axis, room)
