"""Simulates each operator of a capture, and ranks them by the time that could be saved."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from attrs import field, frozen

from ascsim.base import progress
from ascsim.base.choices import EngineChoice, L2State
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.base.errors import AscsimError, ScenarioError
from ascsim.files.inputs import Inputs
from ascsim.files.records import Positive, convert
from ascsim.files.text import StrPath
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.runs.record import Run
from ascsim.runs.running import run
from ascsim.runs.stages import Options
from ascsim.studies.measurements import write_measurements
from ascsim.studies.profiles.capture import Calls, Signature, earliest, read_capture
from ascsim.studies.profiles.clues import chip_warnings
from ascsim.studies.profiles.folders import find_tables
from ascsim.studies.profiles.operators import is_communication, translate
from ascsim.studies.profiles.replay import Replayer
from ascsim.studies.profiles.rows import Row, Simulated, Skipped, oversized_warnings, simulated_row
from ascsim.studies.profiles.sizes import Translations, with_keys, with_rows
from ascsim.studies.workers import Workers
from ascsim.workloads.profiled import Skip, Translation

MAX_REPLAYED = 2000
MAX_INSTRUCTIONS = 20_000_000  # one operator must not hold up the table

Capture = Mapping[Signature, Calls]
Scenarios = Mapping[Signature, Mapping[str, Any]]
Outcomes = dict[Signature, Simulated | str]


@frozen(eq=False, repr=False)
class Comparison(Displayable):
    """`covered_share` is the share of the measured time, communication aside, that is in `rows`."""

    _view = "comparison"

    chip: str
    rows: Sequence[Row]
    skipped: Sequence[Row]
    _inputs: Inputs
    communication_us: float = field(default=0.0, kw_only=True)
    warnings: Sequence[str] = field(default=(), kw_only=True)
    in_order: bool = field(default=False, kw_only=True)

    @property
    def covered_share(self) -> float:
        covered, left = (sum(row["total_us"] for row in rows) for rows in (self.rows, self.skipped))
        return float(covered / (covered + max(0.0, left - self.communication_us))) if covered else 0.0

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "chip": self.chip,
            "tasks": sum(row["calls"] for row in [*self.rows, *self.skipped]),
            "total_us": round(sum(row["total_us"] for row in [*self.rows, *self.skipped]), 3),
            "communication_us": self.communication_us,
            "covered_us": round(sum(row["total_us"] for row in self.rows), 3),
            "covered_share": self.covered_share,
            "simulated_us": sum(row["simulated_total_us"] for row in self.rows),
            "in_order": self.in_order,
            "warnings": list(self.warnings),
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
    l2: L2State = "cold",
    top: int = 200,
    jobs: int | None = None,
    engine: EngineChoice = "auto",
    in_order: bool = False,
    max_instructions: int = MAX_INSTRUCTIONS,
    kv_len: int | None = None,
) -> Comparison:
    """`path` is a profiler's table or its folder. Of the operators that can be simulated, it takes the `top` by time.

    Each is simulated alone, or with `in_order`, every call is simulated after those that ran before it. `kv_len` is
    the mean number of keys that a sequence has in a paged cache.
    """
    top, in_order = convert(Positive, top, "top"), convert(bool, in_order, "in_order")
    kv_len = None if kv_len is None else convert(Positive, kv_len, "kv_len")
    l2, options = convert(L2State, l2, "l2"), Options.of("cheap", engine, max_instructions)
    if in_order and l2 not in ("cold", "dirty"):
        raise ScenarioError(f"l2: in order, L2 starts cold or dirty, and not {l2}. Leave out one of the two.")
    with progress.job(), Workers(jobs) as workers, Inputs().reading() as inputs:
        model, (paths, warnings), skipped = load_chip(chip), find_tables(path), Skipped()
        capture = read_capture(*paths, ordered=in_order)
        warnings += chip_warnings(capture, model)
        translations = with_rows(_translated(capture, kv_len, in_order, skipped), capture)
        chosen, common = _chosen(translations, capture, top, skipped), _chip_keys(chip, model) | {"l2": l2}
        scenarios = {signature: _scenario(translation, common) for signature, translation in chosen.items()}
        runnable = {key: table | {"chip": model} for key, table in scenarios.items()}
        if in_order:
            outcomes = _in_order(capture, runnable, Replayer(model, options, l2 == "dirty"), warnings)
        else:
            outcomes = _each_alone(runnable, options, workers)
    found = _rows(chosen, outcomes, capture, skipped)
    rows: list[Row] = [row | {"scenario": scenarios[signature]} for signature, row in found.items()]
    rows.sort(key=lambda row: -row["saving_us"])
    warnings += oversized_warnings(rows)
    talking = round(sum(sum(calls.durations_us) for key, calls in capture.items() if is_communication(key)), 3)
    return Comparison(
        model.name, rows, skipped.rows(), inputs, communication_us=talking, warnings=warnings, in_order=in_order
    )


def _translated(capture: Capture, kv_len: int | None, in_order: bool, skipped: Skipped) -> Translations:
    """Those that take the most time come first."""
    found: dict[Signature, Translation] = {}
    for signature, calls in sorted(capture.items(), key=lambda item: -sum(item[1].durations_us)):
        if calls.untimed:
            skipped.add(signature, "no duration was recorded", calls.untimed, 0)
        if not calls.durations_us:
            continue
        try:
            found[signature] = with_keys(translate(signature), kv_len, in_order)
        except Skip as reason:
            skipped.add_all(signature, str(reason), calls)
    return found


def _chosen(translations: Translations, capture: Capture, top: int, skipped: Skipped) -> Translations:
    reason = f"it is not among the {top} that take the most time; raise --top"
    for signature in list(translations)[top:]:
        skipped.add_all(signature, reason, capture[signature])
    return dict(list(translations.items())[:top])


def _rows(chosen: Translations, outcomes: Outcomes, capture: Capture, skipped: Skipped) -> dict[Signature, Row]:
    rows = {}
    for signature, translation in chosen.items():
        if isinstance(outcome := outcomes[signature], str):
            assumed = f" ({translation.assumes})" * bool(translation.assumes)
            skipped.add_all(signature, outcome + assumed, capture[signature])
        else:
            rows[signature] = simulated_row(signature, capture[signature], translation, outcome)
    return rows


def _scenario(translation: Translation, common: Mapping[str, Any]) -> dict[str, Any]:
    mapping = {"mapping": translation.mapping} if translation.mapping else {}
    return {"workload": translation.workload, **common, "problem": translation.problem, **mapping}


def _chip_keys(given: Chip | StrPath, model: Chip) -> dict[str, Any]:
    """As a scenario names it."""
    if not isinstance(given, Chip):
        return {"chip": model.name if "." not in str(given) else os.path.abspath(given)}
    changed = {key: figure.value for key, figure in model.figures.items() if figure.kind == "override"}
    return {"chip": model.name} | ({"hardware": changed} if changed else {})


def _each_alone(scenarios: Scenarios, options: Options, workers: Workers) -> Outcomes:
    signatures = list(scenarios)
    found = workers.map(partial(_simulate, options), list(scenarios.values()), "simulating")
    return {signatures[i]: outcome if isinstance(outcome, Simulated) else str(outcome) for i, outcome in found}


def _simulate(options: Options, table: Mapping[str, Any]) -> Simulated | str:
    try:
        result = run(table, options)
    except AscsimError as error:
        return Simulated.of(str(error))
    assert isinstance(result, Run)
    return Simulated.of(result)


def _in_order(capture: Capture, scenarios: Scenarios, replayer: Replayer, warnings: list[str]) -> Outcomes:
    order = earliest({key: capture[key] for key in scenarios}, MAX_REPLAYED)
    warnings += _replay_warnings([capture[key] for key in scenarios], len(order))
    others = earliest({key: calls for key, calls in capture.items() if key not in scenarios}, MAX_REPLAYED)
    tasks = sorted(order + [task for task in others if order and task < order[-1]])
    outcomes: Outcomes = {}
    for signature, outcome in replayer.replay(tasks, scenarios):
        if signature not in outcomes or isinstance(outcome, str):
            outcomes[signature] = Simulated.of(outcome)
        elif isinstance(first := outcomes[signature], Simulated):
            first.durations_us.append(outcome.duration_us)
    return dict.fromkeys(scenarios, f"it first runs after the {MAX_REPLAYED:,} tasks that are replayed") | outcomes


def _replay_warnings(simulated: Sequence[Calls], replayed: int) -> Iterator[str]:
    if (total := sum(len(calls.durations_us) for calls in simulated)) > replayed:
        yield f"the first {replayed:,} of {total:,} tasks were replayed. A later call counts as the median of those."
    starts = [start for calls in simulated for start in calls.starts[:MAX_REPLAYED]]
    if len(starts) > 1 and len(set(starts)) <= len(starts) / 2:
        yield "its start times are missing or rounded, so the tasks were replayed in the order of the rows."
