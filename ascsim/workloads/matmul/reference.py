"""The inputs for verification, and the FP64 reference that reads them as they lie in GM."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascsim.workloads.kit import Arrays, Piece, exact, slices

from .layout import GELU_SLOPE, Layout
from .problem import Problem

_SIDE = 2048  # of a piece, along m, n and k
_SCALE_SPAN = 32


class _Operand(NamedTuple):
    """One group's, as rows by k."""

    values: NDArray[Any]
    scales: NDArray[Any] | None

    def part(self, rows: slice, depth: slice) -> NDArray[np.float64]:
        values = self.values[rows, depth].astype(np.float64)
        if self.scales is not None:
            values *= exact(self.scales[rows, np.arange(depth.start, depth.stop) // _SCALE_SPAN])
        return values


def inputs(problem: Problem, rng: np.random.Generator) -> Arrays:
    """Dequantisation scales that bring the output near 1, where the activation bends."""
    if not problem.dequant:
        return {}
    layout = Layout(problem)
    weight_scale = rng.uniform(0.5, 1.5, (layout.experts, problem.n)) / (3300 * np.sqrt(layout.a.k))
    weight_scale = (weight_scale.astype(np.float32).view(np.uint32) >> 13 << 13).view(np.float32)  # as Fixpipe keeps it
    return {"weight_scale": weight_scale, "x_scale": rng.uniform(0.5, 1.5, layout.a.rows)}


def pieces(problem: Problem, given: Arrays) -> Iterator[Piece]:
    layout = Layout(problem)
    shape = layout.out_rows, problem.n
    yield Piece("y", shape, slice(0), np.zeros((0, problem.n)))  # every group may be empty
    for group, ((m, n, _), at) in enumerate(zip(layout.groups, layout.origins, strict=True)):
        for rows, columns in product(slices(m, _SIDE), slices(n, _SIDE)):
            out = finished(
                problem, given, sums(layout, given, group, rows, columns), at.expert, _moved(rows, at.row), columns
            )
            yield Piece("y", shape, (_moved(rows, at.out_row), columns), out)


def sums(layout: Layout, given: Arrays, group: int, rows: slice, columns: slice) -> NDArray[np.float64]:
    """Part of one group's product."""
    (m, _, k), at = layout.groups[group], layout.origins[group]
    own, depth = slice(at.row, at.row + m), slice(at.k, at.k + k)
    a = _Operand(layout.a.logical(given["x"])[own, depth], None)
    b = _Operand(layout.b.logical(given["weight"][at.expert])[:, depth], None)
    if layout.problem.is_mx:
        a = a._replace(scales=given["x_scale"][own, at.scale :])
        b = b._replace(scales=given["weight_scale"][at.expert, :, at.scale :])
    total = np.zeros((rows.stop - rows.start, columns.stop - columns.start))
    for part in slices(k, _SIDE):
        total += a.part(rows, part) @ b.part(columns, part).T
    return total


def _moved(rows: slice, by: int) -> slice:
    return slice(rows.start + by, rows.stop + by)


def finished(
    problem: Problem, given: Arrays, out: NDArray[Any], expert: int, tokens: slice, columns: slice
) -> NDArray[Any]:
    if problem.bias:
        out = out + exact(given["bias"][expert, columns])
    if problem.dequant:
        out = out * exact(given["weight_scale"][expert, columns])
    if problem.dequant == "per_token":
        out = out * exact(given["x_scale"][tokens, None])
    return out / (1 + np.exp(-GELU_SLOPE * out)) if problem.activation == "gelu" else out
