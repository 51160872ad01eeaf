"""The border with `ascsim.lang`: arguments are lowered to its values, and results are lifted to pyasc's."""

from collections.abc import Callable
from enum import Enum
from functools import wraps
from inspect import isroutine
from typing import Any, ClassVar, Self

from ascsim.base import dtypes
from ascsim.base.errors import KernelError
from ascsim.lang.integers import Typed, on_chip
from ascsim.lang.tracer import running_core
from ascsim.pyasc.dtypes import DataType
from ascsim.pyasc.values import Array, ConstExpr, PlainValue, at_run_time


class Lacking(KernelError, AttributeError):
    def __init__(self, name: str) -> None:
        super().__init__(f"ascsim does not have {name}")


_FACADES: dict[type, type["Facade"]] = {}


class Facade:
    """Stands for an object of `ascsim.lang`. A subclass defines only what means something else in pyasc."""

    in_lang: Any = None
    _lang_class: ClassVar[type]

    def __init_subclass__(cls, of: type | None = None) -> None:
        if of is not None:
            cls._lang_class, _FACADES[of] = of, cls

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.in_lang = call_lowered(self._lang_class, *args, **kwargs)

    @classmethod
    def from_lang(cls, inner: object) -> Self:
        facade = object.__new__(cls)
        facade.in_lang = inner
        return facade

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        try:
            found = getattr(self.in_lang, name)
        except AttributeError:
            raise Lacking(f"{type(self).__name__}.{name}") from None
        return exposed(found) if isroutine(found) else lifted(found)

    def __setattr__(self, name: str, value: Any) -> None:
        if hasattr(type(self), name):
            object.__setattr__(self, name, value)
        elif isinstance(self.in_lang, tuple):
            self.in_lang = self.in_lang._replace(**{name: lowered(value)})  # type: ignore[attr-defined]
        else:
            setattr(self.in_lang, name, lowered(value))

    def __repr__(self) -> str:
        return repr(self.in_lang)


def facade_of(cls: type) -> type[Facade]:
    """The one that is written for the class, or else one that only passes calls on."""
    if cls not in _FACADES:
        base = next((_FACADES[parent] for parent in cls.__mro__ if parent in _FACADES), Facade)
        type(cls.__name__, (base,), {}, of=cls)
    return _FACADES[cls]


def lowered(value: Any) -> Any:
    kind = type(value)
    if kind is PlainValue or kind is ConstExpr:
        return lowered(value.value)
    if kind is DataType or isinstance(value, Facade):
        return value.in_lang
    if kind is Array:
        return [value[index].value for index in range(len(value))]
    if kind is slice:
        return slice(lowered(value.start), lowered(value.stop), lowered(value.step))
    return kind(map(lowered, value)) if kind is list or kind is tuple else value


def lifted(value: Any) -> Any:
    """On the host, numbers stay Python's."""
    kind = type(value)
    if value is None or isinstance(value, Enum | Facade | PlainValue | DataType):
        return value
    if kind is dtypes.DataType:
        return DataType(value.numpy_name)
    if kind is list or kind is tuple:
        return kind(map(lifted, value))
    if isinstance(value, Typed):
        return PlainValue(on_chip(value), lifted(value.dtype)) if running_core() else int(value)
    if (runtime := at_run_time(value)) is not value:
        return runtime if running_core() else value
    return facade_of(kind).from_lang(value) if kind.__module__.startswith("ascsim.") else value


def call_lowered(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*map(lowered, args), **{name: lowered(value) for name, value in kwargs.items()})


def exposed(thing: Any) -> Any:
    """A name of `ascsim.lang`, or one written in its terms, as a script sees it."""
    if isinstance(thing, type):
        return thing if issubclass(thing, Enum) else facade_of(thing)
    if not callable(thing):
        return lifted(thing)

    @wraps(thing)
    def call(*args: Any, **kwargs: Any) -> Any:
        return lifted(call_lowered(thing, *args, **kwargs))

    return call
