"""Vector instructions that work lane by lane.

Each has a count form, `add(dst, a, b, count)`, and a repeat form, `add(dst, a, b, mask, repeat_times, params)`.
"""

from typing import Any, Protocol

from ascsim.base.errors import KernelError
from ascsim.isa import lanewise as ops
from ascsim.isa.enums import CMPMODE, RoundMode, SelMode
from ascsim.isa.op import Op
from ascsim.lang.modes import Mask, as_mask
from ascsim.lang.params import CopyRepeatParams, Params, UnaryRepeatParams
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.recorder import masks


class Call(Protocol):
    def __call__(self, dst: LocalTensor, *args: Any, **kwargs: Any) -> None: ...


def _refs(op: Op, tensors: tuple[LocalTensor, ...]) -> ops.Refs:
    try:
        return tuple([tensor.ref for tensor in tensors])
    except AttributeError:
        raise KernelError(f"{op} takes LocalTensors, not {', '.join(type(t).__name__ for t in tensors)}") from None


def _issue(
    op: Op,
    tensors: tuple[LocalTensor, ...],
    count: Mask | None = None,
    repeat_times: int | None = None,
    repeat_params: Params | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
    scalar: Any = None,
    more: tuple[Any, ...] = (),
) -> None:
    core = here()
    extent = masks.extent(core, as_mask(mask if count is None else count), repeat_times, is_set_mask)
    core.issue(op, (_refs(op, tensors), extent, repeat_params and repeat_params.values(), *more), None, scalar)


def call_for(op: Op) -> Call:
    """The call for an Op that `isa.lanewise.lanewise` made."""

    def unary(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
        _issue(op, (dst, src), *args, **kwargs)

    def binary(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
        _issue(op, (dst, src0, src1), *args, **kwargs)

    def with_scalar(dst: LocalTensor, src: LocalTensor, scalar: Any, *args: Any, **kwargs: Any) -> None:
        if type(scalar) is LocalTensor:
            fix = "Read one with get_value, or use the call without the s."
            raise KernelError(f"{op} takes a scalar, not a tensor. {fix}")
        _issue(op, (dst, src), *args, scalar=scalar, **kwargs)

    calls: dict[tuple[str, ...], Any] = {ops.UNARY: unary, ops.BINARY: binary, ops.WITH_SCALAR: with_scalar}
    call, operands = calls[op.operands], ", ".join(op.operands)
    call.__name__ = call.__qualname__ = op.name
    call.__doc__ = f"`{op}({operands}, count)` or `{op}({operands}, mask, repeat_times, repeat_params)`."
    return call  # type: ignore[no-any-return]


def cast(dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, *args: Any, **kwargs: Any) -> None:
    """Convert. The wider of the two types sets the lanes per repeat."""
    _issue(ops.CAST, (dst, src), *args, more=(ops.Rounding(RoundMode(round_mode)),), **kwargs)


def duplicate(
    dst: LocalTensor,
    scalar: Any,
    count: Mask | None = None,
    repeat_times: int | None = None,
    dst_block_stride: int = 1,
    dst_repeat_stride: int = 8,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    strides = None if repeat_times is None else UnaryRepeatParams(dst_block_stride, 0, dst_repeat_stride, 0)
    _issue(ops.DUPLICATE, (dst,), count, repeat_times, strides, is_set_mask, mask=mask, scalar=scalar)


def copy(
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_time: int,
    repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> None:
    """Unlike other calls, in counter mode it still repeats, and the mask counts the elements of one repeat."""
    record = repeat_params.values() if repeat_params else None
    masks.copy(here(), _refs(ops.COPY, (dst, src)), as_mask(mask), repeat_time, record, is_set_mask)


def compare(
    dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, cmp_mode: CMPMODE, *args: Any, **kwargs: Any
) -> None:
    """Write one bit per lane."""
    _issue(ops.COMPARE, (dst, src0, src1), *args, more=(ops.Comparison(CMPMODE(cmp_mode)),), **kwargs)


def compare_scalar(
    dst: LocalTensor, src0: LocalTensor, src1: Any = None, cmp_mode: CMPMODE = CMPMODE.EQ, *args: Any, **kwargs: Any
) -> None:
    scalar = kwargs.pop("src1_scalar", src1)
    _issue(ops.COMPARE_SCALAR, (dst, src0), *args, scalar=scalar, more=(ops.Comparison(CMPMODE(cmp_mode)),), **kwargs)


def select(
    dst: LocalTensor, sel_mask: LocalTensor, src0: LocalTensor, src1: Any, sel_mode: SelMode, *args: Any, **kwargs: Any
) -> None:
    """src0 where the mask's bit is set, and elsewhere src1, which is a tensor or a scalar."""
    if isinstance(src1, LocalTensor):
        _issue(ops.SELECT, (dst, src0, src1), *args, more=(sel_mask.ref, sel_mode), **kwargs)
    else:
        _issue(ops.SELECT, (dst, src0), *args, scalar=src1, more=(sel_mask.ref, sel_mode), **kwargs)
