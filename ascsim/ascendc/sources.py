"""A user's source files, as text: their lines, and what they call their buffers."""

import os
import re
from functools import lru_cache

from ascsim.files.inputs import unnoted
from ascsim.program.site import Site

_PATH = r"[A-Za-z_](?:[\w.]|->|\[[^\]]*\])*"
_STATEMENT_LINES, _NEARBY_LINES = 4, 8


@lru_cache(maxsize=256)
def _lines(path: str, version: tuple[int, int]) -> list[str]:
    with unnoted(), open(path, encoding="utf-8-sig", errors="replace") as file:  # names are ASCII in any encoding
        return file.read().split("\n")


def source_line(path: str, number: int) -> str:
    """Empty if there is none."""
    try:
        status = os.stat(path)
        return "".join(_lines(path, (status.st_mtime_ns, status.st_size))[number - 1 : number])
    except OSError:
        return ""


def _code(site: Site, offset: int) -> str:
    return re.sub(r"//.*|/\*.*?\*/|^\s*#.*", "", source_line(site.file, site.line + offset))


def _short(name: str) -> str:
    return re.sub(r"^this->|\s", "", name)


def first_argument(site: Site, call: str, turn: int) -> str | None:
    """Of a call that starts on this line. `turn` chooses, if the line has several."""
    own = _code(site, 0)
    text = " ".join([own, *(_code(site, offset) for offset in range(1, _STATEMENT_LINES))])
    calls = re.finditer(rf"\b(?:{call})\s*(?:<[^()]*>)?\s*\((?:\s*\([^()]*\)|\s*\w+<[^()]*>|[\s(&*])*({_PATH})", text)
    names = [found[1] for found in calls if found.start() < len(own)]
    return _short(names[turn % len(names)]) if names else None


def numbers_tested_after(site: Site) -> list[int]:
    """The whole numbers that this line and the next few test anything for."""
    text = " ".join(_code(site, offset) for offset in range(_NEARBY_LINES))
    return [int(number) for number in re.findall(r"(?:[=!]=|\bcase)\s*(\d{1,18})\b(?!\.)", text)]


def assigned(site: Site, turn: int) -> str | None:
    """The variable that this line assigns or declares. If the line returns the value, that of its caller."""
    text = _code(site, 0)
    for offset in range(-1, -_STATEMENT_LINES, -1):
        if not (before := _code(site, offset).rstrip()) or before[-1] in ";{}":
            break
        text = f"{before} {text}"
    declared = r"(?:Tensor\s*<[^;=]*?>|\)\s*[,:])\s*(\w+)\s*[({]"
    names = [found[1] or found[2] for found in re.finditer(rf"({_PATH})\s*=(?!=)(?=[^;]*[({{]|\s*$)|{declared}", text)]
    if re.search(r"\breturn\b", text):
        return assigned(site.caller, turn) if site.caller else None
    return _short(names[turn % len(names)]) if names else None
