"""The routines that work lane by lane. With no `count`, each covers the whole of its source."""

import re
from functools import partial
from operator import index
from typing import Any, Protocol

from ascsim.base.errors import KernelError
from ascsim.lang.adv.operands import room_in
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.lang.vector import scalar_of
from ascsim.library import formulas
from ascsim.library.formulas import Options
from ascsim.recorder.core import whole


class Unary(Protocol):
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...


class Binary(Protocol):
    def __call__(
        self,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...


class WithScalar(Protocol):
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        scalar: float,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...


class Gelu(Protocol):
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        high_precision: bool = False,
        high_performance: bool = False,
    ) -> None: ...


def _apply(
    name: str,
    tensors: tuple[Any, ...],
    count: int | None,
    scratch: LocalTensor | None,
    options: Options,
    *scalars: float,
) -> None:
    if not all(isinstance(each, LocalTensor) for each in tensors):
        given = ", ".join(type(each).__name__ for each in tensors)
        raise KernelError(f"{name} takes {len(tensors)} LocalTensors, and was given {given}")
    _issue(name, (*tensors, *scalars), count, scratch, options)


def _issue(
    name: str, operands: tuple[Any, ...], count: int | None, scratch: LocalTensor | None, options: Options
) -> None:
    if not isinstance(scratch, LocalTensor | None) or isinstance(count, LocalTensor):
        raise KernelError(f"{name} takes the count first, and then a LocalTensor as its temp_buffer")
    source = next(each for each in operands[1:] if isinstance(each, LocalTensor))
    lanes = source.get_size() if count is None else index(whole(count))
    refs = [scalar_of(each) for each in operands]
    formulas.apply(here(), name, refs, lanes, partial(room_in, scratch), options)


def _named(call: Any, name: str) -> None:
    call.__name__ = call.__qualname__ = re.sub("(?<=[a-z])(?=M|Gelu|V)", "_", name).lower()
    call.__doc__ = f"Ascend C's {name}."


def _unary(name: str) -> Unary:
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        _apply(name, (dst, src), count, temp_buffer, Options(is_reuse_source))

    _named(call, name)
    return call


def _binary(name: str) -> Binary:
    def call(
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        _apply(name, (dst, src0, src1), count, temp_buffer, Options(is_reuse_source))

    _named(call, name)
    return call


def _with_scalar(name: str) -> WithScalar:
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        scalar: float,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        _apply(name, (dst, src), count, temp_buffer, Options(is_reuse_source), scalar)

    _named(call, name)
    return call


def _gelu(name: str) -> Gelu:
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        high_precision: bool = False,
        high_performance: bool = False,
    ) -> None:
        _apply(name, (dst, src), count, temp_buffer, Options(False, high_precision, high_performance))

    _named(call, name)
    return call


sin, cos, tan, asin, acos, atan = map(_unary, ("Sin", "Cos", "Tan", "Asin", "Acos", "Atan"))
sinh, cosh, tanh, asinh, acosh, atanh = map(_unary, ("Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh"))
floor, ceil, round, trunc, frac, sign = map(_unary, ("Floor", "Ceil", "Round", "Trunc", "Frac", "Sign"))
log, log2, log10, sigmoid, silu = map(_unary, ("Log", "Log2", "Log10", "Sigmoid", "Silu"))
erf, erfc, lgamma, digamma = map(_unary, ("Erf", "Erfc", "Lgamma", "Digamma"))
xor, fmod, geglu, reglu = map(_binary, ("Xor", "Fmod", "GeGLU", "ReGlu"))
axpy, swish, clamp_max, clamp_min = map(_with_scalar, ("Axpy", "Swish", "ClampMax", "ClampMin"))
gelu, faster_gelu, faster_gelu_v2 = map(_gelu, ("Gelu", "FasterGelu", "FasterGeluV2"))


def exp(
    dst: LocalTensor,
    src: LocalTensor,
    count: int,
    taylor_expand_level: int,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """The exponential, with so many terms of Taylor's series. At 0 it is the basic instruction."""
    if not 0 <= taylor_expand_level <= 255:
        raise KernelError(f"taylor_expand_level is {taylor_expand_level}, and must be 0 to 255")
    _apply("Exp", (dst, src), count, temp_buffer, Options(is_reuse_source, variant=taylor_expand_level))


def swiglu(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    scalar: float = 1.0,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
) -> None:
    """src0 times swish(src1), whose β is the scalar."""
    _apply("SwiGLU", (dst, src0, src1), count, temp_buffer, Options(), scalar)


def power(
    dst: LocalTensor,
    src0: LocalTensor | float,
    src1: LocalTensor | float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """src0 to the power of src1. Either may be a number."""
    if not isinstance(dst, LocalTensor) or not any(isinstance(each, LocalTensor) for each in (src0, src1)):
        raise KernelError("power takes a LocalTensor as its target, and as its base or its exponent")
    _issue("Power", (dst, src0, src1), count, temp_buffer, Options(is_reuse_source))
