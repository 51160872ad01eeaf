"""The softmaxes, along the rows of a matrix. A row's sum, and its maximum, each fill a block.

`shape` is (rows, columns), and each row starts on a block. A tiling that is for another shape is made anew.
"""

from collections.abc import Sequence

from ascsim.base.arith import align_up
from ascsim.lang.adv.operands import room_in, shape_of, sizes_of
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.library.rearrange import FRACTAL
from ascsim.library.routine import per_block
from ascsim.library.softmax import flash, grad, plain
from ascsim.library.softmax.plan import Call, Options, Shape
from ascsim.library.softmax.tiling import SoftmaxTiling

Sizes = Sequence[int] | None


def _call(
    src: LocalTensor, tiling: SoftmaxTiling | None, shape: Sizes, scratch: LocalTensor | None, how: Options
) -> Call:
    """With no shape it is the tiling's. Four sizes are those of a SoftMaxShapeInfo."""
    tiling = SoftmaxTiling(*shape_of(tiling or ()))
    if shape is None or len(shape) == len(Shape._fields):
        return Call(tiling, Shape(*shape_of(shape or tiling[:2] * 2)), room_in(scratch), how)
    rows, columns = sizes_of(shape, "rows, columns")
    high, wide = (FRACTAL, FRACTAL) if how.is_nz else (1, per_block(src.ref))
    return Call(tiling, Shape(align_up(rows, high), align_up(columns, wide), rows, columns), room_in(scratch), how)


def softmax(
    dst: LocalTensor,
    sum: LocalTensor | None,
    max: LocalTensor | None,
    src: LocalTensor,
    tiling: SoftmaxTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    *,
    shape: Sizes = None,
) -> None:
    """The softmax of each row. It also gives each row's sum and maximum, unless either is None."""
    call = _call(src, tiling, shape, temp_buffer, Options(reuse_source, basic_block, data_format_nz))
    plain.softmax(here(), dst.ref, None if sum is None or max is None else (sum.ref, max.ref), src.ref, call)


def simple_softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: SoftmaxTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    *,
    basic_block: bool = False,
    data_format_nz: bool = False,
    shape: Sizes = None,
) -> None:
    """exp(src - max) / sum, where `sum` and `max` are inputs."""
    call = _call(src, tiling, shape, temp_buffer, Options(False, basic_block, data_format_nz))
    plain.simple_softmax(here(), dst.ref, (sum.ref, max.ref), src.ref, call)


def log_softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    temp_buffer: LocalTensor | None = None,
    *,
    data_format_nz: bool = False,
    shape: Sequence[int],
) -> None:
    """The logarithm of the softmax. As in Ascend C, it is to base 10."""
    call = _call(src, None, shape, temp_buffer, Options(is_nz=data_format_nz))
    plain.log_softmax(here(), dst.ref, (sum.ref, max.ref), src.ref, call)


def softmax_flash_v2(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    update: Sequence[LocalTensor] | None = None,
    tiling: SoftmaxTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    *,
    basic_block: bool = False,
    data_format_nz: bool = False,
    packed: bool = False,
    shape: Sizes = None,
) -> None:
    """dst is exp(src - max). `update` is (exp_max, in_sum, in_max). If `packed`, each has one element for a row."""
    call = _call(src, tiling, shape, temp_buffer, Options(False, basic_block, data_format_nz, is_packed=packed))
    so_far = flash.Update(*(tensor.ref for tensor in update)) if update else None
    flash.flash_v2(here(), dst.ref, sum.ref, max.ref, src.ref, so_far, call)


def softmax_grad(
    dst: LocalTensor,
    gradient: LocalTensor,
    src: LocalTensor,
    tiling: SoftmaxTiling | None = None,
    temp_buffer: LocalTensor | None = None,
    *,
    is_front: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    shape: Sizes = None,
) -> None:
    """src * (gradient - s), where s is each row's sum of src * gradient. With `is_front`, dst is s."""
    call = _call(src, tiling, shape, temp_buffer, Options(False, basic_block and is_front, data_format_nz))
    grad.softmax_grad(here(), dst.ref, gradient.ref, src.ref, is_front, call)
