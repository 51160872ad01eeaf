"""A scenario: what is computed, how, and on which chip."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from attrs import Factory, evolve, field, frozen

from ascsim.base.choices import L2State
from ascsim.base.errors import ScenarioError, suggest
from ascsim.files.documents import folded_keys, read_document
from ascsim.files.inputs import ABSENT, Inputs
from ascsim.files.records import convert, keys_of, structure, unstructure
from ascsim.files.text import StrPath, fold
from ascsim.hardware.chip import FIGURE_KEYS, Chip
from ascsim.hardware.models import load_chip
from ascsim.runs.overrides import copied, merged, overridden
from ascsim.workloads import Modules, find_workload, stated_name
from ascsim.workloads.contract import Workload
from ascsim.workloads.steps import Outline, Step, Stepped, check_order

_TABLES = ("problem", "mapping", "hardware")
_KEYS = ("workload", "chip", "l2", *_TABLES, "format", "description")


@contextmanager
def naming(source: str | None) -> Iterator[None]:
    """Put the file's name in front of any bad-input error."""
    try:
        yield
    except ScenarioError as error:
        if source is None or str(error).startswith(source):
            raise
        raise ScenarioError(f"{source}: {error}") from None


@frozen
class Origin:
    """All that a scenario took from outside its table, as it was then."""

    inputs: Inputs
    modules: Modules
    problem: Mapping[str, Any] | None = None  # as the workload's `read` left it

    @classmethod
    def at(cls, folder: Path, inputs: Inputs | None = None) -> "Origin":
        return cls(inputs or Inputs(), Modules((folder, Path.cwd())))


@frozen(eq=False, repr=False)
class Scenario:
    """Make one with `from_dict` or `load`. `problem` and `mapping` are the workload's own records.

    It keeps the files and modules that it names as they were then, and so do its copies. C++ is read at each run.
    """

    workload: Workload
    chip: Chip
    problem: Any
    mapping: Any
    l2: L2State
    _table: Mapping[str, Any] = field()
    _folder: Path = field()
    source: str | None = None
    _origin: Origin = field(default=Factory(lambda self: Origin.at(self._folder), takes_self=True), kw_only=True)
    _steps: "Steps | None" = field(default=None, kw_only=True)

    @classmethod
    def load(cls, path: StrPath, overrides: Mapping[str, Any] | None = None) -> Self:
        """Read a TOML or JSON file. `overrides` has dotted keys, such as "mapping.scheduler"."""
        with Inputs().reading() as inputs:
            document = read_document(path)
        with naming(str(path)):
            origin = Origin.at(Path(path).absolute().parent, inputs)
            return cls._build(overridden(document, overrides or {}), str(path), origin)

    @classmethod
    def from_dict(cls, table: Mapping[str, Any], folder: StrPath = ".") -> Self:
        """Files that the table names are looked for in `folder`."""
        return cls._build(copied(table), None, Origin.at(Path(folder).absolute()))

    @classmethod
    def _build(cls, document: Mapping[str, Any], source: str | None, origin: Origin) -> Self:
        table, modules, problem = _checked(document), origin.modules.copy(), origin.problem
        folder = modules.folders[0]
        with origin.inputs.copy().reading() as inputs:
            workload = find_workload(table["workload"], modules)
            chip = load_chip(table["chip"], folder).override(table["hardware"])
            l2 = convert(L2State, table.get("l2", "cold"), "l2")
            with modules.in_force():
                _check_misplaced(table, workload)
                if problem is None:
                    problem = workload.read(copied(table["problem"]), folder) if workload.read else table["problem"]
        _check_unchanged(origin.inputs, inputs)
        with modules.in_force():
            records: tuple[Any, Any] = (
                structure(workload.problem, copied(problem), "problem"),
                structure(workload.mapping, copied(table["mapping"]), "mapping"),
            )
        built = cls(workload, chip, *records, l2, table, folder, source, origin=Origin(inputs, modules, problem))
        return built._with_steps(workload.outline(built.problem, chip)) if isinstance(workload, Stepped) else built

    def _with_steps(self, outline: Outline) -> Self:
        """It holds the files and modules of all its steps."""
        check_order(outline.steps)
        changes, origin, scenarios = _changes_by_step(self.mapping, outline.steps), self._origin, {}
        for step in outline.steps:
            with naming(f"step '{step.name}'"):
                table = {key: self._table[key] for key in ("chip", "hardware")}
                table |= {"workload": step.workload, "problem": step.problem}
                table["mapping"] = merged(step.mapping, changes.get(fold(step.name), {}))
                scenarios[step.name] = Scenario._build(table, None, Origin(origin.inputs, origin.modules))
                _check_is_single(scenarios[step.name].workload)
            origin = evolve(scenarios[step.name]._origin, problem=origin.problem)
        return evolve(self, origin=origin, steps=Steps(outline, scenarios))

    def replace(self, overrides: Mapping[str, Any]) -> Self:
        """A copy with some dotted keys changed. A value of None takes a key back to its default."""
        is_same_problem = not any(fold(key).partition(".")[0] in ("workload", "problem") for key in overrides)
        origin = self._origin if is_same_problem else evolve(self._origin, problem=None)
        with naming(self.source):
            return self._build(overridden(self._table, overrides), self.source, origin)

    def check_key(self, dotted: str) -> None:
        """Refuse a dotted key that no value could make valid."""
        keys = _homes(self.workload)
        for step, scenario in self._steps.scenarios.items() if self._steps else ():
            keys[f"mapping.{fold(step)}"] = keys_of(scenario.workload.mapping)
        known = ["workload", "chip", "l2", *(f"{table}.{key}" for table, names in keys.items() for key in names)]
        parts = fold(dotted).split(".")
        name = ".".join(parts[: 3 if self._steps and parts[0] == "mapping" else 2])
        if self._steps and parts[0] == "mapping" and len(parts) > 2 and f"mapping.{parts[1]}" not in keys:
            raise ScenarioError(f"{dotted}: there is no step '{parts[1]}'. {suggest(parts[1], self._steps.scenarios)}")
        if name not in known:
            bare = [key for key in known if key.endswith(f".{name.removeprefix('mapping.')}")]
            raise ScenarioError(f"{dotted}: unknown key. {suggest(bare[0] if bare else name, known)}")

    def to_dict(self) -> dict[str, Any]:
        """The scenario as plain data, with any files that the problem names already read."""
        workload, chip = self._table["workload"], self._table["chip"]
        return {
            "workload": workload if isinstance(workload, str) else stated_name(workload),
            "chip": chip.name if isinstance(chip, Chip) else str(chip),
            "l2": self.l2,
            "problem": self._plain_problem(),
            "mapping": {
                key: value for key, value in unstructure(self.mapping).items() if key in self._table["mapping"]
            },
            "hardware": unstructure(self._table["hardware"]),
        }

    def _plain_problem(self) -> dict[str, Any]:
        problem = unstructure(self.problem)
        if self._steps:
            for entry in problem.get("steps", ()):
                own = self._steps.scenarios[entry["name"]].to_dict()
                entry |= {key: own[key] for key in ("workload", "problem")}
        return problem

    def __reduce__(self) -> tuple[Any, ...]:
        return Scenario._build, (self._table, self.source, self._origin)

    def __repr__(self) -> str:
        return f"Scenario({self.workload.name} on {self.chip.name})"


class Steps(NamedTuple):
    """Of a scenario of several launches."""

    outline: Outline
    scenarios: Mapping[str, Scenario]  # by the name of the step, in order


def steps_of(scenario: Scenario) -> Steps | None:
    return scenario._steps


def origin_of(scenario: Scenario) -> Origin:
    return scenario._origin


def own_code(scenario: Scenario) -> AbstractContextManager[None]:
    """Around any call of its workload's functions, which may import modules as they run."""
    return scenario._origin.modules.in_force()


def declared_space(scenario: Scenario) -> Mapping[Any, Sequence[Any]] | None:
    """The mapping keys that its workload offers for tuning, with their values."""
    space = scenario.workload.space
    with own_code(scenario):
        return space(scenario.problem, scenario.chip) if space else None


def table_of(scenario: Scenario) -> dict[str, Any]:
    """As it was given, which `to_dict` is not: a function is there itself, and a model of routing is not yet drawn."""
    return {key: value for key, value in scenario._table.items() if key not in ("description", "chip")}


def holding(scenario: Scenario, more: Inputs) -> Scenario:
    """The same scenario, whose copies also find these files as they were."""
    held = scenario._origin.inputs
    inputs = Inputs(more.digests | held.digests, more.contents | held.contents)
    return evolve(scenario, origin=evolve(scenario._origin, inputs=inputs))


def _checked(document: Mapping[str, Any]) -> dict[str, Any]:
    table = folded_keys(document, "scenario")
    for key in table:
        if key not in _KEYS:
            raise ScenarioError(
                f"{key}: unknown key. {suggest(key, _KEYS)} Other keys go under [problem] or [mapping]."
            )
    for key in ("workload", "chip", "problem"):
        if key not in table:
            raise ScenarioError(f"{key}: required, but missing")
    if table.get("format", 1) != 1:
        raise ScenarioError(f"format: this ascsim reads format 1, not {table['format']!r}. Upgrade ascsim.")
    return table | {key: folded_keys(table.get(key, {}), key) for key in _TABLES}


def _check_unchanged(held: Inputs, read: Inputs) -> None:
    """A user's own code opens files for itself, so it cannot be served what they held."""
    for path, digest in held.digests.items():
        if digest not in (ABSENT, read.digests[path]):
            raise ScenarioError(f"{path}: has changed since the scenario was loaded. Load the scenario again.")


def _changes_by_step(mapping: Mapping[str, Any], steps: Sequence[Step]) -> Mapping[str, Mapping[str, Any]]:
    names = [fold(step.name) for step in steps]
    for name, changes in mapping.items():
        if name not in names:
            hint = suggest(name, names) if isinstance(changes, Mapping) else f"Write mapping.STEP.{name}."
            raise ScenarioError(f"mapping.{name}: there is no step of that name. {hint}")
        if not isinstance(changes, Mapping):
            raise ScenarioError(f"mapping.{name}: must be a table of that step's keys, as in mapping.{name}.cores")
    return mapping


def _check_is_single(workload: Workload) -> None:
    if isinstance(workload, Stepped):
        raise ScenarioError(f"workload: a step is one launch, and {workload.name} is several. List its steps.")


def _homes(workload: Workload) -> dict[str, Sequence[str]]:
    """The keys of each table. Those of a sequence's mapping are the names of its steps, which are not known here."""
    mapping = [] if isinstance(workload, Stepped) else keys_of(workload.mapping)
    return {"problem": keys_of(workload.problem), "mapping": mapping, "hardware": list(FIGURE_KEYS)}


def _check_misplaced(table: Mapping[str, Any], workload: Workload) -> None:
    homes = _homes(workload)
    for name in ("problem",) if isinstance(workload, Stepped) else ("problem", "mapping"):
        for key in table[name].keys() - set(homes[name]):
            for other in (other for other in _TABLES if key in homes[other]):
                raise ScenarioError(f"{name}.{key}: unknown key here. Move it under [{other}].")
            if key in ("l2", "chip"):
                raise ScenarioError(f"{name}.{key}: unknown key here. Move it above the first [table].")
