"""What all the Matmul objects of a cube core share: L0, its flags, and one region of L1 that they take turns at."""

from ascsim.base.arith import align_up
from ascsim.program.instruction import Buffer, Memory, Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder.allocator import Allocator
from ascsim.recorder.core import Claim, Core
from ascsim.recorder.events import set_flag, wait_flag
from ascsim.recorder.positions import TPosition
from ascsim.recorder.queues import Queue

FILLED, EMPTIED = (Pipe.MTE1, Pipe.M), (Pipe.M, Pipe.MTE1)
BIAS_ID = 2  # ids 0 and 1 of those two events are for the halves of L0A and L0B


def bring_in(core: Core, buffer: Buffer) -> None:
    core.buffers[buffer] = None


class Station:
    def __init__(self, pipe: Allocator | None) -> None:
        """A server has the whole of each memory, and so no TPipe to share it with."""
        self._pipe, self.queues, self.is_open, self.l1_end = pipe, list[Queue](), True, 0
        self._starts: dict[Memory, int] = {}

    def start(self, memory: Memory) -> int:
        """The TPipe's top as the first object found it."""
        return self._starts.setdefault(memory, self._pipe.top(memory) if self._pipe else 0)

    def reach(self, memory: Memory, address: int) -> None:
        if self._pipe:
            self._pipe.skip_to(memory, address)
        if memory == "L1":
            self.l1_end = max(self.l1_end, address)


class _Lodging(Station):
    def __init__(self, core: Core, pipe: Allocator) -> None:
        super().__init__(pipe)
        for event_id in range(BIAS_ID + 1):
            set_flag(core, EMPTIED, event_id)

    def leave(self, core: Core) -> None:
        self.is_open = False
        for queue in self.queues:
            if queue.is_attached(core):
                queue.free_all_events(core)
        for event_id in range(BIAS_ID + 1):
            wait_flag(core, EMPTIED, event_id)


def station_of(core: Core, pipe: Allocator) -> Station:
    """That of a cube core, which lasts as long as its TPipe's buffers."""
    if not isinstance(pipe.lodger, _Lodging):
        pipe.lodger = _Lodging(core, pipe)
    return pipe.lodger


class Plot:
    """Lays out the buffers of one object, from the start of the station's region."""

    def __init__(self, core: Core, station: Station) -> None:
        self._core, self._station = core, station
        self._tops: dict[Memory, int] = {}
        self.queues: list[Queue] = []
        self.buffers: list[Buffer] = []

    def buffer(self, name: str, memory: Memory, nbytes: int) -> Buffer:
        nbytes = align_up(nbytes, BLOCK_BYTES)
        return self._claim(Claim(f"Matmul's {name}", memory, self._take(memory, nbytes), nbytes, "tbuf"))

    def fixed(self, name: str, memory: Memory, address: int, nbytes: int) -> Buffer:
        return self._claim(Claim(f"Matmul's {name}", memory, address, nbytes, "tbuf"))

    def queue(self, name: str, ends: tuple[TPosition, TPosition], count: int, nbytes: int) -> Queue:
        queue, nbytes = Queue(f"Matmul's {name}", *ends, 1, self._core.chip), align_up(nbytes, BLOCK_BYTES)
        claims = [
            Claim(queue.name, queue.memory, self._take(queue.memory, nbytes), nbytes, "queue", slot=slot, slots=count)
            for slot in range(count)
        ]
        queue.attach(self._core, list(map(self._claim, claims)))
        self.queues.append(queue)
        self._station.queues.append(queue)
        return queue

    def set_aside(self, buffer: Buffer) -> None:
        """Leave it out of the core's map until `bring_in`. Tilings count on a bias that is never set taking no room."""
        self._core.buffers.pop(buffer, None)

    def _take(self, memory: Memory, nbytes: int) -> int:
        address = self._tops.get(memory, self._station.start(memory))
        self._tops[memory] = address + nbytes
        self._station.reach(memory, address + nbytes)
        return address

    def _claim(self, claim: Claim) -> Buffer:
        self.buffers.append(self._core.claim(claim))
        return self.buffers[-1]
