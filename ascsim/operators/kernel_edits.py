"""What the vendor's build adds to an operator's kernel, or passes over, as edits of the preprocessed text."""

import re
from collections.abc import Iterable

from ascsim.ascendc.building import dialect
from ascsim.ascendc.building.text import Text
from ascsim.base.errors import BuildError
from ascsim.operators.expressions import calls_in, evaluated
from ascsim.operators.folders import plain
from ascsim.operators.layouts import Layout, declaration, with_nested

_HOSTS_RECORDS = 'static_assert(true, "the host\'s records");'  # in ascsim/operator.h


def declare_records(text: Text, records: Iterable[Layout]) -> dict[str, Layout]:
    """Those of the host's that the kernel has no struct of its own for. Returns them by name."""
    own = set(re.findall(r"\b(?:struct|class|using)\s+(?:\w+\s*\(+[^{};]*\)\s*)?(\w+)\s*[{:=]", text.code))
    own |= set(re.findall(r"\}\s*(\w+)\s*;", text.code))  # by a typedef
    lacking = {each.name: each for each in with_nested(records) if not each.is_of_library and each.name not in own}
    text.insert(text.text.index(_HOSTS_RECORDS), " ".join(map(declaration, lacking.values())))
    return lacking


def registered_records(text: Text, key: int) -> list[str]:
    """The structs that the kernel registers for this key, and then by default. Those macros go from the text."""
    keyed, default = list[str](), list[str]()
    for call in calls_in(text, "REGISTER_TILING_DEFAULT|REGISTER_TILING_FOR_TILINGKEY"):
        text.replace(call.start, call.end, "")
        if call.name == "REGISTER_TILING_DEFAULT":
            default.append(call.arguments[0])
            continue
        condition = text.text[slice(*call.inside)].partition('"')[2].rpartition('"')[0]
        holds = evaluated(condition, {"TILING_KEY_VAR": key, "true": 1, "false": 0})
        if holds is None and "AscsimTiling" in text.code:
            raise BuildError(f'{text.place_of(call.start)}: "{condition}" may have only numbers and TILING_KEY_VAR')
        keyed += call.arguments[-1:] if holds else []
    return [*keyed, *default]


def name_record(text: Text, name: str) -> None:
    """As the struct that GET_TILING_DATA reads."""
    for use in re.finditer(r"\bAscsimTiling\b", text.code):
        text.replace(*use.span(), " ".join(name.split()))


def drop_launchers(text: Text) -> None:
    """A kernel's file often keeps a host function that launches it, which the vendor's compiler passes over."""
    for launch in re.finditer("<<<", text.code):
        blocks = [each for each in text.blocks_around(launch.start()) if text.code[:each].rstrip().endswith(")")]
        for body in blocks[-1:]:
            text.replace(body + 1, text.closing(body), "")


def hide_from_libc(text: Text) -> None:
    """Operators have names such as div and exp. With C++ linkage, those only overload the C library's."""
    for kernel in re.finditer(r"\b(extern\s+)(?:__aicore__\s+)?__global__\b", text.code):
        text.replace(*kernel.span(1), " ")


def entry_name(text: Text, wanted: str) -> str:
    names = list(dialect.kernels_in(text))
    return next((name for name in names if plain(name) == plain(wanted)), names[0] if len(names) == 1 else wanted)
