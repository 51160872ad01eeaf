"""Sums, maxima and minima over pairs of lanes, blocks, repeats, or a whole vector."""

from collections.abc import Callable
from typing import Any

from ascsim.base.errors import KernelError
from ascsim.isa import reductions
from ascsim.isa.enums import ReduceOrder
from ascsim.isa.op import Op
from ascsim.lang.modes import Mask, as_mask
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.lang.unknown import Unknown
from ascsim.lang.vector import refs_of
from ascsim.recorder import readings, vector


def _whole(op: Op, default: ReduceOrder) -> Callable[..., None]:
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_time: int,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        order: ReduceOrder = default,
        is_set_mask: bool = True,
    ) -> None:
        """One result per repeat. `dst_rep_stride` counts results."""
        if isinstance(order, bool):  # the sum has no order, so its last argument is is_set_mask
            order, is_set_mask = default, order
        elif order != default and op is reductions.WHOLE_REDUCE_SUM:
            raise KernelError(f"{op} has no index, and so no order. Leave it out.")
        span, strides = (as_mask(mask), repeat_time, is_set_mask), (src_blk_stride, src_rep_stride)
        vector.reduce_groups(here(), op, dst.ref, src.ref, span, dst_rep_stride, strides, order)

    return call


def _block(op: Op) -> Callable[..., None]:
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        repeat: int,
        mask: Mask,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        is_set_mask: bool = True,
    ) -> None:
        """One result per 32-byte block. `dst_rep_stride` counts the results of one whole repeat."""
        span, strides = (as_mask(mask), repeat, is_set_mask), (src_blk_stride, src_rep_stride)
        vector.reduce_groups(here(), op, dst.ref, src.ref, span, dst_rep_stride, strides, ReduceOrder.ORDER_ONLY_VALUE)

    return call


whole_reduce_sum = _whole(reductions.WHOLE_REDUCE_SUM, ReduceOrder.ORDER_ONLY_VALUE)
whole_reduce_max = _whole(reductions.WHOLE_REDUCE_MAX, ReduceOrder.ORDER_VALUE_INDEX)
whole_reduce_min = _whole(reductions.WHOLE_REDUCE_MIN, ReduceOrder.ORDER_VALUE_INDEX)
block_reduce_sum = _block(reductions.BLOCK_REDUCE_SUM)
block_reduce_max = _block(reductions.BLOCK_REDUCE_MAX)
block_reduce_min = _block(reductions.BLOCK_REDUCE_MIN)
_pair_reduce_sum = _block(reductions.PAIR_REDUCE_SUM)


def pair_reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    repeat_time: int,
    mask: Mask,
    dst_rep_stride: int,
    src_blk_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> None:
    """The sum of each two neighbouring lanes. `dst_rep_stride` counts the results of one whole repeat."""
    _pair_reduce_sum(dst, src, repeat_time, mask, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def repeat_reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    repeat_time: int,
    mask: Mask,
    dst_blk_stride: int,
    src_blk_stride: int,
    dst_rep_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> None:
    """As whole_reduce_sum. It has no use for `dst_blk_stride`."""
    whole_reduce_sum(dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def _full(op: Op) -> Callable[..., None]:
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        shared_tmp_buffer: LocalTensor,
        count: Mask | None = None,
        repeat_time: int | None = None,
        src_rep_stride: int = 8,
        cal_index: bool = False,
        *,
        mask: Mask | None = None,
        is_set_mask: bool = True,
    ) -> None:
        """One result, in element 0. With `cal_index`, its position follows it."""
        if isinstance(repeat_time, bool):  # the count form, with cal_index by position
            cal_index, repeat_time = bool(repeat_time), None
        refs = *refs_of(op, (dst, src)), None if shared_tmp_buffer is None else refs_of(op, (shared_tmp_buffer,))[0]
        lanes = as_mask(mask if count is None else count)
        vector.reduce(here(), op, refs, lanes, repeat_time, src_rep_stride, cal_index, is_set_mask)

    return call


reduce_sum = _full(reductions.REDUCE_SUM)
reduce_max = _full(reductions.REDUCE_MAX)
reduce_min = _full(reductions.REDUCE_MIN)


def get_acc_val() -> Any:
    """The result of the last reduce_sum."""
    core = here()
    total = readings.total(core)
    return Unknown(f"from get_acc_val at {core.site}") if total is None else total


def get_reduce_max_min_count() -> tuple[Any, Any]:
    """The best value of the last whole or full maximum or minimum, over all repeats, and its lane as an integer."""
    core = here()
    unknown = Unknown(f"from get_reduce_max_min_count at {core.site}")
    return readings.extremum(core) or (unknown, unknown)
