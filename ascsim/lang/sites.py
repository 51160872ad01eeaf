"""Which line of a Python kernel made a call, and which lines led there."""

import inspect
from types import CodeType, FrameType

from ascsim.program.site import NOWHERE, Site

_FRAMES_KEPT = 64

LANGUAGE_PACKAGES = frozenset({"ascsim.lang", "ascsim.lang.adv", "ascsim.pyasc"})
"""A frame in one of these is no line of a kernel."""


class Spot:
    """A call in a function, by one chain of callers. A launch has one object for each, so they compare at no cost."""

    __slots__ = ("callees", "site")

    def __init__(self, site: Site) -> None:
        self.site = site
        self.callees: dict[int, _Callee] = {}  # by the id of their code, whose own hash is slow


class _Callee(dict[int, Spot]):
    """The spots of one function, by their place in its bytecode."""

    def __init__(self, code: CodeType, caller: Site | None) -> None:
        self.code, self.caller = code, caller


class Spots:
    """For the frames below `entry`. A function keeps its callers while it runs, so they are looked up once."""

    def __init__(self, entry: FrameType, root: Spot) -> None:
        self._entry, self._root = entry, root
        self._running: dict[FrameType, _Callee] = {}

    def of(self, frame: FrameType | None) -> Spot:
        """That of the innermost frame, from this one outward, that belongs to the kernel."""
        while frame is not None and frame.f_globals.get("__package__") in LANGUAGE_PACKAGES:
            frame = None if frame is self._entry else frame.f_back
        if frame is None:
            return self._root
        callee = self._running.get(frame)
        if callee is None:
            callee = self._enter(frame, self.of(frame.f_back))
        spot = callee.get(frame.f_lasti)
        if spot is None:
            spot = callee[frame.f_lasti] = Spot(Site(callee.code.co_filename, frame.f_lineno, callee.caller))
        return spot

    def _enter(self, frame: FrameType, caller: Spot) -> _Callee:
        code = frame.f_code
        callee = caller.callees.get(id(code))
        if callee is None:
            callee = caller.callees[id(code)] = _Callee(code, None if caller.site is NOWHERE else caller.site)
        if len(self._running) > _FRAMES_KEPT:
            self._running.clear()
        if not code.co_flags & inspect.CO_GENERATOR:  # which anyone may resume
            self._running[frame] = callee
        return callee
