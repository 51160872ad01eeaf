"""The scenario keys of the row operators."""

from typing import Annotated, Literal

from attrs import frozen

from ascsim.workloads.buffers import MAX_ROWS
from ascsim.workloads.kit import Positive, Range

Tail = Literal["mask", "split", "scalar"]
Factors = Literal["vector", "scalar"]
RMS_EPSILON, LAYER_EPSILON = 1e-6, 1e-5
LEAST_PEAK = 1e-30  # a row is quantised as if it reached this, so that zeros stay zeros


@frozen
class Problem:
    rows: Positive
    cols: Positive
    dtype: Literal["fp16", "bf16", "fp32"]


@frozen
class SoftmaxProblem(Problem):
    masked: bool = False


@frozen
class RopeProblem(Problem):
    heads: Positive = 1


@frozen
class QuantProblem(Problem):
    smooth: bool = False


@frozen
class DequantProblem:
    rows: Positive
    cols: Positive
    dtype: Literal["fp16", "bf16", "fp32", "int32"]
    smooth: bool = False


@frozen
class Mapping:
    cores: Annotated[int, Range(1, 4096)] | None = None
    rows_per_tile: Annotated[int, Range(1, MAX_ROWS)] | None = None
    cols_per_tile: Annotated[int, Range(1, 1 << 21)] | None = None
    buffers: Annotated[int, Range(1, 8)] | None = None
    tail: Tail | None = None


@frozen
class FusedMapping(Mapping):
    factors: Factors | None = None
