"""The keys in which two runs differ, named as `--set` names them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ascsim.files.text import fold
from ascsim.reports.archive import as_saved
from ascsim.reports.diff.steps import Step, StepPair
from ascsim.runs.record import Plan, Run
from ascsim.runs.sequence_record import AnyRun

# These say where a kernel's code is, and not what it computes.
_CODE_KEYS = {"source", "entry", "include", "reference", "path", "name"}


def setting_rows(a: AnyRun, b: AnyRun, pairs: Sequence[StepPair]) -> list[dict[str, Any]]:
    """Mappings are compared with their defaults filled in. A key that one side lacks is None there."""
    tables = [_of_whole(a), _of_whole(b)]
    is_one_model = a.plan.chip.name == b.plan.chip.name  # or else nearly every figure differs
    changed = {key for run in (a, b) for key, figure in run.plan.chip.figures.items() if figure.kind == "override"}
    for table, run in zip(tables, (a, b), strict=True):
        chip = run.plan.chip
        table["hardware"] = {key: getattr(chip, key) for key in chip.figures if is_one_model or key in changed}
    are_launches = isinstance(a, Run) and isinstance(b, Run)
    for pair in pairs:
        for table, step in zip(tables, pair, strict=True):
            if step and pair.a and pair.b:
                table |= _of_launch(step.run.plan) if are_launches else _of_step(step, fold(pair.name))
    if (a.plan.scenario is None) or (b.plan.scenario is None) or a.plan.name != b.plan.name:
        for table in tables:  # the keys of two workloads have nothing to do with each other
            table.pop("problem", None)
    if are_launches and not (a.plan.scenario and b.plan.scenario):
        for table, step in zip(tables, pairs[0], strict=True):
            assert step
            table |= _of_bare_kernel(step.run.plan)
    before, after = (dict(_flat(json.loads(json.dumps(table, default=_plain)))) for table in tables)
    differing = (key for key in before | after if before.get(key) != after.get(key))
    return [{"key": key, "value": [before.get(key), after.get(key)]} for key in differing]


def problem_keys(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Those that change what is computed."""
    keys = [row["key"] for row in rows if row["key"].startswith(("problem.", "tensor_bytes"))]
    return [key for key in keys if key.rpartition("problem.")[2] not in _CODE_KEYS]


def _of_whole(run: AnyRun) -> dict[str, Any]:
    scenario = run.plan.scenario or {}
    table = {"workload": run.plan.name, "chip": run.plan.chip.name, "l2": scenario.get("l2")}
    return table | {"problem": _problem(scenario)}


def _problem(scenario: Mapping[str, Any] | None) -> dict[str, Any]:
    """Steps are compared one by one, and the folder is only where the scenario lay."""
    return {key: value for key, value in (scenario or {}).get("problem", {}).items() if key not in ("steps", "folder")}


def _of_launch(plan: Plan) -> dict[str, Any]:
    return {"mapping": plan.mapping}


def _of_step(step: Step, name: str) -> dict[str, Any]:
    plan = step.run.plan
    own = {"workload": plan.name, "problem": _problem(plan.scenario)}
    return {f"problem.steps.{name}": own, f"mapping.{name}": plan.mapping}


def _of_bare_kernel(plan: Plan) -> dict[str, Any]:
    """It has no scenario, so the sizes of its tensors stand for its problem."""
    is_left = plan.l2 is not None and len(plan.l2.dirty) > 0
    return {
        "l2": "warm" if plan.warm else "full" if plan.residue else "as earlier launches left it" if is_left else "cold",
        "block_dim": plan.program.blocks,
        "tensor_bytes": sorted(tensor.nbytes for tensor in plan.program.tensors if tensor.kind != "workspace"),
    }


def _flat(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flat(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for place, item in enumerate(value):
            yield from _flat(item, f"{path}[{place}]")
    else:
        yield path, value


def _plain(value: Any) -> Any:
    """As a saved result holds it, so that saving changes no key."""
    return dict(value) if isinstance(value, Mapping) else as_saved(value)
