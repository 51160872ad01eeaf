"""Record a repeated body once, and replay it at other GM offsets."""

from array import array
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from ascsim.lang.core import Core, current
from ascsim.lang.tensors import GlobalAddress
from ascsim.lang.unknown import Unknown

F = TypeVar("F", bound=Callable[..., Any])


class Anchor(NamedTuple):
    """Marks every view of one GM argument, while the body that received it is recorded."""

    body: object
    position: int
    outer: "Anchor | None"


class State:
    """A core's books at one moment. Equal books share one State, so that it can be compared by identity."""

    def __init__(self, books: dict[object, Any]) -> None:
        self.books = books


class Take(NamedTuple):
    """What one run of a body did."""

    ids: "array[int]"
    offsets: list[tuple[int, int]]  # (which GM argument, bytes past it); argument -1 is address 0
    state: State
    returned: Any


def replayable(body: F) -> F:
    """Mark a function as a loop body that can be recorded once and replayed, which makes big launches fast.

    The simulated program is the same with and without the mark, provided that the body changes no Python
    state, and that all it depends on is either constant or a hashable argument. Pass each GM tensor that
    moves from call to call as a positional argument, already sliced: its offset is then free to differ.
    """

    @wraps(body)
    def call(*args: Any, **kwargs: Any) -> Any:
        core = current()
        recording = core.recording
        if recording.machine is not None:
            return body(*args, **kwargs)
        key: list[Any] = [body, core.state or _save(core)]
        if kwargs:
            key += kwargs.items()
        bases = []
        for arg in args:
            if isinstance(arg, GlobalAddress):
                bases.append(arg.offset)
                # The body may read an index tensor, and then its path depends on the place.
                key += arg.buffer, arg.dtype, arg.bypass, arg.buffer in recording.known and arg.offset
            else:
                key.append(Unknown if type(arg) is Unknown else arg)
        take = core.takes.get(tuple(key))
        if take is None:
            return _record(core, tuple(key), body, args, kwargs)
        core.ids.extend(take.ids)
        if len(core.ids) > recording.rows_left:
            recording.refuse_size()
        if take.offsets:
            bases.append(0)
            core.offsets.fromlist([bases[position] + offset for position, offset in take.offsets])
        if core.anchors is not None:
            anchors = [*(arg.anchor for arg in args if isinstance(arg, GlobalAddress)), None]
            core.anchors += [anchors[position] for position, _ in take.offsets]
        core.state, core.books = take.state, take.state.books
        return take.returned

    return cast(F, call)


def _save(core: Core) -> State:
    if core.state is None:
        core.state = core.states.setdefault(frozenset(core.books.items()), State(core.books))
    return core.state


def _record(core: Core, key: object, body: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    token = object()
    marked, bases = list(args), list[int]()
    for place, arg in enumerate(args):
        if isinstance(arg, GlobalAddress):
            marked[place] = arg + 0
            marked[place].anchor = Anchor(token, len(bases), arg.anchor)
            bases.append(arg.offset)
    outer, anchors = core.anchors, cast(list[Anchor | None], [])
    first_row, first_offset, spoiled = len(core.ids), len(core.offsets), core.spoiled
    core.anchors = anchors
    try:
        returned = body(*marked, **kwargs)
    finally:
        core.anchors = outer
    if outer is not None:
        outer += [anchor.outer if anchor and anchor.body is token else anchor for anchor in anchors]

    if _holds_address(returned):
        core.spoiled += 1
    # A tensor that reached the body from an enclosing one, but not as an argument, would not move with it.
    if core.spoiled == spoiled and all(anchor is None or anchor.body is token for anchor in anchors):
        offsets = [
            (anchor.position, offset - bases[anchor.position]) if anchor else (-1, offset)
            for anchor, offset in zip(anchors, core.offsets[first_offset:], strict=True)
        ]
        core.takes[key] = Take(core.ids[first_row:], offsets, _save(core), returned)
    return returned


def _holds_address(value: object) -> bool:
    if isinstance(value, tuple | list):
        return any(map(_holds_address, value))
    return isinstance(value, GlobalAddress)
