"""The profiler's element-wise operators."""

from functools import partial
from math import prod

from ascsim.workloads.profiled import Reader, Skip, Tensor, Translation


def _elementwise(op: str, inputs: list[Tensor], y: Tensor) -> Translation:
    operands = inputs[:2] if op in ("add", "mul", "maximum") else inputs[:1]
    if any(prod(tensor.shape) != prod(y.shape) for tensor in operands):
        raise Skip("broadcasting is not modelled")
    if len({tensor.dtype for tensor in operands}) > 1:
        raise Skip("inputs of different types are not modelled")
    return Translation(
        "elementwise", {"op": op, "shape": list(y.shape or (1,)), "dtype": inputs[0].dtype, "out_dtype": y.dtype}
    )


OPERATORS: dict[str, Reader] = {op: partial(_elementwise, op) for op in ("add", "mul", "maximum", "cast", "gelu")}
