"""Record a repeated body once, and replay it at other GM offsets."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from ascsim.lang.tensors import GlobalAddress
from ascsim.lang.tracer import Anchor, Moment, Take, Tracer, current
from ascsim.lang.unknown import Unknown
from ascsim.program.instruction import Buffer

F = TypeVar("F", bound=Callable[..., Any])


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
        tracer = current()
        launch = tracer.core.shared
        if launch.machine is not None or (kwargs and any(map(_varies_freely, kwargs.values()))):
            return body(*args, **kwargs)
        # The site is part of the key, because what the body issues names it as a caller.
        parts: list[Any] = [body, _moment(tracer), tracer.spots.of(sys._getframe(1)), *kwargs.items()]
        tensors, shared, known = [], False, launch.known
        for arg in args:
            kind = type(arg)
            if kind is int or arg is None:
                parts.append(arg)
            elif isinstance(arg, GlobalAddress):
                tensors.append(arg)
                # The body may read an index tensor, and then its path depends on the place.
                parts += arg.buffer, arg.dtype, arg.bypass, arg.buffer in known and arg.offset
            elif kind is Unknown or isinstance(arg, SameOnAllCores):
                parts.append(kind)
                shared |= kind is not Unknown
            else:
                parts.append(arg)
        key = tuple(parts)
        take = tracer.library.takes.get(key) if shared else None
        if take is None:
            take = tracer.takes.get(key)
            if take is None:
                return _record(tracer, key, shared, body, args, kwargs)
            tracer.identified += 1
        return _replay(tracer, take, tensors)

    return cast(F, call)


def _varies_freely(value: object) -> bool:
    return isinstance(value, GlobalAddress | Unknown)


def _moment(tracer: Tracer) -> Moment:
    core, moment = tracer.core, tracer.moment
    if moment is None or moment.state is not core.state:
        moment = tracer.moment = tracer.library.moments.setdefault((core.kind, core.state), Moment(core.state))
        core.state = moment.state
    return moment


def _replay(tracer: Tracer, take: Take, tensors: list[GlobalAddress]) -> Any:
    ids, offsets, claims, moment, returned = take
    core = tracer.core
    if tracer.anchors is not None:
        anchors = [*(tensor.anchor for tensor in tensors), None]
        tracer.anchors.update(enumerate((anchors[position] for position, _ in offsets), len(core.offsets)))
        tracer.claims |= claims
    bases = [tensor.offset for tensor in tensors]
    bases.append(0)
    core.repeat(ids, [bases[position] + offset for position, offset in offsets], claims, moment.state)
    tracer.moment = moment
    return returned


def _record(
    tracer: Tracer, key: object, shared: bool, body: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    core, token = tracer.core, object()
    marked, bases = _anchored(args, token)
    first_row, first_offset, spoiled, identified = len(core.ids), len(core.offsets), tracer.spoiled, tracer.identified
    outer_anchors, outer_claims = tracer.anchors, tracer.claims
    tracer.anchors, tracer.claims = noted, claims = dict[int, Anchor | None](), dict[Buffer, None]()
    try:
        returned = body(*marked, **kwargs)
    finally:
        tracer.anchors, tracer.claims = outer_anchors, outer_claims
    anchors = [noted[place] for place in range(first_offset, len(core.offsets))]
    if outer_anchors is not None:
        outer_anchors.update(enumerate((a.outer if a and a.body is token else a for a in anchors), first_offset))
        outer_claims |= claims

    tracer.spoiled += _holds_address(returned)
    tracer.identified += None in anchors  # a tensor that is no argument may be this core's own
    # A tensor that reached the body from an enclosing one, but not as an argument, would not move with it.
    if tracer.spoiled == spoiled and all(anchor is None or anchor.body is token for anchor in anchors):
        offsets = [
            (anchor.position, offset - bases[anchor.position]) if anchor else (-1, offset)
            for anchor, offset in zip(anchors, core.offsets[first_offset:], strict=True)
        ]
        takes = tracer.library.takes if shared and tracer.identified == identified else tracer.takes
        takes[key] = Take(core.ids[first_row:], offsets, claims, _moment(tracer), returned)
    return returned


def _anchored(args: tuple[Any, ...], token: object) -> tuple[list[Any], list[int]]:
    """The arguments with each GM tensor marked, and the offsets of those."""
    marked, bases = list(args), list[int]()
    for place, arg in enumerate(args):
        if isinstance(arg, GlobalAddress):
            marked[place] = arg + 0
            marked[place].anchor = Anchor(token, len(bases), arg.anchor)
            bases.append(arg.offset)
    return marked, bases


def _holds_address(value: object) -> bool:
    if isinstance(value, tuple | list):
        return any(map(_holds_address, value))
    return isinstance(value, GlobalAddress)
