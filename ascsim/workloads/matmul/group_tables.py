"""A group list from a table that a script or a spreadsheet saved."""

import re
from itertools import dropwhile
from pathlib import Path

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.scalars import MAX_INTEGER
from ascsim.files.tables import is_missing, is_total, parse_number, read_rows
from ascsim.files.text import fold

_SIZES = re.compile(r"(num_|n_|group_)?(tokens?|rows?|sizes?|counts?|list|cumsum|m)(_per_expert|_counts?)?")
_EXPERTS = re.compile(r"(expert|group)(_?(id|idx|index))?|id|index")
_Rows = list[tuple[int, list[str]]]


def read_table(path: Path, pairs: bool, limit: int) -> list[int]:
    """The sizes, or with `pairs` each expert and its size in turn. Titles may come first."""
    rows = [(line, cells) for line, cells, _ in read_rows(path, limit)]
    for place, (_, cells) in enumerate(rows):
        sizes, experts = ([i for i, c in enumerate(cells) if name.fullmatch(fold(c))] for name in (_SIZES, _EXPERTS))
        if any(re.match(r"[\d\[]", cell) for cell in cells):
            break
        if len(sizes) == 1:
            table = _by_name(path, rows[place + 1 :], [*experts[:1], *sizes])
            return table[0][-1:] if len(table) == 1 and not pairs else _listed(path, table, pairs)
        if len(sizes) > 1 or (experts and len(cells) == 1):
            raise ScenarioError(f"{path}: must have one column of sizes, headed 'tokens', and has {len(sizes)}")
    return _listed(path, _by_shape(path, rows), pairs)


def _by_name(path: Path, rows: _Rows, columns: list[int]) -> list[list[int]]:
    body = rows[:-1] if rows and is_total(rows[-1][1]) else rows
    return [[_whole(path, line, [*cells[i:], ""][0]) for i in columns] for line, cells in body]


def _by_shape(path: Path, rows: _Rows) -> list[list[int]]:
    def is_title(row: tuple[int, list[str]]) -> bool:
        return not any(cell and (re.match(r"[-+\[ ]*\d", cell) or is_missing(cell)) for cell in row[1])

    table = []
    for line, cells in dropwhile(is_title, rows):
        cells = "\0".join(cells).strip("\0").split("\0")
        if len(cells) == 1 and not re.fullmatch(r"\d{1,3}( \d{3})+", cells[0]):
            cells = cells[0].strip("[] ").split()
        table.append([_whole(path, line, cell.strip("[]")) for cell in cells])
    return table


def _listed(path: Path, table: list[list[int]], pairs: bool) -> list[int]:
    if not table:
        raise ScenarioError(f"{path}: holds no row of numbers")
    widths, first = set(map(len, table)), table[0][0] if table[0] else 0
    if pairs or len(table) == 1 or widths == {1}:
        return [number for row in table for number in row]
    if widths == {2} and first in (0, 1) and [row[0] for row in table] == list(range(first, first + len(table))):
        return [size for _, size in table]
    raise ScenarioError(
        f"{path}: has several rows and several columns, so it is unclear which are the sizes. Keep one row, "
        "one column, "
        'or every expert in order beside its size. For (expert, size) pairs, set group_list_type = "sparse".'
    )


def _whole(path: Path, line: int, cell: str) -> int:
    # Sizes are whole, so a separator before exactly three digits groups thousands, unless those are all zeros.
    if re.fullmatch(r"[1-9]\d{0,2}[.,](?!000)\d{3}", cell):
        cell = re.sub(r"[.,]", "", cell)
    try:
        number = parse_number(cell)
    except ValueError as error:
        raise ScenarioError(f"{path}, line {line}: {error}") from None
    if number is None or not number.is_integer():
        raise ScenarioError(f"{path}, line {line}: {brief(cell)} is not a {'whole ' * bool(number)}number")
    if abs(number) > MAX_INTEGER:
        raise ScenarioError(f"{path}, line {line}: {brief(cell)} is over the limit of {MAX_INTEGER:,}")
    return int(number)
