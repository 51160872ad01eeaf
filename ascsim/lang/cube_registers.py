"""Calls that issue nothing, and set the cube core's registers."""

from collections.abc import Sequence
from typing import Any

from ascsim.base.dtypes import DataType, as_dtype
from ascsim.base.errors import KernelError
from ascsim.isa.img2col import FeatureMap, Repeats
from ascsim.isa.rounding import from_scalar
from ascsim.lang.cube_params import (
    FmatrixMode,
    HF32Mode,
    HF32TransMode,
    LoadDataRepeatParam,
    LoadDataRepeatParamWithStride,
)
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.lang.unknown import Unknown
from ascsim.recorder import cube_registers
from ascsim.recorder.state import Matrices


def bits_of(value: Any, dtype: DataType) -> int:
    """Of one element, or of a byte of two. A value that a timing-only run does not know has no effect on time."""
    if isinstance(value, Unknown) or not value:
        return 0
    bits = int.from_bytes(from_scalar(value, dtype).tobytes(), "little")
    return (bits & 15) * 0x11 if dtype.bits == 4 else bits


def four_pads(pad_list: Sequence[int]) -> Sequence[int]:
    if len(pad_list) != 4:
        raise KernelError(f"pad_list has {len(pad_list)} entries, and takes four: left, right, top and bottom")
    return pad_list


def set_fmatrix(
    l1_h: int, l1_w: int, pad_list: Sequence[int], fmatrix_mode: FmatrixMode = FmatrixMode.FMATRIX_LEFT
) -> None:
    """Set the height, the width and the four pads of the left or the right feature map of img2col."""
    image = FeatureMap(l1_h, l1_w, *four_pads(pad_list))
    cube_registers.set_feature_map(here(), image, fmatrix_mode == FmatrixMode.FMATRIX_RIGHT)


def set_load_data_padding_value(pad_value: float, dtype: DataType) -> None:
    """Set what img2col pads with. The register holds bits, so it needs the type of the feature map."""
    cube_registers.set_padding(here(), bits_of(pad_value, as_dtype(dtype)))


def set_load_data_repeat(params: LoadDataRepeatParam) -> None:
    """Set how later img2col loads repeat."""
    cube_registers.set_repeats(here(), Repeats(*params.values()))


def set_load_data_repeat_with_stride(params: LoadDataRepeatParamWithStride) -> None:
    """On the 950, set how load_data_with_stride repeats, and the pitch of its target."""
    cube_registers.set_repeats_with_stride(here(), Repeats(*params.values()))


def set_load_data_boundary(boundary: int) -> None:
    """From this address in L1 on, img2col reads from address 0 again. 0 switches that off."""
    cube_registers.set_boundary(here(), boundary)


def set_hf32_mode(mode: HF32Mode | bool) -> None:
    """Have later mmads round their fp32 operands to HF32."""
    cube_registers.set_hf32(here(), mode is HF32Mode.ENABLE if isinstance(mode, HF32Mode) else mode)


def set_hf32_trans_mode(mode: HF32TransMode | bool) -> None:
    """Set where HF32 rounds ties. True stands for NEAREST_ZERO."""
    ties_to_zero = mode is HF32TransMode.NEAREST_ZERO if isinstance(mode, HF32TransMode) else mode
    cube_registers.set_hf32_rounding(here(), ties_to_zero)


def set_fixpipe_nz2nd_flag(nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    """Set the matrices of a later copy_out in rows, in the units of FixpipeParamsV220."""
    cube_registers.set_matrices(here(), Matrices(nd_num, src_nd_stride, dst_nd_stride))


def set_fixpipe_pre_quant_flag(config: int) -> None:
    """Set the quantisation word of a later copy_out."""
    cube_registers.set_quant_word(here(), config)


def set_fix_pipe_config(quant_pre: LocalTensor, is_unit_flag: bool = False) -> None:
    """Name the quantisation words in the fixpipe buffer. `is_unit_flag` lowers all the unit flags of L0C."""
    cube_registers.set_fixpipe_config(here(), quant_pre.ref, is_unit_flag)
