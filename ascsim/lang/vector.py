"""Vector instructions that work lane by lane.

Each has a count form, `add(dst, a, b, count)`, and a repeat form, `add(dst, a, b, mask, repeat_times, params)`.
"""

from typing import Any, Protocol

from ascsim.arith import ceildiv
from ascsim.errors import KernelError
from ascsim.lang.core import Core, current
from ascsim.lang.enums import CMPMODE, RoundMode, SelMode
from ascsim.lang.lanes import Extent, Mask, Sweep, extent
from ascsim.lang.params import CopyRepeatParams, Params, UnaryRepeatParams
from ascsim.lang.tensors import LocalTensor, Ref, operand
from ascsim.program.instruction import Instruction, Operand
from ascsim.program.pattern import contiguous

_READS_DST = frozenset({"mul_add_dst", "fused_mul_add", "axpy"})


class _Call(Protocol):
    def __call__(self, dst: LocalTensor, *args: Any, **kwargs: Any) -> None: ...


def _issue(
    op: str,
    tensors: tuple[LocalTensor, ...],
    count: Mask | None = None,
    repeat_times: int | None = None,
    repeat_params: Params | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
    scalar: Any = None,
    mode: Any = None,
    selector: LocalTensor | None = None,
) -> None:
    core = current()
    span = extent(core, mask if count is None else count, repeat_times, is_set_mask)
    try:
        refs = tuple([tensor.ref for tensor in tensors])
    except AttributeError:
        raise KernelError(f"{op} takes LocalTensors, not {', '.join(type(t).__name__ for t in tensors)}") from None
    strides = repeat_params and repeat_params.values()
    core.emit(_lanewise, (op, refs, span, strides, mode, selector and selector.ref), None, scalar)


def _lanewise(
    core: Core,
    op: str,
    refs: tuple[Ref, ...],
    span: Extent,
    strides: tuple[int, ...] | None,
    mode: Any,
    selector: Ref | None,
) -> Instruction | None:
    compares = op.startswith("compare")
    sweep = Sweep.of(core, span, *(ref[2] for ref in refs[compares:]))
    # A record lists every operand's block stride, then every operand's repeat stride.
    pairs = list(zip(strides[: len(strides) // 2], strides[len(strides) // 2 :], strict=True)) if strides else []
    if strides and len(pairs) < len(refs):
        raise KernelError(f"{op} has two sources, so it takes BinaryRepeatParams")
    bits = (8, 8) if len(refs) > 2 else (16, 12) if op == "copy" else (16, 8)
    dst, *srcs = (sweep.operand(core, ref, pairs[i] if pairs else None, bits) for i, ref in enumerate(refs))
    if compares:
        dst = _bit_mask(refs[0], sweep, sweep.repeats)
    if selector is not None:
        srcs.append(_bit_mask(selector, sweep, 1 if mode == SelMode.VSEL_CMPMASK_SPR else sweep.repeats))
    if op in _READS_DST:
        srcs.append(dst)
    mode = mode.name if op == "cast" or compares else None
    return sweep.instruction(core, op, dst, *srcs, mode=mode, banked=not compares)


def _bit_mask(ref: Ref, sweep: Sweep, repeats: int) -> Operand:
    return operand(ref, contiguous(ceildiv(min(sweep.count or 1 << 62, repeats * sweep.lanes), 8)))


def _binary(op: str) -> _Call:
    def call(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
        _issue(op, (dst, src0, src1), *args, **kwargs)

    return _named(call, op, "dst, src0, src1")


def _with_scalar(op: str) -> _Call:
    def call(dst: LocalTensor, src: LocalTensor, scalar: Any, *args: Any, **kwargs: Any) -> None:
        if type(scalar) is LocalTensor:
            raise KernelError(
                f"{op} takes a scalar, not a tensor. Read one with get_value, or use the call without the s."
            )
        _issue(op, (dst, src), *args, scalar=scalar, **kwargs)

    return _named(call, op, "dst, src, scalar")


def _unary(op: str) -> _Call:
    def call(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
        _issue(op, (dst, src), *args, **kwargs)

    return _named(call, op, "dst, src")


def _named(call: Any, op: str, operands: str) -> _Call:
    call.__name__ = call.__qualname__ = op
    call.__doc__ = f"`{op}({operands}, count)` or `{op}({operands}, mask, repeat_times, repeat_params)`."
    return call  # type: ignore[no-any-return]


add = _binary("add")
sub = _binary("sub")
mul = _binary("mul")
div = _binary("div")
max_ = _binary("max")
min_ = _binary("min")
mul_add_dst = _binary("mul_add_dst")
fused_mul_add = _binary("fused_mul_add")
bitwise_and = _binary("bitwise_and")
bitwise_or = _binary("bitwise_or")

adds = _with_scalar("adds")
muls = _with_scalar("muls")
maxs = _with_scalar("maxs")
mins = _with_scalar("mins")
axpy = _with_scalar("axpy")
leaky_relu = _with_scalar("leaky_relu")

exp = _unary("exp")
ln = _unary("ln")
abs_ = _unary("abs")
sqrt = _unary("sqrt")
rsqrt = _unary("rsqrt")
reciprocal = _unary("reciprocal")
relu = _unary("relu")


def cast(dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, *args: Any, **kwargs: Any) -> None:
    """Convert. The wider of the two types sets the lanes per repeat."""
    _issue("cast", (dst, src), *args, mode=RoundMode(round_mode), **kwargs)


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
    _issue("duplicate", (dst,), count, repeat_times, strides, is_set_mask, mask=mask, scalar=scalar)


def copy(
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_time: int,
    repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> None:
    """Unlike other calls, in counter mode it still repeats, and the mask counts the elements of one repeat."""
    core = current()
    if "counter_mode" in core.books:
        width, _ = extent(core, mask, repeat_time, is_set_mask)
        core.emit(_wide_copy, (dst.ref, src.ref, width, repeat_time, repeat_params.values()))
    else:
        _issue("copy", (dst, src), mask, repeat_time, repeat_params, is_set_mask)


def _wide_copy(
    core: Core, dst: Ref, src: Ref, width: int, repeats: int, strides: tuple[int, ...]
) -> Instruction | None:
    row = Sweep.of(core, (width, None), dst[2])
    rows = Sweep(row.lanes, ((0, row.active),), core.check_field("the number of repeats", repeats, 8), None)
    target, source = (
        rows.operand(core, ref, (strides[i], strides[i + 2]), (16, 12)) for i, ref in enumerate((dst, src))
    )
    return rows.instruction(core, "copy", target, source, repeats=rows.repeats * row.repeats)


def compare(
    dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, cmp_mode: CMPMODE, *args: Any, **kwargs: Any
) -> None:
    """Write one bit per lane."""
    _issue("compare", (dst, src0, src1), *args, mode=CMPMODE(cmp_mode), **kwargs)


def compare_scalar(
    dst: LocalTensor, src0: LocalTensor, src1: Any = None, cmp_mode: CMPMODE = CMPMODE.EQ, *args: Any, **kwargs: Any
) -> None:
    scalar = kwargs.pop("src1_scalar", src1)
    _issue("compare_scalar", (dst, src0), *args, scalar=scalar, mode=CMPMODE(cmp_mode), **kwargs)


def select(
    dst: LocalTensor, sel_mask: LocalTensor, src0: LocalTensor, src1: Any, sel_mode: SelMode, *args: Any, **kwargs: Any
) -> None:
    """src0 where the mask's bit is set, and elsewhere src1, which is a tensor or a scalar."""
    if isinstance(src1, LocalTensor):
        _issue("select", (dst, src0, src1), *args, mode=sel_mode, selector=sel_mask, **kwargs)
    else:
        _issue("select", (dst, src0), *args, scalar=src1, mode=sel_mode, selector=sel_mask, **kwargs)
