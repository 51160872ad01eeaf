"""A TilingContext, checked against the OpDef and written out for the host. `Reader` in runtime/tiling.cpp reads it."""

import json
import struct
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from attrs import evolve

from ascsim.ascendc.building.graph_types import FORMAT_NUMBERS, TYPE_NUMBERS
from ascsim.base.arith import align_up
from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.operators import attributes
from ascsim.operators.definition import Definition, Option, Parameter
from ascsim.operators.element_types import GRAPH_NAMES
from ascsim.operators.signatures import Kind, Signature, as_given
from ascsim.tiling.context import Platform, Tensor, TilingContext

_MOST_DIMS, _MOST_WORKSPACES = 25, 16
_FORMATS = {name.removeprefix("FORMAT_").upper(): name.removeprefix("FORMAT_") for name in FORMAT_NUMBERS}
_FORMATS |= {"NZ": "FRACTAL_NZ"}

Tensors = Mapping[Parameter, Sequence[Tensor]]


class Node(NamedTuple):
    """One call of an operator, as its host sees it."""

    definition: Definition
    tensors: Tensors  # of each parameter, in their order
    signature: Signature
    attrs: tuple[tuple[str, Any], ...]

    @property
    def flat_inputs(self) -> list[tuple[Parameter, Tensor]]:
        return [(parameter, each) for parameter in self.definition.inputs for each in self.tensors[parameter]]


def format_named(given: object, where: object) -> str:
    name = str(given).strip().upper().removeprefix("FORMAT_")
    if name not in _FORMATS:
        raise ScenarioError(f"{where}: there is no format {brief(given)}. {suggest(name, _FORMATS)}")
    return _FORMATS[name]


def check_count(definition: Definition, parameter: Parameter, count: int) -> None:
    if count == 0 and parameter.option == Option.REQUIRED:
        raise ScenarioError(f"{parameter}: {definition.op_type} requires it, and it is missing")
    if count > 1 and parameter.option != Option.DYNAMIC:
        raise ScenarioError(f"{parameter}: is one tensor in {definition.op_type}, and is given a list of {count}")


def node_of(definition: Definition, context: TilingContext) -> Node:
    """Optional tensors and attributes at the end may be left out."""
    definition = attributes.completed(definition, dict(context.attrs))
    outputs: Sequence[Sequence[Tensor]] = [(tensor,) for tensor in context.outputs]
    if [each.option for each in definition.outputs] == [Option.DYNAMIC]:
        outputs = [context.outputs]
    tensors = dict(_paired(definition, "inputs", context.inputs)) | dict(_paired(definition, "outputs", outputs))
    kinds = {
        parameter: [Kind(GRAPH_NAMES[each.dtype], format_named(each.format, parameter)) for each in given]
        for parameter, given in tensors.items()
    }
    return Node(
        definition, tensors, as_given(definition, kinds), attributes.in_order(definition, _named(definition, context))
    )


def _paired(
    definition: Definition, side: str, given: Sequence[Sequence[Tensor]]
) -> Iterator[tuple[Parameter, Sequence[Tensor]]]:
    declared: Sequence[Parameter] = getattr(definition, side)
    if len(given) > len(declared):
        names = ", ".join(parameter.name for parameter in declared)
        raise ScenarioError(
            f"the context has {len(given)} {side}, and {definition.op_type} has {len(declared)}: {names}"
        )
    for parameter, tensors in zip_longest(declared, given):
        check_count(definition, parameter, len(tensors or ()))
        yield parameter, tensors or ()


def _named(definition: Definition, context: TilingContext) -> dict[str, Any]:
    """The original goes by their order alone, and so does this if they have other names than the OpDef's."""
    names, given = [attribute.name for attribute in definition.attrs], dict(context.attrs)
    if len(context.attrs) > len(names) or (given.keys() <= set(names) and len(given) == len(context.attrs)):
        return given
    return {name: value for name, (_, value) in zip(names, context.attrs, strict=False)}


def chip_of(platform: Platform) -> Chip:
    """With the platform's own figures."""
    chip = platform.chip or load_chip(platform.name)
    sizes = {
        key: getattr(platform, key) or getattr(chip, key) for key in ("l0a_bytes", "l0b_bytes", "l0c_bytes", "l2_bytes")
    }
    held_back: dict[str, Any] = {"ub_bytes": platform.ub_bytes + chip.reserved_bytes}
    if platform.l1_bytes:
        held_back["l1_bytes"] = platform.l1_bytes + chip.reserved_bytes
    return evolve(chip, cube_cores=platform.cube_cores, vector_cores=platform.vector_cores, **sizes, **held_back)


def written_out(node: Node, name: str, compile_info: Any = None, workspaces: Sequence[int] = ()) -> bytes:
    """Compile info is the struct's own bytes, or else the JSON for TilingParse."""
    is_struct = isinstance(compile_info, bytes | bytearray)
    info = compile_info if isinstance(compile_info, str) else json.dumps({} if is_struct else compile_info or {})
    texts = [_counted(text.encode() + b"\0") for text in (node.definition.op_type, name, info)]
    sides = [_side(node, parameters) for parameters in (node.definition.inputs, node.definition.outputs)]
    kinds = [attribute.kind for attribute in node.definition.attrs]
    attrs = [_counted(attributes.laid_out(value, kind)) for (_, value), kind in zip(node.attrs, kinds, strict=True)]
    first_sizes = workspaces[:_MOST_WORKSPACES]
    parts = *texts, _counted(compile_info if is_struct else b""), *sides, _words(len(attrs)), *attrs
    return b"".join(parts) + _words(len(first_sizes), *first_sizes)


def _side(node: Node, parameters: Sequence[Parameter]) -> bytes:
    words = [len(parameters)]
    for parameter in parameters:
        words.append(len(node.tensors[parameter]))
        for tensor in node.tensors[parameter]:
            if max(len(tensor.shape), len(tensor.origin_shape)) > _MOST_DIMS:
                raise ScenarioError(f"{parameter}: has more than {_MOST_DIMS} dimensions")
            formats = (
                FORMAT_NUMBERS[f"FORMAT_{format_named(each, parameter)}"]
                for each in (tensor.format, tensor.origin_format)
            )
            words += TYPE_NUMBERS[GRAPH_NAMES[tensor.dtype]], *formats
            words += len(tensor.shape), *tensor.shape, len(tensor.origin_shape), *tensor.origin_shape
    return _words(*words)


def _words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}q", *numbers)


def _counted(data: bytes) -> bytes:
    room = align_up(len(data), 8)
    return _words(room // 8) + data.ljust(room, b"\0")
