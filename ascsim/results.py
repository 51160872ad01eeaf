"""What `plan`, `run` and `launch` return."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from attrs import field, frozen

from ascsim.analysis.diagnosis import diagnose
from ascsim.analysis.summary import Summary
from ascsim.checks.capacity import MemoryMap, memory_maps
from ascsim.displayable import SCHEMA, Displayable
from ascsim.errors import KernelError
from ascsim.files.text import StrPath
from ascsim.findings import Finding
from ascsim.hardware.accuracy import trust
from ascsim.hardware.chip import Chip
from ascsim.program.instruction import Memory
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline

if TYPE_CHECKING:
    from ascsim.reports.selection import Cores, Window
    from ascsim.scenario import Scenario
    from ascsim.studies.explain import Explanation
    from ascsim.verification import Verification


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
    origin: "Scenario | None" = None  # absent for a bare kernel, and in a result that was saved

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
class Result(Displayable):
    """A simulated launch. `to_dict` is the report."""

    _view, _main_table = "run", "cores"

    plan: Plan
    timeline: Timeline
    findings: tuple[Finding, ...]
    checks: tuple[str, ...]
    verification: "Verification | None" = None

    @property
    def cycles(self) -> float:
        return self.timeline.kernel_cycles + self.timeline.launch_cycles

    @property
    def duration_us(self) -> float:
        """The task's duration, launch cost included. After a hang it is the time until everything stood still."""
        return self.plan.chip.us(self.cycles)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @cached_property
    def summary(self) -> Summary:
        return Summary(self.plan.program, self.timeline, self.plan.chip, self.plan.available_cores)

    def raise_for_errors(self) -> None:
        """Raise KernelError if there is an error finding, or if verification failed."""
        lines = [f"{f.code}: {f.message} [{', '.join(f.locations)}]".removesuffix(" []") for f in self.errors]
        if self.verification and not self.verification.passed:
            lines.append(f"verification failed: {dict(self.verification.outputs)}")
        if lines:
            raise KernelError("\n".join(lines))

    def to_dict(self) -> dict[str, Any]:
        report = self.plan.to_dict() | self.summary.to_dict()
        report["findings"] = [finding.to_dict() for finding in self.findings]
        report |= {"checks": list(self.checks), "values": self.plan.values}
        report["accuracy"] = trust(self.plan.chip, self.plan.scenario, self.plan.mapping)
        report["explanation"] = diagnose(report)
        if self.verification:
            report["verification"] = self.verification.to_dict()
        return report

    def explain(self) -> "Explanation":
        """What limits the kernel, and what would help. It simulates the kernel again for each gain that it quotes."""
        from ascsim.studies.explain import explain

        return explain(self)

    def write_html(self, path: StrPath, *, cores: "Cores" = None, window_us: "Window" = None) -> None:
        """One self-contained page, with the report and a timeline that zooms."""
        from ascsim.reports.page import write_page

        write_page(self, path, cores, window_us)

    def write_trace(self, path: StrPath, *, cores: "Cores" = None, window_us: "Window" = None) -> None:
        """Chrome trace JSON, for Perfetto."""
        from ascsim.reports.trace import write_trace

        write_trace(self, path, cores, window_us)

    def write_pipe_csv(self, path: StrPath) -> None:
        """Per-core pipe times, under the columns of the vendor's PipeUtilization.csv."""
        from ascsim.reports.pipe_csv import write_pipe_csv

        write_pipe_csv(self, path)

    def save(self, path: StrPath) -> None:
        """Write everything that any view needs. `Result.load` opens it."""
        from ascsim.archive import save

        save(self, path)

    @staticmethod
    def load(path: StrPath) -> "Result":
        from ascsim.archive import load

        return load(path)

    def __repr__(self) -> str:
        return (
            f"Result({self.plan.name} on {self.plan.chip.name}, {self.duration_us:.2f} us, "
            f"{len(self.findings)} findings)"
        )
