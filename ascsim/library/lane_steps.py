"""Steps for the routines whose instructions follow the vendor's on the 310P too, and which may need no scratch."""

from collections.abc import Callable

from ascsim.isa.architecture import Each
from ascsim.isa.op import Ref
from ascsim.library.routine import Room
from ascsim.library.steps import Steps
from ascsim.recorder.core import Core

FindRoom = Callable[[], Room]
"""It is called only when scratch is needed, since a kernel with no TPipe has none to spare."""


class LaneSteps(Steps):
    def __init__(self, core: Core, name: str, find_room: FindRoom) -> None:
        super().__init__(core, name)
        self.follows, self._find_room = not core.architecture.has_register_routines, find_room

    def finds_room(self, nbytes: int) -> bool:
        """Whether the scratch has so many bytes. If not, that is a finding."""
        return self.has_spare(nbytes) or self.has_room(nbytes)

    def has_spare(self, nbytes: int) -> bool:
        """The same, for a routine that has a slower way."""
        if nbytes and self.follows:
            self.room = self._find_room()
        return self.room.nbytes >= nbytes

    def takes(self, types: Each[str], target: Ref, *sources: Ref) -> bool:
        """Whether the chip's column lists their types, as `fp16` or as `int8+fp16>fp32`. If not, that is a finding."""
        given = "+".join(dict.fromkeys(str(each.dtype) for each in sources))
        signature = str(target.dtype) if given in (str(target.dtype), "") else f"{given}>{target.dtype}"
        listed = types[self.core.architecture].split()
        if signature not in listed:
            others = f" on {signature}, only on {', '.join(listed)}" * bool(listed)
            self.core.report("unsupported", f"{self.core.chip.name} has no {self.name}{others}.".replace(">", " to "))
        return signature in listed
