"""Reads and writes the bytes of a Pattern in an array that has one entry per byte, and sees bytes as elements."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.base.dtypes import DataType
from ascsim.program.pattern import Pattern, element_offsets

Array = NDArray[Any]

FRESH = 0xFF  # what unwritten memory holds: a NaN in every floating-point type that has one


@lru_cache(maxsize=1 << 14)
def _layout(pattern: Pattern) -> tuple[int, int, Pattern | None]:
    merged = pattern.merged()
    return *pattern.extent, merged if len(merged.runs) == 1 and merged.limit is None else None


def _window(memory: Array, address: int, pattern: Pattern) -> Array | None:
    """A view of the bytes, if strides can express it and it lies inside the memory."""
    low, high, simple = _layout(pattern)
    if simple is None or address + low < 0 or address + high > len(memory):
        return None
    offset, length = simple.runs[0]
    if not simple.loops:
        return memory[address + offset : address + offset + length]
    shape, strides = zip(*simple.loops, (length, 1), strict=True)
    size = memory.itemsize
    return np.ndarray(shape, memory.dtype, memory.data, (address + offset) * size, [s * size for s in strides])


def take(memory: Array, address: int, pattern: Pattern, outside: int) -> Array:
    """The bytes, flat and in order. It may be a view. Those that lie past the memory read as `outside`."""
    window = _window(memory, address, pattern)
    if window is not None:
        return window if window.ndim == 1 else np.ascontiguousarray(window).reshape(-1)
    places = element_offsets(pattern, 1) + address
    inside = (places >= 0) & (places < len(memory))
    values = np.full(len(places), outside, memory.dtype)
    values[inside] = memory[places[inside]]
    return values


def put(memory: Array, address: int, pattern: Pattern, values: Array | int) -> None:
    """Bytes that lie past the memory are dropped."""
    window = _window(memory, address, pattern)
    if window is not None:
        window[...] = values if isinstance(values, int) else values.reshape(window.shape)
        return
    places = element_offsets(pattern, 1) + address
    inside = (places >= 0) & (places < len(memory))
    memory[places[inside]] = values if isinstance(values, int) else values.reshape(-1)[inside]


def unpack(data: Array, dtype: DataType) -> Array:
    """Bytes as elements. A 4-bit type has its first element in the low half of the byte."""
    if dtype.bits == 4:
        halves = np.empty((*data.shape[:-1], 2 * data.shape[-1]), np.uint8)
        np.bitwise_and(data, 15, out=halves[..., 0::2])
        np.right_shift(data, 4, out=halves[..., 1::2])
        data = halves
    return data.view(dtype.numpy)


def pack(values: Array) -> Array:
    """The bytes of a contiguous array, as they lie in the chip's memory."""
    data = values.reshape(-1).view(np.uint8)
    if values.dtype.name.startswith(("float4", "int4")):
        packed = data[0::2] & 15
        packed[: len(data) // 2] |= data[1::2] << 4
        return packed
    return data
