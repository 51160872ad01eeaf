"""Finds the table of tasks in a folder that a profiler wrote."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ascsim.base.errors import ScenarioError
from ascsim.files.text import StrPath

MAX_FOLDERS = 10_000
_TABLE = re.compile(r"(kernel_details|op_summary).*\.csv", re.IGNORECASE)
_SLICE = re.compile(r"_slice_(\d+)", re.IGNORECASE)
_TORCH_OUTPUT, _NAMED = "ASCEND_PROFILER_OUTPUT", 4


class CaptureFiles(NamedTuple):
    paths: list[Path]  # of one capture, in order
    warnings: list[str]


def find_tables(path: StrPath) -> CaptureFiles:
    """The PyTorch profiler writes both kinds of table, with the same tasks, so kernel_details.csv serves alone."""
    if not os.path.isdir(path):
        return CaptureFiles([Path(path)], [])
    found = sorted(_tables_under(path))
    details = [each for each in found if each.name.lower().startswith("kernel_details")]
    if not (chosen := [each for each in found if each in details or not _repeats(each, details)]):
        raise ScenarioError(
            f"{path}: has no kernel_details.csv or op_summary*.csv in it or below. "
            "If it is a raw capture, export it first, with `msprof --export=on`."
        )
    ordered = _in_order(chosen, path)
    beside = [each for each in found if each not in chosen and each.parent == chosen[0].parent]
    warnings = [f"{chosen[0]} was read, and {each.name} beside it was not." for each in beside]
    return CaptureFiles(ordered, warnings)


def _in_order(chosen: list[Path], path: StrPath) -> list[Path]:
    """One table, or the slices of one."""
    numbers = [int(number[1]) if (number := _SLICE.search(each.name)) else None for each in chosen]
    are_slices = None not in numbers and len(set(numbers)) == len(chosen) and len({p.parent for p in chosen}) == 1
    if len(chosen) > 1 and not are_slices:
        names = ", ".join(str(each.relative_to(path)) for each in chosen[:_NAMED]) + ", ..." * (len(chosen) > _NAMED)
        raise ScenarioError(
            f"{path}: holds {len(chosen)} captures, of several ranks or runs. Give one of them: {names}"
        )
    return [each for _, each in sorted(zip(numbers, chosen, strict=True))]


def _repeats(summary: Path, details: list[Path]) -> bool:
    """Whether it lies beside one of them, or in the same folder of the PyTorch profiler's."""
    return any(
        summary.parent == each.parent or (each.parent.name == _TORCH_OUTPUT and each.parent.parent in summary.parents)
        for each in details
    )


def _tables_under(folder: StrPath) -> Iterator[Path]:
    walk = os.walk(folder)
    for parent, _, names in islice(walk, MAX_FOLDERS):
        yield from (Path(parent, name) for name in names if _TABLE.fullmatch(name))
    if next(walk, None):
        raise ScenarioError(f"{folder}: has over {MAX_FOLDERS:,} folders in it. Give the capture's own folder.")
