"""The circular functions and their inverses."""

from collections.abc import Sequence
from math import pi, sqrt, tan

from ascsim.base.dtypes import float16, float32, int8, int32
from ascsim.isa.enums import RoundMode
from ascsim.library.formulas import terms
from ascsim.library.formulas.listing import Listing, Slice, Vector, in_fp32
from ascsim.library.formulas.table import Form, formula
from ascsim.library.formulas.terms import Term, cast, clipped, minimum, polynomial

# Sums of fp32 numbers with few digits each, so that multiples of them are exact.
_PI = 3.140625, 9.670257568359375e-4, 6.2771141529083251953125e-7, 1.2164491636212915e-10, -1.0290623200529979e-13
_HALF_PI = 1.57079637050628662109375, -4.371139000189375e-8
_LAST_OF_PI_IN_TAN = -1.0291767438275201e-13

SINE_SERIES = 2.604926501e-6, -0.0001980894471, 0.008333049340, -0.1666665792, 1
"""sin(x) / x in powers of x², to π/2."""
_TAN_NUMERATOR = (0.0698520831551998762793, -6.8711573651634203789, 61.20362572811089435388)
_TAN_POLE = 24.804892886112677
_ASIN_SERIES = 143 / 10240, 231 / 13312, 63 / 2816, 35 / 1152, 5 / 112, 3 / 40, 1 / 6, 1
_ATAN_SERIES = 1 / 13, -1 / 11, 1 / 9, -1 / 7, 1 / 5, -1 / 3, 1


def _take_turns(rests: Sequence[Vector], turns: Vector, parts: Sequence[float], spare: Vector) -> None:
    for part in parts:
        spare[:] = turns * part
        for rest in rests:
            rest[:] = rest - spare


def _first_turns(rest: Vector, x: Vector, turns: Vector, spare: Vector) -> None:
    spare[:] = turns * _PI[0]
    rest[:] = x - spare


def _sine(work: Listing, y: Vector, rest: Vector, turns: Vector, square: Vector) -> None:
    """Of `rest` plus so many times π."""
    square[:] = rest * rest
    y[:] = work.whole(turns * 0.5, RoundMode.CAST_FLOOR) * 4
    turns[:] = turns * -2
    y[:] = y + turns + 1
    turns[:] = polynomial(square, SINE_SERIES) * rest
    y[:] = turns * y


@formula("Sin", Form.CONFIGURED, lacks="RADIAN_REDUCTION")
@in_fp32()
def sin(work: Listing, y: Vector, x: Vector) -> None:
    (turns, spare), rest = work.slices(2), work.spare(x)
    turns[:] = work.whole(x * (1 / pi), RoundMode.CAST_ROUND)
    _first_turns(rest, x, turns, spare)
    _take_turns([rest], turns, _PI[1:4], spare)
    _sine(work, y, rest, turns, spare)


@formula("Cos", Form.CONFIGURED, lacks="RADIAN_REDUCTION")
@in_fp32()
def cos(work: Listing, y: Vector, x: Vector) -> None:
    (turns, spare), rest = work.slices(2), work.spare(x)
    turns[:] = work.whole(x * (1 / pi) + 0.5, RoundMode.CAST_RINT)
    _first_turns(rest, x, turns, spare)
    _take_turns([rest], turns, _PI[1:2], spare)
    rest[:] = rest + _HALF_PI[0]
    _take_turns([rest], turns, _PI[2:], spare)
    rest[:] = rest + _HALF_PI[1]
    _sine(work, y, rest, turns, spare)
    y[:] = clipped(y, 1)


@formula("Tan")
@in_fp32(apart=True)
def tangent(work: Listing, y: Vector, x: Vector) -> None:
    """A rational function, whose poles at ±π/2 are factors of their own."""
    turns, above, below = work.slices(3)
    rest = x if isinstance(x.place, Slice) else work.slice()
    if rest is not x:
        rest[:] = x
    turns[:] = work.whole(rest * (1 / pi), RoundMode.CAST_RINT)
    _take_turns([rest], turns, _PI[:2], y)
    above[:] = rest + _HALF_PI[0]
    below[:] = rest - _HALF_PI[0]
    _take_turns([rest, above, below], turns, _PI[2:3], y)
    above[:] = above + _HALF_PI[1]
    below[:] = below - _HALF_PI[1]
    _take_turns([rest, above, below], turns, (_PI[3], _LAST_OF_PI_IN_TAN), y)
    square = turns
    square[:] = rest * rest
    y[:] = polynomial(square, _TAN_NUMERATOR) * rest
    square[:] = (square - _TAN_POLE) * above * below
    y[:] = y / square


def put_sign(y: Vector, x: Vector, spare: Vector) -> None:
    """With no comparison: x is scaled far up, and divided by its size."""
    scale = 2.0 ** (62 if x.dtype is float32 else 15)
    y[:] = x * scale
    spare[:] = abs(y) + 1 / scale
    y[:] = y / spare


def _put_odd_series(y: Vector, x: Vector, square: Vector, series: Sequence[float]) -> None:
    square[:] = x * x
    y.work.no_barrier()
    y[:] = polynomial(square, series, x * x) * x


def _put_asin_of_root(y: Vector, square: Vector) -> None:
    """It leaves the root in place of the square."""
    y[:] = polynomial(square, _ASIN_SERIES, square * 1)
    square[:] = terms.sqrt(square)
    y[:] = y * square


def _below_diagonal(size: Vector) -> Term:
    """Negative under √½, where the series is used as it is, and else 0."""
    return minimum(size, sqrt(0.5)) - sqrt(0.5)


def _asin_fp32(work: Listing, y: Vector, x: Vector) -> None:
    weight, far = work.slices(2)
    work.reserve(16)
    far[:] = 1 - x * x
    y[:] = terms.sqrt(far)
    _put_odd_series(far, y, weight, _ASIN_SERIES)
    far[:] = pi / 2 - far
    weight[:] = x * x
    _put_asin_of_root(y, weight)
    weight[:] = -cast(cast(_below_diagonal(weight), RoundMode.CAST_FLOOR, int32))
    y[:] = y * weight
    weight[:] = 1 - weight
    far[:] = far * weight
    y[:] = y + far
    put_sign(far, x, weight)
    y[:] = y * far


def _asin_fp16(work: Listing, y: Vector, x: Vector) -> Vector:
    """It is left in an fp32 slice. Only the part near ±1 is computed in that type."""
    (far, wide), (spare, weight) = work.slices(2), work.slices(2, float16)
    wide[:] = x
    wide[:] = 1 - wide * wide
    _put_asin_of_root(far, wide)
    far[:] = pi / 2 - far
    weight[:] = abs(x)
    _put_odd_series(y, weight, spare, _ASIN_SERIES)
    weight[:] = _below_diagonal(weight)
    spare.viewed(int8)[:] = cast(weight, RoundMode.CAST_FLOOR)
    weight[:] = -cast(spare.viewed(int8))
    y[:] = y * weight
    weight[:] = 1 - weight
    far[:] = far * _widened(wide, weight)
    far[:] = _widened(wide, y) + far
    put_sign(spare, x, weight)
    far[:] = far * _widened(wide, spare)
    y[:] = far
    return far


def _widened(wide: Vector, narrow: Vector) -> Vector:
    wide[:] = narrow
    return wide


@formula("Asin")
def asin(work: Listing, y: Vector, x: Vector) -> None:
    (_asin_fp32 if x.dtype is float32 else _asin_fp16)(work, y, x)


@formula("Acos")
def acos(work: Listing, y: Vector, x: Vector) -> None:
    if x.dtype is float32:
        _asin_fp32(work, y, x)
        y[:] = -(y - pi / 2)
    else:
        angle = _asin_fp16(work, y, x)
        angle[:] = -(angle - pi / 2)
        y[:] = angle
    work.no_barrier()


def _put_turned(y: Vector, x: Vector, spare: Vector) -> None:
    """|tan(atan(x) - π/8)|."""
    y[:] = x * tan(pi / 8) + 1
    y.work.no_barrier()
    spare[:] = x - tan(pi / 8)
    y[:] = abs(spare / y)


@formula("Atan", Form.CONFIGURED, lacks="POLYNOMIAL_APPROXIMATION")
@in_fp32()
def atan(work: Listing, y: Vector, x: Vector) -> None:
    """The least of the series about 0, π/8, π/4 and 3π/8."""
    a, bounded, size, b, square = work.slices(5)
    short = _ATAN_SERIES[2:]
    bounded[:] = clipped(x, 10_000)
    size[:] = abs(bounded)
    _put_odd_series(y, size, square, short)
    work.no_barrier()
    _put_turned(a, size, b)
    _put_odd_series(b, a, square, short)
    b[:] = b + pi / 8
    y[:] = minimum(y, b)
    b[:] = size + 1
    work.no_barrier()
    a[:] = abs((size - 1) / b)
    _put_odd_series(b, a, square, short)
    b[:] = b + pi / 4
    y[:] = minimum(y, b)
    _put_turned(b, a, square)
    _put_odd_series(a, b, square, _ATAN_SERIES)
    a[:] = a + pi / 8 + pi / 4
    y[:] = minimum(y, a)
    put_sign(a, bounded, b)
    y[:] = y * a
