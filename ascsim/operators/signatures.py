"""Matches the types and formats of a call's tensors with one column of those that the OpDef lists."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ascsim.base.errors import ScenarioError
from ascsim.operators.definition import Choices, Definition, Parameter
from ascsim.operators.element_types import own_name

# They all lie in memory as their shape says, so the runtime takes one for another.
PLAIN_FORMATS = {"ND", "NCHW", "NHWC", "NCL", "NCDHW", "NDHWC", "HWCN", "DHWCN", "NC", "CN", "CHWN", "DHWNC"}


class Kind(NamedTuple):
    type: str  # such as DT_FLOAT
    format: str | None  # None if the user leaves it to the OpDef


class Signature(NamedTuple):
    column: int
    kinds: Mapping[Parameter, Kind]  # of the absent ones too, since a kernel may use their macros


def matched(definition: Definition, given: Mapping[Parameter, Sequence[Kind]]) -> Signature:
    """Of the columns that fit, it is the first with the most formats just as they were given, or else ND."""
    for parameter, kinds in given.items():
        _check_listed(definition, parameter, kinds)
    first = {parameter: kinds[0] for parameter, kinds in given.items() if kinds}
    columns = signatures(definition, first)
    found = [each for each in columns if len(each.kinds) == len(definition.parameters)]
    if not found:
        raise ScenarioError(_mismatch(definition, first, max((each.kinds for each in columns), key=len)))
    return max(found, key=lambda each: sum(each.kinds[p].format == (kind.format or "ND") for p, kind in first.items()))


def as_given(definition: Definition, given: Mapping[Parameter, Sequence[Kind]]) -> Signature:
    """For a tiling alone, which the vendor's tests also run on types that the OpDef does not list."""
    try:
        return matched(definition, given)
    except ScenarioError:
        first = {parameter: kinds[0] for parameter, kinds in given.items() if kinds}
        return Signature(0, dict(_fitted(definition, {}, 0)) | first)


def signatures(definition: Definition, given: Mapping[Parameter, Kind]) -> list[Signature]:
    """One for each column. It ends before the first parameter that does not fit."""
    lists = [each for p in definition.parameters for each in (p.types, p.formats) if not each.are_free]
    columns = max([1, *(len(each.names) for each in lists)])
    return [Signature(column, dict(_fitted(definition, given, column))) for column in range(columns)]


def _check_listed(definition: Definition, parameter: Parameter, kinds: Sequence[Kind]) -> None:
    types, formats = parameter.types.names, parameter.formats.names
    for kind in kinds:
        if types and kind.type not in types:
            known = ", ".join(dict.fromkeys(map(own_name, types)))
            raise ScenarioError(f"{parameter}: is {own_name(kind.type)}, and {definition.op_type} takes only {known}")
        if formats and not _format_among(kind.format, formats):
            known = ", ".join(dict.fromkeys(formats))
            raise ScenarioError(f"{parameter}: is in format {kind.format}, and {definition.op_type} takes only {known}")
        if kind != kinds[0]:
            raise ScenarioError(f"{parameter}: the tensors of a list must all have one type and format")


def _format_among(wanted: str | None, formats: Sequence[str]) -> str | None:
    if (wanted or "ND") in formats:
        return wanted or "ND"
    return next((each for each in formats if wanted is None or {wanted, each} <= PLAIN_FORMATS), None)


def _fitted(definition: Definition, given: Mapping[Parameter, Kind], column: int) -> Iterator[tuple[Parameter, Kind]]:
    inputs: dict[str, Kind] = {}

    def allowed(choices: Choices, part: int) -> tuple[str, ...]:
        return (str(inputs[choices.follows][part]),) if choices.follows in inputs else choices.in_column(column)

    for parameter in definition.parameters:
        types, formats = allowed(parameter.types, 0), allowed(parameter.formats, 1)
        own = given.get(parameter) or Kind(types[0] if types else "DT_FLOAT", None)
        format = _format_among(own.format, formats) if formats else own.format or "ND"
        if format is None or (types and own.type not in types):
            return
        inputs.setdefault(parameter.name, Kind(own.type, format))
        yield parameter, Kind(own.type, format)


def _mismatch(definition: Definition, given: Mapping[Parameter, Kind], best: Mapping[Parameter, Kind]) -> str:
    """Each type is listed, but not with the others. It names the one that the nearest column has otherwise."""
    culprit = definition.parameters[len(best)]
    before = ", ".join(f"{p.name} is {own_name(kind.type)}" for p, kind in best.items() if p in given)
    own = " in ".join(filter(None, (own_name(given[culprit].type), given[culprit].format)))
    return f"{culprit}: is {own}, which {definition.op_type} does not list where {before}"
