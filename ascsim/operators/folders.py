"""Which operator a folder holds, and which of its files are the host's and the kernel's."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ascsim.ascendc.building.project import check_encoding
from ascsim.base.errors import ScenarioError, brief, some_of, suggest
from ascsim.files.text import StrPath
from ascsim.operators.repository import files_under, text_of

_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_DEFINES, _IMPLEMENTS = re.compile(r"\bOP_ADD\s*\(\s*(\w+)"), re.compile(r"\bIMPL_OP(?:_OPTILING)?\s*\(\s*(\w+)")
_IS_NEEDED = re.compile(
    r"OpDef\b|OPDEF|IMPL_OP_OPTILING|\.Tiling\s*\(|TilingContext|REGISTER_\w*(TILING|AICORE_CONFIG)"
)
_OF_THE_950 = re.compile(r"arch35|regbase|ascend950|(?<![a-z])apt(?![a-z])")
_OF_THE_OTHERS = re.compile(r"arch(?:2\d|32)")
_SOURCES, _HEADERS, _MOST_LISTED = (".cpp", ".cc", ".asc"), (".h", ".hpp"), 12


def code_of(path: Path) -> str:
    return _COMMENT.sub("", text_of(path))


def plain(name: str) -> str:
    """AddCustom and add_custom are one name."""
    return re.sub(r"[\W_]", "", name).lower()


def listed(names: Iterable[str]) -> str:
    return some_of(sorted(names), _MOST_LISTED)


def _sources(folder: Path) -> list[Path]:
    return [path for path in files_under(folder) if path.suffix in _SOURCES]


class OperatorFolder(NamedTuple):
    path: Path
    name: str | None  # None if a macro defines it, so that only the built host can tell

    def is_for(self, source: Path, family: str) -> bool:
        """Whether it is not marked as for other chips."""
        own = os.path.relpath(source, self.path) if source.is_relative_to(self.path) else "/".join(source.parts[-3:])
        return not (_OF_THE_OTHERS if family == "950" else _OF_THE_950).search(own)

    def host_sources(self) -> list[Path]:
        """Those that define or tile this operator. Any other is built only if one of these turns out to need it."""
        needed = []
        for source in _sources(self.path / "op_host"):
            code = code_of(source)
            owners = {*_DEFINES.findall(code), *_IMPLEMENTS.findall(code)}
            if _IS_NEEDED.search(code) and (self.name is None or self.name in owners or not owners):
                needed.append(source)
        return needed

    def kernel_source(self, stem: str, family: str) -> Path:
        sources = _sources(self.path / "op_kernel")
        named = [each for each in sources if plain(each.stem) == plain(stem)]
        kernels = named or [each for each in sources if "__global__" in code_of(each)]
        kernels = [each for each in kernels if self.is_for(each, family)] or kernels
        if not (named or len(kernels) == 1):
            found = f"It has {listed(each.name for each in kernels)}." if kernels else "None has a __global__ function."
            raise ScenarioError(f"{self.path / 'op_kernel'}: has no file called {stem}.cpp. {found}")
        return max(kernels, key=lambda path: len(path.parts))  # one in a folder for this chip comes first


def find_operator(given: StrPath, name: str | None) -> OperatorFolder:
    """In that folder, or in one below it."""
    top = Path(os.path.abspath(os.path.expanduser(given)))
    if not top.is_dir():
        raise ScenarioError(f"{given}: is not a folder. Give the one that has op_host/ and op_kernel/.")
    top = top.parent if top.name in ("op_host", "op_kernel") else top
    for path in (*files_under(top / "op_host"), *files_under(top / "op_kernel")):
        if path.suffix in _SOURCES + _HEADERS:
            check_encoding(path, text_of(path).encode("latin-1"))
    found = [each for folder in _operator_folders(top) for each in _operators_in(folder)]
    if not found:
        raise ScenarioError(f"{given}: has no operator, {_lack(top)}")
    return found[0] if len(found) == 1 and found[0].name is None else _chosen(found, name, given, top)


def _chosen(found: list[OperatorFolder], name: str | None, given: StrPath, top: Path) -> OperatorFolder:
    names = [each.name or each.path.name for each in found]
    chosen = [each for each, own in zip(found, names, strict=True) if name is None or plain(name) == plain(own)]
    if not chosen:
        raise ScenarioError(f"{given}: has no operator called {brief(name)}. {suggest(name, names[:200])}")
    if len(chosen) > 1 and (name or len(set(names)) == 1):
        folders = listed(os.path.relpath(each.path, top) for each in chosen)
        raise ScenarioError(f"{given}: has {len(chosen)} operators of one name. Give the folder of one: {folders}.")
    if len(chosen) > 1:
        raise ScenarioError(f"{given}: has several operators. Give the `name` of one: {listed(names)}.")
    return chosen[0]


def _operator_folders(top: Path) -> list[Path]:
    if (top / "op_host").is_dir() and (top / "op_kernel").is_dir():
        return [top]
    hosts = {parent for path in files_under(top) for parent in path.parents if parent.name == "op_host"}
    return sorted(host.parent for host in hosts if host.with_name("op_kernel").is_dir() and host.is_relative_to(top))


def _operators_in(folder: Path) -> list[OperatorFolder]:
    sources = _sources(folder / "op_host")
    names = dict.fromkeys(name for source in sources for name in _DEFINES.findall(code_of(source)))
    may_have_one = any(source.stem.endswith("_def") for source in sources)
    return [OperatorFolder(folder, name) for name in names or [None] * may_have_one]


def _lack(top: Path) -> str:
    if missing := [f"{side}/" for side in ("op_host", "op_kernel") if not (top / side).is_dir()]:
        return f"because it has no {' and no '.join(missing)}. For a kernel alone, use the ascendc workload."
    return "because nothing in op_host/ registers an OpDef with OP_ADD."
