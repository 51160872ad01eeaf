"""Parameter records. Field names and order are pyasc's, and fields can be set after construction."""

from typing import Any, ClassVar

from attrs import define

from ascsim.base.dtypes import DataType
from ascsim.isa.enums import QuantModes


class Params:
    __slots__ = ()  # so that a misspelt field raises
    __match_args__: ClassVar[tuple[str, ...]]

    def values(self) -> tuple[Any, ...]:
        return tuple([getattr(self, name) for name in self.__match_args__])


@define
class BinaryRepeatParams(Params):
    """In blocks, from start to start: between the eight blocks of a repeat, and between repeats."""

    dst_blk_stride: int = 1
    src0_blk_stride: int = 1
    src1_blk_stride: int = 1
    dst_rep_stride: int = 8
    src0_rep_stride: int = 8
    src1_rep_stride: int = 8


@define
class UnaryRepeatParams(Params):
    """As BinaryRepeatParams, for one source."""

    dst_blk_stride: int = 1
    src_blk_stride: int = 1
    dst_rep_stride: int = 8
    src_rep_stride: int = 8


@define
class BrcbRepeatParams(Params):
    """In blocks of the target, from start to start: within a repeat, and between repeats."""

    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


@define
class CopyRepeatParams(Params):
    """In blocks, from start to start. The strides are within a repeat, and the sizes between repeats."""

    dst_stride: int = 1
    src_stride: int = 1
    dst_repeat_size: int = 8
    src_repeat_size: int = 8


@define
class GatherMaskParams(Params):
    """The strides count blocks, from start to start. src1 is the tensor of bits."""

    src0_block_stride: int = 1
    repeat_times: int = 1
    src0_repeat_stride: int = 0
    src1_repeat_stride: int = 0


@define
class TransDataTo5HDParams(Params):
    """The strides count blocks. The halves are those of each block that an 8-bit type uses."""

    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: int = 1
    dst_rep_stride: int = 0
    src_rep_stride: int = 0


@define
class DataCopyParams(Params):
    """Lengths and gaps in 32-byte blocks. In a padded copy, the length and the GM gap are bytes.

    Its strides are gaps, from the end of one burst to the start of the next.
    """

    block_count: int = 1
    block_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0


@define
class DataCopyExtParams(DataCopyParams):
    """As DataCopyParams in a padded copy, with wider fields."""

    rsv: int = 0


@define
class DataCopyPadParams(Params):
    """The pads count elements, and are at most 32 bytes each. With `is_pad` they hold `padding_value`."""

    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: float = 0


@define
class DataCopyPadExtParams(Params):
    """As DataCopyPadParams. `dtype` has no effect."""

    dtype: DataType | None = None
    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: float = 0


@define
class Nd2NzParams(Params):
    """Row-major matrices in GM, and how they are to lie as NZ."""

    nd_num: int = 1
    n_value: int = 0
    d_value: int = 0
    src_nd_matrix_stride: int = 0
    src_d_value: int = 0
    dst_nz_c0_stride: int = 0
    dst_nz_n_stride: int = 1
    dst_nz_matrix_stride: int = 0


@define
class LoadData2DParams(Params):
    """A run of fractals. The start, the stride and the gap all count fractals."""

    start_index: int = 0
    repeat_times: int = 1
    src_stride: int = 0
    sid: int = 0
    dst_gap: int = 0
    if_transpose: bool = False
    addr_mode: int = 0


@define
class LoadData2dTransposeParams(Params):
    """The start and the stride count squares, and the gaps fractals.

    `dst_gap` follows the first fractal of each square, and `dst_frac_gap` lies between the fractals of one.
    """

    start_index: int = 0
    repeat_times: int = 1
    src_stride: int = 0
    dst_gap: int = 0
    dst_frac_gap: int = 0
    addr_mode: int = 0


@define
class MmadParams(Params):
    """The sizes of a product in elements, and what its sums start from."""

    m: int = 0
    n: int = 0
    k: int = 0
    unit_flag: int = 0
    cmatrix_source: bool = False
    cmatrix_init_val: bool = True
    is_bias: bool = False
    k_direction_align: bool = False
    disable_gemv: bool = False


@define
class FixpipeParamsV220(Params):
    """Which sums leave L0C, where they go, and how they are converted."""

    n_size: int = 0
    m_size: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: int = 0
    nd_num: int = 1
    src_nd_stride: int = 0
    dst_nd_stride: int = 0
    relu_en: bool = False
    unit_flag: int = 0
    is_channel_split: bool = False
