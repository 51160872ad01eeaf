"""The plain records of several launches on one chip."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from attrs import evolve, frozen

from ascsim.analysis.totals import Totals
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.files.text import fold
from ascsim.hardware.chip import Chip
from ascsim.program.findings import Finding
from ascsim.runs.record import Plan, Run
from ascsim.runs.scenario import Scenario
from ascsim.runs.verification import Verification


class PlannedStep(NamedTuple):
    name: str
    plan: Plan
    reads: Mapping[str, str]  # for each input that an earlier step gave, STEP.TENSOR

    def to_dict(self) -> dict[str, Any]:
        plan = self.plan
        return {
            "name": self.name,
            "workload": plan.name,
            "problem": (plan.scenario or {}).get("problem"),
            "mapping": dict(plan.mapping),
            "ignored_keys": plan.ignored_keys,
            "reads": dict(self.reads),
            "instructions": plan.program.work_count,
        }


@frozen(eq=False, repr=False, kw_only=True)
class SequencePlan(Displayable):
    """Every step tiled and recorded, with the findings that need no simulation."""

    _view, _main_table = "sequence_plan", "steps"

    name: str
    chip: Chip
    scenario: Mapping[str, Any]
    steps: tuple[PlannedStep, ...]
    details: Mapping[str, Any]
    warm: bool = False
    origin: Scenario | None = None  # absent in a result that was saved

    @property
    def findings(self) -> tuple[Finding, ...]:
        return _by_step((step.name, step.plan.findings) for step in self.steps)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def mapping(self) -> dict[str, Any]:
        return {fold(step.name): dict(step.plan.mapping) for step in self.steps}

    @property
    def ignored_keys(self) -> list[str]:
        return [f"{step.name}.{key}" for step in self.steps for key in step.plan.ignored_keys]

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "workload": self.name,
            "chip": self.chip.name,
            "scenario": self.scenario,
            "steps": [step.to_dict() for step in self.steps],
            "ignored_keys": self.ignored_keys,
            "findings": [finding.to_dict() for finding in self.findings],
            "instructions": sum(step.plan.program.work_count for step in self.steps),
            **self.details,
        }

    def __repr__(self) -> str:
        return f"SequencePlan({self.name} on {self.chip.name}, {len(self.steps)} steps, {len(self.findings)} findings)"


@frozen(eq=False, repr=False)
class SequenceRun:
    """Simulated launches, back to back. `steps` has them by name, in order, and ends with any that hangs."""

    plan: SequencePlan
    steps: Mapping[str, Run]

    @property
    def duration_us(self) -> float:
        return sum(run.duration_us for run in self.steps.values())

    @property
    def kernel_us(self) -> float:
        return sum(run.kernel_us for run in self.steps.values())

    @property
    def start_cycles(self) -> list[float]:
        """When each step is launched. Its cores start after its launch cost."""
        return list(accumulate((run.cycles for run in self.steps.values()), initial=0.0))[:-1]

    @property
    def hung(self) -> bool:
        return any(run.hung for run in self.steps.values())

    @property
    def findings(self) -> tuple[Finding, ...]:
        planned = {step.name: step.plan.findings for step in self.plan.steps}
        return _by_step((planned | {name: run.findings for name, run in self.steps.items()}).items())

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def verification(self) -> Verification | None:
        """Its outputs are named STEP.TENSOR."""
        verdicts = {name: run.verification for name, run in self.steps.items() if run.verification}
        outputs = {f"{step}.{name}": output for step, own in verdicts.items() for name, output in own.outputs.items()}
        return Verification.of(outputs) if verdicts else None

    @cached_property
    def summary(self) -> Totals:
        return Totals([run.summary for run in self.steps.values()])


def _by_step(findings: Iterable[tuple[str, Sequence[Finding]]]) -> tuple[Finding, ...]:
    named = [evolve(each, message=f"step '{step}': {each.message}") for step, own in findings for each in own]
    return tuple(sorted(named, key=lambda finding: finding.severity != "error"))


AnyPlan = Plan | SequencePlan
AnyRun = Run | SequenceRun


def launches_of(planned: AnyPlan) -> list[Plan]:
    return [planned] if isinstance(planned, Plan) else [step.plan for step in planned.steps]
