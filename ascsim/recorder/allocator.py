"""TPipe, TBufPool and TBuf. Memory is handed out upward in call order, with no gaps and no reuse."""

from collections import Counter
from typing import Protocol

from ascsim.base.arith import align_down, align_up
from ascsim.base.errors import KernelError
from ascsim.isa.scalar import INIT_BUFFER
from ascsim.program.instruction import Buffer, BufferKind, Memory
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import modes
from ascsim.recorder.core import Claim, Core
from ascsim.recorder.queues import Queue
from ascsim.recorder.state import UNUSED_EVENTS
from ascsim.recorder.sync import drain

MAX_BUFFERS, MAX_POOLED_BUFFERS = 64, 16
_LIBRARY_RESERVE_BYTES = 128


class Scratch:
    """A TBuf: one buffer, with no flags."""

    def __init__(self, name: str, memory: Memory) -> None:
        self.name, self.memory = name, memory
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

    def view(self, core: Core, name: str, offset: int, nbytes: int, must_fit: bool = False) -> Buffer:
        kind: BufferKind = "view" if must_fit else "loose_view"
        return core.claim(Claim(name, self.memory, self.buffer.address + offset, nbytes, kind, self.buffer))


class Arena:
    """What a TPipe and a TBufPool share."""

    def __init__(self, title: str, most_buffers: int) -> None:
        self._title, self._most_buffers = title, most_buffers
        self._tops: Counter[Memory] = Counter()
        self._owners: list[Queue | Scratch] = []
        self._pools: list[Pool] = []

    def _take(self, core: Core, name: str, memory: Memory, nbytes: int) -> int:
        """The address of so many more bytes."""
        self._tops[memory] += nbytes
        return self._tops[memory] - nbytes

    def allocate(self, core: Core, owner: Queue | Scratch, count: int, length: int) -> None:
        """`count` buffers of `length` bytes, rounded up to 32."""
        owner.name = self._own_name(owner)
        self._check_request(core, owner.name, count, length)
        count, length = min(max(count, 1), 4 * MAX_BUFFERS), align_up(max(length, 0), BLOCK_BYTES)
        top = self._take(core, owner.name, owner.memory, count * length)
        kind: BufferKind = "queue" if isinstance(owner, Queue) else "tbuf"
        claims = [
            Claim(owner.name, owner.memory, top + slot * length, length, kind, slot=slot, slots=count)
            for slot in range(count)
        ]
        owner.attach(core, list(map(core.claim, claims)))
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
            message = f"'{name}' asks for {count} buffers of {length} bytes. Both must be positive."
            # Kernels ask for none where a routine needs no scratch, and any use of it is out of bounds.
            core.report("field-range", message, "warning" if length == 0 and count > 0 else "error")
        elif total > self._most_buffers:
            message = f"'{name}' brings {self._title} to {total} buffers, and it holds {self._most_buffers}."
            core.report("field-range", f"{message} Merge some buffers.")

    def allocate_pool(self, core: Core, pool: "Pool", length: int, shared: "Pool | None") -> None:
        """With `shared`, the two pools take turns at the same memory."""
        length = align_up(max(length, 0), BLOCK_BYTES)
        if shared is None:
            address = self._take(core, pool.name, pool.memory, length)
            pool.region = core.claim(Claim(pool.name, pool.memory, address, length, "pool"))
        else:
            pool.region = shared.checked_region()
            if length > pool.region.nbytes:
                sizes = f"asks for {length:,} bytes of '{shared.name}', which has {pool.region.nbytes:,}"
                core.report("out-of-bounds", f"'{pool.name}' {sizes}. Enlarge that pool.")
        pool.forget(core)
        if pool not in self._pools:
            self._pools.append(pool)
        core.issue(INIT_BUFFER)

    def release(self, core: Core) -> None:
        """Wait for freed buffers, then take back all memory."""
        for pool in self._pools:
            pool.release(core)
        for owner in self._owners:
            if isinstance(owner, Queue) and owner.is_attached(core):
                owner.free_all_events(core)
        self.forget(core)

    def forget(self, core: Core) -> None:
        for owner in self._owners:
            if isinstance(owner, Queue):
                owner.detach(core)
        self._tops.clear()
        self._owners.clear()
        self._pools.clear()


class Pool(Arena):
    """A TBufPool: a part of one memory, which can be handed out again and again."""

    def __init__(self, name: str, memory: Memory, most_buffers: int) -> None:
        if not 1 <= most_buffers <= MAX_POOLED_BUFFERS:
            raise KernelError(f"buf_id_size of '{name}' must be 1 to {MAX_POOLED_BUFFERS}, not {most_buffers}")
        super().__init__(f"'{name}' (by its buf_id_size)", most_buffers)
        self.name, self.memory = name, memory
        self.region: Buffer | None = None

    def checked_region(self) -> Buffer:
        if self.region is None:
            raise KernelError(f"TBufPool '{self.name}' has no memory: call init_buf_pool for it first")
        return self.region

    def _take(self, core: Core, name: str, memory: Memory, nbytes: int) -> int:
        region, offset = self.checked_region(), super()._take(core, name, memory, nbytes)
        if memory != self.memory:
            core.report("unsupported", f"'{name}' is for {memory}, and '{self.name}' is a pool of {self.memory}.")
        elif offset + nbytes > region.nbytes:
            core.report(
                "out-of-bounds",
                f"'{name}' brings the pool '{self.name}' to {offset + nbytes:,} bytes, and it has {region.nbytes:,}. "
                "Give init_buf_pool that many, or reset the pool before it is used again.",
            )
        return region.address + offset


class Lodger(Protocol):
    """A part of the library that keeps memory and flags for as long as a TPipe does."""

    def leave(self, core: Core) -> None: ...


def _report_second_pipe(core: Core) -> None:
    """Only on a cube core does a TPipe set flags. On a vector core, the vendor's operators use several in turn."""
    problem = "a second TPipe is alive on this core"
    if core.kind == "AIC":
        core.report("queue-misuse", f"{problem}, which hangs the chip. Destroy the first.")
    else:
        message = f"{problem}, and both give out the same addresses and event ids. Destroy the first."
        core.report("queue-misuse", message, "warning")


class Allocator(Arena):
    """A TPipe."""

    def __init__(self, core: Core) -> None:
        super().__init__("the TPipe", MAX_BUFFERS)
        self.lodger: Lodger | None = None
        if core.close_tpipe is not None:
            _report_second_pipe(core)
        modes.initialise(core)
        self._open(core)

    def _open(self, core: Core) -> None:
        site = core.site
        core.close_tpipe = lambda: self.release(core.at(site))  # its closing barrier is the end of the kernel
        core.has_had_tpipe = True
        core.start_framework()

    def init(self, core: Core) -> None:
        """Start again. Unlike `reset`, it does not wait for freed buffers."""
        self.forget(core)
        self._open(core)

    @property
    def ub_top(self) -> int:
        return self.top("UB")

    def spare_ub(self, core: Core) -> Buffer:
        """The UB above the last buffer, which Ascend C's library routines take as their scratch."""
        top = self.ub_top
        spare = align_down(max(0, core.chip.ub_bytes - _LIBRARY_RESERVE_BYTES - top), BLOCK_BYTES)
        return core.claim(Claim("library scratch", "UB", top, spare, "library"))

    def top(self, memory: Memory) -> int:
        return self._tops[memory]

    def skip_to(self, memory: Memory, address: int) -> None:
        """Hand out nothing more below an address."""
        self._tops[memory] = max(self._tops[memory], address)

    def forget(self, core: Core) -> None:
        lodger, self.lodger = self.lodger, None
        if lodger:
            lodger.leave(core)
        super().forget(core)
        core.state = core.state._replace(events=UNUSED_EVENTS, queues=())

    def reset(self, core: Core) -> None:
        self.release(core)
        modes.initialise(core)

    def destroy(self, core: Core) -> None:
        self.release(core)
        core.close_tpipe = None
        drain(core)
