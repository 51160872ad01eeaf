"""Results that a vector instruction leaves in a register, where the scalar pipe can read them."""

from typing import Any

from ascsim.isa.reductions import Extremum
from ascsim.program.instruction import Pipe
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over


def keep(core: Core, **registers: Any) -> None:
    core.change_modes(vector_registers=core.state.modes.vector_registers._replace(**registers))


def keep_reduced(core: Core, result: Extremum | float | None) -> None:
    """`result` is what a reduction returned as it was issued."""
    if result is not None:
        keep(core, **{"extremum" if isinstance(result, Extremum) else "total": result})


def total(core: Core) -> float | None:
    """Of the last ReduceSum, or None if this run does not have it."""
    hand_over(core, Pipe.V, Pipe.S)
    value = core.state.modes.vector_registers.total
    return _unset(core, "reduce_sum", 0.0) if value is None else value


def extremum(core: Core) -> Extremum | None:
    """Of the last maximum or minimum over whole repeats, or None if this run does not have it."""
    hand_over(core, Pipe.V, Pipe.S)
    found = core.state.modes.vector_registers.extremum
    return found or _unset(core, "a whole or full maximum or minimum", Extremum(0, 0))


def _unset(core: Core, writer: str, stand_in: Any) -> Any:
    if core.shared.machine is None:
        return None
    if core.kind != "AIC":
        core.report("uninitialised-read", f"this reads the result of {writer}, and none has run. Call that first.")
    return stand_in
