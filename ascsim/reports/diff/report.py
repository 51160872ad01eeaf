"""The report of a diff, as plain data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from ascsim.base.displayable import SCHEMA
from ascsim.hardware.accuracy import is_within_error
from ascsim.reports.diff import costs, verdict
from ascsim.reports.diff.alignment import Alignment
from ascsim.reports.diff.costs import Row
from ascsim.reports.diff.findings import STATUSES, finding_rows
from ascsim.reports.diff.pairs import line_change
from ascsim.reports.diff.settings import setting_rows
from ascsim.reports.diff.steps import Step, StepPair, launches, pair_steps
from ascsim.reports.sequence_view import answered_step
from ascsim.runs.record import Run
from ascsim.runs.sequence_record import AnyRun

Report = Mapping[str, Any]


def diff_report(
    runs: Sequence[AnyRun], reports: Sequence[Report], names: Sequence[str], alignment: Alignment, limit: float | None
) -> dict[str, Any]:
    """`reports` are those of the two runs, and `limit` is the largest slowdown that passes, in percent."""
    a, b = runs
    pairs, has_steps = pair_steps(a, b), not (isinstance(a, Run) and isinstance(b, Run))

    def by_step(rows: Callable[[StepPair], Iterable[Row]]) -> list[Row]:
        return [({"step": pair.name} if has_steps else {}) | row for pair in pairs for row in rows(pair)]

    findings = by_step(partial(finding_rows, alignment=alignment, hung=[a.hung, b.hung]))
    report = {"schema": SCHEMA, "name": list(names), **_headlines(runs, reports)} | {
        "settings": setting_rows(a, b, pairs),
        "steps": by_step(partial(_step_row, reports=reports)) if has_steps else [],
        "critical_path": costs.critical_rows(pairs),
        "pipes": costs.pipe_rows(pairs),
        "lines": sorted(by_step(partial(costs.line_rows, alignment=alignment)), key=line_change, reverse=True),
        "memory": by_step(costs.memory_rows),
        "buffers": by_step(costs.buffer_rows),
        "findings": sorted(findings, key=lambda row: (STATUSES.index(row["status"]), row["severity"] != "error")),
    }
    report["warnings"] = [*verdict.warnings(report), *_of_lost_text(alignment)]
    report["gate"] = None if limit is None else verdict.gate(report, limit)
    return report


def _headlines(runs: Sequence[AnyRun], reports: Sequence[Report]) -> dict[str, Any]:
    a, b = runs
    change = None if a.hung or b.hung or not a.duration_us else b.duration_us / a.duration_us - 1
    copied = "workload", "chip", "duration_us", "launch_us", "kernel_us", "hung", "checks", "accuracy"
    return {key: [own[key] for own in reports] for key in copied} | {
        "change": change,
        "within_error": change is not None and any(is_within_error(change, own["accuracy"]) for own in reports),
        "has_scenario": [run.plan.scenario is not None for run in runs],
        "verified": [run.verification.passed if run.verification else None for run in runs],
        "limit": list(map(_limit, reports)),
        "cores": [max(len(each.plan.program.cores) for each in launches(run).values()) for run in runs],
        "instructions": [own["instructions"] for own in reports],
        "traffic": {key: [own["traffic"][key] for own in reports] for key in reports[0]["traffic"]},
    }


def _limit(report: Report) -> str:
    if explanation := report.get("explanation"):
        return str(explanation["limit"])
    if report["hung"]:
        return f"It hangs in step '{report['steps'][-1]['name']}'."
    longest = answered_step(report)
    return f"Step {longest['name']}, the longest: {longest['explanation']['limit']}"


def _resource(report: Report, step: Step) -> str:
    own = next((each for each in report.get("steps", ()) if each["name"] == step.name), report)
    return str(own["bottleneck"]["resource"])


def _step_row(pair: StepPair, reports: Sequence[Report]) -> Iterable[Row]:
    yield {
        "name": pair.each(lambda step: step.name),
        "duration_us": pair.each(lambda step: step.run.duration_us),
        "hung": pair.each(lambda step: step.run.hung),
        "bottleneck": [step and _resource(report, step) for step, report in zip(pair, reports, strict=True)],
    }


def _of_lost_text(alignment: Alignment) -> Iterable[str]:
    lost = [pair.b.path for pair in alignment.files if pair.a and pair.b and pair.b.path and not pair.has_text]
    if lost:
        files = PurePath(lost[0]).name + f" and {len(lost) - 1} more" * (len(lost) > 1)
        yield f"A result lacks the text of {files}, so lines there are matched by the instructions that they issue."
