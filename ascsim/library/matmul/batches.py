"""A batch of products, as a list of plain ones. B, S, N, G and D are the batch, sequence, head, group and feature."""

from collections.abc import Iterator
from typing import NamedTuple

from ascsim.base.arith import align_up
from ascsim.base.errors import KernelError
from ascsim.hardware.fractals import c0
from ascsim.library.matmul.config import CubeFormat, Declaration, LayoutMode, MatmulType
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.problem import Input, Problem, WholeShape
from ascsim.library.matmul.sums import Output


class Batch(NamedTuple):
    a: int  # matrices
    b: int
    stride_a: int = 0  # elements from one to the next, if the layout is not to say
    stride_b: int = 0
    round: int = 0  # how many batches like this one come before it


class _Axes(NamedTuple):
    b: int
    s: int
    n: int
    g: int
    d: int


class _Spacing(NamedTuple):
    """In elements."""

    pitch: int  # of rows
    stride: int  # of matrices
    run: int = 0  # matrices after which the next comes a `jump` from the first, if there is such a number
    jump: int = 0

    def offset(self, index: int) -> int:
        runs, within = divmod(index, self.run) if self.run else (0, index)
        return runs * self.jump + within * self.stride


def _spacing(operand: MatmulType, axes: _Axes, rows: int, columns: int) -> _Spacing:
    if operand.format == CubeFormat.NZ:
        return _Spacing(columns, align_up(rows, 16) * align_up(columns, c0(operand.dtype)))
    unit = c0(operand.dtype) if operand.format == CubeFormat.ND_ALIGN else 1
    width, heads = align_up(axes.d, unit), axes.n * axes.g
    if operand.layout == LayoutMode.BSNGD:
        return _Spacing(heads * width, width, heads, axes.s * heads * width)
    if operand.layout == LayoutMode.SBNGD:
        return _Spacing(axes.b * heads * width, width)
    return _Spacing(align_up(columns, unit), rows * align_up(columns, unit))


def _axes(tiling: TCubeTiling, name: str) -> _Axes:
    fields = "b s1 n g s2" if name == "c" else "b s n g d"
    return _Axes(*(getattr(tiling, f"{name}_layout_info_{axis}") for axis in fields.split()))


def _taken(index: int, operand: MatmulType, own: _Axes, other: _Axes, count: int, total: int) -> int:
    """Which of an operand's matrices a product takes. One with a single group, head or batch is broadcast."""
    if operand.layout == LayoutMode.NORMAL:
        return index // (total // count)
    if own.g == 1 < other.g:
        return index // other.g
    if own.n == 1 < other.n:
        return index % other.g + index // (other.g * other.n) * other.g
    return index % count


def _summed(declared: Declaration, tiling: TCubeTiling) -> int:
    """How many products go into one matrix of C, which has one group where A or B has several."""
    if declared.a.layout == LayoutMode.NORMAL or tiling.c_layout_info_g != 1:
        return 1
    return max(tiling.a_layout_info_g, tiling.b_layout_info_g, 1)


def products(
    declared: Declaration, tiling: TCubeTiling, problem: Problem, batch: Batch, output: Output
) -> Iterator[tuple[Problem, Output]]:
    _check(declared, batch)
    given_a, given_b = problem.inputs
    (m, n, k), total, summed = problem.shape, max(batch.a, batch.b), _summed(declared, tiling)
    of_a, of_b = _axes(tiling, "a"), _axes(tiling, "b")
    a = _spacing(declared.a, of_a, *((k, m) if given_a.is_transposed else (m, k)))
    b = _spacing(declared.b, of_b, *((n, k) if given_b.is_transposed else (k, n)))
    c = _spacing(declared.c, _axes(tiling, "c"), m, n)
    a, b = a._replace(stride=batch.stride_a or a.stride), b._replace(stride=batch.stride_b or b.stride)
    if declared.c.format == CubeFormat.NZ:
        c = c._replace(stride=m * align_up(n, 16))
    whole_m, k_a = (a.pitch, k) if given_a.is_transposed else (m, a.pitch)
    whole_n, k_b = (n, b.pitch) if given_b.is_transposed else (b.pitch, k)
    plain = problem._replace(whole=WholeShape(whole_m, whole_n, k_a, k_b, c.pitch))
    for index in range(total):
        result = (batch.round * total + index) // summed
        left = batch.round * batch.a + _taken(index, declared.a, of_a, of_b, batch.a, total)
        right = batch.round * batch.b + _taken(index, declared.b, of_b, of_a, batch.b, total)
        bias = problem.bias and problem.bias.at(result * n * declared.config.is_bias_batch)
        yield (
            plain._replace(
                a=_moved(given_a, a.offset(left)),
                b=_moved(given_b, b.offset(right)),
                bias=None if index % summed else bias,
            ),
            output._replace(place=output.place.at(c.offset(result)), atomic=1 if summed > 1 else output.atomic),
        )


def _moved(given: Input, elements: int) -> Input:
    return given._replace(place=given.place.at(elements))


def _check(declared: Declaration, batch: Batch) -> None:
    if declared.a.layout == LayoutMode.NONE:
        raise KernelError("IterateBatch needs a LayoutMode in the MatmulType of each operand")
    if min(batch.a, batch.b) < 1 or max(batch.a, batch.b) % min(batch.a, batch.b):
        raise KernelError(f"IterateBatch has {batch.a} matrices of A and {batch.b} of B. One must divide the other")
