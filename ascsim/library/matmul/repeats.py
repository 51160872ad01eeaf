"""In a timing-only run, a tile that does what an earlier one did is recorded again at other offsets in GM."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from ascsim.recorder.core import Core
from ascsim.recorder.shared import Shared
from ascsim.recorder.state import State

T = TypeVar("T")

_APART = 1 << 50  # the origins that a body is first given, so that each offset shows which it came from


class _Take(NamedTuple):
    ids: "array[int]"
    offsets: list[tuple[int, int]]  # (which origin, bytes past it)
    state: State
    returned: Any


_TAKES = WeakKeyDictionary[Shared, dict[object, _Take]]()


def repeated(core: Core, key: object, origins: Sequence[int], body: Callable[[Sequence[int]], T]) -> T:
    """`body` takes the origins. Apart from them, it must depend only on `key` and the core's State."""
    shared = core.shared
    if shared.machine:
        return body(origins)
    takes, key = _TAKES.setdefault(shared, {}), (key, core.state, core.site, len(shared.known))
    if (take := takes.get(key)) is None:
        rows, offsets = len(core.ids), len(core.offsets)
        returned = body([_APART * place for place in range(len(origins))])
        moved = [divmod(offset + _APART // 2, _APART) for offset in core.offsets[offsets:]]
        past = [(origin, rest - _APART // 2) for origin, rest in moved]
        take = takes[key] = _Take(core.ids[rows:], past, core.state, returned)
        del core.ids[rows:], core.offsets[offsets:]
    core.repeat(take.ids, [origins[origin] + offset for origin, offset in take.offsets], (), take.state)
    result: T = take.returned
    return result
