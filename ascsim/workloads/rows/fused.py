"""The operators of several stages: a residual add before a norm, and quantisation to int8 with a scale per row."""

from ascsim import lang as asc
from ascsim.base.arith import align_up
from ascsim.hardware.estimates import estimates
from ascsim.workloads.kit import as_dtype
from ascsim.workloads.quantising import INT8_PEAK

from .arithmetic import LANES, Arithmetic, View
from .operators import GAMMA, RESIDUAL, X_HALVES, RmsNorm, Scale, SwiGlu, X, Y, inverse_root
from .problem import LEAST_PEAK, RMS_EPSILON, DequantProblem, Problem, QuantProblem
from .stages import Operator, Scratch, Stage, Stream, accumulate

_EXACT_QUOTIENT_OPS = estimates("rows")["exact_quotient"]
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


class RmsNormOfSum(RmsNorm):
    """AddRmsNorm's divides each square by the width, and multiplies by a block for each row."""

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        on.map(asc.mul, s.tmp, x[0], x[0])
        on.map(asc.muls, s.tmp, s.tmp, 1 / self.width)
        accumulate(on, asc.add, s.stats[0], s.tmp, s, first)

    def settle(self, rows: int, s: Scratch, only: bool) -> None:
        inverse_root(s.stats[0], RMS_EPSILON, s, rows)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.mul, y[0], x[0], s.in_blocks(s.stats[0], on.rows))


class RoundToBf16(Stage):
    """AddRmsNorm does so before `gamma`, except on the 950."""

    steps = 0

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        if not s.in_registers:
            on.convert(s.tmp.as_type(asc.bfloat16), x[0])
            on.convert(y[0], s.tmp.as_type(asc.bfloat16))


class ScaleByOne(Stage):
    """What AddRmsNormDynamicQuant does in place of smoothing, except on the 950."""

    steps = 0

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        if not s.in_registers:
            on.map(asc.muls, y[0], x[0], 1)


class ExactQuotient(Stage):
    """On the 950, DequantSwigluQuant finds the last bit of SiLU's quotient. One long fill stands in for that."""

    steps = 0

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        if s.in_registers:
            lanes = on.rows * align_up(on.columns, LANES)
            asc.set_mask_count()
            asc.duplicate(s.partial.tensor, 0, _EXACT_QUOTIENT_OPS * lanes, 1, 1, 0)
            asc.set_mask_norm()


class Quantise(Stage):
    """Stretches each row until its largest magnitude is 127. The store then rounds it. The 950 divides."""

    has_statistics = True
    steps = 3

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        on.map(asc.abs, s.tmp, x[0])
        accumulate(on, asc.max, s.stats[0], s.tmp, s, first)

    def settle(self, rows: int, s: Scratch, only: bool) -> None:
        peak, factor, _, limit = s.stats
        asc.maxs(factor, peak, LEAST_PEAK, rows)
        if s.in_registers:
            asc.muls(factor, factor, 1 / INT8_PEAK, rows)
        else:
            asc.duplicate(limit, INT8_PEAK, rows)
            asc.div(factor, limit, factor, rows)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.div if s.in_registers else asc.mul, y[0], x[0], s.spread(on, s.stats[1]))
        asc.muls(y[1].tensor, s.stats[0], 1 / INT8_PEAK, on.rows)


class QuantiseAfterNorm(Quantise):
    """It differs only when it goes row by row."""


def _quantised(problem: QuantProblem | DequantProblem, inputs: tuple[Stream, ...], *stages: Stage) -> Operator:
    width, dtype = problem.cols, as_dtype(problem.dtype)
    scales = Stream("smooth", per="column", dtype=asc.float32 if isinstance(problem, DequantProblem) else dtype)
    smooth = [Scale(width, scales)] * problem.smooth
    kind = QuantiseAfterNorm if any(isinstance(stage, RmsNorm) for stage in stages) else Quantise
    return Operator(width, dtype, inputs, (*stages, *smooth, kind(width, *_QUANTISED)), RESIDUAL in inputs)


def _norm_before_quantising(problem: QuantProblem) -> list[Stage]:
    return [RmsNorm(problem.cols), Scale(problem.cols, GAMMA), *[ScaleByOne(problem.cols)] * (not problem.smooth)]


def add_rms_norm(problem: Problem) -> Operator:
    rounding = [RoundToBf16(problem.cols)] * (problem.dtype == "bf16")
    stages = Add(problem.cols, _SUM), RmsNormOfSum(problem.cols), *rounding, Scale(problem.cols, GAMMA, Y)
    return Operator(problem.cols, as_dtype(problem.dtype), (X, RESIDUAL), stages, spends_an_input=True)


def dynamic_quant(problem: QuantProblem) -> Operator:
    return _quantised(problem, (X,))


def rms_norm_dynamic_quant(problem: QuantProblem) -> Operator:
    return _quantised(problem, (X,), *_norm_before_quantising(problem))


def add_rms_norm_dynamic_quant(problem: QuantProblem) -> Operator:
    return _quantised(problem, (X, RESIDUAL), Add(problem.cols, _SUM), *_norm_before_quantising(problem))


def dequant_swiglu_quant(problem: DequantProblem) -> Operator:
    dequantise = [Dequantise(problem.cols)] * (problem.dtype == "int32")
    return _quantised(problem, X_HALVES, *dequantise, SwiGlu(problem.cols), ExactQuotient(problem.cols))
