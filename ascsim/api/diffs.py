"""Two results, side by side."""

import os
import zipfile
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Any

from attrs import frozen

from ascsim.api.result import Result, SequenceResult
from ascsim.api.scenarios import run
from ascsim.base.choices import Checks, EngineChoice
from ascsim.base.displayable import Displayable
from ascsim.base.errors import ScenarioError, brief
from ascsim.checks.registry import CHECKS
from ascsim.files.text import StrPath
from ascsim.recorder.request import MAX_INSTRUCTIONS
from ascsim.reports.diff.alignment import Alignment
from ascsim.reports.diff.report import diff_report
from ascsim.reports.diff.steps import launches
from ascsim.reports.diff.verdict import slowdown_limit
from ascsim.runs.scenario import Scenario
from ascsim.runs.stages import AnyScenario, Options, as_scenario

if TYPE_CHECKING:
    from pandas import DataFrame

AnyResult = Result | SequenceResult

_PROGRAMS = ".asc", ".cc", ".cpp", ".py"


@frozen(eq=False, repr=False)
class Diff(Displayable):
    """What changed from the result `a` to the result `b`. In `to_dict`, each figure is a pair."""

    _view, _main_table = "diff", "lines"

    a: AnyResult
    b: AnyResult
    _names: Sequence[str]
    _limit: float | None

    @property
    def duration_us(self) -> tuple[float, float]:
        return self.a.duration_us, self.b.duration_us

    @property
    def passed(self) -> bool | None:
        """Whether B is within `max_slowdown` and has no new error. It is None if no limit was given."""
        return None if self._limit is None else bool(self._report["gate"]["passed"])

    @cached_property
    def _alignment(self) -> Alignment:
        return Alignment(self.a, self.b)

    @cached_property
    def _report(self) -> dict[str, Any]:
        sides = self.a, self.b
        return diff_report(sides, [side.to_dict() for side in sides], self._names, self._alignment, self._limit)

    def to_dict(self) -> dict[str, Any]:
        return deepcopy(self._report)

    def to_frame(self, table: str | None = None) -> "DataFrame":
        """One of the report's tables, by default `lines`. A pair becomes the columns KEY_a and KEY_b."""
        from ascsim.reports.frames import paired_frame

        return paired_frame(self.to_dict(), table or self._main_table)

    def write_html(self, path: StrPath) -> None:
        """One self-contained page, with both timelines and both sources."""
        from ascsim.reports.diff.page import write_page

        write_page((self.a, self.b), self._report, self._alignment, self.a._output(self.b._output(path)))


def diff(
    a: AnyResult | AnyScenario,
    b: AnyResult | AnyScenario,
    *,
    max_slowdown: float | str | None = None,
    checks: Checks | None = None,
    verify: bool = False,
    max_instructions: int = MAX_INSTRUCTIONS,
    engine: EngineChoice = "auto",
) -> Diff:
    """What changed from `a` to `b`. Each is a result, a scenario, or the path of either.

    `max_slowdown` is in percent, and decides `passed`. The other options are for running a scenario. It gets all checks
    if there is a `max_slowdown`, or if the other side is a result that had them. It is verified if that was.
    """
    limit = None if max_slowdown is None else slowdown_limit(max_slowdown, "max_slowdown")
    Options.of(checks or "cheap", engine)
    sides = [_opened(a, "a"), _opened(b, "b")]  # both, before either takes time to run
    if limit is not None or any(_had_costly_checks(side) for side in sides if not isinstance(side, Scenario)):
        checks = checks or "all"
    verify = verify or any(side.verification for side in sides if not isinstance(side, Scenario))
    first, second = (
        run(side, verify, checks=checks, max_instructions=max_instructions, engine=engine)
        if isinstance(side, Scenario)
        else side
        for side in sides
    )
    return Diff(first, second, [_name(a, first), _name(b, second)], limit)


def is_saved_result(path: StrPath) -> bool:
    """By its content too, since `--save` takes any name. A pipe cannot be read twice, and is taken for a scenario."""
    return os.fspath(path).lower().endswith(".ascsim") or (os.path.isfile(path) and zipfile.is_zipfile(path))


def refuse_program(path: StrPath) -> None:
    if os.fspath(path).lower().endswith(_PROGRAMS):
        raise ScenarioError(f"{path}: is a program. Run `ascsim exec` on it with --save, and give the saved result.")


def _opened(given: object, where: str) -> AnyResult | Scenario:
    if isinstance(given, AnyResult):
        return given
    if isinstance(given, str | os.PathLike):
        refuse_program(given)
        if is_saved_result(given):
            return Result.load(given)
    if not isinstance(given, Scenario | Mapping | str | os.PathLike):
        raise ScenarioError(f"{where}: must be a result, a scenario, or the path of either, not {brief(given)}")
    if isinstance(given, Mapping) and "duration_us" in given:
        raise ScenarioError(f"{where}: is a report, which holds too little to compare. Give the result itself.")
    return as_scenario(given)


def _had_costly_checks(result: AnyResult) -> bool:
    return any(check.costly and check.name in each.checks for each in launches(result).values() for check in CHECKS)


def _name(given: object, result: AnyResult) -> str:
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    return (result.plan.origin and result.plan.origin.source) or result.plan.name
