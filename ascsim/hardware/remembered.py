"""A function of a chip, worked out again only if a figure that it reads has changed."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

from ascsim.hardware.chip import Chip

T = TypeVar("T")


class Remembered(Generic[T]):
    """It keeps the answer for the first chip, since others are probes round that one."""

    def __init__(self, function: Callable[[Chip], T]) -> None:
        self._function = function
        self._first: tuple[dict[str, Any], T] | None = None

    def __call__(self, chip: Chip) -> T:
        if self._first is None:
            reader = _Reader(chip)
            self._first = vars(reader), self._function(cast(Chip, reader))
        read, answer = self._first
        return answer if all(getattr(chip, key) == value for key, value in read.items()) else self._function(chip)


class _Reader:
    """Stands for a chip, and keeps what is read of it as its own attributes."""

    __slots__ = ("__dict__", "_chip")

    def __init__(self, chip: Chip) -> None:
        self._chip = chip

    def __getattr__(self, key: str) -> Any:
        return vars(self).setdefault(key, getattr(self._chip, key))
