"""What a kernel calls a buffer: the variable that its line assigns."""

import linecache
import re
import sys
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType

from ascsim.lang.sites import LANGUAGE_PACKAGES


def _caller() -> FrameType:
    """The innermost frame outside the language."""
    frame = sys._getframe(1)
    while frame.f_globals.get("__package__") in LANGUAGE_PACKAGES and frame.f_back:
        frame = frame.f_back
    return frame


def name_here(kind: str) -> str:
    """The variable that the calling line assigns, or else the line itself."""
    frame = _caller()
    return _name_at(frame.f_code, frame.f_code.co_filename, frame.f_lasti, frame.f_lineno, kind, _TURNS.of(frame))


class _Turns:
    """Counts a generator expression's items, since in `a, b = (f(x) for x in xs)` the second is b."""

    def __init__(self) -> None:
        self._last: tuple[FrameType, int] | None = None
        self._turn = 0

    def of(self, frame: FrameType) -> int:
        call = (frame, frame.f_lasti) if frame.f_code.co_name == "<genexpr>" else None
        self._last, self._turn = call, self._turn + 1 if call and call == self._last else 0
        return self._turn


_TURNS = _Turns()


@lru_cache(maxsize=4096)
def _name_at(code: CodeType, filename: str, offset: int, line: int, kind: str, turn: int) -> str:
    """Code objects from two files can be equal, so the file is part of the key."""
    text, column = linecache.getline(filename, line), next(islice(code.co_positions(), offset // 2, None))[2] or 0
    statement = text.rfind(";", 0, column) + 1
    text, column = text[statement:], column - statement
    if assigned := re.match(r"\s*([\w., ]+?)\s*(?::[^=]+)?=(?!=)", text):
        # In `a, b = f(), g()` the commas outside brackets say which target is ours.
        before = text[assigned.end() : column]
        while (flat := re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", before)) != before:
            before = flat
        targets = assigned[1].split(",")
        is_unpacked = before.lstrip().startswith("(")
        position = re.split(r"[(\[]", before)[0].count(",") + turn * is_unpacked
        return targets[min(position, len(targets) - 1)].strip().removeprefix("self.")
    return f"{kind} at line {line}"
