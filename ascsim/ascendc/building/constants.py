"""Gives constants other values, in preprocessed text."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ascsim.ascendc.building.text import Text
from ascsim.base.errors import ScenarioError

_NEXT = re.compile(r"[;({\[]|,(?=\s*\w+\s*(?:=(?!=)|\{))")
_WHOLE_TYPE = re.compile(r"\b(?:(u?)int(\d+)_t|(?<!long )(?<!unsigned )int)\b")


class _Definition(NamedTuple):
    start: int  # of its name
    end: int  # of its initialiser
    head: str  # its qualifiers and type
    scopes: list[str]  # the head of each block that it lies in

    @property
    def may_vary(self) -> bool:
        """A plain const in a function is often computed from the arguments."""
        return "constexpr" not in self.head and any(")" in scope for scope in self.scopes)


def set_constants(text: Text, constants: Mapping[str, str]) -> set[str]:
    """Returns the names that the text defines."""
    found = set()
    for name, value in constants.items():
        for definition in _meant(text, name):
            _check_fit(name, value, definition.head)
            text.replace(definition.start, definition.end, f"{name.rpartition('::')[2]} = {value}")
            found.add(name)
    return found


def _meant(text: Text, name: str) -> list[_Definition]:
    """Several are one constant if they are written alike, as in a class for each type."""
    *owners, own = name.split("::")
    named = [
        each
        for each in _definitions(text, own)
        if all(re.search(rf"\b{owner}\b", " ".join(each.scopes)) for owner in owners)
    ]
    meant = [each for each in named if not each.may_vary] or named
    if len({"".join(text.text[each.start : each.end].split()) for each in meant}) > 1:
        places = " and ".join(text.place_of(each.start) for each in meant[:3])
        cure = f'Name its class, namespace or function too, as in "Owner::{own}".'
        raise ScenarioError(f"constants.{name}: has different values at {places}. {cure}")
    return meant


def _definitions(text: Text, name: str) -> Iterator[_Definition]:
    for found in re.finditer(rf"{name}\s*(?:=(?!=)|(?=\{{|\([^()]*\)\s*;))", text.code):
        head = text.code[text.statement_start(found.start()) : found.start()]
        is_declared = re.search(r"\bconst(expr)?\b.*[\s,]$", head, re.DOTALL) and not head.rstrip().endswith("=")
        if is_declared and head.count("(") == head.count(")") and not re.search(r"\btemplate\b", head):
            scopes = [text.code[text.statement_start(brace) : brace] for brace in text.blocks_around(found.start())]
            yield _Definition(found.start(), _initialiser_end(text, found.end()), head, scopes)


def _initialiser_end(text: Text, place: int) -> int:
    """A comma ends it only if another name is then defined, since it may be one in a template's arguments."""
    while (mark := _NEXT.search(text.code, place)) and mark[0] not in ";,":
        place = text.closing(mark.start()) + 1
    return mark.start() if mark else place


def _check_fit(name: str, value: str, head: str) -> None:
    """C++ would cut it down without a word."""
    if (kind := _WHOLE_TYPE.search(head)) and re.fullmatch(r"-?\d+(\.\d+)?", value):
        bits, number = int(kind[2] or 32), float(value) if "." in value else int(value)
        least = 0 if kind[1] else -(1 << bits - 1)
        if number != int(number) or not least <= number < least + (1 << bits):
            raise ScenarioError(f"constants.{name}: is {kind[0]}, which cannot hold {value}")
