"""Which line of A's source is which of B's, across edits, moves and new file names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import cached_property
from itertools import product
from pathlib import PurePath
from typing import Literal, NamedTuple

from attrs import frozen

from ascsim.program.site import Site, split_location
from ascsim.reports.diff.steps import launches
from ascsim.runs.sequence_record import AnyRun

Status = Literal["same", "edited", "moved", "removed", "added"]
Keys = Mapping[int, str]  # what each line is known by, by its number

_ALIKE_FILES, _SAME_NAME_BONUS, _ALIKE_LINES = 0.4, 0.25, 0.6
_MOST_COMPARISONS = 10_000  # of line with line, in one edited stretch


@frozen(eq=False)
class File:
    path: str
    text: str | None  # None in a result of an earlier release, or if the file was too large
    uses: Mapping[int, str]  # for each line that the launch names, what it does there

    @cached_property
    def lines(self) -> Mapping[int, str]:
        return dict(enumerate(self.text.removesuffix("\n").split("\n"), 1)) if self.text else {}

    @cached_property
    def words(self) -> Keys:
        """Indenting a line does not make it another."""
        return {number: " ".join(line.split()) for number, line in self.lines.items()}


class Row(NamedTuple):
    """Line numbers that stand side by side."""

    a: int | None
    b: int | None


@frozen(eq=False)
class FilePair:
    a: File | None
    b: File | None

    @property
    def has_text(self) -> bool:
        return all(file.text for file in (self.a, self.b) if file)

    @cached_property
    def keys(self) -> tuple[Keys, Keys]:
        """Without both texts, the instructions that the lines issue stand in for them."""
        a, b = ({} if not file else file.words if self.has_text else file.uses for file in (self.a, self.b))
        return a, b

    @cached_property
    def rows(self) -> list[Row]:
        """Every line once, in the order of both files."""
        a, b = self.keys
        before, after, rows = list(a), list(b), list[Row]()
        for tag, first, last, start, end in SequenceMatcher(None, [*a.values()], [*b.values()]).get_opcodes():
            old, new = before[first:last], after[start:end]
            rows += map(Row, old, new) if tag == "equal" else _edited(old, new, a, b, self._moved_texts)
        return rows

    @cached_property
    def _moved_texts(self) -> set[str]:
        """A line that each file has once is the same line wherever it stands, and no edit of another."""
        a, b = (Counter(keys.values()) for keys in self.keys)
        return {key for key in a if key and a[key] == b[key] == 1}

    @cached_property
    def moves(self) -> dict[int, int]:
        a, b = self.keys
        arrived = defaultdict[str, list[int]](list)
        for row in self.rows:
            if row.a is None and row.b and b[row.b]:
                arrived[b[row.b]].append(row.b)
        left = (row.a for row in self.rows if row.a and row.b is None)
        return {number: arrived[a[number]].pop(0) for number in left if arrived[a[number]]}

    @cached_property
    def forward(self) -> dict[int, int]:
        return {row.a: row.b for row in self.rows if row.a and row.b} | self.moves

    @property
    def likeness(self) -> float:
        assert self.a
        assert self.b
        a, b = (Counter(filter(None, keys.values())) for keys in self.keys)
        has_same_name = PurePath(self.a.path).name == PurePath(self.b.path).name
        return 2 * (a & b).total() / (a.total() + b.total() or 1) + _SAME_NAME_BONUS * has_same_name

    def status(self, row: Row) -> Status:
        if row.a is None or row.b is None:
            return "added" if row.a is None else "removed"
        return "moved" if row.a in self.moves else "same" if self.keys[0][row.a] == self.keys[1][row.b] else "edited"


def _edited(old: list[int], new: list[int], a: Keys, b: Keys, moved: set[str]) -> Iterator[Row]:
    """Pairs the most alike lines first, as far as that keeps their order."""
    candidates = product(old, new) if len(old) * len(new) <= _MOST_COMPARISONS else zip(old, new, strict=False)
    scores = {(i, j): _likeness(a[i], b[j]) for i, j in candidates if a[i] == b[j] or not {a[i], b[j]} & moved}
    kept: dict[int, int] = {}
    for i, j in sorted((pair for pair in scores if scores[pair] >= _ALIKE_LINES), key=lambda pair: -scores[pair]):
        if all((i - own) * (j - other) > 0 for own, other in kept.items()):
            kept[i] = j
    waiting = iter(new)
    for number in old:
        if number in kept:
            yield from (Row(None, each) for each in iter(waiting.__next__, kept[number]))
        yield Row(number, kept.get(number))
    yield from (Row(None, each) for each in waiting)


def _likeness(one: str, other: str) -> float:
    matcher = SequenceMatcher(None, one[:200], other[:200], autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE_LINES else 0.0


class Line(NamedTuple):
    """One line of source, as it is on each side."""

    files: FilePair
    row: Row

    @property
    def locations(self) -> list[str | None]:
        return [f"{file.path}:{number}" if file and number else None for file, number in self._sides]

    @property
    def texts(self) -> list[str | None]:
        return [file.lines.get(number, "").strip() or None if file and number else None for file, number in self._sides]

    @property
    def is_used_in_b(self) -> bool:
        return self.files.b is not None and self.row.b in self.files.b.uses

    @property
    def _sides(self) -> list[tuple[File | None, int | None]]:
        return [(self.files.a, self.row.a), (self.files.b, self.row.b)]


class Alignment:
    def __init__(self, a: AnyRun, b: AnyRun) -> None:
        self.files = _pair_files(_files_of(a), _files_of(b))
        self._of_a = {pair.a.path: pair for pair in self.files if pair.a}
        self._of_b = {pair.b.path: (pair, {j: i for i, j in pair.forward.items()}) for pair in self.files if pair.b}

    def of_a(self, location: str) -> Line:
        path, number = split_location(location)
        return Line(self._of_a[path], Row(number, self._of_a[path].forward.get(number)))

    def of_b(self, location: str) -> Line:
        path, number = split_location(location)
        pair, backward = self._of_b[path]
        return Line(pair, Row(backward.get(number), number))


def _pair_files(a: Mapping[str, File], b: Mapping[str, File]) -> list[FilePair]:
    pairs = [FilePair(a[path], b[path]) for path in a if path in b]
    old, new = [a[path] for path in a if path not in b], [b[path] for path in b if path not in a]
    scores = {pair: pair.likeness for pair in (FilePair(*each) for each in product(old, new))}
    for pair in sorted(scores, key=lambda pair: -scores[pair]):
        if scores[pair] >= _ALIKE_FILES and pair.a in old and pair.b in new:
            pairs.append(pair)
            old.remove(pair.a)
            new.remove(pair.b)
    return [*pairs, *(FilePair(file, None) for file in old), *(FilePair(None, file) for file in new)]


def _files_of(result: AnyRun) -> dict[str, File]:
    texts, uses = dict[str, str](), defaultdict[str, defaultdict[int, set[str]]](lambda: defaultdict(set))
    for run in launches(result).values():
        program = run.plan.program
        texts |= run.plan.sources
        named = {(i.site, i.op.name) for i in program.instructions}
        named |= {(buffer.site, buffer.name) for core in program.cores for buffer in core.buffers}
        for site, what in named:
            for depth, each in enumerate(_outward(site)):
                uses[each.file][each.line].add(f"<{what}" if depth else what)
        for finding in run.findings:
            for path, number in map(split_location, finding.locations_and_callers):
                uses[path][number].add("")
    return {
        path: File(path, texts.get(path), {n: " ".join(sorted(filter(None, own[n]))) for n in sorted(own)})
        for path, own in sorted(uses.items())
    }


def _outward(site: Site | None) -> Iterator[Site]:
    while site is not None and site.file:
        yield site
        site = site.caller
