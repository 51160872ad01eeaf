"""Record a repeated body once, and replay it wherever it would do the same at other GM offsets."""

import sys
from collections.abc import Callable
from enum import Enum
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from ascsim.lang.tensors import GlobalAddress, GlobalTensor
from ascsim.lang.tracer import Anchor, Moment, Take, Tracer, current
from ascsim.lang.unknown import Unknown
from ascsim.lang.watch import ATOMS, CONSTANTS, Watch, Watcher
from ascsim.program.instruction import Buffer

F = TypeVar("F", bound=Callable[..., Any])


class SameOnAllCores:
    """A base class with no effect: cores share a recording whenever their state is alike."""


class _Call(NamedTuple):
    body: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def replayable(body: F) -> F:
    """Ours: mark a function as a loop body that can be recorded once and replayed, which makes big launches fast.

    The simulated program is the same with and without the mark. A recording is replayed only while the arguments, and
    all the fields and variables that the body can reach, are as they were. A body that changes any is run each time.
    Pass each GM tensor that moves from call to call as a positional argument, already sliced: its offset may differ.
    """
    code = id(getattr(body, "__code__", body))

    @wraps(body)
    def call(*args: Any, **kwargs: Any) -> Any:
        tracer = current()
        launch = tracer.core.shared
        if launch.machine is not None or not tracer.library.switch.is_on:
            return body(*args, **kwargs)
        known = launch.known
        # The site is part of the key, because what the body issues names it as a caller.
        parts: list[Any] = [_moment(tracer), tracer.spots.of(sys._getframe(1)), len(known)]
        tensors, objects = [], list[object]([body])
        for arg in args:
            if type(arg) is int or arg is None:
                parts.append(arg)
            elif isinstance(arg, GlobalAddress):
                tensors.append(arg)
                # The body may read an index tensor, and then its path depends on the place.
                parts += arg.buffer, arg.dtype, arg.bypass, arg.buffer in known and arg._offset
            else:
                parts.append(_value_of(arg, objects))
        if kwargs:
            parts.append(("by name", _value_of(tuple(kwargs.items()), objects)))
        if len(distinct := set(tensors)) < len(tensors):  # `is` can tell one tensor from two equal ones
            parts.append(("same", *map(tensors.index, tensors)))
        library = tracer.library
        watcher = library.watchers.get(code) or library.watchers.setdefault(code, Watcher(library.tokens))
        watch = watcher.watch(objects)
        if watch is None or not distinct.isdisjoint(watch.tensors):
            return body(*args, **kwargs)
        key = watch.fingerprint, *parts
        take = library.takes.get(key)
        if take is None:
            take = tracer.takes.get(key)
            if take is None:
                return _record(tracer, key, watch, _Call(body, args, kwargs))
            tracer.identified += 1
        watcher.credit += len(take.ids)
        return _replay(tracer, take, tensors)

    return cast(F, call)


def _value_of(arg: Any, objects: list[object]) -> object:
    """An argument as part of a key. Whatever in it can change, or brings code, is added to `objects` to be watched."""
    kind = type(arg)
    if kind in ATOMS:
        return kind, arg
    if kind is Unknown:
        return kind
    if isinstance(arg, tuple) and not kind.__dictoffset__:
        if kind is not tuple:
            objects.append(kind)
        return kind, *[item if type(item) is int else _value_of(item, objects) for item in arg]
    if isinstance(arg, CONSTANTS):
        objects.append(arg if isinstance(arg, Enum) else kind)  # a member may have fields
        return kind, arg
    objects.append(arg)
    return object


def _moment(tracer: Tracer) -> Moment:
    core, moment = tracer.core, tracer.moment
    if moment is None or moment.state is not core.state:
        key = core.kind, core.state, tracer.ub_top
        moment = tracer.moment = tracer.library.moments.setdefault(key, Moment(core.state))
        core.state = moment.state
    return moment


def _replay(tracer: Tracer, take: Take, tensors: list[GlobalAddress]) -> Any:
    ids, offsets, claims, moment, returned = take
    core = tracer.core
    if tracer.anchors is not None:
        anchors = [*(tensor.anchor for tensor in tensors), None]
        tracer.anchors.update(enumerate((anchors[position] for position, _ in offsets), len(core.offsets)))
        tracer.claims |= claims
    bases = [tensor._offset for tensor in tensors]
    bases.append(0)
    core.repeat(ids, [bases[position] + offset for position, offset in offsets], claims, moment.state)
    tracer.moment = moment
    return returned


def _record(tracer: Tracer, key: object, watch: Watch, call: _Call) -> Any:
    core, token = tracer.core, object()
    marked, bases = _anchored(call.args, token)
    first_row, first_offset, spoiled, identified = len(core.ids), len(core.offsets), tracer.spoiled, tracer.identified
    outer_anchors, outer_claims = tracer.anchors, tracer.claims
    tracer.anchors, tracer.claims = noted, claims = dict[int, Anchor | None](), dict[Buffer, None]()
    try:
        returned = call.body(*marked, **call.kwargs)
    finally:
        tracer.anchors, tracer.claims = outer_anchors, outer_claims
        changed_tensors = _write_back(marked, call.args, token)
        if outer_anchors is not None:
            outer_anchors.update((place, _seen_from_outside(anchor, token)) for place, anchor in noted.items())
            outer_claims |= claims

    anchors = [noted.get(place) for place in range(first_offset, len(core.offsets))]
    # A tensor that reached the body from an enclosing one, but not as an argument, would not move with it.
    can_move = all(anchor is None or anchor.body is token for anchor in anchors)
    if can_move and tracer.spoiled == spoiled and not changed_tensors and _is_constant(returned) and watch.holds():
        offsets = [
            (anchor.position, offset - bases[anchor.position]) if anchor else (-1, offset)
            for anchor, offset in zip(anchors, core.offsets[first_offset:], strict=True)
        ]
        takes = tracer.library.takes if tracer.identified == identified else tracer.takes
        takes[key] = Take(core.ids[first_row:], offsets, claims, _moment(tracer), returned)
    return returned


def _anchored(args: tuple[Any, ...], token: object) -> tuple[list[Any], list[int]]:
    """The arguments with a marked copy of each GM tensor, and the offsets of those."""
    marked, bases, copies = list(args), list[int](), dict[GlobalAddress, GlobalAddress]()
    for place, arg in enumerate(args):
        if isinstance(arg, GlobalAddress):
            if arg not in copies:
                copies[arg] = arg + 0
                copies[arg].anchor = Anchor(token, len(bases), arg.anchor)
            marked[place] = copies[arg]
            bases.append(arg._offset)
    return marked, bases


def _seen_from_outside(anchor: Anchor | None, token: object) -> Anchor | None:
    return anchor.outer if anchor and anchor.body is token else anchor


def _write_back(marked: list[Any], args: tuple[Any, ...], token: object) -> bool:
    """Do to the caller's tensors what the body did to their copies. Returns whether there was anything."""
    changed = [
        (copy, arg) for copy, arg in zip(marked, args, strict=True) if isinstance(arg, GlobalTensor) and copy.version
    ]
    for copy, arg in changed:
        arg.set_global_buffer(copy)
        arg.bypass, arg.anchor = copy.bypass, _seen_from_outside(copy.anchor, token)
    return bool(changed)


def _is_constant(value: object) -> bool:
    """Whether every replay may return this one object."""
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return type(value) in ATOMS or isinstance(value, (*CONSTANTS, Unknown))
