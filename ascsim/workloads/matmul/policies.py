"""Which mapping keys each scheduler takes, their defaults, and running the one chosen."""

from typing import Any

from ascsim.base.arith import align_up, ceildiv
from ascsim.hardware.fractals import c0
from ascsim.scheduling import orders
from ascsim.scheduling.grid import Grid, Tile, check_coverage
from ascsim.scheduling.swat import SwatOutcome, swat_outcome
from ascsim.workloads.kit import Natural, ScenarioError, convert

from .problem import Problem

_KEYS = {
    "swat": ("tail_split", "tail_align", "balance_m"),
    **dict.fromkeys(["diagonal", "row_major", "column_major"], ("carry_over", "task_n")),
    "windows": ("window", "carry_over", "task_n"),
    "swizzle": ("swizzle", "carry_over"),
    "blocked": ("block",),
}
SCHEDULER_KEYS = frozenset(key for keys in _KEYS.values() for key in keys)


def keys_of(scheduler: object) -> tuple[str, ...]:
    return _KEYS.get(scheduler, ()) if isinstance(scheduler, str) else ()


def defaults(problem: Problem, grid: Grid) -> dict[str, Any]:
    """For every scheduler. Tail pieces are aligned as in the MX kernel."""
    m, n, _ = max(grid.groups)
    across = max(16, c0(problem.input))
    if problem.split_k:
        tail_align = 128, 16 if problem.trans_b else 128
    else:
        tail_align = across if problem.trans_a else 1, 16 if problem.trans_b else across
    down = max(rows for rows in range(1, int(grid.cores**0.5) + 1) if grid.cores % rows == 0)
    block = align_up(ceildiv(max(m, 1), down), grid.base_m), align_up(ceildiv(n, grid.cores // down), grid.base_n)
    return {
        "tail_split": "kernel",
        "tail_align": tail_align,
        "balance_m": not problem.split_k and not (problem.trans_a and problem.input.bits == 4),
        "carry_over": True,
        "task_n": grid.base_n,
        "window": (4, max(1, grid.cores // 4)),
        "swizzle": (3, 0 if m > n else 1),
        "block": block,
    }


def run_scheduler(grid: Grid, choices: dict[str, Any]) -> SwatOutcome:
    """Only SWAT fills in more than the schedule."""
    scheduler = choices["scheduler"]
    if scheduler == "swat":
        return swat_outcome(grid, choices["tail_split"], choices["tail_align"], choices["balance_m"])
    if callable(scheduler):
        entry = tuple[Natural, Natural, Natural, Natural, Natural]
        dealt = convert(list[list[entry]], scheduler(grid), "mapping.scheduler: its result")
        schedule = [[Tile(*tile) for tile in tiles] for tiles in dealt]
        check_coverage(grid, schedule)
    elif scheduler == "swizzle":
        offset, direction = choices["swizzle"]
        schedule = orders.swizzle(grid, offset, direction, choices["carry_over"])
    else:
        if choices.get("task_n", 0) % grid.base_n:
            raise ScenarioError(f"mapping.task_n: must be a multiple of base_n, {grid.base_n}, not {choices['task_n']}")
        schedule = getattr(orders, scheduler)(grid, **{key: choices[key] for key in keys_of(scheduler)})
    return SwatOutcome(schedule, (1, 1), 0, [], 0, False)
