"""Rounding, signs, bounds and remainders."""

from functools import partial

from ascsim.base.dtypes import float16, float32
from ascsim.isa.architecture import V310P, V950, Each
from ascsim.isa.enums import CMPMODE, RoundMode
from ascsim.isa.lanewise import AXPY
from ascsim.isa.types import FLOATS
from ascsim.library.formulas.listing import Listing, Vector, in_fp32
from ascsim.library.formulas.table import Form, formula
from ascsim.library.formulas.terms import Number, Operation, chosen, compared, maximum, minimum, plus_product


@in_fp32()
def _rounded(work: Listing, y: Vector, x: Vector, mode: RoundMode) -> None:
    y[:] = work.whole(x, mode)


@formula("Floor", Form.COUNTED)
def floor(work: Listing, y: Vector, x: Vector) -> None:
    _rounded(work, y, x, RoundMode.CAST_FLOOR)
    if y.dtype is float32 and work.architecture is not V310P:
        work.no_barrier()


@formula("Round", Form.COUNTED)
def round_to_even(work: Listing, y: Vector, x: Vector) -> None:
    _rounded(work, y, x, RoundMode.CAST_RINT)
    if work.architecture is V310P:
        work.reserve(work.lane_bytes + 4)
    elif y.dtype is float32:
        work.no_barrier()


def _directed(mode: RoundMode, work: Listing, y: Vector, x: Vector) -> None:
    work.reserve(4)
    _rounded(work, y, x, mode)


formula("Ceil", Form.COUNTED)(partial(_directed, RoundMode.CAST_CEIL))
formula("Trunc")(partial(_directed, RoundMode.CAST_TRUNC))


@formula("Frac")
@in_fp32(apart=True)
def frac(work: Listing, y: Vector, x: Vector) -> None:
    y[:] = x - work.whole(x, RoundMode.CAST_TRUNC)


@formula("Sign", types=Each(FLOATS, v950=f"{FLOATS} int64"))
def sign(work: Listing, y: Vector, x: Vector) -> None:
    if not x.dtype.is_float:
        y[:] = maximum(minimum(x, 1), -1)
        return
    is_negative, is_positive, (unit, upper) = work.bits(), work.bits(), work.slices(2, x.dtype)
    work.reserve(3 * x.dtype.sizeof())
    y[:] = 0
    is_negative[:] = compared(x, CMPMODE.LT, y)
    work.no_barrier()
    is_positive[:] = compared(x, CMPMODE.GT, y)
    work.no_barrier()
    unit[:] = 1
    work.keep_where(upper, is_negative, y, unit, waits=False)
    unit[:] = -1
    work.keep_where(y, is_positive, y, unit, waits=False)
    y[:] = upper + y


@formula("Xor", Form.BINARY, Each("int16 uint16"))
def xor(work: Listing, y: Vector, a: Vector, b: Vector) -> None:
    either = work.slice(y.dtype)
    y[:] = a & b
    work.no_barrier()
    either[:] = a | b
    y[:] = either & ~y


@formula("ClampMax", Form.OWN)
def clamp_max(work: Listing, y: Vector, x: Vector, bound: Number) -> None:
    y[:] = minimum(x, bound)
    work.no_barrier()


@formula("ClampMin", Form.OWN)
def clamp_min(work: Listing, y: Vector, x: Vector, bound: Number) -> None:
    y[:] = maximum(x, bound)
    work.no_barrier()


@formula("Fmod", Form.OWN, lacks="ITERATION_COMPENSATION")
def fmod(work: Listing, y: Vector, a: Vector, b: Vector) -> None:
    work.reserve(16 if y.dtype is float16 else 0)
    work.barrier()
    _remainder(work, y, a, b)


@in_fp32(apart=True)
def _remainder(work: Listing, y: Vector, a: Vector, b: Vector) -> None:
    if work.architecture is not V950:
        y[:] = a - work.whole(a / b, RoundMode.CAST_TRUNC) * b
        return
    (times, rest), is_zero = work.slices(2), work.bits()
    times[:] = -work.whole(a / b, RoundMode.CAST_TRUNC)
    rest[:] = plus_product(a * 1, times, b)
    is_zero[:] = compared(times, CMPMODE.EQ, 0)  # which keeps a under an infinite b, and the sign of a zero
    y[:] = chosen(is_zero, a, rest)


@formula("Axpy", Form.OWN, Each(f"{FLOATS} fp16>fp32"))
def axpy(work: Listing, y: Vector, x: Vector, factor: Number) -> None:
    if x.dtype is float32:
        y[:] = Operation(AXPY, x, scalar=factor)
        work.no_barrier()
        return
    product, total = work.slice(), y if y.dtype is float32 else work.slice()
    product[:] = x
    if total is not y:
        total[:] = y
    product[:] = product * factor
    total[:] = product + total
    if total is not y:
        y[:] = total
