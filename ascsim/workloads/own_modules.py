"""A user's modules beside a scenario.

Each set of them is imported, from the sources as they were first read, into a package of its own. So two folders may
use one name, a notebook sees its edits, and a loaded scenario keeps its code.
"""

import ast
import builtins
import importlib
import linecache
import secrets
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, find_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from ascsim.base.cautions import caution
from ascsim.base.code import is_installed, is_standard
from ascsim.files.inputs import Inputs, is_file, is_folder, is_same_file, read_bytes
from ascsim.files.text import MAX_TEXT_BYTES
from ascsim.workloads.plain_names import ONE_THREAD, PlainNames
from ascsim.workloads.stale_copies import ignored_edits

_BY_PATH = "_by_path_"  # the name of a module that a scenario gives by its path

_packages: dict[str, "Package"] = {}


def find_package(module: str, folders: Sequence[Path]) -> "Package | None":
    """For a module's dotted name or path, from the first folder that has it. Unchanged code is not run again."""
    for folder in folders:
        source = folder / module if module.endswith(".py") else _source_of(module, [folder])
        if source and is_file(source):
            is_hidden = source.name == "__init__.py" and is_file(file := f"{source.parent}.py")  # by a package
            package = Package(f"_ascsim_user_{secrets.token_hex(8)}", folder, file if is_hidden else module)
            with ONE_THREAD:
                return next(filter(package.is_like, reversed(_packages.values())), package)
    return None


def _restored(name: str, folder: Path, module: str) -> "Package":
    """A forked worker has the package already."""
    return _packages.get(name) or Package(name, folder, module)


def _source_of(dotted: str, folders: Sequence[Path]) -> Path | None:
    stems = [folder.joinpath(*dotted.split(".")) for folder in folders if dotted]
    return next(filter(is_file, (file for s in stems for file in (s / "__init__.py", Path(f"{s}.py")))), None)


class Package(MetaPathFinder, Loader):
    def __init__(self, name: str, folder: Path, module: str) -> None:
        self._name, self._folder, self._module = name, folder, module
        self._file = folder / module if module.endswith(".py") else None
        self._folders = list(dict.fromkeys([folder, (self._file or folder / module).parent]))
        self._inputs, self._plain = Inputs(), PlainNames(folder)
        self._is_own: dict[str, bool] = {}  # by top-level name

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._name, self._folder, self._module)

    def is_like(self, other: "Package") -> bool:
        return (
            (self._folder, self._module) == (other._folder, other._module)
            and other._inputs.are_current()
            and all(self._owns(top) == owned for top, owned in other._is_own.items())
        )

    def load(self) -> ModuleType:
        """The module that the scenario names."""
        name = _BY_PATH if self._file else self._module
        with ONE_THREAD:
            if self._name not in _packages:
                with self._inputs.reading(), self._registered(), self.in_force():
                    self._read_ahead(name, set())
                    importlib.import_module(f"{self._name}.{name}")
            self._inputs.read_again()
        return sys.modules[f"{self._name}.{name}"]

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Around any call of its code."""
        try:
            with self._plain.in_force():
                yield
        finally:
            with ONE_THREAD, self._inputs.reading():  # so that an edit to what Python imported makes a new Package
                for module in self._plain.found.values():
                    if file := getattr(module, "__file__", None):
                        is_file(file)

    @contextmanager
    def _registered(self) -> Iterator[None]:
        root = sys.modules[self._name] = ModuleType(self._name)
        root.__path__ = list(map(str, self._folders))
        sys.meta_path.insert(0, self)
        try:
            yield
        except BaseException:
            sys.meta_path.remove(self)
            raise
        _packages[self._name] = self

    def _source(self, dotted: str) -> Path | None:
        return self._file if dotted == _BY_PATH else _source_of(dotted, self._folders)

    def _owns(self, top: str) -> bool:
        """Whether `import top` means a module here. One that the user's script has imported stays theirs."""
        if top not in self._is_own:
            imported = getattr(sys.modules.get(top), "__file__", None)
            if is_standard(top) or (imported and is_installed(imported)):
                self._is_own[top] = False
            elif source := self._source(top):
                self._is_own[top] = not (imported and is_same_file(imported, source))
            else:
                self._is_own[top] = self._is_namespace(top) and top not in sys.modules and _has_no_source(top)
        return self._is_own[top]

    def _is_overtaken(self, top: str) -> bool:
        """Whether the code has put another folder first on `sys.path`, and Python would take the module from there."""
        ahead = [entry for entry in self._plain.put_first() if Path(entry) not in self._folders]
        spec = PathFinder.find_spec(top, ahead) if f"{self._name}.{top}" not in sys.modules else None
        return bool(spec and spec.origin)

    def _is_namespace(self, dotted: str) -> bool:
        return any(is_folder(folder.joinpath(*dotted.split("."))) for folder in self._folders)

    def _read_ahead(self, dotted: str, seen: set[str]) -> None:
        """A function may import a module when it runs, and by then the file may have been edited."""
        if dotted in seen or not dotted:
            return
        seen.add(dotted)
        parent = dotted.rpartition(".")[0]
        self._read_ahead(parent, seen)
        if source := self._source(dotted):
            package = dotted if source.name == "__init__.py" else parent
            for name, is_relative in _imports(read_bytes(source, MAX_TEXT_BYTES), package):
                if is_relative or self._owns(name.partition(".")[0]):
                    self._read_ahead(name, seen)
                else:
                    for message in ignored_edits(source, name, self._folder):
                        caution(message)

    def find_spec(self, fullname: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        root, _, dotted = fullname.partition(".")
        if root != self._name:
            return None
        with self._inputs.reading():
            if source := self._source(dotted):
                inside = [str(source.parent)] if source.name == "__init__.py" else None
                return spec_from_file_location(fullname, source, loader=self, submodule_search_locations=inside)
            if found := PathFinder.find_spec(fullname, path):  # such as an extension module
                return found
            return ModuleSpec(fullname, None, is_package=True) if self._is_namespace(dotted) else None

    def exec_module(self, module: ModuleType) -> None:
        file, dotted = str(module.__file__), module.__name__.partition(".")[2]
        if imported := self._plain.imported(dotted) or self._of_the_script(dotted, file):  # it must not run twice
            sys.modules[module.__name__] = imported
            return
        with self._inputs.reading():
            source = read_bytes(file, MAX_TEXT_BYTES)
            code = compile(source, file, "exec", dont_inherit=True)
            linecache.cache[file] = len(source), None, decode_source(source).splitlines(keepends=True), file
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
            if self._owns(dotted.partition(".")[0]):
                self._plain.alias(dotted, module)
            exec(code, vars(module))

    def _of_the_script(self, dotted: str, file: str) -> ModuleType | None:
        """A module of the script's, for a relative import. The scenario's own, and its packages, are always new."""
        module = sys.modules.get(dotted)
        is_shared = not self._owns(dotted.partition(".")[0]) and not f"{self._module}.".startswith(f"{dotted}.")
        return module if is_shared and is_same_file(getattr(module, "__file__", None) or "", file) else None

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        with self._inputs.reading():
            is_own = not level and self._owns(top) and not self._is_overtaken(top)
        if not is_own:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self._name}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self._name}.{top}"]


def _has_no_source(top: str) -> bool:
    """As in Python, a folder with no __init__.py gives way to an installed package of its name."""
    return (spec := find_spec(top)) is None or spec.origin is None


def _imports(source: bytes, package: str) -> Iterator[tuple[str, bool]]:
    """Each module that a source may import, and whether by a relative name."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # Python words that, if the module is ever imported
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = [*filter(None, package.split(".")), ""][: -node.level] if node.level else []
            for name in (None, *(alias.name for alias in node.names)):
                yield ".".join(filter(None, [*above, node.module, name])), bool(node.level)
