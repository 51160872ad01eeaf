"""Calls that have a second form, with other parameters."""

from collections.abc import Callable
from functools import wraps
from typing import Any


def or_else(
    other: Callable[..., None], is_meant: Callable[..., bool]
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The marked function gives the name and the signature. `is_meant` gets the arguments, and picks `other`."""

    def mark(usual: Callable[..., None]) -> Callable[..., None]:
        @wraps(usual)
        def call(*args: Any, **kwargs: Any) -> None:
            (other if is_meant(*args, **kwargs) else usual)(*args, **kwargs)

        return call

    return mark
