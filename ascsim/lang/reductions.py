"""Vector instructions that move data between lanes: reductions, broadcasts, gathers and transposes."""

from collections.abc import Callable

from ascsim.arith import ceildiv
from ascsim.lang.core import Core, current
from ascsim.lang.enums import ReduceOrder
from ascsim.lang.lanes import REPEAT_BYTES, Extent, Mask, Sweep, extent
from ascsim.lang.params import BrcbRepeatParams
from ascsim.lang.tensors import LocalTensor, Ref, elements, operand
from ascsim.program.instruction import Instruction
from ascsim.program.pattern import BLOCK_BYTES, Pattern, strided


def _partial(
    core: Core, op: str, dst: Ref, src: Ref, span: Extent, dst_stride: int, strides: tuple[int, int], order: ReduceOrder
) -> Instruction | None:
    """One result for each repeat, block or pair that the mask touches."""
    sweep, size = Sweep.of(core, span, src[2]), src[2].sizeof()
    group = {"whole": sweep.lanes, "block": BLOCK_BYTES // size, "pair": 2}[op.split("_")[0]]
    result = size * (2 if order in (ReduceOrder.ORDER_VALUE_INDEX, ReduceOrder.ORDER_INDEX_VALUE) else 1)
    if order == ReduceOrder.ORDER_ONLY_INDEX:
        result = 4
    groups = sorted({lane // group for first, count in sweep.runs for lane in range(first, first + count)})
    dense = groups == list(range(len(groups)))
    runs = ((0, len(groups) * result),) if dense else tuple((g * result, result) for g in groups)
    step = core.check_field("dst_rep_stride", dst_stride, 16) * sweep.lanes // group * result
    limit = None if sweep.count is None else ceildiv(sweep.count, group) * result
    target = operand(dst, Pattern(runs, ((sweep.repeats, step),), limit))
    source = sweep.operand(core, src, strides, (16, 16))
    alignment = min(BLOCK_BYTES, sweep.lanes // group * result)
    return sweep.instruction(core, op, target, source, group=group, order=order.name, dst_alignment=alignment)


def _whole(op: str, default: ReduceOrder) -> Callable[..., None]:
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
        core = current()
        span = extent(core, mask, repeat_time, is_set_mask)
        core.emit(_partial, (op, dst.ref, src.ref, span, dst_rep_stride, (src_blk_stride, src_rep_stride), order))

    return call


def _block(op: str) -> Callable[..., None]:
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
        """`dst_rep_stride` counts the results of one whole repeat."""
        core, strides = current(), (src_blk_stride, src_rep_stride)
        span = extent(core, mask, repeat, is_set_mask)
        core.emit(_partial, (op, dst.ref, src.ref, span, dst_rep_stride, strides, ReduceOrder.ORDER_ONLY_VALUE))

    return call


whole_reduce_sum = _whole("whole_reduce_sum", ReduceOrder.ORDER_ONLY_VALUE)
whole_reduce_max = _whole("whole_reduce_max", ReduceOrder.ORDER_VALUE_INDEX)
whole_reduce_min = _whole("whole_reduce_min", ReduceOrder.ORDER_VALUE_INDEX)
block_reduce_sum = _block("block_reduce_sum")
block_reduce_max = _block("block_reduce_max")
block_reduce_min = _block("block_reduce_min")
_pair_reduce_sum = _block("pair_reduce_sum")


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
    _pair_reduce_sum(dst, src, repeat_time, mask, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def _total(core: Core, op: str, dst: Ref, src: Ref, span: Extent, stride: int, with_index: bool) -> Instruction | None:
    repeats = span[1]
    sweep = Sweep.of(core, (span[0], repeats and 1), src[2])
    if repeats:  # the library loops, so the 8-bit limit does not apply
        sweep = sweep._replace(repeats=min(max(repeats, 0), 1 << 16))
    source = sweep.operand(core, src, None if repeats is None else (1, stride), (16, 16))
    return sweep.instruction(core, op, elements(dst, 1 + with_index), source, dst_alignment=src[2].sizeof())


def _full(op: str) -> Callable[..., None]:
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
    ) -> None:
        """One result, in element 0. With `cal_index`, its position follows it."""
        if isinstance(repeat_time, bool):  # the count form, with cal_index by position
            cal_index, repeat_time = bool(repeat_time), None
        core = current()
        span = extent(core, mask if count is None else count, repeat_time)
        core.emit(_total, (op, dst.ref, src.ref, span, src_rep_stride, cal_index))

    return call


reduce_sum = _full("reduce_sum")
reduce_max = _full("reduce_max")
reduce_min = _full("reduce_min")


def brcb(dst: LocalTensor, src0: LocalTensor, repeat_times: int, repeat_params: BrcbRepeatParams | None = None) -> None:
    """Each repeat reads 8 elements, and fills one block with each."""
    current().emit(_brcb, (dst.ref, src0.ref, repeat_times, (repeat_params or BrcbRepeatParams()).values()))


def _brcb(core: Core, dst: Ref, src: Ref, repeats: int, strides: tuple[int, int]) -> Instruction | None:
    sweep = Sweep.of(core, (None, repeats), dst[2])
    target = sweep.operand(core, dst, strides, (16, 16))
    return sweep.instruction(core, "brcb", target, elements(src, 8 * sweep.repeats))


def gather(
    dst: LocalTensor,
    src: LocalTensor,
    src_offset: LocalTensor,
    src_base: int,
    count: Mask | None = None,
    repeat_times: int | None = None,
    dst_rep_stride: int = 8,
    *,
    mask: Mask | None = None,
) -> None:
    """dst[i] is the element `src_base + src_offset[i]` bytes into src."""
    core = current()
    span = extent(core, mask if count is None else count, repeat_times)
    core.emit(_gather, (dst.ref, src.ref, src.size, src_offset.ref, src_base, span, dst_rep_stride))


def _gather(
    core: Core, dst: Ref, src: Ref, size: int, offsets: Ref, base: int, span: Extent, stride: int
) -> Instruction | None:
    sweep = Sweep.of(core, span, dst[2])
    target = sweep.operand(core, dst, None if span[1] is None else (1, stride), (16, 16))
    if sweep.count is None:
        runs = tuple((4 * first, 4 * count) for first, count in sweep.runs)
        table = operand(offsets, Pattern(runs, ((sweep.repeats, 4 * sweep.lanes),)))
    else:
        table = elements(offsets, sweep.count)
    # The offsets are data, so any of src may be read.
    return sweep.instruction(core, "gather", target, elements(src, max(size, 1)), table, base=base)


def transpose(dst: LocalTensor, src: LocalTensor, rows: int = 16, columns: int = 16) -> None:
    """Transpose a packed matrix. Sizes other than 16 x 16 are ours, and stand for TransDataTo5HD."""
    current().emit(_transpose, (dst.ref, src.ref, rows, columns))


def _transpose(core: Core, dst: Ref, src: Ref, rows: int, columns: int) -> Instruction | None:
    lanes, nbytes = REPEAT_BYTES // src[2].sizeof(), src[2].nbytes(rows * columns)
    sweep = Sweep(lanes, ((0, lanes),), ceildiv(rows * columns, lanes), rows * columns)
    return sweep.instruction(core, "transpose", operand(dst, strided(nbytes)), operand(src, strided(nbytes)), rows=rows)
