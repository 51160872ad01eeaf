"""The repository around an operator, in which its shared headers and sources are looked for."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

from ascsim.files.inputs import unnoted

_SIGNS = "CMakeLists.txt", "build.sh", "common", "include", "inc", "utils", "third_party"
_NOT_SOURCES = {"test", "tests", "ut", "st", "stub", "stubs", "build", "build_out", "docs", "node_modules"}
_MOST_FOLDERS, _MOST_LEVELS = 100_000, 7


def text_of(path: str | Path) -> str:
    """For searching only: names in C++ are ASCII in any encoding."""
    try:
        with unnoted():
            return Path(path).read_text("latin-1")
    except OSError:
        return ""


def files_under(folder: Path) -> list[Path]:
    """Without tests, stubs and what a build leaves. Of the aclnn layer, a host may use only headers."""
    found = []
    for parent, folders, names in islice(os.walk(folder), _MOST_FOLDERS):
        folders[:] = sorted(name for name in folders if name not in _NOT_SOURCES and not name.startswith("."))
        is_aclnn = "op_api" in Path(parent).relative_to(folder).parts
        found += [Path(parent, name) for name in sorted(names) if name.endswith(".h") or not is_aclnn]
    return found


def _root_of(folder: Path) -> Path:
    """Where its .git is, or else its licence, or else the outermost folder that looks like part of a project."""
    above = [each for each in (folder, *folder.parents) if len(each.parts) > 2 and each != Path.home()]
    with_git = [each for each in above if (each / ".git").exists()]
    licensed = [each for each in above if any(each.glob("LICENSE*"))]
    likely = [each for each in above[:_MOST_LEVELS] if any((each / sign).exists() for sign in _SIGNS)]
    return next(iter([*with_git, *licensed, *reversed(likely)]), folder)


class Repository:
    def __init__(self, operator_folder: Path) -> None:
        self.root = _root_of(operator_folder)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        by_name = defaultdict(list)
        for path in files_under(self.root):
            by_name[path.name].append(path)
        return by_name

    def named(self, name: str) -> list[Path]:
        return self._by_name.get(name, [])

    def host_sources(self) -> list[Path]:
        sources = (path for name, paths in self._by_name.items() if name.endswith((".cpp", ".cc")) for path in paths)
        return [path for path in sources if "op_kernel" not in path.parts]


def nearest_first(paths: Iterable[Path], to: Path) -> list[Path]:
    return sorted(paths, key=lambda path: (-len(Path(os.path.commonpath([path, to])).parts), len(path.parts), path))
