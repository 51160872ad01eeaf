"""The keys of an element-wise problem, and the tensors that they come to."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

import numpy as np
from attrs import frozen

from ascsim.workloads.kit import DataType, Positive, ScenarioError, as_dtype

from .functions import FUNCTIONS, TO_BOOL, Function, Kind

Shape = tuple[Positive, ...]
TypeName = Literal["fp32", "fp16", "bf16", "int8", "uint8", "int32", "int64", "bool"]
# fmt: off
Op = Literal[
    "add", "sub", "mul", "div", "maximum", "minimum", "adds", "muls", "clip", "neg", "abs", "relu", "square",
    "exp", "log", "log1p", "sqrt", "rsqrt", "reciprocal", "sigmoid", "silu", "swish", "softplus", "tanh", "gelu", "sin",
    "cos", "equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "logical_and", "logical_or",
    "logical_not", "select", "cast", "fill", "range",
]
# fmt: on
_DEFAULTS = {"adds": 1.0, "muls": 2.0}


class Operand(NamedTuple):
    name: str
    shape: Shape
    dtype: DataType


@frozen
class Problem:
    op: Op
    shape: Shape
    dtype: TypeName
    out_dtype: TypeName | None = None
    y_shape: Shape | None = None
    y_dtype: TypeName | None = None
    mask_shape: Shape | None = None
    value: int | float | None = None
    step: int | float | None = None
    bounds: tuple[int | float, int | float] | None = None

    def __attrs_post_init__(self) -> None:
        for key in ("y_shape", "y_dtype", "mask_shape", "value", "step", "bounds"):
            if getattr(self, key) is not None and key not in self._own_keys():
                raise ScenarioError(f"problem.{key}: {self.op} has no use for it")
        shape = self.shape
        for key in ("y_shape", "mask_shape"):
            shape = broadcast_shape(shape, getattr(self, key) or (), key)
        self._check_types()
        self._check_numbers()

    @property
    def function(self) -> Function | None:
        """A fill and a range have none."""
        return TO_BOOL if (self.op, self.out_dtype) == ("cast", "bool") else FUNCTIONS.get(self.op)

    @property
    def inputs(self) -> list[Operand]:
        shapes = {"y": self.y_shape, "mask": self.mask_shape}
        types = {"x": self.dtype, "y": self.y_dtype or self.dtype, "mask": "bool"}
        return [
            Operand(name, self.shape if (shape := shapes.get(name)) is None else shape, as_dtype(types[name]))
            for name in (self.function.inputs if self.function else ())
        ]

    @property
    def output(self) -> Operand:
        shape = broadcast_shape(broadcast_shape(self.shape, self.y_shape or (), ""), self.mask_shape or (), "")
        compares = self.function is not None and self.function.kind is Kind.COMPARISON
        return Operand("z", shape, as_dtype(self.out_dtype or ("bool" if compares else self.dtype)))

    @property
    def numbers(self) -> tuple[float, ...]:
        """The scalars of the op, with their defaults."""
        if self.op == "clip":
            return self.bounds or (0, 1)
        value = _DEFAULTS.get(self.op, 0) if self.value is None else self.value
        if self.op == "range":
            return value, 1 if self.step is None else self.step
        return (value,) if "value" in self._own_keys() else ()

    def _own_keys(self) -> list[str | None]:
        if self.function is None:
            return ["value", "step" if self.op == "range" else None]
        return [
            self.function.numbers,
            *(f"{name}_{key}" for name in self.function.inputs for key in ("shape", "dtype")),
        ]

    def _check_types(self) -> None:
        if self.op == "cast" and self.out_dtype in (None, self.dtype):
            raise ScenarioError(f"problem.out_dtype: a cast needs a type other than its input's, {self.dtype}")
        kind = self.function and self.function.kind
        types = {"dtype": self.dtype, "y_dtype": self.y_dtype or self.dtype}
        for key, name in types.items():
            if kind is Kind.FLOAT and not as_dtype(name).is_float:
                raise ScenarioError(f"problem.{key}: {self.op} does not take that type. Cast to fp16 or fp32 first.")
            if kind is Kind.LOGIC and name != "bool":
                raise ScenarioError(f"problem.{key}: {self.op} takes only bool, not {name}")
        keeps_bools = kind is Kind.LOGIC or (self.op == "select" and set(types.values()) == {"bool"})
        if self.output.dtype.name == "bool" and not (keeps_bools or kind is Kind.COMPARISON or self.op == "fill"):
            raise ScenarioError(f"problem.{'out_dtype' if self.out_dtype else 'dtype'}: {self.op} does not give bool")

    def _check_numbers(self) -> None:
        dtype = as_dtype(self.dtype) if self.inputs else self.output.dtype
        keys = ("bounds", "bounds") if self.op == "clip" else ("value", "step")
        for key, number in zip(keys, self.numbers, strict=False):
            if not _holds(dtype, number):
                raise ScenarioError(f"problem.{key}: {dtype} cannot hold {number}")
        if self.bounds and self.bounds[0] > self.bounds[1]:
            raise ScenarioError(f"problem.bounds: the lower one comes first, and they are {list(self.bounds)}")


def limits_of(dtype: DataType) -> tuple[float, float]:
    if dtype.is_float:
        largest = {"fp16": 65504.0, "bf16": 3.38e38}.get(dtype.name, 3.4e38)
        return -largest, largest
    return (0, 1) if dtype.name == "bool" else (int(np.iinfo(dtype.numpy).min), int(np.iinfo(dtype.numpy).max))


def _holds(dtype: DataType, number: float) -> bool:
    low, high = limits_of(dtype)
    return low <= number <= high and (dtype.is_float or number == int(number))


def broadcast_shape(first: Sequence[int], second: Sequence[int], key: str) -> Shape:
    """`key` is that of the second."""
    pairs = list(zip_longest(reversed(first), reversed(second), fillvalue=1))[::-1]
    if any(1 not in pair and pair[0] != pair[1] for pair in pairs):
        raise ScenarioError(
            f"problem.{key}: {list(second)} does not broadcast with {list(first)}. "
            "Counted from the last axis, their sizes must be equal, or 1."
        )
    return tuple(map(max, pairs))
