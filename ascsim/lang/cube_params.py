"""The cube's later parameter records, and the enumerations of its registers. Fields are in Ascend C's order."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from attrs import Factory, define

from ascsim.isa.enums import QuantModes
from ascsim.isa.sums import BlockMode, DeqScale
from ascsim.isa.write_out_layouts import CO2Layout
from ascsim.lang.params import Params
from ascsim.lang.tensors import LocalTensor


class FmatrixMode(IntEnum):
    FMATRIX_LEFT = 0
    FMATRIX_RIGHT = 1


class HF32Mode(IntEnum):
    ENABLE = 0
    DISABLE = 1


class HF32TransMode(IntEnum):
    NEAREST_ZERO = 0
    NEAREST_EVEN = 1


class FixpipeConfig(NamedTuple):
    format: CO2Layout


CFG_NZ = FixpipeConfig(CO2Layout.NZ)
CFG_ROW_MAJOR = FixpipeConfig(CO2Layout.ROW_MAJOR)
CFG_COLUMN_MAJOR = FixpipeConfig(CO2Layout.COLUMN_MAJOR)


class IsResetLoad3dConfig(NamedTuple):
    """Whether a load first sets these registers from its own record."""

    is_set_f_matrix: bool = True
    is_set_padding: bool = True


@define
class LoadData2DParamsV2(Params):
    m_start_position: int = 0
    k_start_position: int = 0
    m_step: int = 0
    k_step: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    if_transpose: bool = False
    sid: int = 0


@define
class LoadData2dTransposeParamsV2(Params):
    start_index: int = 0
    repeat_times: int = 0
    src_stride: int = 0
    dst_gap: int = 0
    dst_frac_gap: int = 0
    src_frac_gap: int = 0
    addr_mode: int = 0


@define
class LoadData3DParamsV2(Params):
    pad_list: Sequence[int] = Factory(lambda: [0, 0, 0, 0])  # left, right, top, bottom
    l1_h: int = 0
    l1_w: int = 0
    channel_size: int = 0
    k_extension: int = 0
    m_extension: int = 0
    k_start_pt: int = 0
    m_start_pt: int = 0
    stride_w: int = 1
    stride_h: int = 1
    filter_w: int = 1
    filter_h: int = 1
    dilation_filter_w: int = 1
    dilation_filter_h: int = 1
    en_transpose: bool = False
    en_small_k: bool = False
    pad_value: float = 0
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False


@define
class LoadData3DParamsV2Pro(Params):
    channel_size: int = 0
    en_transpose: bool = False
    en_small_k: bool = False
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False
    ext_config: int = 0
    filter_config: int = 0x01_01_01_01_01_01


@define
class LoadDataRepeatParam(Params):
    repeat_stride: int = 0
    repeat_time: int = 1
    repeat_mode: int = 0


@define
class LoadDataRepeatParamWithStride(LoadDataRepeatParam):
    dst_stride: int = 0


@define
class InitConstValueParams(Params):
    repeat_times: int = 0
    block_num: int = 0
    dst_gap: int = 0
    init_value: float = 0


@define
class Nz2NdParams(Params):
    nd_num: int = 1
    src_nd_stride: int = 0
    dst_nd_stride: int = 0


@define
class Nz2DnParams(Params):
    dn_num: int = 1
    src_nz_matrix_stride: int = 0
    dst_dn_matrix_stride: int = 0
    src_nz_c0_stride: int = 1


@define
class FixpipeParamsArch3510(Params):
    n_size: int = 0
    m_size: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: int = 0
    relu_en: bool = False
    unit_flag: int = 0
    params: Nz2NdParams | Nz2DnParams = Factory(Nz2NdParams)
    is_channel_split: bool = False
    dual_dst_ctl: int = 0
    sub_block_id: bool = False


@define
class DataCopyCO12DstParams(Params):
    n_size: int = 0
    m_size: int = 0
    dst_stride: int = 0
    src_stride: int = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: int = 0
    channel_split: bool = False
    nz2nd_en: bool = False
    unit_flag: int = 0


@define
class DataCopyEnhancedParams(Params):
    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: DeqScale = DeqScale.DEQ_NONE
    deq_value: int = 0
    sid_store_mode: int = 0
    is_relu: bool = False
    deq_tensor_addr: LocalTensor | None = None  # the tensor itself, where Ascend C takes its address
