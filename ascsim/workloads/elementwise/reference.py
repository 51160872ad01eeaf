"""What each op gives, in FP64, and inputs that lie in its domain."""

from collections.abc import Callable, Iterator
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.workloads.activations import gelu, silu
from ascsim.workloads.kit import Arrays, Piece, bands, exact

from .problem import Problem, limits_of

# Any other op has NumPy's name.
_MEANINGS: dict[str, Callable[..., Any]] = {
    "cast": lambda x: x,
    "sub": np.subtract,
    **dict.fromkeys(["mul", "muls"], np.multiply),
    "adds": np.add,
    "div": np.divide,
    "neg": np.negative,
    "relu": lambda x: np.maximum(x, 0),
    "rsqrt": lambda x: x**-0.5,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    **dict.fromkeys(["silu", "swish"], silu),
    "softplus": lambda x: np.logaddexp(0, x),
    "gelu": gelu,
    "select": lambda x, y, mask: np.where(mask, x, y),
    "fill": lambda places, value: np.full(len(places), value),
    "range": lambda places, first, step: first + places * step,
}
_POSITIVE = {"div": "y", **dict.fromkeys(["log", "log1p", "sqrt", "rsqrt", "reciprocal"], "x")}


def expected(problem: Problem, given: Arrays) -> Iterator[Piece]:
    _, shape, dtype = problem.output
    meaning = _MEANINGS.get(problem.op) or getattr(np, problem.op)
    for band in bands(prod(shape)):
        operands = [exact(_band(given[name], shape, band)) for name, _, _ in problem.inputs]
        with np.errstate(all="ignore"):
            z = meaning(*operands or [np.arange(band.start, band.stop)], *problem.numbers).astype(np.float64)
        z = z != 0 if dtype.name == "bool" else np.clip(z if dtype.is_float else np.rint(z), *limits_of(dtype))
        yield Piece("z", shape, band, z)


def _band(values: NDArray[Any], shape: tuple[int, ...], band: slice) -> NDArray[Any]:
    return values.reshape(-1)[band] if values.size == prod(shape) else np.broadcast_to(values, shape).flat[band]


def inputs(problem: Problem, rng: np.random.Generator) -> Arrays:
    found: dict[str, NDArray[Any]] = {}
    for name, shape, dtype in problem.inputs:
        if dtype.name == "bool":
            found[name] = rng.integers(0, 2, shape, np.int8)
        elif problem.output.dtype.name == "bool":  # so that some are equal, and some 0
            found[name] = rng.integers(0 if dtype.name == "uint8" else -2, 3, shape, np.int8)
        elif _POSITIVE.get(problem.op) == name:
            found[name] = np.exp(rng.standard_normal(shape, np.float32))
    return found
