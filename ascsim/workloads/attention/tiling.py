"""The default mapping, and how the on-chip memories are shared out."""

from collections.abc import Collection
from typing import Any

from attrs import asdict, fields_dict

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.scheduling.tasks import POLICIES
from ascsim.workloads.buffers import LIBRARY_BYTES
from ascsim.workloads.kit import Chip, Platform, ScenarioError, as_dtype, family_of
from ascsim.workloads.rows.arithmetic import LANES

from .buffers import l1_sizes, ub_sizes
from .config import LOADER_BYTES, TILE, UB_SLOTS, Config
from .problem import MAX_SPLITS, Mapping, Problem
from .tasks import stacking, task_count
from .vendor import Blocks, usual_blocks, usual_order

_SHORTEST_PART = 512  # keys, as in SplitBNS of IncreFlashAttention
_MOST_KV_SLOTS = 4
_SHAPE_BLOCKS = "block_q", "block_kv", "exchange"  # the vendor's blocks go together, or not at all
_NEED_TWO_KINDS = {"ring_slots": 1, "exchange": "direct", "overlap_tasks": False}  # and what they come to on one core


def resolve(problem: Problem, mapping: Mapping, chip: Chip) -> tuple[dict[str, Any], Config]:
    """Every key that has an effect here, filled in, and what they come to."""
    wanted = {key: value for key, value in asdict(mapping, recurse=False).items() if value is not None}
    if wanted.get("block_kv", 0) % LANES:
        raise ScenarioError(f"mapping.block_kv: must be a multiple of {LANES}, not {wanted['block_kv']}")
    blocks = usual_blocks(problem, chip) if wanted.keys().isdisjoint(_SHAPE_BLOCKS) else Blocks()
    usual = {"cores": blocks_at_once(chip), "ring_slots": 3, "exchange": "direct"}
    usual |= blocks._asdict() | usual_order(problem, chip)
    choices = (_for_split_cores if chip.split_cores else _for_one_core)(problem, usual | wanted, wanted, chip)
    config = _config(problem, choices, chip)
    if config.is_direct and not _fits(config, chip):
        key, other = ("exchange", ', or use "gm"') if chip.split_cores else ("block_q", "")
        raise ScenarioError(
            f"mapping.{key}: {choices[key]!r} needs {_ub_bytes(config):,} bytes of UB and {_l1_bytes(config):,} of L1 "
            f"here, which {chip.name} has no room for. Lower block_q or block_kv{other}."
        )
    idle = () if chip.split_cores else _NEED_TWO_KINDS
    return {key: choices[key] for key in fields_dict(Mapping) if key not in idle}, _within_memories(config, chip)


def _for_split_cores(problem: Problem, choices: dict[str, Any], wanted: Collection[str], chip: Chip) -> dict[str, Any]:
    has_paths = family_of(chip) == "950"
    if "exchange" not in wanted and not (has_paths and _fits(_config(problem, choices, chip), chip)):
        choices["exchange"] = "gm"
    if choices["exchange"] == "direct" and not has_paths:
        raise ScenarioError(f'mapping.exchange: only a 950 has paths between its cores, so {chip.name} needs "gm"')
    if choices["exchange"] == "gm" and "block_kv" not in wanted:
        choices["block_kv"] = choices["block_kv_in_gm"]
    return {"kv_splits": _default_splits(problem, choices)} | choices


def _for_one_core(problem: Problem, choices: dict[str, Any], wanted: Collection[str], chip: Chip) -> dict[str, Any]:
    """The tallest tasks that fit UB."""
    if problem.dtype not in chip.cube_k_per_cycle:
        raise ScenarioError(f"problem.dtype: {chip.name} has no {problem.dtype}. Use fp16.")
    for key, size in (("head_dim", problem.head_dim), ("v_head_dim", problem.value_dim)):
        if size % 16:
            raise ScenarioError(
                f"problem.{key}: {chip.name} copies whole blocks, so it must be a multiple of 16, not {size}"
            )
    if choices.setdefault("kv_splits", 1) > 1:
        raise ScenarioError(f"mapping.kv_splits: must be 1 on {chip.name}, which has no flags between its cores")
    choices |= _NEED_TWO_KINDS
    while "block_q" not in wanted and choices["block_q"] > 1 and not _fits(_config(problem, choices, chip), chip):
        choices["block_q"] //= 2
    return choices


def blocks_at_once(chip: Chip) -> int:
    return min(chip.cube_cores, max(1, chip.vector_cores // 2)) if chip.split_cores else chip.cube_cores


def longest_keys(problem: Problem) -> int:
    return max(keys for queries, keys in zip(problem.q_lens, problem.kv_lens, strict=True) if queries)


def part_keys(problem: Problem, splits: int) -> int:
    """The most that one task has. The longest sequence is cut in so many parts, and shorter ones in fewer."""
    return align_up(ceildiv(longest_keys(problem), splits), TILE)


def _default_splits(problem: Problem, choices: dict[str, Any]) -> int:
    """As many as give idle cores work, while no part is short."""
    tasks = sum(task_count(problem, queries, choices["block_q"]) for queries in problem.q_lens)
    return int(max(1, min(choices["cores"] // tasks, longest_keys(problem) // _SHORTEST_PART, MAX_SPLITS)))


def _config(problem: Problem, choices: dict[str, Any], chip: Chip) -> Config:
    stacks = (stacking(queries, problem.group, choices["block_q"]) for queries in set(problem.q_lens) if queries)
    return Config(
        dtype=as_dtype(problem.dtype),
        heads=problem.heads,
        kv_heads=problem.kv_heads,
        head_dim=problem.head_dim,
        value_dim=problem.value_dim,
        causal=problem.causal,
        shared_kv=problem.shared_kv,
        page_size=problem.page_size or 0,
        table_width=ceildiv(max(problem.kv_lens), problem.page_size) if problem.page_size else 0,
        nz_rows=0 if chip.split_cores else problem.page_size or sum(problem.kv_lens),
        rows=max(tokens * heads for tokens, heads in stacks),
        block_kv=choices["block_kv"],
        key_multiple=choices["key_multiple"],
        ring_slots=choices["ring_slots"],
        is_direct=choices["exchange"] == "direct",
        overlap_tasks=choices["overlap_tasks"],
        split_cores=chip.split_cores,
        register_vector=chip.register_vector,
    )


def _ub_bytes(config: Config) -> int:
    scores, _, products = config.slot_sizes
    rings = UB_SLOTS * asc.float32.nbytes(scores + products) * config.is_direct
    if not config.split_cores:  # there brcb takes the top of UB as scratch
        rings = LOADER_BYTES + asc.float32.nbytes(max(scores, products)) + LIBRARY_BYTES
    return rings + sum(part.nbytes for part in ub_sizes(config))


def _l1_bytes(config: Config) -> int:
    ring = config.dtype.nbytes(config.ring_slots * config.slot_sizes[1]) * config.is_direct
    return ring + sum(part.nbytes for part in l1_sizes(config))


def _fits(config: Config, chip: Chip) -> bool:
    return _ub_bytes(config) <= Platform.of(chip).ub_bytes and _l1_bytes(config) <= chip.l1_bytes


def _within_memories(config: Config, chip: Chip) -> Config:
    """Spare L1 goes to more tiles of keys and values. Sums that UB has no room for go to GM."""
    spare = (chip.l1_bytes - _l1_bytes(config)) // config.dtype.nbytes(config.kv_slot_size)
    return config._replace(
        kv_slots=min(config.kv_slots + max(spare, 0), _MOST_KV_SLOTS),
        spills=_ub_bytes(config) > Platform.of(chip).ub_bytes,
    )


def space(problem: Problem, chip: Chip) -> dict[Any, list[Any]]:
    """The exchange follows from the blocks, being direct wherever that fits. On a 310P, block_q follows from UB."""
    if not chip.split_cores:
        return {"scheduler": list(POLICIES), "block_kv": [64, 128, 256, 512]}
    return {
        "scheduler": list(POLICIES),
        "block_q": [64, 128],
        "block_kv": [128, 256, 512],
        "ring_slots": [2, 3],
        "kv_splits": [splits for splits in (1, 2, 4, 8, 16) if (splits - 1) * TILE < longest_keys(problem)],
        "overlap_tasks": [False, True],
    }
