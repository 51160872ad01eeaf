"""The norms and activations, with all of a tile's rows at once on the vector unit."""

from ascsim import lang as asc
from ascsim.workloads.activations import GELU_CUBIC, GELU_SCALE
from ascsim.workloads.kit import ScenarioError, as_dtype

from .arithmetic import Arithmetic, View
from .problem import LAYER_EPSILON, RMS_EPSILON, Problem, RopeProblem, SoftmaxProblem
from .stages import Operator, Scratch, Stage, Stream, accumulate

X, RESIDUAL, GAMMA, Y = Stream("x"), Stream("residual"), Stream("gamma", per="column"), Stream("y")
X_HALVES = Stream("x", 0, 2), Stream("x", 1, 2)


def inverse_root(variance: asc.LocalTensor, epsilon: float, s: Scratch, rows: int) -> None:
    asc.adds(variance, variance, epsilon, rows)
    asc.sqrt(variance, variance, rows)
    asc.duplicate(s.stats[-1], 1, rows)
    asc.div(variance, s.stats[-1], variance, rows)


class RmsNorm(Stage):
    """Without its `gamma`, which is a stage of its own."""

    has_statistics = True
    steps = 3

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        on.map(asc.mul, s.tmp, x[0], x[0])
        accumulate(on, asc.add, s.stats[0], s.tmp, s, first)

    def settle(self, rows: int, s: Scratch, only: bool) -> None:
        asc.muls(s.stats[0], s.stats[0], 1 / self.width, rows)
        inverse_root(s.stats[0], RMS_EPSILON, s, rows)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.mul, y[0], x[0], s.spread(on, s.stats[0]))


class Scale(Stage):
    """By a weight for each column."""

    def __init__(self, width: int, weight: Stream, *outputs: Stream) -> None:
        super().__init__(width, *outputs)
        self.weights = (weight,)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.mul, y[0], x[0], s.weight(on, 0))


class LayerNorm(Stage):
    """Sums are taken about the mean of the first column tile, so that the variance does not cancel."""

    weights, has_statistics = (GAMMA, Stream("beta", per="column")), True
    steps = 7

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        centre, drift, squares, _ = s.stats
        if first:
            on.reduce(asc.add, centre, x[0], s.partial)
            asc.muls(centre, centre, 1 / on.columns, on.rows)
        on.map(asc.sub, x[0], x[0], s.spread(on, centre))
        if not only:
            accumulate(on, asc.add, drift, x[0], s, first)
        on.map(asc.mul, s.tmp, x[0], x[0])
        accumulate(on, asc.add, squares, s.tmp, s, first)

    def settle(self, rows: int, s: Scratch, only: bool) -> None:
        centre, drift, squares, _ = s.stats
        asc.muls(squares, squares, 1 / self.width, rows)
        if not only:
            asc.muls(drift, drift, 1 / self.width, rows)
            asc.add(centre, centre, drift, rows)
            asc.mul(drift, drift, drift, rows)
            asc.sub(squares, squares, drift, rows)
        inverse_root(squares, LAYER_EPSILON, s, rows)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        if not only:
            on.map(asc.sub, x[0], x[0], s.spread(on, s.stats[0]))
        on.map(asc.mul, x[0], x[0], s.spread(on, s.stats[2]))
        on.map(asc.mul, x[0], x[0], s.weight(on, 0))
        on.map(asc.add, y[0], x[0], s.weight(on, 1))


class Softmax(Stage):
    """Online: when a later tile raises the maximum, the sum so far is scaled down to match."""

    has_statistics = True
    steps = 5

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
        accumulate(on, asc.add, total, x[0], s, first)

    def _exponentiate(self, on: Arithmetic, x: View, s: Scratch) -> None:
        on.map(asc.sub, x, x, s.spread(on, s.stats[0]))
        on.map(asc.exp, x, x)

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        if not only:
            if len(x) > 1:
                on.map(asc.add, x[0], x[0], x[1])
            self._exponentiate(on, x[0], s)
        on.map(asc.div, y[0], x[0], s.spread(on, s.stats[1]))


class SwiGlu(Stage):
    steps = 5

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.muls, s.tmp, x[0], -1)
        on.map(asc.exp, s.tmp, s.tmp)
        on.map(asc.adds, s.tmp, s.tmp, 1)
        on.map(asc.div, s.tmp, x[0], s.tmp)
        on.map(asc.mul, y[0], s.tmp, x[1])


class GeluResidual(Stage):
    steps = 8

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        on.map(asc.mul, s.tmp, x[0], x[0])
        on.map(asc.muls, s.tmp, s.tmp, GELU_SCALE * GELU_CUBIC)
        on.map(asc.adds, s.tmp, s.tmp, GELU_SCALE)
        on.map(asc.mul, s.tmp, s.tmp, x[0])
        on.map(asc.exp, s.tmp, s.tmp)
        on.map(asc.adds, s.tmp, s.tmp, 1)
        on.map(asc.div, s.tmp, x[0], s.tmp)
        on.map(asc.add, y[0], s.tmp, x[1])


class Rope(Stage):
    """Rotate-half, with a cosine and a sine for each pair."""

    steps = 6

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        real, imaginary, cos, sin = x
        on.map(asc.mul, s.tmp, imaginary, sin)
        on.map(asc.mul, sin, real, sin)
        on.map(asc.mul, real, real, cos)
        on.map(asc.mul, imaginary, imaginary, cos)
        on.map(asc.sub, y[0], real, s.tmp)
        on.map(asc.add, y[1], imaginary, sin)


def plain(stage: type[Stage], inputs: tuple[Stream, ...], problem: Problem) -> Operator:
    return Operator(problem.cols, as_dtype(problem.dtype), inputs, (stage(problem.cols, Y),))


def rms_norm(problem: Problem) -> Operator:
    stages = RmsNorm(problem.cols), Scale(problem.cols, GAMMA, Y)
    return Operator(problem.cols, as_dtype(problem.dtype), (X,), stages)


def softmax(problem: SoftmaxProblem) -> Operator:
    return plain(Softmax, (X, Stream("mask")) if problem.masked else (X,), problem)


def rope(problem: RopeProblem) -> Operator:
    if problem.cols % 2:
        raise ScenarioError(
            f"problem.cols: rope turns pairs of elements, so the width must be even, not {problem.cols}"
        )
    if problem.rows % problem.heads:
        raise ScenarioError(f"problem.heads: must divide the {problem.rows:,} rows, which {problem.heads:,} does not")
    width, angles = problem.cols // 2, (Stream(name, heads=problem.heads) for name in ("cos", "sin"))
    stage = Rope(width, Stream("y", 0, 2), Stream("y", 1, 2))
    return Operator(width, as_dtype(problem.dtype), (*X_HALVES, *angles), (stage,))
