"""The addresses that C++ sees for tensors in GM. Each lies well inside slots of its own, so that a pointer names its
tensor even when it is out of bounds.
"""

from collections.abc import Iterable
from typing import Generic, TypeVar

from ascsim.ascendc.wire import GM_SLOT_BYTES, GM_WINDOW, WINDOWS_END
from ascsim.base.arith import ceildiv
from ascsim.base.errors import ScenarioError
from ascsim.program.instruction import Buffer

T = TypeVar("T")
U = TypeVar("U")

_MARGIN = GM_SLOT_BYTES // 4
_FIRST, _SLOTS = GM_WINDOW // GM_SLOT_BYTES + 1, (WINDOWS_END - GM_WINDOW) // GM_SLOT_BYTES - 1

NO_TENSOR = GM_WINDOW + _MARGIN
"""An address in GM that no tensor ever has."""


class Addresses(Generic[T]):
    def __init__(self) -> None:
        self.bases: dict[T, int] = {}
        self._owners: dict[int, T] = {}
        self._next = 0  # slots are used in a ring, so that a freed one stays empty for long

    @staticmethod
    def of(tensors: Iterable[Buffer]) -> "Addresses[Buffer]":
        addresses = Addresses[Buffer]()
        for tensor in tensors:
            addresses.allocate(tensor, tensor.nbytes)
        return addresses

    def allocate(self, tensor: T, nbytes: int) -> int:
        count = ceildiv(nbytes + 2 * _MARGIN, GM_SLOT_BYTES)
        for step in range(_SLOTS):
            first = _FIRST + (self._next + step) % _SLOTS
            slots = range(first, first + count)
            if slots.stop <= _FIRST + _SLOTS and self._owners.keys().isdisjoint(slots):
                self._next = slots.stop - _FIRST
                self._owners |= dict.fromkeys(slots, tensor)
                return self.bases.setdefault(tensor, first * GM_SLOT_BYTES + _MARGIN)
        raise ScenarioError(f"C++ can have at most {_SLOTS:,} tensors in GM at once. Free some, or join them.")

    def free(self, tensor: T) -> None:
        del self.bases[tensor]
        self._owners = {slot: owner for slot, owner in self._owners.items() if owner is not tensor}

    def owner(self, address: int) -> T | None:
        return self._owners.get(address // GM_SLOT_BYTES)

    def renamed(self, names: dict[T, U]) -> "Addresses[U]":
        """The same addresses, for other objects."""
        other = Addresses[U]()
        other.bases = {names[tensor]: base for tensor, base in self.bases.items()}
        other._owners = {slot: names[tensor] for slot, tensor in self._owners.items()}
        return other
