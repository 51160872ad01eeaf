"""Expressions over vectors. Each operator or function stands for one instruction.

`y[:] = x / (exp(-x) + 1)` is four of them, and all four write to y. So an operator takes at most one operand that is
itself an expression, and no scratch is ever taken unasked.
"""

from collections.abc import Sequence
from typing import Any

from ascsim.base.dtypes import DataType
from ascsim.isa import lanewise, logic
from ascsim.isa.casts import CAST, Rounding
from ascsim.isa.comparisons import COMPARE, COMPARE_SCALAR, SELECT, Comparison
from ascsim.isa.enums import CMPMODE, RoundMode
from ascsim.isa.op import Op

Number = Any
"""Which a timing-only run may not know."""


class Term:
    __array_ufunc__ = None  # so that NumPy scalars defer to us

    def __add__(self, other: "Term | float") -> "Term":
        return _either(lanewise.ADD, lanewise.ADDS, self, other)

    def __sub__(self, other: "Term | float") -> "Term":
        return Operation(lanewise.SUB, self, other) if isinstance(other, Term) else self + -other

    def __rsub__(self, other: float) -> "Term":
        return -self + other

    def __mul__(self, other: "Term | float") -> "Term":
        return _either(lanewise.MUL, lanewise.MULS, self, other)

    def __truediv__(self, other: "Term") -> "Term":
        return Operation(lanewise.DIV, self, other)

    def __neg__(self) -> "Term":
        return self * -1

    def __abs__(self) -> "Term":
        return Operation(lanewise.ABS, self)

    def __and__(self, other: "Term") -> "Term":
        return Operation(logic.BITWISE_AND, self, other)

    def __or__(self, other: "Term") -> "Term":
        return Operation(logic.BITWISE_OR, self, other)

    def __invert__(self) -> "Term":
        return Operation(logic.BITWISE_NOT, self)


class Operation(Term):
    """`more` is for the Op's encoder. With a `dtype`, the result has that type, whatever the target's is."""

    def __init__(
        self, op: Op, *sources: Term, scalar: Number = None, more: tuple[Any, ...] = (), dtype: DataType | None = None
    ) -> None:
        self.op, self.sources, self.scalar, self.more, self.dtype = op, sources, scalar, more, dtype


def _either(of_vectors: Op, with_scalar: Op, first: Term, second: Term | float, *more: Any) -> Term:
    if isinstance(second, Term):
        return Operation(of_vectors, first, second, more=more)
    return Operation(with_scalar, first, scalar=second, more=more)


def exp(x: Term) -> Term:
    return Operation(lanewise.EXP, x)


def ln(x: Term) -> Term:
    return Operation(lanewise.LN, x)


def sqrt(x: Term) -> Term:
    return Operation(lanewise.SQRT, x)


def reciprocal(x: Term) -> Term:
    return Operation(lanewise.RECIPROCAL, x)


def minimum(x: Term, other: Term | float) -> Term:
    return _either(lanewise.MIN, lanewise.MINS, x, other)


def maximum(x: Term, other: Term | float) -> Term:
    return _either(lanewise.MAX, lanewise.MAXS, x, other)


def clipped(x: Term, bound: float) -> Term:
    return maximum(minimum(x, bound), -bound)


def cast(x: Term, mode: RoundMode = RoundMode.CAST_NONE, dtype: DataType | None = None) -> Term:
    return Operation(CAST, x, more=(Rounding(mode),), dtype=dtype)


def plus_product(addend: Term, x: Term, y: Term) -> Term:
    """Rounded once. The addend is the target itself, or an expression."""
    return Operation(lanewise.MUL_ADD_DST, x, y, addend)


def shifted_left(x: Term, places: int) -> Term:
    return Operation(logic.SHIFT_LEFT, x, more=(logic.Shift(places, False),))


def shifted_right(x: Term, places: int) -> Term:
    return Operation(logic.SHIFT_RIGHT, x, more=(logic.Shift(places, False),))


def compared(x: Term, mode: CMPMODE, other: Term | float) -> Term:
    """A bit for each lane."""
    return _either(COMPARE, COMPARE_SCALAR, x, other, Comparison(mode))


def chosen(bits: Term, if_set: Term, otherwise: Term) -> Term:
    return Operation(SELECT, if_set, otherwise, bits)


def polynomial(x: Term, coefficients: Sequence[float], first_x: Term | None = None) -> Term:
    """By Horner's rule. The highest power comes first, and costs no instruction if its coefficient is 1.

    `first_x` is for routines that work x out afresh to start with.
    """
    first, second, *rest = coefficients
    total = (x if first == 1 else (first_x or x) * first) + second
    for coefficient in rest:
        total = total * x + coefficient
    return total
