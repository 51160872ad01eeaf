"""TPipe and TBuf. Memory is handed out upward in call order, with no gaps and no reuse."""

from collections import Counter
from operator import index
from typing import Any

from ascsim.arith import align_down, align_up
from ascsim.dtypes import DataType
from ascsim.errors import KernelError
from ascsim.lang import events
from ascsim.lang.core import current, scalar_call, whole
from ascsim.lang.enums import MEMORY_OF, HardEvent, TPosition
from ascsim.lang.queues import TQueBind
from ascsim.lang.sites import name_here
from ascsim.lang.sync import drain
from ascsim.lang.tensors import LocalTensor
from ascsim.program.instruction import Buffer, Memory
from ascsim.program.pattern import BLOCK_BYTES

MAX_BUFFERS = 64
_LIBRARY_RESERVE_BYTES = 128


class TBuf:
    """One scratch buffer, with no flags."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, *, name: str | None = None) -> None:
        self.name, self.memory = name or name_here("buffer"), MEMORY_OF[pos]
        self.buffers: list[Buffer] = []

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"TBuf.{name} is not a call that ascsim has")

    def _buffer(self) -> Buffer:
        if not self.buffers:
            raise KernelError(f"TBuf '{self.name}' has no memory: call TPipe.init_buffer on it first")
        return self.buffers[0]

    def get(self, dtype: DataType, len: int | None = None) -> LocalTensor:
        buffer = self._buffer()
        if len is not None and dtype.nbytes(len) > buffer.nbytes:
            current().report(
                "out-of-bounds",
                f"get asks for {dtype.nbytes(len):,} bytes of '{self.name}', which has {buffer.nbytes:,}. "
                "Give init_buffer that many; its length is in bytes, not elements.",
            )
        return LocalTensor.over(buffer, dtype, size=whole(len))

    def get_with_offset(self, size: int, buf_offset: int, dtype: DataType, *, name: str | None = None) -> LocalTensor:
        """A view of `size` elements that starts `buf_offset` bytes in."""
        parent, nbytes = self._buffer(), dtype.nbytes(index(whole(size)))
        address = parent.address + index(whole(buf_offset))
        view = current().buffer(name or name_here("view"), self.memory, address, nbytes, "view", parent)
        return LocalTensor.over(view, dtype)


class TPipe:
    def __init__(self) -> None:
        core = current()
        if core.pipe is not None:
            core.report(
                "queue-misuse", "a second TPipe is alive on this core, which hangs the chip. Destroy the first."
            )
        core.pipe = self
        core.spoiled += 1
        core.emit(scalar_call, ("tpipe",))
        self._tops: Counter[Memory] = Counter()
        self._owners: list[TQueBind | TBuf] = []

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"TPipe.{name} is not a call that ascsim has")

    def init_buffer(
        self,
        que: TQueBind | TBuf | None = None,
        num: int | None = None,
        len: int | None = None,
        *,
        buf: TBuf | None = None,
        bytes: int | None = None,
    ) -> None:
        """`init_buffer(que, num, len)` or `init_buffer(buf, bytes)`. Lengths are bytes, rounded up to 32."""
        owner, sizes = que or buf, [index(whole(size)) for size in (num, len, bytes) if size is not None]
        match owner, sizes:
            case TQueBind(), [count, length]:
                self._allocate(owner, count, length)
            case TBuf(), [length]:
                self._allocate(owner, 1, length)
            case _:
                raise KernelError("init_buffer takes (queue, number of buffers, bytes) or (TBuf, bytes)")

    def _allocate(self, owner: TQueBind | TBuf, count: int, length: int) -> None:
        core = current()
        core.spoiled += 1
        total = count + sum(len(other.buffers) for other in self._owners)
        if length <= 0 or count < 1:
            core.report(
                "field-range", f"'{owner.name}' asks for {count} buffers of {length} bytes. Both must be positive."
            )
        elif total > MAX_BUFFERS:
            core.report(
                "field-range",
                f"'{owner.name}' brings the TPipe to {total} buffers, and it holds {MAX_BUFFERS}. Merge some buffers.",
            )
        count, length = min(max(count, 1), 4 * MAX_BUFFERS), align_up(max(length, 0), BLOCK_BYTES)
        top, is_queue = self._tops[owner.memory], isinstance(owner, TQueBind)
        owner.buffers = [
            core.buffer(
                owner.name,
                owner.memory,
                top + slot * length,
                length,
                "queue" if is_queue else "tbuf",
                None,
                (slot, count),
            )
            for slot in range(count)
        ]
        if isinstance(owner, TQueBind):
            owner.attach(core, owner.buffers)
        self._tops[owner.memory] += count * length
        self._owners.append(owner)
        core.emit(scalar_call, ("init_buffer",))

    def pop_stack_buffer(self, dtype: DataType) -> LocalTensor:
        """Ours: the UB above the last buffer, which Ascend C's library routines take as their scratch."""
        core, top = current(), self._tops["UB"]
        spare = align_down(max(0, core.chip.ub_bytes - _LIBRARY_RESERVE_BYTES - top), BLOCK_BYTES)
        return LocalTensor.over(core.buffer("library scratch", "UB", top, spare, "library"), dtype)

    def alloc_event_id(self, event: HardEvent) -> int:
        return events.take(current(), event, "alloc_event_id")

    def fetch_event_id(self, event: HardEvent) -> int:
        """The lowest free id. It is not reserved."""
        core = current()
        event_id = events.take(core, event, "fetch_event_id")
        events.release(core, event, event_id)
        return event_id

    def release_event_id(self, id: int, event: HardEvent) -> None:
        events.release(current(), event, id)

    def reset(self) -> None:
        """Wait for freed buffers, then take back all memory and event ids."""
        core = current()
        core.spoiled += 1
        for owner in self._owners:
            if isinstance(owner, TQueBind):
                owner.free_all_event()
        books = core.edit()
        for key in [key for key in books if isinstance(key, tuple | Buffer)]:
            del books[key]
        self._tops.clear()
        self._owners.clear()

    def destroy(self) -> None:
        core = current()
        self.reset()
        core.pipe = None
        drain(core)


def get_tpipe_ptr() -> TPipe:
    pipe = current().pipe
    if pipe is None:
        raise KernelError("get_tpipe_ptr() needs a live TPipe: create one first")
    return pipe
