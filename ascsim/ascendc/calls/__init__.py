"""What each call of our headers asks of the recorder. A handler gets the core's Bench, and then the arguments."""

from ascsim.ascendc.calls import copies, cube, formulas, matmul, pipe, routines, sync, system, values, vector  # noqa: F401  (each enters its handlers)
from ascsim.ascendc.calls.bench import HANDLERS

__all__ = ["HANDLERS"]
