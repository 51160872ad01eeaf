"""The inputs for verifying a fused product, and its FP64 reference."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.workloads.activations import silu
from ascsim.workloads.kit import Arrays, Piece, bands, exact
from ascsim.workloads.quantising import quantised

from .. import reference
from ..problem import Problem
from .layout import FusedLayout
from .split import LOW_OFFSET

_X_SPREAD = 74  # the deviation of a uniform int8


def inputs(problem: Problem, rng: np.random.Generator) -> Arrays:
    """The sums come out near 1, where an activation bends, and where the product of two cannot overflow."""
    if problem.is_mx:
        return {}
    layout, dtype = FusedLayout(problem), problem.weights
    shape, spread = (layout.experts, problem.n), np.sqrt(layout.a.k)
    weight = np.empty((layout.experts, *layout.b.shape), dtype.numpy)
    if dtype.is_float:
        for own in weight:
            own[...] = rng.standard_normal(own.shape, np.float32) / spread
        return {"weight": weight}
    limit = 1 << dtype.bits - 1
    weight[...] = rng.integers(-limit, limit, weight.shape, np.int8)
    if not problem.dequant:  # by a power of two, scaled weights are exact in any float
        return {
            "weight": weight,
            "weight_scale": np.exp2(rng.integers(0, 3, shape) - np.round(np.log2(limit * spread))),
        }
    return {
        "x": rng.integers(-128, 128, layout.a.shape, np.int8),
        "x_scale": rng.uniform(0.5, 1.5, layout.a.rows),
        "weight": weight,
        "weight_scale": rng.uniform(1, 3, shape) / (_X_SPREAD * limit * spread),
        "weight_sums": LOW_OFFSET * np.array([layout.b.logical(own).astype(np.int8).sum(axis=1) for own in weight]),
    }


def pieces(problem: Problem, given: Arrays) -> Iterator[Piece]:
    layout = FusedLayout(problem)
    yield from _outputs(layout, slice(0), np.zeros((0, problem.n)))  # every group may be empty
    for group, ((m, n, _), at) in enumerate(zip(layout.groups, layout.origins, strict=True)):
        for rows in bands(m, n):
            tokens = slice(at.row + rows.start, at.row + rows.stop)
            sums = reference.sums(layout, given, group, rows, slice(0, n))
            if problem.weight_dtype and not problem.dequant:
                sums *= exact(given["weight_scale"][at.expert])
            yield from _outputs(
                layout, tokens, reference.finished(problem, given, sums, at.expert, tokens, slice(0, n))
            )


def _outputs(layout: FusedLayout, rows: slice, values: NDArray[Any]) -> Iterator[Piece]:
    if layout.problem.activation == "swiglu":
        gate, up = np.split(values, 2, axis=1)
        values = silu(gate) * up
    if layout.problem.requantises:
        values, scales = quantised(values)
        yield Piece("y_scale", (layout.out_rows,), rows, scales)
    yield Piece("y", (layout.out_rows, layout.out_columns), rows, values)
