"""Logarithms, the exponential, and the hyperbolic functions."""

from math import log

from ascsim.base.dtypes import float32
from ascsim.isa.enums import CMPMODE, RoundMode
from ascsim.library.formulas.listing import Listing, Vector, in_fp32
from ascsim.library.formulas.table import Form, formula
from ascsim.library.formulas.terms import chosen, clipped, compared, exp, ln, polynomial, sqrt
from ascsim.library.formulas.trigonometry import put_sign

_TANH_SERIES = 0.0157296831, -0.0523029624, 0.133152977, -0.333327681


@formula("Log", Form.OWN)
def natural_log(work: Listing, y: Vector, x: Vector) -> None:
    y[:] = ln(x)
    work.no_barrier()


@formula("Log2")
@in_fp32()
def log2(work: Listing, y: Vector, x: Vector) -> None:
    y[:] = ln(x) * (1 / log(2))
    work.no_barrier()


@formula("Log10", Form.OWN)
def log10(work: Listing, y: Vector, x: Vector) -> None:
    y[:] = ln(x) * (1 / log(10))
    work.no_barrier()


@formula("Exp", Form.OWN)
def exponential(work: Listing, y: Vector, x: Vector) -> None:
    """That of the whole part, times Taylor's series for the rest."""
    if not work.options.variant:
        y[:] = exp(x)
        work.no_barrier()
        return
    work.align_to_blocks(y.dtype)
    rest, power = work.spare(x) if x.dtype is float32 else work.slice(), work.slice()
    total, whole = y if y.dtype is float32 else work.slice(), work.slice()
    rest[:] = x
    whole[:] = work.whole(rest, RoundMode.CAST_FLOOR)
    rest[:] = rest - whole
    whole[:] = exp(whole)
    power[:] = rest
    total[:] = rest + 0 + 1
    for degree in range(2, work.options.variant + 1):
        power[:] = rest * power * (1 / degree)
        total[:] = total + power
    total[:] = total * whole
    if total is not y:
        y[:] = total


@formula("Tanh", Form.CONFIGURED)
@in_fp32()
def tanh(work: Listing, y: Vector, x: Vector) -> None:
    growth = work.slice()
    growth[:] = exp(clipped(x, 20 if work.options.variant else 8.8) * 2)
    far = work.slice() if work.options.variant else y
    far[:] = growth - 1
    growth[:] = growth + 1
    far[:] = far / growth
    if work.options.variant:  # a series near 0, where that quotient loses its digits
        square, near, is_near = growth, work.slice(), work.bits()
        square[:] = x * x
        near[:] = polynomial(square, _TANH_SERIES) * square * x + x
        is_near[:] = compared(square, CMPMODE.LT, 0.55**2)
        y[:] = chosen(is_near, near, far)


@formula("Sinh")
@in_fp32()
def sinh(work: Listing, y: Vector, x: Vector) -> None:
    falling = work.slice()
    falling[:] = exp(-x - log(2))
    y[:] = exp(x - log(2)) - falling


@formula("Cosh")
@in_fp32(rounds_on_a2=True)
def cosh(work: Listing, y: Vector, x: Vector) -> None:
    rising, falling = work.slices(2)
    rising[:] = exp(x - log(2))
    y[:] = 0.25
    falling[:] = y / rising
    y[:] = rising + falling


@formula("Asinh")
def asinh(work: Listing, y: Vector, x: Vector) -> None:
    size, spare, result = work.slices(3)

    def wide() -> Vector:
        """It has no slice in which to keep this."""
        if x.dtype is float32:
            return x
        size[:] = x
        return size

    size[:] = abs(wide())
    result[:] = ln(sqrt(size * size + 1) + size)
    put_sign(size, wide(), spare)
    (y if y.dtype is float32 else result)[:] = result * size
    if y.dtype is not float32:
        y[:] = result


@formula("Acosh")
@in_fp32()
def acosh(work: Listing, y: Vector, x: Vector) -> None:
    total = work.slice()
    total[:] = x + sqrt(x * x - 1)
    y[:] = total / total
    total[:] = total * y
    y[:] = ln(total)


@formula("Atanh")
def atanh(work: Listing, y: Vector, x: Vector) -> None:
    _atanh(work, y, x)
    if y.dtype is not float32:
        work.no_barrier()


@in_fp32()
def _atanh(work: Listing, y: Vector, x: Vector) -> None:
    above = work.slice()
    above[:] = x + 1
    y[:] = ln(above / (1 - x)) * 0.5
