"""The lines of a group list's file, as the rows of a table: without comments and rules, and the right way up."""

import re
from pathlib import Path
from typing import NamedTuple

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.tables import is_comment, is_missing, read_rows, unwrap
from ascsim.files.text import fold
from ascsim.workloads.group_lists.headings import NOT_SIZES, ONE_EXPERT, SIZES, SUMS, find, is_known

_MAX_CELLS = 1 << 18
_NEW_PART = re.compile(r"(?i)[\W_]*(layer|step|rank)[\W_]*(id[\W_]*)?\d+\W*|#{3,}")
_PRINTED_LIST = re.compile(r"(?:\w+ ?[=:] ?)?(?:[\w.]+\()?(\[[^a-df-z]*\])(?:,? ?\w+=[^)]*)?\)?", re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def is_label(cell: str) -> bool:
    return bool(re.match(r"[^\w\[]*[^\W\d_]", unwrap(cell))) and not is_missing(cell)


def is_text(row: Row) -> bool:
    """Whether a row is a title or a header."""
    first, *rest = filter(None, row.cells)
    if not is_label(first):
        return not row.cells[0] and [first, *rest] == list(map(str, range(len(rest) + 1)))  # as pandas heads columns
    numbers = [cell for cell in rest if re.fullmatch(r"[\d.,]+", cell)]
    return not numbers or (bool(re.fullmatch(r"(?i)layers?(_id)?", first)) and len(rest) > 1)


def read_lines(path: Path, limit: int) -> tuple[list[Row], str]:
    """The rows, and their delimiter."""
    rows, count, delimiter = [], 0, ","
    for line, cells, delimiter in read_rows(path, limit, comments=True):  # noqa: B007
        rows.append(Row(line, cells))
        count += len(cells)
        if count > _MAX_CELLS:
            raise ScenarioError(f"{path}: has more than the limit of {_MAX_CELLS:,} cells")
    rows = _without_rules(_without_comments(path, rows))
    return _transposed(_printed_lists(rows) or rows), delimiter


def _without_comments(path: Path, rows: list[Row]) -> list[Row]:
    """But NumPy writes a header as a comment. And one among the numbers may stand for a cell, or part two lists."""
    kept = [row for row in rows if not is_comment(row.cells)]
    numbers = [row for row in kept if not is_text(row)]
    if not numbers:
        return kept
    for row in rows:
        is_among = numbers[0].line < row.line < numbers[-1].line and is_comment(row.cells)
        if is_among and _NEW_PART.fullmatch(text := " ".join(row.cells).strip()):
            raise ScenarioError(f"{path}, line {row.line}: {brief(text)} stands among the sizes. Keep one list.")
    if kept[0] is not numbers[0] or rows[0] is kept[0]:
        return kept
    line, (first, *rest) = rows[rows.index(kept[0]) - 1]
    header = Row(line, [first.lstrip("# "), *rest])
    return [header, *kept] if _heads(header.cells, len(" ".join(kept[0].cells).split())) else kept


def _heads(comment: list[str], columns: int) -> bool:
    """Whether a comment is a header, and not a remark that only mentions a heading."""
    if len(comment) == 1:
        words = comment[0].split()
        says_what_they_are = _is_heading(comment[0]) and bool(find([fold(comment[0])], SIZES, SUMS, NOT_SIZES))
        return says_what_they_are or (1 < len(words) == columns and all(map(_is_heading, words)))
    unknown = [name for name in comment if name and not _is_heading(name)]
    has_sizes = bool(find(list(map(fold, comment)), SIZES, SUMS, ONE_EXPERT))
    return has_sizes and len(unknown) < len(comment) == columns and all(map(str.isidentifier, unknown))


def _is_heading(cell: str) -> bool:
    return is_label(cell) and is_known(fold(cell))


def _without_rules(rows: list[Row]) -> list[Row]:
    """A line of dashes between two rows of numbers stays, because it may stand for a third."""

    def is_rule(place: int) -> bool:
        if not re.fullmatch(r"[-=:+ ]{3,}", "".join(rows[place].cells)):
            return False
        return not (0 < place < len(rows) - 1 and all(rows[place + step].cells[0].isdigit() for step in (-1, 1)))

    return [row for place, row in enumerate(rows) if not is_rule(place)]


def _printed_lists(rows: list[Row]) -> list[Row]:
    """What `print` shows of a list, an array or a tensor, as a row for each innermost list. It may be wrapped."""
    start = next((place for place, row in enumerate(rows) if re.search(r"\[\s*[-\d\[]", " ".join(row.cells))), None)
    if start is None or not all(map(is_text, rows[:start])):
        return []
    found = _PRINTED_LIST.fullmatch(" ".join(",".join(row.cells) for row in rows[start:]))
    if not found or re.search(r"\d", re.sub(r"\[[^\[\]]*\]", "", found[1])):
        return []
    lists = re.findall(r"\[([^\[\]]*)\]", found[1])
    return rows[:start] + [Row(rows[start].line, re.split(r"\s*,\s*|\s+", items.strip(", "))) for items in lists]


def _transposed(rows: list[Row]) -> list[Row]:
    """A table whose headings stand at the left, such as "tokens,120,5,37", with them at the top."""
    is_sideways = 0 < len(rows) <= 3 and len({len(row.cells) for row in rows}) == 1
    if is_sideways and all(re.fullmatch(r"[^\W\d][^\d]*", row.cells[0]) and not is_text(row) for row in rows):
        return [Row(rows[-1].line, list(cells)) for cells in zip(*(row.cells for row in rows), strict=True)]
    return rows
