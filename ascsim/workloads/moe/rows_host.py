"""The default mappings of the permute and its inverse, which follow the vendor's hosts."""

from typing import Any, Literal

from attrs import evolve

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.workloads.buffers import MAX_REPEATS
from ascsim.workloads.casting import check_type
from ascsim.workloads.kit import Chip, Launch, Placeholder, ScenarioError, as_dtype, declare
from ascsim.workloads.quantising import INT8_TOLERANCE

from . import permute, unpermute
from .gather import RowTiles
from .moves import Mover
from .problem import Permute, PermuteMapping, Routed, RowsMapping, Unpermute
from .records import Records
from .routing import ARRIVALS, draw
from .sort import Sort, run_length

_INDEX_BYTES = 16 << 10  # of UB, kept for indices and weights
_PER_ROW = 6  # instructions for each tile of a row, at the least
_TO_QUANTISE = 9  # bytes for each column: two of fp32, and the result
_TILE_GRANULE = 512  # elements


def prepare_permute(problem: Permute, mapping: PermuteMapping, chip: Chip) -> Launch:
    _check(problem, chip)
    cores, buffers = mapping.cores or (chip.vector_cores if problem.tokens else 1), mapping.buffers or 2
    if cores > chip.vector_cores:
        raise ScenarioError(
            f"mapping.cores: the cores wait for each other, so at most the {chip.vector_cores} of {chip.name} can run"
        )
    if problem.quantises and not chip.padded_copy:
        raise ScenarioError(f"problem.out_dtype: quantising in the permute is not modelled on {chip.name}")
    per_column = buffers * as_dtype(problem.dtype).sizeof() + _TO_QUANTISE * problem.quantises
    tile_cols = _tile_cols(problem, mapping, _widest(per_column, chip))
    mover, records = Mover(chip.padded_copy), Records.on(chip)
    run = _sort_tile(problem, mapping, records, chip)
    tensors = _permute_tensors(problem, records.words * (problem.slots > run), chip)
    declare(_PER_ROW * problem.rows * ceildiv(problem.cols, tile_cols) + problem.slots // run * _PER_ROW, tensors)
    tiling = permute.Tiling(Sort(problem.slots, run, mover, records), mover, RowTiles(problem.cols, tile_cols, buffers))
    return Launch(
        permute.permute_kernel,
        cores,
        [problem, tiling, draw(problem), [tensor.name for tensor in tensors], *tensors],
        mapping=PermuteMapping(cores=cores, cols_per_tile=tile_cols, buffers=buffers, sort_tile=run),
        tiling={"block_dim": cores, "rows": problem.rows, "sorted_runs": ceildiv(problem.slots, run)},
        cores=cores,
        kernel_type=asc.KernelType.MIX_AIV_1_0 if chip.split_cores else asc.KernelType.AIV_ONLY,
    )


def prepare_unpermute(problem: Unpermute, mapping: RowsMapping, chip: Chip) -> Launch:
    _check(problem, chip)
    cores, size = mapping.cores or max(1, min(chip.vector_cores, problem.tokens)), as_dtype(problem.dtype).sizeof()

    def widest(buffers: int) -> int:
        return _widest((buffers + 1) * size + (4 if size == 4 else 8), chip)

    tile_cols = _tile_cols(problem, mapping, widest(mapping.buffers or 2))
    buffers = mapping.buffers or max((count for count in (3, 4) if tile_cols <= widest(count)), default=2)
    tensors = [
        _tensor("expanded", (problem.rows, problem.cols), problem.dtype, "input", chip),
        _tensor("row_idx", (problem.tokens, problem.top_k), "int32", "input", chip),
        _tensor("weights", (problem.tokens, problem.top_k), problem.dtype, "input", chip),
        _tensor("y", (problem.tokens, problem.cols), problem.dtype, "output", chip),
    ]
    declare(_PER_ROW * (problem.rows + problem.tokens) * ceildiv(problem.cols, tile_cols) + problem.slots, tensors)
    tile_tokens = ceildiv(permute.INDEX_TILE, problem.top_k)
    tiling = unpermute.Tiling(Mover(chip.padded_copy), tile_tokens, tile_cols, buffers)
    return Launch(
        unpermute.unpermute_kernel,
        cores,
        [problem, tiling, draw(problem), *tensors],
        mapping=RowsMapping(cores=cores, cols_per_tile=tile_cols, buffers=buffers),
        tiling={"block_dim": cores, "rows": problem.rows},
        cores=cores,
        kernel_type=asc.KernelType.AIV_ONLY,
    )


def _check(problem: Routed, chip: Chip) -> None:
    check_type(problem.dtype, chip)
    if (row_bytes := as_dtype(problem.dtype).nbytes(problem.cols)) % 32 and not chip.padded_copy:
        raise ScenarioError(
            f"problem.cols: {chip.name} has no padded copy, so a row must be a multiple of 32 bytes, not {row_bytes:,}"
        )


def _widest(bytes_per_column: int, chip: Chip) -> int:
    return max(_TILE_GRANULE, align_down((chip.ub_bytes - _INDEX_BYTES) // bytes_per_column, _TILE_GRANULE))


def _tile_cols(problem: Routed, mapping: RowsMapping, widest: int) -> int:
    wanted = mapping.cols_per_tile
    if wanted and wanted < problem.cols and wanted % 32:
        raise ScenarioError(f"mapping.cols_per_tile: must be the whole width, or a multiple of 32, not {wanted}")
    return min(problem.cols, wanted or align_up(ceildiv(problem.cols, ceildiv(problem.cols, widest)), 32))


def _sort_tile(problem: Permute, mapping: PermuteMapping, records: Records, chip: Chip) -> int:
    """The original allows four records' room for each slot."""
    most = align_down(MAX_REPEATS * records.per_repeat, 32)
    if mapping.sort_tile is None:
        fitting = align_down((chip.ub_bytes - 32 * chip.vector_cores) // (16 * records.words), 32)
        return run_length(problem.slots, max(32, min(most, fitting)))
    if mapping.sort_tile % 32 or mapping.sort_tile > most:
        raise ScenarioError(f"mapping.sort_tile: must be a multiple of 32, up to {most:,}, not {mapping.sort_tile}")
    return mapping.sort_tile


def _tensor(
    name: str, shape: Any, dtype: str, role: Literal["input", "output", "workspace"], chip: Chip
) -> Placeholder:
    spare = 32 * (role == "input" and not chip.padded_copy)
    return Placeholder(shape, dtype, name=name, role=role, spare_bytes=spare)


def _permute_tensors(problem: Permute, record_words: int, chip: Chip) -> list[Placeholder]:
    expanded = _tensor("expanded", (problem.rows, problem.cols), problem.out_dtype or problem.dtype, "output", chip)
    tensors = [
        _tensor("x", (problem.tokens, problem.cols), problem.dtype, "input", chip),
        _tensor("expert_idx", (problem.tokens, problem.top_k), "int32", "input", chip),
        evolve(expanded, tolerance=INT8_TOLERANCE * problem.quantises),
        _tensor("row_idx", (problem.tokens, problem.top_k), "int32", "output", chip),
        _tensor("counts", problem.local_experts, "int64", "output", chip),
        _tensor("records", 2 * record_words * problem.slots, "fp32", "workspace", chip),
        _tensor("sorted_experts", problem.slots + 8, "int32", "workspace", chip),
        _tensor("sorted_slots", problem.slots + 8, "int32", "workspace", chip),
        _tensor("tally", align_up(problem.local_experts, 16) + 8, "int32", "workspace", chip),
    ]
    if not chip.padded_copy:
        tensors.append(Placeholder(ARRIVALS, "int32", name="arrivals", role="inout"))
    if problem.dtype == "int8":
        tensors.append(_tensor("scale", problem.tokens, "fp32", "input", chip))
    if expanded.dtype is asc.int8:
        tensors.append(_tensor("expanded_scale", problem.rows, "fp32", "output", chip))
    return tensors


def unpermute_space(problem: Routed, chip: Chip) -> dict[str, list[Any]]:
    cores = sorted({max(1, chip.vector_cores // part) for part in (48, 8, 4, 2, 1)})
    widths = [width for width in (1024, 2048, 4096) if width < problem.cols]
    return {"cores": cores, "cols_per_tile": [None, *widths], "buffers": [1, 2, 3, 4]}


def permute_space(problem: Permute, chip: Chip) -> dict[str, list[Any]]:
    tiles = [tile for tile in (256, 1024, 2048) if tile < problem.slots]
    return unpermute_space(problem, chip) | {"sort_tile": [None, *tiles]}
