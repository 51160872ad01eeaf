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
        return LocalTensor.over(self._books.alloc(here()), dtype)

    def enque(
        self, tensor: LocalTensor, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> bool:
        self._books.enque(here(), tensor.ref.buffer, _event(src_user_pos, dst_user_pos))
        return True

    def deque(
        self, dtype: DataType, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> LocalTensor:
        return LocalTensor.over(self._books.deque(here(), _event(src_user_pos, dst_user_pos)), dtype)

    def free_tensor(self, tensor: LocalTensor) -> None:
        self._books.free(here(), tensor.ref.buffer)

    def free_all_event(self) -> None:
        self._books.free_all_events(here())

    def has_idle_buffer(self) -> bool:
        return any(slot.phase == "free" for slot in self._books.state(current().core).slots)

    def get_tensor_count_in_que(self) -> int:
        return len(self._books.state(current().core).fifo)

    def has_tensor_in_que(self) -> bool:
        return self.get_tensor_count_in_que() > 0

    def vacant_in_que(self) -> bool:
        return self.get_tensor_count_in_que() < self.depth


class TQue(TQueBind):
    def __init__(
        self, pos: TPosition = TPosition.VECIN, depth: int = 1, mask: int = 0, *, name: str | None = None
    ) -> None:
        super().__init__(*ends_of(pos), depth, name=name)
