"""The scenario keys of the row operators, and their FP64 references."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from attrs import frozen

from ascsim.files.records import Positive, Range
from ascsim.workloads import gelu
from ascsim.workloads.contract import Arrays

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
    masked = isinstance(problem, SoftmaxProblem) and problem.masked
    return {"mask": np.where(rng.random((problem.rows, problem.cols)) < 0.3, -32.0, 0)} if masked else {}


def _rms_norm(_: Problem, given: Arrays) -> Arrays:
    x = given["x"]
    return {"y": x / np.sqrt((x * x).mean(axis=1, keepdims=True) + RMS_EPSILON) * given["gamma"]}


def _layer_norm(_: Problem, given: Arrays) -> Arrays:
    x = given["x"]
    normal = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + LAYER_EPSILON)
    return {"y": normal * given["gamma"] + given["beta"]}


def _softmax(_: Problem, given: Arrays) -> Arrays:
    weights = np.exp(given["x"] + given.get("mask", 0))
    return {"y": weights / weights.sum(axis=1, keepdims=True)}


def _swiglu(_: Problem, given: Arrays) -> Arrays:
    gate, up = np.split(given["x"], 2, axis=1)
    return {"y": gate / (1 + np.exp(-gate)) * up}


def _gelu_residual(_: Problem, given: Arrays) -> Arrays:
    return {"y": gelu.reference(given["x"]) + given["residual"]}


def _rope(_: Problem, given: Arrays) -> Arrays:
    real, imaginary = np.split(given["x"], 2, axis=1)
    turned = (real + 1j * imaginary) * (given["cos"] + 1j * given["sin"])
    return {"y": np.hstack([turned.real, turned.imag])}


REFERENCES: dict[str, Callable[[Problem, Arrays], Arrays]] = {
    "rms_norm": _rms_norm,
    "layer_norm": _layer_norm,
    "softmax": _softmax,
    "swiglu": _swiglu,
    "gelu_residual": _gelu_residual,
    "rope": _rope,
}
