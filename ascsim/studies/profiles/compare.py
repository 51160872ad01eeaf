"""Simulates each operator of a capture, and ranks them by the time that could be saved."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import median
from typing import Any, Literal

from attrs import frozen

from ascsim.base import progress
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.base.errors import AscsimError
from ascsim.engine.simulate import EngineChoice
from ascsim.files.inputs import Inputs
from ascsim.files.records import Positive, convert
from ascsim.files.text import StrPath
from ascsim.hardware.accuracy import is_within_error, trust
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.runs.running import run
from ascsim.runs.stages import Options
from ascsim.studies.measurements import write_measurements
from ascsim.studies.profiles.capture import Calls, Signature, read_capture
from ascsim.studies.profiles.operators import translate
from ascsim.studies.workers import WorkerDied, Workers
from ascsim.workloads.profiled import Skip, Translation

Row = dict[str, Any]
_MAX_INSTRUCTIONS = 20_000_000  # one operator must not hold up the table


@frozen(eq=False, repr=False)
class Comparison(Displayable):
    _view = "comparison"

    chip: str
    rows: Sequence[Row]
    skipped: Sequence[Row]
    _inputs: Inputs

    def to_dict(self) -> dict[str, Any]:
        tasks = sum(row["calls"] for row in [*self.rows, *self.skipped])
        return {
            "schema": SCHEMA,
            "chip": self.chip,
            "tasks": tasks,
            "rows": list(self.rows),
            "skipped": list(self.skipped),
        }

    def write_measurements(self, path: StrPath) -> None:
        """The rows, in the form that `validate` and `calibrate` read."""
        entries = [
            {
                "id": f"{row['operator']}/{row['shapes']}/{row['dtype']}/{number}",
                "suite": "library",
                "scenario": row["scenario"],
                "measured": {"duration_us": row["measured_us"], **row["measured_pipes"]},
                "note": f"The median of {row['calls']} calls. {row['assumes']}".strip(),
            }
            for number, row in enumerate(self.rows)
        ]
        self._inputs.check_output(path)
        write_measurements(path, entries)


def compare(
    path: StrPath,
    chip: Chip | StrPath,
    *,
    l2: Literal["cold", "warm"] = "cold",
    top: int = 200,
    jobs: int | None = None,
    engine: EngineChoice = "auto",
) -> Comparison:
    """Of the operators that can be simulated, it takes the `top` with the most measured time."""
    top = convert(Positive, top, "top")
    l2, options = convert(Literal["cold", "warm"], l2, "l2"), Options.of("cheap", engine, _MAX_INSTRUCTIONS)
    skipped: defaultdict[tuple[str, str], list[float]] = defaultdict(lambda: [0, 0.0])

    def skip(signature: Signature, reason: str, count: int, us: float) -> None:
        entry = skipped[signature.operator, reason]
        entry[:] = entry[0] + count, entry[1] + us

    with progress.job(), Workers(jobs) as workers, Inputs().reading() as inputs:
        model = load_chip(chip)
        chosen: list[tuple[Signature, Calls, Translation]] = []
        for signature, calls in sorted(read_capture(path).items(), key=lambda item: -sum(item[1].durations_us)):
            if calls.untimed:
                skip(signature, "no duration was recorded", calls.untimed, 0)
            if not calls.durations_us:
                continue
            try:
                translation = translate(signature)
                if len(chosen) >= top:
                    raise Skip(f"it is not among the {top} that take the most time; raise --top")
                chosen.append((signature, calls, translation))
            except Skip as reason:
                skip(signature, str(reason), len(calls.durations_us), sum(calls.durations_us))
        named = chip.name if isinstance(chip, Chip) else model.name if "." not in str(chip) else os.path.abspath(chip)
        changed = {
            key: figure.value
            for key, figure in model.figures.items()
            if figure.kind == "override" and isinstance(chip, Chip)
        }
        common = {"chip": named, "l2": l2} | ({"hardware": changed} if changed else {})
        tables = [{"workload": t.workload, **common, "problem": t.problem} for _, _, t in chosen]
        outcomes = dict(workers.map(partial(_simulate, model, options), tables, "simulating"))
    rows: list[Row] = []
    for i, (signature, calls, translation) in enumerate(chosen):
        if isinstance(outcome := outcomes[i], str | WorkerDied):
            skip(signature, str(outcome), len(calls.durations_us), sum(calls.durations_us))
        else:
            rows.append(_row(signature, calls, translation, outcome) | {"scenario": tables[i]})
    left: list[Row] = [
        {"operator": op, "calls": n, "total_us": round(us, 3), "reason": why} for (op, why), (n, us) in skipped.items()
    ]
    return Comparison(
        model.name, sorted(rows, key=lambda r: -r["saving_us"]), sorted(left, key=lambda r: -r["total_us"]), inputs
    )


def _simulate(chip: Chip, options: Options, table: Mapping[str, Any]) -> Row | str:
    try:
        result = run({**table, "chip": chip}, options)
    except AscsimError as error:
        return str(error).split(". ")[0]
    if result.errors:
        return f"our default mapping has a finding: {result.errors[0].code}"
    return {
        "simulated_us": result.duration_us,
        "limiting_pipe": result.summary.bottleneck()["resource"],
        "accuracy": trust(chip, result.plan.scenario, result.plan.mapping),
    }


def _row(signature: Signature, calls: Calls, translation: Translation, simulated: Row) -> Row:
    measured, count, pipes = median(calls.durations_us), len(calls.durations_us), calls.pipes()
    return {
        "operator": signature.operator,
        "shapes": signature.shapes.rstrip(";"),
        "dtype": translation.problem.get("dtype", signature.dtypes.partition(";")[0]),
        "calls": count,
        "measured_us": round(measured, 6),
        **simulated,
        "saving_us": count * max(0.0, measured - simulated["simulated_us"]),
        "within_error": is_within_error(1 - simulated["simulated_us"] / measured, simulated["accuracy"]),
        "measured_pipe": max(pipes, key=lambda key: pipes[key]).removesuffix("_us") if pipes else None,
        "measured_pipes": pipes,
        "assumes": translation.assumes,
    }
