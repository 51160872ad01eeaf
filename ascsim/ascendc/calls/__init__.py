"""What each call of our headers asks of the recorder. A handler gets the core's Bench, and then the arguments."""

from ascsim.ascendc.calls import (  # noqa: F401  (each enters its handlers)
    axes,
    copies,
    cube,
    formulas,
    intrinsics,
    matmul,
    norms,
    pipe,
    routines,
    softmax,
    sync,
    system,
    values,
    vector,
)
from ascsim.ascendc.calls.bench import HANDLERS

__all__ = ["HANDLERS"]
