"""A scenario: what is computed, how, and on which chip."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal, Self, cast
from unicodedata import normalize

import numpy as np
from attrs import Factory, evolve, field, frozen

from ascsim.base.errors import ScenarioError, suggest
from ascsim.files.documents import MAX_DEPTH, folded_keys, read_document
from ascsim.files.inputs import ABSENT, Inputs
from ascsim.files.records import convert, keys_of, structure, unstructure
from ascsim.files.text import StrPath, fold
from ascsim.hardware.chip import FIGURE_KEYS, Chip
from ascsim.hardware.models import load_chip
from ascsim.workloads import Modules, find_workload
from ascsim.workloads.contract import Workload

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

    It keeps the files and modules that it names as they were then, and so do its copies.
    """

    workload: Workload
    chip: Chip
    problem: Any
    mapping: Any
    l2: Literal["cold", "warm"]
    _table: Mapping[str, Any] = field()
    _folder: Path = field()
    source: str | None = None
    _origin: Origin = field(default=Factory(lambda self: Origin.at(self._folder), takes_self=True), kw_only=True)

    @classmethod
    def load(cls, path: StrPath, overrides: Mapping[str, Any] | None = None) -> Self:
        """Read a TOML or JSON file. `overrides` has dotted keys, such as "mapping.scheduler"."""
        with Inputs().reading() as inputs:
            document = read_document(path)
        with naming(str(path)):
            origin = Origin.at(Path(path).absolute().parent, inputs)
            return cls._build(_overridden(document, overrides or {}), str(path), origin)

    @classmethod
    def from_dict(cls, table: Mapping[str, Any], folder: StrPath = ".") -> Self:
        """Files that the table names are looked for in `folder`."""
        return cls._build(_copied(table), None, Origin.at(Path(folder).absolute()))

    @classmethod
    def _build(cls, document: Mapping[str, Any], source: str | None, origin: Origin) -> Self:
        table, modules, problem = _checked(document), origin.modules.copy(), origin.problem
        folder = modules.folders[0]
        with origin.inputs.copy().reading() as inputs:
            workload = find_workload(table["workload"], modules)
            chip = load_chip(table["chip"], folder).override(table["hardware"])
            l2 = convert(Literal["cold", "warm"], table.get("l2", "cold"), "l2")
            with modules.in_force():
                _check_misplaced(table, workload)
                if problem is None:
                    problem = workload.read(_copied(table["problem"]), folder) if workload.read else table["problem"]
        _check_unchanged(origin.inputs, inputs)
        with modules.in_force():
            records: tuple[Any, Any] = (
                structure(workload.problem, _copied(problem), "problem"),
                structure(workload.mapping, _copied(table["mapping"]), "mapping"),
            )
        return cls(workload, chip, *records, l2, table, folder, source, origin=Origin(inputs, modules, problem))

    def replace(self, overrides: Mapping[str, Any]) -> Self:
        """A copy with some dotted keys changed. A value of None takes a key back to its default."""
        is_same_problem = not any(fold(key).partition(".")[0] in ("workload", "problem") for key in overrides)
        origin = self._origin if is_same_problem else evolve(self._origin, problem=None)
        with naming(self.source):
            return self._build(_overridden(self._table, overrides), self.source, origin)

    def check_key(self, dotted: str) -> None:
        """Refuse a dotted key that no value could make valid."""
        keys = {
            "problem": keys_of(self.workload.problem),
            "mapping": keys_of(self.workload.mapping),
            "hardware": FIGURE_KEYS,
        }
        known = ["workload", "chip", "l2", *(f"{table}.{key}" for table, names in keys.items() for key in names)]
        name = ".".join(fold(dotted).split(".")[:2])
        if name not in known:
            bare = [key for key in known if key.endswith(f".{name}")]
            raise ScenarioError(f"{dotted}: unknown key. {suggest(bare[0] if bare else name, known)}")

    def to_dict(self) -> dict[str, Any]:
        """The scenario as plain data, with any files that the problem names already read."""
        workload, chip = self._table["workload"], self._table["chip"]
        return {
            "workload": workload if isinstance(workload, str) else workload.name,
            "chip": chip.name if isinstance(chip, Chip) else str(chip),
            "l2": self.l2,
            "problem": unstructure(self.problem),
            "mapping": {
                key: value for key, value in unstructure(self.mapping).items() if key in self._table["mapping"]
            },
            "hardware": unstructure(self._table["hardware"]),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return Scenario._build, (self._table, self.source, self._origin)

    def __repr__(self) -> str:
        return f"Scenario({self.workload.name} on {self.chip.name})"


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


def _copied(value: Any, depth: int = 0) -> Any:
    """With its own lists and tables, so that no later change to the caller's reaches it."""
    if depth > MAX_DEPTH:
        raise ScenarioError(f"scenario: is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, Mapping):
        return {key: _copied(item, depth + 1) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)([item if type(item) is int else _copied(item, depth + 1) for item in value])
    return value.copy() if isinstance(value, np.ndarray | set) else value


def folded_path(dotted: str) -> str:
    """A key within one of the mapping's tables stays as it is typed, since it may be a name in C++."""
    parts = normalize("NFKC", dotted).split(".", 2)
    is_own = len(parts) == 3 and fold(parts[0]) == "mapping"
    return f"mapping.{fold(parts[1])}.{parts[2].strip()}" if is_own else fold(dotted)


def _overridden(document: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    def assign(table: object, path: list[str], value: object, depth: int, where: str) -> dict[str, Any]:
        is_own = depth >= 2 and isinstance(table, Mapping)
        copy, key = dict(cast(Mapping[str, Any], table)) if is_own else folded_keys(table, where), path[0]
        if key not in copy:
            key = next((known for known in copy if fold(str(known)) == fold(key)), key)
        if len(path) > 1:
            value = assign(copy.get(key, {}), path[1:], value, depth + 1, key)
        return {**copy, key: value}

    result = dict(document)
    for dotted, value in overrides.items():
        result = assign(result, folded_path(dotted).split(".", 4), _copied(value), 0, "scenario")
    return result


def _check_misplaced(table: Mapping[str, Any], workload: Workload) -> None:
    homes = {"problem": keys_of(workload.problem), "mapping": keys_of(workload.mapping), "hardware": FIGURE_KEYS}
    for name in ("problem", "mapping"):
        for key in table[name].keys() - set(homes[name]):
            for other in (other for other in _TABLES if key in homes[other]):
                raise ScenarioError(f"{name}.{key}: unknown key here. Move it under [{other}].")
            if key in ("l2", "chip"):
                raise ScenarioError(f"{name}.{key}: unknown key here. Move it above the first [table].")
