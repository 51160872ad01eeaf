"""Preprocessed C++, with edits that keep every line where it is."""

import os
import re
from collections.abc import Iterator
from functools import cached_property

_MARKER = re.compile(r'^# \d+ "((?:[^"\\\n]|\\.)*)"((?: \d)*)$', re.MULTILINE)
_OPAQUE = re.compile(
    r"""^[ \t]*\#.*|R"([^(\s"]*)\((?s:.*?)\)\1"|"(?:[^"\\\n]|\\.)*"|(?<![0-9a-fA-F])'(?:[^'\\\n]|\\.)*'""", re.MULTILINE
)
_BRACKETS = re.compile(r"[(){}\[\]]")


class Text:
    """`code` is as long as the text, but has only the user's own tokens: no header of ours, directive or literal."""

    def __init__(self, preprocessed: bytes) -> None:
        self.text = preprocessed.decode("latin-1")  # which keeps any bytes as they are
        self._edits: list[tuple[int, int, str]] = []
        markers, files, parts = list(_MARKER.finditer(self.text)), set[str](), list[str]()
        for marker, end in zip(markers, [*(each.start() for each in markers[1:]), len(self.text)], strict=True):
            if "3" in marker[2] or marker[1].startswith("<"):  # a system header
                parts.append(" " * (end - marker.start()))
            else:
                files.add(marker[1])
                parts.append(_OPAQUE.sub(lambda found: " " * len(found[0]), self.text[marker.start() : end]))
        self.code = "".join(parts).rjust(len(self.text))
        self.files = {path for path in map(_path_in, files) if os.path.isfile(path)}

    @cached_property
    def compact(self) -> str:
        """The code, with one space for each run of them."""
        return " ".join(self.code.split())

    def replace(self, start: int, end: int, new: str) -> None:
        """What goes leaves its line ends and line markers behind."""
        kept = re.findall(r"\n(?:# \d.*(?=\n))?", self.text[start:end])
        self._edits.append((start, end, new + "".join(kept)))

    def insert(self, at: int, new: str) -> None:
        self._edits.append((at, at, new))

    def one_line(self, start: int, end: int) -> str:
        """With its literals."""
        return " ".join(line for line in self.text[start:end].split("\n") if not line.startswith("#"))

    def closing(self, opening: int) -> int:
        """The place of the bracket that matches one. If none does, the compiler will say so."""
        depth = 0
        for bracket in _BRACKETS.finditer(self.code, opening):
            depth += 1 if bracket[0] in "({[" else -1
            if depth == 0:
                return bracket.start()
        return len(self.code) - 1

    def statement_start(self, place: int) -> int:
        return max(self.code.rfind(mark, 0, place) for mark in ";{}") + 1

    def blocks_around(self, place: int) -> Iterator[int]:
        """Where each opens, innermost first."""
        depth = 0
        while (place := max(self.code.rfind("{", 0, place), self.code.rfind("}", 0, place))) >= 0:
            depth += 1 if self.code[place] == "}" else -1
            if depth < 0:
                depth = 0
                yield place

    def place_of(self, place: int) -> str:
        """As `file:line`."""
        *_, marker = _MARKER.finditer(self.text, 0, place)
        line = int(marker[0].split()[1]) + self.text.count("\n", marker.end(), place) - 1
        return f"{_path_in(marker[1])}:{line}"

    def edited(self) -> bytes:
        """An edit within an earlier one is dropped."""
        parts, done = list[str](), 0
        for start, end, new in sorted(self._edits, key=lambda edit: (edit[0], edit[1] > edit[0], -edit[1])):
            if start >= done:
                parts += self.text[done:start], new
                done = end
        return "".join([*parts, self.text[done:]]).encode("latin-1")


def split_at_commas(code: str) -> Iterator[str]:
    """Those outside brackets of any kind."""
    depth = start = 0
    for mark in re.finditer(r"[,(){}\[\]<>]", code):
        if mark[0] == "," and depth == 0:
            yield code[start : mark.start()]
            start = mark.end()
        depth += (mark[0] in "({[<") - (mark[0] in ")}]>")
    yield code[start:]


def _path_in(marker: str) -> str:
    return os.path.normpath(os.fsdecode(marker.encode("latin-1").decode("unicode_escape").encode("latin-1")))
