"""Parameter records of sorts, slices and other less common vector calls. Field names and order are Ascend C's."""

from collections.abc import Sequence

from attrs import Factory, define

from ascsim.lang.params import Params
from ascsim.lang.tensors import LocalTensor
from ascsim.library.transpose import TransposeType


@define
class MrgSort4Info(Params):
    """The lengths count records. `valid_bit` is 3, 7 or 15, for the first two, three or four lists."""

    element_lengths: Sequence[int] = Factory(lambda: [0, 0, 0, 0])
    if_exhausted_suspension: bool = False
    valid_bit: int = 0
    repeat_times: int = 1


@define
class MrgSortSrcList(Params):
    """The lists that a merge reads."""

    src1: LocalTensor | None = None
    src2: LocalTensor | None = None
    src3: LocalTensor | None = None
    src4: LocalTensor | None = None


@define
class GatherRepeatParams(Params):
    """In blocks of the target, from start to start: within a repeat, and between repeats."""

    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


@define
class TransposeParamsExt(Params):
    """The sizes of a batch of images, in elements, and which way it goes."""

    n_size: int = 0
    c_size: int = 0
    h_size: int = 0
    w_size: int = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


@define
class SliceInfo(Params):
    """One axis of a copy of slices, in elements. `end_index` is included, and `stride` is a gap.

    `burst_len` counts blocks on the innermost axis, and is 1 on the others. `shape_value` is the whole axis.
    """

    start_index: int = 0
    end_index: int = 31
    stride: int = 0
    burst_len: int = 32
    shape_value: int = 0


@define
class Nz2NdParamsFull(Params):
    """From NZ in UB to rows in GM. The sizes and the target's strides count elements.

    `src_nd_matrix_stride` counts fractals of 16 x 16, and `src_n_stride` the rows in a column of them.
    """

    nd_num: int = 1
    n_value: int = 0
    d_value: int = 0
    src_nd_matrix_stride: int = 1
    src_n_stride: int = 0
    dst_d_stride: int = 0
    dst_nd_matrix_stride: int = 1


@define
class VdeqInfo(Params):
    """For cast_deq: a scale, an offset and a sign for each of the 16 lanes of a block."""

    vdeq_scale: Sequence[float]
    vdeq_offset: Sequence[int]
    vdeq_sign_mode: Sequence[bool]
