"""The three ways in which a group list says how many rows each expert has."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ascsim.workloads.kit import MAX_GROUPS, GroupListType, ScenarioError


def group_sizes(group_list: Sequence[Any], kind: GroupListType) -> list[int]:
    """Of each entry."""
    if not 1 <= len(group_list) <= MAX_GROUPS:
        raise ScenarioError(f"problem.group_list: must have 1 to {MAX_GROUPS:,} entries, not {len(group_list):,}")
    if kind == "count":
        return list(group_list)
    if kind == "cumsum":
        sizes = [end - start for start, end in pairwise((0, *group_list))]
        for i in (i for i, size in enumerate(sizes) if size < 0):
            raise ScenarioError(
                f"problem.group_list[{i}]: a cumsum cannot fall, but {group_list[i]} follows "
                f'{group_list[i - 1]}. If these are sizes, set group_list_type = "count".'
            )
        return sizes
    sizes = [size for _, size in group_list]
    if 0 in sizes and any(sizes[sizes.index(0) : -1]):
        raise ScenarioError(
            f"problem.group_list[{sizes.index(0)}]: a sparse list must have its empty groups last, "
            "because the kernel stops scanning at the first"
        )
    return sizes


def group_experts(group_list: Sequence[Any], kind: GroupListType) -> list[int]:
    """Whose rows each entry counts."""
    return [expert for expert, _ in group_list] if kind == "sparse" else list(range(len(group_list)))
