"""The report of a run, as plain data."""

from typing import Any

from ascsim.analysis.diagnosis import Diagnosis
from ascsim.hardware.accuracy import trust
from ascsim.runs.record import Run
from ascsim.workloads.families import subject_of


def run_report(run: Run, diagnosis: Diagnosis) -> dict[str, Any]:
    return run_figures(run) | {"bank_padding": run.padding.to_dict(run.plan.chip)} | diagnosis.to_dict()


def run_figures(run: Run) -> dict[str, Any]:
    """The part that is only read off the run."""
    plan = run.plan
    report = plan.to_dict() | run.summary.to_dict()
    report["findings"] = [finding.to_dict() for finding in run.findings]
    report |= {"checks": list(run.checks), "values": plan.values, "engine": run.timeline.engine}
    report["accuracy"] = launch_accuracy(run)
    if run.verification:
        report["verification"] = run.verification.to_dict()
    return report


def launch_accuracy(run: Run) -> dict[str, Any]:
    plan = run.plan
    accuracy = trust(
        plan.chip, subject_of(plan.chip, plan.scenario, plan.mapping), None if run.hung else run.duration_us
    )
    if routines := ", ".join(plan.details.get("stand_ins", ())):
        accuracy["note"] += f" The instructions of {routines} are stand-ins for the vendor's, so their time is a guess."
    return accuracy
