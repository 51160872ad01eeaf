"""The parts that a view is made of, and their rendering as text and as HTML. Every string in them is plain text."""

import io
import re
import shutil
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

_NUMERIC = re.compile(r"[-+]?[\d,.]+ ?(%|x|µs|[KMG]?i?B)?|-|")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    tone: str = ""  # or "error", "warning"


class Code(NamedTuple):
    text: str


class Facts(NamedTuple):
    pairs: Sequence[tuple[str, str]]


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def is_numeric(self, column: int) -> bool:
        return all(_NUMERIC.fullmatch(row[column]) for row in self.rows)


Block = Heading | Paragraph | Code | Facts | Table


def cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 0.1 or not value else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def percent(share: float | None, signed: bool = False) -> str:
    return "-" if share is None else f"{100 * share:{'+' * signed}.1f} %"


def size(nbytes: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("KB", 1e3)):
        if nbytes >= scale:
            return f"{nbytes / scale:.1f} {unit}"
    return f"{nbytes:.0f} B"


def to_text(blocks: Iterable[Block], colour: bool = False) -> str:
    from rich import box, table
    from rich.console import Console
    from rich.text import Text

    def plain(text: str, style: str = "") -> Text:
        return Text(_CONTROL.sub("?", text), style, overflow="fold")

    out, width = io.StringIO(), max(80, min(shutil.get_terminal_size((120, 24)).columns, 160))
    console = Console(
        file=out, width=width, force_terminal=colour, force_jupyter=False, color_system="standard" if colour else None
    )
    for block in blocks:
        match block:
            case Heading(text):
                console.print(plain(text, "bold"))
            case Paragraph(text, tone):
                console.print(plain(text, {"error": "red", "warning": "yellow"}.get(tone, "")))
            case Code(text):
                console.print(plain(text.rstrip()), soft_wrap=True)
            case Facts(pairs):
                grid = table.Table.grid(padding=(0, 2))
                grid.add_column(no_wrap=True)
                for name, value in pairs:
                    grid.add_row(plain(name, "bold"), plain(value))
                console.print(grid)
            case Table(title, columns, rows):
                grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
                for i, column in enumerate(columns):
                    numeric = block.is_numeric(i)
                    widest = max((len(row[i]) for row in rows), default=0)
                    grid.add_column(
                        plain(column), justify="right" if numeric else "left", min_width=widest if numeric else None
                    )
                for row in rows:
                    grid.add_row(*map(plain, row))
                console.print(*[plain(title, "bold")] * bool(title), grid)
        console.print()
    return "\n".join(line.rstrip() for line in out.getvalue().rstrip().split("\n"))


def to_html(blocks: Iterable[Block]) -> str:
    """The classes keep a notebook from reading dollar signs as mathematics."""
    return f'<div class="ascsim tex2jax_ignore mathjax_ignore">{"".join(map(_html, blocks))}</div>'


def _html(block: Block) -> str:
    def tag(name: str, text: str, right: bool = False) -> str:
        return f'<{name} style="text-align:{"right" if right else "left"}">{escape(text)}</{name}>'

    match block:
        case Heading(text):
            return tag("h3", text)
        case Paragraph(text, tone):
            edge = {"error": "#D55E00", "warning": "#E69F00"}.get(tone)
            style = f"border-left:4px solid {edge};padding-left:8px;" if edge else ""
            return f'<p style="{style}white-space:pre-wrap">{escape(text)}</p>'
        case Code(text):
            return tag("pre", text)
        case Facts(pairs):
            lines = ["<tr>" + tag("th", name) + tag("td", value) + "</tr>" for name, value in pairs]
            return f"<table>{''.join(lines)}</table>"
        case Table(title, columns, rows):
            right = [block.is_numeric(i) for i in range(len(columns))]
            lines = [
                "<tr>" + "".join(tag(name, text, right[i]) for i, text in enumerate(row)) + "</tr>"
                for name, row in [("th", columns), *(("td", row) for row in rows)]
            ]
            return f"{tag('h4', title) if title else ''}<table>{''.join(lines)}</table>"
