"""Predicted against measured. A row that fails to simulate stays in, as a miss."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import cache, partial
from typing import Any, NamedTuple

from attrs import evolve, frozen

from ascsim.base import progress
from ascsim.base.choices import EngineChoice
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.base.errors import AscsimError, ScenarioError
from ascsim.base.garbage import rare_collections
from ascsim.files.text import StrPath
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.hardware.ranges import Subject
from ascsim.runs.running import finish, prepare
from ascsim.runs.sequence_record import AnyRun
from ascsim.runs.stages import Options
from ascsim.studies.coverage import coverage
from ascsim.studies.measurements import Measurement, by_launch, read_measurements
from ascsim.studies.overlays import overlaid, shipped_folds
from ascsim.studies.scores import GROUPS, Row, errors, grouped, order_and_pipes, regrets
from ascsim.studies.workers import WorkerDied, Workers
from ascsim.workloads.families import subject_of

MISS = 1.0  # the error that a failed row counts as
_QUICK_US = 40


@frozen(eq=False, repr=False)
class Validation(Displayable):
    """`is_split` says that the shipped models were calibrated on the rows that are not held out.

    If each row was simulated with its source left out of calibration, `as_shipped` has the same by the shipped models.
    """

    _view = "validation"

    rows: Sequence[Row]
    is_split: bool
    as_shipped: "Validation | None" = None

    def to_dict(self) -> dict[str, Any]:
        rows = self.rows
        report = {
            "schema": SCHEMA,
            "sources_left_out": self.as_shipped is not None,
            "rows": list(rows),
            "overall": self._errors(rows),
            "summary": {
                suite: self._errors(own) | {"chips": {c: errors(each) for c, each in grouped(own, "chip").items()}}
                for suite, own in grouped(rows, "suite").items()
            },
            "sources": {source: self._errors(own) for source, own in grouped(rows, "source").items()},
            **order_and_pipes(rows),
            "series": self.series(),
        }
        if self.is_split:
            report["groups"] = {name: self._errors(list(filter(holds, rows))) for name, holds in GROUPS.items()}
            report["held_out"] = order_and_pipes([row for row in rows if row["held_out"]])
        if self.as_shipped:
            report["coverage"] = coverage(rows, self.as_shipped.rows)
        return report

    def _errors(self, rows: Sequence[Row]) -> dict[str, Any]:
        sides = {"held_out": True, "fitted": False} if self.is_split else {}
        return errors(rows) | {side: errors([r for r in rows if r["held_out"] == held]) for side, held in sides.items()}

    def series(self) -> list[Row]:
        """For each set of rows that solve one problem: how far from the best measured is the one that we rank first."""
        return regrets(self.rows)

    def accuracy_table(self) -> dict[str, Any]:
        """The held-out errors of each kernel on each chip."""
        groups = []
        for family, rows in sorted(grouped(self.rows, "family").items()):
            for chip, own in sorted(grouped(rows, "chip").items()):
                held_out = sorted(round(abs(row["error"]), 4) for row in own if row["held_out"])
                names = {"family": family, "architecture": own[0]["architecture"], "chip": chip}
                groups.append(names | {"fitted_rows": len(own) - len(held_out), "held_out_errors": held_out})
        return {"groups": groups}


class _Prediction(NamedTuple):
    duration_us: float | None = None
    pipes: Mapping[str, float] = {}
    subject: Subject | None = None
    failure: str | None = None


class _Job(NamedTuple):
    row: Measurement
    chips: Sequence[Chip]  # which differ in fitted constants at most, so that one recording serves them all
    wants_pipes: bool


def _predict(options: Options, job: _Job) -> list[_Prediction]:
    first, *others = job.chips
    try:
        with rare_collections():
            prepared = prepare(job.row.load(first), options.max_instructions)
            plans = [prepared.plan, *(evolve(prepared.plan, chip=job.row.load(chip).chip) for chip in others)]
            return [_prediction(finish(prepared._replace(plan=plan), options), job.wants_pipes) for plan in plans]
    except AscsimError as error:
        return [_Prediction(failure=str(error))] * len(job.chips)


def _prediction(result: AnyRun, wants_pipes: bool) -> _Prediction:
    subject = subject_of(result.plan.chip, result.plan.scenario, result.plan.mapping)
    if result.hung:
        return _Prediction(subject=subject, failure=result.errors[0].message)
    return _Prediction(result.duration_us, result.summary.pipes() if wants_pipes else {}, subject)


def _busiest_pipe(measured: Mapping[str, float], ours: Mapping[str, float]) -> dict[str, Any] | None:
    if not any(measured.values()):
        return None
    key = max(measured, key=lambda key: measured[key])
    return {
        "measured": key,
        "predicted": max(measured, key=lambda key: ours.get(key, 0)) if ours else None,
        "error": ours.get(key, 0) / measured[key] - 1,
        "published": len(measured),
    }


def _scored(row: Measurement, prediction: _Prediction) -> Row:
    predicted, pipes, subject, failure = prediction
    scalar_us = row.pipes.get("scalar_us")
    return {
        "id": row.id,
        "suite": row.suite,
        "family": (subject and subject.family) or str(row.scenario.get("workload")),
        "chip": row.chip.name,
        "architecture": row.chip.architecture,
        "l2": row.scenario.get("l2", "cold"),
        "series": row.series,
        "held_out": row.held_out,
        "measured_us": row.duration_us,
        "predicted_us": predicted,
        "error": MISS if predicted is None else predicted / row.duration_us - 1,
        "busiest_pipe": _busiest_pipe(row.pipes, pipes),
        "failure": failure,
        "note": row.note,
        "source": row.source,
        "harness": row.harness,
        "kind": subject and subject.kind,
        "likeness": subject and subject.likeness,
        "scalar_ratio": pipes.get("scalar_us", 0) / scalar_us if scalar_us else None,
    }


def _scored_rows(
    rows: Sequence[Measurement], workers: Workers, options: Options, model: Chip | None, leave_out_sources: bool
) -> list[list[Row]]:
    """The rows by `model` or their own chips, and then, if asked, by the fits that left their sources out."""
    groups = sorted(by_launch(rows), key=lambda group: -group[0].duration_us)  # so that no long one is left until last
    jobs = []
    for row, *same in groups:
        chips = [model or row.chip, *([_without(row.source, row.chip.name)] if leave_out_sources else [])]
        jobs.append(_Job(row, chips, any(each.pipes for each in (row, *same))))
    predictions: dict[str, list[_Prediction]] = {}
    for index, outcome in workers.map(partial(_predict, options), jobs, "validating"):
        found = [_Prediction(failure=str(outcome))] * 2 if isinstance(outcome, WorkerDied) else outcome
        predictions |= {row.id: found for row in groups[index]}
    return [[_scored(row, predictions[row.id][side]) for row in rows] for side in range(1 + leave_out_sources)]


@cache
def _without(source: str, chip: str) -> Chip:
    folds = shipped_folds()
    if source not in folds:
        raise ScenarioError(f"no shipped fit leaves out the source '{source}'. `make models` fits them again.")
    return overlaid(chip, folds[source])


def validate(
    path: StrPath | None = None,
    *,
    match: str = "",
    quick: bool = False,
    chip: Chip | StrPath | None = None,
    leave_out_sources: bool = False,
    jobs: int | None = None,
    executor: Executor | str | None = None,
    engine: EngineChoice = "auto",
) -> Validation:
    """Simulate each measurement, by default the shipped ones.

    `match` keeps the ids that contain it, and `quick` the launches under 40 µs. `chip` replaces every row's chip.
    With `leave_out_sources`, each shipped row is simulated with the constants that were fitted without its source.
    """
    if leave_out_sources and (path is not None or chip is not None):
        raise ScenarioError(
            "sources can be left out only of the shipped measurements and models, so give no file or chip"
        )
    rows = [row for row in read_measurements(path) if match in row.id and (not quick or row.duration_us < _QUICK_US)]
    if not rows:
        raise ScenarioError(f"no measurement has an id that contains '{match}'" + " and is quick" * quick)
    model, options = None if chip is None else load_chip(chip), Options.of("cheap", engine)
    with progress.job(), Workers(jobs, executor) as workers:
        plain, *left_out = _scored_rows(rows, workers, options, model, leave_out_sources)
    found = Validation(plain, path is None)
    return Validation(left_out[0], True, found) if left_out else found
