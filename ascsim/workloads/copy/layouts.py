"""A copy as strides: where each element of its targets lies in its sources."""

from itertools import accumulate
from math import prod
from typing import NamedTuple

from ascsim.workloads.streaming.walks import Axis, Box, box_of, dense_strides, merged

from .problem import Problem, Shape, numbered


class Region(NamedTuple):
    """Each pair is the target's, and then the source's."""

    box: Box
    tensors: tuple[int, int] = (0, 1)  # among the outputs and then the inputs
    offsets: tuple[int, int] = (0, 0)


class Layout(NamedTuple):
    outputs: dict[str, Shape]
    inputs: dict[str, Shape]
    regions: list[Region]


def layout_of(problem: Problem) -> Layout:
    if problem.op in ("concat", "split"):
        return _in_parts(problem)
    if problem.op in ("to_nz", "from_nz"):
        return _fractals(problem)
    shape, strides, offset = problem.shape, dense_strides(problem.shape), 0
    if problem.op == "transpose":
        shape, strides = tuple(shape[axis] for axis in problem.order), [strides[axis] for axis in problem.order]
    elif problem.out_shape:
        offset = sum(start * stride for start, stride in zip(problem.starts, strides, strict=True))
        shape, strides = problem.out_shape, [step * stride for step, stride in zip(problem.steps, strides, strict=True)]
    box = merged(box_of(shape, dense_strides(shape), strides))
    return Layout({"z": shape}, {"x": problem.shape}, [Region(box, offsets=(0, offset))])


def _in_parts(problem: Problem) -> Layout:
    whole, parts, regions = dense_strides(problem.shape), problem.parts, []
    starts = accumulate((size * whole[problem.joined_axis] for size in problem.sizes or ()), initial=0)
    for number, (part, start) in enumerate(zip(parts, starts, strict=False)):
        if problem.op == "concat":
            regions.append(Region(merged(box_of(part, whole, dense_strides(part))), (0, number + 1), (start, 0)))
        else:
            regions.append(Region(merged(box_of(part, dense_strides(part), whole)), (number, len(parts)), (0, start)))
    if problem.op == "concat":
        return Layout({"z": problem.shape}, dict(zip(numbered("x", len(parts)), parts, strict=True)), regions)
    return Layout(dict(zip(numbered("z", len(parts)), parts, strict=True)), {"x": problem.shape}, regions)


def _fractals(problem: Problem) -> Layout:
    """Batch, rows and columns. The columns' stride in NZ holds from the start of one group to that of another."""
    (*batch, rows, columns), (groups, height, width) = problem.shape, problem.nz_shape[-3:]
    plain, fractal = (rows * columns, columns, 1), (groups * height * width, width, height)
    sides = [(problem.nz_shape, fractal), (problem.shape, plain)]
    (z, z_strides), (x, x_strides) = sides if problem.op == "to_nz" else sides[::-1]
    return Layout({"z": z}, {"x": x}, [Region(box_of((prod(batch), rows, columns), z_strides, x_strides))])


def in_rows(box: Box) -> Box:
    """With a last axis that runs on in both tensors, though it may be of one element."""
    return box if box and box[-1].strides == (1, 1) else (*box, Axis(1, (1, 1)))
