"""The code that a replayable body may run, and so the variables and fields that it may read.

It goes by name: a field is in reach if any of that code names it. That takes in too much, and never too little.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sized
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ascsim.base.code import is_standard, module_of, names_in

# Code that uses one of these can get at a field without naming it.
_REFLECTIVE = frozenset(
    ["getattr", "hasattr", "vars", "dir", "__dict__", "attrgetter", "asdict", "astuple", "replace", "evolve", "format"]
)
_UNBOUNDED = frozenset(["eval", "globals", "import_module", "modules"])
_CONSTRUCTORS = frozenset(["__new__", "__init__", "__post_init__", "__attrs_pre_init__", "__attrs_post_init__"])
_LIBRARIES = frozenset(["ascsim", "numpy", "ml_dtypes", "attr", "attrs"])


class Unwatchable(Exception):
    """A body reaches something whose changes cannot be seen, such as an iterator, or too much to compare."""


class Variable(NamedTuple):
    namespace: Mapping[str, Any]
    name: str

    @property
    def is_built_in(self) -> bool:
        """Whether a module or class of a built-in workload has it. No kernel changes those."""
        return str(self.namespace.get("__module__") or self.namespace.get("__name__")).startswith("ascsim.workloads.")


def is_library(definition: object) -> bool:
    """Whether a function, class or module is trusted to depend on nothing but what it is given."""
    module = module_of(definition)
    is_kernel = module.startswith("ascsim.workloads")
    return is_standard(module) or (module.partition(".")[0] in _LIBRARIES and not is_kernel)


def total_length(containers: Iterable[Sized]) -> int:
    return sum(map(len, containers))


class Reach:
    """It serves all cores of a launch, and grows as they bring more code to it."""

    def __init__(self) -> None:
        self.size = 0  # rises whenever it grows
        self.constants: dict[int, tuple[object, object]] = {}  # by id, what cannot change, and its fingerprint
        self._names: set[str] = set()
        self._is_reflective = False
        self._codes: dict[tuple[int, int], CodeType] = {}
        self._globals: dict[int, tuple[dict[str, Any], set[str]]] = {}
        self._owners: dict[type | ModuleType, None] = {}
        self._constructed: set[type] = set()
        self.namespaces: list[Mapping[str, Any]] = []
        self._variables: dict[tuple[int, str], Variable] = {}
        self._listed_at = (0, 0)

    def among(self, fields: Iterable[str]) -> list[str]:
        """Those of an object's fields that are in reach."""
        return [field for field in fields if self._is_reflective or field in self._names]

    def add_function(self, function: FunctionType) -> None:
        code, namespace = function.__code__, function.__globals__
        if (id(code), id(namespace)) in self._codes:
            return
        names = names_in(code)
        if not names.isdisjoint(_UNBOUNDED):
            raise Unwatchable
        self._codes[id(code), id(namespace)] = code
        self._names |= names
        self._is_reflective |= not _REFLECTIVE.isdisjoint(names) and not code.co_filename.startswith("<attrs")
        self._globals.setdefault(id(namespace), (namespace, set()))[1].update(names)
        for name in sorted(sys.modules.keys() & set(code.co_names)):  # it may import them as it runs
            self.add_module(sys.modules[name])
        self._grow()

    def add_module(self, module: ModuleType) -> None:
        """Other libraries' modules count, because they hold generators of random numbers."""
        if module not in self._owners and not (is_library(module) and module.__name__.startswith("ascsim")):
            self._owners[module] = None
            self._grow()

    def add_class(self, cls: type, *, constructed: bool = False) -> None:
        for base in cls.__mro__:
            is_new = base not in self._owners or (constructed and base not in self._constructed)
            if is_new and not is_library(base):
                self._owners[base] = None
                self._constructed.update([base] * constructed)
                self._grow()

    def _grow(self) -> None:
        self.size += 1
        self.constants.clear()
        self.namespaces = [*(namespace for namespace, _ in self._globals.values()), *map(vars, self._owners)]

    def variables(self) -> list[Variable]:
        """Those of modules and classes that are in reach, and not settled. Functions and methods count."""
        if self._listed_at != (now := (self.size, total_length(self.namespaces))):
            self._variables = {(id(namespace), name): Variable(namespace, name) for namespace, name in self._named()}
            self._listed_at = now
        return list(self._variables.values())

    def settle(self, variable: Variable) -> None:
        """It can never change, so that no other core need look at it."""
        del self._variables[id(variable.namespace), variable.name]

    def _named(self) -> Iterator[tuple[Mapping[str, Any], str]]:
        for namespace, names in self._globals.values():
            yield from ((namespace, name) for name in sorted(namespace.keys() & names))
        for owner in self._owners:
            own = vars(owner)
            if isinstance(owner, type):
                yield from ((own, name) for name in own if self._is_used(owner, name))
            else:
                used = sorted(own.keys() & self._names) if is_library(owner) else self.among(own)
                yield from ((own, name) for name in used if not name.startswith("__"))

    def _is_used(self, cls: type, name: str) -> bool:
        """Python calls special methods without their being named."""
        if name in _CONSTRUCTORS:
            return cls in self._constructed or self._is_reflective
        if name.startswith("__") and name.endswith("__"):
            return isinstance(vars(cls)[name], FunctionType) and name != "__repr__"
        return name in self._names or (self._is_reflective and name != "_abc_impl")
