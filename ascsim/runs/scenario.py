"""A scenario: what is computed, how, and on which chip."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from attrs import field, frozen

from ascsim.base.errors import ScenarioError, suggest
from ascsim.files.documents import folded_keys, read_document
from ascsim.files.records import convert, keys_of, structure, unstructure
from ascsim.files.text import StrPath, fold
from ascsim.hardware.chip import FIGURE_KEYS, Chip
from ascsim.hardware.models import load_chip
from ascsim.workloads import find_workload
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


@frozen(eq=False, repr=False)
class Scenario:
    """Make one with `from_dict` or `load`. `problem` and `mapping` are the workload's own records."""

    workload: Workload
    chip: Chip
    problem: Any
    mapping: Any
    l2: Literal["cold", "warm"]
    _table: Mapping[str, Any] = field()
    _folder: Path = field()
    source: str | None = None

    @classmethod
    def load(cls, path: StrPath, overrides: Mapping[str, Any] | None = None) -> Self:
        """Read a TOML or JSON file. `overrides` has dotted keys, such as "mapping.scheduler"."""
        document = read_document(path)
        with naming(str(path)):
            return cls._build(_overridden(document, overrides or {}), Path(path).absolute().parent, str(path))

    @classmethod
    def from_dict(cls, table: Mapping[str, Any], folder: StrPath = ".") -> Self:
        """Files that the table names are looked for in `folder`."""
        return cls._build(table, Path(folder).absolute(), None)

    @classmethod
    def _build(cls, document: Mapping[str, Any], folder: Path, source: str | None) -> Self:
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
        for key in _TABLES:
            table[key] = folded_keys(table.get(key, {}), key)
        workload = find_workload(table["workload"], folder)
        chip = load_chip(table["chip"], folder).override(table["hardware"])
        l2 = convert(Literal["cold", "warm"], table.get("l2", "cold"), "l2")
        _check_misplaced(table, workload)
        problem = workload.read(dict(table["problem"]), folder) if workload.read else table["problem"]
        records: tuple[Any, Any] = (
            structure(workload.problem, problem, "problem"),
            structure(workload.mapping, table["mapping"], "mapping"),
        )
        return cls(workload, chip, *records, l2, table, folder, source)

    def replace(self, overrides: Mapping[str, Any]) -> Self:
        """A copy with some dotted keys changed. A value of None takes a key back to its default."""
        with naming(self.source):
            return self._build(_overridden(self._table, overrides), self._folder, self.source)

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
        return Scenario._build, (self._table, self._folder, self.source)

    def __repr__(self) -> str:
        return f"Scenario({self.workload.name} on {self.chip.name})"


def _overridden(document: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    def assign(table: object, path: list[str], value: object, where: str) -> dict[str, Any]:
        copy, key = folded_keys(table, where), path[0]
        if len(path) > 1:
            value = assign(copy.get(key, {}), path[1:], value, key)
        return {**copy, key: value}

    result = dict(document)
    for dotted, value in overrides.items():
        result = assign(result, fold(dotted).split(".", 4), value, "scenario")
    return result


def _check_misplaced(table: Mapping[str, Any], workload: Workload) -> None:
    homes = {"problem": keys_of(workload.problem), "mapping": keys_of(workload.mapping), "hardware": FIGURE_KEYS}
    for name in ("problem", "mapping"):
        for key in table[name].keys() - set(homes[name]):
            for other in (other for other in _TABLES if key in homes[other]):
                raise ScenarioError(f"{name}.{key}: unknown key here. Move it under [{other}].")
            if key in ("l2", "chip"):
                raise ScenarioError(f"{name}.{key}: unknown key here. Move it above the first [table].")
