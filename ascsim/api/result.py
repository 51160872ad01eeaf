"""The public faces of a Run and of a sequence. A method hands the record to a reader, which is imported only then."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, cast

from attrs import field, frozen

from ascsim.analysis.diagnosis import Diagnosis
from ascsim.base.displayable import Displayable
from ascsim.base.errors import KernelError, ScenarioError, suggest
from ascsim.files.inputs import Inputs
from ascsim.files.text import StrPath, fold
from ascsim.reports.run_report import run_report
from ascsim.reports.selection import Cores, Window
from ascsim.reports.sequence_report import sequence_report
from ascsim.runs.record import Run
from ascsim.runs.scenario import origin_of
from ascsim.runs.sequence_record import AnyRun, SequenceRun
from ascsim.studies.advice.diagnose import diagnose, diagnose_all
from ascsim.studies.explain import Explanation, explain, explain_step


class _Outputs(Displayable):
    """What both kinds of result can do."""

    __slots__ = ()
    _opened: Inputs  # the file that it was loaded from

    @property
    def _run(self) -> AnyRun:
        return cast(AnyRun, self)

    def raise_for_errors(self) -> None:
        """Raise KernelError if there is an error finding, or if verification failed."""
        errors, verdict = self._run.errors, self._run.verification
        lines = [f"{f.code}: {f.message} [{', '.join(f.locations)}]".removesuffix(" []") for f in errors]
        if verdict and not verdict.passed:
            lines.append(f"verification failed: {dict(verdict.outputs)}")
        if lines:
            raise KernelError("\n".join(lines))

    def write_html(self, path: StrPath, *, cores: Cores = None, window_us: Window = None) -> None:
        """One self-contained page: the report, and a timeline beside the source."""
        from ascsim.reports import page

        page.write_page(self._run, self._output(path), cores, window_us, self.to_dict())

    def page(self, *, cores: Cores = None, window_us: Window = None, height: int = 900) -> object:
        """That page, for a notebook to show as a cell's value. `height` is in pixels."""
        from ascsim.reports.page import notebook, page_of

        return notebook.Frame(page_of(self._run, cores, window_us, self.to_dict()).html, height)

    def _repr_html_(self) -> str:
        return f"{super()._repr_html_()}<p><code>.page()</code> shows the timeline beside the source.</p>"

    def write_trace(self, path: StrPath, *, cores: Cores = None, window_us: Window = None) -> None:
        """Chrome trace JSON, for Perfetto."""
        from ascsim.reports import trace

        trace.write_trace(self._run, self._output(path), cores, window_us)

    def save(self, path: StrPath) -> None:
        """Write everything that any view needs. `Result.load` opens it."""
        from ascsim.reports import archive

        # Over its own file, it loses nothing.
        archive.save(self._run, self._output(path) if self._run.plan.origin else path)

    def _output(self, path: StrPath) -> StrPath:
        self._opened.check_output(path)
        if origin := self._run.plan.origin:
            origin_of(origin).inputs.check_output(path)
        return path

    @staticmethod
    def load(path: StrPath) -> "Result | SequenceResult":
        from ascsim.reports import archive

        with Inputs().reading() as opened:
            result = as_any_result(archive.load(path))
        for each in [result, *(result.steps.values() if isinstance(result, SequenceResult) else ())]:
            each._opened.digests.update(opened.digests)
        with archive.blaming(path):
            str(result)  # which reads nearly all of it
        return result


@frozen(eq=False, repr=False)
class Result(Run, _Outputs):
    """A simulated launch. `to_dict` is the report."""

    _view, _main_table = "run", "cores"

    _opened: Inputs = field(factory=Inputs, init=False)

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        return diagnose(self)

    def to_dict(self) -> dict[str, Any]:
        return run_report(self, self._diagnosis)

    def explain(self) -> Explanation:
        """What limits the kernel, and what would help, however long that takes. It also tries other mappings."""
        return explain(self)

    def write_pipe_csv(self, path: StrPath) -> None:
        """Per-core pipe times, under the columns of the vendor's PipeUtilization.csv."""
        from ascsim.reports import pipe_csv

        pipe_csv.write_pipe_csv(self, self._output(path))

    def __repr__(self) -> str:
        plan = self.plan
        return f"Result({plan.name} on {plan.chip.name}, {self.duration_us:.2f} us, {len(self.findings)} findings)"


@frozen(eq=False, repr=False)
class SequenceResult(SequenceRun, _Outputs):
    """A simulated `sequence` or `decoder_layer`. `steps` has the Result of each step, by its name."""

    _view, _main_table = "sequence", "steps"

    steps: Mapping[str, Result]
    _opened: Inputs = field(factory=Inputs, init=False)

    @cached_property
    def _diagnoses(self) -> list[Diagnosis]:
        return diagnose_all(list(self.steps.values()))

    def to_dict(self) -> dict[str, Any]:
        return sequence_report(self, self._diagnoses)

    def explain(self, step: str | None = None) -> Explanation:
        """What limits a step, by default the longest, and what would help it there."""
        return explain_step(self, step_name(self, step))

    def __repr__(self) -> str:
        what = f"{self.plan.name} on {self.plan.chip.name}, {len(self.steps)} steps"
        return f"SequenceResult({what}, {self.duration_us:.2f} us, {len(self.findings)} findings)"


def launch_reports(launches: Sequence[Run]) -> list[dict[str, Any]]:
    """Of a program's launches, whose experiments together take no longer than those of one."""
    return list(map(run_report, launches, diagnose_all(launches)))


def step_name(sequence: SequenceRun, wanted: str | None) -> str:
    """As the sequence spells it. By default it is the longest."""
    if wanted is None:
        return max(sequence.steps, key=lambda name: sequence.steps[name].duration_us)
    for name in sequence.steps:
        if fold(name) == fold(wanted):
            return name
    raise ScenarioError(f"step: none that ran is called '{wanted}'. {suggest(wanted, sequence.steps)}")


def as_result(run: Run) -> Result:
    return Result(run.plan, run.timeline, run.findings, run.checks, run.verification)


def as_any_result(run: AnyRun) -> Result | SequenceResult:
    if isinstance(run, Run):
        return as_result(run)
    return SequenceResult(run.plan, {name: as_result(step) for name, step in run.steps.items()})
