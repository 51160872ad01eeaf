"""The report of a sequence, as plain data."""

from collections.abc import Sequence
from typing import Any

from ascsim.analysis.diagnosis import Diagnosis
from ascsim.hardware.accuracy import combined_trust
from ascsim.reports.run_report import launch_accuracy
from ascsim.runs.record import Run
from ascsim.runs.sequence_record import AnyRun, SequenceRun


def sequence_report(sequence: SequenceRun, diagnoses: Sequence[Diagnosis]) -> dict[str, Any]:
    """After a hang, `steps` ends with the one that hung."""
    report, totals, us = sequence.plan.to_dict(), sequence.summary, sequence.plan.chip.us
    figures = map(_figures, sequence.steps.values(), diagnoses)
    timed = zip(report["steps"], figures, sequence.start_cycles, totals.weights, strict=False)
    steps = [step | {"start_us": us(start), "share": share} | own for step, own, start, share in timed]
    report |= {
        "duration_us": sequence.duration_us,
        "launch_us": sum(step["launch_us"] for step in steps),
        "kernel_us": sequence.kernel_us,
        "hung": sequence.hung,
        "steps": steps,
        "findings": [finding.to_dict() for finding in sequence.findings],
        "bottleneck": totals.bottleneck(),
        "critical_path": {"by_resource": totals.by_resource()},
        "traffic": totals.traffic(),
        "checks": list(dict.fromkeys(check for run in sequence.steps.values() for check in run.checks)),
        "values": all(run.plan.values for run in sequence.steps.values()),
        "accuracy": accuracy_of(sequence),
    }
    if verdict := sequence.verification:
        report["verification"] = verdict.to_dict()
    return report


def accuracy_of(run: AnyRun) -> dict[str, Any]:
    if isinstance(run, Run):
        return launch_accuracy(run)
    parts = [(step.duration_us, launch_accuracy(step)) for step in run.steps.values()]
    return combined_trust(run.plan.chip, parts)


def _figures(run: Run, diagnosis: Diagnosis) -> dict[str, Any]:
    summary, us = run.summary, run.plan.chip.us
    return {
        "duration_us": run.duration_us,
        "launch_us": us(run.timeline.launch_cycles),
        "kernel_us": run.kernel_us,
        **diagnosis.to_dict(),
        "balance": summary.balance(),
        "traffic": summary.traffic(),
        "findings": [finding.to_dict() for finding in run.findings],
        "accuracy": launch_accuracy(run),
        "engine": run.timeline.engine,
    }
