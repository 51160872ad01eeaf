"""Record a repeated body once, and replay it at other GM offsets."""

from array import array
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from ascsim.lang.core import Core, current
from ascsim.lang.tensors import GlobalAddress
from ascsim.lang.unknown import Unknown
from ascsim.program.instruction import Buffer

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
    claims: dict[Buffer, None]
    state: State
    returned: Any


class SameOnAllCores:
    """Base for a kernel's class, if every core sets up its one instance alike.

    What a replayable method records on one core is then replayed on the others too.
    """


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
        if recording.machine is not None or (kwargs and any(map(_varies_freely, kwargs.values()))):
            return body(*args, **kwargs)
        parts: list[Any] = [body, core.state or _save(core), *kwargs.items()]
        bases, shared = [], False
        for arg in args:
            kind = type(arg)
            if kind is int or arg is None:
                parts.append(arg)
            elif isinstance(arg, GlobalAddress):
                bases.append(arg.offset)
                # The body may read an index tensor, and then its path depends on the place.
                parts += arg.buffer, arg.dtype, arg.bypass, arg.buffer in recording.known and arg.offset
            elif kind is Unknown or isinstance(arg, SameOnAllCores):
                parts.append(kind)
                shared |= kind is not Unknown
            else:
                parts.append(arg)
        key = tuple(parts)
        take = recording.takes.get(key) if shared else None
        if take is None:
            take = core.takes.get(key)
            if take is None:
                return _record(core, key, shared, body, args, kwargs)
            core.identified += 1
        ids, offsets, claims, state, returned = take
        core.ids.extend(ids)
        if len(core.ids) > recording.rows_left:
            recording.refuse_size()
        if offsets:
            bases.append(0)
            core.offsets.fromlist([bases[position] + offset for position, offset in offsets])
        if claims:
            core.claim(claims)
        if core.anchors is not None:
            anchors = [*(arg.anchor for arg in args if isinstance(arg, GlobalAddress)), None]
            core.anchors += [anchors[position] for position, _ in offsets]
        core.state, core.books = state, state.books
        return returned

    return cast(F, call)


def _varies_freely(value: object) -> bool:
    return isinstance(value, GlobalAddress | Unknown)


def _save(core: Core) -> State:
    if core.state is None:
        core.state = core.recording.states.setdefault((core.kind, frozenset(core.books.items())), State(core.books))
    return core.state


def _record(
    core: Core, key: object, shared: bool, body: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    token = object()
    marked, bases = list(args), list[int]()
    for place, arg in enumerate(args):
        if isinstance(arg, GlobalAddress):
            marked[place] = arg + 0
            marked[place].anchor = Anchor(token, len(bases), arg.anchor)
            bases.append(arg.offset)
    outer, anchors = core.anchors, cast(list[Anchor | None], [])
    first_row, first_offset, spoiled = len(core.ids), len(core.offsets), core.spoiled
    identified, outer_claims, claims = core.identified, core.claims, dict[Buffer, None]()
    core.anchors, core.claims = anchors, claims
    try:
        returned = body(*marked, **kwargs)
    finally:
        core.anchors, core.claims = outer, outer_claims
    core.claim(claims)
    if outer is not None:
        outer += [anchor.outer if anchor and anchor.body is token else anchor for anchor in anchors]

    if _holds_address(returned):
        core.spoiled += 1
    core.identified += None in anchors  # a tensor that is no argument may be this core's own
    # A tensor that reached the body from an enclosing one, but not as an argument, would not move with it.
    if core.spoiled == spoiled and all(anchor is None or anchor.body is token for anchor in anchors):
        offsets = [
            (anchor.position, offset - bases[anchor.position]) if anchor else (-1, offset)
            for anchor, offset in zip(anchors, core.offsets[first_offset:], strict=True)
        ]
        takes = core.recording.takes if shared and core.identified == identified else core.takes
        takes[key] = Take(core.ids[first_row:], offsets, claims, _save(core), returned)
    return returned


def _holds_address(value: object) -> bool:
    if isinstance(value, tuple | list):
        return any(map(_holds_address, value))
    return isinstance(value, GlobalAddress)
