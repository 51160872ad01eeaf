"""A floor on the instructions that the kernel issues, from the mapping alone."""

from collections.abc import Mapping
from typing import Any

from ascsim.base.arith import ceildiv
from ascsim.workloads.cube_moves import longest_pitch
from ascsim.workloads.kit import Chip

from .layout import Layout, Matrix
from .problem import GroupedMatmul

_PER_BLOCK, _PER_STEP, _FLAGS_PER_STRIP, _PER_GROUP_READ = 2, 8, 4, 2
_PER_DEQUANTISED_BLOCK = 25


def instructions(layout: Layout, choices: Mapping[str, Any], chip: Chip) -> int:
    entries = len(layout.groups) if isinstance(layout.problem, GroupedMatmul) else 0
    readers: int = choices["cores"] * (1 + choices.get("aiv_per_aic", 0))
    of_groups = sum(_of_group(layout, choices, chip, *group) for group in layout.groups)
    return _PER_GROUP_READ * entries * readers + of_groups


def _of_group(layout: Layout, choices: Mapping[str, Any], chip: Chip, m: int, n: int, k: int) -> int:
    if not (m and k):
        return 0
    task_m, task_n = choices.get("block") or (choices["base_m"], choices.get("task_n", choices["base_n"]))
    down, across = _blocks(m, task_m, choices["base_m"]), _blocks(n, task_n, choices["base_n"])
    per_step = _PER_STEP + 2 * layout.problem.is_mx
    per_block = _PER_BLOCK + _PER_DEQUANTISED_BLOCK * ("workspace_slots" in choices)
    loads_of_a = ceildiv(n, task_n) if "task_n" in choices and choices["k_l1_a"] >= layout.a.k else across
    is_unified = "unit_flag" not in choices  # then each row of a block is a store, and pitches count in blocks
    max_pitch = longest_pitch(chip) * (64 if is_unified else 1)
    return (
        m * across * is_unified
        + down * across * (per_block + per_step * ceildiv(k, choices["base_k"]))
        + loads_of_a * _one_pass(layout.a, m, down, k, choices["k_l1_a"], max_pitch)
        + down * _one_pass(layout.b, n, across, k, choices["k_l1_b"], max_pitch)
    )


def _blocks(length: int, task: int, base: int) -> int:
    return length // task * ceildiv(task, base) + ceildiv(length % task, base)


def _one_pass(matrix: Matrix, rows: int, bands: int, k: int, strip: int, max_pitch: int) -> int:
    """To bring all of a group's operand through L1 once. Past the longest pitch, each stored row is a copy."""
    copies = strips = bands * ceildiv(k, strip)
    if not matrix.nz_c0 and matrix.shape[1] > max_pitch:
        copies = bands * k if matrix.transposed else rows * ceildiv(k, strip)
    return _FLAGS_PER_STRIP * strips + copies
