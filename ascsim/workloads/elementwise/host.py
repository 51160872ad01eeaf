"""Chooses the types to compute in, the cores and the tiles."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.workloads.buffers import LIBRARY_BYTES
from ascsim.workloads.casting import check_type
from ascsim.workloads.kit import Chip, Launch, Placeholder, ScenarioError, declare, family_of
from ascsim.workloads.streaming.pipeline import Pipeline, cores_for, launch_of, ragged_rows
from ascsim.workloads.streaming.transfers import BLOCK_BYTES, Transfers, per_block
from ascsim.workloads.streaming.walks import (
    GRANULE,
    Axis,
    Box,
    Walk,
    box_of,
    dense_strides,
    even_tile,
    merged,
    padded,
    sizes_of,
)

from . import fills
from .casts import Casts
from .functions import Function
from .kernel import Tiling, elementwise_kernel
from .lanes import COMPARED_LANES
from .mapping import Mapping, scalar_work, usual_buffers, usual_cores
from .problem import Operand, Problem, limits_of
from .work import Work, work_for, work_type

_CONVERTED_BY_SCALAR = 256  # elements in a tile: more gain nothing, and each is an instruction to record
_FILLED_BYTES = 32 << 10  # a longer tile only delays the first store


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    for key in ("dtype", "y_dtype", "out_dtype"):
        name = getattr(problem, key)
        if name and name not in ("bool", "int64"):
            check_type(name, chip, key)
    if problem.function is None:
        return _generate(problem, mapping, chip)
    dtype = work_type(problem.function, problem.inputs, problem.output, chip)
    if not dtype.is_float:
        _check_range(problem.numbers, dtype, problem.function.numbers, chip)
    return launch(problem.function, problem.numbers, problem.inputs, problem.output, mapping, chip)


class _Deal(NamedTuple):
    walk: Walk
    mapping: Mapping
    lanes: int  # that rows are padded to
    tile: int
    buffers: int
    band: int  # the most elements that a core gets


def launch(
    function: Function, numbers: Sequence[float], inputs: list[Operand], z: Operand, mapping: Mapping, chip: Chip
) -> Launch:
    box, transfers = _box(inputs, z), Transfers(chip.padded_copy)
    work = work_for(function, inputs, z, box, chip)
    deal = _deal([z, *inputs], box, work, mapping, chip)
    declare(_per_tile(function, work, box) * deal.walk.fewest_tiles)
    tiling = Tiling(
        function=function,
        numbers=tuple(number if work.types[0].is_float else int(number) for number in numbers),
        walk=deal.walk,
        lanes=deal.lanes,
        room=align_up(deal.tile, COMPARED_LANES) if work.scratch_bytes else deal.tile,
        buffers=deal.buffers,
        scalar=scalar_work(len(inputs) + 1 + work.calls, mapping, chip),
        l2_bypass=mapping.l2_bypass,
        work=work,
        casts=Casts.of(chip),
        transfers=transfers,
        has_brcb=family_of(chip) != "310P",
    )
    spare = transfers.spare_bytes
    tensors = [Placeholder(x.shape, x.dtype, name=x.name, role="input", spare_bytes=spare) for x in inputs]
    args = [tiling, _output(z), *tensors]
    return launch_of(elementwise_kernel, args, deal.mapping, elems_per_core=deal.band, computes_in=work.types[0].name)


def _deal(tensors: list[Operand], box: Box, work: Work, mapping: Mapping, chip: Chip) -> _Deal:
    """The output comes first."""
    z, types = tensors[0], [each.dtype for each in tensors]
    cores = cores_for(usual_cores(tensors, chip), mapping, chip, ragged_rows(box, z.dtype))
    buffers = usual_buffers(mapping, ceildiv(prod(z.shape), cores), _most_in_a_tile(types, work, 1, chip), chip)
    fits = _most_in_a_tile(types, work, buffers, chip)
    if len(box) == 1:
        lanes, (granule, band) = 1, _flat_band(z.shape, cores)
        tile = _checked(mapping.tile_elems or even_tile(band, fits), types, chip)
        walk = Walk((), box[0], (), tile, granule)
    else:
        lanes, transfers = max(map(per_block, (*types, *work.types))), Transfers(chip.padded_copy)
        band = ceildiv(prod(padded(sizes_of(box), lanes)), cores)
        tile = max(mapping.tile_elems or even_tile(band, fits), 2 * lanes)
        walk = Walk.fitting(box, tile, lanes, transfers.shortest_store(z.dtype))
        if transfers.needs_one_core(z.dtype, walk.smallest_tile):
            cores, band = 1, prod(z.shape)
    return _Deal(walk, Mapping(cores, tile, buffers, mapping.l2_bypass, mapping.is_dynamic), lanes, tile, buffers, band)


def _most_in_a_tile(types: list[asc.DataType], work: Work, buffers: int, chip: Chip) -> int:
    room = chip.ub_bytes - max(chip.reserved_bytes, LIBRARY_BYTES * bool(work.scratch_bytes))
    fits = room // (buffers * sum(dtype.sizeof() for dtype in types) + work.lane_bytes)
    return min(fits, _CONVERTED_BY_SCALAR) if work.converts_by_scalar else fits


def _generate(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    z, is_range = problem.output, problem.op == "range"
    total, size = prod(z.shape), z.dtype.sizeof()
    if is_range:
        first, step = problem.numbers
        _check_range([first, first + (total - 1) * step], asc.int32 if z.dtype is asc.int64 else z.dtype, "shape", chip)
    cores = cores_for(usual_cores([z], chip), mapping, chip)
    granule, band = _flat_band(z.shape, cores)
    fits = (chip.ub_bytes - chip.reserved_bytes) // (size + 4 * fills.RANGE_TENSORS * is_range)
    by_scalar = is_range and z.dtype is asc.int64 and not Casts.of(chip).has_int64
    most = _CONVERTED_BY_SCALAR if by_scalar else _FILLED_BYTES // size
    tile = _checked(mapping.tile_elems or even_tile(band, min(fits, most)), [z.dtype], chip)
    walk = Walk((), Axis(total, (1,)), (), tile, granule)
    declare(walk.fewest_tiles * (fills.RANGE_CALLS if is_range else 1))
    room, ops = align_up(tile, BLOCK_BYTES), scalar_work(1 + is_range, mapping, chip)
    tiling = fills.Tiling(problem.numbers, walk, room, ops, Casts.of(chip), Transfers(chip.padded_copy))
    kernel = fills.range_kernel if is_range else fills.fill_kernel
    chosen = Mapping(cores, tile, 1, mapping.l2_bypass, mapping.is_dynamic)
    return launch_of(kernel, [tiling, _output(z)], chosen, elems_per_core=band)


def _output(z: Operand) -> Placeholder:
    return Placeholder(z.shape, z.dtype, name=z.name, role="output")


def _flat_band(shape: Sequence[int], cores: int) -> tuple[int, int]:
    """What cores get whole numbers of, and the most elements that one gets."""
    total, row = prod(shape), shape[-1] if shape else 1
    granule = row if row % GRANULE == 0 and total // row >= 32 * cores else GRANULE
    return granule, min(total, ceildiv(ceildiv(total, granule), cores) * granule)


def _checked(tile: int, types: list[asc.DataType], chip: Chip) -> int:
    if not chip.padded_copy and tile % max(map(per_block, types)):
        raise ScenarioError(
            f"mapping.tile_elems: {chip.name} has no padded copy, so a tile must be a multiple of 32 bytes"
        )
    return tile


def _check_range(numbers: Sequence[float], dtype: asc.DataType, key: str | None, chip: Chip) -> None:
    low, high = limits_of(dtype)
    for number in numbers:
        if not low <= number <= high:
            raise ScenarioError(
                f"problem.{key}: it takes {number}, which is past the {dtype} that {chip.name} works in"
            )


def _box(inputs: list[Operand], z: Operand) -> Box:
    """The output's axes. An input's stride is 0 on those along which it is broadcast."""

    def strides(shape: Sequence[int]) -> list[int]:
        own = [stride * (size > 1) for size, stride in zip(shape, dense_strides(shape), strict=True)]
        return [0] * (len(z.shape) - len(shape)) + own

    tensors = z, *inputs
    return merged(box_of(z.shape, *(strides(each.shape) for each in tensors))) or (Axis(1, (1,) * len(tensors)),)


def _per_tile(function: Function, work: Work, box: Box) -> int:
    """No more than the instructions of a tile: its flags, its copies, and the function's calls and barriers."""
    return Pipeline.FLAGS_PER_TILE + sum(map(bool, box[-1].strides)) + function.calls * (2 if work.has_steps else 1)
