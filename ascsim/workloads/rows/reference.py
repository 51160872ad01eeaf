"""The row operators in FP64, and the inputs that a standard normal would not suit."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.workloads.activations import gelu, silu
from ascsim.workloads.kit import Arrays, Piece, bands, exact
from ascsim.workloads.quantising import INT8_PEAK

from .problem import (
    LAYER_EPSILON,
    LEAST_PEAK,
    RMS_EPSILON,
    DequantProblem,
    Problem,
    SoftmaxProblem,
)

Formula = Callable[[Arrays], NDArray[Any]]


def inputs(problem: Problem | DequantProblem, rng: np.random.Generator) -> Arrays:
    """The softmax mask is additive. The sums of an int8 matmul are large, and their scales small."""
    if isinstance(problem, SoftmaxProblem) and problem.masked:
        return {"mask": np.int8(-32) * (rng.integers(0, 10, (problem.rows, problem.cols), np.int8) < 3)}
    if problem.dtype != "int32":
        return {}
    return {
        "x": rng.integers(-100_000, 100_000, (problem.rows, 2 * problem.cols), np.int32),
        "weight_scale": rng.uniform(0.001, 0.004, 2 * problem.cols),
        "activation_scale": rng.uniform(0.005, 0.02, problem.rows),
    }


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
    return np.asarray(silu(gate) * up)


def _gelu_residual(given: Arrays) -> NDArray[Any]:
    return np.asarray(gelu(given["x"]) + given["residual"])


def _rope(given: Arrays) -> NDArray[Any]:
    real, imaginary = np.split(given["x"], 2, axis=1)
    turned = (real + 1j * imaginary) * (given["cos"] + 1j * given["sin"])
    return np.hstack([turned.real, turned.imag])


def _dequant_swiglu(given: Arrays) -> NDArray[Any]:
    return _swiglu({"x": given["x"] * given.get("weight_scale", 1) * given.get("activation_scale", 1)})


def _plain(formula: Formula, given: Arrays) -> Arrays:
    return {"y": formula(given)}


def _quantised(formula: Formula, given: Arrays) -> Arrays:
    y = formula(given) * given.get("smooth", 1)
    peak = np.abs(y).max(axis=1, keepdims=True)
    return {"y": np.rint(y / np.maximum(peak, LEAST_PEAK) * INT8_PEAK), "scale": peak / INT8_PEAK}


def _after_add(rest: Callable[[Arrays], Arrays], given: Arrays) -> Arrays:
    total = given["x"] + given["residual"]
    return {**rest({**given, "x": total}), "sum": total}


_OUTPUTS: dict[str, Callable[[Arrays], Arrays]] = {
    "rms_norm": partial(_plain, _rms_norm),
    "layer_norm": partial(_plain, _layer_norm),
    "softmax": partial(_plain, _softmax),
    "swiglu": partial(_plain, _swiglu),
    "gelu_residual": partial(_plain, _gelu_residual),
    "rope": partial(_plain, _rope),
    "add_rms_norm": partial(_after_add, partial(_plain, _rms_norm)),
    "dynamic_quant": partial(_quantised, lambda given: given["x"]),
    "rms_norm_dynamic_quant": partial(_quantised, _rms_norm),
    "add_rms_norm_dynamic_quant": partial(_after_add, partial(_quantised, _rms_norm)),
    "dequant_swiglu_quant": partial(_quantised, _dequant_swiglu),
}


def reference(operator: str, problem: Problem | DequantProblem, given: Arrays) -> Iterator[Piece]:
    for rows in bands(problem.rows, problem.cols):
        band = {name: exact(_for_rows(name, values, rows, problem.rows)) for name, values in given.items()}
        for name, values in _OUTPUTS[operator](band).items():
            if name == "scale":
                yield Piece(name, (problem.rows,), rows, values[:, 0])
            else:
                yield Piece(name, (problem.rows, problem.cols), rows, values)


def _for_rows(name: str, values: NDArray[Any], rows: slice, total: int) -> NDArray[Any]:
    if name == "activation_scale":
        return values[rows, None]
    heads = total // len(values)
    return values[np.arange(rows.start, rows.stop) // heads] if values.ndim == 2 else values
