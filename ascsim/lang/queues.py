"""TQue and TQueBind."""

from typing import Any

from ascsim.base.dtypes import DataType
from ascsim.lang.names import name_here
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import current, here, running_chip
from ascsim.recorder.positions import TPosition, ends_of, forward_event
from ascsim.recorder.queues import Queue
from ascsim.recorder.state import Event


def _event(src: TPosition | None, dst: TPosition | None) -> Event | None:
    return None if src is None or dst is None else forward_event(src, dst, running_chip())


class TQueBind:
    """A queue between two positions. `depth` is the length of its FIFO, not its number of buffers."""

    def __init__(
        self,
        src: TPosition = TPosition.VECIN,
        dst: TPosition = TPosition.VECIN,
        depth: int = 1,
        mask: int = 0,
        *,
        name: str | None = None,
    ) -> None:
        self.name, self.depth = name or name_here("queue"), depth
        self._books = Queue(self.name, src, dst, depth, running_chip())

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"TQue.{name} is not a call that ascsim has")

    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        """Take the next free buffer. The producer's pipe waits for the flag of its last `free_tensor`."""
        return LocalTensor.over(self._books.alloc(here()), dtype)

    def enque(
        self, tensor: LocalTensor, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> bool:
        """Push a buffer, and set a flag in the producer's pipe. Two positions choose another flag."""
        self._books.enque(here(), tensor.ref.buffer, _event(src_user_pos, dst_user_pos))
        return True

    def deque(
        self, dtype: DataType, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> LocalTensor:
        """Pop the oldest buffer. The consumer's pipe waits for the flag of its `enque`."""
        return LocalTensor.over(self._books.deque(here(), _event(src_user_pos, dst_user_pos)), dtype)

    def free_tensor(self, tensor: LocalTensor) -> None:
        """Give a buffer back, and set a flag in the consumer's pipe."""
        self._books.free(here(), tensor.ref.buffer)

    def free_all_event(self) -> None:
        """Wait for the flags of freed buffers, and give their ids back."""
        self._books.free_all_events(here())

    def has_idle_buffer(self) -> bool:
        """Whether a buffer is free, in program order."""
        return any(slot.phase == "free" for slot in self._books.state(current().core).slots)

    def get_tensor_count_in_que(self) -> int:
        """How many buffers are enqueued, in program order."""
        return len(self._books.state(current().core).fifo)

    def has_tensor_in_que(self) -> bool:
        """Whether `deque` has a buffer to give."""
        return self.get_tensor_count_in_que() > 0

    def vacant_in_que(self) -> bool:
        """Whether the FIFO has room for an `enque`."""
        return self.get_tensor_count_in_que() < self.depth


class TQue(TQueBind):
    """A TQueBind whose other end follows from its position: VECIN leads from GM, and VECOUT to it."""

    def __init__(
        self, pos: TPosition = TPosition.VECIN, depth: int = 1, mask: int = 0, *, name: str | None = None
    ) -> None:
        super().__init__(*ends_of(pos), depth, name=name)
