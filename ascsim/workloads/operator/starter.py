"""A first scenario for an operator, from its OpDef."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ascsim.ascendc.building.project import Project
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.operators.attributes import blank
from ascsim.operators.definition import Attribute, Definition, Option, Parameter
from ascsim.operators.element_types import OWN_TYPES, own_name
from ascsim.operators.folders import find_operator
from ascsim.operators.operator import OperatorSources
from ascsim.operators.signatures import Kind, Signature, signatures

_CHIPS = "Ascend910B3", "Ascend310P3", "Ascend950PR"
_HEAD = """\
# The OpDef has no shapes, so these are guesses. Put them right, and then: ascsim run {file}
workload = "operator"
chip = {chip}

[problem]
path = {path}
name = {name}
{include}sizes = {{ rows = 64, cols = 1024 }}  # for --set and --vary, as problem.sizes.rows
# reference = "module:function"  # for --verify
"""
_TAIL = """
[mapping]
# cores = 8
# tiling = { field = 1 }  # `ascsim plan` lists the fields"""


def starter(folder: str, name: str | None, include: tuple[str, ...], target: Path | None) -> tuple[Path, str]:
    """Where the scenario is to go, and its text."""
    sources = OperatorSources(find_operator(folder, name), Project.of_options(include, None, None))
    chip = _first_chip(sources)
    definition = sources.definition(chip)
    target = target or Path(f"{definition.snake_name}.toml")

    def from_target(path: str | Path) -> str:
        return Path(os.path.relpath(Path(path).resolve(), target.resolve().parent)).as_posix()

    head = _HEAD.format(
        file=target.name,
        chip=_toml(chip.name),
        path=_toml(from_target(sources.folder.path)),
        name=_toml(definition.op_type),
        include=f"include = {_toml([from_target(each) for each in include])}\n" * bool(include),
    )
    return target, "\n".join([head.rstrip(), *_tables(definition), _TAIL, ""])


def _first_chip(sources: OperatorSources) -> Chip:
    """That the OpDef is configured for."""
    chips = [load_chip(name) for name in _CHIPS]
    return next((chip for chip in chips if sources.definition(chips[0]).is_for(chip)), chips[0])


def _tables(definition: Definition) -> Iterator[str]:
    signature = max(signatures(definition, {}), key=_usualness)
    inputs = {parameter.name for parameter in definition.inputs}
    yield "\n[problem.inputs]"
    yield from (_tensor_line(each, signature.kinds[each]) for each in definition.inputs)
    yield "\n[problem.outputs]"
    for each in definition.outputs:
        in_place = f"# {each.name} is the input of that name, changed in place"
        yield in_place if each.name in inputs else _tensor_line(each, signature.kinds[each])
    if definition.attrs:
        yield "\n[problem.attrs]"
        yield from map(_attribute_line, definition.attrs)


def _usualness(signature: Signature) -> tuple[bool, bool]:
    kinds = signature.kinds.values()
    return all(kind.type in OWN_TYPES for kind in kinds), all(kind.format == "ND" for kind in kinds)


def _tensor_line(parameter: Parameter, kind: Kind) -> str:
    is_small = parameter.is_scalar or parameter.gives_values
    keys: dict[str, Any] = {"shape": [1] if is_small else ["$rows", "$cols"], "dtype": own_name(kind.type)}
    keys |= {} if kind.format == "ND" else {"format": kind.format}
    keys |= {"values": 1} if parameter.gives_values else {}
    table = f"{{ {', '.join(f'{key} = {_toml(value)}' for key, value in keys.items())} }}"
    others = [each for each in dict.fromkeys(map(own_name, parameter.types.names)) if each != keys["dtype"]]
    notes = [
        *["optional"] * (parameter.option == Option.OPTIONAL),
        *["the tiling reads its values"] * parameter.gives_values,
        *[f"or {', '.join(others)}"] * bool(others),
    ]
    line = f"{_key(parameter.name)} = {f'[{table}]' if parameter.option == Option.DYNAMIC else table}"
    return "# " * (parameter.option == Option.OPTIONAL) + line + f"  # {'; '.join(notes)}" * bool(notes)


def _attribute_line(attribute: Attribute) -> str:
    value = blank(attribute.kind) if attribute.default is None else attribute.default
    return f"{_key(attribute.name)} = {_toml(value)}" + "  # required, and has no default" * attribute.is_required


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else _toml(name)


def _toml(value: Any) -> str:
    """On one line, which tomli-w does not do for lists."""
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return repr(float(f"{value:.7g}")) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
