"""Tensors, with the tags, positions and shapes that only a script asks about."""

from collections.abc import Iterable
from math import prod
from typing import Any, Self

from ascsim import lang
from ascsim.base.errors import KernelError
from ascsim.lang.pipe import automatic_tensor
from ascsim.lang.tracer import current
from ascsim.pyasc.dtypes import DataType, int32, uint32, uint64
from ascsim.pyasc.enums import CacheRwMode, DataFormat
from ascsim.pyasc.facades import Facade, Lacking, call_lowered, lowered
from ascsim.pyasc.state import progress
from ascsim.pyasc.values import PlainValue, number


class ShapeInfo:
    def __init__(self, shape: Any = (), original_shape: Any = None, data_format: DataFormat | None = None) -> None:
        self.sizes, self.data_format = tuple(lowered(shape)), data_format or DataFormat.ND
        self.original_sizes = self.sizes if original_shape is None else tuple(lowered(original_shape))

    def shape(self, dim: int) -> PlainValue:
        return _size(self.sizes, dim)

    def original_shape(self, dim: int) -> PlainValue:
        return _size(self.original_sizes, dim)


def _size(sizes: tuple[int, ...], dim: int) -> PlainValue:
    if not 0 <= dim < len(sizes):
        raise KernelError(f"this ShapeInfo has {len(sizes)} dimensions, and so none numbered {dim}")
    return number(sizes[dim], int32)


def get_shape_size(shape_info: ShapeInfo) -> PlainValue:
    return number(prod(shape_info.sizes), int32)


class GlobalAddress(Facade, of=lang.GlobalAddress):
    def __add__(self, count: Any) -> Self:
        return self.from_lang(self.in_lang + number(count, int32).value)

    __radd__ = __add__


class _Tensor(Facade):
    shape: tuple[int, ...] | None = None
    _shape_info = ShapeInfo()

    def _view(self, inner: object) -> Self:
        view = self.from_lang(inner)
        vars(view).update(vars(self), in_lang=inner)
        return view

    def __getitem__(self, where: Any) -> Self:
        if type(where) is slice and not (where.stop is None and where.step is None):
            raise KernelError("in pyasc a slice of a tensor has only a start, as in tensor[8:]")
        return self._view(self.in_lang[lowered(where)])

    def __call__(self, index: Any) -> PlainValue:
        return number(self.in_lang.get_value(lowered(index)), self.dtype)

    def get_shape_info(self) -> ShapeInfo:
        return self._shape_info

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        self._shape_info = shape_info


class GlobalTensor(_Tensor, of=lang.GlobalTensor):
    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: Any = None) -> None:
        call_lowered(self.in_lang.set_global_buffer, buffer, buffer_size or None)

    def set_l2_cache_hint(
        self, mode: lang.CacheMode = lang.CacheMode.CACHE_MODE_NORMAL, rw_mode: CacheRwMode = CacheRwMode.RW
    ) -> None:
        if rw_mode != CacheRwMode.RW:
            raise Lacking(f"set_l2_cache_hint for CacheRwMode.{rw_mode.name} alone")
        self.in_lang.set_l2_cache_hint(mode)

    def get_phy_addr(self, offset: Any = 0) -> GlobalAddress:
        return GlobalAddress.from_lang(self.in_lang.get_phy_addr(lowered(offset)))

    def get_size(self) -> PlainValue:
        return number(self.in_lang.get_size(), uint64)

    def get_value(self, offset: Any) -> PlainValue:
        return self(offset)


class LocalTensor(_Tensor, of=lang.LocalTensor):
    position = lang.TPosition.VECCALC
    _tag = 0

    def __init__(
        self, dtype: DataType, pos: lang.TPosition = lang.TPosition.VECIN, addr: Any = 0, tile_size: Any = 0
    ) -> None:
        super().__init__(dtype, pos, addr, tile_size)
        self.position = pos

    @classmethod
    def at(cls, inner: lang.LocalTensor, position: lang.TPosition) -> Self:
        tensor = cls.from_lang(inner)
        tensor.position = position
        return tensor

    def get_value(self, index: Any) -> PlainValue:
        return self(index)

    def get_length(self) -> PlainValue:
        return number(self.in_lang.get_length(), uint32)

    def get_phy_addr(self, offset: Any = 0) -> PlainValue:
        progress().addressed = self.dtype
        return number(self.in_lang.get_phy_addr(lowered(offset)), uint64)

    def get_position(self) -> PlainValue:
        return number(self.position, int32)

    def get_user_tag(self) -> PlainValue:
        return number(self._tag, int32)

    def set_user_tag(self, tag: Any = 0) -> None:
        self._tag = tag

    def reinterpret_cast(self, dtype: DataType) -> Self:
        return self._view(self.in_lang.reinterpret_cast(dtype.in_lang))

    def set_buffer_len(self, data_len: Any) -> None:
        self.in_lang.size = lowered(data_len) * 8 // self.in_lang.dtype.bits

    def set_addr_with_offset(self, src: "LocalTensor", offset: Any) -> None:
        self.in_lang, self.position = src[offset].in_lang.reinterpret_cast(self.in_lang.dtype), src.position

    def print(self, data_len: Any) -> None:
        lang.dump_tensor(self.in_lang, 0, lowered(data_len))


class LocalTensorAuto(LocalTensor):
    def __init__(self, dtype: DataType, shape: Any) -> None:
        place, sizes = progress(), tuple(lowered(list(shape) if isinstance(shape, Iterable) else [shape]))
        place.compilation.meet_automatic_tensor()
        self.in_lang, self.shape = automatic_tensor(dtype.in_lang, sizes, None, place.turns), sizes
        current().core.shared.orders_all_pipes = bool(place.compilation.inserts_sync)


class LocalMemAllocator:
    """Lays tensors end to end from address 0."""

    def __init__(self, hard: object = None) -> None:
        self._head = number(0, uint32)

    def alloc(self, pos: lang.TPosition, data_type: DataType, tile_size: Any) -> LocalTensor:
        tensor = LocalTensor(data_type, pos, self._head, tile_size)
        self._head = number(lowered(self._head) + tensor.in_lang.get_length(), uint32)
        return tensor

    def get_cur_addr(self) -> PlainValue:
        return self._head
