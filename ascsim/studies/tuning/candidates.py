"""The mappings that the tuner may try."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from math import prod
from random import Random
from typing import Any

from ascsim.base.errors import ScenarioError
from ascsim.files.records import unstructure
from ascsim.runs.scenario import Scenario, declared_space, steps_of
from ascsim.studies.grid import Grid, read_grid

MAX_CANDIDATES = 4096
_MOST_NEIGHBOURS = 4
Choices = dict[str, Any]
"""Values for some mapping keys. None leaves a key to the host."""


def space_of(scenarios: Sequence[Scenario], vary: Mapping[str, Any] | None) -> Grid:
    """`vary` if it is given, and otherwise all that the workload declares for any of the problems."""
    if vary is None:
        declared: Grid = {}
        for scenario in scenarios:
            if steps := steps_of(scenario):
                raise ScenarioError(
                    f"workload: {scenario.workload.name} has too many keys to search them all. Name some, as in --vary "
                    f"mapping.STEP.scheduler=A,B,C. Its steps are {', '.join(steps.scenarios)}."
                )
            if (space := declared_space(scenario)) is None:
                raise ScenarioError(
                    f"workload: '{scenario.workload.name}' declares no space to search. Give its Workload a `space`, "
                    "or name the keys with --vary mapping.KEY=A,B,C."
                )
            for key, values in space.items():
                known = declared.setdefault(f"mapping.{key}", [])
                known += [value for value in values if value not in known]
        vary = declared
    grid = read_grid(scenarios[0], vary)
    if key := next((key for key in grid if not key.startswith("mapping.")), ""):
        raise ScenarioError(f"{key}: the tuner varies only mapping keys. To tune over several problems, use --across.")
    return {key.removeprefix("mapping."): values for key, values in grid.items()}


def with_inner_keys(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """And the keys of its tables, spelt as a space spells them: `args.tile`."""
    tables = {name: with_inner_keys(table) for name, table in mapping.items() if isinstance(table, Mapping)}
    return {**mapping, **{f"{name}.{key}": value for name, table in tables.items() for key, value in table.items()}}


def opening(space: Grid, baseline: Mapping[str, Any]) -> list[Choices]:
    """The candidate nearest to the baseline's mapping, and then those one step from it in one key, key after key."""
    centre = {key: _nearest(values, with_inner_keys(baseline).get(key)) for key, values in space.items()}
    steps = [[centre | {key: value} for value in _neighbours(values, centre[key])] for key, values in space.items()]
    return [centre, *(choices for turn in zip_longest(*steps) for choices in turn if choices)]


def is_line(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _nearest(values: Sequence[Any], wanted: Any) -> Any:
    if is_line([*values, wanted]):
        return min(values, key=lambda value: abs(value - wanted))
    alike = (value for value in values if unstructure({"key": value}).get("key") == wanted)
    return next(alike, None if None in values else values[0])


def _neighbours(values: Sequence[Any], centre: Any) -> list[Any]:
    if not is_line(values):
        return [value for value in values if value != centre][:_MOST_NEIGHBOURS]
    ordered = sorted(values)
    place = ordered.index(centre)
    return ordered[place + 1 : place + 2] + ordered[:place][-1:]


def candidates(space: Grid, first: list[Choices], seed: int) -> list[Choices]:
    """`first`, and then the rest in a seeded order, or a sample of them."""
    total, drawn = prod(map(len, space.values())), []
    for number in Random(seed).sample(range(total), min(total, MAX_CANDIDATES)):
        choices = {}
        for key, values in space.items():
            number, place = divmod(number, len(values))
            choices[key] = values[place]
        drawn.append(choices)
    return first + [choices for choices in drawn if choices not in first]


def fair_count(space: Grid) -> int:
    """The fewest candidates that make a fair search: two for each other value of each key."""
    others = sum(min(len(values) - 1, _MOST_NEIGHBOURS) for values in space.values())
    return min(2 * others, prod(map(len, space.values())))
