"""Moving data to and from GM. A copy's "strides" are gaps, from the end of one burst to the start of the next."""

from collections.abc import Sequence
from types import NoneType
from typing import Any, cast

from ascsim.base.errors import KernelError
from ascsim.isa.copies import ND2NZ, Bursts, Nd2NzFields, Pads, plain_copy
from ascsim.isa.enums import CacheLine, DcciDst
from ascsim.isa.op import Op, Ref
from ascsim.isa.sums import Enhanced
from ascsim.lang.cube_params import DataCopyEnhancedParams
from ascsim.lang.params import DataCopyExtParams, DataCopyPadExtParams, DataCopyPadParams, DataCopyParams, Nd2NzParams
from ascsim.lang.tensors import GlobalTensor, LocalTensor
from ascsim.lang.tracer import current, here, spoil_replay
from ascsim.lang.vector_params import Nz2NdParamsFull, SliceInfo
from ascsim.library import staged_nd2nz, strided_copies
from ascsim.recorder import data_cache, moves
from ascsim.recorder.core import whole

Tensor = LocalTensor | GlobalTensor


def sides(dst: Tensor, src: Tensor) -> tuple[Ref, Ref, moves.InGm | None]:
    """The two tensors of a copy, as the recorder takes them."""
    if not (isinstance(dst, Tensor) and isinstance(src, Tensor)):
        raise KernelError("a copy takes a LocalTensor or a GlobalTensor; wrap an argument with set_global_buffer")
    refs, gm = (dst.ref, src.ref), src if isinstance(src, GlobalTensor) else dst
    if not isinstance(gm, GlobalTensor):
        return *refs, None
    current().anchor_next(gm.anchor)
    return *refs, moves.InGm(gm._offset, gm.bypass)


def issue_copy(op: Op, dst: Tensor, src: Tensor, *args: Any) -> None:
    moves.copy(here(), op, *sides(dst, src), args)


def _bursts(params: DataCopyParams) -> Bursts:
    return Bursts(params.block_count, params.block_len, params.src_stride, params.dst_stride)


def _copy_in_parts(dst: Tensor, src: Tensor, how: Any, src_slice_info: Any, dim_value: int | None) -> None:
    spoil_replay()  # which follows one access to GM for each call
    if isinstance(how, Nz2NdParamsFull):
        strided_copies.copy_nz_to_nd(here(), *sides(dst, src), strided_copies.Nz2NdFields(*whole(how.values())))
        return
    if not all(isinstance(infos, Sequence) for infos in (how, src_slice_info)):
        raise KernelError("a copy of slices takes a list of SliceInfo for the target, and one for the source")
    target, source = ([strided_copies.Slice(*whole(i.values())) for i in infos] for infos in (how, src_slice_info))
    strided_copies.copy_slices(here(), *sides(dst, src), target[:dim_value], source[:dim_value])


def _copy_nd_to_nz(dst: Tensor, src: Tensor, fields: Nd2NzFields) -> None:
    target, source, gm = sides(dst, src)
    if gm and staged_nd2nz.is_staged(current().core, target, source):
        first = len(current().core.offsets)
        staged_nd2nz.copy(here(), target, source, gm, fields)
        current().anchor_the_rest(first)
    else:
        moves.copy(here(), ND2NZ, target, source, gm, (fields,))


def data_copy(
    dst: Tensor,
    src: Tensor,
    count: int | DataCopyParams | Nd2NzParams | Nz2NdParamsFull | Sequence[SliceInfo] | None = None,
    src_slice_info: Sequence[SliceInfo] | DataCopyEnhancedParams | None = None,
    dim_value: int | None = None,
    *,
    repeat_params: DataCopyParams | Nd2NzParams | None = None,
    intri_params: DataCopyParams | Nd2NzParams | Nz2NdParamsFull | None = None,
    enhanced_params: DataCopyEnhancedParams | None = None,
) -> None:
    """Copy `count` elements, rounded down to 32 bytes, or the bursts that a parameter record describes.

    `data_copy(dst, src, dst_slice_info, src_slice_info, dim_value)` copies slices, given innermost first.
    `data_copy(dst, src, params, enhanced_params)` goes between L0C and UB. Other paths take no notice of the last.
    """
    how = count if count is not None else repeat_params or intri_params
    if how is None:
        raise KernelError("data_copy needs a count, a DataCopyParams or an Nd2NzParams")
    if isinstance(how, Nd2NzParams):
        _copy_nd_to_nz(dst, src, Nd2NzFields(*how.values()))
        return
    if isinstance(src_slice_info, DataCopyEnhancedParams):
        enhanced_params, src_slice_info = src_slice_info, None
    if src_slice_info is not None or isinstance(how, Nz2NdParamsFull | list):
        _copy_in_parts(dst, src, how, src_slice_info, dim_value)
        return
    target, source, gm = sides(dst, src)
    args = (_bursts(how) if isinstance(how, DataCopyParams) else how,)
    if gm is None and moves.is_between_l0c_and_ub(current().core, target, source):
        *fields, table = (enhanced_params or DataCopyEnhancedParams()).values()
        moves.copy_sums(here(), target, source, cast("Bursts | int", args[0]), Enhanced(*fields), table and table.ref)
    else:
        moves.copy(here(), plain_copy(target, source), target, source, gm, args)


def data_copy_pad(
    dst: Tensor,
    src: Tensor,
    data_copy_params: DataCopyParams,
    pad_params: DataCopyPadExtParams | DataCopyPadParams | None = None,
) -> None:
    """Copy bursts of any byte length. In UB, every burst starts on a 32-byte block."""
    if not isinstance(data_copy_params, DataCopyParams):
        raise KernelError("data_copy_pad has no count form. Give it DataCopyExtParams(1, the length in bytes).")
    padding = pad_params or DataCopyPadParams()
    pads = Pads(padding.is_pad, padding.left_padding, padding.right_padding)
    wide_fields = isinstance(data_copy_params, DataCopyExtParams)
    moves.padded_copy(here(), *sides(dst, src), _bursts(data_copy_params), wide_fields, pads, padding.padding_value)


def data_cache_clean_and_invalid(*args: Any, **kwargs: Any) -> None:
    """Write the scalar data cache back to GM, and empty it.

    It takes `(entire_type, dcci_dst, dst)` or `(entire_type, dst)`. With `CacheLine.SINGLE_CACHE_LINE` it covers only
    the 64-byte line in which `dst` starts.
    """
    given = {Tensor if isinstance(arg, Tensor) else type(arg): arg for arg in (*args, *kwargs.values())}
    is_named_rightly = kwargs.keys() <= {"entire_type", "dcci_dst", "dst"}
    if not (is_named_rightly and {CacheLine, Tensor} <= given.keys() <= {CacheLine, DcciDst, Tensor, NoneType}):
        raise KernelError("data_cache_clean_and_invalid takes a CacheLine, perhaps a DcciDst, and a tensor")
    core, dst, towards = here(), given[Tensor], given.get(DcciDst, DcciDst.CACHELINE_OUT)
    if isinstance(dst, GlobalTensor):
        current().anchor_next(dst.anchor)
    data_cache.flush(core, given[CacheLine], towards, dst.ref, dst._offset if isinstance(dst, GlobalTensor) else None)
