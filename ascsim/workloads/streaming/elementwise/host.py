"""Chooses the types to compute in, the cores and the tiles."""

from collections.abc import Sequence
from math import prod

from attrs import evolve

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.base.errors import ScenarioError
from ascsim.hardware.chip import Chip, family_of
from ascsim.workloads.contract import Launch, Placeholder
from ascsim.workloads.needs import declare
from ascsim.workloads.streaming.elementwise import fills
from ascsim.workloads.streaming.elementwise.casts import Casts, held_as
from ascsim.workloads.streaming.elementwise.functions import Function, Kind
from ascsim.workloads.streaming.elementwise.kernel import Tiling, Work, elementwise_kernel
from ascsim.workloads.streaming.elementwise.lanes import COMPARED_LANES
from ascsim.workloads.streaming.elementwise.problem import Operand, Problem, limits_of
from ascsim.workloads.streaming.pipeline import Pipeline, TileMapping, cores_for, launch_of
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

_SELECT_BYTES = 8 << 10  # that Select takes at the top of UB
_BRCB_BYTES = 4  # of scratch for each lane: Broadcast needs a block for each row, and a row has at least 8 lanes
_FILLED_BYTES = 32 << 10  # a longer tile only delays the first store


def prepare(problem: Problem, mapping: TileMapping, chip: Chip) -> Launch:
    for key in ("dtype", "y_dtype", "out_dtype"):
        name = getattr(problem, key)
        if name not in (None, "bool", "int64", *chip.cast_types):
            raise ScenarioError(f"problem.{key}: {chip.name} has no {name}. Use fp16 or fp32.")
    if problem.function is None:
        return _generate(problem, mapping, chip)
    work_type = _work_type(problem.function, problem.inputs, problem.output, chip)
    if not work_type.is_float:
        _check_range(problem.numbers, work_type, problem.function.numbers, chip)
    return launch(problem.function, problem.numbers, problem.inputs, problem.output, mapping, chip)


def launch(
    function: Function, numbers: Sequence[float], inputs: list[Operand], z: Operand, mapping: TileMapping, chip: Chip
) -> Launch:
    box, transfers, buffers = _box(inputs, z), Transfers(chip.padded_copy), mapping.buffers or 2
    work, types = _work(function, inputs, z, box, chip), [each.dtype for each in (z, *inputs)]
    lanes = max(map(per_block, (*types, *work.types))) if len(box) > 1 else 1
    streamed = sum(prod(each.shape) * each.dtype.sizeof() for each in (z, *inputs))
    cores = cores_for(streamed, mapping, chip)
    lane_bytes = buffers * sum(dtype.sizeof() for dtype in types) + _lane_bytes(work)
    kept_bytes = max(chip.reserved_bytes, _SELECT_BYTES * bool(work.scratch_bytes))
    fits = (chip.ub_bytes - kept_bytes) // lane_bytes
    if lanes == 1:
        granule, band = _flat_band(z.shape, cores)
        tile = _checked(mapping.tile_elems or even_tile(band, fits), types, chip)
        walk = Walk((), box[0], (), tile, granule)
    else:
        band = ceildiv(prod(padded(sizes_of(box), lanes)), cores)
        tile = max(mapping.tile_elems or even_tile(band, fits), 2 * lanes)
        walk = Walk.fitting(box, tile, lanes, transfers.shortest_store(z.dtype))
        if transfers.needs_one_core(z.dtype, walk.smallest_tile):
            cores, band = 1, prod(z.shape)
    declare(_per_tile(function, work, box) * walk.fewest_tiles)
    tiling = Tiling(
        function,
        tuple(number if work.types[0].is_float else int(number) for number in numbers),
        walk,
        lanes,
        align_up(tile, COMPARED_LANES) if work.scratch_bytes else tile,
        buffers,
        mapping.l2_bypass,
        work,
        Casts.of(chip),
        transfers,
        family_of(chip) != "310P",
    )
    tensors = [
        Placeholder(x.shape, x.dtype, name=x.name, role="input", spare_bytes=transfers.spare_bytes) for x in inputs
    ]
    return launch_of(
        elementwise_kernel,
        [tiling, _output(z), *tensors],
        TileMapping(cores, tile, buffers, mapping.l2_bypass),
        elems_per_core=band,
    )


def _generate(problem: Problem, mapping: TileMapping, chip: Chip) -> Launch:
    z, is_range = problem.output, problem.op == "range"
    total, size = prod(z.shape), z.dtype.sizeof()
    if is_range:
        first, step = problem.numbers
        _check_range([first, first + (total - 1) * step], asc.int32 if z.dtype is asc.int64 else z.dtype, "shape", chip)
    cores = cores_for(total * size, mapping, chip)
    granule, band = _flat_band(z.shape, cores)
    fits = (chip.ub_bytes - chip.reserved_bytes) // (size + 4 * fills.RANGE_TENSORS * is_range)
    tile = _checked(mapping.tile_elems or even_tile(band, min(fits, _FILLED_BYTES // size)), [z.dtype], chip)
    walk = Walk((), Axis(total, (1,)), (), tile, granule)
    declare(walk.fewest_tiles * (7 if is_range else 1))
    tiling = fills.Tiling(
        problem.numbers, walk, align_up(tile, BLOCK_BYTES), Casts.of(chip), Transfers(chip.padded_copy)
    )
    kernel = fills.range_kernel if is_range else fills.fill_kernel
    return launch_of(
        kernel, [tiling, _output(z)], evolve(mapping, cores=cores, tile_elems=tile, buffers=1), elems_per_core=band
    )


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


def _work_type(function: Function, inputs: list[Operand], z: Operand, chip: Chip) -> asc.DataType:
    kind, types = function.kind, {x.dtype for x in inputs if x.name != "mask"}
    if kind is Kind.AS_GIVEN:
        return held_as(inputs[0].dtype)
    if kind not in (Kind.COMPARISON, Kind.LOGIC):
        types.add(z.dtype)
    widest = max(types, key=lambda dtype: dtype.bits)
    if widest.bits == 8 and (kind is Kind.COMPARISON or {dtype.name for dtype in types} == {"bool"}):
        wanted = [asc.half]
    elif any(dtype.is_float for dtype in types):
        wanted = [widest] if len(types) == 1 and kind in (Kind.NATIVE, Kind.COMPARISON) else []
    else:
        wanted = (
            [asc.int64, asc.int32][widest is not asc.int64 :]
            if kind is not Kind.COMPARISON or chip.integer_math
            else []
        )
    return next((dtype for dtype in wanted if dtype.name in chip.vector_types), asc.float32)


def _work(function: Function, inputs: list[Operand], z: Operand, box: Box, chip: Chip) -> Work:
    dtype, casts = _work_type(function, inputs, z, chip), Casts.of(chip)
    types = tuple(asc.half if x.name == "mask" else dtype for x in inputs)
    routes_in = [casts.route(x.dtype, own) for x, own in zip(inputs, types, strict=True)]
    route_out = casts.route(asc.half if function.kind is Kind.COMPARISON else dtype, z.dtype)
    between = [route[:-1] for route in (*routes_in, route_out)]
    broadcasts = any(0 in axis.strides for axis in box)
    has_slots = broadcasts or any(routes_in) or (len(inputs) > 1 and bool(route_out))
    # A broadcast of rows takes turns in the last temporary, which the casts before it must leave alone.
    temporaries = max(function.temporaries, min(2, max(map(len, between))) + (len(box) > 1))
    held = [*(types if has_slots or function.temporaries else ()), *(each for route in between for each in route)]
    has_columns = len(box) > 1 and 0 in box[-1].strides
    return Work(
        types,
        max(held, key=lambda each: each.bits, default=dtype),
        len(inputs) * has_slots,
        temporaries,
        max(function.scratch_bytes, _BRCB_BYTES * has_columns),
    )


def _lane_bytes(work: Work) -> int:
    return (work.slots + work.temporaries) * work.dtype.sizeof() + work.scratch_bytes


def _per_tile(function: Function, work: Work, box: Box) -> int:
    """No more than the instructions of a tile: its flags, its copies, and the function's calls and barriers."""
    return Pipeline.FLAGS_PER_TILE + sum(map(bool, box[-1].strides)) + function.calls * (2 if _lane_bytes(work) else 1)
