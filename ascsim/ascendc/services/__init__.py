"""What host code asks of Python: the chip's figures, and the library's tilings and sizes of scratch."""

from ascsim.ascendc.services import (  # noqa: F401  (each enters its services)
    axes,
    formulas,
    matmul,
    norms,
    platform,
    ranking,
    softmax,
)
from ascsim.ascendc.services.registry import served

__all__ = ["served"]
