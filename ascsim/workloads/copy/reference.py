"""What each copy gives, by NumPy's own indexing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.workloads.kit import Arrays, Piece, ScenarioError, bands

from .problem import Problem, numbered


def inputs(problem: Problem, rng: np.random.Generator) -> Arrays:
    if problem.op == "load":
        raise ScenarioError("workload: 'copy' has no reference for a load, so it cannot be verified")
    shape = (
        problem.nz_shape if problem.op == "from_nz" else problem.parts[0] if problem.op == "concat" else problem.shape
    )
    return {"x": rng.integers(0, 2, shape, np.int8)} if problem.dtype == "bool" else {}


def expected(problem: Problem, given: Arrays) -> Iterator[Piece]:
    for name, whole in _outputs(problem, given).items():
        flat = whole.reshape(-1)
        yield from (Piece(name, whole.shape, band, flat[band]) for band in bands(flat.size))


def _outputs(problem: Problem, given: Arrays) -> Arrays:
    if problem.op == "split":
        parts = np.split(given["x"], np.cumsum(problem.sizes or ())[:-1], problem.joined_axis)
        return dict(zip(numbered("z", len(parts)), parts, strict=True))
    if problem.op == "scatter":
        return {f"{name}_cache": _scattered(name, given) for name in "xy" if name in given}
    return {"z": _moved(problem, given)}


def _scattered(name: str, given: Arrays) -> NDArray[Any]:
    cache, kept = given[f"{name}_cache"].copy(), given["indices"] >= 0
    cache[given["indices"][kept]] = given[name][kept]
    return cache


def _moved(problem: Problem, given: Arrays) -> NDArray[Any]:
    x, out_shape = given["x"], problem.out_shape or ()
    match problem.op:
        case "slice":
            x = x[tuple(slice(start, None, step) for start, step in zip(problem.starts, problem.steps, strict=True))]
            return x[tuple(map(slice, out_shape))]
        case "concat":
            return np.concatenate([given[name] for name in numbered("x", len(problem.parts))], problem.joined_axis)
        case "broadcast":
            return np.broadcast_to(x, out_shape)
        case "transpose":
            return x.transpose(problem.order)
        case "to_nz":
            *batch, groups, rows, width = problem.nz_shape
            whole = np.zeros((*batch, rows, groups * width), x.dtype)
            whole[..., : x.shape[-2], : x.shape[-1]] = x
            return whole.reshape(*batch, rows, groups, width).swapaxes(-2, -3)
        case "from_nz":
            whole = x.swapaxes(-2, -3).reshape(*x.shape[:-3], x.shape[-2], -1)
            return whole[..., : problem.shape[-2], : problem.shape[-1]]
        case "gather":
            return np.asarray(x[given["indices"]])
    return x
