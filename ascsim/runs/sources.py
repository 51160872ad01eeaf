"""The text of the files that a kernel's sites name, taken as it is recorded, since its author will edit them."""

import inspect
import linecache
import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from importlib.util import decode_source
from itertools import chain
from types import CodeType, FunctionType, ModuleType
from typing import cast

from ascsim.base.code import is_installed
from ascsim.base.errors import ScenarioError
from ascsim.files.inputs import Inputs, unnoted
from ascsim.files.text import open_text
from ascsim.lang.kernel import Kernel
from ascsim.program.findings import Finding
from ascsim.program.program import Program
from ascsim.program.site import Site, split_location

MAX_FILE_BYTES = 1 << 20
MAX_TOTAL_CHARACTERS = 8 << 20
_STARTED = time.time() - 1  # a file system may have a coarser clock
_last_kept: dict[str, str] = {}


def sources_of(
    program: Program, findings: Iterable[Finding], kernel: object, held: Mapping[str, bytes]
) -> dict[str, str]:
    """`held` has the files that a scenario froze or a build read. One that is too large, or lost, is left out."""
    sources, room = {}, MAX_TOTAL_CHARACTERS
    with unnoted():
        for file in _files(program, findings):
            text = _text(file, kernel, held)
            if text and len(text) <= min(room, MAX_FILE_BYTES):
                sources[file], room = text, room - len(text)
    return sources


def _files(program: Program, findings: Iterable[Finding]) -> list[str]:
    files, seen = dict[str, None](), set[int]()  # by id, because a Site hashes all its callers
    buffers = chain.from_iterable(core.buffers for core in program.cores)
    site: Site | None
    for site in chain((i.site for i in program.instructions), (buffer.site for buffer in buffers)):
        while site is not None and id(site) not in seen:
            seen.add(id(site))
            files[site.file], site = None, site.caller
    for finding in findings:
        files |= dict.fromkeys(split_location(location)[0] for location in finding.locations_and_callers)
    return list(filter(None, files))


def _text(file: str, kernel: object, held: Mapping[str, bytes]) -> str:
    if file in held:
        return _decoded(file, held[file]) if len(held[file]) <= MAX_FILE_BYTES else ""
    if _is_installed_python(file) or not os.path.isfile(file):  # the second is a notebook's cell
        return "".join(linecache.getlines(file))
    if not file.endswith(".py"):
        return _decoded(file, _on_disk(file))
    now = _decoded(file, _on_disk(file))
    if os.path.getctime(file) >= _STARTED:  # Python runs what it imported, which may be older than the file
        own, others = _codes(file, [kernel]), _codes(file, _members(file, kernel))
        texts = now, _last_kept.get(file, ""), "".join(linecache.getlines(file))
        now = next((text for text in texts if _is_source_of(text, own, others)), "")
    _last_kept[file] = now
    return now


@lru_cache(maxsize=1024)
def _is_installed_python(file: str) -> bool:
    return file.endswith(".py") and is_installed(file)


def _on_disk(file: str) -> bytes:
    with suppress(OSError), open(file, "rb") as stream:
        if len(data := stream.read(MAX_FILE_BYTES + 1)) <= MAX_FILE_BYTES:
            return data
    return b""


@lru_cache(maxsize=128)
def _decoded(file: str, data: bytes) -> str:
    with suppress(ScenarioError, SyntaxError, UnicodeError):
        if file.endswith(".py"):
            return decode_source(data)
        with Inputs(contents={os.path.abspath(file): data}).reading(), open_text(file) as stream:
            return stream.read().removeprefix("\ufeff")
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")  # a compiler takes any bytes in a comment


def _is_source_of(text: str, own: set[CodeType], others: set[CodeType]) -> bool:
    """A module that was reloaded still holds the functions that its file has lost, so those do not count."""
    compiled = _compiled(text)
    names = {code.co_qualname for code in compiled}
    return bool(compiled) and own | {code for code in others if code.co_qualname in names} <= compiled


def _members(file: str, kernel: object) -> Iterator[object]:
    """Of the file's module, and of its classes."""
    if _codes(file, [kernel]):
        spaces = [inspect.unwrap(cast(FunctionType, kernel)).__globals__]
    else:
        spaces = [vars(module) for module in list(sys.modules.values()) if type(module) is ModuleType]
    for member in [member for space in spaces if space.get("__file__") == file for member in space.values()]:
        yield from vars(member).values() if isinstance(member, type) else [member]


def _codes(file: str, members: Iterable[object]) -> set[CodeType]:
    functions = (inspect.unwrap(member) for member in members if isinstance(member, FunctionType | Kernel))
    return {each.__code__ for each in functions if isinstance(each, FunctionType) and each.__code__.co_filename == file}


@lru_cache(maxsize=32)
def _compiled(text: str) -> frozenset[CodeType]:
    try:
        return frozenset(_within(compile(text, "", "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return frozenset()


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)
