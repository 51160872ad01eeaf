"""Chooses a copy's kernel, its cores and its tiles."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from attrs import evolve

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.workloads.elementwise import host as elementwise
from ascsim.workloads.elementwise.functions import FUNCTIONS
from ascsim.workloads.elementwise.mapping import Mapping as LanewiseMapping
from ascsim.workloads.elementwise.problem import Operand
from ascsim.workloads.kit import Chip, Launch, Placeholder, ScenarioError, as_dtype, declare
from ascsim.workloads.streaming import pipeline
from ascsim.workloads.streaming.pipeline import BUFFERS, TileMapping, cores_for, launch_of, ragged_rows
from ascsim.workloads.streaming.transfers import Transfers, per_block
from ascsim.workloads.streaming.walks import Axis, Walk, even_tile, padded, sizes_of

from . import benchmark, indexed
from .layouts import in_rows, layout_of
from .problem import Mapping, Problem, Shape
from .rows import PICKED_AT_ONCE, Buffers, Relay
from .strided import Tiling, method_of, strided_kernel

_LEAST_PER_TILE = Relay.FLAGS_PER_TILE + 2
_BYTES_WORTH_A_CORE = 16 << 10  # read and written
# The vendor's kernels for these are written by hand, and start by reading a large tiling.
_WITH_FRAMEWORK = "transpose", "to_nz", "from_nz", "gather", "scatter"


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    for key in ("tile_elems", "buffers") if problem.op == "load" else ("tile", "pattern"):
        if getattr(mapping, key) != getattr(Mapping(), key):
            own = "tile and pattern" if problem.op == "load" else "tile_elems and buffers"
            raise ScenarioError(f"mapping.{key}: {problem.op} has no use for it. It takes {own}.")
    if problem.op == "load":
        return benchmark.prepare(problem, mapping, chip)
    if problem.dtype not in ("bool", "int64", *chip.cast_types):
        raise ScenarioError(f"problem.dtype: {chip.name} has no {problem.dtype}")
    tiles = TileMapping(mapping.cores, mapping.tile_elems, mapping.buffers, mapping.l2_bypass)
    launch = _HOSTS.get(problem.op, _strided)(problem, tiles, chip)
    chosen = launch.mapping
    assert isinstance(chosen, TileMapping)
    mapping = evolve(mapping, cores=chosen.cores, tile_elems=chosen.tile_elems, buffers=chosen.buffers or BUFFERS)
    return evolve(launch, mapping=mapping, framework=problem.op in _WITH_FRAMEWORK)


def space(problem: Problem, chip: Chip) -> dict[str, list[Any]]:
    return benchmark.space() if problem.op == "load" else pipeline.space(problem, chip)


def _broadcast(problem: Problem, mapping: TileMapping, chip: Chip) -> Launch:
    """It is an element-wise cast to the same type."""
    dtype = as_dtype(problem.dtype)
    x, z = Operand("x", problem.shape, dtype), Operand("z", problem.out_shape or (), dtype)
    lanewise = LanewiseMapping(mapping.cores, mapping.tile_elems, mapping.buffers, mapping.l2_bypass, dynamic=True)
    return elementwise.launch(FUNCTIONS["cast"], (), [x], z, lanewise, chip)


def _strided(problem: Problem, mapping: TileMapping, chip: Chip) -> Launch:
    dtype, (outputs, inputs, regions) = as_dtype(problem.dtype), layout_of(problem)
    method = method_of(problem.op, regions[0].box, dtype, chip)
    boxes = [region.box if method.loaded else in_rows(region.box) for region in regions]
    moved_bytes = 2 * dtype.nbytes(sum(map(prod, outputs.values())))
    ragged = sum(ragged_rows(box, dtype) for box in boxes)
    cores = cores_for(ceildiv(moved_bytes, _BYTES_WORTH_A_CORE), mapping, chip, ragged)
    band = ceildiv(sum(prod(padded(sizes_of(box), method.padding[1])) for box in boxes), cores)
    buffers = _buffers(dtype, band, method.loaded, 4 * prod(method.padding), mapping, chip)
    parts = tuple(part for region in regions for part in method.cut(region, buffers))
    if any(buffers.transfers.needs_one_core(dtype, method.stored(part.walk.smallest_tile)) for part in parts):
        cores = 1
    declare(_LEAST_PER_TILE * sum(part.walk.fewest_tiles for part in parts))
    tiling = Tiling(method.pipeline, buffers, parts, len(outputs), mapping.l2_bypass)
    tensors = [Placeholder(shape, dtype, name=name, role="output") for name, shape in outputs.items()]
    tensors += [_input(name, shape, buffers) for name, shape in inputs.items()]
    return launch_of(strided_kernel, [tiling, *tensors], evolve(mapping, cores=cores, tile_elems=buffers.elements))


def _trans_data(problem: Problem, mapping: TileMapping, chip: Chip) -> Launch:
    """Before the 950 it starts every core, with one set of buffers: trans_data_positive_source_tc, in TBE."""
    if chip.vendor_tilings != "950":
        mapping = evolve(mapping, cores=mapping.cores or chip.vector_cores, buffers=mapping.buffers or 1)
    return _strided(problem, mapping, chip)


def _gather(problem: Problem, mapping: TileMapping, chip: Chip) -> Launch:
    dtype, count, width = as_dtype(problem.dtype), problem.index_count, prod(problem.shape[1:])
    block, cores = per_block(dtype), mapping.cores or min(chip.vector_cores, count)
    buffers = _buffers(dtype, ceildiv(count, cores) * align_up(width, block), 0, 2 * block, mapping, chip)
    box = Axis(count, (width, 0, 1)), Axis(width, (1, 1, 0))
    walk = Walk.fitting(box, buffers.elements, block, buffers.transfers.shortest_store(dtype))
    cores = 1 if buffers.transfers.needs_one_core(dtype, walk.smallest_tile) else cores
    z = Placeholder((count, *problem.shape[1:]), dtype, name="z", role="output")
    tensors = z, _input("x", problem.shape, buffers)
    declare(max(2 * count, _LEAST_PER_TILE * walk.fewest_tiles), tensors)
    indices = _indices(problem, asc.int64, lambda rng: rng.integers(problem.shape[0], size=count))
    args = [indexed.GatherTiling(buffers, walk, width, mapping.l2_bypass), *tensors, indices]
    return launch_of(indexed.gather_kernel, args, evolve(mapping, cores=cores, tile_elems=buffers.elements))


def _scatter(problem: Problem, mapping: TileMapping, chip: Chip) -> Launch:
    dtype, rows, slots = as_dtype(problem.dtype), problem.shape[0], problem.slots or 0
    shapes = {name: shape for name, shape in (("x", problem.shape), ("y", problem.y_shape)) if shape}
    widths = tuple(prod(shape[1:]) for shape in shapes.values())
    buffers = _buffers(dtype, max(widths), 0, 2 * per_block(dtype), mapping, chip)
    is_narrow = min(widths) < buffers.transfers.shortest_store(dtype)
    cores = 1 if is_narrow else mapping.cores or min(chip.vector_cores, rows)
    tensors = [
        Placeholder((slots, *shape[1:]), dtype, name=f"{name}_cache", role="inout") for name, shape in shapes.items()
    ]
    tensors += [_input(name, shape, buffers) for name, shape in shapes.items()]
    written = sum(slot >= 0 for slot in problem.indices) if isinstance(problem.indices, tuple) else rows
    declare(_LEAST_PER_TILE * written * sum(ceildiv(width, buffers.elements) for width in widths), tensors)
    index_type = asc.int32 if slots < 2**31 else asc.int64
    indices = _indices(problem, index_type, lambda rng: rng.choice(slots, rows, replace=False))
    args = [indexed.ScatterTiling(buffers, rows, widths, mapping.l2_bypass), *tensors, indices]
    return launch_of(indexed.scatter_kernel, args, evolve(mapping, cores=cores, tile_elems=buffers.elements))


_HOSTS = {"broadcast": _broadcast, "gather": _gather, "scatter": _scatter, "to_nz": _trans_data, "from_nz": _trans_data}


def _buffers(dtype: asc.DataType, band: int, loaded: int, least: int, mapping: TileMapping, chip: Chip) -> Buffers:
    """For a core that moves `band` elements, and loads so many for each into a buffer of its own."""
    sets, offset_bytes = mapping.buffers or BUFFERS, 4 * PICKED_AT_ONCE * (loaded > 1)
    fits = (chip.ub_bytes - chip.reserved_bytes - offset_bytes) // (sets * dtype.nbytes(1 + loaded))
    tile = align_up(max(mapping.tile_elems or even_tile(band, fits), least), per_block(dtype))
    return Buffers(dtype, sets, tile, Transfers(chip.padded_copy), loaded)


def _input(name: str, shape: Shape, buffers: Buffers) -> Placeholder:
    return Placeholder(shape, buffers.dtype, name=name, role="input", spare_bytes=buffers.transfers.spare_bytes)


def _indices(problem: Problem, dtype: asc.DataType, draw: Callable[[np.random.Generator], Any]) -> Placeholder:
    values = problem.indices if isinstance(problem.indices, tuple) else draw(np.random.default_rng(0))
    return Placeholder(problem.index_count, dtype, name="indices", role="input", values=np.asarray(values, dtype.numpy))
