"""A group list from a table that a script or a spreadsheet saved. What could be read in two ways is refused."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.text import fold
from ascsim.workloads.group_lists import MAX_GROUPS
from ascsim.workloads.group_lists.cells import Sheet
from ascsim.workloads.group_lists.headings import (
    EXPERTS,
    LAYERS,
    NOT_SIZES,
    ONE_EXPERT,
    OTHER_AXES,
    PLACES,
    SIZES,
    SUMS,
    find,
)
from ascsim.workloads.group_lists.lines import Row, is_label

_SUMMARY = re.compile(
    r"((grand_|sub_?)?total|sum|all|av(era)?ge?|mean|median|max(imum)?|min(imum)?|std(ev)?|合计|总计|平均值?)([\W_].*)?"
)
_NUMBERED = re.compile(r"\D*(\d{1,9})\D*")  # such as 3, expert_3 or layers.3.mlp

Meaning = Literal["count", "cumsum"] | None


class Listing(NamedTuple):
    """A file's numbers, and what the file says that they are. If it does not say, `group_list_type` does."""

    numbers: list[int]
    meaning: Meaning = None


class _Column(NamedTuple):
    """One cell of sizes from each row, and whatever says where each belongs."""

    name: str
    sizes: list[int]
    experts: list[int] | None = None
    layers: list[int] | None = None


def read_table(path: Path, limit: int, layer: int | None, pairs: bool) -> Listing:
    """With `pairs`, a table of experts and sizes gives each in turn."""
    sheet = Sheet(path, limit)
    header = [fold(cell) for cell in sheet.header]
    if find(header, SIZES, SUMS):
        return _listed(path, _long(sheet, header), layer, pairs)
    if len(header) > 1 and len(sheet.rows[0].cells) > 1 and (wide := _wide(sheet, header)):
        return _listed(path, wide, layer, pairs)
    _check_unknown_header(sheet, header, layer)
    matrix = [sheet.numbers(row) for row in sheet.rows]
    return Listing(_by_shape(sheet, matrix, pairs) if layer is None else _row_of(path, matrix, layer))


def choose_layer(path: Path, layers: Sequence[int], layer: int | None) -> int:
    span = f"layer {min(layers)}" if len(layers) == 1 else f"{len(layers)} layers, from {min(layers)} to {max(layers)}"
    if layer is None and len(layers) > 1:
        raise ScenarioError(f'{path}: holds {span}. Choose one: {{ file = "{path.name}", layer = {min(layers)} }}.')
    if layer is not None and layer not in layers:
        raise ScenarioError(f"{path}: has no layer {layer}. It holds {span}.")
    return layers[0] if layer is None else layer


def no_layers(path: Path) -> ScenarioError:
    return ScenarioError(f"{path}: holds one list, and no layers to choose from. Leave out `layer`.")


def _long(sheet: Sheet, header: list[str]) -> _Column:
    """A row for each expert."""
    sizes, experts, layers = find(header, SIZES, SUMS), find(header, EXPERTS, PLACES), find(header, LAYERS)
    if len(sizes) > 1:
        raise ScenarioError(f"{sheet.path}: must have one column of sizes, headed 'tokens', and has {len(sizes)}")
    if len(experts) > 1 or len(layers) > 1:
        names = " and ".join(brief(sheet.header[i]) for i in (experts if len(experts) > 1 else layers))
        raise ScenarioError(f"{sheet.path}: has the columns {names}. Keep the one that is meant.")
    if len(header) == 1 and (listed := sheet.lone_list()):
        return _Column(header[0], listed)
    for row in sheet.rows:
        sheet.check_width(row)
    # With no column of experts, the rows are taken in order. No other column may say that they are not.
    for column in [] if experts else [i for i in range(len(header)) if i not in sizes + layers]:
        _check_no_summary(sheet, column, names_rows=column < sizes[0])
        _check_no_ids(sheet, column, header[column], names_rows=column < sizes[0])

    def ids(columns: list[int]) -> list[int] | None:
        return [_id(sheet, row, columns[0]) for row in sheet.rows] if columns else None

    numbers = [sheet.number(row, row.cell(sizes[0])) for row in sheet.rows]
    return _Column(header[sizes[0]], numbers, ids(experts), ids(layers))


def _check_no_summary(sheet: Sheet, column: int, names_rows: bool) -> None:
    for row in sheet.rows:
        if _SUMMARY.fullmatch(fold(cell := row.cell(column))):
            raise ScenarioError(f"{sheet.path}, line {row.line}: {brief(cell)} looks like no expert. Remove it.")
    *above, last = sheet.rows
    if names_rows and above and all(row.cell(column) for row in above) and not last.cell(column):
        raise ScenarioError(f"{sheet.path}, line {last.line}: has no name. If it is a total, remove it.")


def _check_no_ids(sheet: Sheet, column: int, heading: str, names_rows: bool) -> None:
    cells = [row.cell(column) for row in sheet.rows]
    varies = len(set(cells)) > 1
    if OTHER_AXES.fullmatch(heading):
        if varies:
            raise ScenarioError(f"{sheet.path}: has rows for more than one {heading}. Keep those of one.")
        return
    if len(cells) > 1 and not varies:
        return
    numbers = [int(found[1]) for cell in cells if (found := _NUMBERED.fullmatch(cell))]
    may_be_ids = len(numbers) == len(cells) and (names_rows or heading.endswith(("id", "idx", "index")))
    may_be_a_size = len(cells) == 1 and cells[0].isdigit()
    if may_be_a_size or (may_be_ids and not _counts_up(numbers)):
        raise ScenarioError(
            f"{sheet.path}: what column {column + 1} holds is unclear. Head it 'expert' or 'layer', or remove it."
        )


def _id(sheet: Sheet, row: Row, column: int) -> int:
    cell = row.cell(column)
    labelled = is_label(cell) and not _SUMMARY.fullmatch(fold(cell)) and _NUMBERED.fullmatch(cell)
    return sheet.number(row, labelled[1] if labelled else cell)


def _wide(sheet: Sheet, header: list[str]) -> _Column | None:
    """A column for each expert, and a row for each layer."""
    experts = {i: int(found[1]) for i, name in enumerate(header) if (found := ONE_EXPERT.fullmatch(name))}
    is_indexed = len(experts) > 1 and not header[0]  # as pandas writes a table whose rows have no heading
    layers = find(header, LAYERS) or [0] * is_indexed
    others = [name for i, name in enumerate(header) if i not in experts and i not in layers]
    if not experts or not all(name in ("", "total", "sum") or OTHER_AXES.fullmatch(name) for name in others):
        return None
    if not layers and others and len(sheet.rows) > 1:
        return None
    sizes, layer_ids = list[int](), list[int]()
    for place, row in enumerate(sheet.rows):
        sheet.check_width(row)
        sizes += [sheet.number(row, row.cell(i)) for i in experts]
        layer_ids += [_id(sheet, row, layers[0]) if layers else place] * len(experts)
    return _Column("", sizes, [*experts.values()] * len(sheet.rows), layer_ids)


def _listed(path: Path, column: _Column, layer: int | None, pairs: bool) -> Listing:
    if column.layers is None and layer is not None:
        raise no_layers(path)
    chosen = column.layers and choose_layer(path, list(dict.fromkeys(column.layers)), layer)
    places = [i for i in range(len(column.sizes)) if column.layers is None or column.layers[i] == chosen]
    meaning = _meaning(column.name, pairs)
    if column.experts is None:
        return Listing([column.sizes[i] for i in places], meaning)
    entries = [(column.experts[i], column.sizes[i]) for i in places]
    _check_experts(path, entries)
    if pairs and meaning != "cumsum":
        if column.layers is not None:  # a dump, which need not have its empty groups last
            entries.sort(key=lambda entry: entry[1] == 0)
        return Listing([number for entry in entries for number in entry])
    # A dump of counts may leave out the experts that a layer never chose.
    may_have_gaps = meaning == "count" and column.layers is not None
    return Listing(_in_order(path, entries, max(column.experts) + 1 if may_have_gaps else None), meaning)


def _meaning(heading: str, pairs: bool) -> Meaning:
    """A column headed 'tokens' may hold sizes or their running sum, but no pairs."""
    if SUMS.fullmatch(heading):
        return "cumsum"
    return "count" if re.search("count|size", heading) or (pairs and "list" not in heading) else None


def _check_experts(path: Path, entries: list[tuple[int, int]]) -> None:
    seen = set()
    for expert, _ in entries:
        if expert in seen:
            raise ScenarioError(
                f"{path}: has expert {expert} twice. Keep one layer of one step and rank, or add them up."
            )
        if expert >= MAX_GROUPS:
            raise ScenarioError(f"{path}: has expert {expert:,}, and the limit is {MAX_GROUPS:,} groups")
        seen.add(expert)


def _in_order(path: Path, entries: list[tuple[int, int]], experts: int | None) -> list[int]:
    """Given how many `experts` there are, those left out have no tokens."""
    sizes = defaultdict(int, entries)
    first = min(min(sizes), int(list(sizes) == sorted(sizes)))  # only a list in order may count from 1
    if experts is None and (missing := sorted(set(range(first, max(sizes))) - sizes.keys())):
        raise ScenarioError(
            f"{path}: has no size for expert {missing[0]}. List every expert, with 0 for an empty one. "
            'For (expert, size) pairs, set group_list_type = "sparse".'
        )
    return [sizes[expert] for expert in (sorted(sizes) if experts is None else range(experts))]


def _check_unknown_header(sheet: Sheet, header: list[str], layer: int | None) -> None:
    """It may be a mere title, unless it names something that is not a size."""
    patterns = NOT_SIZES, LAYERS, OTHER_AXES, *([EXPERTS, PLACES] if len(header) == 1 else [])
    reads_a_row = len(sheet.rows) == 1 or layer is not None
    labels_a_row = reads_a_row and 1 < len(header) == len(sheet.rows[0].cells) and all(map(is_label, header))
    if named := find(header, *patterns) or ([0] if labels_a_row else []):
        raise ScenarioError(
            f"{sheet.path}: must have one column of sizes, headed 'tokens' or 'cumsum', or columns headed e0, e1 and "
            f"so on. What {brief(sheet.header[named[0]])} holds is unclear."
        )


def _row_of(path: Path, matrix: list[list[int]], layer: int) -> list[int]:
    widths = set(map(len, matrix))
    if widths == {1}:
        raise no_layers(path)
    first_column = [row[0] - matrix[0][0] for row in matrix]
    is_numbered = len(matrix) > 1 and (_counts_up(matrix[0]) or _counts_up(first_column))
    if len(widths) > 1 or is_numbered:
        doubt = "its first row or column may be sizes or labels" if is_numbered else "its rows differ in length"
        raise ScenarioError(f"{path}: {doubt}. Head the columns layer, e0, e1 and so on.")
    return matrix[choose_layer(path, range(len(matrix)), layer)]


def _counts_up(numbers: list[int]) -> bool:
    return numbers[0] in (0, 1) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _by_shape(sheet: Sheet, matrix: list[list[int]], pairs: bool) -> list[int]:
    widths = set(map(len, matrix))
    if len(matrix) == 1 or widths == {1} or (pairs and widths == {2}):
        return [number for row in matrix for number in row]
    if widths == {2} and _counts_up([row[0] for row in matrix]) and not all(map(sheet.may_be_one_number, sheet.rows)):
        return [size for _, size in matrix]
    raise ScenarioError(
        f"{sheet.path}: has several rows and several columns, so it is unclear which are the sizes. Keep one row or "
        "one column, with no thousands separators, or head the columns 'expert' and 'tokens'. If each row is a layer, "
        'choose one with `layer`. For (expert, size) pairs, set group_list_type = "sparse".'
    )
