"""The operators of several stages: a residual add before a norm, and quantisation to int8 with a scale per row."""

from collections.abc import Iterator
from typing import Any

from ascsim import lang as asc
from ascsim.base.dtypes import as_dtype
from ascsim.workloads.rows.arithmetic import SCALAR_DIVISION, Arithmetic, View, larger
from ascsim.workloads.rows.operators import RESIDUAL, X_HALVES, RmsNorm, SwiGlu, X, Y
from ascsim.workloads.rows.problem import (
    INT8_PEAK,
    LEAST_PEAK,
    RMS_EPSILON,
    DequantProblem,
    Factors,
    Problem,
    QuantProblem,
)
from ascsim.workloads.rows.stages import Operator, Scratch, Stage, Stream, accumulate

# The scalar arithmetic for one row in the vendor's AddRmsNormDynamicQuant. A root is counted as a division.
_INVERSE_ROOT_OPS = 2 + 2 * SCALAR_DIVISION  # 1 / sqrt(sum * mean + epsilon)
_SCALE_OPS = 2 * SCALAR_DIVISION  # 127 / peak, and its inverse

_SUM = Stream("sum")
_QUANTISED = Stream("y", dtype=asc.int8), Stream("scale", per="row", dtype=asc.float32)


class Add(Stage):
    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.add, y[0], x[0], x[1])


class Dequantise(Stage):
    """Both halves of a row, by a scale per column and one per row."""

    weights = (
        *(Stream("weight_scale", part, 2, "column", asc.float32) for part in range(2)),
        Stream("activation_scale", per="row", dtype=asc.float32),
    )
    steps = 4

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        *per_column, per_row = s.weights
        for result, half, scale in zip(y, x, per_column, strict=True):
            on.map(asc.mul, half, half, scale)
            on.map(asc.mul, result, half, per_row)


class Smooth(Stage):
    def __init__(self, width: int, dtype: asc.DataType) -> None:
        super().__init__(width)
        self.weights = (Stream("smooth", per="column", dtype=dtype),)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.mul, y[0], x[0], s.weights[0])


class Quantise(Stage):
    """Stretches each row until its largest magnitude is 127. The store then rounds it."""

    has_statistics = True
    steps = 3

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        on.map(asc.abs, s.tmp, x[0])
        accumulate(on, asc.max, s.stats[0], s.tmp, s, first)

    def settle(self, rows: int, s: Scratch, only: bool) -> None:
        peak, factor, _, limit = s.stats
        asc.maxs(factor, peak, LEAST_PEAK, rows)
        asc.duplicate(limit, INT8_PEAK, rows)
        asc.div(factor, limit, factor, rows)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.mul, y[0], x[0], s.spread(s.stats[1], on.rows))
        asc.muls(y[1].tensor, s.stats[0], 1 / INT8_PEAK, on.rows)


def _each_row(on: Arithmetic, call: Any, x: View, s: Scratch) -> Iterator[tuple[Arithmetic, View, Any]]:
    """Each row of `x`, with the sum or maximum of its row of `tmp`, for which the scalar pipe waits."""
    one = on._replace(rows=1)
    for row in range(on.rows):
        one.reduce(call, s.stats[-1], s.tmp.from_row(row), s.partial, s.pairs)
        yield one, x.from_row(row), s.stats[-1].get_value(0)


class ScalarRmsNorm(Stage):
    """For whole rows, one at a time."""

    weights, has_statistics = RmsNorm.weights, True
    steps = 4

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        on.map(asc.mul, s.tmp, x[0], x[0])
        for one, row, squares in _each_row(on, asc.add, x[0], s):
            asc.scalar_ops(_INVERSE_ROOT_OPS)
            one.map(asc.muls, row, row, (squares / self.width + RMS_EPSILON) ** -0.5)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.mul, y[0], x[0], s.weights[0])


class ScalarQuantise(Stage):
    """For whole rows, one at a time."""

    has_statistics = True
    steps = 3

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.abs, s.tmp, x[0])
        for i, (one, row, peak) in enumerate(_each_row(on, asc.max, x[0], s)):
            asc.scalar_ops(_SCALE_OPS)
            y[1].tensor.set_value(i, peak / INT8_PEAK)
            one.map(asc.muls, y[0].from_row(i), row, INT8_PEAK / larger(peak, LEAST_PEAK))


_ON_SCALAR_PIPE: dict[type[Stage], type[Stage]] = {RmsNorm: ScalarRmsNorm, Quantise: ScalarQuantise}


def with_factors(operator: Operator, factors: Factors) -> Operator:
    twins = _ON_SCALAR_PIPE if factors == "scalar" else {}
    stages = (twins[type(s)](s.width, *s.outputs) if type(s) in twins else s for s in operator.stages)
    return operator._replace(stages=tuple(stages))


def _quantised(problem: QuantProblem | DequantProblem, inputs: tuple[Stream, ...], *stages: Stage) -> Operator:
    width, dtype = problem.cols, as_dtype(problem.dtype)
    smooth = [Smooth(width, asc.float32 if isinstance(problem, DequantProblem) else dtype)] * problem.smooth
    return Operator(width, dtype, inputs, (*stages, *smooth, Quantise(width, *_QUANTISED)), RESIDUAL in inputs)


def add_rms_norm(problem: Problem) -> Operator:
    stages = Add(problem.cols, _SUM), RmsNorm(problem.cols, Y)
    return Operator(problem.cols, as_dtype(problem.dtype), (X, RESIDUAL), stages, spends_an_input=True)


def dynamic_quant(problem: QuantProblem) -> Operator:
    return _quantised(problem, (X,))


def rms_norm_dynamic_quant(problem: QuantProblem) -> Operator:
    return _quantised(problem, (X,), RmsNorm(problem.cols))


def add_rms_norm_dynamic_quant(problem: QuantProblem) -> Operator:
    return _quantised(problem, (X, RESIDUAL), Add(problem.cols, _SUM), RmsNorm(problem.cols))


def dequant_swiglu_quant(problem: DequantProblem) -> Operator:
    dequantise = [Dequantise(problem.cols)] * (problem.dtype == "int32")
    return _quantised(problem, X_HALVES, *dequantise, SwiGlu(problem.cols))
