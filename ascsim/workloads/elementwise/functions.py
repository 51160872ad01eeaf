"""The vector calls of each op. A body's target may lie on its first source."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.workloads.activations import GELU_CUBIC, GELU_SCALE

from .lanes import Lanes

Tensor = asc.LocalTensor
_SOFTPLUS_THRESHOLD = 20  # past which it equals x in fp32


class Kind(Enum):
    """What a function computes in."""

    AS_GIVEN = auto()  # its input's type
    NATIVE = auto()  # the type of its tensors, if the chip has arithmetic in it
    WIDE = auto()  # the same, but floats in fp32
    FLOAT = auto()  # fp32, from floats alone
    LOGIC = auto()  # fp16, from bools alone
    COMPARISON = auto()  # floats, or integers on a chip that compares them. It gives 0 or 1 in fp16.


class Function(NamedTuple):
    body: Callable[..., None]  # of the lanes, the target, the inputs, and then the problem's numbers
    kind: Kind
    inputs: tuple[str, ...] = ("x",)
    numbers: str | None = None  # the key that holds them
    temporaries: int = 0
    scratch_bytes: int = 0  # for each lane
    calls: int = 1  # at least


def _one_call(call: Callable[..., object], v: Lanes, *operands: Any) -> None:
    v(call, *operands)


def _routine(routine: Callable[..., object], v: Lanes, z: Tensor, x: Tensor) -> None:
    v(routine, z, x, temp_buffer=v.scratch)


def _neg(v: Lanes, z: Tensor, x: Tensor) -> None:
    v(asc.muls, z, x, -1)


def _abs(v: Lanes, z: Tensor, x: Tensor) -> None:
    if x.dtype in (asc.half, asc.float32):
        v(asc.abs, z, x)
    else:
        v(asc.muls, negated := v.temporary(0, x.dtype), x, -1)
        v(asc.max, z, x, negated)


def _relu(v: Lanes, z: Tensor, x: Tensor) -> None:
    v(asc.maxs, z, x, 0)


def _square(v: Lanes, z: Tensor, x: Tensor) -> None:
    v(asc.mul, z, x, x)


def _clip(v: Lanes, z: Tensor, x: Tensor, low: float, high: float) -> None:
    v(asc.maxs, t := v.temporary(0, x.dtype), x, low)
    v(asc.mins, z, t, high)


def _reciprocal(v: Lanes, z: Tensor, x: Tensor) -> None:
    """By Div, since on a chip Reciprocal and Rsqrt are too coarse."""
    v(asc.duplicate, ones := v.temporary(0, x.dtype), 1)
    v(asc.div, z, ones, x)


def _rsqrt(v: Lanes, z: Tensor, x: Tensor) -> None:
    v(asc.sqrt, z, x)
    _reciprocal(v, z, z)


def _log1p(v: Lanes, z: Tensor, x: Tensor) -> None:
    """ln(u) * x / (u - 1), where u is 1 + x as it was rounded. Where that is 1, the result is x."""
    u, ratio = v.temporary(0, x.dtype), v.temporary(1, x.dtype)
    v(asc.adds, u, x, 1)
    v.compare(u, 1, asc.CMPMODE.NE)
    v(asc.adds, ratio, u, -1)
    v(asc.div, ratio, x, ratio)
    v(asc.ln, u, u)
    v(asc.mul, u, u, ratio)
    v.select(z, u, x)


def _softplus(v: Lanes, z: Tensor, x: Tensor) -> None:
    v(asc.mins, t := v.temporary(2, x.dtype), x, _SOFTPLUS_THRESHOLD)
    v(asc.exp, t, t)
    _log1p(v, t, t)
    v(asc.max, z, x, t)


def _gated(v: Lanes, z: Tensor, x: Tensor, t: Tensor) -> None:
    """x / (1 + exp(t))"""
    v(asc.exp, t, t)
    v(asc.adds, t, t, 1)
    v(asc.div, z, x, t)


def _silu(v: Lanes, z: Tensor, x: Tensor) -> None:
    v(asc.muls, t := v.temporary(0, x.dtype), x, -1)
    _gated(v, z, x, t)


def _gelu(v: Lanes, z: Tensor, x: Tensor) -> None:
    v(asc.mul, t := v.temporary(0, x.dtype), x, x)
    v(asc.mul, t, t, x)
    v(asc.muls, t, t, GELU_CUBIC)
    v(asc.add, t, t, x)
    v(asc.muls, t, t, GELU_SCALE)
    _gated(v, z, x, t)


def _comparison(mode: asc.CMPMODE, v: Lanes, z: Tensor, x: Tensor, y: Tensor | float = 0) -> None:
    v.compare(x, y, mode)
    v(asc.duplicate, z, 1)
    v(asc.select, z, v.bits, z, 0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE)


def _logical_not(v: Lanes, z: Tensor, x: Tensor) -> None:
    v(asc.adds, z, x, -1)
    v(asc.abs, z, z)


def _select(v: Lanes, z: Tensor, x: Tensor, y: Tensor, mask: Tensor) -> None:
    v.compare(mask, 0, asc.CMPMODE.NE)
    v.select(z, x, y)


def _nothing(v: Lanes, z: Tensor, x: Tensor) -> None:
    """The casts and broadcasts around it are all the work."""


_BOTH = "x", "y"
_MODES = {
    "equal": asc.CMPMODE.EQ,
    "not_equal": asc.CMPMODE.NE,
    "less": asc.CMPMODE.LT,
    "less_equal": asc.CMPMODE.LE,
    "greater": asc.CMPMODE.GT,
    "greater_equal": asc.CMPMODE.GE,
}
FUNCTIONS = {
    "cast": Function(_nothing, Kind.AS_GIVEN),
    "add": Function(partial(_one_call, asc.add), Kind.NATIVE, _BOTH),
    "sub": Function(partial(_one_call, asc.sub), Kind.NATIVE, _BOTH),
    "mul": Function(partial(_one_call, asc.mul), Kind.NATIVE, _BOTH),
    "maximum": Function(partial(_one_call, asc.max), Kind.NATIVE, _BOTH),
    "minimum": Function(partial(_one_call, asc.min), Kind.NATIVE, _BOTH),
    "div": Function(partial(_one_call, asc.div), Kind.FLOAT, _BOTH),
    "adds": Function(partial(_one_call, asc.adds), Kind.WIDE, numbers="value"),
    "muls": Function(partial(_one_call, asc.muls), Kind.WIDE, numbers="value"),
    "neg": Function(_neg, Kind.NATIVE),
    "abs": Function(_abs, Kind.NATIVE, temporaries=1),
    "relu": Function(_relu, Kind.NATIVE),
    "square": Function(_square, Kind.NATIVE),
    "clip": Function(_clip, Kind.NATIVE, numbers="bounds", temporaries=1),
    "exp": Function(partial(_one_call, asc.exp), Kind.FLOAT),
    "sqrt": Function(partial(_one_call, asc.sqrt), Kind.FLOAT),
    "log": Function(partial(_one_call, asc.ln), Kind.FLOAT),
    "log1p": Function(_log1p, Kind.FLOAT, temporaries=2, scratch_bytes=1, calls=7),
    "softplus": Function(_softplus, Kind.FLOAT, temporaries=3, scratch_bytes=1, calls=10),
    "reciprocal": Function(_reciprocal, Kind.FLOAT, temporaries=1),
    "rsqrt": Function(_rsqrt, Kind.FLOAT, temporaries=1),
    **dict.fromkeys(["silu", "swish"], Function(_silu, Kind.FLOAT, temporaries=1, calls=4)),
    "gelu": Function(_gelu, Kind.FLOAT, temporaries=1, calls=8),
    "sigmoid": Function(partial(_routine, asc.adv.sigmoid), Kind.FLOAT, scratch_bytes=4, calls=2),
    "tanh": Function(partial(_routine, asc.adv.tanh), Kind.FLOAT, scratch_bytes=4, calls=2),
    "sin": Function(partial(_routine, asc.adv.sin), Kind.FLOAT, scratch_bytes=12, calls=10),
    "cos": Function(partial(_routine, asc.adv.cos), Kind.FLOAT, scratch_bytes=12, calls=10),
    **{
        op: Function(partial(_comparison, mode), Kind.COMPARISON, _BOTH, scratch_bytes=1) for op, mode in _MODES.items()
    },
    "logical_and": Function(partial(_one_call, asc.min), Kind.LOGIC, _BOTH),
    "logical_or": Function(partial(_one_call, asc.max), Kind.LOGIC, _BOTH),
    "logical_not": Function(_logical_not, Kind.LOGIC),
    "select": Function(_select, Kind.NATIVE, ("x", "y", "mask"), scratch_bytes=1),
}
TO_BOOL = Function(partial(_comparison, asc.CMPMODE.NE), Kind.COMPARISON, scratch_bytes=1)
