"""The public face of a Run. Each method hands the record to one of its readers, which is imported only then."""

from typing import Any

from attrs import field, frozen

from ascsim.base.displayable import Displayable
from ascsim.base.errors import KernelError
from ascsim.files.inputs import Inputs
from ascsim.files.text import StrPath
from ascsim.reports.run_report import run_report
from ascsim.reports.selection import Cores, Window
from ascsim.runs.record import Run
from ascsim.runs.scenario import origin_of
from ascsim.studies.explain import Explanation, explain


@frozen(eq=False, repr=False)
class Result(Run, Displayable):
    """A simulated launch. `to_dict` is the report."""

    _view, _main_table = "run", "cores"

    _opened: Inputs = field(factory=Inputs, init=False)  # the file that it was loaded from

    def raise_for_errors(self) -> None:
        """Raise KernelError if there is an error finding, or if verification failed."""
        lines = [f"{f.code}: {f.message} [{', '.join(f.locations)}]".removesuffix(" []") for f in self.errors]
        if self.verification and not self.verification.passed:
            lines.append(f"verification failed: {dict(self.verification.outputs)}")
        if lines:
            raise KernelError("\n".join(lines))

    def to_dict(self) -> dict[str, Any]:
        return run_report(self)

    def explain(self) -> Explanation:
        """What limits the kernel, and what would help. It simulates the kernel again for each gain that it quotes."""
        return explain(self)

    def write_html(self, path: StrPath, *, cores: Cores = None, window_us: Window = None) -> None:
        """One self-contained page, with the report and a timeline that zooms."""
        from ascsim.reports import page

        page.write_page(self, self._output(path), cores, window_us)

    def write_trace(self, path: StrPath, *, cores: Cores = None, window_us: Window = None) -> None:
        """Chrome trace JSON, for Perfetto."""
        from ascsim.reports import trace

        trace.write_trace(self, self._output(path), cores, window_us)

    def write_pipe_csv(self, path: StrPath) -> None:
        """Per-core pipe times, under the columns of the vendor's PipeUtilization.csv."""
        from ascsim.reports import pipe_csv

        pipe_csv.write_pipe_csv(self, self._output(path))

    def save(self, path: StrPath) -> None:
        """Write everything that any view needs. `Result.load` opens it."""
        from ascsim.reports import archive

        archive.save(self, self._output(path) if self.plan.origin else path)  # over its own file, it loses nothing

    def _output(self, path: StrPath) -> StrPath:
        self._opened.check_output(path)
        if self.plan.origin:
            origin_of(self.plan.origin).inputs.check_output(path)
        return path

    @staticmethod
    def load(path: StrPath) -> "Result":
        from ascsim.reports import archive

        with Inputs().reading() as opened:
            result = as_result(archive.load(path))
        result._opened.digests.update(opened.digests)
        with archive.blaming(path):
            str(result)  # which reads nearly all of it
        return result

    def __repr__(self) -> str:
        plan = self.plan
        return f"Result({plan.name} on {plan.chip.name}, {self.duration_us:.2f} us, {len(self.findings)} findings)"


def as_result(run: Run) -> Result:
    return Result(run.plan, run.timeline, run.findings, run.checks, run.verification)
