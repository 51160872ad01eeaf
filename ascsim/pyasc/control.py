"""Loops and conditions as pyasc compiles them. `syntax.py` makes a kernel's code call these."""

import builtins
from collections.abc import Iterable, Iterator
from typing import Any

from ascsim.base.errors import KernelError
from ascsim.pyasc.dtypes import int1, int32
from ascsim.pyasc.state import progress, warn_of_trap
from ascsim.pyasc.values import ConstExpr, PlainValue, at_run_time, number

unwrap, carried = ConstExpr.unwrap, at_run_time


class Loop(Iterable[Any]):
    """One that runs on the chip, and is not unrolled. In a `with`, it repeats the block."""


class Range(Loop):
    """C's `for (int32_t i = start; i < stop; i += step)`."""

    def __init__(self, *args: Any) -> None:
        bounds = slice(*(int(number(arg, int32)) for arg in args))
        self.start, self.stop, self.step = bounds.start or 0, bounds.stop, 1 if bounds.step is None else bounds.step

    def __iter__(self) -> Iterator[PlainValue]:
        if self.step > 0:
            return (PlainValue(index, int32) for index in range(self.start, self.stop, self.step))
        if self.start < self.stop:
            raise KernelError(f"this loop steps by {self.step} while it is below {self.stop:,}, so it never ends")
        if self.start > self.stop:
            warn_of_trap("pyasc's loops go on while the index is below the end, so this one never runs. Count upward.")
        return iter(())


def static_range(*args: int) -> Iterator[int]:
    place = progress()
    outer = place.turns
    try:
        for index in range(*args):
            place.turns = (*outer, index)
            yield index
    finally:
        place.turns = outer


def looping(function: object) -> object:
    return Range if function is builtins.range else function


def turns(context: Any) -> Iterable[Any]:
    return context if isinstance(context, Loop) else _once(context)


def _once(context: Any) -> Iterator[Any]:
    with context as entered:
        yield entered


def is_on_chip(header: object) -> bool:
    """Whether a condition or a loop is left to the chip. The compiler resolves the others."""
    return isinstance(header, PlainValue | Loop)


def check_updated(name: str, value: object) -> None:
    if type(value) in (int, float):
        warn_of_trap(
            f"'{name}' is a Python number that this loop updates. pyasc refuses that, or compiles the body once with "
            f"{name} = {value}, whereas ascsim lets it change. Start it with asc.number({value}, dtype)."
        )


def both(*operands: Any) -> Any:
    """pyasc evaluates every operand of `and` and `or`, and gives a bit."""
    return _bit(all(operands), operands)


def either(*operands: Any) -> Any:
    return _bit(any(operands), operands)


def negated(operand: Any) -> Any:
    return _bit(not operand, (operand,))


def _bit(value: bool, operands: tuple[Any, ...]) -> Any:
    return PlainValue(value, int1) if any(map(is_on_chip, operands)) else value
