"""TPipe and TBuf."""

from operator import index
from typing import Any

from ascsim.base.dtypes import DataType
from ascsim.base.errors import KernelError
from ascsim.lang.enums import HardEvent
from ascsim.lang.names import name_here
from ascsim.lang.queues import TQueBind
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import current, here
from ascsim.recorder import events
from ascsim.recorder.allocator import Allocator, Scratch
from ascsim.recorder.core import whole
from ascsim.recorder.positions import TPosition


class TBuf:
    """One scratch buffer, with no flags."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, *, name: str | None = None) -> None:
        self.name = name or name_here("buffer")
        self._books = Scratch(self.name, pos)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"TBuf.{name} is not a call that ascsim has")

    def get(self, dtype: DataType, len: int | None = None) -> LocalTensor:
        if len is not None:
            self._books.check_room(here(), dtype.nbytes(len))
        return LocalTensor.over(self._books.buffer, dtype, size=whole(len))

    def get_with_offset(self, size: int, buf_offset: int, dtype: DataType, *, name: str | None = None) -> LocalTensor:
        """A view of `size` elements that starts `buf_offset` bytes in."""
        offset, nbytes = index(whole(buf_offset)), dtype.nbytes(index(whole(size)))
        view = self._books.view(here(), name or name_here("view"), offset, nbytes)
        return LocalTensor.over(current().claimed(view), dtype)


class TPipe:
    def __init__(self) -> None:
        self._allocator = Allocator(here())
        current().tpipe = self
        self._changed()

    def _changed(self) -> None:
        """A replay could not change a TPipe again, and holds only for the same spare UB."""
        tracer = current()
        tracer.spoiled += 1
        tracer.ub_top, tracer.moment = tracer.tpipe and self._allocator.ub_top, None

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
                self._allocator.allocate(here(), owner._books, count, length)
            case TBuf(), [length]:
                self._allocator.allocate(here(), owner._books, 1, length)
            case _:
                raise KernelError("init_buffer takes (queue, number of buffers, bytes) or (TBuf, bytes)")
        self._changed()

    def pop_stack_buffer(self, dtype: DataType) -> LocalTensor:
        """Ours: the UB above the last buffer, which Ascend C's library routines take as their scratch."""
        return LocalTensor.over(current().claimed(self._allocator.spare_ub(here())), dtype)

    def alloc_event_id(self, event: HardEvent) -> int:
        return events.take(here(), event, "alloc_event_id")

    def fetch_event_id(self, event: HardEvent) -> int:
        """The lowest free id. It is not reserved."""
        return events.fetch(here(), event)

    def release_event_id(self, id: int, event: HardEvent) -> None:
        events.release(here(), event, id)

    def reset(self) -> None:
        """Wait for freed buffers, then take back all memory and event ids."""
        self._allocator.reset(here())
        self._changed()

    def destroy(self) -> None:
        self._allocator.destroy(here())
        current().tpipe = None
        self._changed()


def get_tpipe_ptr() -> TPipe:
    pipe: TPipe | None = current().tpipe
    if pipe is None:
        raise KernelError("get_tpipe_ptr() needs a live TPipe: create one first")
    return pipe
