"""Tensors: typed views of GM and of on-chip memory, with real addresses."""

from operator import index
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ascsim.dtypes import DataType, as_dtype, uint8
from ascsim.errors import KernelError
from ascsim.lang.core import Core, current, whole
from ascsim.lang.enums import MEMORY_OF, CacheMode, TPosition
from ascsim.lang.sites import caller, name_here, site
from ascsim.lang.unknown import Unknown
from ascsim.program.instruction import Buffer, Instruction, Kind, Operand, Pipe
from ascsim.program.pattern import Pattern, contiguous, element_offsets

if TYPE_CHECKING:
    from ascsim.lang.replay import Anchor

Ref = tuple[Buffer, int, DataType]
"""What an instruction needs to know of a tensor. In GM the address is 0, since the offset travels apart."""


def operand(ref: Ref, pattern: Pattern, shift: int = 0) -> Operand:
    return Operand(ref[0], ref[1] + shift, ref[2], pattern)


def elements(ref: Ref, count: int) -> Operand:
    return operand(ref, contiguous(ref[2].nbytes(count)))


def _start(where: int | slice) -> int:
    start = (where.start or 0) if type(where) is slice else where
    return start if type(start) is int else index(whole(start))


class GlobalAddress:
    """A tensor argument, as the kernel receives it. `address + n` moves it by n elements."""

    __slots__ = ("anchor", "buffer", "bypass", "dtype", "end", "offset")

    def __init__(self, buffer: Buffer, dtype: DataType) -> None:
        self.buffer, self.dtype = buffer, dtype
        self.offset, self.end = 0, buffer.nbytes
        self.bypass = False
        self.anchor: Anchor | None = None

    def __add__(self, count: int) -> Self:
        moved = object.__new__(type(self))
        moved.buffer, moved.dtype, moved.bypass, moved.anchor = self.buffer, self.dtype, self.bypass, self.anchor
        moved.end = self.end
        moved.offset = self.offset + (count if type(count) is int else index(whole(count))) * self.dtype.bits // 8
        return moved

    __radd__ = __add__

    def __sub__(self, count: int) -> Self:
        return self + -count


class GlobalTensor(GlobalAddress):
    __slots__ = ()

    def __init__(self, buffer: GlobalAddress | None = None) -> None:
        """Ours: `GlobalTensor(address)` is short for `set_global_buffer`."""
        if buffer is not None:
            self.set_global_buffer(buffer)

    def __getattr__(self, name: str) -> Any:
        if name in GlobalAddress.__slots__:
            raise KernelError("this GlobalTensor is used before set_global_buffer gave it an address")
        raise AttributeError(f"GlobalTensor.{name} is not a call that ascsim has")

    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: int | None = None) -> None:
        if not isinstance(buffer, GlobalAddress):
            raise KernelError(f"set_global_buffer needs a tensor argument of the kernel, not {type(buffer).__name__}")
        self.buffer, self.dtype, self.offset, self.anchor = buffer.buffer, buffer.dtype, buffer.offset, buffer.anchor
        self.bypass = False
        self.end = buffer.end if buffer_size is None else self.offset + self.dtype.nbytes(whole(buffer_size))

    def set_l2_cache_hint(self, mode: CacheMode = CacheMode.CACHE_MODE_NORMAL) -> None:
        self.bypass = mode == CacheMode.CACHE_MODE_DISABLE

    def __getitem__(self, where: int | slice) -> Self:
        return self.__add__(where if type(where) is int else _start(where))

    @property
    def ref(self) -> Ref:
        return self.buffer, 0, self.dtype

    def get_size(self) -> int:
        current().spoiled += 1  # the answer depends on the offset, which a replay is free to change
        return max(0, self.end - self.offset) * 8 // self.dtype.bits

    def get_value(self, offset: int) -> Any:
        core, element = current(), self + offset
        value = core.emit(_get_value, (self.ref,), element)
        return _known_value(core, self.buffer, element.offset, self.dtype) if value is None else value

    def set_value(self, offset: int, value: Any) -> None:
        current().emit(_set_value, (self.ref,), self + offset, value)


class LocalTensor:
    """A view of UB, L1 or L0. Made directly, it lies at a fixed byte address and needs no TPipe."""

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
        buffer = current().buffer(name or name_here("tensor"), MEMORY_OF[pos], addr, dtype.nbytes(self.size), "static")
        self.ref: Ref = buffer, addr, dtype

    @classmethod
    def over(cls, buffer: Buffer, dtype: DataType, address: int | None = None, size: int | None = None) -> Self:
        view = object.__new__(cls)
        view.ref = buffer, buffer.address if address is None else address, dtype
        view.size = buffer.nbytes * 8 // dtype.bits if size is None else size
        return view

    def __getitem__(self, where: int | slice) -> Self:
        start = _start(where)
        buffer, address, dtype = self.ref
        return self.over(buffer, dtype, address + start * dtype.bits // 8, self.size - start)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"LocalTensor.{name} is not a call that ascsim has")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LocalTensor) and (self.ref, self.size) == (other.ref, other.size)

    def __hash__(self) -> int:
        return hash(self.ref)

    @property
    def dtype(self) -> DataType:
        return self.ref[2]

    def get_size(self) -> int:
        return self.size

    def get_phy_addr(self) -> int:
        return self.ref[1]

    def reinterpret_cast(self, dtype: DataType) -> Self:
        return self.over(self.ref[0], dtype, self.ref[1], self.size * self.dtype.bits // dtype.bits)

    def get_value(self, index: int) -> Any:
        core, ref = current(), self[index].ref
        value = core.emit(_get_value, (ref,))
        return _loaded_value(core, ref) if value is None else value

    def set_value(self, index: int, value: Any) -> None:
        current().emit(_set_value, (self[index].ref,), None, value)


def _get_value(core: Core, ref: Ref) -> Instruction | None:
    return _scalar_access(core, Instruction("get_value", Kind.SCALAR, Pipe.S, srcs=(elements(ref, 1),)), ref)


def _set_value(core: Core, ref: Ref) -> Instruction | None:
    return _scalar_access(core, Instruction("set_value", Kind.SCALAR, Pipe.S, elements(ref, 1)), ref)


def _scalar_access(core: Core, instruction: Instruction, ref: Ref) -> Instruction | None:
    if ref[0].memory in ("GM", "UB"):
        return instruction
    core.report("unsupported", f"{instruction.op} works on UB and GM only, but '{ref[0].label}' is in {ref[0].memory}.")
    return None


def _known_value(core: Core, buffer: Buffer, offset: int, dtype: DataType) -> Any:
    """In a timing-only run, an element of an index tensor."""
    data = core.recording.known.get(buffer)
    if data is None:
        frame = caller()
        return Unknown(f"from '{buffer.label}' at {frame.f_code.co_filename}:{frame.f_lineno}")
    size = dtype.sizeof()
    inside = 0 <= offset <= len(data) - size
    raw = data[offset : offset + size] if inside else np.full(size, 255, uint8.numpy)
    return raw.view(dtype.numpy).item()


def _loaded_value(core: Core, ref: Ref) -> Any:
    """In a timing-only run, an element of UB. It is known if its last writer copied it from an index tensor."""
    _, address, dtype = ref
    if "holds_known_values" in core.books:
        core.spoiled += 1
        transfers = len(core.offsets)
        for row in reversed(core.ids):
            instruction = core.recording.instructions[row]
            dst, source = instruction.dst, instruction.gm
            transfers -= source is not None
            if dst is None or dst.buffer.memory != "UB" or not 0 <= address - dst.address < dst.pattern.extent[1]:
                continue
            visited = np.flatnonzero(element_offsets(dst.pattern, 1) == address - dst.address)
            if not len(visited):
                continue
            if source is not None:
                burst, within = divmod(int(visited[-1]), dst.pattern.runs[0][1])
                within -= instruction.params.get("left_bytes", 0)
                starts, lengths = source.pattern.intervals()
                if 0 <= within < lengths[burst]:
                    offset = core.offsets[transfers] + int(starts[burst]) + within
                    return _known_value(core, source.buffer, offset, dtype)
            break
    return Unknown(f"from '{ref[0].label}' at {site(caller())}")
