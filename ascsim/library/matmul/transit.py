"""A cube core cannot reach a vector core's UB, so operands there pass through the system workspace."""

from collections.abc import Sequence

from ascsim.base.arith import align_down, align_up
from ascsim.base.dtypes import uint8
from ascsim.base.errors import KernelError
from ascsim.isa.copies import DATA_COPY, DATA_COPY_PAD, Bursts, Pads
from ascsim.library.matmul.places import Place
from ascsim.library.matmul.sums import Written
from ascsim.library.routine import MOST_BURSTS
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import moves
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over

_MESSAGES_BYTES, _WORKSPACE_BYTES, _LINE_BYTES = 1 << 20, 16 << 20, 512


class Ring:
    """One vector core's part of the system workspace, which is as large as its UB if there is room."""

    def __init__(self, core: Core, workspace: Place | None) -> None:
        share = align_down((_WORKSPACE_BYTES - _MESSAGES_BYTES) // core.chip.vector_cores, _LINE_BYTES)
        self._size = min(share, align_up(core.chip.ub_bytes, _LINE_BYTES))
        start = _MESSAGES_BYTES + core.number % core.chip.vector_cores * self._size
        self._start, self._head = workspace and workspace.after(start), 0
        self._parts: dict[object, range] = {}

    def take(self, user: object, tensor: Place) -> Place:
        """Room for a copy of a tensor, which is the user's until it asks again."""
        if self._start is None:
            raise KernelError(
                "a Matmul with an operand in UB needs the system workspace, and this one's is null. In C++, mark that "
                "parameter __kfc_workspace__, or define HAVE_WORKSPACE and perhaps HAVE_TILING as your build does"
            )
        self._parts.pop(user, None)
        nbytes = align_up(_length(tensor), BLOCK_BYTES)
        for start in (self._head, 0, *(part.stop for part in self._parts.values())):
            is_free = all(part.stop <= start or start + nbytes <= part.start for part in self._parts.values())
            if is_free and start + nbytes <= self._size:
                self._parts[user], self._head = range(start, start + nbytes), start + nbytes
                return self._start.after(start).viewed(tensor.ref.dtype)
        raise KernelError(f"the Matmul operands in UB need more than this core's {self._size:,} bytes of workspace")

    def give_back(self, user: object) -> None:
        self._parts.pop(user, None)


def _length(tensor: Place) -> int:
    return tensor.nbytes or tensor.ref.buffer.end - tensor.ref.address


def copy_out(core: Core, dst: Place, tensor: Place) -> None:
    hand_over(core, Pipe.V, Pipe.MTE3)
    bursts = Bursts(1, _length(tensor) // BLOCK_BYTES, 0, 0)
    moves.copy(core, DATA_COPY, dst.viewed(uint8).ref, tensor.viewed(uint8).ref, dst.gm, (bursts,))


def copy_back(core: Core, tensor: Place, src: Place, parts: Sequence[Written]) -> None:
    """Only what the cube core has written, where the library takes the whole tensor with whatever lies there."""
    for part in _joined(parts):
        room = _length(tensor) - part.start
        lines = min(part.lines, (room - part.length) // part.pitch + 1) if part.lines > 1 else 1
        if room > 0 and lines > 0:
            length, gap = min(part.length, room), part.pitch - part.length
            bursts, source = Bursts(lines, length, gap, gap // BLOCK_BYTES), src.after(part.start)
            dst = tensor.after(part.start).ref
            moves.copy(core, DATA_COPY_PAD, dst, source.ref, source.gm, (bursts, True, Pads()))


def _joined(parts: Sequence[Written]) -> Sequence[Written]:
    """As one line, if they leave no gap or UB cannot take them apart."""
    if not parts:
        return parts
    start, end = align_down(min(part.start for part in parts), BLOCK_BYTES), max(part.end for part in parts)
    is_dense = sum(part.lines * part.length for part in set(parts)) >= end - start
    if is_dense or any(
        part.start % BLOCK_BYTES or part.pitch % BLOCK_BYTES or part.lines > MOST_BURSTS for part in parts
    ):
        return [Written(start, 1, end - start, end - start)]
    return list(dict.fromkeys(parts))
