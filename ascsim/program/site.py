"""Where in its source a kernel made a call."""

from pathlib import PurePath
from typing import NamedTuple

CALLED_FROM = " < "
"""Between a line and its caller, where a stack is written as one string."""


class Site(NamedTuple):
    """A line, and the line that called its function. It prints as `file:line`."""

    file: str
    line: int
    caller: "Site | None" = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.file else ""

    @property
    def stack(self) -> tuple[str, ...]:
        """`file:line` of this line, and then of each call that led to it."""
        lines, site = [str(self)], self.caller
        while site is not None:
            lines.append(str(site))
            site = site.caller
        return tuple(lines)


NOWHERE = Site("", 0)
"""For what no line of the kernel asked for."""


def short_site(location: str) -> str:
    """`file:line` without the folders."""
    return PurePath(location).name


def split_location(location: str) -> tuple[str, int]:
    """The file and the line of `file:line`."""
    file, _, line = location.rpartition(":")
    return (file, int(line)) if line.isdecimal() else (location, 0)
