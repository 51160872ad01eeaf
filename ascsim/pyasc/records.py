"""The parameter records whose fields or defaults differ from ours. They are written in terms of `ascsim.lang`."""

from collections.abc import Sequence
from typing import Any

from attrs import fields_dict

from ascsim import lang
from ascsim.pyasc.facades import Facade, Lacking
from ascsim.pyasc.state import warn_of_trap


def CopyRepeatParams(
    dst_stride: int = 0, src_stride: int = 0, dst_repeat_size: int = 0, src_repeat_size: int = 0
) -> lang.CopyRepeatParams:
    return lang.CopyRepeatParams(dst_stride, src_stride, dst_repeat_size, src_repeat_size)


def MmadParams(
    m: int = 0,
    n: int = 0,
    k: int = 0,
    is_bias: bool | None = None,
    fm_offset: int | None = None,
    en_ssparse: bool | None = None,
    en_winograd_a: bool | None = None,
    en_winograd_b: bool | None = None,
    unit_flag: int | None = None,
    cmatrix_source: bool | None = None,
    cmatrix_init_val: bool | None = None,
) -> lang.MmadParams:
    older, newer = (fm_offset, en_ssparse, en_winograd_a, en_winograd_b), (unit_flag, cmatrix_source, cmatrix_init_val)
    if is_bias is not None and None not in older and newer == (None,) * 3:
        if any(older):
            raise Lacking("MmadParams with fm_offset, en_ssparse or Winograd")
        return lang.MmadParams(m, n, k, is_bias=is_bias)
    if is_bias is None and None not in newer:
        if unit_flag not in (0, 1):
            warn_of_trap(f"pyasc passes unit_flag as one bit, so this {unit_flag} becomes 1. Use 0, and flags.")
        return lang.MmadParams(m, n, k, int(bool(unit_flag)), bool(cmatrix_source), bool(cmatrix_init_val))
    warn_of_trap(
        "pyasc passes on none of these fields, not even m, n and k, so mmad does nothing. "
        "Give all of unit_flag, cmatrix_source and cmatrix_init_val."
    )
    return lang.MmadParams()


def LoadDataRepeatParam(repeat_time: int = 1, repeat_stride: int = 0, repeat_mode: int = 0) -> lang.LoadDataRepeatParam:
    return lang.LoadDataRepeatParam(repeat_stride, repeat_time, repeat_mode)


def LoadData3DParamsV2(*args: Any, **kwargs: Any) -> lang.LoadData3DParamsV2:
    names = [name for name in fields_dict(lang.LoadData3DParamsV2) if name != "en_small_k"]
    ones: dict[str, Any] = dict.fromkeys(["l1_h", "l1_w", "channel_size", "k_extension", "m_extension"], 1)
    return lang.LoadData3DParamsV2(**ones | dict(zip(names[: len(args)], args, strict=True)) | kwargs)


def MrgSort4Info(
    element_lengths: Sequence[int], if_exhausted_suspension: bool = False, valid_bit: int = 15, repeat_times: int = 1
) -> lang.MrgSort4Info:
    return lang.MrgSort4Info(element_lengths, if_exhausted_suspension, valid_bit, repeat_times)


def MrgSortSrcList(dtype: lang.DataType, *args: Any, **kwargs: Any) -> lang.MrgSortSrcList:
    return lang.MrgSortSrcList(*args, **kwargs)


def VdeqInfo(scale: Sequence[float], offset: Sequence[int], sign_mode: Sequence[bool]) -> lang.VdeqInfo:
    return lang.VdeqInfo(scale, offset, sign_mode)


class FixpipeConfig(Facade, of=lang.FixpipeConfig):
    def __init__(self, layout: lang.CO2Layout) -> None:
        super().__init__(layout)

    @classmethod
    def cfg_nz(cls) -> "FixpipeConfig":
        return cls(lang.CO2Layout.NZ)

    @classmethod
    def cfg_row_major(cls) -> "FixpipeConfig":
        return cls(lang.CO2Layout.ROW_MAJOR)


class Unread:
    """A record that nothing here reads, such as one for the image loader, or for the 310P's paths out of L0C."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        vars(self).update(kwargs)


_UNREAD = (
    "AippParams AippPaddingParams AippSwapParams AippSingleLineParams AippDataTypeConvParams AippChannelPaddingParams "
    "AippColorSpaceConvParams LoadImageToLocalParams DataCopyEnhancedParams"
)
_WRITTEN = CopyRepeatParams, MmadParams, LoadDataRepeatParam, LoadData3DParamsV2, MrgSort4Info, MrgSortSrcList, VdeqInfo
RECORDS: dict[str, Any] = {record.__name__: record for record in _WRITTEN} | dict.fromkeys(_UNREAD.split(), Unread)
