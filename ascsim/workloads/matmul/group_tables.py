"""A group list from a table that a script or a spreadsheet saved. What could be read in two ways is refused."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.text import fold
from ascsim.workloads.matmul.group_cells import Row, Sheet, is_label
from ascsim.workloads.matmul.problem import MAX_GROUPS

_SIZES = re.compile(r"((num|n|group|token|expert)_)?(tokens?|rows?|sizes?|counts?|list|m)(_(per_expert|counts?|num))?")
_SUMS = re.compile(r"(.*[\W_])?(cum_?sums?|cumulative|cum?|prefix_sums?|running_total)([\W_].*)?|.*(累[计加]|前缀和).*")
_OFFSETS = re.compile(r"(.*[\W_])?(offsets?|starts?|ends?|indptr)([\W_].*)?")
_EXPERTS = re.compile(r"(expert|group)(_?(id|idx|index))?|专家(编号|id)?")
_PLACES = re.compile(r"id|idx|index")  # they are experts only if nothing else is
_LAYERS = re.compile(r"layers?(_?(id|idx|index|no))?|层")
_OTHER_AXES = re.compile(r"((ep|dp|tp)_)?(step|rank|iter|iteration|batch|pass|device)(_?(id|idx|index))?")
_ONE_EXPERT = re.compile(r"(?:e|g|exp|expert|group|专家)?_?(\d{1,5})")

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
    if any(map(_SIZES.fullmatch, header)) or any(map(_SUMS.fullmatch, header)):
        return _listed(path, _long(sheet, header), layer, pairs)
    if len(header) > 1 and len(sheet.rows[0].cells) > 1 and (wide := _wide(sheet, header)):
        return _listed(path, wide, layer, pairs)
    _check_unknown_header(sheet, header)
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


def _find(header: Sequence[str], *patterns: re.Pattern[str]) -> list[int]:
    """The columns that fit the first pattern that any fits."""
    found = ([i for i, name in enumerate(header) if pattern.fullmatch(name)] for pattern in patterns)
    return next(filter(None, found), [])


def _long(sheet: Sheet, header: list[str]) -> _Column:
    """A row for each expert."""
    sizes, experts, layers = _find(header, _SIZES, _SUMS), _find(header, _EXPERTS, _PLACES), _find(header, _LAYERS)
    if len(sizes) > 1:
        raise ScenarioError(f"{sheet.path}: must have one column of sizes, headed 'tokens', and has {len(sizes)}")
    if len(header) == 1 and (listed := sheet.lone_list()):
        return _Column(header[0], listed)
    for row in sheet.rows:
        sheet.check_width(row)
    for i in _find(header, _OTHER_AXES) if not experts else ():
        if len({row.cell(i) for row in sheet.rows}) > 1:
            raise ScenarioError(f"{sheet.path}: has rows for more than one {header[i]}. Keep those of one.")

    def ids(columns: list[int]) -> list[int] | None:
        return [_id(sheet, row, columns[0]) for row in sheet.rows] if columns else None

    numbers = [sheet.number(row, row.cell(sizes[0])) for row in sheet.rows]
    return _Column(header[sizes[0]], numbers, ids(experts), ids(layers))


def _id(sheet: Sheet, row: Row, column: int) -> int:
    """Such as 3, `expert_3` or `layer 3`."""
    labelled = re.fullmatch(r"[^\W\d_]+[_ ]?(\d+)", row.cell(column))
    return sheet.number(row, labelled[1] if labelled else row.cell(column))


def _wide(sheet: Sheet, header: list[str]) -> _Column | None:
    """A column for each expert, and a row for each layer."""
    experts = {i: int(found[1]) for i, name in enumerate(header) if (found := _ONE_EXPERT.fullmatch(name))}
    layers = _find(header, _LAYERS)
    others = [name for i, name in enumerate(header) if i not in experts and i not in layers]
    if not experts or not all(name in ("", "total", "sum") or _OTHER_AXES.fullmatch(name) for name in others):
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
    if pairs and column.layers is None and meaning != "cumsum":
        return Listing([number for entry in entries for number in entry])
    # A dump of counts may leave out the experts that a layer never chose.
    may_have_gaps = meaning == "count" and column.layers is not None
    return Listing(_in_order(path, entries, max(column.experts) + 1 if may_have_gaps else None), meaning)


def _meaning(heading: str, pairs: bool) -> Meaning:
    """A column headed 'tokens' may hold sizes or their running sum, but no pairs."""
    if _SUMS.fullmatch(heading):
        return "cumsum"
    return "count" if re.search("count|size", heading) or (pairs and "list" not in heading) else None


def _in_order(path: Path, entries: list[tuple[int, int]], experts: int | None) -> list[int]:
    """Given how many `experts` there are, those left out have no tokens."""
    sizes: defaultdict[int, int] = defaultdict(int)
    for expert, size in entries:
        if expert in sizes:
            raise ScenarioError(f"{path}: has expert {expert} twice. Keep one step of one rank, or add them up.")
        if expert >= MAX_GROUPS:
            raise ScenarioError(f"{path}: has expert {expert:,}, and the limit is {MAX_GROUPS:,} groups")
        sizes[expert] = size
    first = min(min(sizes), 1)
    if experts is None and (missing := sorted(set(range(first, max(sizes))) - sizes.keys())):
        raise ScenarioError(
            f"{path}: has no size for expert {missing[0]}. List every expert, with 0 for an empty one. "
            'For (expert, size) pairs, set group_list_type = "sparse".'
        )
    return [sizes[expert] for expert in (sorted(sizes) if experts is None else range(experts))]


def _check_unknown_header(sheet: Sheet, header: list[str]) -> None:
    """It may be a mere title, unless it names something that is not a size."""
    patterns = _OFFSETS, _LAYERS, _OTHER_AXES, *([_EXPERTS, _PLACES] if len(header) == 1 else [])
    labels_a_row = len(sheet.rows) == 1 and 1 < len(header) == len(sheet.rows[0].cells) and all(map(is_label, header))
    if named := _find(header, *patterns) or ([0] if labels_a_row else []):
        raise ScenarioError(
            f"{sheet.path}: must have one column of sizes, headed 'tokens' or 'cumsum', or columns headed e0, e1 and "
            f"so on. What {brief(sheet.header[named[0]])} holds is unclear."
        )


def _row_of(path: Path, matrix: list[list[int]], layer: int) -> list[int]:
    widths = set(map(len, matrix))
    if widths == {1}:
        raise no_layers(path)
    is_numbered = len(matrix) > 1 and (_counts_up(matrix[0]) or _counts_up([row[0] for row in matrix]))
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
