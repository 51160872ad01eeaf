"""The commands of a CMakeLists.txt that a build with the repository's default options may reach."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ascsim.operators.repository import text_of

_COMMAND = re.compile(r"(\w+)\s*\(([^()]*(?:\([^()]*\)[^()]*)*)\)")
_OPTION = re.compile(r'\s*(\w+)\s+"[^"]*"\s+(ON|OFF)\s*')


class _Choice(NamedTuple):
    """An `if` that has not yet ended."""

    may_enter: bool  # the branch in hand
    is_settled: bool  # by that branch or an earlier one


def _commands(file: Path) -> list[tuple[str, str]]:
    return [(name.lower(), inside) for name, inside in _COMMAND.findall(re.sub(r"#.*", "", text_of(file)))]


def default_options(file: Path) -> dict[str, bool]:
    """Without those that the file also sets."""
    commands = _commands(file)
    assigned = {word for name, inside in commands if name == "set" for word in inside.split()[:1]}
    options = (_OPTION.fullmatch(inside) for name, inside in commands if name == "option")
    return {found[1]: found[2] == "ON" for found in options if found and found[1] not in assigned}


def reached_commands(file: Path, options: Mapping[str, bool]) -> Iterator[str]:
    """What each has between its parentheses. A condition that is more than an option may go either way."""
    choices: list[_Choice] = []
    for name, inside in _commands(file):
        if name in ("if", "elseif", "else"):
            was_settled = name != "if" and bool(choices) and choices.pop().is_settled
            holds = name == "else" or _truth(inside.split(), options)
            choices.append(_Choice(holds is not False and not was_settled, holds is True or was_settled))
        elif name == "endif":
            del choices[-1:]
        elif all(each.may_enter for each in choices):
            yield inside


def _truth(words: list[str], options: Mapping[str, bool]) -> bool | None:
    match words:
        case [name] if name in options:
            return options[name]
        case ["NOT", name] if name in options:
            return not options[name]
    return None
