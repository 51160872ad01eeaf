"""The values of an operator's attributes: checked against the OpDef, and laid out as its tiling reads them."""

import struct
from collections.abc import Mapping, Sequence
from itertools import accumulate
from numbers import Integral, Real
from typing import Any

import numpy as np

from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.operators.definition import Attribute, Definition

_WORDS = {"Int": "a whole number", "Float": "a number", "Bool": "true or false", "String": "text"}
_KINDS = "Int", "Float", "Bool", "String", "ListInt", "ListFloat", "ListBool", "ListListInt"
_ELEMENTS = {"Int": np.int64, "Float": np.float32, "Bool": np.bool_}


def completed(definition: Definition, given: Mapping[str, Any]) -> Definition:
    """If the OpDef leaves its attributes open, they are those given, in that order and of those types."""
    if not definition.leaves_attrs_open:
        return definition
    return definition._replace(attrs=tuple(Attribute(name, _kind_of(name, given[name]), None, True) for name in given))


def _kind_of(name: str, given: Any) -> str:
    value = given.tolist() if hasattr(given, "tolist") else given
    for kind in _KINDS:
        if _fits(value, kind):
            return kind
    raise ScenarioError(f"attrs.{name}: must be a number, true or false, text, or a list, not {brief(given)}")


def in_order(definition: Definition, given: Mapping[str, Any]) -> tuple[tuple[str, Any], ...]:
    """All of them, with their defaults."""
    names = [attribute.name for attribute in definition.attrs]
    for name in given:
        if name not in names:
            raise ScenarioError(f"attrs.{name}: {definition.op_type} has no such attribute. {suggest(name, names)}")
    return tuple((each.name, _value(definition, each, given.get(each.name))) for each in definition.attrs)


def blank(kind: str) -> Any:
    return [] if kind.startswith("List") else {"Int": 0, "Float": 0.0, "Bool": False, "String": ""}[kind]


def _value(definition: Definition, attribute: Attribute, given: Any) -> Any:
    kind = attribute.kind
    if given is None and attribute.is_required:
        raise ScenarioError(f"attrs.{attribute.name}: {definition.op_type} requires it. Give {_described(kind)}.")
    if given is None:
        return blank(kind) if attribute.default is None else attribute.default
    if not _fits(value := given.tolist() if hasattr(given, "tolist") else given, kind):
        raise ScenarioError(f"attrs.{attribute.name}: must be {_described(kind)}, not {brief(given)}")
    return value


def _described(kind: str) -> str:
    return f"a list, each item {_described(kind[4:])}" if kind.startswith("List") else _WORDS[kind]


def _fits(value: Any, kind: str) -> bool:
    if kind.startswith("List"):
        return isinstance(value, list | tuple) and all(_fits(item, kind[4:]) for item in value)
    if kind == "Int":
        return isinstance(value, Integral) and not isinstance(value, bool) and -(2**63) <= int(value) < 2**63
    if kind == "Bool":
        return isinstance(value, Integral) and int(value) in (0, 1)
    return isinstance(value, str) if kind == "String" else isinstance(value, Real) and not isinstance(value, bool)


def laid_out(value: Any, kind: str) -> bytes:
    """As compute_node_info.h reads it."""
    if kind == "String":
        return str(value).encode() + b"\0"
    if kind == "ListListInt":
        return _vector_of_vectors([laid_out(each, "ListInt") for each in value])
    with np.errstate(over="ignore"):
        elements = np.asarray(value, _ELEMENTS[kind.removeprefix("List")]).tobytes()
    if kind == "Float":
        return struct.pack("<4s4xd", elements, value)
    return struct.pack("<Q", len(value)) + elements if kind.startswith("List") else elements


def _vector_of_vectors(vectors: Sequence[bytes]) -> bytes:
    starts = list(accumulate(map(len, vectors), initial=8 * (1 + len(vectors))))[:-1]
    return struct.pack(f"<{1 + len(vectors)}Q", len(vectors), *starts) + b"".join(vectors)
