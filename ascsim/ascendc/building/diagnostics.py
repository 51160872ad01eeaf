"""A compiler's pages of errors, cut down to the first, at the user's own line."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ascsim.ascendc.sources import source_line
from ascsim.base.errors import BuildError

_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)$", re.MULTILINE)
_PLACE = re.compile(r"^(?:In file included from |\s+from )?(/.+?):(\d+)[:,]", re.MULTILINE)
_HEADER = re.compile(r"'(.+)' file not found|(.+): No such file or directory")
_UNDECLARED = re.compile(
    r"(?:no (?:member|type|template|namespace) named|undeclared identifier|unknown type name|no arguments to) '(\w+)'"
    r"|'(?:\w+::)*(\w+)'(?: in namespace '.*')? "
    r"(?:is not a member of|was not declared|does not name a|has not been declared|is not a namespace-name)"
)
_UNMATCHED = re.compile(r"no matching (?:member )?function for call to '(?:[^(]*::)?(\w+)")
_OF_THE_950 = {
    "register": r"\b(Reg|MicroAPI|RegTensor|__simd_\w+|__VEC_SCOPE__|asc_vf_call|VF_CALL)\b",
    "SIMT": r"\b(Simt|simt_api|__simt_\w+|threadIdx|blockIdx\.)",
    "tensor": r"\b(Te|tensor_api)\b",
}
_LISTED = "docs/cpp.md lists what it has."


def missing_header(output: str) -> str | None:
    error = _ERROR.search(output)
    found = error and _HEADER.fullmatch(error[3])
    return (found[1] or found[2]) if found else None


def compile_error(output: str, ours: Sequence[Path], is_gcc: bool, code: str) -> BuildError:
    """`ours` are the folders of our headers, and `code` is the user's, once preprocessed."""
    error = _ERROR.search(output)
    if re.search("internal compiler error|submit a bug report", output):
        return BuildError("the compiler crashed on this source. Try another, by naming it in ASCSIM_CXX.")
    if error is None:
        return BuildError(
            f"the compiler failed: {output.strip()[-600:] or 'it was killed, perhaps for lack of memory'}"
        )
    folders = (*map(str, ours), "/usr/")
    places = [(os.path.normpath(found[1]), int(found[2])) for found in (error, *_PLACE.finditer(output))]
    file, number = next((place for place in places if not place[0].startswith(folders)), places[0])
    line = source_line(file, number).strip()
    is_ours = any(str(folder) in output for folder in ours)
    message = error[3][:400]
    problem = _unknown_macro(message, line, code) or _explained(message, line, output, is_gcc, is_ours)
    return BuildError(f"{file}:{number}: {problem}" + f"\n    {line[:200]}" * bool(line))


def _unknown_macro(message: str, line: str, code: str) -> str | None:
    """A compiler takes its use for a declaration, and so blames an argument."""
    used = re.match(r"([A-Z]+_[A-Z0-9_]+)\s*\(", line)
    if not used or not re.search(rf"\b{used[1]}\b", code) or re.search(rf"[\w>*&] {used[1]} ?\(", code):
        return None
    return f"{used[1]} is not defined ({message}). If it is a macro of CANN's, ascsim does not have it: {_LISTED}"


def _explained(message: str, line: str, output: str, is_gcc: bool, is_ours: bool) -> str:
    family = next((name for name, words in _OF_THE_950.items() if re.search(words, f"{message} {line}")), None)
    later = f"It is part of the 950's {family} API, which ascsim does not have yet." if family else ""
    if header := missing_header(output):
        cure = "If it is yours, add its folder with -I or `include`. If it is CANN's, ascsim does not have it."
        return f"there is no header '{header}'. {later or cure}"
    if found := _UNDECLARED.search(message):
        name = found[1] or found[2]
        written = re.search(rf"(?:\w+::)*\b{name}\b(?:::\w+)*", line)
        return _undeclared(written[0] if written else name, message, later)
    if (found := _UNMATCHED.search(message)) and is_ours:
        return (
            f"ascsim has no form of {found[1]} that takes these arguments. {later or f'Check their types. {_LISTED}'}"
        )
    if "redefinition" in message and re.search(r"__(gm|ubuf|cbuf|ca|cb|cc|local_mem)__", line):
        return f"{message}. A host compiler cannot tell pointers apart by address space, so give these two names."
    if is_gcc and "explicit specialization in non-namespace scope" in message:
        return f"{message}. g++ refuses this, and clang does not: install clang."
    return f"{message}{f'. {later}' * bool(later)}"


def _undeclared(name: str, message: str, later: str) -> str:
    if later or "AscendC" in f"{name} {message}":
        return f"ascsim does not have {name}. {later or _LISTED}"
    if name.isupper() or "TILING_KEY_VAR" in message:
        return f"{name} is not declared ({message}). If your build defines it, give it with -D or `defines`."
    if name == "AscsimTiling":
        return "GET_TILING_DATA needs the struct's name. Put REGISTER_TILING_DEFAULT(TheStruct) before it."
    return f"{name} is not declared. If it is part of CANN, ascsim does not have it: {_LISTED}"


def link_error(output: str) -> BuildError:
    found = re.search(r"undefined (?:reference to [`']|symbol: )([^'\n]+)", output)
    if found is None:
        return BuildError(f"the linker failed: {output.strip()[:600]}")
    place = re.search(r"(/[^\s:(]+:\d+)\W", output)
    cure = "Give the file that defines it too."
    return BuildError(f"{f'{place[1]}: ' if place else ''}{found[1]} is used, but no source defines it. {cure}")
