"""Streams op_summary.csv or kernel_details.csv, and keeps one entry for each distinct operator and shape."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median
from typing import NamedTuple
from unicodedata import normalize

from attrs import define, field

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.tables import decimal_mark, is_missing, is_total, parse_number, read_rows, unwrap
from ascsim.files.text import StrPath

MAX_BYTES, MAX_DISTINCT = 4 << 30, 100_000
_HEADER_WITHIN, _SNIFFED_ROWS, _COUNTER_SAMPLES = 50, 2000, 25
_COLUMNS = {
    "operator": ("optype", "type"),
    "shapes": ("inputshapes",),
    "dtypes": ("inputdatatypes",),
    "formats": ("inputformats",),
    "out_shapes": ("outputshapes",),
    "out_dtypes": ("outputdatatypes",),
    "out_formats": ("outputformats",),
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
_TO_US = {"us": 1.0, "ms": 1e3, "ns": 1e-3, "s": 1e6}


class Signature(NamedTuple):
    operator: str
    shapes: str = ""
    dtypes: str = ""
    formats: str = ""
    out_shapes: str = ""
    out_dtypes: str = ""
    out_formats: str = ""


@define
class Calls:
    durations_us: "array[float]" = field(factory=lambda: array("d"))
    untimed: int = 0
    counters: "array[float]" = field(factory=lambda: array("f"))  # pipe times of the first few calls, end to end

    def pipes(self) -> dict[str, float]:
        """Medians, under the names that measurements use."""
        columns = {key: self.counters[i :: len(_PIPES)] for i, key in enumerate(_PIPES)}
        times = {key: round(median(column), 3) for key, column in columns.items() if column and median(column) > 0}
        has_cube = "mac_us" in times or "mte2_us" in times
        return times if has_cube else {key.removeprefix("aiv_"): us for key, us in times.items()}


def read_capture(path: StrPath) -> dict[Signature, Calls]:
    """Past MAX_DISTINCT entries, further shapes are counted under their operator alone."""
    rows = read_rows(path, MAX_BYTES)
    layout = _Layout(path, rows)
    head = list(islice(rows, _SNIFFED_ROWS))
    layout.learn_decimal_mark(head)
    capture: dict[Signature, Calls] = {}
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
        layout.add(calls, line, cells)
    if not capture:
        raise ScenarioError(f"{path}: has a header, but no tasks")
    return capture


def _signature(raw: Sequence[str]) -> Signature:
    operator, *rest = ("" if is_missing(cell) else unwrap(cell) for cell in raw)
    return Signature(operator or "(unnamed)", *(re.sub(r"\s", "", cell).upper() for cell in rest))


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

    def add(self, calls: Calls, line: int, cells: list[str]) -> None:
        text = cells[self.duration]
        duration = self._number(text)
        if (duration is None and not is_missing(text)) or not 0 <= (duration or 0) < 1e15:
            raise ScenarioError(
                f"{self.path}, line {line}: the duration {brief(text)} is not a time. Remove or mend the row."
            )
        if not duration:
            calls.untimed += 1
            return
        calls.durations_us.append(duration * self.scale)
        if len(calls.durations_us) <= _COUNTER_SAMPLES:
            times = [0.0 if i is None else self._number(cells[i]) or 0.0 for i in self.pipes]
            if max(times) <= duration * self.scale:  # counters can be corrupt while the duration is sound
                calls.counters.extend(times)
