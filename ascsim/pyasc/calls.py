"""The calls whose parameters or meaning differ from ours. They are written in terms of `ascsim.lang`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from ascsim import lang
from ascsim.base.errors import KernelError
from ascsim.lang import HardEvent, LocalTensor, PipeID
from ascsim.lang.modes import Mask, as_mask
from ascsim.lang.tracer import current, here
from ascsim.library import bilinear
from ascsim.pyasc.facades import Lacking, lowered
from ascsim.pyasc.records import Unread
from ascsim.pyasc.state import progress

Call = Callable[..., Any]

CALLS: dict[str, Call] = {}


def _call(function: Call) -> Call:
    return CALLS.setdefault(function.__name__, function)


def _with_count_form(call: Call, operands: int, heeds_is_set_mask: bool) -> Call:
    """After a count, pyasc's next parameter is `is_set_mask`, which most calls drop."""

    @wraps(call)
    def adapted(*args: Any, **kwargs: Any) -> None:
        if "count" in kwargs or (len(args) <= operands + 2 and not kwargs.keys() - {"is_set_mask"}):
            sets_mask = kwargs.pop("is_set_mask", args[operands + 1] if len(args) > operands + 1 else True)
            args, kwargs = args[: operands + 1], kwargs | {"is_set_mask": sets_mask or not heeds_is_set_mask}
        call(*args, **kwargs)

    return adapted


def _renamed(call: Call, **ours: str) -> Call:
    return lambda *args, **kwargs: call(*args, **{ours.get(name, name): value for name, value in kwargs.items()})


_BINARY = (
    "add sub mul div max min bitwise_and bitwise_or mul_add_dst fused_mul_add fused_mul_add_relu add_relu sub_relu "
    "add_deq_relu add_relu_cast sub_relu_cast mul_cast"
)
_WITH_SCALAR = "adds muls maxs mins leaky_relu shift_left shift_right"
CALLS |= {name: _with_count_form(getattr(lang, name), 3, False) for name in _BINARY.split()}
CALLS |= {name: _with_count_form(getattr(lang, name), 3, True) for name in _WITH_SCALAR.split()}
CALLS |= {
    "duplicate": _with_count_form(lang.duplicate, 2, False),
    "gatherb": _renamed(lang.gatherb, src0="src", repeat_times="repeat_time"),
    "init_const_value": _renamed(lang.fill, init_const_value_params="params"),
    "load_data_with_sparse": _renamed(lang.load_data_with_sparse, load_data_params="params"),
    "mmad_with_sparse": _renamed(lang.mmad_with_sparse, mmad_params="params"),
    "set_deq_scale": _renamed(lang.set_deq_scale, vdeq="scale", vdeq_info="offset"),
    "set_fix_pipe_pre_quant_flag": lang.set_fixpipe_pre_quant_flag,
    "set_hf32_mode": _renamed(lang.set_hf32_mode, hf32_mode="mode"),
    "set_hf32_trans_mode": _renamed(lang.set_hf32_trans_mode, trans_mode="mode"),
    "set_load_data_repeat": _renamed(lang.set_load_data_repeat, param="params"),
}


def _set_up(*args: Any, **kwargs: Any) -> None:
    """A hint or a setting for hardware that the model does not have. It takes one scalar instruction."""
    lang.scalar_ops(1)


_SETTINGS = "icache_preload data_cache_preload set_aipp_functions set_mm_layout_transform"
CALLS |= dict.fromkeys([*_SETTINGS.split(), "metrics_prof_start", "metrics_prof_stop", "print_time_stamp"], _set_up)


@_call
def pipe_barrier(pipe: PipeID) -> None:
    if not progress().drops_sync:
        lang.pipe_barrier(pipe)


@_call
def set_flag(event: HardEvent, event_id: int = 0) -> None:
    """Between a pipe and itself, the library makes a set into a barrier."""
    if event[0] == event[1]:
        pipe_barrier(PipeID(event[0]))
    elif not progress().drops_sync:
        lang.set_flag(event, event_id)


@_call
def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    if event[0] != event[1] and not progress().drops_sync:
        lang.wait_flag(event, event_id)


@_call
def ascend_is_aic() -> bool:
    progress().compilation.meet_cube()
    return current().core.kind == "AIC"


@_call
def ascend_is_aiv() -> bool:
    return not ascend_is_aic()


@_call
def data_copy(dst: Any, src: Any, *args: Any, **kwargs: Any) -> None:
    order = "count", "repeat_params", "intri_params", "slice_list1", "slice_list2", "dim_value", "enhanced_params"
    given = [*args, *(kwargs.pop(name) for name in order if name in kwargs)]
    if given and isinstance(given[0], lang.DataCopyCO12DstParams):
        lang.copy_out(dst, src, *given, **kwargs)
    else:
        lang.data_copy(dst, src, *(each for each in given if not isinstance(each, Unread)), **kwargs)


@_call
def data_copy_pad(dst: Any, src: Any, *args: Any, **kwargs: Any) -> None:
    if any(isinstance(each, lang.Nd2NzParams) for each in (*args, *kwargs.values())):
        raise Lacking("data_copy_pad with Nd2NzParams")
    lang.data_copy_pad(dst, src, *args, **kwargs)


@_call
def fixpipe(dst: Any, src: LocalTensor, *args: Any, cbuf_workspace: Any = None, **kwargs: Any) -> None:
    if args and isinstance(args[0], LocalTensor):
        cbuf_workspace, args = args[0], args[1:]
    _fixpipe(dst, src, cbuf_workspace, *args, **kwargs)


def _fixpipe(dst: Any, src: LocalTensor, scales: Any, params: Any, config: Any = lang.CFG_ROW_MAJOR) -> None:
    lang.fixpipe(dst, src, params, scales, lowered(config()) if callable(config) else config)


@_call
def mrg_sort(dst: LocalTensor, sort_list: lang.MrgSortSrcList, *args: Any, **kwargs: Any) -> None:
    lang.mrg_sort(dst, sort_list, *args, **kwargs)


@_call
def trans_data_to_5hd(dst_or_list: Any, src_or_list: Any, params: lang.TransDataTo5HDParams) -> None:
    lang.trans_data_to_5hd(dst_or_list, src_or_list, params, dtype=lowered(progress().addressed))


@_call
def bilinear_interpolation(
    dst: LocalTensor,
    src0: LocalTensor,
    src0_offset: LocalTensor,
    src1: LocalTensor,
    mask: Mask,
    h_repeat: int,
    repeat_mode: bool,
    dst_blk_stride: int,
    v_r_offset: int,
    v_repeat: int,
    shared_tmp_buffer: LocalTensor,
) -> None:
    tensors = bilinear.Tensors(dst.ref, src0.ref, src0_offset.ref, src1.ref, src1.size, shared_tmp_buffer.ref)
    fields = bilinear.Fields(h_repeat, repeat_mode, dst_blk_stride, v_r_offset, v_repeat)
    bilinear.interpolate(here(), tensors, as_mask(mask), fields)


@_call
def dump_tensor(tensor: Any, desc: int, dump_size: int, shape_info: object = None) -> None:
    lang.dump_tensor(tensor, desc, dump_size)


@_call
def dump_acc_chk_point(tensor: Any, index: int, count_off: int, dump_size: int) -> None:
    lang.dump_tensor(tensor[count_off:], index, dump_size)


@_call
def set_atomic_type(dtype: lang.DataType) -> None:
    """The type is also what switches the mode on."""
    atomic = current().core.state.modes.atomic
    getattr(lang, f"set_atomic_{atomic.how if atomic else 'add'}")(dtype)


@_call
def set_sys_workspace(workspace: lang.GlobalAddress) -> None:
    progress().system_workspace = progress().system_workspace or workspace


@_call
def get_sys_workspace() -> lang.GlobalAddress:
    if progress().system_workspace is None:
        raise KernelError("get_sys_workspace gives a null pointer, because set_sys_workspace has not been called")
    address: lang.GlobalAddress = progress().system_workspace + 0
    address.dtype = lang.uint8
    return address


@_call
def trap() -> None:
    raise KernelError("the kernel calls trap()")
