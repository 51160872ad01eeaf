"""One execution of one instruction: its operands as flat arrays."""

from collections.abc import Callable

import numpy as np

from ascsim.dtypes import DataType
from ascsim.numerics.rounding import from_scalar
from ascsim.program.access import Array, put, take
from ascsim.program.instruction import Instruction, Operand

FRESH = 0xFF  # a NaN in every floating-point type that has one


class Step:
    __slots__ = ("_locate", "dst", "instruction", "params", "scalar", "srcs")

    def __init__(
        self, instruction: Instruction, scalar: object, locate: Callable[[Operand], tuple[Array, int]]
    ) -> None:
        self.instruction, self.scalar, self._locate = instruction, scalar, locate
        self.srcs, self.params = instruction.srcs, instruction.params
        self.dst: Operand = instruction.dst  # type: ignore[assignment]

    def read_bytes(self, operand: Operand) -> Array:
        return take(*self._locate(operand), operand.pattern, FRESH)

    def read(self, operand: Operand) -> Array:
        return unpack(self.read_bytes(operand), operand.dtype)

    def write_bytes(self, data: Array, operand: Operand | None = None) -> None:
        operand = operand or self.dst
        put(*self._locate(operand), operand.pattern, data)

    def write(self, values: Array, operand: Operand | None = None) -> None:
        self.write_bytes(pack(np.ascontiguousarray(values, self.dst.dtype.numpy)), operand)

    def constant(self, dtype: DataType) -> Array:
        return from_scalar(self.scalar, dtype)


def unpack(data: Array, dtype: DataType) -> Array:
    """Bytes as elements. A 4-bit type has its first element in the low half of the byte."""
    if dtype.bits == 4:
        data = np.stack([data & 15, data >> 4], axis=-1).reshape(*data.shape[:-1], -1)
    return data.view(dtype.numpy)


def pack(values: Array) -> Array:
    """The bytes of a contiguous array, as they lie in the chip's memory."""
    data = values.reshape(-1).view(np.uint8)
    if values.dtype.name.startswith("float4"):
        data = np.pad(data, (0, len(data) % 2))
        return np.asarray(data[0::2] & 15 | data[1::2] << 4)
    return data
