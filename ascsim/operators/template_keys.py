"""Tiling keys that hold a kernel's template arguments, as ASCENDC_TPL_ARGS_DECL lays them out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascsim.ascendc.building.graph_types import TYPE_NAMES
from ascsim.ascendc.building.text import Text
from ascsim.base.errors import BuildError, ScenarioError
from ascsim.operators.element_types import cpp_name
from ascsim.operators.expressions import Call, calls_in, evaluated
from ascsim.recorder.request import KernelType

_LIST, _OF_A_TENSOR = 1, 100_000_000  # from the second up, a type is that of an input or output
_KERNEL_TYPES = {0: "AIV_ONLY", 1: "AIC_ONLY", 4: "MIX_AIV_1_0", 5: "MIX_AIC_1_0", 6: "MIX_AIC_1_1", 7: "MIX_AIC_1_2"}


class Instance(NamedTuple):
    arguments: tuple[str, ...]
    kernel_type: KernelType | None
    record: str | None  # the struct that GET_TILING_DATA reads


class _Argument(NamedTuple):
    kind: str
    value: int

    @property
    def spelt(self) -> str:
        return cpp_name(TYPE_NAMES[self.value]) if self.kind == "DATATYPE" else str(self.value)


def instance_for(text: Text, key: int, op_type: str) -> Instance | None:
    """None if the kernel declares no template arguments. The declarations, which are not C++, go from the text."""
    declarations = list(calls_in(text, "ASCENDC_TPL_ARGS_DECL"))
    for each in (*declarations, *calls_in(text, "ASCENDC_TPL_SEL")):
        text.replace(each.start, each.end, "")
    if not declarations:
        return None
    own = next((each for each in declarations if each.arguments[0] == op_type), declarations[-1])
    arguments = dict(_unpacked(text, own, key))
    if (group := _group_for(text, arguments)) is None:
        meaning = ", ".join(f"{name} = {each.value}" for name, each in arguments.items())
        raise ScenarioError(f"{_no_kernel(text, own, key)}: it means {meaning}, which no ASCENDC_TPL_ARGS_SEL lists")
    selected = {_kind(each): each.arguments[0] for each in group}
    spelt = tuple(each.spelt for each in arguments.values())
    return Instance(spelt, _kernel_type(selected, arguments), selected.get("TILING_STRUCT"))


def _group_for(text: Text, arguments: dict[str, _Argument]) -> list[Call] | None:
    """The selections of the first ASCENDC_TPL_ARGS_SEL that allows them. With none at all, any are allowed."""
    listed = calls_in(text, "ASCENDC_TPL_ARGS_SEL")
    groups = [list(calls_in(text, r"ASCENDC_TPL_\w+_SEL", each.inside)) for each in listed]
    return next((group for group in groups or [[]] if all(_allows(text, each, arguments) for each in group)), None)


def _kernel_type(selected: dict[str, str], arguments: dict[str, _Argument]) -> KernelType | None:
    numbers = [evaluated(selected["KERNEL_TYPE"])] if "KERNEL_TYPE" in selected else []
    numbers += [each.value for each in arguments.values() if each.kind == "KERNEL_TYPE"]
    return next((KernelType[_KERNEL_TYPES[number]] for number in numbers if number in _KERNEL_TYPES), None)


def _kind(call: Call) -> str:
    return call.name.removeprefix("ASCENDC_TPL_").rpartition("_")[0]


def _no_kernel(text: Text, declaration: Call, key: int) -> str:
    return f"{text.place_of(declaration.start)}: there is no kernel for tiling key {key}"


def _numbers(text: Text, call: Call) -> list[int]:
    """All its arguments but the first, which is a name. The vendor's build passes over a stray word in a selection."""
    numbers = []
    for argument in call.arguments[1:]:
        if (number := evaluated(argument)) is not None:
            numbers.append(number)
        elif not (call.name.endswith("_SEL") and numbers and argument.isidentifier()):
            raise BuildError(f"{text.place_of(call.start)}: {call.name} takes numbers and macros, not {argument}")
    return numbers


def _expanded(listed: Sequence[int]) -> list[int]:
    """A list of numbers, or a count of ranges, their ends, and then more numbers."""
    if listed[0] == _LIST:
        return list(listed[1:])
    ends, more = listed[2 : 2 + 2 * listed[1]], listed[2 + 2 * listed[1] :]
    return [
        *(value for first, last in zip(ends[::2], ends[1::2], strict=False) for value in range(first, last + 1)),
        *more,
    ]


def _unpacked(text: Text, declaration: Call, key: int) -> Iterator[tuple[str, _Argument]]:
    """The first lies in the lowest bits."""
    rest = key
    for part in calls_in(text, r"ASCENDC_TPL_\w+_DECL", declaration.inside):
        kind, numbers = _kind(part), _numbers(text, part)
        rest, code = divmod(rest, 1 << (numbers[0] if kind == "UINT" else 1 if kind == "BOOL" else 8))
        values = dict(enumerate(_expanded(numbers[1:]))) if kind == "UINT" else {code: code}
        if code not in values or (kind == "DATATYPE" and code not in TYPE_NAMES):
            raise ScenarioError(f"{_no_kernel(text, declaration, key)}: it gives {part.arguments[0]} no declared value")
        yield part.arguments[0], _Argument(kind, values[code])
    if rest:
        raise ScenarioError(f"{_no_kernel(text, declaration, key)}: it has more bits than the template's arguments")


def _allows(text: Text, selection: Call, arguments: dict[str, _Argument]) -> bool:
    if (argument := arguments.get(selection.arguments[0])) is None:
        return True
    numbers = _numbers(text, selection)
    if argument.kind == "UINT":
        return argument.value in _expanded(numbers)
    return any(number == argument.value or number >= _OF_A_TENSOR for number in numbers)
