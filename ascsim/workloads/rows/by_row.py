"""The stages for `factors = "scalar"`: whole rows, one at a time, while the scalar pipe waits for each result."""

from collections.abc import Iterator
from typing import Any

from ascsim import lang as asc
from ascsim.workloads.quantising import INT8_PEAK

from .arithmetic import LANES, SCALAR_DIVISION, Arithmetic, View, larger
from .fused import Quantise, QuantiseAfterNorm, RmsNormOfSum
from .operators import LayerNorm, RmsNorm
from .problem import LAYER_EPSILON, LEAST_PEAK, RMS_EPSILON, Factors
from .stages import Operator, Scratch, Stage

_INVERSE_ROOT_OPS = 2 + 2 * SCALAR_DIVISION  # 1 / sqrt(sum * mean + epsilon)
_SCALE_OPS = 2 * SCALAR_DIVISION  # 127 / peak, and its inverse


def _each_row(on: Arithmetic, *views: View) -> Iterator[tuple[Arithmetic, list[View]]]:
    for row in range(on.rows):
        yield on._replace(rows=1), [view.from_row(row) for view in views]


def _folded(one: Arithmetic, call: Any, row: View, s: Scratch) -> Any:
    one.reduce(call, s.stats[-1], row, s.partial, s.pairs)
    return s.stats[-1].get_value(0)


def _sum_by_halves(one: Arithmetic, row: View, s: Scratch) -> Any:
    """Adds the upper half of the row to the lower until one repeat is left, as ReduceSumHalfInterval does."""
    count = one.columns
    while count > LANES:
        half = 1 << (count - 1).bit_length() - 1
        one._replace(columns=count - half).map(asc.add, row, row, row.from_row(0, half))
        count = half
    return _folded(one._replace(columns=count), asc.add, row, s)


def _sum_by_repeats(one: Arithmetic, row: View, s: Scratch) -> Any:
    """ReduceSum, which takes a ragged end only by a mask."""
    if one.body < one.columns:
        return _folded(one, asc.add, row, s)
    asc.reduce_sum(s.stats[-1], row.tensor, row.tensor, one.columns)
    return s.stats[-1].get_value(0)


class ScalarRmsNorm(Stage):
    has_statistics = True
    steps = 2

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.mul, s.tmp, x[0], x[0])
        for one, (result, row, squares) in _each_row(on, y[0], x[0], s.tmp):
            total = _sum_by_halves(one, squares, s)
            asc.scalar_ops(_INVERSE_ROOT_OPS)
            one.map(asc.muls, result, row, (total / self.width + RMS_EPSILON) ** -0.5)


class ScalarRmsNormOfSum(RmsNormOfSum):
    """The vector unit takes the root."""

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        for i, (one, (result, row)) in enumerate(_each_row(on, y[0], x[0])):
            one.map(asc.muls, result, row, s.stats[0].get_value(i))


class ScalarLayerNorm(Stage):
    weights, has_statistics = LayerNorm.weights, True
    steps = 7

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.muls, s.tmp, x[0], 1 / self.width)
        for one, (row, terms) in _each_row(on, x[0], s.tmp):
            one.map(asc.adds, row, row, -_sum_by_repeats(one, terms, s))
        on.map(asc.mul, s.tmp, x[0], x[0])
        on.map(asc.muls, s.tmp, s.tmp, 1 / self.width)
        for one, (row, terms) in _each_row(on, x[0], s.tmp):
            variance = _sum_by_repeats(one, terms, s)
            asc.scalar_ops(_INVERSE_ROOT_OPS)
            one.map(asc.muls, row, row, (variance + LAYER_EPSILON) ** -0.5)
        on.map(asc.mul, x[0], x[0], s.weight(on, 0))
        on.map(asc.add, y[0], x[0], s.weight(on, 1))


class ScalarQuantise(Stage):
    has_statistics = True
    steps = 3

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.abs, s.tmp, x[0])
        for i, (one, (result, row, magnitudes)) in enumerate(_each_row(on, y[0], x[0], s.tmp)):
            peak = _folded(one, asc.max, magnitudes, s)
            asc.scalar_ops(_SCALE_OPS)
            y[1].tensor.set_value(i, peak / INT8_PEAK)
            one.map(asc.muls, result, row, INT8_PEAK / larger(peak, LEAST_PEAK))


class ScalarQuantiseTwice(ScalarQuantise):
    """With no `output_mask`, the norms that quantise also work out a second output, and then drop it."""

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.muls, s.tmp, x[0], 1)
        super().finish(on, [s.tmp, y[1]], x, s, only)
        for _ in range(3):  # for the casts that round it
            on._replace(tail="mask").map(asc.muls, s.tmp, s.tmp, 1)
        super().finish(on, y, x, s, only)


_TWINS: dict[type[Stage], type[Stage]] = {
    RmsNorm: ScalarRmsNorm,
    RmsNormOfSum: ScalarRmsNormOfSum,
    LayerNorm: ScalarLayerNorm,
    Quantise: ScalarQuantise,
    QuantiseAfterNorm: ScalarQuantiseTwice,
}


def with_factors(operator: Operator, factors: Factors) -> Operator:
    twins = _TWINS if factors == "scalar" else {}
    stages = (twins[type(s)](s.width, *s.outputs) if type(s) in twins else s for s in operator.stages)
    return operator._replace(stages=tuple(stages))
