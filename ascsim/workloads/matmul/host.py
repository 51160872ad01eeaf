"""From a scenario to a launch: fill in the mapping, deal the tiles, and describe the tensors."""

from collections.abc import Callable, Iterator
from typing import Any

from attrs import evolve, fields_dict

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.hardware.fractals import c0
from ascsim.scheduling.grid import Grid
from ascsim.scheduling.swat import SwatOutcome, balanced_height
from ascsim.workloads.cube_moves import longest_pitch
from ascsim.workloads.kit import Chip, Finding, Launch, Placeholder, Platform, ScenarioError, declare

from . import policies, size, unified_host
from .config import LIST_WORDS, Config, Rewrite, Tensors
from .defaults import resolve
from .kernel import matmul_kernel
from .layout import Layout
from .problem import GroupedMatmul, Mapping, Problem

_TILING_KEYS = "base_m", "base_n", "base_k", "k_l1_a", "k_l1_b", "scale_k_l1", "l1_buffers", "l0_buffers", "l0c_buffers"


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    check(problem, chip)
    layout = Layout(problem)
    choices, tensors = resolve(layout, mapping, chip), layout.tensors(chip.split_cores)
    declare(size.instructions(layout, choices, chip), tensors.values())
    outcome = _deal(layout, choices, chip)
    seen, rewrites = _rewrites(layout, choices.get("to_nz", "none"))
    lists = _tensor_lists(problem, choices, chip)
    config = evolve(configure(seen, choices, outcome, chip), rewrites=rewrites, tensor_lists=lists)
    if lists:
        words = [0] * LIST_WORDS * lists
        tensors["tensor_lists"] = Placeholder(len(words), "int64", name="tensor_lists", role="input", values=words)
    kernel_type = asc.KernelType.MIX_AIC_1_2 if rewrites else asc.KernelType.AIC_ONLY
    if config.workspace_slots:
        slots = choices["cores"] * config.workspace_slots
        tensors["ring"] = Placeholder((slots, config.base_m, config.base_n), "int32", name="ring", role="workspace")
    if config.workspace_slots or (problem.split_k and not all(k for _, _, k in layout.groups)):
        kernel_type = asc.KernelType[f"MIX_AIC_1_{config.aiv_per_aic}"]
    args, as_nz = [*map(tensors.get, Tensors._fields)], seen.tensors()
    args += [evolve(as_nz[name], name=f"{name} as NZ", role="workspace") for name, *_ in rewrites]
    return evolve(launch_of(matmul_kernel, config, args, choices, outcome), kernel_type=kernel_type)


def _tensor_lists(problem: Problem, choices: dict[str, Any], chip: Chip) -> int:
    """GroupedMatmul is handed x, the weights, y, and any bias and column scales as lists of addresses in GM."""
    is_operator = isinstance(problem, GroupedMatmul) and choices["library"] and chip.vendor_tilings != "950"
    return 3 + problem.bias + bool(problem.dequant) if is_operator else 0


def _rewrites(layout: Layout, to_nz: str) -> tuple[Layout, tuple[Rewrite, ...]]:
    """The operands as the cube then sees them, and those of them that are not NZ already."""
    problem, rewrites = layout.problem, []
    if to_nz in ("a", "both") and not layout.a.nz_c0:
        problem = evolve(problem, format_a="NZ")
        rewrites.append(Rewrite("x", *layout.a.shape))
    if to_nz in ("b", "both") and not layout.b.nz_c0:
        problem = evolve(problem, format_b="NZ")
        rewrites.append(Rewrite("weight", *layout.b.shape))
    return Layout(problem) if rewrites else layout, tuple(rewrites)


def check(problem: Problem, chip: Chip) -> None:
    if not chip.split_cores:
        unified_host.check(problem, chip)
    if problem.dtype not in chip.cube_k_per_cycle:
        raise ScenarioError(
            f"problem.dtype: {chip.name} has no {problem.dtype}. It has {', '.join(chip.cube_k_per_cycle)}."
        )


def configure(layout: Layout, choices: dict[str, Any], outcome: SwatOutcome, chip: Chip) -> Config:
    problem = layout.problem
    config = Config(
        layout=layout,
        schedule=outcome.schedule,
        bypass=tuple(_bypasses(layout, group, choices, outcome) for group in range(len(layout.groups))),
        ub_bytes=Platform.of(chip).ub_bytes,
        l1_bytes=chip.l1_bytes,
        l1_bank_bytes=chip.l1_bytes // 2 if problem.is_mx and choices["l1_buffers"] > 1 else 0,
        max_pitch=longest_pitch(chip),
        register_vector=chip.register_vector,
        is_unified=not chip.split_cores,
        **{key: value for key, value in choices.items() if key in fields_dict(Config)},
    )
    _check_event_ids(config, chip)
    _check_offsets(config)
    return config


def launch_of(
    kernel: Callable[..., None], config: Config, args: list[Any], choices: dict[str, Any], outcome: SwatOutcome
) -> Launch:
    layout, problem = config.layout, config.layout.problem
    record = {key: choices[key] for key in _TILING_KEYS if key in choices}
    steps = {"step_ka": ceildiv(config.k_l1_a, config.base_k), "step_kb": ceildiv(config.k_l1_b, config.base_k)}
    return Launch(
        kernel,
        choices["cores"],
        [config, *args],
        mapping=choices,
        tiling={"m": layout.a.rows, "n": problem.n, "k": layout.a.k, "block_dim": choices["cores"], **record, **steps},
        schedule=outcome.schedule,
        cores=choices["cores"],
        framework=config.library or isinstance(problem, GroupedMatmul),
        generated=config.is_unified,
        findings=list(_bank_overflow(config)),
        implied={} if {"task_n", "block"} & choices.keys() else {"task_n": config.base_n},
        details={"matmul": _details(config, outcome)},
    )


def _deal(layout: Layout, choices: dict[str, Any], chip: Chip) -> SwatOutcome:
    groups = layout.groups if chip.split_cores else unified_host.dealt_groups(layout)
    outcome = policies.run_scheduler(Grid(groups, choices["cores"], choices["base_m"], choices["base_n"]), choices)
    if chip.split_cores:
        return outcome
    return outcome._replace(schedule=unified_host.with_row_ends(layout, outcome.schedule))


def _bypasses(layout: Layout, group: int, choices: dict[str, Any], outcome: SwatOutcome) -> bool:
    """By default, weights that will be read once stay out of L2."""
    if choices["l2_bypass"] != "auto":
        return bool(choices["l2_bypass"])
    problem, (m, n, k) = layout.problem, layout.groups[group]
    height = balanced_height(m, choices["base_m"]) if m and choices.get("balance_m") else choices["base_m"]
    if height < m or (outcome.split_requested and group == len(layout.groups) - 1):
        return False
    whole_lines = k % 256 == 0 if problem.trans_b else n % 256 == 0 and choices["base_n"] % 256 == 0
    return not problem.is_mx or problem.format_b == "NZ" or whole_lines


def _check_event_ids(config: Config, chip: Chip) -> None:
    for key, slots, needed in (
        ("l1_buffers", "A, B and any MX scales in L1", sum(config.l1_depths)),
        ("l0_buffers", "L0 and any bias", config.l0_buffers + config.layout.problem.bias),
        ("l0c_buffers", "L0C", config.l0c_buffers * (not config.unit_flag)),
    ):
        if needed > chip.event_ids:
            raise ScenarioError(
                f"mapping.{key}: {getattr(config, key)} needs {needed} event ids, one for each slot of {slots}, "
                f"and {chip.name} has {chip.event_ids}. Use fewer."
            )


def _check_offsets(config: Config) -> None:
    """A copy cannot start inside an NZ block, or inside a byte of 4-bit data."""
    layout, pair = config.layout, 8 // min(config.layout.problem.input.bits, 8)
    if pair > 1 and (layout.a.shape[-1] % 2 or layout.b.shape[-1] % 2):
        raise ScenarioError(
            "problem.dtype: mxfp4 packs two elements to a byte, so the contiguous axis of each operand must be even"
        )
    if pair == 1 and not (layout.a.nz_c0 or layout.b.nz_c0):
        return
    for block in (block for core in range(len(config.schedule)) for block in config.blocks(core)):
        at = layout.origins[block.group]
        for name, matrix, row in (("x", layout.a, at.row + block.m_offset), ("the weights", layout.b, block.n_offset)):
            granule, start = matrix.nz_c0 or pair, row if matrix.transposed else at.k
            if start % granule:
                raise ScenarioError(
                    f"mapping: a tile of group {block.group} starts at element {start} of the contiguous axis of "
                    f"{name}, which must be a multiple of {granule}. Make the tile, tail_align and the group sizes "
                    "multiples of that."
                )


def _bank_overflow(config: Config) -> Iterator[Finding]:
    """The second bank's overflow is that of L1 itself. The first bank's would go unseen."""
    first = sum(align_up(part.dtype.nbytes(part.elements), 32) for part in config.l1_parts() if part.bank == 0)
    if first > config.l1_bank_bytes > 0:
        message = (
            "the MX kernel keeps each set of slots in one bank of L1, "
            f"and the first needs {first:,} of {config.l1_bank_bytes:,} bytes. Shorten the strips."
        )
        yield Finding("l1-overflow", message)


def _details(config: Config, outcome: SwatOutcome) -> dict[str, Any]:
    groups, granule = config.layout.groups, c0(config.layout.problem.input)
    blocks = [list(config.blocks(core)) for core in range(len(config.schedule))]
    useful = [sum(block.m * block.n * groups[block.group][2] for block in own) for own in blocks]
    padded = sum(
        align_up(b.m, 16) * align_up(b.n, 16) * align_up(groups[b.group][2], granule) for own in blocks for b in own
    )
    return {
        "groups": [list(group) for group in groups],
        "tiles_per_core": list(map(len, blocks)),
        "useful_macs_per_core": useful,
        "padding_waste": 1 - sum(useful) / padded if padded else 0.0,
        "tail_split": list(outcome.factors),
        "tail_pieces": [list(piece) for piece in outcome.pieces],
    }


def space(problem: Problem, chip: Chip) -> dict[Any, list[Any]]:
    """The k step and the strips follow from the tile, by the host's own rule."""
    tallest = align_up(max(max(m for m, _, _ in problem.groups), 1), 16)
    heights = sorted({min(rows, tallest) for rows in (32, 64, 128, 256)})
    widths = sorted({min(columns, align_up(problem.n, 64)) for columns in (64, 128, 192, 256)})
    schedulers = ["swat", "diagonal", "windows", "row_major", "column_major", "swizzle"]
    keys: dict[Any, list[Any]] = {
        "base_m": heights,
        "base_n": widths,
        "scheduler": schedulers,
        "shuffle_k": [False, True],
    }
    return keys | ({"aiv_per_aic": [1, 2], "workspace_slots": [2, 4]} if problem.dequant and chip.split_cores else {})
