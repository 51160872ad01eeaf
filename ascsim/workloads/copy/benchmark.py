"""The vendor's bandwidth benchmark: loads only, all into one buffer, with no flags."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv, chunks, share
from ascsim.workloads.kit import Chip, Launch, Placeholder, ScenarioError, as_dtype, declare
from ascsim.workloads.streaming.pipeline import input_tensor

from .problem import Mapping, Problem

_REPEATS = 4


class Tiling(NamedTuple):
    rows: int
    columns: int
    tile: tuple[int, int]
    pattern: str
    to_l1: bool
    l2_bypass: bool
    padded_copy: bool


def _areas(tiling: Tiling, core: int, cores: int) -> Iterator[tuple[int, int, int, int]]:
    """(first row, rows, first column, columns) of each area that a core walks, in turn."""
    own, whole = share(tiling.rows, cores, core), (0, tiling.columns)
    if tiling.pattern == "repeat_quarters":
        for quarter in range(4):
            yield from [(*own, *share(tiling.columns, 4, quarter))] * _REPEATS
    elif tiling.pattern.startswith("all_read_all"):
        first = core if tiling.pattern.endswith("staggered") else 0
        yield from ((*share(tiling.rows, cores, (first + band) % cores), *whole) for band in range(cores))
    else:
        yield from [(*own, *whole)] * (_REPEATS if tiling.pattern == "repeat_whole" else 1)


def copy_kernel(tiling: Tiling, x: asc.GlobalAddress) -> None:
    matrix, size, (height, width) = input_tensor(x, tiling.l2_bypass), x.dtype.sizeof(), tiling.tile
    slot_rows = align_up(height, 16) if tiling.to_l1 else height
    tile = asc.LocalTensor(
        x.dtype, asc.TPosition.A1 if tiling.to_l1 else asc.TPosition.VECIN, 0, slot_rows * align_up(width, 32 // size)
    )

    @asc.replayable
    def sweep(src: asc.GlobalTensor, rows: int, columns: int) -> None:
        for column, count in chunks(columns, width):
            gap = (tiling.columns - count) * size
            if tiling.to_l1:
                asc.data_copy(tile, src[column], asc.Nd2NzParams(1, rows, count, 0, tiling.columns, slot_rows, 1, 0))
            elif tiling.padded_copy:
                asc.data_copy_pad(
                    tile, src[column], asc.DataCopyExtParams(rows, count * size, gap), asc.DataCopyPadParams()
                )
            else:
                asc.data_copy(tile, src[column], asc.DataCopyParams(rows, count * size // 32, gap // 32))

    for top, rows, left, columns in _areas(tiling, asc.get_block_idx(), asc.get_block_num()):
        for row, count in chunks(rows, height):
            sweep(matrix[(top + row) * tiling.columns + left], count, columns)


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    dtype, (rows, columns), to_l1 = as_dtype(problem.dtype), problem.shape, problem.destination == "l1"
    if to_l1 and not chip.loads_nd_as_nz:
        raise ScenarioError(f"problem.destination: the loads of {chip.name} cannot turn rows into fractals, so use ub")
    if dtype.name not in chip.cast_types:
        raise ScenarioError(f"problem.dtype: {chip.name} has no {dtype}")
    cores = mapping.cores or min(rows, chip.cube_cores if to_l1 else chip.vector_cores)
    tile = mapping.tile or (min(64, ceildiv(rows, cores)), min(2048 // dtype.sizeof(), columns))
    if not chip.padded_copy and (
        dtype.nbytes(columns) % (128 if mapping.pattern == "repeat_quarters" else 32) or dtype.nbytes(tile[1]) % 32
    ):
        raise ScenarioError(
            f"problem.shape: {chip.name} has no padded copy, so rows and tiles must be multiples of 32 bytes"
        )
    passes = {"once": 1, "repeat_whole": _REPEATS, "repeat_quarters": _REPEATS}.get(mapping.pattern, cores)
    parts = min(4, columns) if mapping.pattern == "repeat_quarters" else 1
    declare(passes * max(min(cores, rows), ceildiv(rows, tile[0])) * max(parts, ceildiv(columns, tile[1])))
    return Launch(
        copy_kernel,
        cores,
        [
            Tiling(rows, columns, tile, mapping.pattern, to_l1, mapping.l2_bypass, chip.padded_copy),
            Placeholder(problem.shape, dtype, name="x", role="input"),
        ],
        mapping=Mapping(cores, tile, mapping.pattern, mapping.l2_bypass),
        tiling={"block_dim": cores, "tile": tile},
        cores=cores,
        kernel_type=asc.KernelType.AIC_ONLY if to_l1 else asc.KernelType.AIV_ONLY,
        auto_sync=False,
        skip_checks=["races"],  # its loads overwrite each other on purpose, and nothing reads them
    )


def space() -> dict[str, list[Any]]:
    return {
        "tile": [(rows, columns) for rows in (16, 64, 128) for columns in (256, 512, 1024)],
        "l2_bypass": [False, True],
    }
