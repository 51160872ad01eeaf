"""A diff as one HTML file. It has no script, so it also shows where a CI server allows none."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from ascsim.files.text import StrPath, write_text
from ascsim.reports.blocks import cell, to_html
from ascsim.reports.diff import view
from ascsim.reports.diff.alignment import Alignment
from ascsim.reports.diff.listing import Listing, highlighting_css
from ascsim.reports.diff.pairs import SIDES
from ascsim.reports.diff.timelines import timelines_svg
from ascsim.reports.selection import COLOURS
from ascsim.runs.sequence_record import AnyRun

Report = Mapping[str, Any]


def write_page(results: Sequence[AnyRun], report: Report, alignment: Alignment, path: StrPath) -> None:
    page = Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        headline=escape(view.headline(report)),
        answer=to_html(view.answer_view(report)),
        timelines=timelines_svg(results),
        causes=to_html(view.cause_view(report)),
        until_hang=view.until_hang(report),
        pipes="".join(_pipe_bars(report)),
        memory="".join(_memory_bars(report)) or "Neither side has a buffer.",
        buffers=to_html(view.buffers_view(report)),
        lines=to_html(view.lines_view(report)),
        sources=Listing(report, alignment).html(),
        highlighting=highlighting_css(),
    )
    write_text(path, page)


def _pipe_bars(report: Report) -> Iterator[str]:
    longest = max(report["kernel_us"]) or 1
    for row in report["pipes"]:
        bars = [
            (_part(busy / longest, COLOURS[row["pipe"]]) + _part(stalled / longest, "#e4e4e4"), cell(busy))
            for busy, stalled in zip(row["busy_us"], row["stall_us"], strict=True)
        ]
        yield _pair(f"{row['core']} {row['pipe']}", bars, view.delta(row["busy_us"]))


def _memory_bars(report: Report) -> Iterator[str]:
    """Of a sequence, the most that any step needs."""
    for memory in dict.fromkeys(row["memory"] for row in report["memory"]):
        rows = [row for row in report["memory"] if row["memory"] == memory]
        needs, rooms = (
            [max(row[key][side] or 0 for row in rows) for side in (0, 1)] for key in ("needed_bytes", "capacity_bytes")
        )
        most, bars = max(*needs, *rooms), []
        for need, room in zip(needs, rooms, strict=True):
            shares = min(need, room), max(0, room - need), max(0, need - room)
            parts = map(_part, (share / most for share in shares), ("#332288", "#e4e4e4", "#BB0000"))
            bars.append(("".join(parts), cell(need)))
        yield _pair(memory, bars, view.delta(needs))


def _part(share: float, colour: str) -> str:
    return f'<i style="width:{share:.2%};background:{colour}"></i>'


def _pair(name: str, bars: Sequence[tuple[str, str]], change: str) -> str:
    sides = (
        f'<small>{side}</small><span class="bar">{bar}</span><span>{figure}</span>'
        for side, (bar, figure) in zip(SIDES, bars, strict=True)
    )
    return f'<div class="pair"><b>{escape(name)}</b>{"".join(sides)}<em>{change}</em></div>'
