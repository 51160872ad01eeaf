"""Every report as text or as HTML, by the name of its view, and as a DataFrame."""

from ascsim.reports import evidence_views, run_view, sequence_view, study_views, tuning_view, why_view
from ascsim.reports.blocks import to_html, to_text
from ascsim.reports.diff.view import diff_view
from ascsim.reports.frames import as_frame

__all__ = ["as_frame", "as_html", "as_text"]

_VIEWS = {
    "plan": run_view.plan_view,
    "run": run_view.run_view,
    "sequence_plan": sequence_view.sequence_plan_view,
    "sequence": sequence_view.sequence_view,
    "program": run_view.program_view,
    "explanation": why_view.explanation_view,
    "diff": diff_view,
    "examples": study_views.examples_view,
    "chips": study_views.chips_view,
    "chip": study_views.chip_view,
    "sweep": study_views.sweep_view,
    "tuning": tuning_view.tuning_view,
    "validation": evidence_views.validation_view,
    "calibration": evidence_views.calibration_view,
    "comparison": study_views.comparison_view,
}


def as_text(view: str, report: run_view.Report, colour: bool = False) -> str:
    return to_text(_VIEWS[view](report), colour)


def as_html(view: str, report: run_view.Report) -> str:
    return to_html(_VIEWS[view](report))
