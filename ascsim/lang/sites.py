"""Which line of a Python kernel made a call, and which lines led there."""

import inspect
from types import FrameType

from ascsim.program.site import NOWHERE, Site

_FRAMES_KEPT = 64


class Sites:
    """For the frames below `entry`. A function keeps its callers while it runs, so they are looked up once."""

    def __init__(self, entry: FrameType) -> None:
        self._entry = entry
        self._callers: dict[FrameType, Site | None] = {}

    def of(self, frame: FrameType | None) -> Site:
        """The site of the innermost frame, from this one outward, that belongs to the kernel."""
        known, unknown = self._callers, []
        frame = self._in_kernel(frame)
        while frame is not None and frame not in known:
            unknown.append(frame)
            frame = self._in_kernel(frame.f_back)
        site = None if frame is None else Site(frame.f_code.co_filename, frame.f_lineno, known[frame])
        if unknown and len(known) > _FRAMES_KEPT:
            known.clear()
        for frame in reversed(unknown):
            if not frame.f_code.co_flags & inspect.CO_GENERATOR:  # which anyone may resume
                known[frame] = site
            site = Site(frame.f_code.co_filename, frame.f_lineno, site)
        return site or NOWHERE

    def _in_kernel(self, frame: FrameType | None) -> FrameType | None:
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            if frame is self._entry:
                return None
            frame = frame.f_back
        return frame
