"""One execution of one instruction: its operands as flat arrays."""

from collections.abc import Callable

import numpy as np

from ascsim.base.dtypes import DataType
from ascsim.isa.architecture import Architecture
from ascsim.isa.rounding import from_scalar
from ascsim.program.access import FRESH, Array, pack, put, take, unpack
from ascsim.program.findings import Code
from ascsim.program.instruction import Instruction, Lanes, Operand

Locator = Callable[[Operand], tuple[Array, int]]
"""Gives the memory that an operand lies in, and its address there."""

Reporter = Callable[[Code, str], None]
"""Takes a fault that only the values show."""


class Execution:
    __slots__ = ("_locate", "architecture", "dst", "instruction", "lanes", "params", "peer", "report", "scalar", "srcs")

    def __init__(
        self,
        instruction: Instruction,
        scalar: object,
        locate: Locator,
        architecture: Architecture,
        report: Reporter,
        peer: int = 0,
    ) -> None:
        self.peer = peer  # an instruction with two peers is executed once for each
        self.instruction, self.scalar, self._locate = instruction, scalar, locate
        self.architecture, self.report = architecture, report
        self.srcs, self.params = instruction.srcs, instruction.params
        # Only the meanings of instructions that have these ask for them.
        self.dst: Operand = instruction.dst  # type: ignore[assignment]
        self.lanes: Lanes = instruction.lanes  # type: ignore[assignment]

    def read_bytes(self, operand: Operand) -> Array:
        return take(*self._locate(operand), operand.pattern, FRESH)

    def read(self, operand: Operand) -> Array:
        return unpack(self.read_bytes(operand), operand.dtype)

    def write_bytes(self, data: Array, operand: Operand | None = None) -> None:
        operand = operand or self.dst
        put(*self._locate(operand), operand.pattern, data)

    def write(self, values: Array, operand: Operand | None = None) -> None:
        self.write_bytes(pack(np.ascontiguousarray(values, self.dst.dtype.numpy)), operand)

    def spoil_scratch(self) -> None:
        """What a routine leaves there is not specified, so it reads as unwritten memory does."""
        if scratch := self.instruction.scratch:
            put(*self._locate(scratch), scratch.pattern, FRESH)

    def constant(self, dtype: DataType) -> Array:
        return from_scalar(self.scalar, dtype)
