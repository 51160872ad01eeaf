"""The enumerations that only the Python front end needs, spelt as in pyasc."""

from enum import Enum, IntEnum
from typing import TYPE_CHECKING

from ascsim.program.instruction import Pipe

if TYPE_CHECKING:

    class _Events(type):
        def __getattr__(cls, name: str) -> "HardEvent": ...
        def __getitem__(cls, name: str) -> "HardEvent": ...

    class HardEvent(tuple[Pipe, Pipe], metaclass=_Events): ...

else:
    HardEvent = Enum("HardEvent", {f"{a.name}_{b.name}": (a, b) for a in Pipe for b in Pipe}, type=tuple)
    HardEvent.__doc__ = "SRC_DST for every pair of pipes. Each member is the tuple (source, target)."
    HardEvent.__hash__ = tuple.__hash__


class CacheMode(IntEnum):
    CACHE_MODE_DISABLE = 0
    CACHE_MODE_NORMAL = 1


class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


class GatherMaskMode(IntEnum):
    DEFAULT = 0
