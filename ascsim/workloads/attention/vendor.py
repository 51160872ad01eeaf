"""How the kernels of FusedInferAttentionScore (ops-transformer) cut a problem into blocks, and deal them."""

from typing import Any

from ascsim.hardware.chip import Chip
from ascsim.workloads.attention.config import TILE
from ascsim.workloads.attention.problem import Problem

_WIDEST_PACKED_HEAD = 256  # IsUsingFAI
_WIDEST_PLAIN_HEAD = 512  # only MLA's keys are wider
_SHORT_QUERY, _WIDEST_SHORT_HEAD = 64, 256  # AdjustSinnerAndSouter


def usual_blocks(problem: Problem, chip: Chip) -> dict[str, Any]:
    """Some keys of the default mapping."""
    packed = {"scheduler": "round_robin", "block_q": TILE, "block_kv": TILE, "overlap_tasks": False, "key_multiple": 1}
    general = packed | {"scheduler": _scheduler(problem, chip), "overlap_tasks": True}
    if chip.vendor_tilings == "950":
        block_q, block_kv = (TILE // 2, TILE) if has_mla_blocks(problem, chip) else _blocks_of_950(problem)
        return general | {"block_q": block_q, "block_kv": block_kv, "key_multiple": block_kv}
    return packed if not chip.split_cores or _is_packed(problem) else general | {"key_multiple": 4 * TILE}


def has_mla_blocks(problem: Problem, chip: Chip) -> bool:
    """The 950 has a kernel for MLA, whose blocks are fixed."""
    return chip.vendor_tilings == "950" and problem.head_dim > _WIDEST_PLAIN_HEAD


def _is_packed(problem: Problem) -> bool:
    """Whether A2 takes CATLASS's kernel. That needs the TND layout, in which servers send causal and paged batches."""
    is_served = problem.causal or problem.page_size is not None
    return is_served and problem.head_dim == problem.value_dim <= _WIDEST_PACKED_HEAD


def _scheduler(problem: Problem, chip: Chip) -> str:
    """Cores share a head if each having its own would take half of L2, as in CheckS1OutSplit."""
    heads = min(len(problem.kv_lens) * problem.kv_heads, chip.cube_cores)
    head_bytes = 2 * max(problem.kv_lens) * (problem.head_dim + problem.value_dim)
    return "snake" if 2 * heads * head_bytes >= chip.l2_bytes else "contiguous"


def _blocks_of_950(problem: Problem) -> tuple[int, int]:
    queries = max(problem.q_lens)
    widest = TILE if queries == 1 else _WIDEST_SHORT_HEAD
    if queries <= _SHORT_QUERY and max(problem.kv_lens) > TILE and problem.value_dim <= widest:
        return TILE // 2, 2 * TILE
    return TILE, TILE
