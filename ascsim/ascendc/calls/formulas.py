"""The library's routines that work lane by lane."""

from functools import partial
from typing import Any

from ascsim.ascendc.calls.bench import Bench, handles
from ascsim.ascendc.calls.routines import room_in
from ascsim.isa.op import Ref
from ascsim.library import formulas
from ascsim.library.lane_steps import FindRoom
from ascsim.library.routine import Room
from ascsim.library.steps import REGISTERS

Scratch = tuple[Ref | None, int] | None
"""As `ascsim::Scratch` sends it."""


def finder(bench: Bench, scratch: Scratch) -> FindRoom:
    if scratch is None:
        return partial(room_in, bench, None, 0)
    return partial(Room, scratch[0] or REGISTERS.ref, scratch[1])


def is_skipped(bench: Bench) -> bool:
    """The library returns at once on the cube core of a mixed kernel."""
    return bench.core.kind == "AIC" and bench.core.shared.is_mixed


@handles()
def formula(bench: Bench, name: str, options: tuple[Any, ...], scratch: Scratch, count: int, *operands: Any) -> None:
    if not is_skipped(bench):
        formulas.apply(bench.core, name, operands, count, finder(bench, scratch), formulas.Options(*options))
