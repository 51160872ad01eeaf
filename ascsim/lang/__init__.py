"""The kernel language. Its calls have pyasc's names. docs/kernels.md lists them, and where their meanings differ."""

import builtins
import difflib
from typing import TYPE_CHECKING

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import (
    DataType,
    bfloat16,
    float16,
    float32,
    int8,
    int16,
    int32,
    int64,
    mxfp4,
    mxfp8,
    mxscale,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ascsim.isa import lanewise as _ops
from ascsim.isa import logic as _logic
from ascsim.isa.enums import CMPMODE, CacheLine, DcciDst, PipeID, QuantModes, ReduceOrder, RoundMode, SelMode
from ascsim.lang.comparisons import compare, compare_scalar, select
from ascsim.lang.copies import data_cache_clean_and_invalid, data_copy, data_copy_pad
from ascsim.lang.cube import copy_scales, fixpipe, load_data, load_data_with_transpose, load_scales, load_tile, mmad
from ascsim.lang.enums import CacheMode, GatherMaskMode, HardEvent, MaskMode
from ascsim.lang.kernel import (
    ConstExpr,
    ascend_is_aic,
    ascend_is_aiv,
    get_block_idx,
    get_block_num,
    get_sub_block_idx,
    get_sub_block_num,
    get_task_ratio,
    jit,
    scalar_ops,
    vector_function,
)
from ascsim.lang.modes import (
    init_soc_state,
    reset_mask,
    set_atomic_add,
    set_atomic_max,
    set_atomic_min,
    set_atomic_none,
    set_deq_scale,
    set_mask_count,
    set_mask_norm,
    set_pad_value,
    set_vector_mask,
)
from ascsim.lang.params import (
    BinaryRepeatParams,
    BrcbRepeatParams,
    CopyRepeatParams,
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    FixpipeParamsV220,
    GatherMaskParams,
    LoadData2DParams,
    LoadData2dTransposeParams,
    MmadParams,
    Nd2NzParams,
    TransDataTo5HDParams,
    UnaryRepeatParams,
)
from ascsim.lang.pipe import LocalTensorAuto, TBuf, TBufPool, TPipe, get_tpipe_ptr, pop_stack_buffer
from ascsim.lang.printing import dump_tensor, printf
from ascsim.lang.queues import TQue, TQueBind
from ascsim.lang.reductions import (
    block_reduce_max,
    block_reduce_min,
    block_reduce_sum,
    pair_reduce_sum,
    reduce_max,
    reduce_min,
    reduce_sum,
    whole_reduce_max,
    whole_reduce_min,
    whole_reduce_sum,
)
from ascsim.lang.replay import SameOnAllCores, replayable
from ascsim.lang.shuffles import brcb, gather, gather_mask, scatter, trans_data_to_5hd, transpose
from ascsim.lang.structs import Field, Struct, StructField
from ascsim.lang.sync import cross_core_set_flag, cross_core_wait_flag, pipe_barrier, set_flag, sync_all, wait_flag
from ascsim.lang.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascsim.lang.vector import call_for as _call_for
from ascsim.lang.vector import cast, copy, duplicate, shift_left, shift_right
from ascsim.recorder.positions import TPosition
from ascsim.recorder.request import KernelType

add = _call_for(_ops.ADD)
sub = _call_for(_ops.SUB)
mul = _call_for(_ops.MUL)
div = _call_for(_ops.DIV)
max = _call_for(_ops.MAX)
min = _call_for(_ops.MIN)
mul_add_dst = _call_for(_ops.MUL_ADD_DST)
fused_mul_add = _call_for(_ops.FUSED_MUL_ADD)
bitwise_and = _call_for(_logic.BITWISE_AND)
bitwise_or = _call_for(_logic.BITWISE_OR)
bitwise_not = _call_for(_logic.BITWISE_NOT)
adds = _call_for(_ops.ADDS)
muls = _call_for(_ops.MULS)
maxs = _call_for(_ops.MAXS)
mins = _call_for(_ops.MINS)
axpy = _call_for(_ops.AXPY)
leaky_relu = _call_for(_ops.LEAKY_RELU)
exp = _call_for(_ops.EXP)
ln = _call_for(_ops.LN)
sqrt = _call_for(_ops.SQRT)
rsqrt = _call_for(_ops.RSQRT)
reciprocal = _call_for(_ops.RECIPROCAL)
abs = _call_for(_ops.ABS)
relu = _call_for(_ops.RELU)

half = float16
range = static_range = builtins.range

# abs, max, min and range are public too, but a star import must not hide Python's own.
__all__ = [
    "CMPMODE", "BinaryRepeatParams", "BrcbRepeatParams", "CacheLine", "CacheMode", "ConstExpr", "CopyRepeatParams",
    "DataCopyExtParams", "DataCopyPadExtParams", "DataCopyPadParams", "DataCopyParams", "DataType", "DcciDst",
    "Field", "FixpipeParamsV220", "GatherMaskMode", "GatherMaskParams", "GlobalAddress", "GlobalTensor", "HardEvent",
    "KernelType", "LoadData2DParams", "LoadData2dTransposeParams", "LocalTensor", "LocalTensorAuto", "MaskMode",
    "MmadParams", "Nd2NzParams", "PipeID", "QuantModes", "ReduceOrder", "RoundMode", "SameOnAllCores", "SelMode",
    "Struct", "StructField", "TBuf", "TBufPool", "TPipe", "TPosition", "TQue", "TQueBind", "TransDataTo5HDParams",
    "UnaryRepeatParams", "add", "adds", "ascend_is_aic", "ascend_is_aiv", "axpy", "bfloat16", "bitwise_and",
    "bitwise_not", "bitwise_or", "block_reduce_max", "block_reduce_min", "block_reduce_sum", "brcb", "cast",
    "ceildiv", "compare", "compare_scalar", "copy", "copy_scales", "cross_core_set_flag", "cross_core_wait_flag",
    "data_cache_clean_and_invalid", "data_copy", "data_copy_pad", "div", "dump_tensor", "duplicate", "exp", "fixpipe",
    "float16", "float32", "fused_mul_add", "gather", "gather_mask", "get_block_idx", "get_block_num",
    "get_sub_block_idx", "get_sub_block_num", "get_task_ratio", "get_tpipe_ptr", "half", "init_soc_state", "int8",
    "int16", "int32", "int64", "jit", "leaky_relu", "ln", "load_data", "load_data_with_transpose", "load_scales",
    "load_tile", "maxs", "mins", "mmad", "mul", "mul_add_dst", "muls", "mxfp4", "mxfp8", "mxscale", "pair_reduce_sum",
    "pipe_barrier", "pop_stack_buffer", "printf", "reciprocal", "reduce_max", "reduce_min", "reduce_sum", "relu",
    "replayable", "reset_mask", "rsqrt", "scalar_ops", "scatter", "select", "set_atomic_add", "set_atomic_max",
    "set_atomic_min", "set_atomic_none", "set_deq_scale", "set_flag", "set_mask_count", "set_mask_norm",
    "set_pad_value", "set_vector_mask", "shift_left", "shift_right", "sqrt", "static_range", "sub", "sync_all",
    "trans_data_to_5hd", "transpose", "uint8", "uint16", "uint32", "uint64", "vector_function", "wait_flag",
    "whole_reduce_max", "whole_reduce_min", "whole_reduce_sum",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        nearest = difflib.get_close_matches(name, __all__, n=1, cutoff=0.8)
        hint = f"Did you mean '{nearest[0]}'?" if nearest else "docs/kernels.md lists the calls that it has."
        raise AttributeError(f"ascsim.lang does not have '{name}'. {hint}")
