"""A scenario's table, copied or with some keys changed."""

from collections.abc import Mapping
from typing import Any, cast
from unicodedata import normalize

import numpy as np

from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.files.documents import MAX_DEPTH, folded_keys
from ascsim.files.text import fold


def copied(value: Any, depth: int = 0) -> Any:
    """With its own lists and tables, so that no later change to the caller's reaches it."""
    if depth > MAX_DEPTH:
        raise ScenarioError(f"scenario: is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, Mapping):
        return {key: copied(item, depth + 1) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)([item if type(item) is int else copied(item, depth + 1) for item in value])
    return value.copy() if isinstance(value, np.ndarray | set) else value


def folded_path(dotted: str) -> str:
    """A key within one of the mapping's tables stays as it is typed, since it may be a name in C++."""
    parts = normalize("NFKC", dotted).split(".", 2)
    is_own = len(parts) == 3 and fold(parts[0]) == "mapping"
    return f"mapping.{fold(parts[1])}.{parts[2].strip()}" if is_own else fold(dotted)


def overridden(document: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    def assign(table: object, path: list[str], value: object, depth: int, where: str) -> Any:
        if isinstance(table, list) and where == "steps" and len(path) > 1:
            place = _place_of(path[0], table)
            return [*table[:place], assign(table[place], path[1:], value, depth + 1, path[0]), *table[place + 1 :]]
        if depth > 1 and not isinstance(table, Mapping):
            raise ScenarioError(f"{where}: is {brief(table)}, and not a table, so '{path[0]}' cannot be set within it")
        copy, key = dict(cast(Mapping[str, Any], table)) if depth > 1 else folded_keys(table, where), path[0]
        if key not in copy:
            key = next((known for known in copy if fold(str(known)) == fold(key)), key)
        if len(path) > 1:
            value = assign(copy.get(key, {}), path[1:], value, depth + 1, key)
        return {**copy, key: value}

    result = dict(document)
    for dotted, value in overrides.items():
        result = assign(result, folded_path(dotted).split(".", 4), copied(value), 0, "scenario")
    return result


def _place_of(name: str, steps: list[Any]) -> int:
    names = [fold(str(folded_keys(step, "problem.steps").get("name"))) for step in steps]
    if name not in names:
        raise ScenarioError(f"problem.steps.{name}: there is no step of that name. {suggest(name, names)}")
    return names.index(name)


def merged(mapping: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A step's mapping, with the changes that its sequence makes. One to `args.tile` keeps the other `args`."""
    dotted: dict[str, Any] = {}
    for key, value in changes.items():
        inner = {f".{name}": each for name, each in value.items()} if isinstance(value, Mapping) else {"": value}
        dotted |= {f"mapping.{key}{name}": each for name, each in inner.items()}
    return dict(overridden({"mapping": mapping}, dotted)["mapping"])
