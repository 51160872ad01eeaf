"""Tables of keys to typed records and back, through cattrs, with errors that name the key and the fix."""

import dataclasses
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache, partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import attrs
import numpy as np
from cattrs import BaseConverter, Converter
from cattrs.cols import list_structure_factory, mapping_structure_factory
from cattrs.errors import BaseValidationError, ClassValidationError, ForbiddenExtraKeysError, IterableValidationError
from cattrs.gen import make_dict_structure_fn, make_hetero_tuple_structure_fn, override

from ascsim.base.dtypes import DataType, as_dtype
from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.files import scalars
from ascsim.files.documents import folded_keys
from ascsim.files.scalars import Range, Unfit

__all__ = ["Natural", "Positive", "Range", "convert", "hint_of", "keys_of", "structure", "unstructure"]

T = TypeVar("T")
Hook = Callable[[Any, Any], Any]

Positive = Annotated[int, Range(1)]
Natural = Annotated[int, Range(0)]


class Verbatim(dict[str, Any]):
    """A table whose keys are the user's own names, and so keep their letter case."""


def structure(cls: type[T], table: object, where: str) -> T:
    """An attrs class or dataclass from a table. `where` is the table's name in messages."""
    record: T = convert(cls, table, where)
    return record


def convert(hint: Any, value: Any, where: str) -> Any:
    """`value` as the type `hint`."""
    try:
        return _typed.structure(value, hint)
    except (BaseValidationError, Unfit) as error:
        raise _worded(error, where) from None


def keys_of(cls: type) -> list[str]:
    return list(_hints(cls))


def hint_of(cls: type, key: str) -> Any:
    return _hints(cls)[key]


@cache
def _hints(cls: type) -> dict[str, Any]:
    fields: Any = attrs.fields(cls) if attrs.has(cls) else dataclasses.fields(cls)
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: hints.get(field.name, Any) for field in fields if field.init}


def _worded(error: Exception, where: str) -> Exception:
    """One fault out of the tree that cattrs raises, as an error that names its key."""
    if isinstance(error, ClassValidationError):
        return _worded_record(error, where)
    if isinstance(error, IterableValidationError):
        inner, note = error.group_exceptions()[0][0]
        return _worded(inner, f"{where}[{note.index}]" if isinstance(note.index, int) else f"{where}.{note.index}")
    return ScenarioError(f"{where}: {error}") if isinstance(error, Unfit) else error


def _worded_record(error: ClassValidationError, where: str) -> Exception:
    """A misspelt key is also a missing one, so unknown keys come first."""
    of_fields, others = error.group_exceptions()
    for other in others:
        if isinstance(other, ForbiddenExtraKeysError):
            key = min(other.extra_fields)
            return ScenarioError(f"{where}.{key}: unknown key. {suggest(key, keys_of(other.cl))}")
    if missing := [f"{where}.{note.name}" for inner, note in of_fields if isinstance(inner, KeyError)]:
        return ScenarioError(f"{', '.join(missing)}: required, but missing")
    if of_fields:
        return _worded(of_fields[0][0], f"{where}.{of_fields[0][1].name}")
    from_validator = isinstance(others[0], ValueError) and not isinstance(others[0], ScenarioError)
    return ScenarioError(f"{where}: {others[0]}") if from_validator else others[0]


def _unfit_if_refused(function: Callable[[Any], T], value: Any) -> T:
    try:
        return function(value)
    except ScenarioError as error:
        raise Unfit(str(error).removeprefix(": ")) from None


_table = partial(_unfit_if_refused, partial(folded_keys, where=""))


def _record_hook(cls: type) -> Hook:
    # The overrides keep the bounds of fields whose annotations are strings, which cattrs alone would drop.
    hooks: dict[str, Any] = {key: override(struct_hook=_late(hint)) for key, hint in _hints(cls).items()}
    hooks = {key: hook for key, hook in hooks.items() if key not in ("attrs", "cl", "converter")}  # its own keywords
    build: Any = make_dict_structure_fn(cls, _typed, _cattrs_forbid_extra_keys=True, **hooks)
    return lambda value, _: value if isinstance(value, cls) else build(_table(value), cls)


def _late(hint: Any) -> Hook:
    return lambda value, _: _typed.structure(value, hint)


def _mapping_hook(hint: Any) -> Hook:
    build: Any = mapping_structure_factory(hint, _typed)
    return lambda value, _: build(_table(value), hint)


def _sequence_hook(hint: Any) -> Hook:
    """cattrs would take any iterable, and so read a word as a list of letters."""
    origin, args = get_origin(hint), get_args(hint)
    is_fixed = origin is tuple and args[-1] is not Ellipsis
    any_length = list[args[0]]  # type: ignore[valid-type]
    build = make_hetero_tuple_structure_fn(hint, _typed) if is_fixed else list_structure_factory(any_length, _typed)

    def hook(value: Any, _: Any) -> Any:
        if not isinstance(value, list | tuple | range):
            raise Unfit(f"must be a list in square brackets, not {brief(value)}")
        if is_fixed and len(value) != len(args):
            raise Unfit(f"must be a list of {len(args)} values, not {brief(value)}")
        return origin(build(value, hint))

    return hook


def _bounded(value: Any, hint: Any) -> Any:
    base, bounds, *_ = get_args(hint)
    number = _typed.structure(value, base)
    if isinstance(bounds, Range):
        bounds.check(number)
    return number


def _first_that_fits(value: Any, union: Any) -> Any:
    # The option of the value's own form goes first, because its error is the helpful one.
    def other_form(hint: Any) -> bool:
        return (get_origin(hint) in (tuple, list)) != isinstance(value, tuple | list)

    errors: list[Exception] = []
    for hint in sorted((arg for arg in get_args(union) if arg is not NoneType), key=other_form):
        try:
            return _typed.structure(value, hint)
        except (BaseValidationError, Unfit) as error:
            errors.append(error)
    raise errors[0]


def _as_it_is(value: Any, hint: Any) -> Any:
    cls = get_origin(hint) or hint
    if hint is Any or (isinstance(cls, type) and isinstance(value, cls)):
        return value
    raise Unfit(f"must be a function, not {brief(value)}" if cls is Callable else f"cannot use {brief(value)} here")


_SCALARS: dict[Any, Callable[[Any], Any]] = {
    str: scalars.text,
    bool: scalars.truth,
    int: scalars.whole_number,
    float: scalars.number,
    DataType: partial(_unfit_if_refused, as_dtype),
}


def _verbatim(value: Any, _: Any) -> Verbatim:
    if not isinstance(value, Mapping):
        raise Unfit(f"must be a table of names and values, not {brief(value)}")
    return Verbatim({str(key).strip(): item for key, item in value.items() if item is not None})


def _hook(hint: Any) -> Hook:
    origin = get_origin(hint)
    if hint is Verbatim:
        return _verbatim
    if origin is Annotated:
        return _bounded
    if origin in (Union, UnionType):
        return _first_that_fits
    if origin is Literal:
        return lambda value, _: scalars.choice(value, get_args(hint))
    if origin in (tuple, list):
        return _sequence_hook(hint)
    if origin in (dict, Mapping):
        return _mapping_hook(hint)
    if hint in _SCALARS:
        return lambda value, _: _SCALARS[hint](value)
    is_record = attrs.has(hint) or dataclasses.is_dataclass(hint)
    return _record_hook(hint) if is_record else _as_it_is


@cache
def _without_numpy(hint: Any) -> Hook:
    hook = _hook(hint)
    return lambda value, _: hook(value.tolist() if isinstance(value, np.ndarray | np.generic) else value, hint)


_typed = Converter()
_typed.register_structure_hook_factory(lambda hint: True, _without_numpy)
for _cls in (str, bytes, int, float, Enum, Path):  # these and their subclasses have hooks in cattrs, which coerce
    _typed.register_structure_hook(_cls, lambda value, hint: _without_numpy(hint)(value, hint))


def _name_of(function: object) -> str:
    return getattr(function, "__name__", "custom")


_plain = BaseConverter()
_plain.register_unstructure_hook(DataType, lambda dtype: dtype.name)
_plain.register_unstructure_hook(Verbatim, lambda table: _plain.unstructure(dict(table)))
_plain.register_unstructure_hook(tuple, lambda items: [_plain.unstructure(item) for item in items])
_plain.register_unstructure_hook_func(lambda cls: isinstance(cls, type) and issubclass(cls, Callable), _name_of)  # type: ignore[arg-type]
_plain.register_unstructure_hook(np.generic, lambda number: number.item())


def unstructure(record: object) -> dict[str, Any]:
    """The table that `structure` would turn back into this record. Keys that are not set are left out."""
    table = record if isinstance(record, Mapping) else {key: getattr(record, key) for key in keys_of(type(record))}
    return {key: _plain.unstructure(value) for key, value in table.items() if value is not None}
