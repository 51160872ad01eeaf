"""The mapping of reduce_sum, which is ours: enough runs of sums to busy the cores, then as many terms a tile as fit."""

from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.workloads.buffers import MAX_ROWS
from ascsim.workloads.casting import check_type
from ascsim.workloads.kit import Chip, Launch, Placeholder, ScenarioError, as_dtype, declare
from ascsim.workloads.rows.arithmetic import LANES
from ascsim.workloads.rows.transfers import column_tiles

from .kernel import Tiling, reduce_sum
from .problem import Mapping, Problem

_MOST_ROWS, _MOST_COLUMNS, _COLUMN_STEP = 64, 2048, 256  # sums in a run
_OTHER_BYTES = 48 << 10  # of UB, beside the tiles: enough for such a run's sums, partial sums and output slots
_ELEMENTS_WORTH_A_CORE = 4096
_PER_TILE = 6  # instructions, at the least


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    dtype, (outer, terms, inner) = as_dtype(problem.dtype), problem.sizes
    check_type(dtype.name, chip)
    lines, length = (1, outer) if inner == 1 else (outer, inner)
    shortest = 1 if chip.padded_copy else 32 // dtype.sizeof()  # store
    most = _most_cores(problem, chip)
    if mapping.cores and mapping.cores > 1 and length < shortest:
        raise ScenarioError(f"mapping.cores: must be 1, since {chip.name} cannot copy as few as {length} sums")
    cores = mapping.cores or min(most, ceildiv(outer * terms * inner, _ELEMENTS_WORTH_A_CORE))
    room = (chip.ub_bytes - _OTHER_BYTES) // (mapping.buffers * dtype.sizeof() + 4)  # elements in a tile
    if inner == 1:
        run = align_up(max(1, min(ceildiv(outer, cores), _MOST_ROWS, room // align_up(terms, LANES))), shortest)
        tile_terms = min(terms, max(LANES, align_down(room // (run + shortest - 1), LANES)))
    else:
        run = min(align_up(ceildiv(inner, ceildiv(cores, outer)), _COLUMN_STEP), _MOST_COLUMNS, inner)
        tile_terms = min(terms, MAX_ROWS, max(1, room // align_up(run, 16)))

    x = Placeholder(problem.shape, dtype, name="x", role="input", spare_bytes=0 if chip.padded_copy else 32)
    y = Placeholder((outer, inner), dtype, name="y", role="output")
    declare(lines * max(1, length // run) * ceildiv(terms, tile_terms) * _PER_TILE, [x, y])
    runs = column_tiles(length, run, shortest)
    block_dim = min(cores, lines * len(runs))
    return Launch(
        reduce_sum,
        block_dim,
        [Tiling(lines, length, terms, inner == 1, runs, tile_terms, mapping.buffers, chip.padded_copy), x, y],
        mapping=Mapping(cores, mapping.buffers),
        tiling={"block_dim": block_dim, "sums_per_task": run, "terms_per_tile": tile_terms},
        cores=cores,
        kernel_type=asc.KernelType.AIV_ONLY,
    )


def space(problem: Problem, chip: Chip) -> dict[str, list[Any]]:
    return {
        "cores": sorted({max(1, _most_cores(problem, chip) // part) for part in (48, 8, 4, 2, 1)}),
        "buffers": [1, 2],
    }


def _most_cores(problem: Problem, chip: Chip) -> int:
    """Without a padded copy, lines shorter than a block go through the scalar cache, which cores cannot share."""
    outer, _, inner = problem.sizes
    line_bytes = as_dtype(problem.dtype).nbytes(outer if inner == 1 else inner)
    return chip.vector_cores if chip.padded_copy or line_bytes >= 32 else 1
