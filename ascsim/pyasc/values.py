"""The numbers that exist only on the chip. pyasc's compiler folds all others, with Python's arithmetic."""

import operator
from collections.abc import Callable, Sequence
from functools import cache, partialmethod
from typing import Any, Generic, TypeVar

import numpy as np

from ascsim.base.errors import KernelError, brief
from ascsim.lang.unknown import Unknown
from ascsim.pyasc.dtypes import DataType, float32, int1, int32

T = TypeVar("T")


class ConstExpr(Generic[T]):
    """An annotation for a compile-time argument, or a wrapper that a kernel sees through."""

    def __init__(self, value: T) -> None:
        self.value = self.unwrap(value)

    @staticmethod
    def unwrap(value: Any) -> Any:
        return value.value if type(value) is ConstExpr else value

    def __str__(self) -> str:
        return str(self.value)


class PlainValue:
    """It wraps round and divides as in C. An operation has the type of its first operand that is not a constant."""

    __slots__ = ("dtype", "value")
    __array_ufunc__ = None  # so that NumPy scalars defer to us

    def __init__(self, value: Any, dtype: DataType) -> None:
        self.value: Any = value if type(value) is Unknown else _converter(dtype.name)(value)
        self.dtype = dtype

    def cast(self, dtype: DataType) -> "PlainValue":
        return PlainValue(self.value, dtype)

    def _apply(self, function: Callable[[Any, Any], Any], dtype: DataType | None, is_second: bool, other: Any) -> Any:
        if not isinstance(other, _NUMBERS):
            return NotImplemented
        mine, theirs = self.value, number(other, self.dtype).value
        if type(mine) is Unknown or type(theirs) is Unknown:
            return PlainValue(mine + theirs, dtype or self.dtype)
        return PlainValue(function(theirs, mine) if is_second else function(mine, theirs), dtype or self.dtype)

    def ceildiv(self, other: Any) -> Any:
        return self._apply(lambda left, right: _divide(left + right - 1, right), None, False, other)

    def logical_and(self, other: Any) -> Any:
        return self.cast(int1)._apply(operator.and_, None, False, other)

    def logical_or(self, other: Any) -> Any:
        return self.cast(int1)._apply(operator.or_, None, False, other)

    def __neg__(self) -> "PlainValue":
        return PlainValue(-self.value, self.dtype)

    def __pos__(self) -> "PlainValue":
        return self

    def __bool__(self) -> bool:
        return bool(self.value)

    def __index__(self) -> int:
        return operator.index(self.value + 0)

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)

    def __repr__(self) -> str:
        return repr(self.value)


_NUMBERS = (PlainValue, int, float, ConstExpr, np.generic, Unknown)


@cache
def _converter(name: str) -> Callable[[Any], Any]:
    dtype = DataType(name)
    if dtype == int1 or name == "bool":
        return bool
    if dtype.is_float():
        return np.errstate(over="ignore")(lambda value: float(dtype.in_lang.numpy.type(value)))
    size = 1 << dtype.in_lang.bits
    lowest = -size // 2 if dtype.is_signed() else 0
    return lambda value: (int(value) - lowest) % size + lowest if abs(value) < np.inf else 0


def _divide(left: Any, right: Any) -> Any:
    if isinstance(left, float):
        with np.errstate(all="ignore"):
            return np.float64(left) / right
    if not right:
        raise KernelError(f"the kernel divides {left:,} by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, float):
        raise KernelError("pyasc has % only for whole numbers")
    return left - _divide(left, right) * right


def _shift(function: Callable[[int, int], int]) -> Callable[[int, int], int]:
    def shift(value: int, places: int) -> int:
        if not 0 <= places < 64:
            raise KernelError(f"the kernel shifts by {places:,} places, which C++ leaves undefined")
        return function(value, places)

    return shift


def _define_operators() -> None:
    functions = {name: getattr(operator, f"__{name}__") for name in ("add", "sub", "mul", "and", "or", "xor")}
    functions |= {"truediv": _divide, "floordiv": _divide, "mod": _remainder}
    functions |= {"lshift": _shift(operator.lshift), "rshift": _shift(operator.rshift)}
    for name, function in functions.items():
        setattr(PlainValue, f"__{name}__", partialmethod(PlainValue._apply, function, None, False))
        setattr(PlainValue, f"__r{name}__", partialmethod(PlainValue._apply, function, None, True))
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        setattr(PlainValue, f"__{name}__", partialmethod(PlainValue._apply, getattr(operator, name), int1, False))


_define_operators()


def number(value: Any, dtype: DataType) -> PlainValue:
    if type(value) is PlainValue:
        return value if value.dtype is dtype else value.cast(dtype)
    if not isinstance(value, _NUMBERS):
        raise KernelError(f"a number of type {dtype} is needed here, not {brief(value)}")
    return PlainValue(ConstExpr.unwrap(value), dtype)


def at_run_time(value: Any) -> Any:
    """What a constant becomes when it is passed, returned or chosen on the chip. Anything else stays as it is."""
    if isinstance(value := ConstExpr.unwrap(value), np.generic):
        return PlainValue(value.item(), DataType(value.dtype.name))
    dtype = _TYPES_OF_CONSTANTS.get(type(value))
    return value if dtype is None else PlainValue(value, dtype)


_TYPES_OF_CONSTANTS: dict[type, DataType] = {bool: int1, int: int32, float: float32, Unknown: int32}


class Array:
    """On the scalar unit's stack."""

    def __init__(self, dtype: DataType, length_or_values: int | Sequence[Any], fill_value: Any = None) -> None:
        values = [fill_value] * length_or_values if isinstance(length_or_values, int) else length_or_values
        self.dtype, self.elements = dtype, [None if value is None else number(value, dtype) for value in values]

    def __len__(self) -> int:
        return len(self.elements)

    def _place(self, index: Any) -> int:
        if not 0 <= (place := operator.index(index)) < len(self):
            raise KernelError(f"the index {place:,} is outside an array of {len(self):,}")
        return place

    def __getitem__(self, index: Any) -> PlainValue:
        if (element := self.elements[self._place(index)]) is None:
            raise KernelError(f"element {index} of this array is read before it is written")
        return element

    def __setitem__(self, index: Any, value: Any) -> None:
        self.elements[self._place(index)] = number(value, self.dtype)
