"""Streams op_summary.csv or kernel_details.csv, and keeps one entry for each distinct operator and shape."""

import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import chain, count, islice, repeat
from statistics import median
from typing import NamedTuple

from attrs import define, field

from ascsim.base.errors import ScenarioError
from ascsim.files.tables import is_missing, is_total, read_rows, unwrap
from ascsim.files.text import StrPath
from ascsim.studies.profiles.columns import PIPES, Columns, CoreCounters

MAX_BYTES, MAX_DISTINCT = 4 << 30, 100_000
TOO_MANY = "too many"  # in place of the shapes of the entries past MAX_DISTINCT
_SNIFFED_ROWS, _COUNTER_SAMPLES, _LAUNCH_SAMPLES = 2000, 25, 2
_UNITS = {"COMMUNICATION": "communication", "HCCL": "communication", "AI_CPU": "cpu", "AICPU": "cpu"}


class Signature(NamedTuple):
    operator: str
    shapes: str = ""
    dtypes: str = ""
    formats: str = ""
    out_shapes: str = ""
    out_dtypes: str = ""
    out_formats: str = ""
    unit: str = ""  # "communication" or "cpu" for a task that is not the AI cores'


class Task(NamedTuple):
    start_us: float
    number: int
    duration_us: float
    signature: Signature


@define
class Calls:
    durations_us: "array[float]" = field(factory=lambda: array("d"))
    untimed: int = 0
    counters: "array[float]" = field(factory=lambda: array("f"))  # pipe times of the first few calls, end to end
    launches: list[CoreCounters] = field(factory=list)  # of the first few calls
    starts: "array[float]" = field(factory=lambda: array("d"))  # in µs, if the order was asked for
    numbers: "array[int]" = field(factory=lambda: array("q"))  # of those rows, for start times that were rounded alike

    def pipes(self) -> dict[str, float]:
        """Medians, under the names that measurements use."""
        columns = {key: self.counters[i :: len(PIPES)] for i, key in enumerate(PIPES)}
        times = {key: round(median(column), 3) for key, column in columns.items() if column and median(column) > 0}
        has_cube = "mac_us" in times or "mte2_us" in times
        return times if has_cube else {key.removeprefix("aiv_"): us for key, us in times.items()}


def read_capture(*paths: StrPath, ordered: bool = False) -> dict[Signature, Calls]:
    """Of one table, or of its slices. Past MAX_DISTINCT entries, further shapes are counted under their operator."""
    capture: dict[Signature, Calls] = {}
    numbers = count()
    for path in paths:
        _read_table(path, capture, numbers if ordered else None)
    if not capture:
        raise ScenarioError(f"{paths[0]}: has a header, but no tasks")
    return capture


def earliest(capture: Mapping[Signature, Calls], most: int) -> list[Task]:
    """The first tasks, in order."""
    tasks = (zip(calls.starts, calls.numbers, calls.durations_us, repeat(key)) for key, calls in capture.items())
    return list(map(Task._make, nsmallest(most, chain.from_iterable(tasks))))


def _read_table(path: StrPath, capture: dict[Signature, Calls], numbers: Iterator[int] | None) -> None:
    rows = read_rows(path, MAX_BYTES)
    columns = Columns(path, rows)
    head = list(islice(rows, _SNIFFED_ROWS))
    columns.learn_decimal_mark(head)
    known: dict[tuple[str, ...], Calls] = {}
    for line, cells, _ in chain(head, rows):
        if len(cells) < columns.width:
            cells += [""] * (columns.width - len(cells))
        if columns.is_header(cells):
            continue
        if any(cells[columns.width :]):
            raise ScenarioError(
                f"{path}, line {line}: has more cells than the header. Is a shape or a number split at a comma?"
            )
        raw = tuple(cells[i] if i is not None else "" for i in columns.places)
        if not raw[0] and (is_total(cells) or not cells[columns.duration][:1].isdigit()):
            continue  # a row of totals or of units
        if (calls := known.get(raw)) is None:
            calls = _entry(capture, _signature(raw))
            if len(known) < MAX_DISTINCT:
                known[raw] = calls
        if _add(calls, columns, line, cells) and numbers:
            calls.starts.append(columns.start_us(cells))
            calls.numbers.append(next(numbers))


def _entry(capture: dict[Signature, Calls], signature: Signature) -> Calls:
    if len(capture) >= MAX_DISTINCT and signature not in capture:
        signature = Signature(signature.operator if len(capture) < 2 * MAX_DISTINCT else "others", TOO_MANY)
    return capture.setdefault(signature, Calls())


def _add(calls: Calls, columns: Columns, line: int, cells: list[str]) -> bool:
    """Whether the row has a duration."""
    if not (duration_us := columns.duration_us(line, cells)):
        calls.untimed += 1
        return False
    calls.durations_us.append(duration_us)
    # Counters can be corrupt while the duration is sound.
    if len(calls.durations_us) <= _COUNTER_SAMPLES and max(times := columns.pipe_times(cells)) <= duration_us:
        calls.counters.extend(times)
    if len(calls.durations_us) <= _LAUNCH_SAMPLES:
        calls.launches += columns.core_counters(cells, duration_us)
    return True


def _signature(raw: Sequence[str]) -> Signature:
    operator, *rest = ("" if is_missing(cell) else unwrap(cell) for cell in raw)
    *tensors, unit = (re.sub(r"\s", "", cell).upper() for cell in rest)
    return Signature(operator or "(unnamed)", *tensors)._replace(unit=_UNITS.get(unit, ""))
