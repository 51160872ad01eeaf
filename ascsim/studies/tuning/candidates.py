"""The mappings that the tuner may try."""

from collections.abc import Mapping, Sequence
from math import prod
from random import Random
from typing import Any

from ascsim.base.errors import ScenarioError
from ascsim.runs.scenario import Scenario
from ascsim.studies.grid import Grid, read_grid

MAX_CANDIDATES = 4096
Choices = dict[str, Any]
"""Values for some mapping keys. None leaves a key to the host."""


def space_of(scenarios: Sequence[Scenario], vary: Mapping[str, Any] | None) -> Grid:
    """`vary` if it is given, and otherwise all that the workload declares for any of the problems."""
    if vary is None:
        declared: Grid = {}
        for scenario in scenarios:
            if scenario.workload.space is None:
                raise ScenarioError(
                    f"workload: '{scenario.workload.name}' declares no space to search. Give its Workload a `space`, "
                    "or name the keys with --vary mapping.KEY=A,B,C."
                )
            for key, values in scenario.workload.space(scenario.problem, scenario.chip).items():
                known = declared.setdefault(f"mapping.{key}", [])
                known += [value for value in values if value not in known]
        vary = declared
    grid = read_grid(scenarios[0], vary)
    for key in (key for key in grid if not key.startswith("mapping.")):
        raise ScenarioError(f"{key}: the tuner varies only mapping keys. To tune over several problems, use --across.")
    return {key.removeprefix("mapping."): values for key, values in grid.items()}


def candidates(space: Grid, seed: int) -> list[Choices]:
    """In a seeded order, so that a budget that ends early has seen a fair sample."""
    total, drawn = prod(map(len, space.values())), []
    for number in Random(seed).sample(range(total), min(total, MAX_CANDIDATES)):
        choices = {}
        for key, values in space.items():
            number, place = divmod(number, len(values))
            choices[key] = values[place]
        drawn.append(choices)
    return drawn
