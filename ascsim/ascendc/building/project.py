"""What is to be built, as a user gave it."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve, frozen

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.inputs import read_bytes
from ascsim.files.text import MAX_TEXT_BYTES, StrPath


@frozen
class Project:
    """Paths are absolute, so that no compiler takes one for an option."""

    files: tuple[str, ...]
    include: tuple[str, ...]
    defines: Mapping[str, str]
    constants: Mapping[str, str]
    instance: str | None = None  # a kernel template with its arguments, to be instantiated

    @classmethod
    def of(
        cls, files: Any, include: Any = (), defines: Any = None, constants: Any = None, instance: str | None = None
    ) -> "Project":
        sources = _paths(files, "source")
        if not sources:
            raise ScenarioError("source: give at least one file")
        for source in sources:
            check_encoding(source, read_bytes(source, MAX_TEXT_BYTES))
        return evolve(cls.of_options(include, defines, constants), files=sources, instance=instance)

    @classmethod
    def of_options(cls, include: Any, defines: Any, constants: Any) -> "Project":
        """With no files yet."""
        for folder in (folders := _paths(include, "include")):
            if not os.path.isdir(folder):
                raise ScenarioError(f"include: {folder} is not a folder")
        return cls((), folders, _values(defines, "defines", "1", "0"), _values(constants, "constants"))


def check_encoding(source: StrPath, data: bytes) -> None:
    if 0 in data:
        raise ScenarioError(f"{source}: is UTF-16 or not text, and compilers read neither. Save it as UTF-8.")


def _paths(given: StrPath | Iterable[StrPath] | None, what: str) -> tuple[str, ...]:
    try:
        listed = [given] if isinstance(given, str | os.PathLike) else list(given or ())
        return tuple(dict.fromkeys(os.path.abspath(os.path.expanduser(os.fsdecode(path))) for path in listed))
    except TypeError:
        raise ScenarioError(f"{what}: must be a path or a list of paths, not {brief(given)}") from None


def _values(given: Mapping[str, object] | None, what: str, true: str = "true", false: str = "false") -> dict[str, str]:
    """As C++ spells them. None is as true, like -DNAME."""
    if not isinstance(given, Mapping | None):
        raise ScenarioError(f"{what}: must be a table of names and values, not {brief(given)}")
    values = {}
    for name, value in (given or {}).items():
        text = true if value is True or value is None else false if value is False else str(value)
        if not re.fullmatch(r"(\w+::)*[A-Za-z_]\w*", str(name), re.ASCII):
            raise ScenarioError(f"{what}: {brief(name)} is not a name in C++")
        if isinstance(value, Mapping | list | tuple) or not text.isprintable():
            raise ScenarioError(f"{what}.{name}: must be a number, or C++ on one line, not {brief(value)}")
        values[name] = text
    return values
