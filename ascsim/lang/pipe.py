"""TPipe, TBufPool and TBuf."""

import sys
from collections.abc import Sequence
from math import prod
from operator import index
from typing import Any

from ascsim.base.dtypes import DataType, as_dtype
from ascsim.base.errors import KernelError
from ascsim.lang.enums import HardEvent
from ascsim.lang.names import name_here
from ascsim.lang.queues import TQueBind
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import current, here, running_chip
from ascsim.recorder import events, modes
from ascsim.recorder.allocator import Allocator, Arena, Pool, Scratch
from ascsim.recorder.core import whole
from ascsim.recorder.positions import TPosition, memory_of


class TBuf:
    """One scratch buffer, with no flags."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, *, name: str | None = None) -> None:
        self.name = name or name_here("buffer")
        self._books = Scratch(self.name, memory_of(pos, running_chip()))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"TBuf.{name} is not a call that ascsim has")

    def get(self, dtype: DataType, len: int | None = None) -> LocalTensor:
        """A view of all of it, or of its first `len` elements."""
        if len is not None:
            self._books.check_room(here(), dtype.nbytes(len))
        return LocalTensor.over(self._books.buffer, dtype, size=whole(len))

    def get_with_offset(
        self, size: int, buf_offset: int, dtype: DataType, *, name: str | None = None, must_fit: bool = False
    ) -> LocalTensor:
        """A view of `size` elements that starts `buf_offset` bytes in.

        Only the bytes that instructions touch have to fit the TBuf and the memory, or with `must_fit` all of them.
        """
        offset, nbytes = index(whole(buf_offset)), dtype.nbytes(index(whole(size)))
        view = self._books.view(here(), name or name_here("view"), offset, nbytes, must_fit)
        return LocalTensor.over(current().claimed(view), dtype)

    # With no flags, the calls of a queue come to nothing.
    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        """As `get`."""
        return self.get(dtype)

    def enque(self, tensor: LocalTensor) -> None:
        """It does nothing."""

    deque, free_tensor = alloc_tensor, enque


class _Provider:
    """What hands out memory."""

    _arena: Arena

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{type(self).__name__}.{name} is not a call that ascsim has")

    def _changed(self) -> None:
        """A replay could not change a TPipe again, and holds only for the same spare UB."""
        tracer = current()
        tracer.spoiled += 1
        tracer.ub_top, tracer.moment = tracer.tpipe and tracer.tpipe._arena.ub_top, None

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
                self._arena.allocate(here(), owner._books, count, length)
            case TBuf(), [length]:
                self._arena.allocate(here(), owner._books, 1, length)
            case _:
                raise KernelError("init_buffer takes (queue, number of buffers, bytes) or (TBuf, bytes)")
        self._changed()

    def init_buf_pool(self, buf_pool: "TBufPool", len: int = 0, share_buf: "TBufPool | None" = None) -> None:
        """Give a pool `len` bytes: new ones, or those of `share_buf`."""
        if not (isinstance(buf_pool, TBufPool) and isinstance(share_buf, TBufPool | None)):
            raise KernelError("init_buf_pool takes a TBufPool, its bytes, and perhaps a TBufPool to share them with")
        self._arena.allocate_pool(here(), buf_pool._arena, index(whole(len)), share_buf._arena if share_buf else None)
        self._changed()


class TBufPool(_Provider):
    """A part of one memory that stages of a kernel take turns at. It holds `buf_id_size` buffers at a time."""

    _arena: Pool

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: int = 4, *, name: str | None = None) -> None:
        self._arena = Pool(name or name_here("pool"), memory_of(pos, running_chip()), whole(buf_id_size))

    def reset(self) -> None:
        """Wait for freed buffers, then take back all its memory."""
        self._arena.release(here())
        self._changed()


class TPipe(_Provider):
    """It owns a core's memory and event ids. The first one makes the launch pay for the framework's start-up."""

    _arena: Allocator

    def __init__(self) -> None:
        tracer, earlier = current(), current().tpipe
        adopts = earlier is not None and earlier._is_implied
        self._arena = earlier._arena if adopts else Allocator(here())
        self._automatic: dict[object, TBuf] = earlier._automatic if adopts else {}  # by call and size
        self._is_implied = False  # by a LocalTensorAuto
        tracer.tpipe = self
        self._changed()

    def pop_stack_buffer(self, dtype: DataType) -> LocalTensor:
        """Ours: as the function of this name."""
        return LocalTensor.over(current().claimed(self._arena.spare_ub(here())), dtype)

    def alloc_event_id(self, event: HardEvent) -> int:
        """Reserve the lowest free id of this pair of pipes."""
        return events.take(here(), event, "alloc_event_id")

    def fetch_event_id(self, event: HardEvent) -> int:
        """The lowest free id. It is not reserved."""
        return events.fetch(here(), event)

    def release_event_id(self, id: int, event: HardEvent) -> None:
        """Give back an id from `alloc_event_id`."""
        events.release(here(), event, id)

    def init(self) -> None:
        """Start again, as after `destroy`."""
        self._arena.init(here())
        self._emptied(self)

    def reset(self) -> None:
        """Wait for freed buffers, then take back all memory and event ids."""
        self._arena.reset(here())
        self._emptied(self)

    def destroy(self) -> None:
        """Wait for freed buffers and for all pipes. Another TPipe may then be made."""
        self._arena.destroy(here())
        self._emptied(None)

    def _emptied(self, alive: "TPipe | None") -> None:
        self._automatic.clear()
        current().tpipe = alive
        self._changed()


def get_tpipe_ptr() -> TPipe:
    """This core's live TPipe."""
    pipe: TPipe | None = current().tpipe
    if pipe is None:
        raise KernelError("get_tpipe_ptr() needs a live TPipe: create one first")
    return pipe


def pop_stack_buffer(dtype: DataType, position: TPosition = TPosition.VECCALC) -> LocalTensor:
    """The UB above the TPipe's last buffer, which Ascend C's library routines take as their scratch."""
    if memory_of(position, running_chip()) != "UB":
        raise KernelError(f"pop_stack_buffer gives what is left of UB, and {TPosition(position).name} is not in UB")
    return get_tpipe_ptr().pop_stack_buffer(dtype)


class LocalTensorAuto:
    """A tensor in UB that needs no queue: the compiler places it, and orders all pipes for the whole kernel.

    Each call in the source has one buffer, which every turn of a loop gets again.
    """

    def __new__(cls, dtype: DataType, shape: int | Sequence[int], *, name: str | None = None) -> LocalTensor:  # type: ignore[misc]
        return automatic_tensor(dtype, shape, name)


def automatic_tensor(dtype: DataType, shape: int | Sequence[int], name: str | None, turn: object = None) -> LocalTensor:
    """Each `turn` of an unrolled loop counts as a call of its own."""
    tracer, dtype = current(), as_dtype(dtype)
    count = index(whole(prod(shape) if isinstance(shape, Sequence) else shape))
    tracer.core.shared.orders_all_pipes = True
    if tracer.tpipe is None:
        chosen = tracer.core.state.modes
        TPipe()._is_implied = True
        modes.keep_chosen(tracer.core, chosen)  # the compiler puts that TPipe before everything else
    pipe, key = get_tpipe_ptr(), (tracer.spots.of(sys._getframe()), dtype.nbytes(count), turn)
    if key not in pipe._automatic:
        pipe._automatic[key] = TBuf(name=name or name_here("tensor"))
        pipe.init_buffer(pipe._automatic[key], dtype.nbytes(count))
    tracer.spoiled += 1
    return pipe._automatic[key].get(dtype, count)
