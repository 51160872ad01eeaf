"""Vector instructions that work lane by lane.

Each has a count form, `add(dst, a, b, count)`, and a repeat form, `add(dst, a, b, mask, repeat_times, params)`.
"""

from typing import Any, Protocol

from ascsim.base.errors import KernelError, brief
from ascsim.isa import lanewise as ops
from ascsim.isa import logic
from ascsim.isa.casts import CAST, Rounding
from ascsim.isa.dequantise import CAST_DEQ
from ascsim.isa.enums import RoundMode
from ascsim.isa.op import Op
from ascsim.lang.modes import Mask, as_mask
from ascsim.lang.params import CopyRepeatParams, Params, UnaryRepeatParams
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.lang.unknown import Unknown
from ascsim.library import vec_index
from ascsim.recorder import dequantise, selections, vector
from ascsim.recorder.core import whole


class Call(Protocol):
    def __call__(self, dst: LocalTensor, *args: Any, **kwargs: Any) -> None: ...


def refs_of(op: Op, tensors: tuple[LocalTensor, ...]) -> ops.Refs:
    try:
        return tuple([tensor.ref for tensor in tensors])
    except AttributeError:
        raise KernelError(f"{op} takes LocalTensors, not {', '.join(type(t).__name__ for t in tensors)}") from None


def coverage(
    count: Mask | None = None,
    repeat_times: int | None = None,
    repeat_params: Params | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> tuple[vector.Span, ops.Record]:
    """The arguments that end a call in either form, as the recorder takes them."""
    span = as_mask(mask if count is None else count), repeat_times, is_set_mask
    return span, repeat_params.values() if repeat_params else None


def scalar_of(value: Any) -> Any:
    """On the 950, a tensor can stand for its first element."""
    return value.ref if isinstance(value, LocalTensor) else value


def issue_lanewise(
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
    span = as_mask(mask if count is None else count), repeat_times, is_set_mask
    vector.lanewise(
        here(), op, refs_of(op, tensors), span, repeat_params.values() if repeat_params else None, more, scalar
    )


def _with_any_scalar(op: Op, dst: LocalTensor, src: Any, scalar: Any, *args: Any, **kwargs: Any) -> None:
    core, (tensor, other) = here(), (src, scalar) if isinstance(src, LocalTensor) else (scalar, src)
    if not (core.architecture.takes_any_scalar and op in selections.TAKE_ANY_SCALAR):
        refs_of(op, (dst, src))
        fix = "Read one with get_value, or use the call without the s."
        raise KernelError(f"{op} takes a scalar, not a tensor. {fix}")
    selections.with_any_scalar(core, op, refs_of(op, (dst, tensor)), scalar_of(other), *coverage(*args, **kwargs))


def call_for(op: Op, meaning: str = "") -> Call:
    """The call for an Op that `isa.lanewise.lanewise` made."""

    def unary(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
        issue_lanewise(op, (dst, src), *args, **kwargs)

    def binary(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
        issue_lanewise(op, (dst, src0, src1), *args, **kwargs)

    def with_scalar(dst: LocalTensor, src: LocalTensor, scalar: Any, *args: Any, **kwargs: Any) -> None:
        if type(scalar) is not LocalTensor and type(src) is LocalTensor:
            issue_lanewise(op, (dst, src), *args, scalar=scalar, **kwargs)
        else:
            _with_any_scalar(op, dst, src, scalar, *args, **kwargs)

    calls: dict[tuple[str, ...], Any] = {ops.UNARY: unary, ops.BINARY: binary, ops.WITH_SCALAR: with_scalar}
    call, operands = calls[op.operands], ", ".join(op.operands)
    call.__name__ = call.__qualname__ = op.name
    forms = f"`{op}({operands}, count)` or `{op}({operands}, mask, repeat_times, repeat_params)`."
    call.__doc__ = f"{meaning}\n\n{forms}".strip()
    return call  # type: ignore[no-any-return]


def cast(dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, *args: Any, **kwargs: Any) -> None:
    """Convert, rounding by one of RoundMode's `CAST_` modes. The wider of the two types sets the lanes per repeat."""
    issue_lanewise(CAST, (dst, src), *args, more=(Rounding(RoundMode(round_mode)),), **kwargs)


def cast_deq(
    dst: LocalTensor, src: LocalTensor, *args: Any, is_vec_deq: bool = True, half_block: bool = True, **kwargs: Any
) -> None:
    """Scale as set_deq_scale says. 8-bit results fill the second half of each block, or else the first.

    From int32 to fp16 it is a plain cast.
    """
    dequantise.cast_deq(here(), refs_of(CAST_DEQ, (dst, src)), *coverage(*args, **kwargs), is_vec_deq, half_block)


def _shift(op: Op, tensors: tuple[LocalTensor, ...], places: Any, rounds: bool, *args: Any, **kwargs: Any) -> None:
    if not isinstance(places := whole(places), int | Unknown):
        raise KernelError(f"{op} takes a whole number of places, not {brief(places)}")
    issue_lanewise(
        op, tensors, *args, more=(logic.Shift(None if isinstance(places, Unknown) else places, rounds),), **kwargs
    )


def shift_left(dst: LocalTensor, src: LocalTensor, scalar: int, *args: Any, **kwargs: Any) -> None:
    """Shift each lane by `scalar` places. A signed lane keeps its sign bit."""
    _shift(logic.SHIFT_LEFT, (dst, src), scalar, False, *args, **kwargs)


def shift_right(
    dst: LocalTensor, src: LocalTensor, scalar: int, *args: Any, round_en: bool = False, **kwargs: Any
) -> None:
    """Shift each lane by `scalar` places. With `round_en`, a signed lane gains the last bit that left it."""
    _shift(logic.SHIFT_RIGHT, (dst, src), scalar, round_en, *args, **kwargs)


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
    """Fill dst with a scalar. The strides count blocks."""
    strides = None if repeat_times is None else UnaryRepeatParams(dst_block_stride, 0, dst_repeat_stride, 0)
    if type(scalar) is LocalTensor:
        covered = coverage(count, repeat_times, strides, is_set_mask, mask=mask)
        selections.with_any_scalar(here(), ops.DUPLICATE, refs_of(ops.DUPLICATE, (dst,)), scalar.ref, *covered)
    else:
        issue_lanewise(ops.DUPLICATE, (dst,), count, repeat_times, strides, is_set_mask, mask=mask, scalar=scalar)


def create_vec_index(
    dst: LocalTensor,
    first_value: Any,
    count: Mask | None = None,
    repeat_time: int | None = None,
    dst_blk_stride: int = 1,
    dst_rep_stride: int = 8,
    *,
    mask: Mask | None = None,
) -> None:
    """Count up from `first_value`. Lanes that a mask leaves off are counted too."""
    if (lanes := as_mask(mask if count is None else count)) is None:
        raise KernelError("create_vec_index takes a count, or a mask and a number of repeats")
    strides = whole((dst_blk_stride, dst_rep_stride))
    vec_index.create_vec_index(here(), dst.ref, first_value, lanes, whole(repeat_time), strides)


def copy(
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_time: int | None = None,
    repeat_params: CopyRepeatParams | None = None,
    is_set_mask: bool = True,
) -> None:
    """Copy within UB. Unlike other calls, in counter mode it still repeats, and the mask counts one repeat's elements.

    On the 950, `copy(dst, src, count)` copies so many elements.
    """
    record = repeat_params.values() if repeat_params else None
    vector.copy(here(), refs_of(ops.COPY, (dst, src)), as_mask(mask), repeat_time, record, is_set_mask)
