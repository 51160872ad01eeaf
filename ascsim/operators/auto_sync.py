"""Whether an operator's own build lets the compiler add flags, which it does unless it is told not to."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ascsim.operators.cmake_files import default_options, reached_commands
from ascsim.operators.repository import Repository, text_of

_SETTING = re.compile(r"(?:--cce-auto-sync=|\bAUTO_SYNC\s+)(on|off|true|false)\b", re.IGNORECASE)


class AutoSync(NamedTuple):
    setting: bool | Literal["unknown"]
    source: str  # the file that says so, if any


def auto_sync_of(folder: Path, repository: Repository, op_type: str, chips: Sequence[str]) -> AutoSync:
    """`chips` are the names that a build file may have for the chip."""
    outer = [each for each in folder.parents if each.is_relative_to(repository.root)]
    options = {name: is_on for each in outer for name, is_on in default_options(each / "CMakeLists.txt").items()}
    for file in (folder / side / "CMakeLists.txt" for side in ("op_kernel", "op_host", "")):
        if settings := set(_from_cmake(file, options, chips)):
            return AutoSync(settings.pop() if len(settings) == 1 else "unknown", str(file))
    for file in repository.named("ascendc_config.json"):
        if (setting := _from_json(file, op_type, chips)) is not None:
            return AutoSync(setting, str(file))
    return AutoSync(True, "")


def _from_cmake(file: Path, options: Mapping[str, bool], chips: Sequence[str]) -> Iterator[bool]:
    for command in reached_commands(file, options):
        named = re.findall(r"\bascend\d\w*", command.lower())
        if not named or set(named) & set(chips):
            yield from (word.lower() in ("on", "true") for word in _SETTING.findall(command))


def _from_json(file: Path, op_type: str, chips: Sequence[str]) -> bool | None:
    with suppress(ValueError, TypeError, AttributeError):
        for entry in json.loads(text_of(file)):
            if entry.get("name") == op_type and set(entry.get("compute_units", chips)) & set(chips):
                setting = entry.get("auto_sync", True)
                return bool(
                    next((setting[c] for c in chips if c in setting), True) if isinstance(setting, dict) else setting
                )
    return None
