"""Gating's default mapping."""

from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.workloads.buffers import MAX_ROWS
from ascsim.workloads.casting import check_type
from ascsim.workloads.kit import Chip, Launch, Placeholder, ScenarioError, declare

from .gating import Tiling, gating_kernel
from .moves import Mover
from .problem import Gating, GatingMapping
from .records import Records

_LINE_TOKENS = 32  # the results of this many tokens fill whole 64-byte lines
_PER_TILE = 12  # instructions, at the least
_LIBRARY_BYTES = 64 << 10  # left to SoftMax and TopK
_MAX_TILED_EXPERTS = 2016  # a row's pitch must fit a repeat stride


def prepare(problem: Gating, mapping: GatingMapping, chip: Chip) -> Launch:
    check_type(problem.dtype, chip)
    if problem.drops_groups and not chip.padded_copy:
        raise ScenarioError(f"problem.groups: groups of experts are not modelled on {chip.name}")
    obstacle = _obstacle_to_tiles(problem, chip)
    kernel = mapping.kernel or ("by_tile" if chip.vendor_tilings == "950" and not obstacle else "by_row")
    if kernel == "by_tile" and obstacle:
        raise ScenarioError(f"mapping.kernel: by_tile {obstacle}. Use by_row.")
    if kernel == "by_row" and mapping.rows_per_tile not in (None, 1):
        raise ScenarioError('mapping.rows_per_tile: by_row takes one token at a time. Set kernel = "by_tile".')
    granule = 1 if chip.padded_copy else _LINE_TOKENS
    granules = max(1, ceildiv(problem.tokens, granule))
    cores = mapping.cores or ceildiv(granules, ceildiv(granules, chip.vector_cores))
    band = ceildiv(granules, cores) * granule
    buffers = mapping.buffers or 1 + (kernel == "by_tile" or problem.drops_groups)
    rows = mapping.rows_per_tile or (_tile_rows(problem, band, buffers, chip) if kernel == "by_tile" else 1)
    tensors = _tensors(problem, 0 if chip.padded_copy else 32)
    declare(_PER_TILE * (problem.tokens // rows), tensors)
    tiling = Tiling(kernel == "by_tile", granule, rows, buffers, Mover(chip.padded_copy), Records.on(chip))
    return Launch(
        gating_kernel,
        cores,
        [problem, tiling, *tensors],
        mapping=GatingMapping(cores=cores, kernel=kernel, rows_per_tile=rows, buffers=buffers),
        tiling={"block_dim": cores, "rows_per_core": min(band, problem.tokens)},
        cores=cores,
        kernel_type=asc.KernelType.AIV_ONLY,
    )


def _obstacle_to_tiles(problem: Gating, chip: Chip) -> str:
    if not chip.padded_copy:
        return f"needs a padded copy, and {chip.name} has none"
    if problem.scores != "softmax" or problem.bias or problem.drops_groups or problem.sums_to_one:
        return "has plain softmax scores only, with no bias, groups or renormalise"
    return f"takes at most {_MAX_TILED_EXPERTS:,} experts" * (problem.experts > _MAX_TILED_EXPERTS)


def _tile_rows(problem: Gating, band: int, buffers: int, chip: Chip) -> int:
    words = (buffers + 1) * align_up(problem.experts, 32) + (2 * buffers + 1) * align_up(problem.top_k, 8) + 16
    most = max(1, min(MAX_ROWS, (chip.ub_bytes - _LIBRARY_BYTES) // (4 * words)))
    return ceildiv(band, ceildiv(band, most))


def _tensors(problem: Gating, spare: int) -> list[Placeholder]:
    inputs = {"logits": (problem.tokens, problem.experts)} | ({"bias": (problem.experts,)} if problem.bias else {})
    return [
        *(
            Placeholder(shape, problem.dtype, name=name, role="input", spare_bytes=spare)
            for name, shape in inputs.items()
        ),
        Placeholder((problem.tokens, problem.top_k), problem.dtype, name="weights", role="output"),
        Placeholder((problem.tokens, problem.top_k), "int32", name="expert_idx", role="output"),
    ]


def space(problem: Gating, chip: Chip) -> dict[str, list[Any]]:
    cores = sorted({max(1, min(problem.tokens, chip.vector_cores // part)) for part in (48, 8, 4, 2, 1)})
    kernels = ["by_row"] if _obstacle_to_tiles(problem, chip) else ["by_row", "by_tile"]
    return {"cores": cores, "kernel": kernels, "buffers": [1, 2]}
