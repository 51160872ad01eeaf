"""How the kernels of FusedInferAttentionScore (ops-transformer) cut a problem into blocks, and deal them."""

from typing import Any, NamedTuple

from ascsim.workloads.kit import Chip

from .config import TILE
from .problem import Problem

_WIDEST_PACKED_HEAD = 256  # IsUsingFAI
_WIDEST_PLAIN_HEAD = 512  # only MLA's keys are wider
_SHORT_QUERY, _WIDEST_SHORT_HEAD = 64, 256  # AdjustSinnerAndSouter


class Blocks(NamedTuple):
    block_q: int = TILE
    block_kv: int = TILE
    key_multiple: int = 1
    block_kv_in_gm: int = 4 * TILE  # if the rings lie there


def usual_blocks(problem: Problem, chip: Chip) -> Blocks:
    if chip.vendor_tilings != "950":
        return Blocks() if _is_packed(problem, chip) else Blocks(key_multiple=4 * TILE)
    if problem.head_dim > _WIDEST_PLAIN_HEAD:
        return Blocks(block_q=TILE // 2, key_multiple=TILE, block_kv_in_gm=TILE)
    queries = max(problem.q_lens)
    widest = TILE if queries == 1 else _WIDEST_SHORT_HEAD
    if queries <= _SHORT_QUERY and max(problem.kv_lens) > TILE and problem.value_dim <= widest:
        return Blocks(block_q=TILE // 2, block_kv=2 * TILE, key_multiple=2 * TILE)
    return Blocks(key_multiple=TILE)


def usual_order(problem: Problem, chip: Chip) -> dict[str, Any]:
    """Cores share a head if each having its own would take half of L2, as in CheckS1OutSplit."""
    if chip.vendor_tilings != "950" and _is_packed(problem, chip):
        return {"scheduler": "round_robin", "overlap_tasks": False}
    heads = min(len(problem.kv_lens) * problem.kv_heads, chip.cube_cores)
    head_bytes = 2 * max(problem.kv_lens) * (problem.head_dim + problem.value_dim)
    return {"scheduler": "snake" if 2 * heads * head_bytes >= chip.l2_bytes else "contiguous", "overlap_tasks": True}


def _is_packed(problem: Problem, chip: Chip) -> bool:
    """A2 takes CATLASS's kernel for the TND layout, in which servers send causal and paged batches.

    The 310P has no other here.
    """
    is_served = problem.causal or problem.page_size is not None
    return not chip.split_cores or (is_served and problem.head_dim == problem.value_dim <= _WIDEST_PACKED_HEAD)
