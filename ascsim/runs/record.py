"""The plain records of a run: what was planned, and what then happened. Every reader reads these."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from attrs import field, frozen

from ascsim.analysis.padding import Padding, best_padding
from ascsim.analysis.summary import Summary
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.checks.capacity import MemoryMap, memory_maps
from ascsim.engine.l2 import L2
from ascsim.engine.residue import Residue
from ascsim.hardware.chip import Chip
from ascsim.program.findings import Finding
from ascsim.program.instruction import Memory
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline
from ascsim.runs.scenario import Scenario
from ascsim.runs.verification import Verification


@frozen(eq=False, repr=False, kw_only=True)
class Plan(Displayable):
    """A tiling, a schedule and the recorded kernel, with the findings that need no simulation."""

    _view, _main_table = "plan", "memory"

    name: str
    chip: Chip
    program: Program
    findings: tuple[Finding, ...]
    available_cores: int
    scenario: Mapping[str, Any] | None = None
    mapping: Mapping[str, Any] = field(factory=dict)
    tiling: Mapping[str, Any] = field(factory=dict)
    schedule: Sequence[Sequence[Sequence[int]]] = ()
    details: Mapping[str, Any] = field(factory=dict)
    warm: bool = False
    values: bool = False
    origin: Scenario | None = None  # absent for a bare kernel, and in a result that was saved
    l2: L2 | None = None  # on a Device, what earlier launches left there
    residue: Residue | None = None  # what L2 starts with instead
    sources: Mapping[str, str] = field(factory=dict)  # by a site's file, its text then; split it at "\n" alone

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def ignored_keys(self) -> list[str]:
        """Mapping keys that the scenario sets, and that have no effect here."""
        return [key for key in (self.scenario or {}).get("mapping", ()) if key not in self.mapping]

    @cached_property
    def memory(self) -> dict[Memory, MemoryMap]:
        return memory_maps(self.program, self.chip)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "workload": self.name,
            "chip": self.chip.name,
            "scenario": self.scenario,
            "mapping": dict(self.mapping),
            "ignored_keys": self.ignored_keys,
            "tiling": dict(self.tiling),
            "schedule": [[list(task) for task in tasks] for tasks in self.schedule],
            "memory": {name: found.to_dict() for name, found in self.memory.items()},
            "findings": [finding.to_dict() for finding in self.findings],
            "instructions": self.program.work_count,
            **self.details,
        }

    def __repr__(self) -> str:
        return f"Plan({self.name} on {self.chip.name}, {len(self.findings)} findings)"


@frozen(eq=False, repr=False)
class Run:
    """A simulated launch."""

    plan: Plan
    timeline: Timeline
    findings: tuple[Finding, ...]
    checks: tuple[str, ...]
    verification: Verification | None = None

    @property
    def cycles(self) -> float:
        return self.timeline.kernel_cycles + self.timeline.launch_cycles

    @property
    def duration_us(self) -> float:
        """The task's duration, launch cost included. After a hang it is the time until everything stood still."""
        return self.plan.chip.us(self.cycles)

    @property
    def kernel_us(self) -> float:
        return self.plan.chip.us(self.timeline.kernel_cycles)

    @property
    def hung(self) -> bool:
        return self.timeline.hung

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @cached_property
    def summary(self) -> Summary:
        return Summary(self.plan.program, self.timeline, self.plan.chip, self.plan.available_cores)

    @cached_property
    def padding(self) -> Padding:
        """Against bank conflicts in UB."""
        return best_padding(self.summary, self.plan.memory["UB"].buffers)
