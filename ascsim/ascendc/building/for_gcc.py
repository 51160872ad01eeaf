"""Rewrites what the vendor's compiler, which is clang, takes and g++ does not."""

import re
from collections import defaultdict

from ascsim.ascendc.building.text import Text

_SPECIALISATION = re.compile(r"template\s*<\s*>([^;{}<]*?)(operator\s*\(\s*\)|\w+)\s*(<([^;{}(]*)>)\s*\(")
_OF_A_CLASS = re.compile(r"template\s*<\s*(>)\s*(?:struct|class)\s+(\w+)\s*<([^;{}]*?)>\s*(?:\{|:(?!:))")
_DEFAULTED = re.compile(r"(?<![\w~:])(\w+)\s*\(\s*\)\s*=\s*default\b")
_CONFIG = re.compile(
    r"static\s+constexpr\s+((?:AscendC::)?(?:IsResetLoad3d|Fixpipe)Config)\s+(\w+)\s*=?\s*[{(](\s*\w[\w\s,:]*)[})]\s*;"
)
_PRIMARY = r"template\s*<\s*(([\w:]+)\s+(\w+)\s*(?:=[^<>,]*)?)>[^;{{}}<]*?{name}\s*\("


def rewrite(text: Text) -> None:
    _specialise_by_overloads(text)
    _lift_configs(text)
    _specialise_partly(text)
    _keep_aggregates(text)


def _keep_aggregates(text: Text) -> None:
    """In C++20, a struct whose only constructor is defaulted no longer takes its members in braces."""
    for default in _DEFAULTED.finditer(text.code):
        start = _class_start(text, default.start())
        if start and len(re.findall(rf"(?<![\w~]){default[1]}\s*\(", text.code[start : text.closing(start)])) == 1:
            text.replace(*default.span(), "void ascsim_unused()")


def _specialise_partly(text: Text) -> None:
    """An explicit specialisation of a member class becomes a partial one, by one more parameter."""
    primaries = set()
    for special in _OF_A_CLASS.finditer(text.code):
        start = _class_start(text, special.start())
        primary = re.compile(rf"(>)\s*(?:struct|class)\s+{special[2]}\s*[:;{{]")
        if start is not None and (found := primary.search(text.code, start, special.start())):
            text.insert(special.start(1), "class AscsimAny")
            text.insert(special.end(3), ", AscsimAny")
            primaries.add(found.start())
    for place in primaries:
        text.insert(place, ", class = void")


def _lift_configs(text: Text) -> None:
    """g++ 12 crashes if a template's argument refers to a static local of another template."""
    for found in _CONFIG.finditer(text.code):
        kind, name, fields = found.groups()
        lifted = f"::ascsim::config<{kind}, {' '.join(fields.split())}>"
        text.replace(*found.span(), f"static constexpr const auto& {name} = {lifted};")


def _specialise_by_overloads(text: Text) -> None:
    """An explicit specialisation inside a class, with one template parameter, becomes an overload for that alone."""
    taken = defaultdict[int, list[str]](list)  # by the end of each primary template's parameter
    for special in _SPECIALISATION.finditer(text.code):
        start = _class_start(text, special.start())
        primary = re.compile(_PRIMARY.format(name=re.escape(special[2])))
        if start is None or not (found := list(primary.finditer(text.code, start, special.start()))):
            continue
        declaration, kind, name = (" ".join(part.split()) for part in found[-1].groups())
        argument = " ".join(special[4].split())
        test = f"std::is_same_v<{name}, {argument}>" if kind in ("class", "typename") else f"({name} == ({argument}))"
        text.replace(special.start(), special.start(1), f"template <{declaration}, std::enable_if_t<{test}, int> = 0>")
        text.replace(*special.span(3), "")
        taken[found[-1].end(1)].append(test)
    for place, tests in taken.items():
        text.insert(place, f", std::enable_if_t<!({' || '.join(tests)}), int> = 0")


def _class_start(text: Text, place: int) -> int | None:
    """Where the class that holds a place opens, if one does."""
    brace = next(text.blocks_around(place), 0)
    return brace if re.search(r"\b(class|struct)\b", text.code[text.statement_start(brace) : brace]) else None
