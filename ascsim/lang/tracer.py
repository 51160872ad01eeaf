"""Runs a Python kernel on one of the recorder's cores, and keeps what only Python needs: frames and replays."""

import sys
from array import array
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import define, field, frozen

from ascsim.base.errors import KernelError
from ascsim.hardware.chip import Chip
from ascsim.lang.sites import Spot, Spots
from ascsim.program.instruction import Buffer
from ascsim.program.site import NOWHERE
from ascsim.recorder.core import Core
from ascsim.recorder.recording import FrontEnd
from ascsim.recorder.shared import StartAgain
from ascsim.recorder.state import State

if TYPE_CHECKING:
    from ascsim.lang.watch import Watcher


class Anchor(NamedTuple):
    """Marks every view of one GM argument, while the replayable body that received it is recorded."""

    body: object
    position: int
    outer: "Anchor | None"


@frozen(eq=False)
class Moment:
    """A core's State. Equal ones share one Moment, which is then compared at no cost."""

    state: State


class Take(NamedTuple):
    """What one run of a replayable body did."""

    ids: "array[int]"
    offsets: list[tuple[int, int]]  # (which GM argument, bytes past it); argument -1 is address 0
    claims: dict[Buffer, None]
    moment: Moment
    returned: Any


@define
class Switch:
    is_on: bool = True


@frozen
class Library:
    """What any core of a launch may replay."""

    switch: Switch  # which lasts when the recording starts again
    takes: dict[object, Take] = field(factory=dict)
    moments: dict[object, Moment] = field(factory=dict)
    watchers: "dict[int, Watcher]" = field(factory=dict)  # by the id of each body's code
    tokens: dict[object, object] = field(factory=dict)  # for the fingerprints of Python state
    root: Spot = field(factory=lambda: Spot(NOWHERE))


class Tracer:
    def __init__(self, core: Core, library: Library, entry: FrameType) -> None:
        self.core, self.library, self.spots = core, library, Spots(entry, library.root)
        self.tpipe: Any = None  # the live TPipe
        self.ub_top: int | None = None  # the end of its buffers
        self.takes: dict[object, Take] = {}  # those that depend on which core this is
        self.moment: Moment | None = None  # the last one that this core was in
        # While a body is recorded: the anchor of each GM offset by its place, and the memory that is claimed.
        self.anchors: dict[int, Anchor | None] | None = None
        self.claims: dict[Buffer, None] = {}
        self.identified = 0  # rises when the kernel asks which core this is
        self.spoiled = 0  # rises when something happens that cannot be replayed

    def here(self) -> Core:
        return self.core.at(self.spots.of(sys._getframe(2)).site)

    def anchor_next(self, anchor: Anchor | None) -> None:
        """Say where the next access to GM got its offset from."""
        if self.anchors is not None:
            self.anchors[len(self.core.offsets)] = anchor

    def anchor_the_rest(self, first: int) -> None:
        """For a call that made many accesses to one tensor: all have the anchor that was given for the first."""
        if self.anchors is not None:
            self.anchors.update(dict.fromkeys(range(first, len(self.core.offsets)), self.anchors[first]))

    def stop_replaying(self) -> None:
        """Something has changed that replay takes to be constant, so what was replayed may be wrong already."""
        was_on, self.library.switch.is_on = self.library.switch.is_on, False
        if was_on and self.library.watchers:
            raise StartAgain(self.core.shared.kernel_type)

    def claimed(self, buffer: Buffer) -> Buffer:
        if self.anchors is not None and buffer in self.core.buffers:
            self.claims[buffer] = None
        return buffer


class Leave(BaseException):  # not an Exception, so that no kernel catches it
    """This core has no more to do."""


_running: ContextVar[Tracer] = ContextVar("running")


def current() -> Tracer:
    try:
        return _running.get()
    except LookupError:
        raise KernelError(
            "this call only works inside a running kernel. "
            "Launch it with ascsim.launch(kernel, ...) or kernel[block_dim](...)."
        ) from None


def here() -> Core:
    """The running core, at the line of the kernel that is calling."""
    tracer = current()
    return tracer.core.at(tracer.spots.of(sys._getframe(2)).site)


def running_core() -> Core | None:
    return tracer.core if (tracer := _running.get(None)) else None


def running_chip() -> Chip | None:
    return tracer.core.chip if (tracer := _running.get(None)) else None


def spoil_replay() -> None:
    """The kernel has done what a replay would not, such as to print, or to ask where a GM tensor lies."""
    if tracer := _running.get(None):
        tracer.spoiled += 1


def front_end(kernel: Callable[[], object]) -> FrontEnd:
    switch = Switch()
    return lambda: partial(_run, kernel, Library(switch))


def _run(kernel: Callable[[], object], library: Library, core: Core) -> None:
    token = _running.set(Tracer(core, library, sys._getframe()))
    try:
        kernel()
    except Leave:
        pass
    except AttributeError as error:
        # Tensors word it now, because a `__getattr__` would slow every use of them.
        if explain := getattr(type(error.obj), "_lacking", None):
            raise explain(error.name).with_traceback(error.__traceback__) from None
        raise
    finally:
        _running.reset(token)
