"""Text in any encoding that our users' editors produce, and atomic writes."""

import codecs
import io
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

from ascsim.base.errors import ScenarioError

StrPath = str | os.PathLike[str]

MAX_TEXT_BYTES = 16 << 20
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
# What word processors and input methods put in place of plain punctuation, and invisible characters.
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u00a0\u202f\u3000", " ") | dict.fromkeys("\ufeff\u200b\x1a", "") | {"\u2212": "-", "\u2013": "-"}
)


def check_size(path: StrPath, limit: int) -> None:
    """Refuse a missing or oversized file before reading any of it."""
    try:
        size = os.stat(path).st_size
    except (OSError, ValueError, TypeError) as error:
        raise ScenarioError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    if os.path.isdir(path):
        raise ScenarioError(f"{path}: is a folder; give the path of a file")
    if size > limit:
        raise ScenarioError(f"{path}: {size:,} bytes is over the limit of {limit:,} for this kind of file")


def _encoding(stream: io.BufferedIOBase) -> str:
    head = stream.read(4096)
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    if head.count(0) > len(head) // 4:
        return "utf-16-be" if head[0::2].count(0) > head[1::2].count(0) else "utf-16-le"
    for name in ("utf-8-sig", "gb18030"):
        stream.seek(0)
        decoder = codecs.getincrementaldecoder(name)()
        try:
            while block := stream.read(1 << 20):
                decoder.decode(block)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            continue
        return name
    return "cp1252"


@contextmanager
def open_text(path: StrPath, limit: int = MAX_TEXT_BYTES) -> Iterator[TextIO]:
    """A stream of the file's text, with every kind of line end read as a newline."""
    check_size(path, limit)
    try:
        with open(path, "rb") as file:
            raw = file if file.seekable() else io.BytesIO(file.read(limit))
            encoding = _encoding(raw)
            raw.seek(0)
            yield io.TextIOWrapper(raw, encoding=encoding)
    except UnicodeError:
        raise ScenarioError(f"{path}: is not text in UTF-8, UTF-16 or GBK. Save it as UTF-8.") from None
    except OSError as error:
        raise ScenarioError(f"{path}: cannot be read: {error.strerror}") from None


def plain(text: str) -> str:
    """Text without typographic spaces, dashes or invisible marks."""
    return text if text.isascii() else text.translate(_TYPOGRAPHY)


def read_text(path: StrPath, limit: int = MAX_TEXT_BYTES) -> str:
    with open_text(path, limit) as stream:
        return re.sub(r"(?m)^```\w*$", "", plain(stream.read()))  # fences come along when text is pasted from a page


def fold(name: str) -> str:
    """A key or a choice, without the letter case and separators that people vary."""
    return re.sub(r"[\s-]+", "_", normalize("NFKC", name).strip().lower())


def check_writable(path: StrPath) -> None:
    """Fail now, not after a long run, if the output cannot be written."""
    target = Path(path)
    if target.is_dir():
        raise ScenarioError(f"{path}: is a folder; give the name of a file to write")
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ScenarioError(f"{path}: cannot be written, because {folder} is not a writable folder")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only if the block succeeds."""
    check_writable(path)
    target = Path(path).resolve() if Path(path).is_symlink() and Path(path).is_file() else Path(path)
    if target.exists() and not target.is_file():  # a device or a pipe, which must not be replaced
        yield target
        return
    scratch = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise ScenarioError(f"{path}: cannot be written: {error.strerror}") from None


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
