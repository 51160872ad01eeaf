"""The table of the routines that work lane by lane. Both front ends are made from it."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from ascsim.isa.architecture import Each
from ascsim.isa.types import FLOATS
from ascsim.library.formulas.listing import Body


class Form(Enum):
    """Its overloads in C++, each with and without scratch."""

    OWN = auto()  # formulas.h spells them out
    UNARY = auto()  # with and without a count
    CONFIGURED = auto()  # the same, and on the 950 a config names its algorithm
    COUNTED = auto()  # unary, with a count
    BINARY = auto()
    GELU = auto()
    TEST = auto()  # only on the 950, as is the next: a config comes first, and the target has a type of its own
    OF_TWO = auto()


class Formula(NamedTuple):
    name: str  # as in C++
    body: Body
    form: Form
    types: Each[str]  # `a>b` has sources of one type, and a target of another
    lacks: str  # the second algorithm of its config on the 950, if we do not have that


FORMULAS: dict[str, Formula] = {}
_FLOATS = Each(FLOATS)


def formula(name: str, form: Form = Form.UNARY, types: Each[str] = _FLOATS, lacks: str = "") -> Callable[[Body], Body]:
    def enter(body: Body) -> Body:
        FORMULAS[name] = Formula(name, body, form, types, lacks)
        return body

    return enter
