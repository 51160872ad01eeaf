"""Text in any encoding that our users' editors produce, and atomic writes."""

import io
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO
from unicodedata import normalize

from charset_normalizer import from_bytes

from ascsim.base.errors import ScenarioError
from ascsim.files import inputs
from ascsim.files.inputs import StrPath as StrPath

MAX_TEXT_BYTES = 16 << 20
_SAMPLE_BYTES = 1 << 20
# Those that our users' editors write. A few lines of keys and numbers are too little to choose among more.
_ENCODINGS = ["ascii", "utf_8", "gb18030", "cp1252"]
# Only these put zero bytes in such a file. Any other of even length would pass for Chinese in UTF-16.
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# What word processors and input methods put in place of plain punctuation, and invisible characters.
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u00a0\u202f\u3000", " ") | dict.fromkeys("\ufeff\u200b\x1a", "") | {"\u2212": "-", "\u2013": "-"}
)


def _sample(stream: BinaryIO) -> bytes:
    """A file may be too large to hold, so its first block that is not all ASCII stands for it."""
    first = block = stream.read(_SAMPLE_BYTES)
    while block and block.isascii():
        block = stream.read(_SAMPLE_BYTES)
    sample = bytearray(block or first)
    while not sample[-4:].isascii() and (more := stream.read(4)):  # so that it ends on a whole character
        sample += more
    return bytes(sample)


def _encoding(sample: bytes) -> str:
    # These files are not prose, so none is refused as noise, and no language is looked for.
    known = _ENCODINGS + _WIDE_ENCODINGS * (0 in sample)
    best = from_bytes(
        sample, cp_isolation=known, threshold=1.0, language_threshold=1.1, preemptive_behaviour=False
    ).best()
    if best is None:
        raise UnicodeError
    return best.encoding


def _open_binary(path: StrPath, limit: int) -> BinaryIO:
    """A kind of file that may be very large is streamed, unless it comes through a pipe."""
    if limit <= MAX_TEXT_BYTES or not os.path.isfile(path):
        return io.BytesIO(inputs.read_bytes(path, limit))
    inputs.check_size(path, limit)
    inputs.note(path)
    with inputs.unnoted():
        return open(path, "rb")


@contextmanager
def open_text(path: StrPath, limit: int = MAX_TEXT_BYTES) -> Iterator[TextIO]:
    """A stream of the file's text, with every kind of line end read as a newline."""
    try:
        with _open_binary(path, limit) as raw:
            encoding = _encoding(_sample(raw))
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
    inputs.check_output(path)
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
    scratch = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        if target.exists() and not target.is_file():  # a device or a pipe, which must not be replaced
            yield target
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise ScenarioError(f"{path}: cannot be written: {error.strerror or error}") from None


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
