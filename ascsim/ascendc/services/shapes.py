"""What the services of the routines share. An answer with no numbers stands for the failure that the library logs."""

import struct
from collections.abc import Iterable
from math import prod

from ascsim.base.errors import KernelError
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import V950, architecture_of

Numbers = tuple[int, ...]


def is_950(chip: Chip) -> bool:
    return architecture_of(chip) is V950


def first_axes(routine: str, shape: Numbers, count: int) -> Numbers:
    if len(shape) < count:
        raise KernelError(f"the host's calls for {routine} take a shape of {count} axes, not {list(shape)}")
    return shape[:count]


def is_sound(shape: Numbers, *sizes: int) -> bool:
    """Whether it has elements, and each size is that of a type."""
    return bool(shape) and min(shape) > 0 and prod(shape) < 1 << 32 and set(sizes) <= {1, 2, 4, 8}


def as_numbers(fields: Iterable[float] | None) -> list[int]:
    """A float travels as the bits of a double."""
    return [struct.unpack("q", struct.pack("d", each))[0] if isinstance(each, float) else each for each in fields or ()]
