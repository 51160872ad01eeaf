"""The scenario keys of the row operators, and their FP64 references."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.files.records import Positive, Range
from ascsim.workloads import gelu
from ascsim.workloads.contract import Arrays
from ascsim.workloads.piecewise import Piece, bands, exact

Tail = Literal["mask", "split", "scalar"]
RMS_EPSILON, LAYER_EPSILON = 1e-6, 1e-5
MAX_TILE_ROWS = 248  # a repeat count, in whole groups of 8


@frozen
class Problem:
    rows: Positive
    cols: Positive
    dtype: Literal["fp16", "bf16", "fp32"]


@frozen
class SoftmaxProblem(Problem):
    masked: bool = False


@frozen
class Mapping:
    cores: Annotated[int, Range(1, 4096)] | None = None
    rows_per_tile: Annotated[int, Range(1, MAX_TILE_ROWS)] | None = None
    cols_per_tile: Annotated[int, Range(1, 1 << 21)] | None = None
    buffers: Annotated[int, Range(1, 8)] | None = None
    tail: Tail | None = None


def inputs(problem: Problem, rng: np.random.Generator) -> Arrays:
    """The softmax mask is additive."""
    if not (isinstance(problem, SoftmaxProblem) and problem.masked):
        return {}
    return {"mask": np.int8(-32) * (rng.integers(0, 10, (problem.rows, problem.cols), np.int8) < 3)}


def _rms_norm(given: Arrays) -> NDArray[Any]:
    x = given["x"]
    return np.asarray(x / np.sqrt((x * x).mean(axis=1, keepdims=True) + RMS_EPSILON) * given["gamma"])


def _layer_norm(given: Arrays) -> NDArray[Any]:
    x = given["x"]
    normal = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + LAYER_EPSILON)
    return np.asarray(normal * given["gamma"] + given["beta"])


def _softmax(given: Arrays) -> NDArray[Any]:
    weights = np.exp(given["x"] + given.get("mask", 0))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _swiglu(given: Arrays) -> NDArray[Any]:
    gate, up = np.split(given["x"], 2, axis=1)
    return np.asarray(gate / (1 + np.exp(-gate)) * up)


def _gelu_residual(given: Arrays) -> NDArray[Any]:
    return np.asarray(gelu.reference(given["x"]) + given["residual"])


def _rope(given: Arrays) -> NDArray[Any]:
    real, imaginary = np.split(given["x"], 2, axis=1)
    turned = (real + 1j * imaginary) * (given["cos"] + 1j * given["sin"])
    return np.hstack([turned.real, turned.imag])


_FORMULAS: dict[str, Callable[[Arrays], NDArray[Any]]] = {
    "rms_norm": _rms_norm,
    "layer_norm": _layer_norm,
    "softmax": _softmax,
    "swiglu": _swiglu,
    "gelu_residual": _gelu_residual,
    "rope": _rope,
}


def reference(operator: str, problem: Problem, given: Arrays) -> Iterator[Piece]:
    for rows in bands(problem.rows, problem.cols):
        band = {name: exact(values[rows] if values.ndim == 2 else values) for name, values in given.items()}
        yield Piece("y", (problem.rows, problem.cols), rows, _FORMULAS[operator](band))
