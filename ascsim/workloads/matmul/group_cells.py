"""The cells of a group list's table: which rows are titles, which is the header, and what number each cell holds."""

import re
from pathlib import Path
from typing import NamedTuple

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.scalars import MAX_INTEGER
from ascsim.files.tables import decimal_mark, is_comment, is_missing, is_total, parse_number, read_rows, unwrap
from ascsim.files.text import fold, open_text
from ascsim.workloads.matmul.group_headings import NOT_SIZES, ONE_EXPERT, SIZES, SUMS, find, is_known

_MAX_CELLS = 1 << 18
_WORD = r"[^\W\d_]+"
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[ ,]\d{3})+")
# A line such as "about 120" or "l20" is more likely a size that went wrong than a title.
_NEARLY_A_NUMBER = re.compile(rf"(?i)(?!\W*(layer|step|rank|第))\W*({_WORD}\W*)?\d[\d,. ]*\W*({_WORD}\W*)?")
_LABELLED_SIZES = re.compile(r"\d ?[:=] +\d[\d ]*$")  # such as "e0: 120"
_NEW_PART = re.compile(r"(?i)[\W_]*(layer|step|rank)[\W_]*(id[\W_]*)?\d+\W*|#{3,}")
_PRINTED_LIST = re.compile(r"(?:\w+ ?[=:] ?)?(?:[\w.]+\()?(\[[^a-df-z]*\])(?:,? ?\w+=[^)]*)?\)?", re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def is_label(cell: str) -> bool:
    return bool(re.match(r"[^\w\[]*[^\W\d_]", unwrap(cell))) and not is_missing(cell)


class Sheet:
    """`header` is the last line of text above the numbers, if there is one, and `rows` are the lines of numbers."""

    def __init__(self, path: Path, limit: int) -> None:
        self.path, found = path, _counted_rows(path, limit)
        with open_text(path, limit) as stream:
            text = stream.read()
        self._delimiter = found[0][2] if found else ","
        self._spaces_group = bool(re.search(r"\d[\u00a0\u202f]\d{3}", text))  # as a spreadsheet writes thousands
        rows = _without_rules(_without_comments(path, [Row(line, cells) for line, cells, _ in found]))
        rows = _transposed(_printed_lists(rows) or rows)
        titles = next((place for place, row in enumerate(rows) if not _is_text(row)), len(rows))
        self.rows = rows[titles : -1 if rows and is_total(rows[-1].cells) else None]
        if not self.rows:
            raise ScenarioError(f"{path}: holds no row of numbers")
        self.header = rows[titles - 1].cells if titles else []
        if titles:
            self._check_header(rows[:titles])
        for line, content in enumerate(text.splitlines(), 1):  # a table of one column shows a missing value as ""
            if content == '""' and line > (rows[titles - 1].line if titles else 0):
                raise ScenarioError(f"{path}, line {line}: '' is not a number")
        self._trim()
        self._split_at_spaces()
        cells = [unwrap(cell) for row in self.rows for cell in row.cells]
        self._decimal_marks = {decimal_mark(cell) for cell in cells if re.fullmatch(r"[\d.,]+", cell)} - {None}
        sizes = self.rows[0].cells if len(self.rows) == 1 else [row.cells[-1] for row in self.rows]
        self._has_plain_sizes = any(map(str.isdigit, sizes))

    def _check_header(self, titles: list[Row]) -> None:
        """It must not be a size that went wrong."""
        text, is_one_column = " ".join(self.header).strip(), len(self.rows[0].cells) == 1
        names = [[fold(cell) for cell in row.cells] for row in titles]
        is_under_header = not any(map(is_known, names[-1])) and any(find(above, SIZES, SUMS) for above in names[:-1])
        is_doubtful = is_under_header or _NEARLY_A_NUMBER.fullmatch(text) or fold(text) in ("inf", "infinity")
        if _LABELLED_SIZES.search(text) or (is_doubtful and is_one_column):
            where = f"{self.path}, line {titles[-1].line}"
            raise ScenarioError(f"{where}: {brief(text)} is not a number. If it is a title, start it with #.")

    def _trim(self) -> None:
        """Leave out the columns at either side that are empty all the way down."""
        table = [self.header, *(row.cells for row in self.rows)]
        first = min(next(i for i, cell in enumerate(cells) if cell) for cells in table if cells)
        last = max(i for cells in table for i, cell in enumerate(cells) if cell)
        self.header = self.header[first : last + 1]
        while self.header and not self.header[-1]:
            self.header.pop()
        self.rows = [Row(row.line, row.cells[first : last + 1]) for row in self.rows]

    def _split_at_spaces(self) -> None:
        """A space parts columns or groups thousands. A header or a number that cannot be grouped says which."""
        if any(len(row.cells) > 1 for row in self.rows):
            return
        split = [Row(row.line, re.split(r"\s*[\s\uff0c\u3001]\s*", row.cells[0])) for row in self.rows]
        spaced = [row for row in split if len(row.cells) > 1]
        words = " ".join(self.header).split()
        if not spaced or any(is_label(cell) for row in split for cell in row.cells):
            return
        is_one_heading = len(words) > 2 and is_known(fold(" ".join(words)))
        is_phrase = is_one_heading or not {"per", "of", "for", "by"}.isdisjoint(map(fold, words))
        if len(words) > 1 and not is_phrase and all(len(row.cells) == len(words) for row in split):
            self.header, self.rows = words, split
        elif len(split) == 1 or not all(map(self.may_be_one_number, spaced)):
            self.rows = split
        elif not self._spaces_group and (not self.header or len({len(row.cells) for row in split}) == 1):
            raise self._doubt(spaced[0], " ")

    def may_be_one_number(self, row: Row) -> bool:
        """Whether a row's cells could be one number, cut at its thousands separators."""
        return self._delimiter == "," and bool(_GROUPED.fullmatch(" ".join(row.cells)))

    def _doubt(self, row: Row, mark: str) -> ScenarioError:
        return ScenarioError(
            f"{self.path}, line {row.line}: {brief(mark.join(row.cells))} could be one size or several. "
            "Write one size on each line, with no thousands separators."
        )

    def lone_list(self) -> list[int]:
        """All the numbers, if they stand in one row under a single heading."""
        if len(self.rows) > 1 or len(self.rows[0].cells) == 1:
            return []
        if self.may_be_one_number(self.rows[0]):
            raise self._doubt(self.rows[0], ",")
        return self.numbers(self.rows[0])

    def check_width(self, row: Row) -> None:
        if any(row.cells[len(self.header) :]):
            raise ScenarioError(
                f"{self.path}, line {row.line}: has more cells than the header. Is a number split at a comma?"
            )

    def numbers(self, row: Row) -> list[int]:
        if self._delimiter == "," and any(re.fullmatch(r"0\d\d", cell) for cell in row.cells[1:]):
            raise self._doubt(row, ",")
        return [self.number(row, cell) for cell in row.cells]

    def number(self, row: Row, cell: str) -> int:
        where = f"{self.path}, line {row.line}"
        try:
            number = parse_number(cell, self._has_decimal_comma(cell))
        except ValueError as error:
            raise ScenarioError(f"{where}: {error}") from None
        if number is None or not number.is_integer():
            raise ScenarioError(f"{where}: {brief(cell)} is not a {'whole ' * bool(number)}number")
        if not 0 <= number <= MAX_INTEGER:
            fault = "negative" if number < 0 else f"over the limit of {MAX_INTEGER:,}"
            raise ScenarioError(f"{where}: {brief(cell)} is {fault}")
        return int(number)

    def _has_decimal_comma(self, cell: str) -> bool | None:
        """Needed for a cell such as 1.200, which is a size or a mean. None if nothing in the file says."""
        if len(self._decimal_marks) == 1:
            return self._decimal_marks == {","}
        is_usual_grouping = (self._delimiter, "." in cell) in ((";", True), (",", False)) and ".000" not in cell
        return "." in cell if is_usual_grouping or self._has_plain_sizes else None  # means would all have decimals


def _is_text(row: Row) -> bool:
    """Whether a row is a title or a header."""
    first, *rest = filter(None, row.cells)
    if not is_label(first):
        return not row.cells[0] and [first, *rest] == list(map(str, range(len(rest) + 1)))  # as pandas heads columns
    numbers = [cell for cell in rest if re.fullmatch(r"[\d.,]+", cell)]
    return not numbers or (bool(re.fullmatch(r"(?i)layers?(_id)?", first)) and len(rest) > 1)


def _counted_rows(path: Path, limit: int) -> list[tuple[int, list[str], str]]:
    rows, cells = [], 0
    for row in read_rows(path, limit, comments=True):
        rows.append(row)
        cells += len(row[1])
        if cells > _MAX_CELLS:
            raise ScenarioError(f"{path}: has more than the limit of {_MAX_CELLS:,} cells")
    return rows


def _without_comments(path: Path, rows: list[Row]) -> list[Row]:
    """But NumPy writes a header as a comment. And one among the numbers may stand for a cell, or part two lists."""
    kept = [row for row in rows if not is_comment(row.cells)]
    numbers = [row for row in kept if not _is_text(row)]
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
    if start is None or not all(map(_is_text, rows[:start])):
        return []
    found = _PRINTED_LIST.fullmatch(" ".join(",".join(row.cells) for row in rows[start:]))
    if not found or re.search(r"\d", re.sub(r"\[[^\[\]]*\]", "", found[1])):
        return []
    lists = re.findall(r"\[([^\[\]]*)\]", found[1])
    return rows[:start] + [Row(rows[start].line, re.split(r"\s*,\s*|\s+", items.strip(", "))) for items in lists]


def _transposed(rows: list[Row]) -> list[Row]:
    """A table whose headings stand at the left, such as "tokens,120,5,37", with them at the top."""
    is_sideways = 0 < len(rows) <= 3 and len({len(row.cells) for row in rows}) == 1
    if is_sideways and all(re.fullmatch(r"[^\W\d][^\d]*", row.cells[0]) and not _is_text(row) for row in rows):
        return [Row(rows[-1].line, list(cells)) for cells in zip(*(row.cells for row in rows), strict=True)]
    return rows
