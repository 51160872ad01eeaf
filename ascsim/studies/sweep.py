"""One row for each combination of some keys' values. A point that fails is a row with its reason."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from pathlib import PurePath
from types import NoneType
from typing import Any

from attrs import frozen

from ascsim.base import progress
from ascsim.base.choices import EngineChoice
from ascsim.base.digest import digest
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.base.errors import ScenarioError
from ascsim.files.inputs import InputIsOutput, Inputs
from ascsim.files.records import unstructure
from ascsim.files.tables import write_csv
from ascsim.files.text import StrPath, fold
from ascsim.recorder.request import MAX_INSTRUCTIONS
from ascsim.reports.sequence_report import accuracy_of
from ascsim.runs.running import plan, run
from ascsim.runs.scenario import Scenario, holding, origin_of
from ascsim.runs.sequence_record import AnyPlan, AnyRun, launches_of
from ascsim.runs.stages import AnyScenario, Options, as_scenario
from ascsim.studies.grid import Grid, read_grid
from ascsim.studies.journal import Journal, fingerprint
from ascsim.studies.workers import WorkerDied, Workers
from ascsim.workloads import find_workload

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
    _inputs: Inputs

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "keys": list(self.keys), "rows": list(self.rows), "accuracy": list(self._notes)}

    def write_csv(self, path: StrPath) -> None:
        self._inputs.check_output(path)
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
    scenario, marks = _with_varied_inputs(scenario, grid)
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    shown = [dict.fromkeys(point) | unstructure(point) for point in points]
    with origin_of(scenario).inputs.copy().reading() as inputs:
        saved = None if journal is None else Journal(journal)
        stamp = [fingerprint(scenario), simulate, max_instructions] if saved else []
        names = [
            json.dumps([*stamp, point, *filter(None, own)], default=str)
            for point, own in zip(shown, product(*marks), strict=True)
        ]
        with progress.job(), Workers(jobs, executor) as workers:
            rows = _rows(partial(_noting_inputs, scenario, simulate, options), points, names, saved, workers)
    notes = dict.fromkeys(row["accuracy"] for row in rows if "accuracy" in row)
    table = [point | {column: row.get(column) for column in _COLUMNS} for point, row in zip(shown, rows, strict=True)]
    return Sweep(list(grid), table, list(notes), inputs)


def _with_varied_inputs(scenario: Scenario, grid: Grid) -> tuple[Scenario, list[list[str]]]:
    """The scenario, holding every file that a value names. And for each value, a digest of what its row cannot show."""
    held, varied, marks = origin_of(scenario).inputs.digests, Inputs(), list[list[str]]()
    with varied.reading():
        for key, values in grid.items():
            marks.append([])
            for value in values:
                with Inputs().reading() as inputs:
                    meaning = _tried(scenario, key, value)
                files = sorted(inputs.digests.items() - held.items())
                marks[-1].append("" if _is_plain(meaning) and not files else digest([meaning, files]))
    return holding(scenario, varied), marks


def _tried(scenario: Scenario, key: str, value: object) -> object:
    """The value, or the workload that it names, once its files are read. What is wrong with it, its rows will say."""
    try:
        if key == "workload":
            return find_workload(value, origin_of(scenario).modules.copy())
        if isinstance(value, str | PurePath | Mapping):
            scenario.replace({key: value})
    except InputIsOutput:
        raise
    except Exception:
        pass
    return value


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if type(value) is list else type(value) in (bool, int, float, str, NoneType)


def _rows(
    evaluate: Callable[[Row], Row], points: list[Row], names: list[str], saved: Journal | None, workers: Workers
) -> list[Row]:
    rows = {i: kept for i, name in enumerate(names) if saved and (kept := saved.get(name))}
    todo = [i for i in range(len(points)) if i not in rows]
    # A process imports a module, and may load a table, only for its first row. So each row lists all read so far.
    found = {path: then for row in rows.values() for path, then in row["inputs"].items()}
    for place, row in workers.map(evaluate, [points[i] for i in todo], "sweeping"):
        if isinstance(row, WorkerDied):
            rows[todo[place]] = {"status": "failed", "reason": str(row)}
            continue
        rows[todo[place]] = row
        found = row.pop("inputs") | found
        if saved:
            saved.add(names[todo[place]], row | {"inputs": found} if found else row)
    Inputs(found).read_again()
    return [rows[i] for i in range(len(points))]


def _noting_inputs(base: Scenario, simulate: bool, options: Options, point: Row) -> Row:
    with Inputs().reading() as inputs:
        row = _evaluate(base, simulate, options, point)
    return row | {"inputs": dict(inputs.digests.items() - origin_of(base).inputs.digests.items())}


def _evaluate(base: Scenario, simulate: bool, options: Options, point: Mapping[str, Any]) -> Row:
    try:
        scenario = base.replace(point)
        result = run(scenario, options) if simulate else None
        planned = result.plan if result else plan(scenario, max_instructions=options.max_instructions)
    except ScenarioError as error:
        return {"status": "illegal", "reason": str(error).removeprefix(f"{base.source}: ")}
    except Exception as error:  # a fault in a user's workload must not end the sweep
        return {"status": "failed", "reason": f"{type(error).__name__}: {error}"}
    errors, maps = (result or planned).errors, [launch.memory for launch in launches_of(planned)]
    row: Row = {
        "status": "error" if errors else "ok",
        "reason": f"{errors[0].code}: {errors[0].message}" if errors else _idle_keys(point, planned),
        "ub_needed_bytes": max(memory["UB"].needed_bytes for memory in maps),
        "overflow_bytes": max(found.overflow_bytes for memory in maps for found in memory.values()),
    }
    return row | _timed(result) if result and not result.hung else row


def _idle_keys(point: Mapping[str, Any], planned: AnyPlan) -> str | None:
    ignored = tuple(f"mapping.{fold(key)}." for key in planned.ignored_keys)
    idle = [key for key in point if f"{fold(key)}.".startswith(ignored)]
    return f"{', '.join(idle)}: has no effect with this scheduler and problem" if idle else None


def _timed(result: AnyRun) -> Row:
    return {
        **result.summary.balance(),
        **result.summary.traffic(),
        "duration_us": result.duration_us,
        "kernel_us": result.kernel_us,
        "bottleneck": result.summary.bottleneck()["resource"],
        "accuracy": accuracy_of(result)["note"],
    }
