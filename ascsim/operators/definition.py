"""An operator's OpDef, as it stands for one chip."""

import re
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from ascsim.ascendc.building.graph_types import FORMAT_NUMBERS, TYPE_NAMES
from ascsim.hardware.chip import Chip, family_of

_FORMAT_NAMES = {number: name.removeprefix("FORMAT_") for name, number in FORMAT_NUMBERS.items()}
_CHIP_NAMES = {"A2": ("ascend910b", "ascend910_93"), "950": ("ascend950", "ascend910_95"), "310P": ("ascend310p",)}

Table = Mapping[str, Any]


class Option(IntEnum):
    IGNORE = 0
    OPTIONAL = 1
    REQUIRED = 2
    DYNAMIC = 3
    VIRTUAL = 4


class Choices(NamedTuple):
    """The types or the formats of a parameter. The nth of each parameter go together, unless `are_free`."""

    names: tuple[str, ...]
    are_free: bool
    follows: str | None  # the input whose own it has

    def in_column(self, column: int) -> tuple[str, ...]:
        return self.names if self.are_free or len(self.names) == 1 else self.names[column : column + 1]


class Parameter(NamedTuple):
    """An input or an output."""

    name: str
    side: str  # "inputs" or "outputs"
    option: Option
    types: Choices
    formats: Choices
    gives_values: bool  # to the tiling
    is_scalar: bool
    has_computed_shape: bool
    first_values: tuple[float, ...]  # that the runtime fills an output with: one, or one for each column

    def __str__(self) -> str:
        return f"{self.side}.{self.name}"


class Attribute(NamedTuple):
    name: str
    kind: str  # as the OpDef's setter is called: Int, ListFloat...
    default: Any
    is_required: bool


class Definition(NamedTuple):
    op_type: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attrs: tuple[Attribute, ...]
    chips: tuple[str, ...]  # all that it is configured for
    settings: Mapping[str, str]  # from ExtendCfgInfo
    leaves_attrs_open: bool = False  # as if it has tensors only in its configs: the rest is then in CANN's prototype

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.inputs + self.outputs

    @property
    def snake_name(self) -> str:
        return re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", self.op_type).lower()

    def is_for(self, chip: Chip) -> bool:
        return not self.chips or any(name in self.chips for name in chip_names(chip))


def chip_names(chip: Chip) -> tuple[str, ...]:
    """What an OpDef may call it, best first. A2 and A3 run each other's kernels."""
    names = _CHIP_NAMES[family_of(chip)]
    return names[::-1] if chip.name.startswith("Ascend910_93") else names


def definition_for(op_type: str, described: Table, chip: Chip) -> Definition:
    configs = {name.lower(): config for name, config in described["chips"].items()}
    config: Table = next((configs[name] for name in chip_names(chip) if name in configs), {})
    inputs, outputs = (
        tuple(
            _parameter(name, side, described[side].get(name, {}) | config.get(side, {}).get(name, {}), place in marked)
            for place, name in enumerate(described[side] or config.get(side, {}))
        )
        for side, marked in (("inputs", described["value_inputs"]), ("outputs", ()))
    )
    attrs = tuple(_attribute(name, settings) for name, settings in described["attrs"].items())
    is_open = not any(described[part] for part in ("inputs", "outputs", "attrs"))
    return Definition(op_type, inputs, outputs, attrs, tuple(configs), config.get("settings", {}), is_open)


def _parameter(name: str, side: str, settings: Table, gives_values: bool) -> Parameter:
    def choices(what: str, names: Mapping[int, str]) -> Choices:
        listed = tuple(names.get(number, str(number)) for number in settings.get(f"{what}s", ()))
        return Choices(listed, settings.get(f"any_{what}", False), settings.get(f"{what}_of"))

    return Parameter(
        name=name,
        side=side,
        option=Option(settings.get("option", Option.REQUIRED)),
        types=choices("type", TYPE_NAMES),
        formats=choices("format", _FORMAT_NAMES),
        gives_values=gives_values or settings.get("gives_values", False),
        is_scalar=settings.get("is_scalar", False),
        has_computed_shape=settings.get("has_computed_shape", False),
        first_values=tuple(settings.get("first_values", ())),
    )


def _attribute(name: str, settings: Table) -> Attribute:
    """One with a default may be left out, even if it is called required."""
    is_required = settings.get("option", Option.REQUIRED) == Option.REQUIRED and "default" not in settings
    return Attribute(name, settings.get("kind", "Int"), settings.get("default"), is_required)
