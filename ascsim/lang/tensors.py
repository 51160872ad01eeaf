"""Tensors: typed views of GM and of on-chip memory, with real addresses."""

from operator import index
from typing import Any, Self

from ascsim.base.dtypes import DataType, as_dtype
from ascsim.base.errors import KernelError
from ascsim.isa.op import Ref
from ascsim.isa.scalar import SET_VALUE
from ascsim.lang.enums import CacheMode
from ascsim.lang.integers import Wrapped, typed
from ascsim.lang.names import name_here
from ascsim.lang.tracer import Anchor, current, here, running_core, spoil_replay
from ascsim.lang.unknown import Unknown
from ascsim.program.instruction import Buffer
from ascsim.recorder import reads, showing
from ascsim.recorder.core import Claim, Core, whole
from ascsim.recorder.positions import TPosition, memory_of


def _start(where: int | slice) -> Any:
    return (0 if where.start is None else where.start) if type(where) is slice else where


def _elements(count: Any) -> int:
    """An offset in GM, which is the one use of a number that can need more than 32 bits."""
    if type(count) is Wrapped:
        here().report(
            "field-range",
            f"{count.cause}, the type that it was read in, so on the chip this offset is {count.kept:,} and not "
            f"{count:,}. Widen it before that, with value.cast(int64), or keep the indices in int64.",
            "warning",
        )
    return index(whole(count))


def _describe(tensor: Ref, offset: int, count: int) -> str:
    spoil_replay()
    return showing.describe(running_core(), tensor, offset, count)


class _Place:
    """Bytes from the start of a buffer. A replay is free to move a tensor, so a body that uses one is not replayed."""

    def __init__(self, slot: str) -> None:
        self._slot = slot

    def __get__(self, tensor: "GlobalAddress | None", _: type) -> Any:
        spoil_replay()
        return self if tensor is None else getattr(tensor, self._slot)

    def __set__(self, tensor: "GlobalAddress", place: int) -> None:
        spoil_replay()
        setattr(tensor, self._slot, place)
        tensor.version += 1


class GlobalAddress:
    """A tensor argument, as the kernel receives it. `address + n` moves it by n elements."""

    __slots__ = ("_end", "_offset", "anchor", "buffer", "bypass", "dtype", "version")
    offset, end = _Place("_offset"), _Place("_end")

    def __init__(self, buffer: Buffer, dtype: DataType) -> None:
        self.buffer, self.dtype = buffer, dtype
        self._offset, self._end = 0, buffer.nbytes
        self.bypass = False
        self.anchor: Anchor | None = None
        self.version = 0  # rises with each change, so that replay sees it

    def __add__(self, count: int) -> Self:
        moved = object.__new__(type(self))
        moved.buffer, moved.dtype, moved.bypass, moved.anchor = self.buffer, self.dtype, self.bypass, self.anchor
        moved._end, moved.version = self._end, 0
        moved._offset = self._offset + (count if type(count) is int else _elements(count)) * self.dtype.bits // 8
        return moved

    __radd__ = __add__

    def __sub__(self, count: int) -> Self:
        return self + -_elements(count)

    def __repr__(self) -> str:
        if not hasattr(self, "buffer"):
            return "GlobalTensor(with no address yet)"
        count = max(0, self.end - self.offset) * 8 // self.dtype.bits
        return f"{type(self).__name__}({_describe(Ref(self.buffer, 0, self.dtype), self.offset, count)})"


class GlobalTensor(GlobalAddress):
    """A view of GM. `t[i:]` starts i elements in, and `t(i)` is `get_value(i)`.

    Ours: `GlobalTensor(address)` is short for `set_global_buffer`.
    """

    __slots__ = ()

    def __init__(self, buffer: GlobalAddress | None = None) -> None:
        self.version = 0
        if buffer is not None:
            self.set_global_buffer(buffer)

    @staticmethod
    def _lacking(name: str) -> Exception:
        if name in GlobalAddress.__slots__:
            return KernelError("this GlobalTensor is used before set_global_buffer gave it an address")
        return AttributeError(f"GlobalTensor.{name} is not a call that ascsim has")

    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: int | None = None) -> None:
        """Point it at a tensor argument. `buffer_size` counts elements."""
        if not isinstance(buffer, GlobalAddress):
            raise KernelError(f"set_global_buffer needs a tensor argument of the kernel, not {type(buffer).__name__}")
        self.buffer, self.dtype, self._offset, self.anchor = buffer.buffer, buffer.dtype, buffer._offset, buffer.anchor
        self.bypass = False
        self._end = buffer._end if buffer_size is None else self._offset + self.dtype.nbytes(whole(buffer_size))
        self.version += 1

    def set_l2_cache_hint(self, mode: CacheMode = CacheMode.CACHE_MODE_NORMAL) -> None:
        """With CACHE_MODE_DISABLE, its copies bypass L2."""
        self.bypass = mode == CacheMode.CACHE_MODE_DISABLE
        self.version += 1

    def __getitem__(self, where: int | slice) -> Self:
        return self + (where if type(where) is int else _start(where))

    def __call__(self, index: int) -> Any:
        return self.get_value(index)

    def reinterpret_cast(self, dtype: DataType) -> Self:
        """A view of the same bytes as another type."""
        same = self + 0
        same.dtype = dtype
        return same

    def get_phy_addr(self, offset: int = 0) -> GlobalAddress:
        """The address that lies `offset` elements in."""
        return self + offset

    @property
    def ref(self) -> Ref:
        return Ref(self.buffer, 0, self.dtype)

    def get_size(self) -> int:
        """In elements."""
        spoil_replay()
        return max(0, self._end - self._offset) * 8 // self.dtype.bits

    def get_value(self, offset: int) -> Any:
        """Read an element on the scalar pipe, through the data cache."""
        tracer = current()
        tracer.anchor_next(self.anchor)
        value = reads.read_gm(tracer.here(), self.ref, (self + offset)._offset)
        return _unknown(self.buffer, tracer.core) if value is None else typed(value, self.dtype)

    def set_value(self, offset: int, value: Any) -> None:
        """Write an element on the scalar pipe, through the data cache."""
        tracer = current()
        tracer.anchor_next(self.anchor)
        tracer.here().issue(SET_VALUE, (self.ref,), (self + offset)._offset, value)


class LocalTensor:
    """A view of UB, L1 or L0. Made directly, it lies at a fixed byte address and needs no TPipe.

    `tile_size` counts elements. `t[i:]` starts i elements in, and `t(i)` is `get_value(i)`.
    """

    __slots__ = ("ref", "size")

    def __init__(
        self,
        dtype: DataType,
        pos: TPosition = TPosition.VECIN,
        addr: int = 0,
        tile_size: int = 0,
        *,
        name: str | None = None,
    ) -> None:
        dtype, addr, self.size = as_dtype(dtype), index(whole(addr)), index(whole(tile_size))
        claim = Claim(
            name or name_here("tensor"), memory_of(pos, current().core.chip), addr, dtype.nbytes(self.size), "static"
        )
        self.ref = Ref(current().claimed(here().claim(claim)), addr, dtype)

    @classmethod
    def over(cls, buffer: Buffer, dtype: DataType, address: int | None = None, size: int | None = None) -> Self:
        view = object.__new__(cls)
        view.ref = Ref(buffer, buffer.address if address is None else address, dtype)
        view.size = buffer.nbytes * 8 // dtype.bits if size is None else size
        return view

    def __getitem__(self, where: int | slice) -> Self:
        start = where if type(where) is int else index(whole(_start(where)))
        buffer, address, dtype = self.ref
        return self.over(buffer, dtype, address + start * dtype.bits // 8, self.size - start)

    @staticmethod
    def _lacking(name: str) -> Exception:
        return AttributeError(f"LocalTensor.{name} is not a call that ascsim has")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LocalTensor) and (self.ref, self.size) == (other.ref, other.size)

    def __hash__(self) -> int:
        return hash(self.ref)

    def __repr__(self) -> str:
        return f"LocalTensor({_describe(self.ref, self.ref.address - self.ref.buffer.address, self.size)})"

    @property
    def dtype(self) -> DataType:
        return self.ref.dtype

    def get_size(self) -> int:
        """In elements."""
        return self.size

    def get_length(self) -> int:
        """In bytes."""
        return self.dtype.nbytes(self.size)

    def set_size(self, size: int = 0) -> None:
        """It changes what `get_size` gives, and takes no more memory."""
        buffer, address, dtype = self.ref
        size, room = index(whole(size)), (buffer.end - address) * 8 // dtype.bits
        if size < 0 or (buffer.is_sized and size > room):
            message = f"set_size asks for {size:,} elements of '{buffer.label}', which has {room:,} from there."
            here().report("out-of-bounds", f"{message} It takes no more memory: enlarge the buffer.")
        if size != self.size:
            self.size = size
            current().stop_replaying()

    def get_phy_addr(self, offset: int = 0) -> int:
        """The byte address of the element at `offset`."""
        return self[offset].ref.address

    def reinterpret_cast(self, dtype: DataType) -> Self:
        """A view of the same bytes as another type."""
        return self.over(self.ref.buffer, dtype, self.ref.address, self.size * self.dtype.bits // dtype.bits)

    def get_value(self, index: int) -> Any:
        """Read an element of UB on the scalar pipe."""
        tracer = current()
        value = reads.read_local(tracer.here(), self[index].ref)
        tracer.spoiled += tracer.core.state.modes.holds_known_values  # the answer depends on what came before
        return _unknown(self.ref.buffer, tracer.core) if value is None else typed(value, self.dtype)

    __call__ = get_value

    def set_value(self, index: int, value: Any) -> None:
        """Write an element of UB on the scalar pipe."""
        here().issue(SET_VALUE, (self[index].ref,), None, value)


class LocalMemAllocator:
    """Lays tensors end to end in the memory of one position, from address 0. It needs no TPipe."""

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self._pos, self._head = pos, 0

    def alloc(self, dtype: DataType, tile_size: int, *, name: str | None = None) -> LocalTensor:
        """The next `tile_size` elements."""
        tensor = LocalTensor(dtype, self._pos, self._head, tile_size, name=name)
        self._head += tensor.get_length()
        return tensor

    def get_cur_addr(self) -> int:
        """The byte address of the next tensor."""
        return self._head


def _unknown(buffer: Buffer, core: Core) -> Unknown:
    return Unknown(f"from '{buffer.label}' at {core.site}")
