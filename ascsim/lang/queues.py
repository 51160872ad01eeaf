"""TQue. Its calls never block the scalar pipe: they keep books, and put flags in other pipes' queues."""

from typing import Any, Literal, NamedTuple

from ascsim.dtypes import DataType
from ascsim.errors import KernelError
from ascsim.lang import events
from ascsim.lang.core import Core, current, flag_call, scalar_call
from ascsim.lang.enums import MEMORY_OF, TPosition
from ascsim.lang.sites import name_here
from ascsim.lang.tensors import LocalTensor
from ascsim.program.instruction import Buffer, Flag, Kind, Pipe

_INTO: dict[str, events.Event] = {
    "UB": (Pipe.MTE2, Pipe.V),
    "L1": (Pipe.MTE2, Pipe.MTE1),
    "L0A": (Pipe.MTE1, Pipe.M),
    "L0B": (Pipe.MTE1, Pipe.M),
    "BT": (Pipe.MTE1, Pipe.M),
}


def _forward_event(src: TPosition, dst: TPosition) -> events.Event:
    """(producer, consumer). It follows from the positions alone, not from the pipes that touch the buffer."""
    if src == TPosition.CO1:
        return Pipe.M, Pipe.FIX
    if src == TPosition.VECIN and dst in (TPosition.VECOUT, TPosition.GM):
        return Pipe.MTE2, Pipe.MTE3
    if src == TPosition.GM and dst == TPosition.VECOUT:
        return Pipe.MTE2, Pipe.MTE3
    if src == TPosition.VECOUT:
        return Pipe.V, Pipe.MTE3
    if dst == TPosition.VECCALC or MEMORY_OF[dst] not in _INTO:
        raise KernelError(f"a queue cannot lead from {src.name} to {dst.name}. Use a TBuf for scratch memory.")
    return _INTO[MEMORY_OF[dst]]


class _Slot(NamedTuple):
    phase: Literal["free", "allocated", "enqueued"] = "free"
    freed: Flag | None = None  # the backward flag that its next allocation waits for
    dequeued_by: Pipe | None = None


class _Books(NamedTuple):
    slots: tuple[_Slot, ...]
    cursor: int = 0
    fifo: tuple[tuple[int, Flag], ...] = ()

    def with_slot(self, index: int, slot: _Slot) -> tuple[_Slot, ...]:
        return (*self.slots[:index], slot, *self.slots[index + 1 :])


class TQueBind:
    """A queue between two positions. `depth` is the length of its FIFO, not its number of buffers."""

    def __init__(
        self, src: TPosition, dst: TPosition, depth: int = 1, mask: int = 0, *, name: str | None = None
    ) -> None:
        self.name, self.depth = name or name_here("queue"), depth
        self.event = _forward_event(src, dst)
        self.memory = MEMORY_OF[src if src in (TPosition.VECOUT, TPosition.VECIN, TPosition.CO1) else dst]
        self.buffers: list[Buffer] = []

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"TQue.{name} is not a call that ascsim has")

    def attach(self, core: Core, buffers: list[Buffer]) -> None:
        self.buffers = buffers
        core.edit()[self.buffers[0]] = _Books((_Slot(),) * len(buffers))

    def _books(self, core: Core) -> _Books:
        books: _Books | None = core.books.get(self.buffers[0]) if self.buffers else None
        if books is None:
            raise KernelError(f"queue '{self.name}' has no buffers: call TPipe.init_buffer on it first")
        return books

    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        core = current()
        books = self._books(core)
        count = len(books.slots)
        for step in range(count):
            index = (books.cursor + step) % count
            if books.slots[index].phase == "free":
                break
        else:
            index = books.cursor
            core.report(
                "queue-misuse",
                f"alloc_tensor on '{self.name}', but all {count} of its buffers are in use, so the chip spins for "
                "ever. Call free_tensor first, or give init_buffer more buffers. The simulation reuses one and goes "
                "on, so mend this before any race that follows.",
            )
        buffer, freed = self.buffers[index], books.slots[index].freed
        if freed is None:
            core.emit(scalar_call, ("alloc_tensor", 1, buffer))
        else:
            _await(core, "alloc_tensor", freed, buffer)
        core.edit()[self.buffers[0]] = _Books(
            books.with_slot(index, _Slot("allocated")), (index + 1) % count, books.fifo
        )
        return LocalTensor.over(buffer, dtype)

    def enque(
        self, tensor: LocalTensor, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> bool:
        core = current()
        books = self._books(core)
        index = self._held(core, books, tensor, "enque")
        if index is None:
            return True
        if 0 < self.depth <= len(books.fifo):
            core.report(
                "queue-misuse",
                f"enque on '{self.name}' goes past its depth of {self.depth}, so the chip overwrites a queued handle. "
                f"Call deque first, or declare the queue with depth {len(books.fifo) + 1}.",
            )
        event = (
            self.event if src_user_pos is None or dst_user_pos is None else _forward_event(src_user_pos, dst_user_pos)
        )
        flag = _raise(core, "enque", event, self.buffers[index])
        slots = books.with_slot(index, _Slot("enqueued"))
        core.edit()[self.buffers[0]] = _Books(slots, books.cursor, (*books.fifo, (index, flag)))
        return True

    def deque(
        self, dtype: DataType, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> LocalTensor:
        core = current()
        books = self._books(core)
        if not books.fifo:
            core.report(
                "queue-misuse", f"deque on '{self.name}', which is empty, so the chip uses a stale handle. Enque first."
            )
            return LocalTensor.over(self.buffers[books.cursor - 1], dtype)
        index, flag = books.fifo[0]
        _await(core, "deque", flag, self.buffers[index])
        slots = books.with_slot(index, _Slot("allocated", None, flag.target))
        core.edit()[self.buffers[0]] = _Books(slots, books.cursor, books.fifo[1:])
        return LocalTensor.over(self.buffers[index], dtype)

    def free_tensor(self, tensor: LocalTensor) -> None:
        core = current()
        books = self._books(core)
        index = self._held(core, books, tensor, "free_tensor")
        if index is not None:
            producer, consumer = self.event
            flag = _raise(
                core, "free_tensor", (books.slots[index].dequeued_by or consumer, producer), self.buffers[index]
            )
            core.edit()[self.buffers[0]] = _Books(books.with_slot(index, _Slot("free", flag)), books.cursor, books.fifo)

    def free_all_event(self) -> None:
        core = current()
        books = self._books(core)
        for slot, buffer in zip(books.slots, self.buffers, strict=True):
            if slot.freed is not None:
                _await(core, "free_all_event", slot.freed, buffer)
        core.edit()[self.buffers[0]] = books._replace(slots=tuple(slot._replace(freed=None) for slot in books.slots))

    def _held(self, core: Core, books: _Books, tensor: LocalTensor, op: str) -> int | None:
        """The slot of a tensor that the kernel may hand back, or None after a finding."""
        buffer = tensor.ref[0]
        if buffer not in self.buffers:
            problem = f"'{buffer.label}' is not one of its buffers. Use the queue that allocated it."
        elif books.slots[buffer.slot].phase == "free":
            problem = f"'{buffer.label}' was already freed. Remove one free_tensor, or allocate again first."
        elif books.slots[buffer.slot].phase == "enqueued":
            problem = f"'{buffer.label}' is still in the queue. Call deque first."
        else:
            return buffer.slot
        core.report("queue-misuse", f"{op} on '{self.name}', but {problem}")
        return None

    def has_idle_buffer(self) -> bool:
        return any(slot.phase == "free" for slot in self._books(current()).slots)

    def get_tensor_count_in_que(self) -> int:
        return len(self._books(current()).fifo)

    def has_tensor_in_que(self) -> bool:
        return self.get_tensor_count_in_que() > 0

    def vacant_in_que(self) -> bool:
        return self.get_tensor_count_in_que() < self.depth


class TQue(TQueBind):
    def __init__(
        self, pos: TPosition = TPosition.VECIN, depth: int = 1, mask: int = 0, *, name: str | None = None
    ) -> None:
        outgoing = pos in (TPosition.VECOUT, TPosition.CO1)
        super().__init__(pos if outgoing else TPosition.GM, TPosition.GM if outgoing else pos, depth, name=name)


def _raise(core: Core, op: str, event: events.Event, buffer: Buffer) -> Flag:
    flag = Flag(*event, events.take(core, event, f"'{buffer.label}'"))
    core.emit(flag_call, (op, Kind.SET, flag, buffer))
    return flag


def _await(core: Core, op: str, flag: Flag, buffer: Buffer) -> None:
    core.emit(flag_call, (op, Kind.WAIT, flag, buffer))
    events.release(core, flag[:2], flag.id)
