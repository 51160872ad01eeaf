"""What each operator computes on a tile, in fp32.

An operator with statistics makes two passes: `gather` over every column tile of a row, then `finish` over each.
When a row fits in one tile, `finish` continues from what `gather` left in UB.
"""

from typing import ClassVar, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import ceildiv
from ascsim.workloads import gelu
from ascsim.workloads.rows.arithmetic import Arithmetic, View
from ascsim.workloads.rows.problem import LAYER_EPSILON, RMS_EPSILON, Problem, SoftmaxProblem


class Stream(NamedTuple):
    """A matrix in GM that the operator walks: one of the `parts` that lie side by side in a tensor's rows."""

    tensor: str
    part: int = 0
    parts: int = 1


class Scratch(NamedTuple):
    tmp: View
    partial: View
    stats: tuple[asc.LocalTensor, ...]  # one value per row in each
    blocks: View
    pairs: asc.LocalTensor | None  # for a chip that writes each maximum with its index


class Operator:
    inputs: tuple[Stream, ...] = (Stream("x"),)
    outputs: ClassVar[tuple[Stream, ...]] = (Stream("y"),)
    weights: ClassVar[tuple[str, ...]] = ()
    has_statistics: ClassVar[bool] = False
    steps: ClassVar[int] = 1  # that go over every element of a tile

    def __init__(self, problem: Problem) -> None:
        self.width = problem.cols // len(self.outputs)

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        """Add one column tile to the statistics of its rows."""

    def settle(self, rows: int, s: Scratch, only: bool) -> None:
        """Turn the statistics into what `finish` needs."""

    def finish(self, on: Arithmetic, y: list[View], x: list[View], weights: list[View], s: Scratch, only: bool) -> None:
        """Compute the outputs. `y[i]` may be `x[i]`."""


def _spread(s: Scratch, stat: asc.LocalTensor, rows: int) -> View:
    asc.brcb(s.blocks.tensor, stat, ceildiv(rows, 8), asc.BrcbRepeatParams())
    return s.blocks


def _accumulate(on: Arithmetic, total: asc.LocalTensor, src: View, s: Scratch, first: bool) -> None:
    on.reduce(asc.add, total if first else s.stats[-1], src, s.partial)
    if not first:
        asc.add(total, total, s.stats[-1], on.rows)


def _inverse_root(variance: asc.LocalTensor, epsilon: float, s: Scratch, rows: int) -> None:
    asc.adds(variance, variance, epsilon, rows)
    asc.sqrt(variance, variance, rows)
    asc.duplicate(s.stats[-1], 1, rows)
    asc.div(variance, s.stats[-1], variance, rows)


class RmsNorm(Operator):
    weights, has_statistics = ("gamma",), True
    steps = 5

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        on.map(asc.mul, s.tmp, x[0], x[0])
        on.map(asc.muls, s.tmp, s.tmp, 1 / self.width)  # before the sum, which then cannot overflow
        _accumulate(on, s.stats[0], s.tmp, s, first)

    def settle(self, rows: int, s: Scratch, only: bool) -> None:
        _inverse_root(s.stats[0], RMS_EPSILON, s, rows)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], weights: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.mul, x[0], x[0], _spread(s, s.stats[0], on.rows))
        on.map(asc.mul, y[0], x[0], weights[0])


class LayerNorm(Operator):
    """Sums are taken about the mean of the first column tile, so that the variance does not cancel."""

    weights, has_statistics = ("gamma", "beta"), True
    steps = 7

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        centre, drift, squares, _ = s.stats
        if first:
            on.reduce(asc.add, centre, x[0], s.partial)
            asc.muls(centre, centre, 1 / on.columns, on.rows)
        on.map(asc.sub, x[0], x[0], _spread(s, centre, on.rows))
        if not only:
            _accumulate(on, drift, x[0], s, first)
        on.map(asc.mul, s.tmp, x[0], x[0])
        _accumulate(on, squares, s.tmp, s, first)

    def settle(self, rows: int, s: Scratch, only: bool) -> None:
        centre, drift, squares, _ = s.stats
        asc.muls(squares, squares, 1 / self.width, rows)
        if not only:
            asc.muls(drift, drift, 1 / self.width, rows)
            asc.add(centre, centre, drift, rows)
            asc.mul(drift, drift, drift, rows)
            asc.sub(squares, squares, drift, rows)
        _inverse_root(squares, LAYER_EPSILON, s, rows)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], weights: list[View], s: Scratch, only: bool) -> None:
        if not only:
            on.map(asc.sub, x[0], x[0], _spread(s, s.stats[0], on.rows))
        on.map(asc.mul, x[0], x[0], _spread(s, s.stats[2], on.rows))
        on.map(asc.mul, x[0], x[0], weights[0])
        on.map(asc.add, y[0], x[0], weights[1])


class Softmax(Operator):
    """Online: when a later tile raises the maximum, the sum so far is scaled down to match."""

    has_statistics = True
    steps = 5

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        if isinstance(problem, SoftmaxProblem) and problem.masked:
            self.inputs = Stream("x"), Stream("mask")

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        peak, total, older, _ = s.stats
        if len(x) > 1:
            on.map(asc.add, x[0], x[0], x[1])
        if not first:
            asc.adds(older, peak, 0, on.rows)
        on.reduce(asc.max, peak, x[0], s.partial, s.pairs)
        if not first:
            asc.max(peak, peak, older, on.rows)
            asc.sub(older, older, peak, on.rows)
            asc.exp(older, older, on.rows)
            asc.mul(total, total, older, on.rows)
        self._exponentiate(on, x[0], s)
        _accumulate(on, total, x[0], s, first)

    def _exponentiate(self, on: Arithmetic, x: View, s: Scratch) -> None:
        on.map(asc.sub, x, x, _spread(s, s.stats[0], on.rows))
        on.map(asc.exp, x, x)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], weights: list[View], s: Scratch, only: bool) -> None:
        if not only:
            if len(x) > 1:
                on.map(asc.add, x[0], x[0], x[1])
            self._exponentiate(on, x[0], s)
        on.map(asc.div, y[0], x[0], _spread(s, s.stats[1], on.rows))


class SwiGlu(Operator):
    inputs = Stream("x", 0, 2), Stream("x", 1, 2)
    steps = 5

    def finish(self, on: Arithmetic, y: list[View], x: list[View], weights: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.muls, s.tmp, x[0], -1)
        on.map(asc.exp, s.tmp, s.tmp)
        on.map(asc.adds, s.tmp, s.tmp, 1)
        on.map(asc.div, s.tmp, x[0], s.tmp)
        on.map(asc.mul, y[0], s.tmp, x[1])


class GeluResidual(Operator):
    inputs = Stream("x"), Stream("residual")
    steps = 8

    def finish(self, on: Arithmetic, y: list[View], x: list[View], weights: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.mul, s.tmp, x[0], x[0])
        on.map(asc.muls, s.tmp, s.tmp, gelu.SCALE * gelu.CUBIC)
        on.map(asc.adds, s.tmp, s.tmp, gelu.SCALE)
        on.map(asc.mul, s.tmp, s.tmp, x[0])
        on.map(asc.exp, s.tmp, s.tmp)
        on.map(asc.adds, s.tmp, s.tmp, 1)
        on.map(asc.div, s.tmp, x[0], s.tmp)
        on.map(asc.add, y[0], s.tmp, x[1])


class Rope(Operator):
    """Rotate-half, with a cosine and a sine for each pair."""

    inputs = Stream("x", 0, 2), Stream("x", 1, 2), Stream("cos"), Stream("sin")
    outputs = Stream("y", 0, 2), Stream("y", 1, 2)
    steps = 6

    def finish(self, on: Arithmetic, y: list[View], x: list[View], weights: list[View], s: Scratch, only: bool) -> None:
        real, imaginary, cos, sin = x
        on.map(asc.mul, s.tmp, imaginary, sin)
        on.map(asc.mul, sin, real, sin)
        on.map(asc.mul, real, real, cos)
        on.map(asc.mul, imaginary, imaginary, cos)
        on.map(asc.sub, y[0], real, s.tmp)
        on.map(asc.add, y[1], imaginary, sin)


OPERATORS: dict[str, type[Operator]] = {
    "rms_norm": RmsNorm,
    "layer_norm": LayerNorm,
    "softmax": Softmax,
    "swiglu": SwiGlu,
    "gelu_residual": GeluResidual,
    "rope": Rope,
}
