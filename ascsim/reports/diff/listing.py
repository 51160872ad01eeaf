"""Both sources side by side in HTML, with each line's time and findings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from html import escape
from itertools import groupby
from pathlib import PurePath
from typing import Any

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import CppLexer, PythonLexer

from ascsim.reports.blocks import cell
from ascsim.reports.diff.alignment import Alignment, File, FilePair, Row
from ascsim.reports.diff.pairs import LINE_FIGURES, SIDES, gap
from ascsim.reports.diff.view import VISIBLE_US, delta

_CONTEXT, _FEWEST_FOLDED, _OPEN_FILES = 2, 4, 3
_TIMES = {"critical_us": "critical", "busy_us": "busy", "stall_us": "stalled"}
_FORMATTER = HtmlFormatter(nowrap=True)


def highlighting_css() -> str:
    return "\n".join(_FORMATTER.get_token_style_defs(".code"))  # type: ignore[no-untyped-call]


class Listing:
    """A line that several steps run has the sum of their times."""

    def __init__(self, report: Mapping[str, Any], alignment: Alignment) -> None:
        self._alignment = alignment
        self._costs = [defaultdict[str, Counter[str]](Counter) for _ in SIDES]
        self._findings = [defaultdict[str, list[Mapping[str, Any]]](list) for _ in SIDES]
        for side in range(len(SIDES)):
            for line in report["lines"]:
                if line["calls"][side]:
                    self._costs[side][line["location"][side]].update({key: line[key][side] for key in LINE_FIGURES})
            for finding in report["findings"]:
                for location in finding["locations"][side] or ():
                    self._findings[side][location].append(finding)
        self._most_us = max((own["critical_us"] for side in self._costs for own in side.values()), default=0) or 1

    def html(self) -> str:
        ranked = sorted(self._alignment.files, key=self._interest, reverse=True)
        return "".join(self._file(pair, place < _OPEN_FILES) for place, pair in enumerate(ranked))

    def _interest(self, pair: FilePair) -> tuple[bool, bool, float]:
        has_findings = any(self._findings_at(pair, row, side) for row in pair.rows for side in (0, 1))
        return has_findings, _is_edited(pair), sum(gap(self._critical(pair, row)) for row in pair.rows)

    def _file(self, pair: FilePair, is_open: bool) -> str:
        files = pair.a, pair.b
        names = " to ".join(dict.fromkeys(PurePath(file.path).name for file in files if file))
        state = (
            "only in B" if not pair.a else "only in A" if not pair.b else "edited" if _is_edited(pair) else "unchanged"
        )
        state = state if pair.has_text else "its text was not kept, so only the lines that ran are shown"
        titles = "".join(f"<span>{title}</span>" for title in _TIMES.values())
        heads = (
            f'<span></span><span class="path">{name}: {escape(file.path) if file else "-"}</span>{titles}'
            for name, file in zip(SIDES, files, strict=True)
        )
        code = [_highlighted(file) if file else {} for file in files]
        head = f'<div class="row head">{"".join(heads)}<span>change</span></div>'
        return (
            f'<details class="file"{" open" * is_open}><summary><b>{escape(names)}</b>, {state}</summary>'
            f"{head}{''.join(self._rows(pair, code))}</details>"
        )

    def _rows(self, pair: FilePair, code: list[dict[int, str]]) -> Iterator[str]:
        notable = [place for place, row in enumerate(pair.rows) if self._is_notable(pair, row)]
        near = {place + step for place in notable for step in range(-_CONTEXT, _CONTEXT + 1)}
        for is_near, stretch in groupby(enumerate(pair.rows), lambda entry: entry[0] in near):
            rows = [self._row(pair, row, code) for _, row in stretch]
            if is_near or len(rows) < _FEWEST_FOLDED:
                yield from rows
            else:
                yield f'<details class="fold"><summary>{len(rows):,} lines with no time</summary>'
                yield from (*rows, "</details>")

    def _is_notable(self, pair: FilePair, row: Row) -> bool:
        is_used = any(file and number in file.uses for file, number in zip((pair.a, pair.b), row, strict=True))
        return is_used or bool(pair.a and pair.b and pair.status(row) != "same")

    def _row(self, pair: FilePair, row: Row, code: list[dict[int, str]]) -> str:
        halves = "".join(self._half(pair, row, side, code[side]) for side in (0, 1))
        is_moved = row.a in pair.moves or (row.a is None and row.b in pair.moves.values())
        status = "moved" if is_moved else pair.status(row) if pair.has_text and pair.a and pair.b else "same"
        change = delta(self._critical(pair, row))
        tone = "worse" if change.startswith("+") else "better"
        return f'<div class="row {status}">{halves}<span class="{tone}">{change}</span></div>'

    def _half(self, pair: FilePair, row: Row, side: int, code: Mapping[int, str]) -> str:
        if (number := row[side]) is None:
            return '<span class="none"></span>' * (2 + len(_TIMES))
        cost = self._cost(pair, row, side)
        marks = "".join(
            f'<mark class="{each["severity"]}" title="{escape(each["message"][side])}">{escape(each["code"])}</mark>'
            for each in {own["code"]: own for own in self._findings_at(pair, row, side)}.values()
        )
        critical, *others = (cell(float(cost[key])) if cost[key] >= VISIBLE_US else "" for key in _TIMES)
        tip = f"{cost['calls']:,} instructions; {cell(float(cost['bank_conflict_us']))} µs lost to UB's banks"
        bar = f' style="--share:{cost["critical_us"] / self._most_us:.1%}" title="{tip}"' * bool(cost)
        return (
            f'<span class="number">{number}</span><span class="code {"ab"[side]}">{code.get(number, "")}{marks}</span>'
            f'<span class="time {"ab"[side]}"{bar}>{critical}</span>{"".join(f"<span>{us}</span>" for us in others)}'
        )

    def _critical(self, pair: FilePair, row: Row) -> list[float]:
        """A line that moved has its change where it now stands."""
        if row.a in pair.moves:
            return [0.0, 0.0]
        if row.a is None:
            row = Row(next((old for old, new in pair.moves.items() if new == row.b), None), row.b)
        return [float(self._cost(pair, row, side)["critical_us"]) for side in (0, 1)]

    def _cost(self, pair: FilePair, row: Row, side: int) -> Counter[str]:
        return self._costs[side].get(_location(pair, row, side), Counter())

    def _findings_at(self, pair: FilePair, row: Row, side: int) -> list[Mapping[str, Any]]:
        return self._findings[side].get(_location(pair, row, side), [])


def _location(pair: FilePair, row: Row, side: int) -> str:
    file = (pair.a, pair.b)[side]
    return f"{file.path}:{row[side]}" if file else ""


def _is_edited(pair: FilePair) -> bool:
    return bool(pair.a and pair.b and pair.has_text and pair.a.words != pair.b.words)


def _highlighted(file: File) -> dict[int, str]:
    """Without its text, a line shows the instructions that it issued."""
    if not file.text:
        return {number: f"<i>{escape(what.replace('<', ''))}</i>" for number, what in file.uses.items()}
    is_python = PurePath(file.path).suffix in (".py", "") or file.path.startswith("<")
    lexer = (PythonLexer if is_python else CppLexer)(stripnl=False)
    return dict(enumerate(highlight(file.text, lexer, _FORMATTER).split("\n"), 1))
