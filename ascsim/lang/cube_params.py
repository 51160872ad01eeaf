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
    """The layout of fixpipe's target. CFG_ROW_MAJOR, CFG_NZ and CFG_COLUMN_MAJOR are the three."""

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
    """For the 950: a block of `m_step` x `k_step` fractals. All count fractals, and strides are between columns."""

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
    """For the 950. All count fractals, and the two `frac_gap`s lie between the fractals of one square."""

    start_index: int = 0
    repeat_times: int = 0
    src_stride: int = 0
    dst_gap: int = 0
    dst_frac_gap: int = 0
    src_frac_gap: int = 0
    addr_mode: int = 0


@define
class LoadData3DParamsV2(Params):
    """For img2col. `pad_list` is left, right, top and bottom, and the map, the filter and the strides count pixels.

    The extensions and start points count elements of the unrolled matrix. A `filter_size_` flag adds 256 to that size,
    and `f_matrix_ctrl` picks the right feature map.
    """

    pad_list: Sequence[int] = Factory(lambda: [0, 0, 0, 0])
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
    """For img2col, with the map from set_fmatrix. The two words are packed from their lowest bits.

    `ext_config` has 16 bits each for k_extension, m_extension, k_start_pt and m_start_pt. `filter_config` has 8 each
    for the stride, the size and the dilation, across and then down.
    """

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
    """The repeats of img2col. The stride counts fractals, down m in mode 0 and along k in mode 1."""

    repeat_stride: int = 0
    repeat_time: int = 1
    repeat_mode: int = 0


@define
class LoadDataRepeatParamWithStride(LoadDataRepeatParam):
    """For the 950. `dst_stride` counts fractals between the target's columns."""

    dst_stride: int = 0


@define
class InitConstValueParams(Params):
    """Each repeat fills `block_num` units, and then skips `dst_gap`. A unit is 32 bytes in L1, and a fractal in L0."""

    repeat_times: int = 0
    block_num: int = 0
    dst_gap: int = 0
    init_value: float = 0


@define
class Nz2NdParams(Params):
    """The matrices that FixpipeParamsArch3510 stores in rows. The strides count rows of 16 sums, and elements."""

    nd_num: int = 1
    src_nd_stride: int = 0
    dst_nd_stride: int = 0


@define
class Nz2DnParams(Params):
    """The matrices that FixpipeParamsArch3510 stores in columns.

    The strides in L0C count rows of 16 sums, and that of the target counts elements.
    """

    dn_num: int = 1
    src_nz_matrix_stride: int = 0
    dst_dn_matrix_stride: int = 0
    src_nz_c0_stride: int = 1


@define
class FixpipeParamsArch3510(Params):
    """For the 950, with the units of FixpipeParamsV220.

    Towards UB, `sub_block_id` picks the AIV, or else `dual_dst_ctl` gives each half of m (1) or of n (2).
    """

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
    """For copy_out, with the units of FixpipeParamsV220 on A2. The target is NZ, or with `nz2nd_en` row-major."""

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
    """For the 310P's copies between L0C and UB. `deq_tensor_addr` is a tensor, where Ascend C takes its address."""

    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: DeqScale = DeqScale.DEQ_NONE
    deq_value: int = 0
    sid_store_mode: int = 0
    is_relu: bool = False
    deq_tensor_addr: LocalTensor | None = None
