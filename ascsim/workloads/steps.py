"""A workload of several launches: steps in order, each a scenario of its own, and what they read of each other."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from attrs import field, frozen

from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.files.records import Natural, Verbatim, structure
from ascsim.files.text import fold
from ascsim.hardware.chip import Chip
from ascsim.workloads.contract import Workload

MAX_STEPS = 1000


@frozen
class Source:
    """A tensor of an earlier step: by default its first output. With `offset`, the part from that element on."""

    step: str
    tensor: str | None = None
    offset: Natural | None = None


@frozen(kw_only=True)
class Step:
    name: str
    workload: Any
    problem: Verbatim
    mapping: Verbatim = field(factory=Verbatim)
    reads: Any = None

    @property
    def sources(self) -> dict[str | None, Source]:
        """By the name of the input. None stands for the first."""
        if not isinstance(self.reads, Mapping):
            return {} if self.reads is None else {None: _source(self.reads, "reads")}
        if "step" in self.reads:
            return {None: _source(self.reads, "reads")}
        return {str(name).strip(): _source(given, f"reads.{name}") for name, given in self.reads.items()}


def _source(given: object, where: str) -> Source:
    if isinstance(given, Mapping):
        return structure(Source, given, where)
    if not isinstance(given, str):
        raise ScenarioError(f'{where}: must name an earlier step, as "STEP" or "STEP.TENSOR", not {brief(given)}')
    step, _, tensor = given.partition(".")
    return Source(step, tensor.strip() or None)


class Outline(NamedTuple):
    steps: Sequence[Step]
    details: Mapping[str, Any] = {}  # more for the report
    memory: Mapping[str, Any] = {}  # more for its `device_memory`
    notes: Sequence[str] = ()  # what was assumed
    warnings: Sequence[str] = ()


def _no_single_launch(*_: object) -> NoReturn:
    raise ScenarioError("workload: is several launches, and this takes one. Give it one of the steps.")


@frozen(eq=False)
class Stepped(Workload):
    """`outline(problem, chip)` returns its steps. Its mapping has a table for each step that it changes."""

    tiling: Callable[[Any, Any, Chip], Any] = field(default=_no_single_launch, kw_only=True)
    mapping: type = field(default=Verbatim, kw_only=True)
    outline: Callable[[Any, Chip], Outline] = field(kw_only=True)


def check_order(steps: Sequence[Step]) -> None:
    """Each has a name of its own, and reads only those before it."""
    if not 1 <= len(steps) <= MAX_STEPS:
        raise ScenarioError(f"problem.steps: must have 1 to {MAX_STEPS:,} steps, not {len(steps):,}")
    names = [fold(step.name) for step in steps]
    for place, step in enumerate(steps):
        where = f"problem.steps[{place}].name"
        if not names[place] or "." in names[place]:
            raise ScenarioError(f"{where}: must be a word with no dot, to serve in mapping.STEP.KEY, not '{step.name}'")
        if names[place] in names[:place]:
            raise ScenarioError(f"{where}: two steps are called '{step.name}'. Give each a name of its own.")
        try:
            for source in step.sources.values():
                _check_earlier(source.step, names, place)
        except ScenarioError as error:
            raise ScenarioError(f"step '{step.name}': {error}") from None


def _check_earlier(name: str, names: Sequence[str], place: int) -> None:
    if fold(name) not in names:
        hint = suggest(name, names[:place]) if place else "The first step can read none."
        raise ScenarioError(f"reads: there is no step '{name}'. {hint}")
    if fold(name) not in names[:place]:
        what = "itself" if fold(name) == names[place] else "a later step"
        raise ScenarioError(f"reads: '{name}' is {what}. A step can read only those before it.")
