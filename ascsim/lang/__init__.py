"""The kernel language. Its calls have pyasc's names. docs/calls.md lists them, from their docstrings."""

import builtins
import difflib
from typing import TYPE_CHECKING

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import (
    DataType,
    bfloat16,
    float16,
    float32,
    int4,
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
from ascsim.isa import compound as _compound
from ascsim.isa import lanewise as _ops
from ascsim.isa import logic as _logic
from ascsim.isa.enums import CMPMODE, CacheLine, DcciDst, PipeID, QuantModes, ReduceOrder, RoundMode, SelMode
from ascsim.isa.sums import BlockMode, DeqScale
from ascsim.isa.write_out_layouts import CO2Layout
from ascsim.lang import adv
from ascsim.lang.comparisons import compare, compare_scalar, get_cmp_mask, select, set_cmp_mask
from ascsim.lang.copies import data_cache_clean_and_invalid, data_copy, data_copy_pad
from ascsim.lang.cube import (
    broad_cast_vec_to_mm,
    copy_out,
    copy_scales,
    fill,
    fixpipe,
    load_data,
    load_data_with_sparse,
    load_data_with_stride,
    load_data_with_transpose,
    load_fixpipe_buffer,
    load_scales,
    load_tile,
    mmad,
    mmad_with_sparse,
)
from ascsim.lang.cube_params import (
    CFG_COLUMN_MAJOR,
    CFG_NZ,
    CFG_ROW_MAJOR,
    DataCopyCO12DstParams,
    DataCopyEnhancedParams,
    FixpipeConfig,
    FixpipeParamsArch3510,
    FmatrixMode,
    HF32Mode,
    HF32TransMode,
    InitConstValueParams,
    IsResetLoad3dConfig,
    LoadData2DParamsV2,
    LoadData2dTransposeParamsV2,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
    LoadDataRepeatParamWithStride,
    Nz2DnParams,
    Nz2NdParams,
)
from ascsim.lang.cube_registers import (
    set_fix_pipe_config,
    set_fixpipe_nz2nd_flag,
    set_fixpipe_pre_quant_flag,
    set_fmatrix,
    set_hf32_mode,
    set_hf32_trans_mode,
    set_load_data_boundary,
    set_load_data_padding_value,
    set_load_data_repeat,
    set_load_data_repeat_with_stride,
)
from ascsim.lang.enums import CacheMode, GatherMaskMode, HardEvent, MaskMode
from ascsim.lang.kernel import (
    ConstExpr,
    ascend_is_aic,
    ascend_is_aiv,
    get_block_idx,
    get_block_num,
    get_sub_block_idx,
    get_sub_block_num,
    get_system_cycle,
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
    get_acc_val,
    get_reduce_max_min_count,
    pair_reduce_sum,
    reduce_max,
    reduce_min,
    reduce_sum,
    repeat_reduce_sum,
    whole_reduce_max,
    whole_reduce_min,
    whole_reduce_sum,
)
from ascsim.lang.replay import SameOnAllCores, replayable
from ascsim.lang.shuffles import brcb, expand_rows, gather, gather_mask, gatherb, scatter, trans_data_to_5hd, transpose
from ascsim.lang.sorting import (
    concat,
    extract,
    get_mrg_sort_result,
    mrg_sort,
    mrg_sort4,
    proposal_concat,
    proposal_extract,
    rp_sort16,
    sort,
    sort32,
)
from ascsim.lang.structs import Field, Struct, StructField
from ascsim.lang.sync import cross_core_set_flag, cross_core_wait_flag, pipe_barrier, set_flag, sync_all, wait_flag
from ascsim.lang.tensors import GlobalAddress, GlobalTensor, LocalMemAllocator, LocalTensor
from ascsim.lang.vector import call_for as _call_for
from ascsim.lang.vector import cast, cast_deq, copy, create_vec_index, duplicate, shift_left, shift_right
from ascsim.lang.vector_params import (
    GatherRepeatParams,
    MrgSort4Info,
    MrgSortSrcList,
    Nz2NdParamsFull,
    SliceInfo,
    TransposeParamsExt,
    VdeqInfo,
)
from ascsim.library.matmul.config import CubeFormat, IterateOrder, LayoutMode
from ascsim.library.transpose import TransposeType
from ascsim.recorder.positions import TPosition
from ascsim.recorder.request import KernelType

add = _call_for(_ops.ADD, "dst = src0 + src1.")
sub = _call_for(_ops.SUB, "dst = src0 - src1.")
mul = _call_for(_ops.MUL, "dst = src0 * src1.")
div = _call_for(_ops.DIV, "dst = src0 / src1. Integers round toward zero.")
max = _call_for(_ops.MAX, "The larger of src0 and src1.")
min = _call_for(_ops.MIN, "The smaller of src0 and src1.")
mul_add_dst = _call_for(_ops.MUL_ADD_DST, "dst = src0 * src1 + dst.")
fused_mul_add = _call_for(_ops.FUSED_MUL_ADD, "dst = src0 * dst + src1.")
bitwise_and = _call_for(_logic.BITWISE_AND, "The bits that both src0 and src1 have.")
bitwise_or = _call_for(_logic.BITWISE_OR, "The bits that src0 or src1 has.")
bitwise_not = _call_for(_logic.BITWISE_NOT, "The bits that src lacks.")
adds = _call_for(_ops.ADDS, "dst = src + scalar.")
muls = _call_for(_ops.MULS, "dst = src * scalar.")
maxs = _call_for(_ops.MAXS, "The larger of src and the scalar.")
mins = _call_for(_ops.MINS, "The smaller of src and the scalar.")
axpy = _call_for(_ops.AXPY, "dst = src * scalar + dst.")
leaky_relu = _call_for(_ops.LEAKY_RELU, "src where it is positive, and elsewhere src * scalar.")
exp = _call_for(_ops.EXP, "e to the power of src.")
ln = _call_for(_ops.LN, "The natural logarithm.")
sqrt = _call_for(_ops.SQRT, "The square root.")
rsqrt = _call_for(_ops.RSQRT, "dst = 1 / sqrt(src).")
reciprocal = _call_for(_ops.RECIPROCAL, "dst = 1 / src.")
abs = _call_for(_ops.ABS, "The magnitude.")
relu = _call_for(_ops.RELU, "dst = max(src, 0).")
add_relu = _call_for(_compound.ADD_RELU, "dst = relu(src0 + src1).")
sub_relu = _call_for(_compound.SUB_RELU, "dst = relu(src0 - src1).")
fused_mul_add_relu = _call_for(_compound.FUSED_MUL_ADD_RELU, "dst = relu(src0 * dst + src1).")
add_relu_cast = _call_for(_compound.ADD_RELU_CAST, "relu(src0 + src1), narrowed to the type of dst.")
sub_relu_cast = _call_for(_compound.SUB_RELU_CAST, "relu(src0 - src1), narrowed to the type of dst.")
mul_cast = _call_for(_compound.MUL_CAST, "src0 * src1, narrowed to the type of dst.")
add_deq_relu = _call_for(_compound.ADD_DEQ_RELU, "relu((src0 + src1) * scale), with the scale of set_deq_scale.")

half = float16
range = static_range = builtins.range

# abs, max, min and range are public too, but a star import must not hide Python's own.
__all__ = [
    "CFG_COLUMN_MAJOR", "CFG_NZ", "CFG_ROW_MAJOR", "CMPMODE", "BinaryRepeatParams", "BlockMode", "BrcbRepeatParams",
    "CO2Layout", "CacheLine", "CacheMode", "ConstExpr", "CopyRepeatParams", "CubeFormat", "DataCopyCO12DstParams",
    "DataCopyEnhancedParams", "DataCopyExtParams", "DataCopyPadExtParams", "DataCopyPadParams", "DataCopyParams",
    "DataType", "DcciDst", "DeqScale", "Field", "FixpipeConfig", "FixpipeParamsArch3510", "FixpipeParamsV220",
    "FmatrixMode", "GatherMaskMode", "GatherMaskParams", "GatherRepeatParams", "GlobalAddress", "GlobalTensor",
    "HF32Mode", "HF32TransMode", "HardEvent", "InitConstValueParams", "IsResetLoad3dConfig", "IterateOrder",
    "KernelType", "LayoutMode", "LoadData2DParams", "LoadData2DParamsV2", "LoadData2dTransposeParams",
    "LoadData2dTransposeParamsV2", "LoadData3DParamsV2", "LoadData3DParamsV2Pro", "LoadDataRepeatParam",
    "LoadDataRepeatParamWithStride", "LocalMemAllocator", "LocalTensor", "LocalTensorAuto", "MaskMode", "MmadParams",
    "MrgSort4Info", "MrgSortSrcList", "Nd2NzParams", "Nz2DnParams", "Nz2NdParams", "Nz2NdParamsFull", "PipeID",
    "QuantModes", "ReduceOrder", "RoundMode", "SameOnAllCores", "SelMode", "SliceInfo", "Struct", "StructField", "TBuf",
    "TBufPool", "TPipe", "TPosition", "TQue", "TQueBind", "TransDataTo5HDParams", "TransposeParamsExt", "TransposeType",
    "UnaryRepeatParams", "VdeqInfo", "add", "add_deq_relu", "add_relu", "add_relu_cast", "adds", "adv", "ascend_is_aic",
    "ascend_is_aiv", "axpy", "bfloat16", "bitwise_and", "bitwise_not", "bitwise_or", "block_reduce_max",
    "block_reduce_min", "block_reduce_sum", "brcb", "broad_cast_vec_to_mm", "cast", "cast_deq", "ceildiv", "compare",
    "compare_scalar", "concat", "copy", "copy_out", "copy_scales", "create_vec_index", "cross_core_set_flag",
    "cross_core_wait_flag", "data_cache_clean_and_invalid", "data_copy", "data_copy_pad", "div", "dump_tensor",
    "duplicate", "exp", "expand_rows", "extract", "fill", "fixpipe", "float16", "float32", "fused_mul_add",
    "fused_mul_add_relu", "gather", "gather_mask", "gatherb", "get_acc_val", "get_block_idx", "get_block_num",
    "get_cmp_mask", "get_mrg_sort_result", "get_reduce_max_min_count", "get_sub_block_idx", "get_sub_block_num",
    "get_system_cycle", "get_task_ratio", "get_tpipe_ptr", "half", "init_soc_state", "int4", "int8", "int16", "int32",
    "int64", "jit", "leaky_relu", "ln", "load_data", "load_data_with_sparse", "load_data_with_stride",
    "load_data_with_transpose", "load_fixpipe_buffer", "load_scales", "load_tile", "maxs", "mins", "mmad",
    "mmad_with_sparse", "mrg_sort", "mrg_sort4", "mul", "mul_add_dst", "mul_cast", "muls", "mxfp4", "mxfp8", "mxscale",
    "pair_reduce_sum", "pipe_barrier", "pop_stack_buffer", "printf", "proposal_concat", "proposal_extract",
    "reciprocal", "reduce_max", "reduce_min", "reduce_sum", "relu", "repeat_reduce_sum", "replayable", "reset_mask",
    "rp_sort16", "rsqrt", "scalar_ops", "scatter", "select", "set_atomic_add", "set_atomic_max", "set_atomic_min",
    "set_atomic_none", "set_cmp_mask", "set_deq_scale", "set_fix_pipe_config", "set_fixpipe_nz2nd_flag",
    "set_fixpipe_pre_quant_flag", "set_flag", "set_fmatrix", "set_hf32_mode", "set_hf32_trans_mode",
    "set_load_data_boundary", "set_load_data_padding_value", "set_load_data_repeat", "set_load_data_repeat_with_stride",
    "set_mask_count", "set_mask_norm", "set_pad_value", "set_vector_mask", "shift_left", "shift_right", "sort",
    "sort32", "sqrt", "static_range", "sub", "sub_relu", "sub_relu_cast", "sync_all", "trans_data_to_5hd", "transpose",
    "uint8", "uint16", "uint32", "uint64", "vector_function", "wait_flag", "whole_reduce_max", "whole_reduce_min",
    "whole_reduce_sum",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        nearest = difflib.get_close_matches(name, __all__, n=1, cutoff=0.8)
        hint = f"Did you mean '{nearest[0]}'?" if nearest else "docs/calls.md lists the calls that it has."
        raise AttributeError(f"ascsim.lang does not have '{name}'. {hint}")
