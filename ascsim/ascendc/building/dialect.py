"""Turns the vendor's dialect into C++. It works on preprocessed text, so macros and headers are no obstacle."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from ascsim.ascendc.building.text import Text, split_at_commas

BY_QUALIFIER = 64  # added to the number of a kernel type that only a qualifier gives

_WORKSPACE = "__kfc_workspace__"  # marks the parameter that starts with the system workspace

_QUALIFIER = re.compile(r"__(?:global|vector|cube|aicore|host|kfc_workspace)__\b|__mix__\s*\([^)]*\)")
_OF_THE_950 = re.compile(r"__sim[dt]_(?:vf|callee)__\b")
_SIDES = re.compile(r"\[\s*(?:host\s*,\s*aicore|aicore\s*,\s*host|aicore|host)\s*\](?=\s*[\w:~])")
_CALLED = re.compile(r"(\w+)\s*(?:<[^;{()]*>\s*)?\(")
_BLOCK, _BLOCK_OR_GROUP = re.compile(r"[{;]"), re.compile(r"[{;(]")
_NOT_NAMES = "__attribute__", "__mix__", "__launch_bounds__", "alignas"
_TYPE_WORDS = re.compile(r"u?int\d+_t|size_t|int|long|short|char|float|double|bool|half|unsigned|const|__restrict_*")
_BUILT_IN_TYPES = {"__bf16": "bfloat16_t", "__fp16": "half"}
_TASK_TYPE = re.compile(r"::ascsim::task_type\(([^;]*),([^;,]*)\)\s*;")
_MIXED = {"0,1": "MIX_AIV_1_0", "1,0": "MIX_AIC_1_0", "1,1": "MIX_AIC_1_1", "1,2": "MIX_AIC_1_2"}


def translate(text: Text, is_host: bool, macros: Collection[str] = ()) -> None:
    """`macros` are those that the build defines."""
    shared_rules = _take_shared_rules(text)
    for found in (*_QUALIFIER.finditer(text.code), *_SIDES.finditer(text.code)):
        text.replace(*found.span(), " ")
        if found[0] == "__global__":
            _wrap_kernel(text, found.end(), is_host, macros, shared_rules)
        elif is_host and re.fullmatch(r"\W*_*aicore_*\W*", found[0]):
            _drop_body(text, found.end())
    for found in _OF_THE_950.finditer(text.code) if is_host else ():  # here the other side of an #if may be taken
        text.replace(*found.span(), " ")
        _drop_body(text, found.end())
    for found in re.finditer("|".join(rf"{name}\b" for name in _BUILT_IN_TYPES), text.code):
        text.replace(*found.span(), _BUILT_IN_TYPES[found[0]])
    for found in re.finditer(r"<<<([^;]*?)>>>\s*\(", text.code):
        if not text.code[: found.start()].rstrip().endswith("operator"):
            text.replace(found.start(), found.end() - 1, "")
            text.insert(text.closing(found.end() - 1) + 1, f", ::ascsim::start({text.one_line(*found.span(1))})")
    _drop_unused_names(text)
    if not is_host and (main := find_main(text)):  # it stays, unused, to instantiate the kernels that it launches
        text.replace(*main.span(), f"static {main[1]} ascsim_main")


def _drop_unused_names(text: Text) -> None:
    """Shared headers bring in long lists of names, and those that they never use need not be ones that we have."""
    declarations = list(re.finditer(r"using\s+AscendC::(\w+)\s*;", text.code))
    if declarations:
        uses = Counter(re.findall(r"\w+", text.compact)) - Counter(found[1] for found in declarations)
        for found in declarations:
            if not uses[found[1]]:
                text.replace(*found.span(), "")


def _take_shared_rules(text: Text) -> str:
    """A kernel type that is chosen outside any braces is for all the file's kernels. There it is not C++."""
    rules = [found for found in _TASK_TYPE.finditer(text.code) if not any(text.blocks_around(found.start()))]
    for found in rules:
        text.replace(*found.span(), "")
    return "".join(found[0] for found in rules)


def kernels_in(text: Text) -> dict[str, bool]:
    """The names of its __global__ functions, and whether each is a template."""
    kernels = (_function_at(text, found.end()) for found in re.finditer(r"__global__\b", text.code))
    return {kernel.name: bool(re.search(r"\btemplate\b", kernel.head)) for kernel in kernels if kernel}


def find_main(text: Text) -> re.Match[str] | None:
    return re.search(r"(int|int32_t|auto)\s+main(?=\s*\()", text.code)


class _Function(NamedTuple):
    head: str  # all before its name
    name: str
    parameters: str
    start: int  # of its body, within the braces
    end: int


def _function_at(text: Text, place: int) -> _Function | None:
    """The one whose declaration has a qualifier that ends here, unless it has no body."""
    code, start = text.code, text.statement_start(place)
    while (called := _CALLED.search(code, place)) and called[1] in _NOT_NAMES:
        place = text.closing(called.end() - 1)
    if called is None or _BLOCK.search(code, place, called.start()):
        return None
    close = text.closing(called.end() - 1)
    body = _next_block(text, close)
    while body and body[0] == "{" and re.search(r"(?<!:):(?!:).*[\w>]\s*$", code[close : body.start()], re.DOTALL):
        body = _next_block(text, text.closing(body.start()) + 1)  # that was a member's initialiser
    if body is None or body[0] == ";":
        return None
    head, parameters = code[start : called.start()], code[called.end() : close]
    return _Function(head, called[1], parameters, body.end(), text.closing(body.start()))


def _next_block(text: Text, place: int) -> re.Match[str] | None:
    """The next brace or semicolon outside parentheses, such as the second pair of an operator()."""
    while (mark := _BLOCK_OR_GROUP.search(text.code, place)) and mark[0] == "(":
        place = text.closing(mark.start()) + 1
    return mark


def _drop_body(text: Text, place: int) -> None:
    """The host's pass lacks the chip's macros, so it may not make sense of a function that is only for the cores."""
    function = _function_at(text, place)
    if function and not re.search(r"\b(__global__|__host__|constexpr|auto)\b", function.head):
        text.replace(function.start, function.end, "::ascsim::only_for_cores();")


def _wrap_kernel(text: Text, place: int, is_host: bool, macros: Collection[str], shared_rules: str) -> None:
    """include/ascsim/entries.h says what the body becomes. The host only needs the arguments."""
    if (kernel := _function_at(text, place)) is None:
        return
    declared = [each for each in split_at_commas(kernel.parameters) if each.strip() not in ("", "void")]
    parameters = [each.replace(_WORKSPACE, " ") for each in declared]
    names = [_name_of(parameter) for parameter in parameters]
    workspaces = [] if is_host else _workspaces(names, declared, macros)
    passed = [
        f"{name}{'...' * ('...' in parameter)}" if name else f"::ascsim::unnamed<void({parameter})>()"
        for name, parameter in zip(names, parameters, strict=True)
    ]
    kernel_type = _kernel_type(kernel.head, text.code[kernel.start : kernel.end] + shared_rules)
    opening = (
        "static constexpr const char *ascsim_function = __PRETTY_FUNCTION__; struct AscsimKernel { "
        "static constexpr const char *ascsim_identity() { return ascsim_function; } "
        f'static constexpr const char *ascsim_names() {{ return "{",".join([kernel.name, *names])}"; }} '
        f"static constexpr int ascsim_type() {{ return {kernel_type}; }} "
        f"static void ascsim_run({','.join(parameters)}) {{"
        f"{''.join(f'::ascsim::split_workspace({name});' for name in workspaces)}"
    )
    text.insert(kernel.start, opening.replace("\n", " "))
    if is_host:
        text.replace(kernel.start, kernel.end, "")
    text.insert(kernel.end, f"}} }}; ::ascsim::enter<AscsimKernel>({', '.join(passed)}); ".replace("\n", " "))


def _workspaces(names: list[str], declared: list[str], macros: Collection[str]) -> list[str]:
    """The parameters that start with the system workspace."""
    marked = [name for name, each in zip(names, declared, strict=True) if name and _WORKSPACE in each]
    if marked or "HAVE_WORKSPACE" not in macros:
        return marked
    before_tiling = names[:-1] if "HAVE_TILING" in macros else names
    return list(filter(None, before_tiling[-1:]))


def _name_of(parameter: str) -> str:
    found = re.search(r"[\w>*&.]\s*(?<![\w:])(\w+)\s*(?:\[[^\]]*\]\s*)?$", parameter.partition("=")[0])
    return found[1] if found and not _TYPE_WORDS.fullmatch(found[1]) else ""


def _kernel_type(head: str, body: str) -> str:
    """An expression. A type for this tiling key comes before the default one, and both before a qualifier."""
    if mixed := re.search(r"__mix__\s*\(([^)]*)\)", head):
        name = _MIXED.get(re.sub(r"\s", "", mixed[1]), "MIX_AIC_1_2")
    else:
        name = "AIV_ONLY" if "__vector__" in head else "AIC_ONLY" if "__cube__" in head else ""
    rules = _TASK_TYPE.findall(body)
    choices = [f"({test}) ? int({chosen}) : " for test, chosen in sorted(rules, key=lambda rule: rule[0] == "true")]
    return "".join(choices) + (f"{BY_QUALIFIER} + int(KERNEL_TYPE_{name})" if name else "-1")
