"""One thing that could be otherwise, and the words for it."""

from collections.abc import Callable, Iterable
from typing import Literal

from attrs import frozen

from ascsim.engine.tables import Tables
from ascsim.program.site import Site

Edit = Callable[[Tables], Tables]
Bound = Literal["about", "at most", "at least"]

_FAMILIES = {"DRAM", "L2", "MTE2", "MTE3", "FIX"}, {"V", "banks"}


@frozen(eq=False)
class Change:
    """One with a `limit` is a *relief*, and one with `advice` a *remedy*. More buffers, for one, are both."""

    description: str  # completes "With ... it takes"
    resource: str  # which it eases
    edit: Edit
    potential: float  # the most cycles that it could save
    limit: str = ""  # completes "It is limited by"
    advice: str = ""  # how a kernel's author makes it
    sites: tuple[Site, ...] = ()
    extra_cycles: float = 0.0  # derived, and added to what is simulated
    bound: Bound = "about"  # how its saving compares with that of the advice
    narrow: "Callable[[Callable[[Change], bool]], None] | None" = None  # offers ever less of it, while that passes

    @property
    def weight(self) -> float:
        """Of its saving, when advice is ranked. One that is only a ceiling counts half."""
        return 0.5 if self.bound == "at most" else 1

    def eases(self, resource: str) -> bool:
        """Fewer bytes ease the pools as well as the pipes, and fewer conflicts the vector pipe."""
        return resource == self.resource or any({resource, self.resource} <= family for family in _FAMILIES)


def listed(words: Iterable[str], most: int = 3) -> str:
    distinct = list(dict.fromkeys(words))
    if len(distinct) > most:
        distinct[most - 1 :] = [f"{len(distinct) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))


def quoted(names: Iterable[str]) -> str:
    return listed(f"'{name}'" for name in names)
