"""Between floats and narrow integers. A scale or an offset is a number, or a tensor with one for each channel."""

from functools import partial
from typing import NamedTuple

from ascsim.lang.adv.operands import room_in, shape_of
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.lang.vector import scalar_of
from ascsim.library.quantisation import antiquantise, dequantise, quantise


class QuantConfig(NamedTuple):
    """Sizes that are known when the kernel is compiled. They take the place of the call's own."""

    calc_count: int = 0
    offset_count: int = 0
    scale_count: int = 0
    work_local_size: int = 0


class DequantParams(NamedTuple):
    """m rows of n elements, of which the first `cal_count` are scaled."""

    m: int
    n: int
    cal_count: int


def quant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: LocalTensor | float,
    offset: LocalTensor | float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    config: QuantConfig | None = None,
) -> None:
    """src times the scale, plus the offset, as int8. Before the 950 it overwrites fp32 tensors of factors."""
    size, channels = (
        src.get_size() if count is None else count,
        scale.get_size() if isinstance(scale, LocalTensor) else 0,
    )
    if config and config.calc_count and (config.scale_count if channels else config.work_local_size):
        size, channels = config.calc_count, config.scale_count
    size, channels = shape_of((size, channels))
    factors = scalar_of(scale), scalar_of(offset)
    quantise.quantise(here(), dst.ref, src.ref, factors, size, channels, partial(room_in, temp_buffer))


def dequant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: LocalTensor | float,
    params: DequantParams,
    temp_buffer: LocalTensor | None = None,
) -> None:
    """Of m rows of n int32, it scales the first `cal_count` columns."""
    shape = dequantise.DequantShape(*shape_of(params)).folded(dst.ref)
    count, find_room = shape.rows * shape.pitch, partial(room_in, temp_buffer)
    dequantise.dequantise(here(), dst.ref, src.ref, scalar_of(scale), shape, count, find_room)


def anti_quant(
    dst: LocalTensor,
    src: LocalTensor,
    offset: LocalTensor | float | None,
    scale: LocalTensor | float,
    k: int,
    temp_buffer: LocalTensor | None = None,
    is_transpose: bool = False,
    groups: int = 1,
) -> None:
    """(src + offset) times the scale. src is k by n, or with `is_transpose` n by k, and there are n factors a group."""
    k, groups = shape_of((k, groups))
    layout = antiquantise.Layout(src.get_size(), k, is_transpose, groups)
    factors = scalar_of(scale), scalar_of(offset)
    antiquantise.antiquantise(here(), dst.ref, src.ref, factors, layout, partial(room_in, temp_buffer))
