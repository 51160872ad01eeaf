"""Streams op_summary.csv or kernel_details.csv, and keeps one entry for each distinct operator and shape."""

import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import chain, count, islice, repeat
from statistics import median
from typing import NamedTuple
from unicodedata import normalize

from attrs import define, field

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.tables import decimal_mark, is_missing, is_total, parse_number, read_rows, unwrap
from ascsim.files.text import StrPath

MAX_BYTES, MAX_DISTINCT = 4 << 30, 100_000
_HEADER_WITHIN, _SNIFFED_ROWS, _COUNTER_SAMPLES, _LAUNCH_SAMPLES = 50, 2000, 25, 2
_COLUMNS = {
    "operator": ("optype", "type"),
    "shapes": ("inputshapes",),
    "dtypes": ("inputdatatypes",),
    "formats": ("inputformats",),
    "out_shapes": ("outputshapes",),
    "out_dtypes": ("outputdatatypes",),
    "out_formats": ("outputformats",),
    "unit": ("tasktype", "acceleratorcore"),
}
_UNITS = {"COMMUNICATION": "communication", "HCCL": "communication", "AI_CPU": "cpu", "AICPU": "cpu"}
_LAUNCH_COLUMNS = {
    "blocks": ("blockdim", "blocknum"),
    "aic_cycles": ("aictotalcycles", "totalcycles"),
    "aic_us": ("aicoretimeus",),
    "aiv_cycles": ("aivtotalcycles",),
    "aiv_us": ("aivtimeus",),
    "utilisation": ("cubeutilization",),
}
# A chip with one kind of core writes its columns with no prefix.
_PIPES = {
    "vec_us": ("aivvec", "vec"),
    "mac_us": ("aicmac", "mac"),
    "scalar_us": ("aicscalar", "scalar"),
    "mte1_us": ("aicmte1", "mte1"),
    "mte2_us": ("aicmte2", "mte2"),
    "fixpipe_us": ("aicfixpipe", "fixpipe"),
    "aiv_scalar_us": ("aivscalar",),
    "aiv_mte2_us": ("aivmte2",),
    "mte3_us": ("aivmte3", "mte3"),
}
_MOST_BLOCKS = 65_535
_TO_US = {"us": 1.0, "ms": 1e3, "ns": 1e-3, "s": 1e6}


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


class CoreCounters(NamedTuple):
    """Of one task, on one kind of core. What was not recorded is 0."""

    kind: str  # the chip's figure for their number
    blocks: int
    cycles: float = 0  # summed over the blocks
    core_us: float = 0  # the mean over the blocks
    implied_cores: float = 0  # by the cube utilisation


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
        columns = {key: self.counters[i :: len(_PIPES)] for i, key in enumerate(_PIPES)}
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
    layout = _Layout(path, rows)
    head = list(islice(rows, _SNIFFED_ROWS))
    layout.learn_decimal_mark(head)
    known: dict[tuple[str, ...], Calls] = {}
    for line, cells, _ in chain(head, rows):
        if len(cells) < layout.width:
            cells += [""] * (layout.width - len(cells))
        if cells[layout.duration] == layout.header[layout.duration]:
            continue  # slices of a capture, joined with their headers
        if any(cells[layout.width :]):
            raise ScenarioError(
                f"{path}, line {line}: has more cells than the header. Is a shape or a number split at a comma?"
            )
        raw = tuple(cells[i] if i is not None else "" for i in layout.places)
        if not raw[0] and (is_total(cells) or not cells[layout.duration][:1].isdigit()):
            continue  # a row of totals or of units
        if (calls := known.get(raw)) is None:
            signature = _signature(raw)
            if len(capture) >= MAX_DISTINCT and signature not in capture:
                signature = Signature(signature.operator if len(capture) < 2 * MAX_DISTINCT else "others", "too many")
            calls = capture.setdefault(signature, Calls())
            if len(known) < MAX_DISTINCT:
                known[raw] = calls
        if layout.add(calls, line, cells) and numbers:
            calls.starts.append(layout.start_us(cells))
            calls.numbers.append(next(numbers))


def _signature(raw: Sequence[str]) -> Signature:
    operator, *rest = ("" if is_missing(cell) else unwrap(cell) for cell in raw)
    *tensors, unit = (re.sub(r"\s", "", cell).upper() for cell in rest)
    return Signature(operator or "(unnamed)", *tensors)._replace(unit=_UNITS.get(unit, ""))


def _plain_name(cell: str) -> str:
    """Whatever stands before a unit's s and is not ASCII is a micro sign, in one of its many spellings."""
    return re.sub(r"[^a-z0-9]", "", re.sub(r"[^\x00-\x7f]+(?=s)", "u", normalize("NFKC", cell).lower()))


def _place(names: list[str], spellings: Sequence[str]) -> int | None:
    return next((names.index(name) for name in spellings if name in names), None)


class _Layout:
    """Where the columns are, found by name, and how the file writes numbers."""

    def __init__(self, path: StrPath, rows: Iterator[tuple[int, list[str], str]]) -> None:
        self.path, self.decimal_comma = path, False
        for _, self.header, self.delimiter in islice(rows, _HEADER_WITHIN):
            names = list(map(_plain_name, self.header))
            timed = [
                (i, m[2]) for i, name in enumerate(names) if (m := re.fullmatch("(task)?duration(us|ms|ns|s)", name))
            ]
            if timed and len(names) > 1:
                break
        else:
            raise ScenarioError(
                f"{path}: has no column 'Task Duration(us)' or 'Duration(us)' in its first {_HEADER_WITHIN} rows. "
                "Give msprof's op_summary.csv, or the PyTorch profiler's kernel_details.csv."
            )
        self.width, self.duration, self.scale = len(names), timed[0][0], _TO_US[timed[0][1]]
        self.places = [_place(names, spellings) for spellings in _COLUMNS.values()]
        if self.places[0] is None:
            raise ScenarioError(f"{path}: has no column 'OP Type' or 'Type', so its operators are unknown")
        self.pipes = [_place(names, [f"{pipe}timeus" for pipe in spellings]) for spellings in _PIPES.values()]
        self.launch = {key: _place(names, spellings) for key, spellings in _LAUNCH_COLUMNS.items()}
        self.start_place = _place(names, ["taskstarttimeus", "starttimeus"])
        self._last_start = 0.0

    def learn_decimal_mark(self, rows: Sequence[tuple[int, list[str], str]]) -> None:
        """From any time that proves it. The profiler itself writes points, so a lone "1.234" is a decimal."""
        columns = [self.duration, *(i for i in self.pipes if i is not None)]
        times = [unwrap(cells[i]) for _, cells, _ in rows for i in columns if i < len(cells)]
        marks = {decimal_mark(time) for time in times if re.fullmatch(r"[\d., ]+", time)} - {None}
        if len(marks) > 1:
            raise ScenarioError(
                f"{self.path}: some times have a decimal point and some a decimal comma. Use one of them."
            )
        if not marks and self.delimiter == "," and any("," in time for time in times):
            raise ScenarioError(
                f"{self.path}: a comma in its times could be a decimal or a thousands separator. "
                "Save them with a point."
            )
        self.decimal_comma = marks == {","} or (not marks and any("," in time for time in times))

    def _number(self, cell: str) -> float | None:
        if not self.decimal_comma and cell.isascii() and cell.replace(".", "", 1).isdigit():
            return float(cell)
        return parse_number(cell, self.decimal_comma)

    def add(self, calls: Calls, line: int, cells: list[str]) -> bool:
        """Whether it has a duration."""
        text = cells[self.duration]
        duration = self._number(text)
        if (duration is None and not is_missing(text)) or not 0 <= (duration or 0) < 1e15:
            raise ScenarioError(
                f"{self.path}, line {line}: the duration {brief(text)} is not a time. Remove or mend the row."
            )
        if not duration:
            calls.untimed += 1
            return False
        calls.durations_us.append(duration * self.scale)
        if len(calls.durations_us) <= _COUNTER_SAMPLES:
            times = [0.0 if i is None else self._number(cells[i]) or 0.0 for i in self.pipes]
            if max(times) <= duration * self.scale:  # counters can be corrupt while the duration is sound
                calls.counters.extend(times)
        if len(calls.durations_us) <= _LAUNCH_SAMPLES:
            calls.launches += self._core_counters(cells, duration * self.scale)
        return True

    def _core_counters(self, cells: list[str], duration_us: float) -> Iterator[CoreCounters]:
        """Some vector kernels are labelled AI_CORE, so with no counters that label says nothing."""
        found = {key: 0.0 if i is None else self._number(cells[i]) or 0.0 for key, i in self.launch.items()}
        if not 1 <= found["blocks"] <= _MOST_BLOCKS or max(found["aic_us"], found["aiv_us"]) > duration_us:
            return
        blocks, unit = int(found["blocks"]), "" if self.places[-1] is None else cells[self.places[-1]].upper()
        is_product = unit == "AI_CORE" and "matmul" in cells[self.places[0] or 0].lower()
        if unit != "MIX_AIV" and (found["aic_cycles"] or unit == "MIX_AIC" or is_product):
            # Utilisation is the cycles over the clock, the duration and all the cube cores of the chip.
            busy_cores, share = blocks * found["aic_us"] / duration_us, found["utilisation"] / 100
            is_sound = 0.1 < share <= 1 and self.launch["aiv_cycles"] is not None  # only A2's formula is known
            implied = busy_cores / share if is_sound else 0
            yield CoreCounters("cube_cores", blocks, found["aic_cycles"], found["aic_us"], implied)
        elif found["aiv_cycles"] or unit == "AI_VECTOR_CORE":
            yield CoreCounters("vector_cores", blocks, found["aiv_cycles"], found["aiv_us"])

    def start_us(self, cells: list[str]) -> float:
        """A task that has none is put with the one before it."""
        start = None if self.start_place is None else self._number(unwrap(cells[self.start_place]))
        self._last_start = self._last_start if start is None else start
        return self._last_start
