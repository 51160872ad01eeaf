"""Hot loops, which Numba compiles once a process has enough work to repay loading it.

A loop is a plain function over arrays, records and NamedTuples of those. It calls other such functions by their bare
names, allocates nothing, and gives the same answers whether it is compiled or interpreted.
"""

import hashlib
import sys
from collections.abc import Callable, Iterator
from enum import EnumType
from functools import cache
from operator import itemgetter
from pickle import UnpicklingError
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar, get_args, get_type_hints

import numpy as np

from ascsim.base.garbage import rare_collections

P = ParamSpec("P")
R = TypeVar("R")

LOADING_S = 0.8
"""About what importing Numba and reading its cache take. Only its ratio to the callers' estimates matters."""

# With no allocation there need be no reference counts, which would take most of the time of a short function.
# Checking indices costs next to nothing, and turns a damaged saved result into an exception in place of a crash.
_OPTIONS: dict[str, Any] = {"_nrt": False, "boundscheck": True, "no_cfunc_wrapper": True}

_ONCE = "That takes some seconds, and is done once."
_EACH_TIME = "The result cannot be kept. To do this only once, set NUMBA_CACHE_DIR to a folder that can be written."

_is_loaded = False


class Tab:
    """The time that one kind of work has taken in Python. Many small jobs add up to a large one."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def repays(self, seconds: float) -> bool:
        """Whether to compile a job that would take about so long in Python."""
        self._seconds += seconds
        return _is_loaded or self._seconds >= LOADING_S


def records(fields: type, shape: int | tuple[int, ...], **columns: Any) -> Any:
    """An array of records with the fields that a class annotates, zero unless given. Only pages in use take memory."""
    array = np.zeros(shape, record_type(fields))
    for name, column in columns.items():
        array[name] = column
    return array


@cache
def record_type(fields: type) -> np.dtype[Any]:
    """Its fields are attributes when interpreted too, and several times faster than those of `np.record`."""

    def attribute(name: str) -> property:
        return property(itemgetter(name), lambda record, value: record.__setitem__(name, value))

    hints = get_type_hints(fields)
    record = type(fields.__name__, (np.void,), {name: attribute(name) for name in hints})
    return np.dtype((record, list(hints.items())))


class Loop(Generic[P, R]):
    def __init__(self, function: Callable[P, R], title: str) -> None:
        self.interpreted, self._title = function, title
        self._dispatcher: Any = None
        self._is_cached, self._tab = True, Tab()

    def suited_to(self, seconds: float) -> Callable[P, R]:
        return self.compiled if self._tab.repays(seconds) else self.interpreted

    def compiled(self, *args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return self._call(*args, **kwargs)
        except (RuntimeError, OSError, EOFError, UnpicklingError):  # Numba has no folder, no room, or a damaged file
            if not self._is_cached:
                raise
        self._dispatcher, self._is_cached = None, False
        return self._call(*args, **kwargs)

    def _call(self, *args: P.args, **kwargs: P.kwargs) -> R:
        with rare_collections():
            self._dispatcher = self._dispatcher or _dispatcher(self.interpreted, self._is_cached)
            with _announcing(f"ascsim is compiling {self._title}. {_ONCE if self._is_cached else _EACH_TIME}"):
                result: R = self._dispatcher(*args, **kwargs)
        return result


def _dispatcher(function: Any, is_cached: bool) -> Any:
    import numba

    global _is_loaded
    _is_loaded = True
    functions = _reached(function)
    for helper in functions[1:]:
        _register(helper)
    # Numba names its cache after the function, and would miss a change to anything outside that one's file.
    named = FunctionType(function.__code__, function.__globals__)
    named.__qualname__ += f"_{_fingerprint(functions)}"
    return numba.njit(cache=is_cached, **_OPTIONS)(named)


def _globals_of(function: FunctionType) -> list[object]:
    return [function.__globals__[name] for name in function.__code__.co_names if name in function.__globals__]


def _reached(entry: Any) -> list[FunctionType]:
    """A function, and then all that it calls."""
    functions = [entry]
    for function in functions:
        functions += [
            used for used in _globals_of(function) if isinstance(used, FunctionType) and used not in functions
        ]
    return functions


@cache
def _register(helper: FunctionType) -> None:
    from numba.extending import register_jitable

    register_jitable(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(helper)


def _fingerprint(functions: list[FunctionType]) -> str:
    """Of their code as it was imported, the constants that compiling freezes, and the fields that the first takes."""
    parts: list[object] = [_OPTIONS, *_field_names(functions[0])]
    for function in functions:
        code = function.__code__
        parts += code.co_code, code.co_consts, code.co_names
        parts += [used for used in _globals_of(function) if isinstance(used, int | float)]
        parts += [used.__members__ for used in _globals_of(function) if isinstance(used, EnumType)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _field_names(hint: Any) -> Iterator[str]:
    fields = getattr(hint, "__annotations__", {})
    yield from fields
    for inner in (*fields.values(), *get_args(hint)):
        yield from _field_names(inner)


@cache
def _announcer(message: str) -> Any:
    from numba.core.event import Event, Listener

    class Announcer(Listener):
        depth = 0  # the helpers are compiled within their caller

        def on_start(self, event: Event) -> None:
            if not self.depth and sys.stderr:
                print(message, file=sys.stderr)
            self.depth += 1

        def on_end(self, event: Event) -> None:
            self.depth -= 1

    return Announcer()


def _announcing(message: str) -> Any:
    from numba.core.event import install_listener

    return install_listener("numba:compile", _announcer(message))
