"""One self-contained HTML file: the answer, a timeline beside the source, the memories and the load, then the rest."""

from collections.abc import Mapping
from html import escape
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

from ascsim.files.text import StrPath, write_text
from ascsim.reports import run_view, sequence_view
from ascsim.reports.blocks import Paragraph, to_html
from ascsim.reports.page.contents import contents
from ascsim.reports.page.packing import packed
from ascsim.reports.selection import Cores, Window
from ascsim.reports.stretches import shown_of
from ascsim.runs.record import Run
from ascsim.runs.sequence_record import AnyRun

MAX_ROWS = 4_000_000


class Page(NamedTuple):
    html: str
    note: str  # if the timeline had to be cut short


def page_of(result: AnyRun, cores: Cores, window_us: Window, report: Mapping[str, Any]) -> Page:
    shown = shown_of(result, cores, window_us, MAX_ROWS)
    views, folder = run_view if isinstance(result, Run) else sequence_view, files(__package__)
    scripts = sorted(folder.joinpath("script").iterdir(), key=lambda script: script.name)
    answer = list(views.answer_view(report))
    faults = [block for block in answer if isinstance(block, Paragraph) and block.tone]
    html = Template(folder.joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(f"{result.plan.name} on {result.plan.chip.name}"),
        answer=to_html(block for block in answer if block not in faults),
        faults=to_html(faults) if faults else "",
        details=to_html(views.detail_view(report)),
        note=escape(shown.note),
        data=packed(contents(result, shown, report)),
        style=folder.joinpath("page.css").read_text("utf-8"),
        script="\n".join(script.read_text("utf-8") for script in scripts if script.name.endswith(".js")),
    )
    return Page(html.encode(errors="replace").decode(), shown.note)  # a file's name may not be Unicode


def write_page(result: AnyRun, path: StrPath, cores: Cores, window_us: Window, report: Mapping[str, Any]) -> str:
    """Returns a note if the timeline had to be cut short."""
    page = page_of(result, cores, window_us, report)
    write_text(path, page.html)
    return page.note
