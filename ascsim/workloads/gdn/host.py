"""From a scenario to a launch: fit the tiles to UB, and deal out each stage's tasks."""

from collections.abc import Sequence
from typing import Any

from ascsim import lang as asc
from ascsim.scheduling.heads import POLICIES
from ascsim.workloads.cube_moves import MAX_PITCH
from ascsim.workloads.kit import Chip, Launch, Placeholder, ScenarioError, as_dtype, declare, family_of

from .config import Config, padded
from .kernel import STAGES, Work, gdn_kernel
from .problem import Mapping, Problem
from .tasks import Deal, deal_chunks, deal_sequences, strides
from .tensors import placeholders, slot_elements

_BY_SEQUENCE = "kkt", "state"  # the stages that give a block all the chunks of a head
_KEYS = {  # of the mapping, that have an effect on each stage
    **dict.fromkeys(["kkt", "state", "all"], ("scheduler", "expand", "tile_rows")),
    "solve_tril": (),
    "wy": ("tile_rows",),
    "output": ("expand", "tile_rows"),
}
_FLOORS = {"gates": 0, "kkt": 40, "solve_tril": 80, "wy": 60, "state": 80, "output": 80}  # instructions in a task


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    _check(problem, mapping, chip)
    stages, cores = _stages(problem), mapping.cores or _most_blocks(chip)
    expand = mapping.expand or ("row_by_row" if chip.split_cores and not chip.register_vector else "broadcast")
    config = _fitted(problem, mapping.tile_rows, expand == "row_by_row", chip)
    counts = problem.chunk_counts
    tasks = sum(counts) * problem.nv
    blocks = min(cores, sum(map(bool, counts)) * problem.nv if problem.stage in _BY_SEQUENCE else tasks)
    tensors = placeholders(problem, blocks)
    if problem.stage == "all" and not chip.split_cores:
        tensors["counts"] = Placeholder((blocks, 8), "int32", name="counts", role="workspace")
    declare(tasks * sum(_FLOORS[stage] for stage in stages), tensors.values())

    scheduler = mapping.scheduler or "round_robin"
    schedule = POLICIES[scheduler](counts, problem.nv, blocks) if "scheduler" in _KEYS[problem.stage] else []
    chosen: dict[str, Any] = {"scheduler": scheduler, "expand": expand, "tile_rows": config.tile_rows}
    work = Work(_deals(problem, schedule, blocks), list(tensors), strides(problem))
    return Launch(
        gdn_kernel,
        blocks,
        [config, work, *tensors.values()],
        mapping=Mapping(**{key: chosen[key] for key in _KEYS[problem.stage]}, cores=cores),
        tiling={"block_dim": blocks, "chunks": sum(counts), "tasks": tasks},
        schedule=schedule,
        cores=cores,
        kernel_type=asc.KernelType.AIC_ONLY if problem.stage == "solve_tril" else asc.KernelType.MIX_AIC_1_2,
        auto_sync=True,
    )


def _most_blocks(chip: Chip) -> int:
    """All must run at once, or the barrier between stages would hang."""
    return max(1, min(chip.cube_cores, chip.vector_cores // (2 if chip.split_cores else 1)))


def _stages(problem: Problem) -> list[str]:
    return list(STAGES) if problem.stage == "all" else [problem.stage]


def _deals(problem: Problem, schedule: Sequence[Sequence[tuple[int, int]]], blocks: int) -> dict[str, Deal]:
    by_sequence = deal_sequences(problem, schedule)
    by_chunk = [] if problem.stage in _BY_SEQUENCE else deal_chunks(problem, problem.nv, blocks)
    deals = {stage: by_sequence if stage in _BY_SEQUENCE else by_chunk for stage in _stages(problem)}
    return deals | {"gates": deal_chunks(problem, 1, blocks)} if "gates" in deals else deals


def _check(problem: Problem, mapping: Mapping, chip: Chip) -> None:
    if problem.dtype not in chip.cube_k_per_cycle:
        raise ScenarioError(f"problem.dtype: the cube of {chip.name} has no {problem.dtype}. Use fp16.")
    for key, size in (("dk", problem.dk), ("dv", problem.dv)):
        if size % 16 and not (chip.padded_copy and chip.split_cores):
            raise ScenarioError(
                f"problem.{key}: {chip.name} stores only whole blocks of 16 elements, so pad {size} to {padded(size)}"
            )
    if (pitch := problem.nv * max(problem.dk, problem.dv, problem.chunk)) > MAX_PITCH and not chip.split_cores:
        raise ScenarioError(
            f"problem.nv: with {problem.nv:,} heads, a head's rows lie {pitch:,} elements apart, and on {chip.name} "
            f"the most is {MAX_PITCH:,}. Split the heads over several launches."
        )
    if (mapping.cores or 0) > _most_blocks(chip):
        raise ScenarioError(
            f"mapping.cores: {chip.name} has cores for {_most_blocks(chip)} blocks at once, not {mapping.cores}"
        )
    if (mapping.tile_rows or 0) % 8:
        raise ScenarioError(f"mapping.tile_rows: must be a multiple of 8, not {mapping.tile_rows}")


def _fitted(problem: Problem, tile_rows: int | None, expands_by_row: bool, chip: Chip) -> Config:
    """With the tallest tiles that fit UB, unless their rows are given."""
    config = Config(
        nk=problem.nk,
        nv=problem.nv,
        dk=problem.dk,
        dv=problem.dv,
        chunk=problem.chunk,
        dtype=as_dtype(problem.dtype),
        scale=problem.scale,
        slot_elements=slot_elements(problem),
        tile_rows=8,
        expands_by_row=expands_by_row,
        split_cores=chip.split_cores,
        padded_copy=chip.padded_copy,
        l0a_by_column=family_of(chip) == "950",
        nz_stride_in_elements=family_of(chip) == "950",
    )
    for memory, need, room in (("UB", config.ub_bytes, chip.ub_bytes), ("L1", config.l1_bytes, chip.l1_bytes)):
        if need > room:
            raise ScenarioError(
                f"problem.{'dk' if problem.dk > problem.dv else 'dv'}: a head of dk {problem.dk:,} and dv "
                f"{problem.dv:,} needs {need:,} bytes of {memory}, and {chip.name} has {room:,}. The kernel keeps "
                "a head's whole state on the chip."
            )
    if tile_rows:
        return config._replace(tile_rows=tile_rows)
    heights = (config._replace(tile_rows=rows) for rows in (128, 64, 32, 16, 8))
    tallest = max(problem.chunk, problem.dv, 8 * config.vector_cores) // config.vector_cores
    return next(each for each in heights if each.ub_bytes <= chip.ub_bytes and each.tile_rows <= tallest)


def space(problem: Problem, chip: Chip) -> dict[str, list[Any]]:
    tallest = _fitted(problem, None, False, chip).tile_rows
    values: dict[str, list[Any]] = {
        "scheduler": list(POLICIES),
        "expand": ["row_by_row", "broadcast"],
        "tile_rows": sorted({max(8, tallest // 2), tallest}),
        "cores": sorted({_most_blocks(chip), max(1, _most_blocks(chip) * 2 // 3)}),
    }
    return {key: values[key] for key in (*_KEYS[problem.stage], "cores")}
