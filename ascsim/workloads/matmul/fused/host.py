"""From a fused problem to a launch. The cube's keys default as they do for the plain product that it sees."""

from typing import Any, cast

from attrs import evolve, fields_dict

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.scheduling.grid import Tile
from ascsim.workloads.buffers import LIBRARY_BYTES
from ascsim.workloads.kit import Chip, Launch, Placeholder, ScenarioError, declare

from .. import host, size
from ..config import Config, Tensors
from ..defaults import resolve
from ..layout import Layout
from ..problem import Mapping, Problem
from . import limits
from .kernel import fused_kernel
from .layout import FusedLayout, PanelLayout, cube_problem, sums_type
from .plan import PANELS, Extras, Form, Plan
from .schedule import deal

_WORKSPACE_BYTES = 64 << 20  # the original's limit for the sums of two rounds
_FEW_SUMS_BYTES = 16 << 20


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    host.check(problem, chip)
    layout = FusedLayout(problem)
    form = _form(layout, mapping, chip)
    limits.check(layout, form, mapping, chip)
    inner = cube_problem(problem, form.splits_x)
    choices, tensors = _resolve(layout, form, inner, mapping, chip), layout.tensors(chip.padded_copy)
    declare(_instructions(layout, form, choices, chip), tensors.values())
    outcome, rounds = deal(layout, form, choices)
    limits.check_starts(layout, outcome.schedule, chip)
    seen = PanelLayout(inner, choices["base_n"]) if form.widens else Layout(inner)
    config = host.configure(seen, choices, outcome, chip)
    plan = Plan(
        layout=layout,
        form=form,
        rounds=rounds,
        bypass=config.bypass,
        ub_bytes=(config.ub_bytes - LIBRARY_BYTES) // (1 + (form.widens and form.finishes)),
        padded_copy=chip.padded_copy,
    )
    if form.widens:  # a panel is read just after it is written
        config = evolve(config, bypass=(False,) * len(layout.groups))
    tensors |= _workspaces(config, plan)
    args = [plan, *map(tensors.get, Tensors._fields + Extras._fields)]
    launch = host.launch_of(fused_kernel, config, args, choices, outcome)
    launch = _in_rows_of_x(launch, layout) if form.splits_x else launch
    kernel_type = "AIC_ONLY" if config.is_unified else f"MIX_AIC_1_{config.aiv_per_aic}"
    return evolve(launch, kernel_type=asc.KernelType[kernel_type], framework=True)


def _in_rows_of_x(launch: Launch, layout: FusedLayout) -> Launch:
    """The report speaks of the user's rows, and not of the two that the cube has for each."""
    schedule = [
        [Tile(group, row // 2, column, m // 2, n) for group, row, column, m, n in own] for own in launch.schedule
    ]
    details = launch.details["matmul"] | {"groups": list(map(list, layout.groups))}
    details["useful_macs_per_core"] = [macs // 2 for macs in details["useful_macs_per_core"]]
    tiling = cast(dict[str, int], launch.tiling) | {"m": layout.a.rows}
    return evolve(launch, schedule=schedule, details={"matmul": details}, tiling=tiling)


def _form(layout: FusedLayout, mapping: Mapping, chip: Chip) -> Form:
    """A ring's pairs of tiles are coarse work to share out, so SwiGLU goes by rows where those are soon finished."""
    problem = layout.problem
    splits_x = bool(problem.weight_dtype and problem.dequant) and "int4" in chip.cube_k_per_cycle
    finishes = bool(problem.dequant or problem.activation or problem.requantises)
    is_small = sums_type(problem).nbytes(layout.a.rows * problem.n) <= _FEW_SUMS_BYTES
    prefers_rows = problem.halves > 1 and (is_small or layout.out_columns % limits.column_granule(layout) > 0)
    needs_rows = problem.requantises or not chip.split_cores
    if needs_rows and mapping.epilogue == "tiles":
        why = "a row's scale depends on all its tiles" if chip.split_cores else f"{chip.name} has no ring"
        raise ScenarioError(f'mapping.epilogue: {why}, so it must be "rows"')
    by_rounds = finishes and (mapping.epilogue == "rows" if mapping.epilogue else needs_rows or prefers_rows)
    return Form(splits_x, bool(problem.weight_dtype) and not splits_x, finishes, by_rounds)


def _resolve(layout: FusedLayout, form: Form, inner: Problem, mapping: Mapping, chip: Chip) -> dict[str, Any]:
    dealt, granule = (
        Layout(inner if form.by_rounds else evolve(inner, n=layout.out_columns)),
        limits.column_granule(layout),
    )
    mapping = evolve(mapping, to_nz="none")
    choices = resolve(dealt, mapping, chip)
    if choices["base_n"] % granule and not mapping.base_n:
        choices = resolve(dealt, evolve(mapping, base_n=align_up(choices["base_n"], granule)), chip)
    if "tail_align" in choices and not mapping.tail_align:
        choices["tail_align"] = choices["tail_align"][0], max(choices["tail_align"][1], granule)
    if form.finishes:
        choices["epilogue"] = "rows" if form.by_rounds else "tiles"
    if chip.split_cores:
        choices |= {"aiv_per_aic": mapping.aiv_per_aic or 2} | _hand_over(layout, form, mapping)
    return {key: choices[key] for key in fields_dict(Mapping) if key in choices and key != "to_nz"}


def _hand_over(layout: FusedLayout, form: Form, mapping: Mapping) -> dict[str, int]:
    """As in the original, rows go in one round if their sums fit the workspace."""
    if not form.by_rounds:
        return {"workspace_slots": mapping.workspace_slots or 4} if form.finishes else {}
    row_bytes = sums_type(layout.problem).nbytes(form.pair * layout.problem.n)
    rows, half = layout.a.rows, max(16, _WORKSPACE_BYTES // 2 // row_bytes)
    return {"round_rows": mapping.round_rows or (half if rows > 2 * half else max(16, rows))}


def _instructions(layout: FusedLayout, form: Form, choices: dict[str, Any], chip: Chip) -> int:
    """A floor: that of a plain product as wide as y, a barrier in each round, and a few for each row that is split."""
    narrow = Layout(evolve(cube_problem(layout.problem, False), n=layout.out_columns))
    on_cube = size.instructions(narrow, {key: value for key, value in choices.items() if key != "aiv_per_aic"}, chip)
    barriers: int = ceildiv(layout.a.rows, choices["round_rows"]) * choices["cores"] if "round_rows" in choices else 0
    return on_cube + 4 * barriers + 10 * layout.a.rows * form.splits_x


def _workspaces(config: Config, plan: Plan) -> dict[str, Placeholder]:
    layout, form, cores, sums = plan.layout, plan.form, len(config.schedule), config.layout.problem.output
    specs: dict[str, tuple[tuple[int, ...], asc.DataType]] = {}
    if form.splits_x:
        specs["split_x"] = (2 * layout.a.rows, layout.a.k), asc.int4
    if form.widens:
        specs["panels"] = (cores, PANELS, *config.layout.b.shape), layout.problem.input
    if form.by_rounds:
        specs["ring"] = (min(2, len(plan.rounds)), form.pair * plan.rounds[0].rows, layout.problem.n), sums
    elif form.finishes:
        specs["ring"] = (cores, config.workspace_slots, layout.problem.halves, config.base_m, config.base_n), sums
    tensors = {name: Placeholder(*spec, name=name, role="workspace") for name, spec in specs.items()}
    if config.is_unified:
        tensors["arrivals"] = Placeholder(8 * cores, "int32", name="arrivals", role="inout", values=[0] * 8 * cores)
    return tensors


def space(problem: Problem, chip: Chip) -> dict[Any, list[Any]]:
    keys = {key: values for key, values in host.space(problem, chip).items() if key != "workspace_slots"}
    if not chip.split_cores:
        return keys
    keys["aiv_per_aic"] = [1, 2]
    if _form(FusedLayout(problem), Mapping(), chip).finishes:
        rows = sum(m for m, _, _ in problem.groups)
        keys["round_rows"] = [None, *(align_up(rows // parts, 128) for parts in (2, 4, 8) if rows >= 128 * parts)]
        keys |= {} if problem.requantises else {"epilogue": ["tiles", "rows"], "workspace_slots": [2, 4]}
    return keys
