"""A report's tables as pandas DataFrames."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ascsim.base.errors import ScenarioError, suggest

if TYPE_CHECKING:
    from pandas import DataFrame

Rows = list[dict[str, Any]]

# The parts of a report that are nested, and how each flattens. Any list of records is a table as it stands.
_NESTED: dict[str, Callable[[Any], Rows]] = {
    "cores": lambda cores: [
        {"core": core["name"], "finish_us": core["finish_us"], "pipe": pipe, **use}
        for core in cores
        for pipe, use in core["pipes"].items()
    ],
    "memory": lambda maps: [{"memory": name, **buffer} for name, found in maps.items() for buffer in found["buffers"]],
    "schedule": lambda cores: [{"core": core, "task": tuple(task)} for core, own in enumerate(cores) for task in own],
    "critical_path": lambda views: [
        {"by": view.removeprefix("by_"), "name": name, "share": share}
        for view, shares in views.items()
        for name, share in shares.items()
    ],
    "figures": lambda figures: [{"figure": key, **figure} for key, figure in figures.items()],
    "summary": lambda suites: [
        {"suite": name} | {key: part for key, part in suite.items() if key != "chips"} for name, suite in suites.items()
    ],
}


def as_frame(report: Mapping[str, Any], table: str) -> "DataFrame":
    try:
        import pandas
    except ImportError:
        raise ScenarioError('a DataFrame needs pandas: pip install ".[pandas]" in the ascsim folder') from None
    tables = [
        key
        for key, part in report.items()
        if key in _NESTED or (isinstance(part, list) and all(isinstance(row, dict) for row in part))
    ]
    if table not in tables:
        raise ScenarioError(f"there is no table '{table}' here. {suggest(table, tables)}")
    return pandas.json_normalize(_NESTED.get(table, list)(report[table]))
