"""Whole numbers that remember their type, so that an offset which would wrap round on the chip is noticed.

They compute as Python's do. Beside that they follow C, in which a plain number takes the type of the other operand.
"""

import operator
from collections.abc import Callable
from typing import Any, ClassVar

from ascsim.base.dtypes import DataType, int32, int64, uint32, uint64
from ascsim.isa.rounding import from_scalar


class Typed(int):
    __slots__ = ()
    dtype: ClassVar[DataType]

    def cast(self, dtype: DataType) -> Any:
        """As in C. Widen a number before the product that needs the room, not after it."""
        if dtype.is_float or dtype.bits < 32:
            return typed(from_scalar(on_chip(self), dtype).item(), dtype)
        exact = int(self) if isinstance(self, Wrapped) else _kept(self, dtype)
        return _result(exact, on_chip(self), dtype, getattr(self, "cause", ""))

    def __neg__(self) -> int:
        return 0 - self if _LOWEST[self.dtype] else -int(self)  # so that -(-n // t) rounds up for unsigned types too

    def __abs__(self) -> int:
        return -self if self < 0 else self

    def __divmod__(self, other: int) -> tuple[int, int]:
        return self // other, self % other

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """NumPy gives only a plain int the type of the other operand."""
        return getattr(ufunc, method)(*(int(each) if isinstance(each, Typed) else each for each in inputs), **options)


class Wrapped(Typed):
    """One that the chip has got wrong."""

    dtype: DataType  # type: ignore[misc]
    kept: int
    cause: str


class Int32(Typed):
    __slots__, dtype = (), int32


class UInt32(Typed):
    __slots__, dtype = (), uint32


class Int64(Typed):
    __slots__, dtype = (), int64


class UInt64(Typed):
    __slots__, dtype = (), uint64


EXACT_TYPES = Int32, UInt32, Int64, UInt64  # in the order of C's conversions
_CLASSES: dict[DataType, type[Typed]] = {cls.dtype: cls for cls in EXACT_TYPES}
_RANKS = {dtype: rank for rank, dtype in enumerate(_CLASSES)}
_LOWEST = {int32: -(1 << 31), uint32: 0, int64: -(1 << 63), uint64: 0}


def typed(value: Any, dtype: DataType) -> Any:
    """An element that was read as `dtype`. Narrow types compute in int32."""
    return _CLASSES.get(dtype, Int32)(value) if type(value) is int else value


def on_chip(number: int) -> int:
    return number.kept if type(number) is Wrapped else int(number)


def _kept(value: int, dtype: DataType) -> int:
    return (int(value) - _LOWEST[dtype]) % (1 << dtype.bits) + _LOWEST[dtype]


def _result(exact: int, in_c: int, dtype: DataType, cause: str) -> Typed:
    kept = _kept(in_c, dtype)
    if kept == exact:
        return _CLASSES[dtype](exact)
    wrapped = Wrapped(exact)
    wrapped.dtype, wrapped.kept, wrapped.cause = dtype, kept, cause
    return wrapped


def _type_of(number: int) -> DataType:
    return number.dtype if isinstance(number, Typed) else int32 if number == _kept(number, int32) else int64


def _binary(function: Callable[[int, int], int], sign: str) -> Callable[[int, int], Any]:
    def compute(left: int, right: int) -> Any:
        if not (isinstance(left, int) and isinstance(right, int)):
            return NotImplemented
        is_shift, exact = sign in ("<<", ">>"), function(int(left), int(right))
        dtype = _type_of(left) if is_shift else max(_type_of(left), _type_of(right), key=_RANKS.__getitem__)
        second = int(right) if is_shift or (sign in ("//", "%") and not on_chip(right)) else on_chip(right)
        in_c = function(on_chip(left), second)
        if exact == in_c == _kept(in_c, dtype):
            return _CLASSES[dtype](exact)
        earlier = getattr(left, "cause", "") or getattr(right, "cause", "")
        return _result(exact, in_c, dtype, earlier or f"{left:,} {sign} {right:,} does not fit {dtype}")

    return compute


def _define_operators() -> None:
    signs = {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "mod": "%", "lshift": "<<", "rshift": ">>"}
    for name, sign in (signs | {"and": "&", "or": "|", "xor": "^"}).items():
        compute = _binary(getattr(operator, f"__{name}__"), sign)
        setattr(Typed, f"__{name}__", compute)
        setattr(Typed, f"__r{name}__", lambda right, left, compute=compute: compute(left, right))


_define_operators()
