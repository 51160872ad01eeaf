"""One self-contained HTML file: the report, and a timeline that zooms."""

import json
import linecache
from base64 import b64encode
from collections.abc import Mapping
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from ascsim.analysis.occupancy import Spans, stall_cause
from ascsim.files.text import StrPath, write_text
from ascsim.program.instruction import Instruction
from ascsim.reports.blocks import Table, to_html
from ascsim.reports.run_report import run_report
from ascsim.reports.run_view import run_view
from ascsim.reports.selection import COLOURS, Cores, Window, awaited, choose_cores, choose_window, lanes, within_budget
from ascsim.runs.record import Run

MAX_ROWS = 1_000_000
_SOURCES = ".py", ".asc", ".cce", ".cpp", ".cc", ".h", ".hpp", ".inc"  # a saved result could name any other file
_MOST_CALLERS = 3


def write_page(
    result: Run,
    path: StrPath,
    cores: Cores = None,
    window_us: Window = None,
    report: Mapping[str, Any] | None = None,
) -> str:
    """Returns a note if the timeline had to be cut short."""
    chosen = choose_cores(result, cores)
    window, note = within_budget(result, chosen, choose_window(result, window_us), MAX_ROWS)
    blocks = list(run_view(report or run_report(result)))
    tables_start = next(i for i, block in enumerate(blocks) if isinstance(block, Table))
    page = Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(f"{result.plan.name} on {result.plan.chip.name}"),
        summary=to_html([*blocks[:tables_start], blocks[-1]]),
        tables=to_html(blocks[tables_start:-1]),
        note=escape(note),
        data=json.dumps(_timeline(result, chosen, window)).replace("<", "\\u003c"),
        script=files(__package__).joinpath("page.js").read_text("utf-8"),
    )
    write_text(path, page)
    return note


def _timeline(result: Run, cores: list[int], window: tuple[float, float]) -> dict[str, Any]:
    program, clock, path = result.plan.program, result.plan.chip.clock_mhz, result.summary.path

    def packed(core: int, spans: Spans) -> dict[str, str]:
        columns = {
            "ids": program.cores[core].ids[spans.rows].astype("<i4"),
            "begin": (spans.begin / clock).astype("<f8"),
            "end": (spans.end / clock).astype("<f8"),
        }
        return {name: b64encode(column.tobytes()).decode() for name, column in columns.items()}

    drawn = []
    for core, pipe, busy, stalled in lanes(result, cores, window):
        causes = {
            n: stall_cause(program.instructions[n], pipe)
            for n in np.unique(program.cores[core].ids[stalled.rows]).tolist()
        }
        drawn.append(
            {
                "core": program.cores[core].name,
                "pipe": pipe.name,
                "busy": packed(core, busy),
                "stalled": packed(core, stalled),
                "critical": packed(core, path.spans(program, core, pipe).within(*window)),
                "causes": {number: [cause, awaited(cause)] for number, cause in causes.items()},
            }
        )
    return {
        "window": [edge / clock for edge in window],
        "colours": COLOURS,
        "instructions": list(map(_described, program.instructions)),
        "lanes": drawn,
    }


def _described(instruction: Instruction) -> str:
    site = instruction.site
    source = linecache.getline(site.file, site.line).strip() if site.file.endswith(_SOURCES) else ""
    callers = "".join(f"\ncalled from {line}" for line in site.stack[1 : 1 + _MOST_CALLERS])
    names = [operand.buffer.label for operand, _ in instruction.accesses] or [str(instruction.flag or "")]
    return f"{instruction.op} {', '.join(dict.fromkeys(names))}\n{site}\n{source}{callers}"
