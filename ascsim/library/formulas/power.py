"""Power, of which either operand may be a scalar."""

from math import inf, log, nan

from ascsim.base.dtypes import float32, int32, uint32
from ascsim.isa.architecture import V310P, Each
from ascsim.isa.enums import CMPMODE, RoundMode
from ascsim.isa.types import FLOATS
from ascsim.library.formulas.listing import Listing, Vector, in_fp32
from ascsim.library.formulas.table import Form, formula
from ascsim.library.formulas.terms import (
    Number,
    cast,
    chosen,
    clipped,
    compared,
    exp,
    ln,
    maximum,
    minimum,
    plus_product,
    polynomial,
    shifted_left,
    shifted_right,
)

_SIGN_BIT, _BITS_OF_ONE = 1 << 31, 0x3F800000
_LN2 = 0.693359375, log(2) - 0.693359375
_ATANH_SERIES = 1 / 11, 1 / 9, 1 / 7, 1 / 5, 1 / 3
_TYPES = Each(f"{FLOATS} int32", v950=f"{FLOATS} bf16 int16 int32")


@formula("Power", Form.OWN, _TYPES)
def power(work: Listing, y: Vector, *operands: Vector | Number) -> None:
    dtype = float32 if y.dtype.is_float else y.dtype
    base, exponent = (each if isinstance(each, Vector) else work.filled(each, dtype) for each in operands)
    if y.dtype is float32 and y.place != exponent.place:
        work.overlap = "warning"  # the base is read again only for its sign and its special values
    work.barrier()
    (_of_floats if y.dtype.is_float else _of_integers)(work, y, base, exponent)


@in_fp32(apart=True)
def _of_floats(work: Listing, y: Vector, base: Vector, exponent: Vector) -> None:
    """e^(exponent ln|base|), and then the sign and the special cases of C's pow."""
    one, no_number = work.block(1), work.block(nan)
    (sign, a, b), (keep, first, second, is_whole) = work.slices(3), [work.bits() for _ in range(4)]
    y[:] = exp(exponent * ln(abs(base)))
    if work.options.variant:
        _mend_rounding(work, y, base, exponent)

    sign[:] = work.whole(abs(exponent), RoundMode.CAST_RINT)
    a[:] = work.whole(sign * 0.5, RoundMode.CAST_FLOOR) * 2
    sign[:] = work.whole((sign - a) * -2 + 1, RoundMode.CAST_RINT)
    _put_sign_bits(work, keep, base, a)
    a[:] = abs(exponent)
    b[:] = abs(a - work.whole(a, RoundMode.CAST_RINT))
    is_whole[:] = compared(b, CMPMODE.LT, 1e-8)
    keep[:] = keep & is_whole
    work.keep_where(a, keep, sign, one)
    y[:] = a * y

    size = sign
    size[:] = abs(exponent)
    keep[:] = compared(size, CMPMODE.NE, 0)
    first[:] = compared(base, CMPMODE.NE, 1)
    keep[:] = first & keep
    first[:] = compared(base, CMPMODE.NE, -1)
    second[:] = compared(size, CMPMODE.NE, inf)
    first[:] = first | second
    keep[:] = keep & first
    work.keep_where(y, keep, y, one)

    size[:] = abs(exponent)
    keep[:] = compared(size, CMPMODE.EQ, inf)
    keep[:] = keep | is_whole
    work.no_barrier()
    first[:] = compared(base, CMPMODE.GE, 0)
    work.no_barrier()
    second[:] = compared(base, CMPMODE.EQ, -inf)
    first[:] = first | second
    keep[:] = keep | first
    work.keep_where(y, keep, y, no_number)


def _mend_rounding(work: Listing, y: Vector, base: Vector, exponent: Vector) -> None:
    """Work out what the logarithm and its product lost to rounding, which the exponential has magnified."""
    (size, logarithm, lost, error), is_finite = work.slices(4), work.bits()
    size[:] = abs(base)
    logarithm[:] = ln(size)
    _put_loss_of_logarithm(work, lost, size, logarithm)
    error[:] = plus_product(-(exponent * logarithm), exponent, logarithm)
    error[:] = plus_product(error, exponent, lost)
    lost[:] = abs(error)
    is_finite[:] = compared(lost, CMPMODE.LT, 1e-3)
    error[:] = (error + 1) * y
    y[:] = chosen(is_finite, error, y)


def _put_loss_of_logarithm(work: Listing, lost: Vector, size: Vector, logarithm: Vector) -> None:
    """With size = m 2^k, the logarithm is k ln 2 + 2 atanh(s), where s = (m - 1) / (m + 1). It overwrites `size`."""
    (k, half, s, low, a), scale = work.slices(5), work.slice(int32)
    k[:] = cast(logarithm * (1 / log(2)), RoundMode.CAST_RINT)
    half[:] = cast(k * 0.5, RoundMode.CAST_FLOOR)
    a[:] = k - half
    for part in (half, a):  # since 2^-k itself may be no normal number
        scale[:] = shifted_left(127 - cast(part, RoundMode.CAST_RINT), 23)
        size[:] = size * scale.viewed(float32)
    excess, divisor = size, half
    excess[:] = size - 1
    divisor[:] = excess + 2
    s[:] = excess / divisor
    a[:] = -s
    low[:] = plus_product(a * 2 + excess, a, excess) / divisor
    a[:] = s * s
    half[:] = (polynomial(a, _ATANH_SERIES) * a * s + low) * 2
    a[:] = s * 2
    lost[:] = k * _LN2[0] - logarithm + a + half
    a[:] = k * _LN2[1]
    lost[:] = lost + a


def _put_sign_bits(work: Listing, bits: Vector, x: Vector, spare: Vector) -> None:
    """Unlike a comparison with 0, this tells -0 from 0."""
    if work.architecture is not V310P:
        spare.viewed(uint32)[:] = shifted_right(x.viewed(uint32), 31)
        bits[:] = compared(spare.viewed(int32), CMPMODE.EQ, 1)
        return
    unit = work.slice(uint32)
    spare.viewed(uint32)[:] = _SIGN_BIT
    work.no_barrier()
    unit[:] = _BITS_OF_ONE
    spare.halves[:] = unit.halves | x.halves & spare.halves
    bits[:] = compared(spare, CMPMODE.LT, 0)


def _of_integers(work: Listing, y: Vector, base: Vector, exponent: Vector) -> None:
    """Square and multiply, from the top bit down. The vendor's loops until the exponents run out."""
    work.is_ours = True
    rest, lack, factor, result = work.slices(4, y.dtype)
    rest[:] = maximum(-exponent, exponent)
    lack[:] = 1 - base
    result[:] = 1
    for _ in range(y.dtype.bits - 1):
        rest[:] = rest + rest
        factor[:] = maximum(minimum(rest, 0), -1) * lack + 1
        result[:] = result * result * factor
    # Under a negative exponent, only a base of ±1 leaves anything.
    lack[:] = clipped(base, 2)
    lack[:] = lack * lack - 1
    lack[:] = minimum(lack * lack, 1)
    factor[:] = maximum(minimum(exponent, 0), -1) * lack + 1
    y[:] = result * factor
