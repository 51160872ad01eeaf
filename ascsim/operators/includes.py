"""Finds the headers that an operator's own build would find through its include folders.

Build files are too varied to read. So each header that is named and not found is looked for in the repository, and gets
a one-line header that leads to it. No folder is added whole, so that nothing hides one of our headers by chance.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from ascsim.ascendc.building.cache import written
from ascsim.ascendc.building.headers import include_folders
from ascsim.operators.folders import code_of
from ascsim.operators.repository import Repository, nearest_first, text_of
from ascsim.operators.vendor_headers import graph_guard, is_of_atvoss, whole_of

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"]', re.MULTILINE)
_OF_THE_COMPILER = {"stddef.h", "stdarg.h", "float.h", "stdbool.h"}
_ATVOSS = "ascsim/atvoss_names.h"
_INSIDE = "_/" * 8  # the leading headers lie so deep, to leave room for names that start with ../


class SharedHeaders:
    def __init__(self, repository: Repository, given: Sequence[str], passes_atvoss: bool = False) -> None:
        """`passes_atvoss` is for a host that may include the 950's tiling, and will not call it."""
        self._passes_atvoss = passes_atvoss
        self._repository, self._given = repository, [Path(folder) for folder in given]
        self._ours = [*include_folders(), Path("/usr/include")]
        self._found: dict[str, Path] = {}  # by the name as it is written
        self._parts: dict[str, str] = {}  # the vendor's names for parts of our headers
        self._seen: set[Path] = set()

    def options_for(self, source: Path) -> list[str]:
        """For the compiler: the user's folders, and then the one that leads to the shared headers."""
        waiting = [source]
        while waiting:
            if (file := waiting.pop()) not in self._seen:
                self._seen.add(file)
                waiting += [found for name in _INCLUDE.findall(text_of(file)) for found in self._meant(name, file)]
        targets: dict[str, Path | str] = {**self._parts, **self._found}
        leads = {os.path.normpath(_INSIDE + name): _lead_to(path) for name, path in targets.items()}
        folder = written(
            {name: text for name, text in leads.items() if not name.startswith("..")} | {f"{_INSIDE}_": ""}
        )
        guards = {graph_guard(code_of(file)) for file in self._seen} if _ATVOSS in self._parts.values() else ()
        skipped = sorted(f"-D{guard}" for guard in guards if guard)
        return [*(f"-I{each}" for each in (*self._given, folder / _INSIDE)), *skipped]

    def reached(self) -> Collection[Path]:
        """All the user's files that any source so far may include."""
        return self._seen

    def folders_in_use(self, files: Collection[str]) -> list[str]:
        """Those in which a header was found that the compiler then read."""
        used = {name: path for name, path in self._found.items() if str(path) in files}
        return sorted({str(path.parents[_depth(name, path) - 1]) for name, path in used.items()})

    def _meant(self, name: str, includer: Path) -> Iterator[Path]:
        """The user's file that a name stands for, if any."""
        if own := _first_file(name, [includer.parent, *self._given]):
            yield own
        elif name in self._found:
            yield self._found[name]
        elif "." in name and name not in _OF_THE_COMPILER and not _first_file(name, self._ours):
            if candidates := self._candidates(name, includer):
                yield self._found.setdefault(name, candidates[0])
            elif whole := whole_of(name):
                self._parts[name] = whole
            elif self._passes_atvoss and is_of_atvoss(name):
                self._parts[name] = _ATVOSS

    def _candidates(self, name: str, includer: Path) -> list[Path]:
        """The vendor's build copies each op_kernel/ to a folder of the operator's name, beside the others."""
        tail = _tail(name)
        fits = [
            path
            for path in self._repository.named(tail[-1])
            if tail in (path.parts[-len(tail) :], _without_kernel_folder(path)[-len(tail) :])
            and (path.parent.name != "op_api" or "op_api" in tail)
        ]
        return sorted(nearest_first(fits, includer), key=lambda path: _is_private(path, includer))


def _is_private(header: Path, includer: Path) -> bool:
    """Whether it lies in the folder of another operator, which may keep its own version of a shared header."""
    return any(any(folder.glob("op_host/*_def.cpp")) for folder in header.parents if folder not in includer.parents)


def _lead_to(path: Path | str) -> str:
    """An #include has no escapes."""
    return f"#include <{path}>\n" if '"' in str(path) else f'#include "{path}"\n'


def _first_file(name: str, folders: Iterable[Path]) -> Path | None:
    return next((Path(os.path.normpath(each / name)) for each in folders if os.path.isfile(each / name)), None)


def _tail(name: str) -> tuple[str, ...]:
    return tuple(part for part in Path(os.path.normpath(name)).parts if part != "..") or (name,)


def _without_kernel_folder(path: Path) -> tuple[str, ...]:
    return tuple(part for part in path.parts if part != "op_kernel")


def _depth(name: str, path: Path) -> int:
    """How many parts of the path the name accounts for. For a name that starts with ../, that is the file alone."""
    tail = _tail(name)
    return len(tail) if path.parts[-len(tail) :] == tail and not name.startswith("..") else 1
