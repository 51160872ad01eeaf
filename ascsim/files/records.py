"""Tables of keys to typed records, with errors that name the key and the fix."""

import dataclasses
import math
import re
import types
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from numbers import Integral, Real
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import attrs
import numpy as np
from cattrs import BaseConverter

from ascsim.base.dtypes import DataType, as_dtype
from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.files.documents import folded_keys
from ascsim.files.text import fold

T = TypeVar("T")

MAX_INTEGER = 2**40


@attrs.frozen
class Range:
    """Bounds on a number, for use in `Annotated`."""

    low: float
    high: float = MAX_INTEGER


Positive = Annotated[int, Range(1)]
Natural = Annotated[int, Range(0)]


def structure(cls: type[T], table: object, where: str) -> T:
    """An attrs class or dataclass from a table. `where` is the table's name in messages."""
    values = folded_keys(table, where)
    hints, required = _fields(cast(type, cls))
    for key in values:
        if key not in hints:
            raise ScenarioError(f"{where}.{key}: unknown key. {suggest(key, hints)}")
    if missing := [key for key in required if key not in values]:
        raise ScenarioError(f"{', '.join(f'{where}.{key}' for key in missing)}: required, but missing")
    converted = {key: convert(hints[key], value, f"{where}.{key}") for key, value in values.items()}
    try:
        return cls(**converted)
    except ScenarioError:
        raise
    except ValueError as error:  # from a user's own validator
        raise ScenarioError(f"{where}: {error}") from None


def keys_of(cls: type) -> list[str]:
    return list(_fields(cls)[0])


def hint_of(cls: type, key: str) -> Any:
    return _fields(cls)[0][key]


@cache
def _fields(cls: type) -> tuple[dict[str, Any], list[str]]:
    if attrs.has(cls):
        optional = {f.name: f.default is not attrs.NOTHING for f in attrs.fields(cls) if f.init}
    else:
        absent = dataclasses.MISSING
        optional = {f.name: (f.default, f.default_factory) != (absent, absent) for f in dataclasses.fields(cls)}
    hints = get_type_hints(cls, include_extras=True)
    return {key: hints.get(key, Any) for key in optional}, [key for key in optional if not optional[key]]


def convert(hint: Any, value: Any, where: str) -> Any:
    """`value` as the type `hint`. Nothing is coerced that would lose or invent information."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        number, bounds = convert(args[0], value, where), args[1]
        if isinstance(bounds, Range) and not bounds.low <= number <= bounds.high:
            limit = f"at least {bounds.low:,}" if number < bounds.low else f"at most {bounds.high:,}"
            raise ScenarioError(f"{where}: must be {limit}, not {brief(number)}")
        return number
    if origin in (Union, types.UnionType):
        return _first_that_fits([arg for arg in args if arg is not type(None)], value, where)
    if origin is Literal:
        return _choice(args, value, where)
    if origin in (tuple, list):
        return _sequence(origin, args, value, where)
    if origin in (dict, Mapping):
        return {key: convert(args[1], item, f"{where}.{key}") for key, item in folded_keys(value, where).items()}
    if hint is DataType:
        try:
            return as_dtype(value)
        except ScenarioError as error:
            raise ScenarioError(f"{where}: {error}") from None
    if hint in (bool, int, float, str):
        return _scalar(hint, value, where)
    if origin is Callable and not callable(value):
        raise ScenarioError(f"{where}: must be a function, not {brief(value)}")
    if hint is Any or (isinstance(origin or hint, type) and isinstance(value, origin or hint)):
        return value
    if attrs.has(hint) or dataclasses.is_dataclass(hint):
        return structure(hint, value, where)  # type: ignore[arg-type]
    raise ScenarioError(f"{where}: cannot use {brief(value)} here")


def _first_that_fits(hints: list[Any], value: Any, where: str) -> Any:
    # The option of the value's own form goes first, because its error is the helpful one.
    def other_form(hint: Any) -> bool:
        return (get_origin(hint) in (tuple, list)) != isinstance(value, tuple | list)

    errors = []
    for hint in sorted(hints, key=other_form):
        try:
            return convert(hint, value, where)
        except ScenarioError as error:
            errors.append(error)
    raise errors[0]


def _choice(choices: tuple[Any, ...], value: Any, where: str) -> Any:
    spellings = {fold(str(value))}
    with suppress(ScenarioError):  # an element type has several names
        spellings.add(as_dtype(value).name)
    for choice in choices:
        if fold(str(choice)) in spellings:
            return choice
    raise ScenarioError(f"{where}: {brief(value)} is not a choice here. {suggest(value, map(str, choices))}")


def _sequence(origin: type, args: tuple[Any, ...], value: Any, where: str) -> Any:
    if not isinstance(value, list | tuple | range):
        raise ScenarioError(f"{where}: must be a list in square brackets, not {brief(value)}")
    if origin is list or args[-1] is Ellipsis:
        args = (args[0],) * len(value)
    elif len(args) != len(value):
        raise ScenarioError(f"{where}: must be a list of {len(args)} values, not {brief(value)}")
    return origin(convert(arg, item, f"{where}[{i}]") for i, (arg, item) in enumerate(zip(args, value, strict=True)))


def _scalar(hint: type, value: Any, where: str) -> Any:
    if hint is str and isinstance(value, str):
        return value.strip()
    if hint is bool and isinstance(value, bool):
        return value
    if hint is bool and isinstance(value, str) and fold(value) in ("true", "false"):
        return fold(value) == "true"
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and abs(value) < 2**63 and math.isfinite(value):
        if hint is float:
            return float(value)
        if hint is int and (isinstance(value, Integral) or float(value).is_integer()):
            return int(value)
    wanted = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text in quotes"}[hint]
    quoted = hint in (int, float) and isinstance(value, str) and re.fullmatch(r"\s*-?[\d.]+\s*", value)
    raise ScenarioError(f"{where}: must be {wanted}, not {brief(value)}" + (". Remove the quotes." if quoted else ""))


def _name_of(function: object) -> str:
    return getattr(function, "__name__", "custom")


_plain = BaseConverter()
_plain.register_unstructure_hook(DataType, lambda dtype: dtype.name)
_plain.register_unstructure_hook(tuple, lambda items: [_plain.unstructure(item) for item in items])
_plain.register_unstructure_hook_func(lambda cls: isinstance(cls, type) and issubclass(cls, Callable), _name_of)  # type: ignore[arg-type]
_plain.register_unstructure_hook(np.generic, lambda number: number.item())


def unstructure(record: object) -> dict[str, Any]:
    """The table that `structure` would turn back into this record. Keys that are not set are left out."""
    table = record if isinstance(record, Mapping) else {key: getattr(record, key) for key in keys_of(type(record))}
    return {key: _plain.unstructure(value) for key, value in table.items() if value is not None}
