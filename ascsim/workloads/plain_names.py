"""What `sys.modules` and `sys.path` hold for one set of a user's modules, and only while their code runs.

`importlib`, `pickle` and code that extends `sys.path` go by those two, which all scenarios would otherwise share.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from types import ModuleType

from ascsim.base.code import is_installed


class PlainNames:
    def __init__(self, folder: Path) -> None:
        self._path = [str(folder)]
        self._aliases: dict[str, ModuleType] = {}
        self.found: dict[str, ModuleType] = {}  # what Python itself imported from the path
        self._outer_path: list[str] = []
        self._outer_modules: dict[str, ModuleType] = {}
        self._users, self._lock = 0, Lock()

    @contextmanager
    def in_force(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._put_in()
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._take_out()

    def alias(self, name: str, module: ModuleType) -> None:
        self._aliases[name] = module
        if self._users:
            sys.modules[name] = module

    def has_found(self, name: str) -> bool:
        is_new = bool(self._users) and name in sys.modules and name not in self._outer_modules
        return name not in self._aliases and (is_new or name in self.found)

    def _put_in(self) -> None:
        self._outer_path, self._outer_modules = sys.path.copy(), sys.modules.copy()
        sys.path[:0] = self._path
        sys.modules.update(self.found | self._aliases)

    def _take_out(self) -> None:
        added = Counter(sys.path) - Counter(self._outer_path)
        self._path = [entry for entry in added if not is_installed(str(entry))]
        new = sys.modules.keys() - self._outer_modules.keys() - self._aliases.keys()
        tops = self._aliases.keys() | {name for name in new if "." not in name and self._is_on_path(sys.modules[name])}
        self.found |= {name: sys.modules[name] for name in new if name.partition(".")[0] in tops}
        for entry in self._path:
            for _ in range(added[entry]):
                sys.path.remove(entry)
        for name in self.found | self._aliases:
            sys.modules.pop(name, None)
            if name in self._outer_modules:
                sys.modules[name] = self._outer_modules[name]

    def _is_on_path(self, module: ModuleType) -> bool:
        places = [*(getattr(module, "__path__", None) or ()), getattr(module, "__file__", None)]
        folders = {Path(entry).resolve() for entry in self._path}
        return any(Path(place).parent.resolve() in folders and not is_installed(place) for place in places if place)
