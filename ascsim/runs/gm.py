"""GM, as it lasts from one launch to the next: where each tensor lies, and what kernels have made of it."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.base.dtypes import as_dtype
from ascsim.program.access import Array, pack, unpack
from ascsim.program.instruction import Buffer
from ascsim.workloads.contract import Placeholder

_SPACING = 1 << 42  # between allocations, so that even an access out of bounds meets no other


class GlobalMemory:
    """The values of an array live in the array itself, so the host may change them between launches."""

    def __init__(self) -> None:
        self._allocations: dict[object, tuple[int, object]] = {}  # each keeps its owner alive, and so unique
        self._written: set[tuple[int, int]] = set()
        self._contents: dict[Placeholder, Array | None] = {}
        self._outdated: dict[tuple[int, int], tuple[NDArray[Any], int]] = {}  # by range: an array, and its checksum

    def address_of(self, tensor: object) -> int:
        """An allocation of its own."""
        return self._allocate(("object", id(tensor)), tensor)

    def address_of_view(self, array: NDArray[Any]) -> int:
        """Contiguous views of one array lie where they do in that array. Any other is an allocation of its own."""
        if not array.flags.c_contiguous:
            return self._allocate((array.ctypes.data, array.shape, array.strides), array)
        whole = array
        while isinstance(whole.base, np.ndarray):
            whole = whole.base
        offset = (array.ctypes.data - whole.ctypes.data) // array.itemsize
        return self._allocate(("memory", whole.ctypes.data), whole) + as_dtype(array.dtype).nbytes(offset)

    def place_at(self, tensor: Placeholder, other: Placeholder, offset_bytes: int = 0) -> None:
        """It is that tensor's memory, or a part of it."""
        self._allocations["object", id(tensor)] = self.address_of(other) + offset_bytes, tensor

    def _allocate(self, key: object, owner: object) -> int:
        return self._allocations.setdefault(key, (_SPACING * len(self._allocations), owner))[0]

    def was_written(self, address: int, nbytes: int) -> bool:
        return any(start < address + nbytes and address < end for start, end in self._written)

    def placeholder_bytes(self, tensor: Placeholder, at_first: Array | None) -> Array | None:
        return self._contents.get(tensor, at_first)

    def hold(self, tensor: Placeholder, data: Array | None, is_written: bool = False) -> None:
        """The host gives a tensor its bytes, or takes them away."""
        self._contents[tensor], address = data, self.address_of(tensor)
        if is_written:
            self._written.add((address, address + tensor.nbytes))

    def is_written(self, tensor: Placeholder) -> bool:
        return self.was_written(self.address_of(tensor), tensor.nbytes)

    def array_bytes(self, array: NDArray[Any]) -> Array | None:
        """None if a timing-only launch should have written to it, and the host has not done so since."""
        for key, (other, checksum) in list(self._outdated.items()):
            if np.may_share_memory(array, other):
                if _checksum(other) == checksum:
                    return None
                del self._outdated[key]
        return pack(np.ascontiguousarray(array))

    def write(self, buffer: Buffer, tensor: Placeholder | NDArray[Any], data: Array | None) -> None:
        """A kernel wrote to a tensor. `data` is all that it now holds, or None after a timing-only launch."""
        self._written.add((buffer.address, buffer.end))
        if isinstance(tensor, Placeholder):
            self._contents[tensor] = data
        elif data is None:
            self._outdated[buffer.address, buffer.end] = tensor, _checksum(tensor)
        else:
            tensor[...] = unpack(data, as_dtype(tensor.dtype))[: tensor.size].reshape(tensor.shape)


def _checksum(array: NDArray[Any]) -> int:
    return zlib.crc32(pack(np.ascontiguousarray(array)).data)
