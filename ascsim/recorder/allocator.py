"""TPipe and TBuf. Memory is handed out upward in call order, with no gaps and no reuse."""

from collections import Counter

from ascsim.base.arith import align_down, align_up
from ascsim.base.errors import KernelError
from ascsim.isa.scalar import INIT_BUFFER, TPIPE
from ascsim.program.instruction import Buffer, BufferKind, Memory
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder.core import Claim, Core
from ascsim.recorder.positions import MEMORY_OF, TPosition
from ascsim.recorder.queues import Queue
from ascsim.recorder.state import UNUSED_EVENTS
from ascsim.recorder.sync import drain

MAX_BUFFERS = 64
_LIBRARY_RESERVE_BYTES = 128


class Scratch:
    """A TBuf: one buffer, with no flags."""

    def __init__(self, name: str, position: TPosition) -> None:
        self.name, self.memory = name, MEMORY_OF[position]
        self.buffers: list[Buffer] = []

    def attach(self, core: Core, buffers: list[Buffer]) -> None:
        self.buffers = buffers

    def setting(self) -> tuple[object, ...]:
        """All that its calls depend on."""
        return self.name, self.memory, *self.buffers

    @property
    def buffer(self) -> Buffer:
        if not self.buffers:
            raise KernelError(f"TBuf '{self.name}' has no memory: call TPipe.init_buffer on it first")
        return self.buffers[0]

    def check_room(self, core: Core, nbytes: int) -> None:
        if nbytes > self.buffer.nbytes:
            core.report(
                "out-of-bounds",
                f"get asks for {nbytes:,} bytes of '{self.name}', which has {self.buffer.nbytes:,}. "
                "Give init_buffer that many; its length is in bytes, not elements.",
            )

    def view(self, core: Core, name: str, offset: int, nbytes: int) -> Buffer:
        return core.claim(Claim(name, self.memory, self.buffer.address + offset, nbytes, "view", self.buffer))


class Allocator:
    """A TPipe."""

    def __init__(self, core: Core) -> None:
        if core.close_tpipe is not None:
            message = "a second TPipe is alive on this core, which hangs the chip. Destroy the first."
            core.report("queue-misuse", message)
        self._tops: Counter[Memory] = Counter()
        self._owners: list[Queue | Scratch] = []
        site = core.site
        core.close_tpipe = lambda: self.reset(core.at(site))  # its closing barrier is the end of the kernel
        core.issue(TPIPE)

    def allocate(self, core: Core, owner: Queue | Scratch, count: int, length: int) -> None:
        """`count` buffers of `length` bytes, rounded up to 32."""
        owner.name = self._own_name(owner)
        self._check_request(core, owner.name, count, length)
        count, length = min(max(count, 1), 4 * MAX_BUFFERS), align_up(max(length, 0), BLOCK_BYTES)
        top = self._tops[owner.memory]
        kind: BufferKind = "queue" if isinstance(owner, Queue) else "tbuf"
        claims = [
            Claim(owner.name, owner.memory, top + slot * length, length, kind, slot=slot, slots=count)
            for slot in range(count)
        ]
        owner.attach(core, list(map(core.claim, claims)))
        self._tops[owner.memory] += count * length
        self._owners.append(owner)
        core.issue(INIT_BUFFER)

    def _own_name(self, owner: Queue | Scratch) -> str:
        """One line, in a loop or in a class, can make several queues. Reports must tell them apart."""
        taken = {other.name for other in self._owners if other is not owner}
        name, number = owner.name, 1
        while name in taken:
            number += 1
            name = f"{owner.name} #{number}"
        return name

    def _check_request(self, core: Core, name: str, count: int, length: int) -> None:
        total = count + sum(len(owner.buffers) for owner in self._owners)
        if length <= 0 or count < 1:
            core.report("field-range", f"'{name}' asks for {count} buffers of {length} bytes. Both must be positive.")
        elif total > MAX_BUFFERS:
            message = f"'{name}' brings the TPipe to {total} buffers, and it holds {MAX_BUFFERS}. Merge some buffers."
            core.report("field-range", message)

    @property
    def ub_top(self) -> int:
        return self._tops["UB"]

    def spare_ub(self, core: Core) -> Buffer:
        """The UB above the last buffer, which Ascend C's library routines take as their scratch."""
        top = self.ub_top
        spare = align_down(max(0, core.chip.ub_bytes - _LIBRARY_RESERVE_BYTES - top), BLOCK_BYTES)
        return core.claim(Claim("library scratch", "UB", top, spare, "library"))

    def reset(self, core: Core) -> None:
        """Wait for freed buffers, then take back all memory and event ids."""
        for owner in self._owners:
            if isinstance(owner, Queue):
                owner.free_all_events(core)
        core.state = core.state._replace(events=UNUSED_EVENTS, queues=())
        self._tops.clear()
        self._owners.clear()

    def destroy(self, core: Core) -> None:
        self.reset(core)
        core.close_tpipe = None
        drain(core)
