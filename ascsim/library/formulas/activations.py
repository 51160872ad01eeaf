"""Activations, and the gated units that are made of them."""

from collections.abc import Callable
from functools import partial

from ascsim.base.dtypes import float32
from ascsim.isa.architecture import V950, Each
from ascsim.isa.types import FLOATS
from ascsim.library.formulas.listing import Body, Listing, Vector, in_fp32
from ascsim.library.formulas.table import Form, formula
from ascsim.library.formulas.terms import Number, Term, exp, maximum, minimum, reciprocal


@formula("Sigmoid")
def sigmoid(work: Listing, y: Vector, x: Vector) -> None:
    work.barrier()
    (in_fp32()(_sigmoid) if work.architecture is V950 else _sigmoid)(work, y, x)


def _sigmoid(work: Listing, y: Vector, x: Vector) -> None:
    one = work.slice(x.dtype)
    work.align_to_blocks(x.dtype)
    y[:] = exp(-x) + 1
    work.no_barrier()
    one[:] = 1
    y[:] = one / y


def _swished(x: Vector, beta: Number) -> Term:
    return x / (exp(x * -beta) + 1)


@formula("Swish", Form.OWN)
def swish(work: Listing, y: Vector, x: Vector, beta: Number) -> None:
    y[:] = _swished(x, beta)


@formula("Silu", Form.OWN)
def silu(work: Listing, y: Vector, x: Vector) -> None:
    y[:] = _swished(x, 1)


def _gelu(name: str) -> Callable[[Body], Body]:
    """These compute in fp32 only if asked to."""

    def enter(body: Body) -> Body:
        def either(work: Listing, y: Vector, x: Vector) -> None:
            (in_fp32()(body) if work.options.high_precision else body)(work, y, x)

        return formula(name, Form.GELU)(either)

    return enter


def _quotient(work: Listing, x: Vector, divisor: Vector) -> Term:
    if not work.options.high_performance:
        return x / divisor
    divisor[:] = reciprocal(divisor)
    return x * divisor


@_gelu("Gelu")
def gelu(work: Listing, y: Vector, x: Vector) -> None:
    """The tanh form, as x e^min(u, 0) / (1 + e^-|u|), which cannot overflow."""
    u, damping = work.slices(2, x.dtype)
    u[:] = (x + x * (x * x) * 0.044715) * 1.5957691216057308
    damping[:] = exp(minimum(u, 0))
    u[:] = exp(-abs(u)) + 1
    u[:] = _quotient(work, x, u)
    y[:] = u * damping


@_gelu("FasterGelu")
def faster_gelu(work: Listing, y: Vector, x: Vector) -> None:
    divisor = work.slice(x.dtype)
    divisor[:] = exp(x * -1.702) + 1
    y[:] = _quotient(work, x, divisor)


@_gelu("FasterGeluV2")
def faster_gelu_v2(work: Listing, y: Vector, x: Vector) -> None:
    """A clipped parabola stands for erf."""
    parabola, sign, size = work.slices(3, x.dtype)
    parabola[:] = minimum(abs(x * 0.7071), 1.769) - 1.769
    parabola[:] = parabola * parabola * -0.1444 + 0.5
    sign[:] = x + 1e-12
    size[:] = abs(sign)
    sign[:] = _quotient(work, sign, size)
    parabola[:] = parabola * sign + 0.5
    y[:] = x * parabola


def _gated(work: Listing, y: Vector, value: Vector, gate: Vector, activation: Callable[[Vector], Term]) -> None:
    if y.dtype is float32:
        y[:] = value * activation(gate)
        return
    wide, result = work.slices(2)
    work.align_to_blocks(y.dtype)
    wide[:] = gate
    result[:] = activation(wide)
    wide[:] = value
    result[:] = wide * result
    y[:] = result


@formula("SwiGLU", Form.OWN)
def swiglu(work: Listing, y: Vector, value: Vector, gate: Vector, beta: Number) -> None:
    work.reserve(0 if y.dtype is float32 else 12)
    _gated(work, y, value, gate, partial(_swished, beta=beta))


@formula("GeGLU", Form.BINARY)
def geglu(work: Listing, y: Vector, value: Vector, gate: Vector) -> None:
    _gated(work, y, value, gate, lambda x: x / (exp((x * x + 22.363860002236) * x * -0.0713548162726) + 1))


@formula("ReGlu", Form.BINARY, Each(f"{FLOATS} bf16", v310p=FLOATS))
@in_fp32(apart=True)
def reglu(work: Listing, y: Vector, value: Vector, gate: Vector) -> None:
    y[:] = value * maximum(gate, 0)
