"""Source files, cut into tokens for the page to colour."""

import linecache
import os
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String

from ascsim.runs.record import Plan
from ascsim.runs.sources import MAX_FILE_BYTES

_CPP = ".asc", ".cce", ".cpp", ".cc", ".cxx", ".c", ".h", ".hpp", ".inc"
_MOST_COLOURED = 200_000  # characters of a file
_STYLES = [  # the first that a token belongs to; page.css has the colours
    (Comment.Preproc, "macro"),
    (Comment.PreprocFile, "string"),
    (Comment, "comment"),
    (String, "string"),
    (Number, "number"),
    (Keyword.Type, "type"),
    (Keyword, "keyword"),
    (Name.Decorator, "macro"),
    (Name.Function, "name"),
    (Name.Class, "name"),
    (Name.Builtin, "type"),
]
Token = tuple[str, str]  # its style, and its text


def source_files(paths: Sequence[str], plans: Sequence[Plan]) -> list[dict[str, Any]]:
    """A result from before plans kept their sources gets the files as they are now."""
    kept = {path: text for plan in plans for path, text in plan.sources.items()}
    texts = [kept.get(path, "") if kept else _on_disk(path) for path in paths]
    return [
        {"path": path, "lines": _lines(text, path.lower().endswith(_CPP)), "mayHaveChanged": bool(text and not kept)}
        for path, text in zip(paths, texts, strict=True)
    ]


def _on_disk(path: str) -> str:
    """A saved result could name any other file."""
    if not (path.endswith((".py", *_CPP)) and os.path.isfile(path) and os.path.getsize(path) <= MAX_FILE_BYTES):
        return ""
    linecache.checkcache(path)
    return "".join(linecache.getlines(path))


@cache
def _style(kind: tuple[str, ...]) -> str:
    return next((style for family, style in _STYLES if kind[: len(family)] == family), "")


@lru_cache(maxsize=64)
def _lines(text: str, is_cpp: bool) -> list[list[Token]]:
    if len(text) > _MOST_COLOURED:
        return [[("", line)] for line in text.removesuffix("\n").split("\n")]
    lines: list[list[Token]] = [[]]
    lexer = get_lexer_by_name("cpp" if is_cpp else "python")
    for _, kind, value in lexer.get_tokens_unprocessed(text.removesuffix("\n") + "\n"):
        style = _style(kind)
        for turn, piece in enumerate(value.split("\n")):
            if turn:
                lines.append([])
            if lines[-1] and lines[-1][-1][0] == style:
                lines[-1][-1] = style, lines[-1][-1][1] + piece
            elif piece:
                lines[-1].append((style, piece))
    return lines[:-1] if text else []
