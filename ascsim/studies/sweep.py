"""One row for each combination of some keys' values. A point that fails is a row with its reason."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from typing import Any

from attrs import frozen

from ascsim.base import progress
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.base.errors import ScenarioError
from ascsim.engine.simulate import EngineChoice
from ascsim.files.records import unstructure
from ascsim.files.tables import write_csv
from ascsim.files.text import StrPath
from ascsim.hardware.accuracy import trust
from ascsim.recorder.request import MAX_INSTRUCTIONS
from ascsim.runs.scenario import Scenario
from ascsim.runs.stages import AnyScenario, Options, as_scenario, plan, run
from ascsim.studies.grid import read_grid
from ascsim.studies.journal import Journal, fingerprint
from ascsim.studies.workers import WorkerDied, Workers

Row = dict[str, Any]
_COLUMNS = (
    "status", "duration_us", "kernel_us", "bottleneck", "imbalance", "idle_cores", "l2_hit_rate", "dram_bytes",
    "ub_needed_bytes", "overflow_bytes", "reason",
)  # fmt: skip


@frozen(eq=False, repr=False)
class Sweep(Displayable):
    """A row's `status` is ok, error (the kernel has an error finding), illegal (the host refuses it) or failed."""

    _view = "sweep"

    keys: Sequence[str]
    rows: Sequence[Row]
    _notes: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "keys": list(self.keys), "rows": list(self.rows), "accuracy": list(self._notes)}

    def write_csv(self, path: StrPath) -> None:
        write_csv(path, self.rows)


def sweep(
    scenario: AnyScenario,
    vary: Mapping[str, Any],
    *,
    simulate: bool = True,
    journal: StrPath | None = None,
    jobs: int | None = None,
    executor: Executor | str | None = None,
    max_instructions: int = MAX_INSTRUCTIONS,
    engine: EngineChoice = "auto",
) -> Sweep:
    """`vary` maps dotted keys to their values. Without `simulate`, points are only planned.

    Rows are saved in the file `journal` as they come, and those already there are not run again.
    `executor` is a concurrent.futures.Executor or the address of a Dask scheduler; by default, `jobs` processes.
    """
    scenario, options = as_scenario(scenario), Options.of("cheap", engine, max_instructions)
    grid = read_grid(scenario, vary)
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    shown = [dict.fromkeys(point) | unstructure(point) for point in points]
    saved = None if journal is None else Journal(journal)
    stamp = [fingerprint(scenario), simulate, max_instructions] if saved else []
    names = [json.dumps([*stamp, point], default=str) for point in shown]
    rows = {i: saved.rows[name] for i, name in enumerate(names) if saved and name in saved.rows}
    todo = [i for i in range(len(points)) if i not in rows]
    with progress.job(), Workers(jobs, executor) as workers:
        evaluate = partial(_evaluate, scenario, simulate, options)
        for place, row in workers.map(evaluate, [points[i] for i in todo], "sweeping"):
            rows[todo[place]] = {"status": "failed", "reason": str(row)} if isinstance(row, WorkerDied) else row
            if saved and not isinstance(row, WorkerDied):
                saved.add(names[todo[place]], row)
    notes = dict.fromkeys(rows[i]["accuracy"] for i in range(len(points)) if "accuracy" in rows[i])
    table = [point | {column: rows[i].get(column) for column in _COLUMNS} for i, point in enumerate(shown)]
    return Sweep(list(grid), table, list(notes))


def _evaluate(base: Scenario, simulate: bool, options: Options, point: Mapping[str, Any]) -> Row:
    try:
        scenario = base.replace(point)
        result = run(scenario, options) if simulate else None
        planned = result.plan if result else plan(scenario, max_instructions=options.max_instructions)
    except ScenarioError as error:
        return {"status": "illegal", "reason": str(error).removeprefix(f"{base.source}: ")}
    except Exception as error:  # a fault in a user's workload must not end the sweep
        return {"status": "failed", "reason": f"{type(error).__name__}: {error}"}
    errors = (result or planned).errors
    row: Row = {
        "status": "error" if errors else "ok",
        "reason": f"{errors[0].code}: {errors[0].message}" if errors else None,
        "ub_needed_bytes": planned.memory["UB"].needed_bytes,
        "overflow_bytes": max(found.overflow_bytes for found in planned.memory.values()),
    }
    if not errors and (
        idle := [key for key in point if key.startswith("mapping.") and key.split(".")[1] in planned.ignored_keys]
    ):
        row["reason"] = f"{', '.join(idle)}: has no effect with this scheduler and problem"
    if result and not result.timeline.hung:
        summary = result.summary
        row |= summary.balance() | summary.traffic()
        row |= {
            "duration_us": result.duration_us,
            "kernel_us": planned.chip.us(result.timeline.kernel_cycles),
            "bottleneck": summary.bottleneck()["resource"],
            "accuracy": trust(planned.chip, planned.scenario, planned.mapping)["note"],
        }
    return row
