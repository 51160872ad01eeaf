"""Results that a vector instruction leaves in a register, where the scalar pipe can read them."""

from typing import Any

from ascsim.isa.reductions import Extremum
from ascsim.isa.sync import SET_FLAG, WAIT_FLAG
from ascsim.program.instruction import Kind, Pipe
from ascsim.recorder import events
from ascsim.recorder.core import Core


def keep(core: Core, **registers: Any) -> None:
    core.change_modes(vector_registers=core.state.modes.vector_registers._replace(**registers))


def keep_reduced(core: Core, result: Extremum | float | None) -> None:
    """`result` is what a reduction returned as it was issued."""
    if result is not None:
        keep(core, **{"extremum" if isinstance(result, Extremum) else "total": result})


def hand_over(core: Core, source: Pipe, target: Pipe) -> None:
    """A flag and its wait, on an id that is free."""
    event_id = events.fetch(core, (source, target))
    core.issue(SET_FLAG, (Kind.SET, (source, target), event_id))
    core.issue(WAIT_FLAG, (Kind.WAIT, (source, target), event_id))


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
