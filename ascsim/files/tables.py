"""Delimited text: reading what spreadsheets save, and writing what they open safely."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from unicodedata import normalize

from ascsim.base.errors import ScenarioError
from ascsim.files.text import MAX_TEXT_BYTES, StrPath, open_text, plain, write_text

_DELIMITERS = "\t;|,"  # on a tie the comma loses, since it may be a decimal mark


def read_rows(
    path: StrPath, limit: int = MAX_TEXT_BYTES, *, comments: bool = False
) -> Iterator[tuple[int, list[str], str]]:
    """(line number, trimmed cells, delimiter) of each row that is not blank. The file is streamed."""
    with open_text(path, limit) as stream:
        delimiter = _delimiter(plain(stream.read(1 << 16)))
        stream.seek(0)
        reader = csv.reader(map(plain, stream), delimiter=delimiter, skipinitialspace=True)
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                if not any(cells) or cells[0].lower().startswith(("sep=", "```")):
                    continue
                if comments or not is_comment(cells):
                    yield reader.line_num, cells, delimiter
        except csv.Error as error:
            raise ScenarioError(f"{path}, line {reader.line_num}: is not a table of text ({error})") from None


def _delimiter(sample: str) -> str:
    """The delimiter found outside quotes on the most lines."""
    if declared := re.match(r'"?sep=([\t;|,])', sample, re.I):
        return declared[1]
    lines = [line.strip() for line in re.sub(r'"[^"]*"', "x", sample).splitlines()]
    # Profilers end some comma-separated cells with a tab.
    lines = [re.sub(r"\t(?=[,;])", "", line) for line in lines]
    counts = {mark: sum(mark in line for line in lines) for mark in _DELIMITERS}
    return max(counts, key=lambda mark: counts[mark]) if any(counts.values()) else ","


def unwrap(cell: str) -> str:
    """A cell without the marks that keep it as text in a spreadsheet."""
    return cell.removeprefix("=").removeprefix("'").strip('"').strip()


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or holds what a program or a spreadsheet writes in place of a value."""
    return bool(re.fullmatch(r"|-|N/?A|NULL|NONE|NAN|#N/A|#[A-Z/0]+[!?]", unwrap(cell).upper()))


def is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith("#") and not is_missing(cells[0])


def is_total(cells: Sequence[str]) -> bool:
    """Whether a row is the sum that a spreadsheet's user put under the others."""
    return next(filter(None, cells), "").lower().rstrip(":") in ("total", "grand total", "sum", "合计", "总计")


def parse_number(cell: str, decimal_comma: bool | None = None) -> float | None:
    """The number in a cell, or None if it holds none. Raises ValueError if the decimal mark is in doubt."""
    text = re.sub(r"(?<=\d)[ '\u2019_](?=\d{3})", "", normalize("NFKC", unwrap(cell)))
    if not re.fullmatch(r"[+-]?[\d.,]*\d[\d.,]*([eE][+-]?\d{1,3})?", text):
        return None
    shown = decimal_mark(text)
    if shown is None and re.search(r"[.,]", text):
        if decimal_comma is None:
            raise ValueError(f"'{cell}' could be a decimal or a thousands separator. Save numbers without separators.")
        shown = "," if decimal_comma else "."
    grouping = "." if shown == "," else ","
    if grouping in text and not re.match(rf"[+-]?\d{{1,3}}(\{grouping}\d{{2,3}})*\{grouping}\d{{3}}(?!\d)", text):
        return None
    try:
        return float(text.replace(grouping, "").replace(",", "."))
    except ValueError:
        return None


def decimal_mark(text: str) -> str | None:
    """The decimal mark that a number proves its file uses, if it proves one. "1,234" proves nothing."""
    marks = re.findall(r"[.,]", text)
    if not marks or re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        return "," if marks[0] == "." else "."
    return str(marks[-1])


def write_csv(path: StrPath, rows: Sequence[Mapping[str, Any]], columns: Iterable[str] | None = None) -> None:
    names = list(columns or dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    write_text(path, text.getvalue())


def _cell(value: object) -> object:
    if isinstance(value, list | tuple | dict):
        return json.dumps(value)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value  # a spreadsheet would run it as a formula
    return value
