"""The routines that only the 950 has: tests, logic and choices, and a few that are one instruction."""

from collections.abc import Callable
from functools import partial
from math import inf
from operator import and_, or_
from typing import Any

from ascsim.base.dtypes import DataType, bool_, float32, uint8
from ascsim.isa.architecture import Each
from ascsim.isa.enums import CMPMODE, RoundMode
from ascsim.isa.types import BYTES, FLOATS, LONGS, WORDS
from ascsim.library.formulas.listing import Listing, Vector, in_fp32
from ascsim.library.formulas.table import Form, formula
from ascsim.library.formulas.terms import Term, cast, chosen, compared, maximum, minimum, plus_product, sqrt

_NUMBERS = f"{BYTES} {WORDS} {LONGS}"
_INTEGERS = f"{BYTES} int16 uint16 int32 uint32 {LONGS}"


def _on_950(types: str) -> Each[str]:
    return Each("", v950=types)


def _to(targets: str, sources: str) -> str:
    return " ".join(a if a == b else f"{a}>{b}" for a in sources.split() for b in targets.split())


_TESTS = _on_950(f"{FLOATS} bf16 fp16>fp32 fp32>fp16 {_to('bool int8 uint8', f'{FLOATS} bf16')}")
_LOGIC = _on_950(_to("bool", f"bool {_NUMBERS}"))


def _numeric(vector: Vector) -> Vector:
    return vector.viewed(uint8) if vector.dtype is bool_ else vector


def _as_vector(work: Listing, operand: Any, dtype: DataType) -> Vector:
    return _numeric(operand) if isinstance(operand, Vector) else work.filled(operand, dtype)


def _put_truth(work: Listing, y: Vector, bits: Vector) -> None:
    target = _numeric(y)
    target[:] = chosen(bits, work.filled(1, target.dtype), work.filled(0, target.dtype))


def _test(mode: CMPMODE, work: Listing, y: Vector, x: Vector) -> None:
    size, bits = work.slice(), work.bits()
    size[:] = abs(x if x.dtype is float32 else cast(x))
    bits[:] = compared(size, mode, size if mode == CMPMODE.NE else inf)
    _put_truth(work, y, bits)


formula("IsFinite", Form.OWN, _TESTS)(partial(_test, CMPMODE.LT))
formula("IsInf", Form.TEST, _TESTS)(partial(_test, CMPMODE.EQ))
formula("IsNan", Form.TEST, _TESTS)(partial(_test, CMPMODE.NE))


def _exclusive(work: Listing, a: Vector, b: Vector) -> Term:
    either = work.bits() if a.is_bits else work.slice(a.dtype)
    either[:] = a | b
    return either & ~(a & b)


def _logical(combine: Callable[[Listing, Vector, Vector], Term], work: Listing, y: Vector, *sources: Vector) -> None:
    a, b, result = work.bits(), work.bits(), work.bits()
    for bits, source in zip((a, b), sources, strict=True):
        bits[:] = compared(_numeric(source), CMPMODE.NE, 0)
    result[:] = combine(work, a, b)
    _put_truth(work, y, result)


def _bitwise(
    combine: Callable[[Listing, Vector, Vector], Term], work: Listing, y: Vector, a: Vector, b: Vector
) -> None:
    y[:] = combine(work, a, b)


for _name, _combine in {"And": lambda _, a, b: and_(a, b), "Or": lambda _, a, b: or_(a, b), "Xor": _exclusive}.items():
    formula(f"Logical{_name}", Form.OF_TWO, _LOGIC)(partial(_logical, _combine))
    formula(f"Bitwise{_name}", Form.OF_TWO, _on_950(_INTEGERS))(partial(_bitwise, _combine))


@formula("LogicalNot", Form.TEST, _LOGIC)
def logical_not(work: Listing, y: Vector, x: Vector) -> None:
    bits = work.bits()
    bits[:] = compared(_numeric(x), CMPMODE.EQ, 0)
    _put_truth(work, y, bits)


@formula("BitwiseNot", Form.TEST, _on_950(_INTEGERS))
def bitwise_not(work: Listing, y: Vector, x: Vector) -> None:
    y[:] = ~x


@formula("Where", Form.OWN, _on_950(" ".join(f"bool>{a} {a}+bool>{a}" for a in _NUMBERS.split()) + " bool"))
def where(work: Listing, y: Vector, if_true: Any, otherwise: Any, condition: Vector) -> None:
    bits, target = work.bits(), _numeric(y)
    bits[:] = compared(_numeric(condition), CMPMODE.NE, 0)
    target[:] = chosen(bits, _as_vector(work, if_true, target.dtype), _as_vector(work, otherwise, target.dtype))


@formula("Clamp", Form.OWN, _on_950(_NUMBERS))
def clamp(work: Listing, y: Vector, x: Vector, low: Any, high: Any) -> None:
    y[:] = minimum(maximum(x, low), high)


@formula("Rint", Form.TEST, _on_950(FLOATS))
@in_fp32()
def rint(work: Listing, y: Vector, x: Vector) -> None:
    y[:] = cast(x, RoundMode.CAST_RINT)


@formula("Fma", Form.OWN, _on_950(FLOATS))
def fma(work: Listing, y: Vector, a: Vector, b: Vector, addend: Vector) -> None:
    total = work.slice(y.dtype)
    total[:] = plus_product(addend * 1, a, b)
    y[:] = total * 1


@formula("Hypot", Form.OWN, _on_950(f"{FLOATS} bf16"))
@in_fp32()
def hypot(work: Listing, y: Vector, a: Vector, b: Vector) -> None:
    """From the ratio of the two, so that no square overflows."""
    (first, second, most, ratio), bits = work.slices(4), work.bits()
    first[:] = abs(a)
    second[:] = abs(b)
    most[:] = maximum(first, second)
    ratio[:] = minimum(first, second) / most
    ratio[:] = sqrt(ratio * ratio + 1) * most
    bits[:] = compared(most, CMPMODE.EQ, 0)
    ratio[:] = chosen(bits, most, ratio)
    for size, target in ((first, ratio), (second, y)):
        bits[:] = compared(size, CMPMODE.EQ, inf)
        target[:] = chosen(bits, size, ratio)
