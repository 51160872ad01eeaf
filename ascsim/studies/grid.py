"""The values that a sweep or a tuner gives to scenario keys."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from math import prod
from typing import Any

import numpy as np

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.documents import parse_value
from ascsim.runs.overrides import folded_path
from ascsim.runs.scenario import Scenario

MAX_POINTS = 1_000_000
Grid = dict[str, list[Any]]

_NUMBER = r"\s*(-?\d{1,18}(?:\.\d{1,18})?)\s*"
_RANGE = re.compile(rf"{_NUMBER}(?:\.\.|:){_NUMBER}(?:([:*]){_NUMBER})?")


def read_grid(scenario: Scenario, vary: Mapping[str, Any]) -> Grid:
    """Each key's values are a list, a range, or text as on the command line."""
    if not isinstance(vary, Mapping) or not vary:
        raise ScenarioError('vary: give at least one key with its values, such as "mapping.cores": [8, 16]')
    grid: Grid = {}
    for key, given in vary.items():
        scenario.check_key(key)
        if isinstance(given, range) and len(given[: MAX_POINTS + 1]) > MAX_POINTS:
            raise ScenarioError(f"{key}: has more values than the limit of {MAX_POINTS:,}")
        if not isinstance(given, Iterable) or isinstance(given, Mapping):
            raise ScenarioError(f"{key}: must be a list or a range of values, not {brief(given)}")
        values = parse_values(key, given) if isinstance(given, str) else list(given)
        if not values:
            raise ScenarioError(f"{key}: has no values to try")
        grid[folded_path(key)] = [v.tolist() if isinstance(v, np.generic | np.ndarray) else v for v in values]
    if (points := prod(map(len, grid.values()))) > MAX_POINTS:
        raise ScenarioError(f"vary: {points:,} combinations are over the limit of {MAX_POINTS:,}. Take larger steps.")
    return grid


def parse_values(key: str, text: str) -> list[Any]:
    """Items between commas. Each is a value, or a range with both ends: 1..8, 16..256:16, or 16..256*2."""
    items, depth = [""], 0
    for token in re.findall(r'"[^"]*"|.', text.replace("\uff0c", ",")):
        depth += (token in "[{") - (token in "]}")
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    values: list[Any] = []
    for item in filter(str.strip, items):
        found = _RANGE.fullmatch(item)
        if not found and re.match(rf"{_NUMBER}(\.\.|:)", item):
            raise ScenarioError(f"{key}: {brief(item)} is not a range. Write 1..8, 16..256:16 or 16..256*2.")
        values += _expand(key, found) if found else [parse_value(item)]
    return values


def _expand(key: str, found: re.Match[str]) -> list[int | float]:
    value, last, step, multiplies = Decimal(found[1]), Decimal(found[2]), Decimal(found[4] or 1), found[3] == "*"
    if value > last or step <= multiplies or (multiplies and value <= 0):
        raise ScenarioError(
            f"{key}: the range {found[0].strip()} is empty or never ends. It must rise to its last value."
        )
    values: list[int | float] = []
    while value <= last:
        if len(values) >= MAX_POINTS or (not multiplies and (last - value) / step > MAX_POINTS):
            raise ScenarioError(f"{key}: the range {found[0].strip()} has more values than the limit of {MAX_POINTS:,}")
        values.append(int(value) if value == int(value) else float(value))
        value = value * step if multiplies else value + step
    return values
