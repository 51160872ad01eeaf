"""One self-contained HTML file: the report, and a timeline that zooms."""

import json
import linecache
from base64 import b64encode
from collections import defaultdict
from collections.abc import Mapping
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from attrs import define, field

from ascsim.analysis.occupancy import Spans, stall_cause
from ascsim.files.text import StrPath, write_text
from ascsim.program.instruction import Instruction
from ascsim.reports.blocks import Table, to_html
from ascsim.reports.run_view import run_view
from ascsim.reports.selection import COLOURS, Cores, Lane, Window, awaited, lanes
from ascsim.reports.sequence_view import sequence_view
from ascsim.reports.stretches import Shown, Stretch, shown_of
from ascsim.runs.record import Run
from ascsim.runs.sequence_record import AnyRun

MAX_ROWS = 1_000_000
_SOURCES = ".py", ".asc", ".cce", ".cpp", ".cc", ".h", ".hpp", ".inc"  # a saved result could name any other file
_MOST_CALLERS = 3


def write_page(result: AnyRun, path: StrPath, cores: Cores, window_us: Window, report: Mapping[str, Any]) -> str:
    """Returns a note if the timeline had to be cut short."""
    shown = shown_of(result, cores, window_us, MAX_ROWS)
    blocks = list((run_view if isinstance(result, Run) else sequence_view)(report))
    tables_start = next(i for i, block in enumerate(blocks) if isinstance(block, Table))
    page = Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(f"{result.plan.name} on {result.plan.chip.name}"),
        summary=to_html([*blocks[:tables_start], blocks[-1]]),
        tables=to_html(blocks[tables_start:-1]),
        note=escape(shown.note),
        data=json.dumps(_timeline(shown, result.plan.chip.clock_mhz)).replace("<", "\\u003c"),
        script=files(__package__).joinpath("page.js").read_text("utf-8"),
    )
    write_text(path, page)
    return shown.note


@define
class _Lane:
    """One pipe of one core, over all the launches. The `rows` of its spans are numbers of the page's instructions."""

    spans: dict[str, list[Spans]] = field(factory=lambda: {"busy": [], "stalled": [], "critical": []})
    causes: dict[int, list[str]] = field(factory=dict)

    def extend(self, part: Stretch, lane: Lane, first_number: int) -> None:
        program, offset = part.run.plan.program, part.offset
        ids, path = program.cores[lane.core].ids, part.run.summary.path.spans(program, lane.core, lane.pipe)
        for kind, spans in zip(self.spans, (lane.busy, lane.stalled, path.within(*part.window)), strict=True):
            numbers = ids[spans.rows].astype(np.int64) + first_number
            self.spans[kind].append(Spans(numbers, spans.begin + offset, spans.end + offset))
        for number in np.unique(ids[lane.stalled.rows]).tolist():
            cause = stall_cause(program.instructions[number], lane.pipe)
            self.causes[first_number + number] = [cause, awaited(cause)]

    def to_dict(self, clock: float) -> dict[str, Any]:
        return {kind: _packed(parts, clock) for kind, parts in self.spans.items()} | {"causes": self.causes}


def _packed(parts: list[Spans], clock: float) -> dict[str, str]:
    numbers, begin, end = map(np.concatenate, zip(*parts, strict=True))
    columns = {"ids": numbers.astype("<i4"), "begin": (begin / clock).astype("<f8"), "end": (end / clock).astype("<f8")}
    return {name: b64encode(column.tobytes()).decode() for name, column in columns.items()}


def _timeline(shown: Shown, clock: float) -> dict[str, Any]:
    drawn: dict[str, defaultdict[str, _Lane]] = {name: defaultdict(_Lane) for name in shown.core_names}
    instructions: list[str] = []
    for part in shown.stretches:
        program = part.run.plan.program
        for lane in lanes(part.run, part.cores, part.window):
            drawn[program.cores[lane.core].name][lane.pipe.name].extend(part, lane, len(instructions))
        instructions += map(_described, program.instructions)
    return {
        "window": [edge / clock for edge in shown.window],
        "colours": COLOURS,
        "instructions": instructions,
        "steps": [{"name": name, "begin": begin / clock, "end": end / clock} for name, begin, end in shown.bands],
        "lanes": [
            {"core": core, "pipe": pipe} | lane.to_dict(clock)
            for core, pipes in drawn.items()
            for pipe, lane in pipes.items()
        ],
    }


def _described(instruction: Instruction) -> str:
    site = instruction.site
    source = linecache.getline(site.file, site.line).strip() if site.file.endswith(_SOURCES) else ""
    callers = "".join(f"\ncalled from {line}" for line in site.stack[1 : 1 + _MOST_CALLERS])
    names = [operand.buffer.label for operand, _ in instruction.accesses] or [str(instruction.flag or "")]
    return f"{instruction.op} {', '.join(dict.fromkeys(names))}\n{site}\n{source}{callers}"
