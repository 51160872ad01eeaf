"""The folder of finished builds. Each is named after all that went into it, and appears whole or not at all."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from ascsim.base.errors import BuildError

_MOST_KEPT = 400


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ascsim")
    return Path(os.environ.get("ASCSIM_CACHE_DIR") or usual).absolute() / "cpp"


def folder_for(*parts: object) -> Path:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return cache_folder() / digest.hexdigest()[:32]


def made(folder: Path, make: Callable[[Path], None]) -> Path:
    """`make` fills an empty folder, unless this one is there already."""
    if folder.is_dir():
        with suppress(OSError):
            folder.touch()  # so that those in use are the last to go
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            make(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.is_dir():  # or another process has made the same
                    raise
    except OSError as error:
        cure = "Set ASCSIM_CACHE_DIR to a folder that can be written, and whose programs can be run."
        raise BuildError(f"{folder.parent}: cannot hold builds: {error.strerror}. {cure}") from None
    _prune(folder.parent)
    return folder


def written(files: Mapping[str, str]) -> Path:
    """A folder that has these files."""

    def write(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(os.fsencode(text))

    return made(folder_for(files), write)


def _prune(parent: Path) -> None:
    with suppress(OSError):  # another process may be at it too
        builds = sorted(parent.glob("?" * 32), key=lambda path: -path.stat().st_mtime)
        for old in builds[_MOST_KEPT:]:
            shutil.rmtree(old.rename(old.with_name(f".{old.name}")))
