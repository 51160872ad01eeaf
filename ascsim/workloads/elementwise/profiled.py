"""The profiler's element-wise operators. Some captures leave scalar inputs out, so a missing one is a scalar."""

from functools import partial
from math import prod
from typing import Any

import numpy as np

from ascsim.workloads.profiled import Reader, Skip, Tensor, Translation

from .functions import FUNCTIONS


def _operand(inputs: list[Tensor], place: int, like: Tensor) -> Tensor:
    given = inputs[place] if place < len(inputs) else like._replace(shape=())
    return given if given.shape or given.type_name not in ("", "UNDEFINED") else like._replace(shape=())


def _problem(op: str, operands: dict[str, Tensor], z: Tensor) -> dict[str, Any]:
    shapes = {name: z.shape if prod(each.shape) == prod(z.shape) else each.shape for name, each in operands.items()}
    if np.broadcast_shapes(*shapes.values()) != z.shape:
        raise ValueError
    x, y = operands["x"], operands.get("y", operands["x"])
    problem = {"op": op, "shape": list(shapes["x"]), "dtype": x.dtype, "out_dtype": z.dtype}
    problem |= {f"{name}_shape": list(shape) for name, shape in shapes.items() if shape != shapes["x"]}
    return problem | ({"y_dtype": y.dtype} if y.dtype != x.dtype else {})


def _lanewise(op: str, assumes: str, inputs: list[Tensor], z: Tensor) -> Translation:
    operands = {name: _operand(inputs, place, inputs[0]) for place, name in enumerate(FUNCTIONS[op].inputs)}
    return Translation("elementwise", _problem(op, operands, z), assumes)


def _clip(inputs: list[Tensor], z: Tensor) -> Translation:
    if any(prod(bound.shape) > 1 for bound in inputs[1:]):
        raise Skip("bounds that are tensors are not modelled")
    return _lanewise("clip", "", inputs, z)


def _select(inputs: list[Tensor], z: Tensor) -> Translation:
    operands = {"x": _operand(inputs, 1, z), "y": _operand(inputs, 2, z), "mask": inputs[0]}
    return Translation("elementwise", _problem("select", operands, z))


def _masked_fill(inputs: list[Tensor], z: Tensor) -> Translation:
    x, mask = inputs[:2]
    return _select([mask, x], z)


def _generated(op: str, inputs: list[Tensor], z: Tensor) -> Translation:
    return Translation("elementwise", {"op": op, "shape": list(z.shape), "dtype": z.dtype})


_OTHER_NAMES = {"realdiv": "div", "inv": "reciprocal", "biasadd": "add"}
OPERATORS: dict[str, Reader] = {
    **{op.replace("_", ""): partial(_lanewise, op, "") for op in FUNCTIONS if op != "clip"},
    **{name: partial(_lanewise, op, "") for name, op in _OTHER_NAMES.items()},
    "pows": partial(_lanewise, "square", "the exponent is not recorded, and is taken to be 2"),
    "fastgelu": partial(_lanewise, "silu", "it runs as SiLU, which differs from it by a factor"),
    "clipbyvalue": _clip,
    "select": _select,
    "maskedfill": _masked_fill,
    **dict.fromkeys(["fill", "filld", "fills", "zeroslike", "oneslike", "memset"], partial(_generated, "fill")),
    **dict.fromkeys(["range", "ranged"], partial(_generated, "range")),
}
