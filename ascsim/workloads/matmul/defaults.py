"""Filling in a mapping: which rule gives the defaults, and which keys then have an effect."""

from collections.abc import Callable
from typing import Any

from attrs import asdict, fields_dict

from ascsim import lang as asc
from ascsim.base.arith import ceildiv
from ascsim.scheduling.grid import Grid
from ascsim.workloads.kit import Chip, Platform, ScenarioError, family_of

from . import policies, tiling, unified_host
from .layout import Layout
from .operators import a2_plain, plain_950
from .problem import GroupedMatmul, Mapping, Problem
from .searched import searched
from .tiling import Choices, Host


def resolve(layout: Layout, mapping: Mapping, chip: Chip) -> dict[str, Any]:
    """Every key that has an effect here, in the order of `Mapping`."""
    problem, host = layout.problem, _host(layout, mapping, chip)
    wanted = {key: value for key, value in asdict(mapping, recurse=False).items() if value is not None}
    _check_tile(host, wanted)
    choices = _common(host, chip) | _rule(host, chip)(host) | wanted
    base_m, base_n = choices["base_m"], choices["base_n"]
    choices.setdefault("l0c_buffers", 2 if host.as_950 and 8 * base_m * base_n <= chip.l0c_bytes else 1)
    if not mapping.to_nz and not _may_rewrite(choices, wanted, chip):
        choices["to_nz"] = "none"
    tiles = ceildiv(layout.a.rows, base_m) * ceildiv(problem.n, base_n)
    uses_spare_cores = _uses_spare_cores(problem, choices, wanted)
    choices.setdefault("cores", chip.cube_cores if uses_spare_cores else min(chip.cube_cores, tiles))
    choices = policies.defaults(problem, Grid(layout.groups, choices["cores"], base_m, base_n)) | choices
    idle = _idle_keys(problem, choices, chip)
    choices = {key: choices[key] for key in fields_dict(Mapping) if key not in idle}
    _check_strips(choices, layout.a.k)
    _check_vector_side(problem, choices, chip)
    return choices


def _host(layout: Layout, mapping: Mapping, chip: Chip) -> Host:
    problem = layout.problem
    return Host(
        problem=problem,
        wanted=mapping,
        platform=Platform.of(chip),
        m=layout.a.rows,
        k=layout.a.k,
        groups=len(layout.groups),
        hint=problem.expected_rows if isinstance(problem, GroupedMatmul) else 0,
        as_950=chip.vendor_tilings == "950",
        fixpipe_makes_bf16=family_of(chip) == "950",
    )


def _rule(host: Host, chip: Chip) -> Callable[[Host], Choices]:
    problem, grouped = host.problem, isinstance(host.problem, GroupedMatmul)
    if not chip.split_cores:
        return unified_host.grouped if grouped else unified_host.plain
    if problem.is_mx:
        return tiling.mx
    if grouped and not host.as_950:
        return tiling.a2_grouped
    if host.wanted.has_own_loop:
        return searched
    if not grouped:
        return plain_950 if host.as_950 else a2_plain
    sets_room = host.wanted.k_l1_a or host.wanted.k_l1_b or host.wanted.l0c_buffers  # which the fixed tile fills
    is_fixed = host.groups > 1 and problem.input.is_float and not (problem.split_k or sets_room)
    return tiling.grouped_950 if is_fixed else searched


def _common(host: Host, chip: Chip) -> Choices:
    """The 310P's MatMulV2 is generated code, whose scalar times are those of a loop written by hand.

    Of the grouped kernels with their own loop, CATLASS's general one gives L2 no hint, and the MX one does.
    """
    grouped = isinstance(host.problem, GroupedMatmul)
    hints_l2 = grouped and (host.problem.is_mx or not host.wanted.has_own_loop)
    return {
        "scheduler": "swat" if host.as_950 else "diagonal",
        "l1_buffers": 2,
        "l0_buffers": 2,
        "unit_flag": True,
        "pipeline": "pingpong",
        "shuffle_k": False,
        "l2_bypass": "auto" if hints_l2 else False,
        "workspace_slots": 4,
        "broadcast_scales": not grouped,
        "to_nz": "none",
        "library": not host.wanted.has_own_loop and (grouped or chip.split_cores),
    }


def _may_rewrite(choices: Choices, wanted: Choices, chip: Chip) -> bool:
    """Only the vendor's operator does so unasked. Its cores all run at once, and its tiles start on NZ blocks."""
    has_own_tiles = callable(choices["scheduler"]) or wanted.keys() & {"block", "tail_align"}
    return choices["library"] and wanted.get("cores", 0) <= chip.cube_cores and not has_own_tiles


def _uses_spare_cores(problem: Problem, choices: Choices, wanted: Choices) -> bool:
    """Whether cores beyond the number of tiles may find work."""
    splits_tail = choices["scheduler"] == "swat" and (
        problem.is_mx or wanted.keys() & {"base_m", "base_n", "tail_split"}
    )
    return bool(splits_tail) or isinstance(problem, GroupedMatmul) or choices["to_nz"] != "none"


def _idle_keys(problem: Problem, choices: Choices, chip: Chip) -> set[str]:
    has_effect = {
        "aiv_per_aic": problem.dequant,
        "workspace_slots": choices.get("aiv_per_aic") and problem.dequant,
        "broadcast_scales": problem.dequant == "per_token" and not chip.register_vector,
        "scale_k_l1": problem.is_mx,
        "to_nz": problem.input.bits == 16 and not isinstance(problem, GroupedMatmul),
    }
    idle = {"epilogue", "round_rows", *policies.SCHEDULER_KEYS} - set(policies.keys_of(choices["scheduler"]))
    idle |= {key for key, matters in has_effect.items() if not matters}
    return idle if chip.split_cores else idle | unified_host.IDLE_KEYS


def _check_tile(host: Host, wanted: Choices) -> None:
    for key, granule in (("base_m", 16), ("base_n", 16), ("base_k", host.k_granule)):
        if wanted.get(key, 0) % granule:
            raise ScenarioError(
                f"mapping.{key}: must be a multiple of {granule} for {host.problem.dtype}, not {wanted[key]}"
            )


def _check_strips(choices: Choices, k: int) -> None:
    for key in ("k_l1_a", "k_l1_b", "scale_k_l1"):
        spans_k = key == "scale_k_l1" and choices.get(key, 0) >= k
        if choices.get(key, 0) % choices["base_k"] and not spans_k:
            raise ScenarioError(f"mapping.{key}: must be a multiple of base_k, {choices['base_k']}, not {choices[key]}")


def _check_vector_side(problem: Problem, choices: Choices, chip: Chip) -> None:
    if choices.get("to_nz", "none") != "none" and choices["cores"] > chip.cube_cores:
        raise ScenarioError(
            f"mapping.cores: with to_nz the cores wait for each other, so at most the {chip.cube_cores} of {chip.name} "
            "can run"
        )
    if choices.get("aiv_per_aic") != 0:
        return
    if problem.dequant == "per_token" or problem.activation:
        raise ScenarioError(
            "mapping.aiv_per_aic: with 0, Fixpipe dequantises, and it has only column scales. Use 1 or 2."
        )
    if problem.output is asc.bfloat16 and family_of(chip) != "950":
        raise ScenarioError(
            f"mapping.aiv_per_aic: with 0, Fixpipe dequantises, and on {chip.name} it cannot turn int32 into bf16. "
            "Use 1 or 2."
        )
