"""The cells of a group list's table: which rows are titles, which is the header, and what number each cell holds."""

import re
from pathlib import Path

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.scalars import MAX_INTEGER
from ascsim.files.tables import decimal_mark, is_total, parse_number, unwrap
from ascsim.files.text import fold, open_text
from ascsim.workloads.group_lists.headings import SIZES, SUMS, find, is_known
from ascsim.workloads.group_lists.lines import Row, is_label, is_text, read_lines

_WORD = r"[^\W\d_]+"
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[ ,]\d{3})+")
# A line such as "about 120" or "l20" is more likely a size that went wrong than a title.
_NEARLY_A_NUMBER = re.compile(rf"(?i)(?!\W*(layer|step|rank|第))\W*({_WORD}\W*)?\d[\d,. ]*\W*({_WORD}\W*)?")
_LABELLED_SIZES = re.compile(r"\d ?[:=] +\d[\d ]*$")  # such as "e0: 120"


class Sheet:
    """`header` is the last line of text above the numbers, if there is one, and `rows` are the lines of numbers."""

    def __init__(self, path: Path, limit: int) -> None:
        self.path = path
        rows, self._delimiter = read_lines(path, limit)
        with open_text(path, limit) as stream:
            text = stream.read()
        self._spaces_group = bool(re.search(r"\d[\u00a0\u202f]\d{3}", text))  # as a spreadsheet writes thousands
        titles = next((place for place, row in enumerate(rows) if not is_text(row)), len(rows))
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
