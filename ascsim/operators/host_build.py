"""Builds an operator's host into a program.

The vendor links all of a repository's hosts into one library. Here a function that the operator's own files lack is
given an address at which nothing lies, and its source is looked for only if the tiling really goes there.
"""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ascsim.ascendc.building import diagnostics
from ascsim.ascendc.building.build import TARGETS, own_sources
from ascsim.ascendc.building.cache import cache_folder, folder_for, made
from ascsim.ascendc.building.constants import set_constants
from ascsim.ascendc.building.executable import PROGRAM, Executable
from ascsim.ascendc.building.headers import INCLUDE, RUNTIME, include_folders
from ascsim.ascendc.building.project import Project
from ascsim.ascendc.building.text import Text
from ascsim.ascendc.building.toolchain import find_compiler
from ascsim.base.errors import BuildError
from ascsim.operators.folders import OperatorFolder, code_of
from ascsim.operators.includes import SharedHeaders
from ascsim.operators.repository import Repository, nearest_first, text_of
from ascsim.operators.vendor_headers import is_only_for_atvoss

_FIRST_HOLE, _HOLE_BYTES = 1 << 16, 1 << 10
# Calls that tell the vendor's knowledge base of an operator's keys. There is none here, so they do nothing.
_REGISTERS_WITH_BANK = re.compile(r"_ZN12tuningtiling\d+(?:OpBankKeyFuncRegistry(?:V2)?C[12]|\w+RegisterTilingData)E")
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([\w$.]+)(?:'|$)", re.MULTILINE)
# As the vendor's build defines them for a tiling library.
_MACROS = {"ASCSIM_TILING": "1", "OP_TILING_LIB": "1", "LOG_CPP": "1", "DISABLE_COMPILE_V1": "1"}
_MACROS |= {"NN_ENABLE_DLOPEN_LEGACY": "1"}  # with which ops-nn does without CANN's closed libraries
_MACROS |= {"OPS_UTILS_LOG_SUB_MOD_NAME": '"OP_TILING"', "OPS_UTILS_LOG_PACKAGE_TYPE": '""'}
_OBJECT, _HOLES, _MOST_TRIED = "unit.o", "holes", 4


class _Unit(NamedTuple):
    folder: Path  # in the cache, with its object
    files: set[str]
    constants: set[str]  # of those that the user changes


class HostBuild:
    def __init__(self, folder: OperatorFolder, repository: Repository, project: Project, family: str) -> None:
        self.headers = SharedHeaders(repository, project.include, passes_atvoss=family != "950")
        self._folder, self._repository, self._project, self._family = folder, repository, project, family
        self._compiler = find_compiler(("g++", "clang++", "ziglang"))  # the vendor builds hosts with g++
        self._units: dict[Path, _Unit] = {}
        sources = folder.host_sources()
        own = [each for each in sources if folder.is_for(each, family)] or sources
        self._add([each for each in own if family == "950" or not is_only_for_atvoss(code_of(each))])

    @property
    def files(self) -> set[str]:
        return {file for unit in self._units.values() for file in unit.files}

    @property
    def constants(self) -> set[str]:
        return {name for unit in self._units.values() for name in unit.constants}

    def executable(self) -> Executable:
        return Executable(self._linked(), self.files)

    def symbol_at(self, address: int) -> str | None:
        """The one that no source so far defines, if the address is that of its hole."""
        place, holes = (address - _FIRST_HOLE) // _HOLE_BYTES, self._holes()
        return holes[place] if 0 <= place < len(holes) else None

    def add_definition(self, symbol: str) -> bool:
        """Whether a source for it was found. If the only likely ones do not build, it raises their BuildError."""
        errors = []
        for source in self._likely_sources(_definition_pattern(symbol)):
            try:
                self._add([source])
            except BuildError as error:
                errors.append(error)
                continue
            if symbol not in self._holes():
                return True
            del self._units[source]
        if errors:
            raise errors[0]
        return False

    def add_tiling_of(self, op_type: str) -> bool:
        """For an operator whose tiling is registered outside its own files. Its templates may lie in several."""
        pattern = re.compile(rf'(?:IMPL_OP|TILING(?!_DATA)\w*)\s*\(\s*"?{op_type}"?\s*[,)]')
        found = _matching(self._other_sources(), pattern)
        sources = [each for each in found if self._folder.is_for(each, self._family)] or found
        self._add([each for each in sources if each.parent == sources[0].parent])
        return bool(sources)

    def _other_sources(self) -> list[Path]:
        return nearest_first(set(self._repository.host_sources()) - self._units.keys(), self._folder.path)

    def _likely_sources(self, pattern: re.Pattern[str]) -> list[Path]:
        """Those that go with a header in use come first."""
        stems = {Path(file).stem for file in self.files}
        sources = self._other_sources()
        for group in ([each for each in sources if each.stem in stems], sources):
            if found := _matching(group, pattern):
                return sorted(found, key=lambda each: not self._folder.is_for(each, self._family))[:_MOST_TRIED]
        return []

    def _add(self, sources: list[Path]) -> None:
        folders = [self.headers.options_for(source) for source in sources]
        with ThreadPoolExecutor() as pool:
            pool.submit(self._runtime)
            self._units |= zip(sources, list(pool.map(self._unit, sources, folders)), strict=True)

    def _options(self) -> list[str]:
        macros = _MACROS | {"ASCSIM_ARCH": str(TARGETS[self._family].arch)}
        ours = [*(f"-isystem{folder}" for folder in include_folders()), *(f"-D{k}={v}" for k, v in macros.items())]
        return [*self._compiler.options("tiling"), *ours]

    def _unit(self, source: Path, folders: list[str]) -> _Unit:
        defines = [f"-D{name}={value}" for name, value in self._project.defines.items()]
        text = Text(self._run([*self._options(), *defines, *folders, "-E", "-x", "c++", source], RUNTIME))
        constants = set_constants(text, self._project.constants)
        edited = text.edited()

        def make(folder: Path) -> None:
            (unit := folder / "unit.ii").write_bytes(edited)
            self._run([*self._compiler.options("tiling"), unit, "-c", "-o", _OBJECT], folder, text.compact)
            unit.unlink()

        return _Unit(
            made(folder_for(self._compiler, self._compiler.options("tiling"), edited), make), text.files, constants
        )

    def _runtime(self) -> Path:
        def make(folder: Path) -> None:
            for name in ("host", "tiling"):
                self._run([*self._options(), RUNTIME / f"{name}.cpp", "-c", "-o", f"{name}.o"], folder)

        return made(folder_for(self._compiler, self._options(), own_sources()), make)

    def _run(self, arguments: list[str | Path], folder: Path, code: str = "") -> bytes:
        if (done := self._compiler.run(arguments, folder)).returncode:
            output, is_gcc = done.stderr.decode(errors="replace"), self._compiler.family == "gcc"
            raise diagnostics.compile_error(output, [INCLUDE, cache_folder()], is_gcc, code)
        return done.stdout

    def _holes(self) -> list[str]:
        return (self._linked() / _HOLES).read_text("ascii").split()

    def _linked(self) -> Path:
        if lost := [source for source, unit in self._units.items() if not unit.folder.is_dir()]:  # the cache was pruned
            self._add(lost)
        objects = [*sorted(self._runtime().glob("*.o")), *(unit.folder / _OBJECT for unit in self._units.values())]
        return made(folder_for(*objects), partial(self._link, objects))

    def _link(self, objects: list[Path], folder: Path) -> None:
        holes, filling = list[str](), folder / "holes.s"
        while True:
            filling.write_text("".join(_hole_lines(holes)), "ascii")
            if not (done := self._compiler.link([*objects, filling], "tiling", folder / PROGRAM)).returncode:
                (folder / _HOLES).write_text("\n".join(holes), "ascii")
                return
            output = done.stderr.decode(errors="replace")
            if not (more := [name for name in dict.fromkeys(_UNDEFINED.findall(output)) if name not in holes]):
                raise diagnostics.link_error(output)
            holes += more


def _matching(sources: Iterable[Path], pattern: re.Pattern[str]) -> list[Path]:
    """Outside comments, which take longer to strip than to search."""
    return [each for each in sources if pattern.search(text_of(each)) and pattern.search(code_of(each))]


def _hole_lines(symbols: Iterable[str]) -> Iterator[str]:
    yield '.section .note.GNU-stack,""\n'
    for place, symbol in enumerate(symbols):
        if _REGISTERS_WITH_BANK.match(symbol):
            yield f".text\n.globl {symbol}\n{symbol}: ret\n"
        else:
            yield f".globl {symbol}\n.set {symbol}, {_FIRST_HOLE + place * _HOLE_BYTES}\n"


def names_in(symbol: str) -> list[str]:
    """A mangled symbol's namespaces and class, and then its own name. A constructor or a vtable has none."""
    if not (start := re.match(r"_Z(?:T[VIS])?(N?)K?", symbol)):
        return [symbol]
    names, place = list[str](), start.end()
    while (length := re.match(r"\d+", symbol[place:])) and (start[1] or not names):
        place += length.end() + int(length[0])
        names.append(symbol[place - int(length[0]) : place])
    return names or [symbol]


def _definition_pattern(symbol: str) -> re.Pattern[str]:
    """A function with its body, a variable with its value, or any member of a class."""
    name = re.escape(names_in(symbol)[-1])
    return re.compile(rf"{name}(?:::~?\w+)?\s*(?:\([^;{{}}]*\)[\w\s]*[{{:]|(?:\[\w*\])?\s*[={{;](?!=))")
