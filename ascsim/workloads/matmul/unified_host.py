"""What the host does otherwise for a core that has both units and no padded copy: its tilings, and its ragged rows."""

from collections.abc import Sequence

from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.hardware.fractals import c0
from ascsim.scheduling.grid import Tile
from ascsim.workloads.kit import Chip, ScenarioError

from .layout import Layout
from .problem import Problem
from .tiling import KIB, Choices, Host, nest, strips

IDLE_KEYS = frozenset({"unit_flag", "aiv_per_aic", "workspace_slots", "broadcast_scales", "to_nz"})
_DATA_CACHE_LINE = 64


def check(problem: Problem, chip: Chip) -> None:
    if problem.dtype not in ("fp16", "int8"):
        raise ScenarioError(f"problem.dtype: the matmul of {chip.name} takes fp16 or int8, not {problem.dtype}")
    if problem.output.name not in chip.cast_types or problem.output.name == "bf16":
        raise ScenarioError(f"problem.out_dtype: the matmul of {chip.name} cannot give {problem.output}. Use fp16.")
    if problem.split_k and not all(k for _, _, k in problem.groups):
        raise ScenarioError(f"problem.group_list: on {chip.name}, no group along k may be empty. Leave those out.")


def _most_sums(host: Host) -> int:
    return host.platform.l0c_bytes // (4 * (host.wanted.l0c_buffers or 1))


def plain(host: Host) -> Choices:
    """As PpMatmul: tiles of up to 256 x 256. If one band of them would leave cores idle, it is cut evenly instead."""
    problem, wanted, sums = host.problem, host.wanted, _most_sums(host)
    across = max(16, c0(problem.input))
    tall, wide = across if problem.trans_a else 16, 16 if problem.trans_b else across
    base_m = wanted.base_m or min(
        256, align_up(host.m, tall), max(tall, align_down(sums // (wanted.base_n or 1), tall))
    )
    widest = min(256, max(wide, align_down(sums // base_m, wide)))
    base_n = wanted.base_n or min(widest, align_up(problem.n, wide))
    if not wanted.base_n and host.m <= base_m and ceildiv(problem.n, base_n) % host.cores < host.cores // 4 * 3:
        share = ceildiv(problem.n, host.cores)
        base_n = align_up(ceildiv(share, ceildiv(share, widest)), wide)
    base_k = wanted.base_k or min(host.deepest_step(base_m, base_n), 256, align_up(host.k, host.k_granule))
    longest = host.platform.l1_bytes // 8 // (align_up(base_m, tall) + align_up(base_n, wide))
    step = max(1, min((align_down(longest, 256) or longest) // base_k, ceildiv(host.k, base_k)))
    return strips((base_m, base_n, base_k), step, step) | {"pipeline": "preload", "scheduler": "swizzle"}


def grouped(host: Host) -> Choices:
    """As GroupedMatmul: a tile of up to 256 x 256, with 256 KiB of L1 for B and 128 KiB for A."""
    wanted, sums = host.wanted, _most_sums(host)
    base_m = wanted.base_m or min(
        256, align_up(max(host.m, 1), 16), max(16, align_down(sums // (wanted.base_n or 1), 16))
    )
    base_n = wanted.base_n or min(256, max(32, align_down(sums // base_m, 32)))
    base_k = wanted.base_k or host.deepest_step(base_m, base_n)
    room = min(384 * KIB, host.platform.l1_bytes) // 3 // host.l1_slots
    (a, b), is_tall = host.step_bytes(base_m, base_n, base_k), base_m > base_n
    step_a, step_b = room * (1 + is_tall) // a, room * (2 - is_tall) // b
    if host.problem.format_b == "NZ" and host.m <= base_m:
        step_a = min(step_a, 128 // base_k)
    return strips((base_m, base_n, base_k), *nest(step_a, step_b))


def dealt_groups(layout: Layout) -> list[tuple[int, int, int]]:
    """The scheduler sees only whole fractals of columns, since the rest of a row is stored with its neighbour."""
    return [(m, align_down(n, 16) or n, k) for m, n, k in layout.groups]


def with_row_ends(layout: Layout, schedule: Sequence[Sequence[Tile]]) -> list[list[Tile]]:
    """Give those columns to the tasks that end beside them. Rows with no whole fractal go through the data cache."""
    n, tasks = layout.problem.n, [task for own in schedule for task in own]
    if n >= 16:
        if off := next((task for task in tasks if task.n_offset % 16), None):
            raise ScenarioError(
                f"mapping: a tile starts at column {off.n_offset}, and with no padded copy that must be a multiple of "
                "16. Make tail_align and block multiples of that."
            )
        return [[t._replace(n=n - t.n_offset) if n - t.n_offset - t.n < 16 else t for t in own] for own in schedule]
    starts = ((layout.origins[task.group].out_row + task.m_offset) * n for task in tasks)
    if all(task.n == n for task in tasks) and not any(
        layout.problem.output.nbytes(at) % _DATA_CACHE_LINE for at in starts
    ):
        return [list(own) for own in schedule]
    return [tasks, *([] for _ in schedule[1:])]  # cores that shared a line would lose each other's results
