"""A report's tables as pandas DataFrames."""

from collections.abc import Callable, Iterator, Mapping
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
    _check_table(table, [key for key, part in report.items() if key in _NESTED or _is_table(part)])
    return _frame(_NESTED.get(table, list)(report[table]))


def paired_frame(report: Mapping[str, Any], table: str) -> "DataFrame":
    """Of a diff. Each pair becomes the columns KEY_a and KEY_b."""
    _check_table(
        table, [key for key, part in report.items() if _is_table(part) and key not in ("accuracy", "warnings")]
    )
    return _frame([dict(_unpaired(row)) for row in report[table]])


def _unpaired(row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        yield from zip((f"{key}_a", f"{key}_b"), value, strict=True) if isinstance(value, list) else [(key, value)]


def _is_table(part: object) -> bool:
    return isinstance(part, list) and all(isinstance(row, dict) for row in part)


def _check_table(table: str, tables: list[str]) -> None:
    if table not in tables:
        raise ScenarioError(f"there is no table '{table}' here. {suggest(table, tables)}")


def _frame(rows: Rows) -> "DataFrame":
    try:
        import pandas
    except ImportError:
        raise ScenarioError('a DataFrame needs pandas: pip install ".[pandas]" in the ascsim folder') from None
    return pandas.json_normalize(rows)
