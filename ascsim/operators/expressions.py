"""Calls and constant expressions in preprocessed C++."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ascsim.ascendc.building.graph_types import NUMBERS
from ascsim.ascendc.building.text import Text, split_at_commas

_NAMES = {"true": 1, "false": 0} | {f"C_{name}": number for name, number in NUMBERS.items()}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.floordiv,
    ast.Mod: operator.mod, ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_, ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.USub: operator.neg, ast.Invert: operator.not_,
    ast.And: all, ast.Or: any,
}  # fmt: skip
_AS_PYTHON = [
    (r"\b(0[xX][\da-fA-F]+|\d+)[uUlL]+\b", r"\1"),
    (r"\b0+(?=\d)", "0o"),
    (r"static_cast\s*<\s*u?int\d+_t\s*>|\(\s*u?int\d+_t\s*\)", ""),
    (r"!(?!=)", "~"),
    (r"&&", " and "),
    (r"\|\|", " or "),
    (r"\s+", " "),
]


class Call(NamedTuple):
    name: str
    start: int
    end: int
    inside: tuple[int, int]  # where its arguments lie
    arguments: list[str]


def calls_in(text: Text, pattern: str, within: tuple[int, int] | None = None) -> Iterator[Call]:
    for found in re.compile(rf"\b({pattern})\s*\(").finditer(text.code, *(within or (0, len(text.code)))):
        close = text.closing(found.end() - 1)
        arguments = [each.strip() for each in split_at_commas(text.code[found.end() : close]) if each.strip()]
        yield Call(found[1], found.start(), close + 1, (found.end(), close), arguments)


def evaluated(expression: str, names: Mapping[str, int] = _NAMES) -> int | None:
    """None unless it is made of whole numbers alone."""
    for pattern, replacement in _AS_PYTHON:
        expression = re.sub(pattern, replacement, expression)
    try:
        return int(_value(ast.parse(expression.strip(), mode="eval").body, names))
    except (SyntaxError, KeyError, ValueError, ArithmeticError):
        return None


def _value(node: ast.expr, names: Mapping[str, int]) -> Any:
    match node:
        case ast.Constant(int(number)):
            return number
        case ast.Name(name):
            return names[name]
        case ast.UnaryOp(op, operand):
            return _OPERATORS[type(op)](_value(operand, names))
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return _OPERATORS[type(op)](_value(left, names), _value(right, names))
        case ast.BoolOp(op, operands):
            return _OPERATORS[type(op)]([_value(each, names) for each in operands])
    raise ValueError(node)
