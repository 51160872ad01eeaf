"""Predicted against measured. A row that fails to simulate stays in, as a miss."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import combinations
from statistics import median
from typing import Any

import numpy as np
from attrs import frozen

from ascsim.base import progress
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.base.errors import AscsimError, ScenarioError
from ascsim.engine.simulate import EngineChoice
from ascsim.files.text import StrPath
from ascsim.hardware.accuracy import family
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.runs.running import run
from ascsim.runs.stages import Options
from ascsim.studies.measurements import Measurement, read_measurements
from ascsim.studies.workers import WorkerDied, Workers

Row = dict[str, Any]
MISS = 1.0  # the error that a failed row counts as
_CLEAR_DIFFERENCE = 0.05
_QUICK_US = 40


@frozen(eq=False, repr=False)
class Validation(Displayable):
    """`is_split` says that the shipped models were calibrated on the rows that are not held out."""

    _view = "validation"

    rows: Sequence[Row]
    is_split: bool

    def to_dict(self) -> dict[str, Any]:
        suites = {}
        for suite, rows in _grouped(self.rows, lambda row: row["suite"]).items():
            suites[suite] = _errors(rows) | {
                "chips": {c: _errors(own) for c, own in _grouped(rows, lambda r: r["chip"]).items()}
            }
            if self.is_split:
                for side, held_out in (("held_out", True), ("fitted", False)):
                    suites[suite][side] = _errors([row for row in rows if row["held_out"] == held_out])
        report = {
            "schema": SCHEMA,
            "rows": list(self.rows),
            "summary": suites,
            **_order_and_pipes(self.rows),
            "series": self.series(),
        }
        if self.is_split:
            report["held_out"] = _order_and_pipes([row for row in self.rows if row["held_out"]])
        return report

    def series(self) -> list[Row]:
        """For each set of rows that solve one problem: how far from the best measured is the one that we rank first."""
        found = []
        for name, rows in _grouped(self.rows, lambda row: row["series"]).items():
            if name and len(rows) > 1:
                ours, best = (
                    min(rows, key=lambda r: r["predicted_us"] or np.inf),
                    min(rows, key=lambda r: r["measured_us"]),
                )
                regret = ours["measured_us"] / best["measured_us"] - 1
                found.append(
                    {
                        "series": name,
                        "rows": len(rows),
                        "ranked_first": ours["id"],
                        "best": best["id"],
                        "regret": regret,
                    }
                )
        return found

    def accuracy_table(self) -> dict[str, Any]:
        """The contents of models/accuracy.json, from which each report takes its statement of trust."""
        groups = _grouped(self.rows, lambda row: (row["family"], row["architecture"], row["chip"]))
        return {
            "groups": [
                dict(zip(("family", "architecture", "chip"), key, strict=True))
                | {
                    "fitted_rows": sum(not row["held_out"] for row in rows),
                    "held_out_errors": sorted(round(abs(row["error"]), 4) for row in rows if row["held_out"]),
                }
                for key, rows in sorted(groups.items())
            ]
        }


def _grouped(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def _errors(rows: Sequence[Row]) -> dict[str, Any]:
    errors = [abs(row["error"]) for row in rows]
    middle, high = map(float, np.percentile(errors, [50, 90])) if errors else (None, None)
    return {
        "rows": len(rows),
        "failed": sum(row["predicted_us"] is None for row in rows),
        "median_error": middle,
        "p90_error": high,
    }


def _order_and_pipes(rows: Sequence[Row]) -> dict[str, Any]:
    pairs = [
        None not in (fast["predicted_us"], slow["predicted_us"]) and fast["predicted_us"] < slow["predicted_us"]
        for name, own in _grouped(rows, lambda row: row["series"]).items()
        for fast, slow in combinations(sorted(own, key=lambda row: row["measured_us"]), 2)
        if name and slow["measured_us"] > (1 + _CLEAR_DIFFERENCE) * fast["measured_us"]
    ]
    pipes = [row["busiest_pipe"] for row in rows if row["busiest_pipe"]]
    contests = [pipe["measured"] == pipe["predicted"] for pipe in pipes if pipe["published"] > 1]
    return {
        "order": {"pairs": len(pairs), "right": sum(pairs)},
        "busiest_pipe": {
            "rows": len(contests),
            "right": sum(contests),
            "median_error": median(abs(pipe["error"]) for pipe in pipes) if pipes else None,
        },
    }


def _predict(
    model: Chip | None, options: Options, row: Measurement
) -> tuple[float | None, Mapping[str, float], str, str | None]:
    """The duration, the pipe times, the kernel's family, and why it failed if it did."""
    try:
        result = run(row.load(model), options)
    except AscsimError as error:
        return None, {}, str(row.scenario.get("workload")), str(error)
    assert result.plan.scenario is not None
    name = family(result.plan.scenario, result.plan.mapping)
    if result.hung:
        return None, {}, name, result.errors[0].message
    return result.duration_us, result.summary.pipes() if row.pipes else {}, name, None


def _scored(row: Measurement, outcome: tuple[float | None, Mapping[str, float], str, str | None] | WorkerDied) -> Row:
    predicted, pipes, name, failure = (None, {}, "", str(outcome)) if isinstance(outcome, WorkerDied) else outcome
    busiest = None
    if any(row.pipes.values()):
        key = max(row.pipes, key=lambda key: row.pipes[key])
        ours = max(row.pipes, key=lambda key: pipes.get(key, 0)) if pipes else None
        busiest = {
            "measured": key,
            "predicted": ours,
            "error": pipes.get(key, 0) / row.pipes[key] - 1,
            "published": len(row.pipes),
        }
    return {
        "id": row.id,
        "suite": row.suite,
        "family": name,
        "chip": row.chip.name,
        "architecture": row.chip.architecture,
        "series": row.series,
        "held_out": row.held_out,
        "measured_us": row.duration_us,
        "predicted_us": predicted,
        "error": MISS if predicted is None else predicted / row.duration_us - 1,
        "busiest_pipe": busiest,
        "failure": failure,
        "note": row.note,
    }


def validate(
    path: StrPath | None = None,
    *,
    match: str = "",
    quick: bool = False,
    chip: Chip | StrPath | None = None,
    jobs: int | None = None,
    executor: Executor | str | None = None,
    engine: EngineChoice = "auto",
) -> Validation:
    """Simulate each measurement, by default the shipped ones.

    `match` keeps the ids that contain it, and `quick` the launches under 40 µs. `chip` replaces every row's chip.
    """
    rows = [row for row in read_measurements(path) if match in row.id and (not quick or row.duration_us < _QUICK_US)]
    if not rows:
        raise ScenarioError(f"no measurement has an id that contains '{match}'" + " and is quick" * quick)
    model, options = None if chip is None else load_chip(chip), Options.of("cheap", engine)
    with progress.job(), Workers(jobs, executor) as workers:
        outcomes = dict(workers.map(partial(_predict, model, options), rows, "validating"))
    return Validation([_scored(row, outcomes[i]) for i, row in enumerate(rows)], path is None)
