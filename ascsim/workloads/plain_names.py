"""What `sys.modules` and `sys.path` hold for one set of a user's modules, and only while their code runs.

`importlib`, `pickle` and code that extends `sys.path` go by those two, which all scenarios would otherwise share.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from types import ModuleType

from ascsim.base.code import is_installed

ONE_THREAD = RLock()
"""Held while any names are in force, because threads share them too."""


class PlainNames:
    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        self._path, self._added = [self._folder], {self._folder}  # sys.path as their code left it, and its own part
        self._aliases: dict[str, ModuleType] = {}
        self.found: dict[str, ModuleType] = {}  # what Python itself imported from that part
        self._outer_modules: dict[str, ModuleType] | None = None  # while they are in force

    @contextmanager
    def in_force(self) -> Iterator[None]:
        with ONE_THREAD:
            if self._outer_modules is not None:
                yield
                return
            outer_path, self._outer_modules = sys.path.copy(), sys.modules.copy()
            sys.path[:] = at_first = [*self._path, *(entry for entry in outer_path if entry not in self._path)]
            sys.modules.update(self.found | self._aliases)
            try:
                yield
            finally:
                of_libraries = self._keep_path(at_first)
                self._take_out_modules(self._outer_modules)  # a namespace package knows its folders only on its path
                sys.path[:] = [*outer_path, *(entry for entry in of_libraries if entry not in outer_path)]
                self._outer_modules = None

    def alias(self, name: str, module: ModuleType) -> None:
        self._aliases[name] = module
        if self._outer_modules is not None:
            sys.modules[name] = module

    def imported(self, name: str) -> ModuleType | None:
        """The module, if Python itself has imported it for their code."""
        is_new = self._outer_modules is not None and name not in self._outer_modules and name not in self._aliases
        return sys.modules.get(name) if is_new else self.found.get(name)

    def put_first(self) -> list[str]:
        """The folders that their code has put ahead of its own."""
        path = self._path if self._outer_modules is None else sys.path
        return path[: path.index(self._folder)] if self._folder in path else []

    def _keep_path(self, at_first: list[str]) -> list[str]:
        """Returns what installed packages have added to it, which is for everyone."""
        added = list(Counter(sys.path) - Counter(at_first))
        of_libraries = [entry for entry in added if is_installed(str(entry))]
        self._added.update(entry for entry in added if entry not in of_libraries)
        self._path = list(dict.fromkeys(sys.path))
        return of_libraries

    def _take_out_modules(self, outer: dict[str, ModuleType]) -> None:
        new = sys.modules.keys() - outer.keys() - self._aliases.keys()
        tops = self._aliases.keys() | {name for name in new if "." not in name and self._is_own(sys.modules[name])}
        self.found |= {name: sys.modules[name] for name in new if name.partition(".")[0] in tops}
        for name in self.found | self._aliases:
            sys.modules.pop(name, None)
            if name in outer:
                sys.modules[name] = outer[name]

    def _is_own(self, module: ModuleType) -> bool:
        places = [*(getattr(module, "__path__", None) or ()), getattr(module, "__file__", None)]
        folders = {Path(entry).resolve() for entry in self._added}
        return any(Path(place).parent.resolve() in folders and not is_installed(place) for place in places if place)
