"""The error and gamma functions. Lgamma and Digamma are our own: Stirling's series, and the reflection formula."""

from math import log, pi

from ascsim.isa.enums import CMPMODE, RoundMode
from ascsim.library.formulas.listing import Listing, Vector, in_fp32
from ascsim.library.formulas.table import Form, formula
from ascsim.library.formulas.terms import chosen, clipped, compared, exp, ln, maximum, minimum, polynomial
from ascsim.library.formulas.trigonometry import SINE_SERIES

_ERF_NUMERATOR = 0.053443748819, 7.5517016694, 101.62808918, 1393.8061484, 5063.7915060, 29639.384698
_ERF_DENOMINATOR = 1, 31.212858877, 398.56963806, 3023.1248150, 13243.365831, 26267.224157
_ERF_NEAR = 8.4834945e-05, -0.00082130916, 0.005213489, -0.026868774, 0.11284005, -0.37612665, 0.12837915
_ERF_FAR = 0.000112198715, -0.0013275252, 0.008396535, -0.040246584, 0.15950431, 0.9129177, 0.62906003
_ERF_BORDER = 1.00296
_ERFC_NUMERATOR = (
    *(0.1735313680e-7, -0.9856738394e-6, 0.2517003236e-4, -0.3848015171e-3),
    *(0.5681528564, 5.245623129, 21.07740710, 42.12761755, 43.80524149),
)
_ERFC_DENOMINATOR = 1, 9.349684299, 37.56930664, 80.58268949, 91.55653738, 43.80524152
_SHIFT = 4  # by which the argument is raised, so that Stirling's series is good to fp32
_LARGEST = 3e38


@formula("Erf", Form.CONFIGURED)
@in_fp32(rounds_on_a2=True)
def erf(work: Listing, y: Vector, x: Vector) -> None:
    (_erf_in_two_parts if work.options.variant else _erf_as_fraction)(work, y, x)


def _erf_in_two_parts(work: Listing, y: Vector, x: Vector) -> None:
    (size, square, near, far), bits = work.slices(4), work.bits()
    size[:] = abs(x)
    square[:] = x * x
    near[:] = polynomial(square, _ERF_NEAR) * x + x
    far[:] = 1 - exp((polynomial(size, _ERF_FAR) * size + size) * -log(2))
    square[:] = -far
    bits[:] = compared(x, CMPMODE.LT, 0)
    far[:] = chosen(bits, square, far)
    bits[:] = compared(size, CMPMODE.GE, _ERF_BORDER)
    y[:] = chosen(bits, far, near)


def _erf_as_fraction(work: Listing, y: Vector, x: Vector) -> None:
    square, numerator, denominator = work.slices(3)
    y[:] = clipped(x, 3.92)
    square[:] = y * y
    numerator[:] = y * polynomial(square, _ERF_NUMERATOR)
    denominator[:] = polynomial(square, _ERF_DENOMINATOR)
    y[:] = numerator / denominator


@formula("Erfc")
@in_fp32(rounds_on_a2=True)
def erfc(work: Listing, y: Vector, x: Vector) -> None:
    size, spare, tail, numerator = work.slices(4)
    work.reserve(work.lane_bytes + 4)
    y[:] = clipped(x, 10)
    size[:] = abs(y) + 2.0**-62
    sign = y
    sign[:] = y / size
    spare[:] = minimum(size, 10)
    numerator[:] = polynomial(size, _ERFC_NUMERATOR)
    tail[:] = numerator / polynomial(size, _ERFC_DENOMINATOR)
    size[:] = exp(-(size * size))
    tail[:] = size * tail
    spare[:] = 1 - sign
    tail[:] = tail * sign
    y[:] = tail + spare


def _put_mirrored(z: Vector, x: Vector) -> None:
    z[:] = minimum(maximum(1 - x, x), _LARGEST)


def _put_sine(y: Vector, angle: Vector, square: Vector) -> None:
    square[:] = angle * angle
    y[:] = polynomial(square, SINE_SERIES) * angle


def _put_fraction(work: Listing, y: Vector, x: Vector, spare: Vector) -> None:
    """From -½ to ½. Beyond 2²³ every fp32 is whole."""
    spare[:] = clipped(x, 2.0**23)
    y[:] = spare - work.whole(spare, RoundMode.CAST_RINT)


@formula("Lgamma", Form.COUNTED)
@in_fp32()
def lgamma(work: Listing, y: Vector, x: Vector) -> None:
    (z, raised, direct, a, b), is_direct = work.slices(5), work.bits()
    work.is_ours = True
    _put_mirrored(z, x)
    raised[:] = z + _SHIFT
    a[:] = z / raised
    for step in range(1, _SHIFT):
        b[:] = (z + step) / raised
        a[:] = a * b
    a[:] = ln(a) + raised
    b[:] = ln(raised)
    direct[:] = (z - 0.5) * b - a + log(2 * pi) / 2
    a[:] = 1
    a[:] = a / raised
    b[:] = a * a
    z[:] = polynomial(b, (1 / 1260, -1 / 360, 1 / 12)) * a
    direct[:] = direct + z

    _put_fraction(work, a, x, b)
    a[:] = abs(a) * pi
    _put_sine(z, a, b)
    z[:] = log(pi) - (ln(z) + direct)
    is_direct[:] = compared(x, CMPMODE.GE, 0.5)
    y[:] = chosen(is_direct, direct, z)


@formula("Digamma", Form.COUNTED)
@in_fp32()
def digamma(work: Listing, y: Vector, x: Vector) -> None:
    (z, direct, a, b, cosine), is_direct = work.slices(5), work.bits()
    work.is_ours = True
    _put_mirrored(z, x)
    b[:] = 1
    direct[:] = ln(z + _SHIFT)
    for step in range(_SHIFT):
        a[:] = b / (z + step)
        direct[:] = direct - a
    a[:] = b / (z + _SHIFT)
    b[:] = a * a
    z[:] = (polynomial(b, (-1 / 240, 1 / 252, -1 / 120, 1 / 12)) * a + 0.5) * a
    direct[:] = direct - z

    _put_fraction(work, a, x, b)
    a[:] = a * pi
    _put_sine(z, a, b)
    a[:] = pi / 2 - abs(a)
    _put_sine(cosine, a, b)
    a[:] = minimum(maximum(x + 0.5, 0), 1)
    b[:] = abs(z) + a
    a[:] = direct - cosine / z * pi
    b[:] = b / b  # no number at the negative poles, and else 1
    a[:] = a * b
    is_direct[:] = compared(x, CMPMODE.GE, 0.5)
    y[:] = chosen(is_direct, direct, a)
