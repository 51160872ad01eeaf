"""What host code asks of Python: the chip's figures, and the library's tilings and sizes of scratch."""

from ascsim.ascendc.services import formulas, matmul, platform  # noqa: F401  (each enters its services)
from ascsim.ascendc.services.registry import served

__all__ = ["served"]
