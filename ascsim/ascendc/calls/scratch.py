"""What the handlers of the library's routines share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from ascsim.ascendc.calls.bench import Bench, handles
from ascsim.ascendc.calls.pipe import spare_ub
from ascsim.base.dtypes import uint8
from ascsim.isa.op import Ref
from ascsim.library.routine import Room

Scratch = tuple[Ref | None, int]
"""The tensor that a kernel gave, if any, and its bytes."""


def room(bench: Bench, scratch: Scratch = (None, 0)) -> Room:
    """What the kernel gave, or else the UB above the TPipe's last buffer."""
    given, nbytes = scratch
    if given is not None:
        return Room(given, nbytes)
    spare = spare_ub(bench)
    return Room(Ref(spare, spare.address, uint8), spare.nbytes)


def vector_routine(handler: Callable[..., Any]) -> Callable[..., Any]:
    """Handle the call of its name. On a cube core the library returns at once."""

    @wraps(handler)
    def on_vector_core(bench: Bench, *args: Any) -> Any:
        return None if bench.core.kind == "AIC" else handler(bench, *args)

    return handles()(on_vector_core)
