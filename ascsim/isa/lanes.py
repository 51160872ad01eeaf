"""Masks, repeats and strides: which lanes a vector instruction covers, and where they lie."""

import re
from typing import NamedTuple

import numpy as np

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import DataType, int4
from ascsim.isa.op import Encoding, Fields, Ref, bits
from ascsim.program.instruction import Instruction, Kind, Lanes, Operand, Pipe
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES, Ints, Pattern, contiguous, expand

MAX_COUNT_BYTES = 1 << 24

Mask = int | tuple[int, ...]
"""A number of lanes, or one bit for each in 64-bit words, the lowest word first."""


class CounterMode(NamedTuple):
    """Of a call with a mask and repeats, whose mask the core takes as a count. Its author may not know."""

    cause: str
    repeats: int  # which are ignored
    meant_as_lanes: bool  # the mask has a form that suits normal mode


class Extent(NamedTuple):
    """What a vector call covers. With no repeats the mask is a count of elements; with no mask, all lanes are on."""

    mask: Mask | None
    repeats: int | None
    counter_mode: CounterMode | None = None
    note: str = ""  # for `Instruction.note`


Strides = tuple[int, int]
"""(block, repeat), start to start and in blocks."""


def stride_fields(block_bits: int, repeat_bits: int) -> Fields:
    return {
        "the number of repeats": bits(8, "Split the call, or use the count form."),
        "a block stride": bits(block_bits),
        "a repeat stride": bits(repeat_bits, "Issue one call per row."),
    }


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
        if extent.note:
            call.notes.append(extent.note)
        if extent.repeats is None:
            sweep = cls.counted(call, width, _count(call, extent, width))
        else:
            repeats = call.field("the number of repeats", extent.repeats)
            sweep = cls(call, width, _runs(call, extent.mask, width), repeats, None)
        return sweep._in_pairs() if int4 in dtypes else sweep

    def _in_pairs(self) -> "Sweep":
        """Two lanes of int4 share a byte, and the chip writes no less than that."""
        if not any(number % 2 for run in (*self.runs, (self.elements or 0,)) for number in run):
            return self
        message = f"{self.call.op} covers half a byte of int4. Give it an even count, or a mask of whole pairs."
        self.call.report("field-range", message)
        if self.elements is not None:
            return self.counted(self.call, self.width, self.elements // 2 * 2)
        edges = [(first + first % 2, (first + count) // 2 * 2) for first, count in self.runs]
        return self._replace(runs=tuple((first, end - first) for first, end in edges if end > first))

    @classmethod
    def counted(cls, call: Encoding, width: int, count: int) -> "Sweep":
        return cls(call, width, ((0, width),), ceildiv(count, width), count)

    @property
    def active(self) -> int:
        return self.elements if self.elements is not None else self.repeats * sum(count for _, count in self.runs)

    def operand(self, ref: Ref, strides: Strides | None) -> Operand:
        """With no `strides` it is contiguous."""
        lane_width = 4 if ref.dtype is int4 else 8 * ref.dtype.sizeof()  # in bits; a lane of mxfp4 is a pair
        dense = 1, self.width * lane_width // 8 // BLOCK_BYTES
        limit = None if self.elements is None else self.elements * lane_width // 8
        if limit is not None and strides in (None, dense):
            return ref.shaped(contiguous(limit))
        block, repeat = strides or dense
        block = self.call.field("a block stride", block)
        repeat = self.call.field("a repeat stride", repeat)
        return ref.shaped(Pattern(self._byte_runs(lane_width, block), ((self.repeats, repeat * BLOCK_BYTES),), limit))

    def target(self, ref: Ref, strides: Strides | None) -> Operand:
        """The operand that it writes."""
        lanes = min(self.elements or self.width, sum(self.runs[-1]) - self.runs[0][0]) if self.runs else 0
        if strides and strides[0] == 0 and ref.dtype.nbytes(lanes) > BLOCK_BYTES:
            message = f"the target of {self.call.op} has a block stride of 0, which is undefined. Use 1."
            self.call.report("field-range", message)
        return self.operand(ref, strides)

    def _byte_runs(self, lane_width: int, block_stride: int) -> tuple[tuple[int, int], ...]:
        runs: list[tuple[int, int]] = []
        for first, count in self.runs:
            start, end = first * lane_width // 8, (first + count) * lane_width // 8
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
        self, dst: Operand, *srcs: Operand, params: object = None, banked: bool = False, scratch: Operand | None = None
    ) -> Instruction | None:
        op = self.call.op
        for buffer in (operand.buffer for operand in (dst, *srcs, scratch or dst)):
            if buffer.memory not in ("UB", "CMP", "REG"):
                message = f"{op} works on UB, but '{buffer.label}' is in {buffer.memory}. Copy it in."
                self.call.report("unsupported", message)
                return None
        if not self.active:
            return None
        lanes = Lanes(self.repeats, self.width, self.active, self.runs, self.elements is not None, banked)
        return Instruction(op, Kind.COMPUTE, Pipe.V, dst, srcs, params, lanes, scratch=scratch)


def _count(call: Encoding, extent: Extent, width: int) -> int:
    assert not isinstance(extent.mask, tuple)
    count, mode = extent.mask or 0, extent.counter_mode
    fits = 0 <= count * REPEAT_BYTES // width <= MAX_COUNT_BYTES
    if mode and (mode.meant_as_lanes or count <= width or not fits):
        note = f"{mode.cause}, so {call.op} takes its mask as a count of {count:,} elements"
        cure = "Call set_mask_norm before it."
        call.notes.append(f"{note}. {cure}")
        if not fits:
            call.report("field-range", f"{note}, which cannot lie in UB. {cure}")
        elif mode.repeats > 1 and mode.repeats != ceildiv(count, width):
            call.report("field-range", f"{note} in all, and ignores its {mode.repeats} repeats. {cure}", "warning")
    elif not fits:
        call.report("field-range", f"a count of {count:,} elements cannot lie in UB. Is it an underflow?")
    return count if fits else 0


def lane_bits(words: tuple[int, ...], width: int) -> int:
    """A mask's words as one number, with a bit for each of so many lanes."""
    return sum((word % 2**64) << (64 * i) for i, word in enumerate(words)) % (1 << width)


def _runs(call: Encoding, mask: Mask | None, width: int) -> tuple[tuple[int, int], ...]:
    if isinstance(mask, tuple):
        lanes = lane_bits(mask, width)
        return tuple((run.start(), len(run[0])) for run in re.finditer("1+", f"{lanes:b}"[::-1]))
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
