"""The columns of a profiler's table of tasks, and what one row says in them."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.tables import decimal_mark, is_missing, parse_number, unwrap
from ascsim.files.text import StrPath

_HEADER_WITHIN = 50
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
_LAUNCH_COLUMNS = {
    "blocks": ("blockdim", "blocknum"),
    "aic_cycles": ("aictotalcycles", "totalcycles"),
    "aic_us": ("aicoretimeus",),
    "aiv_cycles": ("aivtotalcycles",),
    "aiv_us": ("aivtimeus",),
    "utilisation": ("cubeutilization",),
}
# A chip with one kind of core writes its columns with no prefix.
PIPES = {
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


class CoreCounters(NamedTuple):
    """Of one task, on one kind of core. What was not recorded is 0."""

    kind: str  # the chip's figure for their number
    blocks: int
    cycles: float = 0  # summed over the blocks
    core_us: float = 0  # the mean over the blocks
    implied_cores: float = 0  # by the cube utilisation


def _plain_name(cell: str) -> str:
    """Whatever stands before a unit's s and is not ASCII is a micro sign, in one of its many spellings."""
    return re.sub(r"[^a-z0-9]", "", re.sub(r"[^\x00-\x7f]+(?=s)", "u", normalize("NFKC", cell).lower()))


def _place(names: list[str], spellings: Sequence[str]) -> int | None:
    return next((names.index(name) for name in spellings if name in names), None)


class Columns:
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
        self.pipes = [_place(names, [f"{pipe}timeus" for pipe in spellings]) for spellings in PIPES.values()]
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

    def is_header(self, cells: list[str]) -> bool:
        """Slices of a capture may have been joined with theirs."""
        return cells[self.duration] == self.header[self.duration]

    def duration_us(self, line: int, cells: list[str]) -> float:
        """0 if it has none."""
        text = cells[self.duration]
        duration = self._number(text)
        if (duration is None and not is_missing(text)) or not 0 <= (duration or 0) < 1e15:
            raise ScenarioError(
                f"{self.path}, line {line}: the duration {brief(text)} is not a time. Remove or mend the row."
            )
        return (duration or 0) * self.scale

    def pipe_times(self, cells: list[str]) -> list[float]:
        """In the order of PIPES."""
        return [self._counter(cells, place) for place in self.pipes]

    def _counter(self, cells: list[str], place: int | None) -> float:
        return 0.0 if place is None else self._number(cells[place]) or 0.0

    def core_counters(self, cells: list[str], duration_us: float) -> Iterator[CoreCounters]:
        """Some vector kernels are labelled AI_CORE, so with no counters that label says nothing."""
        found = {key: self._counter(cells, place) for key, place in self.launch.items()}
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
