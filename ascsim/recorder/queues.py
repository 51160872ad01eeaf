"""TQue. Its calls never block the scalar pipe: they keep books, and put flags in other pipes' queues."""

from ascsim.base.errors import KernelError
from ascsim.hardware.chip import Chip
from ascsim.isa.op import Op
from ascsim.isa.sync import ALLOC_TENSOR, DEQUE, ENQUE, FREE_ALL_EVENT, FREE_TENSOR
from ascsim.program.instruction import Buffer, Flag, Kind, Pipe
from ascsim.recorder import events
from ascsim.recorder.core import Core
from ascsim.recorder.positions import TPosition, forward_event, home_of
from ascsim.recorder.state import Event, QueueState, Slot, State, replaced

Fifo = tuple[tuple[Buffer, Flag], ...]

_ALLOCATED, _ENQUEUED, _DEQUEUED = Slot("allocated"), Slot("enqueued"), Slot("dequeued")
_NOT_HELD = {
    "free": "was already freed. Remove one free_tensor, or allocate again first.",
    "enqueued": "is still in the queue. Call deque first.",
}


class Queue:
    """A queue between two positions. `depth` is the length of its FIFO, not its number of buffers.

    What changes as it is used is kept in the core's State.
    """

    def __init__(self, name: str, src: TPosition, dst: TPosition, depth: int, chip: Chip | None = None) -> None:
        self.name, self.depth, self.event = name, depth, forward_event(src, dst, chip)
        self.memory = home_of(src, dst, chip)
        self.buffers: list[Buffer] = []
        self._number = 0  # its place in State.queues

    def attach(self, core: Core, buffers: list[Buffer]) -> None:
        self.buffers, self._number = buffers, (*core.state.queues, None).index(None)
        self._update(core, (Slot(),) * len(buffers), 0, ())

    def is_attached(self, core: Core) -> bool:
        queues = core.state.queues
        state = queues[self._number] if self._number < len(queues) else None
        return state is not None and bool(self.buffers) and state.first_buffer is self.buffers[0]

    def detach(self, core: Core) -> None:
        if self.is_attached(core):
            core.state = core.state._replace(queues=replaced(core.state.queues, self._number, None))
        self.buffers = []

    def setting(self) -> tuple[object, ...]:
        """All that its calls depend on, besides the core's State."""
        return self.name, self.depth, self.event, self._number, *self.buffers

    def state(self, core: Core) -> QueueState:
        if self.is_attached(core) and (state := core.state.queues[self._number]):
            return state
        raise KernelError(f"queue '{self.name}' has no buffers: call TPipe.init_buffer on it first")

    def _update(self, core: Core, slots: tuple[Slot, ...], cursor: int, fifo: Fifo) -> None:
        modes, held, queues = core.state
        own = QueueState(self.buffers[0], self.event, slots, cursor, fifo)
        core.state = State(modes, held, replaced(queues, self._number, own))

    def alloc(self, core: Core) -> Buffer:
        own = self.state(core)
        index = self._next_free(core, own.slots, own.cursor)
        buffer, freed = self.buffers[index], own.slots[index].freed
        if freed is None:
            core.issue(ALLOC_TENSOR, (Kind.SCALAR, Pipe.S, buffer))
        else:
            _await(core, ALLOC_TENSOR, freed, buffer)
        self._update(core, replaced(own.slots, index, _ALLOCATED), (index + 1) % len(own.slots), own.fifo)
        return buffer

    def _next_free(self, core: Core, slots: tuple[Slot, ...], cursor: int) -> int:
        for step in range(len(slots)):
            if slots[index := (cursor + step) % len(slots)].phase == "free":
                return index
        core.report(
            "queue-misuse",
            f"alloc_tensor on '{self.name}', but all {len(slots)} of its buffers are in use, so the chip spins for "
            "ever. Call free_tensor first, or give init_buffer more buffers. The simulation reuses one and goes "
            "on, so mend this before any race that follows.",
        )
        return cursor

    def enque(self, core: Core, buffer: Buffer, event: Event | None = None) -> None:
        """`event` replaces the queue's own, for this buffer."""
        own = self.state(core)
        if not self._is_held(core, own, buffer, ENQUE):
            return
        if 0 < self.depth <= len(own.fifo):
            core.report(
                "queue-misuse",
                f"enque on '{self.name}' goes past its depth of {self.depth}, so the chip overwrites a queued handle. "
                f"Call deque first, or declare the queue with depth {len(own.fifo) + 1}.",
            )
        flag = _raise(core, ENQUE, event or self.event, buffer)
        self._pass_on(core, own, buffer, _ENQUEUED, (*own.fifo, (_whole(buffer), flag)))

    def deque(self, core: Core, event: Event | None = None) -> Buffer:
        """`event` replaces the queue's own, and must be the one that the buffer was enqueued with."""
        own = self.state(core)
        if not own.fifo:
            self._report_empty(core, own.slots[own.cursor - 1])
            return self.buffers[own.cursor - 1]
        buffer, flag = own.fifo[0]
        if (awaited := event or self.event) != flag[:2]:
            core.report(
                "queue-misuse",
                f"deque on '{self.name}' waits for {awaited[0].name}_{awaited[1].name}, but enque set "
                f"{flag.source.name}_{flag.target.name}, so the chip hangs. Give both calls the same positions.",
            )
        _await(core, DEQUE, flag, buffer)
        self._pass_on(core, own, buffer, _DEQUEUED, own.fifo[1:])
        return buffer

    def _report_empty(self, core: Core, latest: Slot) -> None:
        """A queue of depth 1 keeps its one handle, which is harmless while the kernel still holds that buffer."""
        problem = f"deque on '{self.name}', which is empty, so the chip"
        if self.depth == 1 and latest == _DEQUEUED:
            core.report("queue-misuse", f"{problem} gives the same buffer again, with no wait. Enque first.", "warning")
        else:
            core.report("queue-misuse", f"{problem} uses a stale handle. Enque first.")

    def bring_forward(self, core: Core, buffer: Buffer) -> None:
        """Make a buffer the next to be dequeued. In a queue of depth 0, the kernel names it."""
        own = self.state(core)
        self._update(core, own.slots, own.cursor, tuple(sorted(own.fifo, key=lambda entry: entry[0] is not buffer)))

    def free(self, core: Core, buffer: Buffer) -> None:
        own = self.state(core)
        if self._is_held(core, own, buffer, FREE_TENSOR):
            producer, consumer = self.event
            flag = _raise(core, FREE_TENSOR, (consumer, producer), buffer)  # whichever pipes have used it
            self._pass_on(core, own, buffer, Slot("free", flag), own.fifo)

    def free_all_events(self, core: Core) -> None:
        own = self.state(core)
        for slot, buffer in zip(own.slots, self.buffers, strict=True):
            if slot.freed is not None:
                _await(core, FREE_ALL_EVENT, slot.freed, buffer)
        self._update(core, tuple(slot._replace(freed=None) for slot in own.slots), own.cursor, own.fifo)

    def _pass_on(self, core: Core, own: QueueState, buffer: Buffer, slot: Slot, fifo: Fifo) -> None:
        """Its phase is kept by the queue that allocates it."""
        if buffer in self.buffers:
            self._update(core, replaced(own.slots, buffer.slot, slot), own.cursor, fifo)
            return
        self._update(core, own.slots, own.cursor, fifo)
        if found := _owner(core, buffer):
            number, owner = found
            owner = owner._replace(slots=replaced(owner.slots, buffer.slot, slot))
            core.state = core.state._replace(queues=replaced(core.state.queues, number, owner))

    def _is_held(self, core: Core, own: QueueState, buffer: Buffer, op: Op) -> bool:
        """Whether the kernel may hand this buffer back. If not, that is a finding."""
        if buffer in self.buffers and own.slots[buffer.slot].phase not in _NOT_HELD:
            return True
        _, owner = _owner(core, buffer) or (None, None)
        call = f"{op} on '{self.name}', but '{buffer.label}'"
        if owner and (problem := _NOT_HELD.get(owner.slots[buffer.slot].phase)):
            core.report("queue-misuse", f"{call} {problem}")
            return False
        problem = f"{call} is not one of its buffers."
        if op is ENQUE:
            is_taken = works = owner is not None or _whole(buffer).kind == "tbuf"
        else:  # the next allocation waits for the event of its own queue
            is_taken, works = owner is not None, owner is not None and owner.event == self.event
        if works:
            problem += " The chip takes it, though the vendor's debug build does not."
        core.report("queue-misuse", f"{problem} Use the queue that allocated it.", "warning" if works else "error")
        return is_taken


def _owner(core: Core, buffer: Buffer) -> tuple[int, QueueState] | None:
    """The number and state of the queue that allocates a buffer. The chip lets any other queue handle it too."""
    return next(((n, each) for n, each in enumerate(core.state.queues) if each and each.owns(buffer)), None)


def _whole(buffer: Buffer) -> Buffer:
    """Only a handle is queued, so a part of a TBuf comes out as the whole."""
    return buffer.parent if buffer.parent and buffer.parent.kind == "tbuf" else buffer


def _raise(core: Core, op: Op, event: Event, buffer: Buffer) -> Flag:
    flag = Flag(*event, events.take(core, event, f"'{buffer.label}'"))
    core.issue(op, (Kind.SET, flag, buffer))
    return flag


def _await(core: Core, op: Op, flag: Flag, buffer: Buffer) -> None:
    core.issue(op, (Kind.WAIT, flag, buffer))
    events.release(core, (flag.source, flag.target), flag.id)
