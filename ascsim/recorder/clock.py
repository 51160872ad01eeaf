"""GetSystemCycle. A kernel runs before it is timed, so it cannot be told the time."""

from ascsim.isa.scalar import SCALAR_OPS
from ascsim.recorder.core import Core


def system_cycle(core: Core) -> int:
    """It only ever rises, so that a loop which waits for it ends."""
    message = (
        "get_system_cycle gives the number of instructions so far, and not a time, because a kernel runs before it is "
        "timed. Read times from the report, or from events on the host."
    )
    core.report("unsupported", message, "warning")
    core.issue(SCALAR_OPS, (1,))
    return len(core.ids)
