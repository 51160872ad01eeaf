"""The files that some work reads: kept as they were read, so that they can be told from later ones and from outputs."""

import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Self

from attrs import define, field

from ascsim.base.code import is_installed
from ascsim.base.errors import AscsimError, ScenarioError

StrPath = str | os.PathLike[str]

ABSENT = "absent"
"""The digest of a file that was looked for, and was not there."""

_TAKEN = "is already an input of this run. No output may replace a file that is an input, so choose another name."


class InputIsOutput(AscsimError):
    """It ends a command, where a ScenarioError might only mark one row as illegal."""


@define
class Inputs:
    """By absolute path. While it is `reading`, it notes each file that is read, and serves those that it holds."""

    digests: dict[str, str] = field(factory=dict)
    contents: dict[str, bytes] = field(factory=dict)  # of the small files that ascsim reads itself
    outputs: list[StrPath] = field(factory=list)  # what the work will write, and so may not read

    def copy(self) -> "Inputs":
        return Inputs(dict(self.digests), dict(self.contents))

    @contextmanager
    def reading(self) -> Iterator[Self]:
        token = _active.set((self, *_active.get()))
        try:
            yield self
        finally:
            _active.reset(token)

    def are_current(self) -> bool:
        return all(digest_of(path) == digest for path, digest in self.digests.items())

    def read_again(self) -> None:
        """Count them among the inputs of the work in hand."""
        for path, digest in self.digests.items():
            note(path, digest, self.contents.get(path))

    def check_output(self, path: StrPath) -> None:
        if any(is_same_file(path, source) for source, digest in self.digests.items() if digest != ABSENT):
            raise ScenarioError(f"{path}: {_TAKEN}")


_active: ContextVar[tuple[Inputs, ...]] = ContextVar("inputs", default=())  # the innermost first


@contextmanager
def unnoted() -> Iterator[None]:
    token = _active.set(())
    try:
        yield
    finally:
        _active.reset(token)


def note(path: StrPath, digest: str = "", content: bytes | None = None) -> None:
    """Say that a file was read. One that is streamed needs no digest."""
    name = os.path.abspath(path)
    for inputs in _active.get():
        if digest != ABSENT and any(is_same_file(name, output) for output in inputs.outputs):
            raise InputIsOutput(f"{path}: {_TAKEN}")
        inputs.digests[name] = digest
        if content is not None:
            inputs.contents[name] = content


def check_output(path: StrPath) -> None:
    """Refuse a file that the work in hand has read."""
    for inputs in _active.get():
        inputs.check_output(path)


def reserve_output(path: StrPath) -> None:
    """The same, and from now on refuse to read it."""
    check_output(path)
    for inputs in _active.get():
        inputs.outputs.append(path)


def is_same_file(one: StrPath, other: StrPath) -> bool:
    return os.path.isfile(one) and os.path.isfile(other) and os.path.samefile(one, other)


def digest_of(path: StrPath) -> str:
    """As the work in hand has read it, or else as it is now."""
    name = os.path.abspath(path)
    return next((inputs.digests[name] for inputs in _active.get() if name in inputs.digests), None) or _on_disk(name)


def _on_disk(path: str) -> str:
    try:
        with unnoted(), open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return ABSENT


def is_file(path: StrPath) -> bool:
    """A file that is missing is an input too: it would matter if it appeared."""
    note(path, digest := digest_of(path))
    return digest != ABSENT


def is_folder(path: StrPath) -> bool:
    prefix = os.path.join(os.path.abspath(path), "")
    return os.path.isdir(path) or any(name.startswith(prefix) for inputs in _active.get() for name in inputs.contents)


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


def read_bytes(path: StrPath, limit: int) -> bytes:
    name = os.path.abspath(path)
    data = next((inputs.contents[name] for inputs in _active.get() if name in inputs.contents), None)
    if data is None:
        try:
            data = _from_disk(path, limit)
        except ScenarioError:
            note(path, "unreadable" if os.path.exists(path) else ABSENT)
            raise
    note(path, hashlib.sha256(data).hexdigest(), data)
    return data


def _from_disk(path: StrPath, limit: int) -> bytes:
    check_size(path, limit)
    try:
        with unnoted(), open(path, "rb") as file:
            data = file.read(limit + 1)  # a pipe has no size
    except OSError as error:
        raise ScenarioError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > limit:
        raise ScenarioError(f"{path}: is over the limit of {limit:,} bytes for this kind of file")
    return data


@cache
def watch_users_reads() -> None:
    """From now on, also note what a user's own code opens. A hook slows Python a little, and cannot be removed."""
    sys.addaudithook(_on_event)


def _on_event(event: str, args: tuple[Any, ...]) -> None:
    if event != "open" or not _active.get() or isinstance(args[0], int) or args[2] & (os.O_WRONLY | os.O_CREAT):
        return
    path = os.path.abspath(os.fsdecode(args[0]))
    if path.endswith(".pyc") and "__pycache__" in path:
        path = importlib.util.source_from_cache(path) if os.path.basename(path).count(".") == 2 else ""
    is_live = path.startswith(("/proc/", "/sys/")) or (os.path.exists(path) and not os.path.isfile(path))
    if path and not is_live and not is_installed(path):
        note(path, _on_disk(path))
