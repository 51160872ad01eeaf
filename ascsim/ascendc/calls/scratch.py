"""What the handlers of the routines along rows and axes share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from ascsim.ascendc.calls.bench import Bench, handles
from ascsim.ascendc.calls.routines import room_in
from ascsim.isa.op import Ref
from ascsim.library.routine import Room

Scratch = tuple[Ref | None, int]
"""The tensor that a kernel gave, if any, and its bytes."""

Fields = tuple[Any, ...]


def room(bench: Bench, scratch: Scratch) -> Room:
    return room_in(bench, *scratch)


def vector_routine(handler: Callable[..., Any]) -> Callable[..., Any]:
    """Handle the call of its name. On a cube core the library returns at once."""

    @wraps(handler)
    def on_vector_core(bench: Bench, *args: Any) -> Any:
        return None if bench.core.kind == "AIC" else handler(bench, *args)

    return handles()(on_vector_core)
