"""Masks, repeats and strides: which lanes a vector instruction covers, and where they lie."""

import re
from typing import NamedTuple

import numpy as np

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import DataType
from ascsim.isa.op import Encoding, Ref
from ascsim.program.instruction import Instruction, Kind, Lanes, Operand, Pipe
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES, Ints, Pattern, contiguous, expand

MAX_COUNT_BYTES = 1 << 24

Mask = int | tuple[int, ...]
"""A number of lanes, or one bit for each in 64-bit words, the lowest word first."""

Extent = tuple[Mask | None, int | None]
"""(mask, repeats). With no repeats the mask is a count of elements; with no mask, all lanes are on."""

Strides = tuple[int, int]
"""(block, repeat), start to start and in blocks."""

WIDE_FIELDS = 16, 16  # bits for the two strides


class Sweep(NamedTuple):
    """The lanes of one instruction, while it is encoded."""

    call: Encoding
    width: int  # lanes in a repeat
    runs: tuple[tuple[int, int], ...]  # (first lane, how many) that the mask leaves on
    repeats: int
    elements: int | None  # in counter mode

    @classmethod
    def of(cls, call: Encoding, extent: Extent, *dtypes: DataType) -> "Sweep":
        """The widest type sets the number of lanes."""
        width = REPEAT_BYTES // max(dtype.sizeof() for dtype in dtypes)
        mask, repeats = extent
        if repeats is None:
            assert not isinstance(mask, tuple)
            count = mask or 0
            if not 0 <= count * REPEAT_BYTES // width <= MAX_COUNT_BYTES:
                call.report("field-range", f"a count of {count:,} elements cannot lie in UB. Is it an underflow?")
                count = 0
            return cls.counted(call, width, count)
        repeats = call.field("the number of repeats", repeats, 8, "Split the call, or use the count form.")
        return cls(call, width, _runs(call, mask, width), repeats, None)

    @classmethod
    def counted(cls, call: Encoding, width: int, count: int) -> "Sweep":
        return cls(call, width, ((0, width),), ceildiv(count, width), count)

    @property
    def active(self) -> int:
        return self.elements if self.elements is not None else self.repeats * sum(count for _, count in self.runs)

    def operand(self, ref: Ref, strides: Strides | None, field_bits: tuple[int, int] = WIDE_FIELDS) -> Operand:
        """With no `strides` it is contiguous."""
        size = ref.dtype.sizeof()
        dense = 1, self.width * size // BLOCK_BYTES
        if self.elements is not None and strides in (None, dense):
            return ref.shaped(contiguous(self.elements * size))
        block, repeat = strides or dense
        block = self.call.field("a block stride", block, field_bits[0])
        repeat = self.call.field("a repeat stride", repeat, field_bits[1], "Issue one call per row.")
        limit = None if self.elements is None else self.elements * size
        return ref.shaped(Pattern(self._byte_runs(size, block), ((self.repeats, repeat * BLOCK_BYTES),), limit))

    def _byte_runs(self, size: int, block_stride: int) -> tuple[tuple[int, int], ...]:
        runs: list[tuple[int, int]] = []
        for first, count in self.runs:
            start, end = first * size, (first + count) * size
            while start < end:
                length = min(end, (start // BLOCK_BYTES + 1) * BLOCK_BYTES) - start
                offset = start // BLOCK_BYTES * block_stride * BLOCK_BYTES + start % BLOCK_BYTES
                if runs and sum(runs[-1]) == offset:
                    runs[-1] = runs[-1][0], runs[-1][1] + length
                else:
                    runs.append((offset, length))
                start += length
        return tuple(runs)

    def bit_mask(self, ref: Ref, repeats: int) -> Operand:
        """An operand with one bit for each lane of so many repeats."""
        return ref.shaped(contiguous(ceildiv(min(self.elements or 1 << 62, repeats * self.width), 8)))

    def instruction(
        self, dst: Operand, *srcs: Operand, params: object = None, banked: bool = False
    ) -> Instruction | None:
        op = self.call.op
        for buffer in (operand.buffer for operand in (dst, *srcs)):
            if buffer.memory != "UB":
                message = f"{op} works on UB, but '{buffer.label}' is in {buffer.memory}. Copy it in."
                self.call.report("unsupported", message)
                return None
        if not self.active:
            return None
        lanes = Lanes(self.repeats, self.width, self.active, self.runs, self.elements is not None, banked)
        return Instruction(op, Kind.COMPUTE, Pipe.V, dst, srcs, params, lanes)


def _runs(call: Encoding, mask: Mask | None, width: int) -> tuple[tuple[int, int], ...]:
    if isinstance(mask, tuple):
        bits = sum((word % 2**64) << (64 * i) for i, word in enumerate(mask)) % (1 << width)
        return tuple((run.start(), len(run[0])) for run in re.finditer("1+", f"{bits:b}"[::-1]))
    if mask is not None and not 0 <= mask <= width:
        call.report("field-range", f"the mask is {mask:,}, but a repeat has {width} lanes here. Use more repeats.")
        mask = None
    return ((0, width if mask is None else mask),)


def lane_numbers(lanes: Lanes) -> Ints:
    """For each active lane, its number if the mask were full."""
    if lanes.counted:
        return np.arange(lanes.active, dtype=np.int64)
    firsts, counts = np.array(lanes.runs).T
    return np.ravel(np.arange(lanes.repeats)[:, None] * lanes.width + expand(firsts, counts))
