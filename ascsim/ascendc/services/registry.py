"""The table of services. `ascsim::serve` in services.h asks for one by name, and whole numbers travel both ways."""

import struct
from collections.abc import Callable, Iterable
from typing import TypeVar

from ascsim.hardware.chip import Chip

Service = TypeVar("Service", bound=Callable[..., Iterable[int]])
SERVICES: dict[str, Callable[..., Iterable[int]]] = {}


def service(function: Service) -> Service:
    """Enter a function under its own name. It gets the Chip, and then the numbers."""
    SERVICES[function.__name__] = function
    return function


def served(name: str, chip: Chip, request: bytes, room: int) -> tuple[int, bytes]:
    """How many numbers answer a request, and their bytes. The caller has `room` for so many."""
    numbers = list(SERVICES[name](chip, *struct.unpack(f"<{len(request) // 8}q", request)))
    assert len(numbers) <= room
    return len(numbers), struct.pack(f"<{len(numbers)}q", *numbers)
