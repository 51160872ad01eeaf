"""Binds a user's tensors and attributes, by name, to an operator's definition."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from ascsim.base.dtypes import DataType, as_dtype
from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.operators import attributes
from ascsim.operators.contexts import Node, check_count, format_named
from ascsim.operators.definition import Definition, Option, Parameter
from ascsim.operators.element_types import GRAPH_NAMES
from ascsim.operators.signatures import PLAIN_FORMATS, Kind, matched
from ascsim.program.access import Array
from ascsim.tiling.context import Tensor
from ascsim.workloads.contract import Placeholder

Operand = Array | Placeholder

# What images and filters were before they were blocked, with the axes in the order that PyTorch has them.
_ORIGINS = {"NC1HWC0": "NCHW", "FRACTAL_Z": "NCHW", "NDC1HWC0": "NCDHW", "FRACTAL_Z_3D": "NCDHW"}


class Given(NamedTuple):
    inputs: Mapping[str, Any]  # for each name, an Operand, a list of them, or None
    outputs: Mapping[str, Any]
    attrs: Mapping[str, Any]
    formats: Mapping[str, str]
    origin_shapes: Mapping[str, Sequence[int]]


class Bound(NamedTuple):
    node: Node
    operands: Mapping[Parameter, Sequence[Operand]]


def bind(definition: Definition, given: Given) -> Bound:
    _check_names(definition, given)
    definition = attributes.completed(definition, given.attrs)
    operands = {parameter: _operands(definition, parameter, given) for parameter in definition.parameters}
    formats = {name: format_named(format, f"the format of {name}") for name, format in given.formats.items()}
    kinds = {
        parameter: [Kind(GRAPH_NAMES[_dtype(parameter, each)], formats.get(parameter.name)) for each in own]
        for parameter, own in operands.items()
    }
    signature = matched(definition, kinds)
    tensors = {
        parameter: [
            _tensor(parameter, each, formats.get(parameter.name) or str(signature.kinds[parameter].format), given)
            for each in own
        ]
        for parameter, own in operands.items()
    }
    node = Node(definition, tensors, signature, attributes.in_order(definition, given.attrs))
    return Bound(node, _with_roles(operands, signature.column))


def _check_names(definition: Definition, given: Given) -> None:
    inputs, outputs = ([each.name for each in side] for side in (definition.inputs, definition.outputs))
    for table, known, what in (
        ("inputs", inputs, "input"),
        ("outputs", outputs, "output"),
        ("formats", inputs + outputs, "tensor"),
        ("origin_shapes", inputs + outputs, "tensor"),
    ):
        for name in getattr(given, table):
            if name not in known:
                cure = "It is on the other side." if name in inputs + outputs else suggest(name, known)
                raise ScenarioError(f"{table}.{name}: {definition.op_type} has no such {what}. {cure}")


def _operands(definition: Definition, parameter: Parameter, given: Given) -> list[Operand]:
    """An output that has an input's name is that input, and may be left out."""
    own = getattr(given, parameter.side).get(parameter.name)
    own = given.inputs.get(parameter.name) if own is None else own
    operands = [] if own is None else list(own) if isinstance(own, list | tuple) else [own]
    for operand in operands:
        if not isinstance(operand, np.ndarray | Placeholder):
            raise ScenarioError(f"{parameter}: must be an array or a Placeholder, not {brief(own)}")
    check_count(definition, parameter, len(operands))
    return operands


def _dtype(parameter: Parameter, operand: Operand) -> DataType:
    try:
        return as_dtype(operand.dtype)
    except ScenarioError as error:
        raise ScenarioError(f"{parameter}: {error}") from None


def _tensor(parameter: Parameter, operand: Operand, format: str, given: Given) -> Tensor:
    dtype, shape = _dtype(parameter, operand), tuple(operand.shape)
    values = operand.values if isinstance(operand, Placeholder) else operand
    data = None if values is None else np.asarray(values, dtype.numpy)
    origin = tuple(given.origin_shapes.get(parameter.name) or _origin_shape(parameter, shape, format))
    return Tensor(dtype, shape, origin, format, format if format in PLAIN_FORMATS else _ORIGINS.get(format, "ND"), data)


def _origin_shape(parameter: Parameter, shape: tuple[int, ...], format: str) -> tuple[int, ...]:
    """That of a matrix in fractals is taken to fill them."""
    if not format.startswith("FRACTAL_NZ"):
        return shape
    if len(shape) < 4:
        raise ScenarioError(
            f"{parameter}: is in {format}, so its shape ends in [n / C0, m / 16, 16, C0], unlike {list(shape)}"
        )
    *batch, columns, rows, height, width = shape
    return (*batch, rows * height, columns * width)


def _with_roles(operands: Mapping[Parameter, Sequence[Operand]], column: int) -> dict[Parameter, list[Operand]]:
    """Each Placeholder gets its name and role, and each output the value that the runtime would first fill it with."""
    read = {id(each) for parameter, own in operands.items() if parameter.side == "inputs" for each in own}
    written = {id(each) for parameter, own in operands.items() if parameter.side == "outputs" for each in own}
    prepared: dict[int, Operand] = {}
    for parameter, own in operands.items():
        first = next(reversed(parameter.first_values[: column + 1]), None)
        for number, operand in enumerate(own):
            name = f"{parameter.name}_{number}" if parameter.option == Option.DYNAMIC else parameter.name
            role = "input" if id(operand) not in written else "inout" if id(operand) in read else "output"
            if id(operand) not in prepared:
                prepared[id(operand)] = _prepared(operand, name, role, first)
    return {parameter: [prepared[id(each)] for each in own] for parameter, own in operands.items()}


def _prepared(operand: Operand, name: str, role: Any, first: float | None) -> Operand:
    if isinstance(operand, Placeholder):
        tensor = evolve(operand, name=operand.name or name, role=operand.role or role)
        return tensor if first is None else evolve(tensor, role="inout", values=np.broadcast_to(first, tensor.shape))
    if first is not None and operand.flags.writeable:
        operand[...] = first
    return operand
