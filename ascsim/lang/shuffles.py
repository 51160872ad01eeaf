"""Vector instructions that move elements between lanes: broadcasts, gathers and transposes."""

from collections.abc import Sequence
from typing import Any

from ascsim.base.dtypes import DataType, float16, uint64
from ascsim.base.errors import KernelError, UnknownValueError
from ascsim.isa import indexed, shuffles
from ascsim.isa.block_gather import GATHERB
from ascsim.isa.op import Op, Ref
from ascsim.isa.shuffles import LISTED_BLOCKS
from ascsim.isa.stand_ins import EXPAND_ROWS
from ascsim.lang.enums import GatherMaskMode, HardEvent
from ascsim.lang.integers import typed
from ascsim.lang.modes import Mask, as_mask
from ascsim.lang.overloads import or_else
from ascsim.lang.params import BrcbRepeatParams, GatherMaskParams, TransDataTo5HDParams
from ascsim.lang.sync import set_flag, wait_flag
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import current, here, spoil_replay
from ascsim.lang.unknown import Unknown
from ascsim.lang.vector import refs_of
from ascsim.lang.vector_params import GatherRepeatParams, TransposeParamsExt
from ascsim.library import transpose as transposes
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import reads, vector
from ascsim.recorder.core import Core, whole

Blocks = Sequence[LocalTensor] | Sequence[int] | LocalTensor


def brcb(dst: LocalTensor, src0: LocalTensor, repeat_times: int, repeat_params: BrcbRepeatParams | None = None) -> None:
    """Each repeat reads 8 elements, and fills one block with each."""
    vector.brcb(here(), dst.ref, src0.ref, repeat_times, (repeat_params or BrcbRepeatParams()).values())


def expand_rows(dst: LocalTensor, src: LocalTensor, rows: int, columns: int) -> None:
    """Ours: fill row i of a packed matrix with src[i], in the time of a loop of get_value and duplicate.

    That loop is TROWEXPAND of the PTO library on A2. It waits for V before each row, which makes it slow.
    """
    refs = refs_of(EXPAND_ROWS, (dst, src))
    if min(rows, columns) < 1 or dst.dtype.nbytes(columns) % BLOCK_BYTES:
        raise KernelError(f"expand_rows takes one or more rows of whole 32-byte blocks, not {rows} x {columns}")
    set_flag(HardEvent.V_S, 0)  # the id that PTO takes
    wait_flag(HardEvent.V_S, 0)
    here().issue(EXPAND_ROWS, (*refs, rows, columns))


def _by_offsets(
    op: Op, tensors: tuple[LocalTensor, ...], base: int, mask: Mask | None, repeats: int | None, stride: int
) -> None:
    """`tensors` are the one that is gone through in order, the one that the offsets point into, and the offsets."""
    core, (ordered, table, offsets) = here(), refs_of(op, tensors)
    current().spoiled += core.state.modes.holds_known_values  # then each call's offsets are checked
    vector.by_offsets(
        core, op, ordered, indexed.Table(table, tensors[1].size, base), offsets, as_mask(mask), repeats, stride
    )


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
    lanes = mask if count is None else count
    _by_offsets(indexed.GATHER, (dst, src, src_offset), src_base, lanes, repeat_times, dst_rep_stride)


def scatter(
    dst: LocalTensor,
    src: LocalTensor,
    dst_offset: LocalTensor,
    dst_base: int,
    count: Mask | None = None,
    repeat_times: int | None = None,
    src_rep_stride: int = 8,
    *,
    mask: Mask | None = None,
) -> None:
    """src[i] goes to the element `dst_base + dst_offset[i]` bytes into dst."""
    lanes = mask if count is None else count
    _by_offsets(indexed.SCATTER, (src, dst, dst_offset), dst_base, lanes, repeat_times, src_rep_stride)


def gatherb(
    dst: LocalTensor,
    src: LocalTensor,
    offset: LocalTensor,
    repeat_time: int,
    repeat_params: GatherRepeatParams | None = None,
) -> None:
    """Each repeat fills 8 blocks of dst, with those that lie `offset[i]` bytes into src."""
    target, table, offsets = refs_of(GATHERB, (dst, src, offset))
    vector.gather_blocks(here(), target, table, offsets, repeat_time, (repeat_params or GatherRepeatParams()).values())


def gather_mask(
    dst: LocalTensor,
    src0: LocalTensor,
    src1_pattern: LocalTensor | int,
    reduce_mode: bool,
    mask: int,
    params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT,
) -> Any:
    """Pack the elements that a built-in pattern or a tensor of bits keeps, and return their number.

    With `reduce_mode`, `mask` counts the elements of a repeat. Without it, each repeat is whole.
    """
    core, (target, source) = here(), refs_of(indexed.GATHER_MASK, (dst, src0))
    pattern = src1_pattern.ref if isinstance(src1_pattern, LocalTensor) else src1_pattern
    fields = indexed.SieveFields(*params.values())
    kept = vector.gather_mask(core, target, source, pattern, mask if reduce_mode else None, fields)
    return Unknown(f"from gather_mask at {core.site}") if kept is None else typed(kept, uint64)


def _transpose_by_record(
    dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, params: TransposeParamsExt
) -> None:
    target, source, scratch = refs_of(shuffles.TRANSPOSE, (dst, src, shared_tmp_buffer))
    transposes.transpose(here(), target, source, scratch, transposes.TransposeFields(*params.values()))


def _has_record(*args: Any, **kwargs: Any) -> bool:
    return any(isinstance(arg, TransposeParamsExt) for arg in (*args, *kwargs.values()))


@or_else(_transpose_by_record, _has_record)
def transpose(dst: LocalTensor, src: LocalTensor, rows: int = 16, columns: int = 16) -> None:
    """Transpose a packed matrix. Sizes other than 16 x 16 are ours, and stand for TransDataTo5HD.

    `transpose(dst, src, shared_tmp_buffer, params)` also goes between NCHW and NHWC.
    """
    here().issue(shuffles.TRANSPOSE, (dst.ref, src.ref, rows, columns))


def trans_data_to_5hd(
    dst_list: Blocks, src_list: Blocks, params: TransDataTo5HDParams, *, dtype: DataType | None = None
) -> None:
    """Transpose a matrix whose 16 rows are blocks. Each side is 16 tensors, 16 addresses, or a tensor of addresses.

    Ours: `dtype` is the type of the elements at those addresses, by default fp16.
    """
    core = here()
    sides = [_blocks(core, side, dtype) for side in (dst_list, src_list)]
    core.issue(shuffles.TRANS_DATA_TO_5HD, (*sides, shuffles.ListFields(*params.values())))


def _blocks(core: Core, given: Blocks, dtype: DataType | None) -> tuple[Ref, ...]:
    listed = _addresses_in(core, given) if isinstance(given, LocalTensor) else given
    if len(listed) != LISTED_BLOCKS:
        raise KernelError(f"trans_data_to_5hd takes lists of {LISTED_BLOCKS}, not of {len(listed)}")
    return tuple(
        each.ref if isinstance(each, LocalTensor) else _at(core, whole(each), dtype or float16) for each in listed
    )


def _addresses_in(core: Core, tensor: LocalTensor) -> list[int]:
    if tensor.dtype.bits != 64:
        raise KernelError(
            f"a tensor of addresses is uint64, not {tensor.dtype}. Pass a list of {LISTED_BLOCKS} tensors."
        )
    if (addresses := reads.peek(core, tensor.ref, 0, LISTED_BLOCKS)) is None:
        raise UnknownValueError(
            f"trans_data_to_5hd takes its addresses from '{tensor.ref.buffer.label}', but this run is timing only and "
            "never computed them. Pass them as a list, or pass arrays for every tensor."
        )
    return list(addresses.tolist())


def _at(core: Core, address: int, dtype: DataType) -> Ref:
    """In the newest buffer that holds the address."""
    spoil_replay()
    for buffer in reversed(core.buffers):
        if buffer.memory == "UB" and buffer.address <= address < buffer.end_within(core.chip.ub_bytes):
            return Ref(buffer, address, dtype)
    raise KernelError(f"trans_data_to_5hd lists the address {address:,}, which lies in no buffer of UB")
