"""Masks, repeats and strides: which lanes a vector instruction covers, and where they lie."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ascsim.arith import ceildiv
from ascsim.dtypes import DataType
from ascsim.errors import KernelError
from ascsim.lang.core import Core, current
from ascsim.lang.enums import MaskMode
from ascsim.lang.tensors import Ref, operand
from ascsim.program.instruction import Instruction, Kind, Operand, Pipe
from ascsim.program.pattern import BLOCK_BYTES, Pattern, contiguous

REPEAT_BYTES = 256
MAX_COUNT_BYTES = 1 << 24

Mask = int | Sequence[int]
Extent = tuple[int | tuple[int, ...] | None, int | None]
"""(mask, repeats). With no repeats the mask is a count of elements; with no mask, all lanes are on."""


def set_mask_count() -> None:
    current().edit()["counter_mode"] = True


def set_mask_norm() -> None:
    current().edit().pop("counter_mode", None)


def reset_mask() -> None:
    current().edit().pop("mask", None)


def set_vector_mask(*args: Any, **kwargs: Any) -> None:
    """`set_vector_mask(length, dtype, mode)` or `set_vector_mask(mask_high, mask_low, dtype, mode)`."""
    numbers = [arg for arg in args if not isinstance(arg, DataType | MaskMode)]
    numbers += [kwargs[name] for name in ("length", "mask_high", "mask_low") if name in kwargs]
    if len(numbers) not in (1, 2):
        raise KernelError("set_vector_mask takes a length, or a high and a low 64-bit word")
    current().edit()["mask"] = numbers[0] if len(numbers) == 1 else (numbers[1], numbers[0])


def extent(core: Core, mask: Mask | None, repeats: int | None, is_set_mask: bool = True) -> Extent:
    """What a call covers, given the core's mask state, which the call may also change."""
    books = core.books
    if repeats is None:
        if mask is None or isinstance(mask, list | tuple):
            raise KernelError("a vector call takes a count, or a mask and a number of repeats")
        if is_set_mask and ("mask" in books or "counter_mode" in books):  # the count form restores normal mode
            reset_mask()
            set_mask_norm()
        return (mask, None) if is_set_mask else (_count(books.get("mask", mask)), None)  # type: ignore[return-value]
    held: Any = tuple(mask) if isinstance(mask, list | tuple) else mask
    if not is_set_mask:
        held = books.get("mask")
    elif books.get("mask") != held:
        core.edit()["mask"] = held
    return (_count(held), None) if "counter_mode" in books else (held, repeats)


def _count(mask: Any) -> int:
    return int(mask[0] if isinstance(mask, tuple) else mask or 0)


class Sweep(NamedTuple):
    """The lanes of one instruction."""

    lanes: int  # per repeat
    runs: tuple[tuple[int, int], ...]  # (first lane, how many) that the mask leaves on
    repeats: int
    count: int | None  # type: ignore[assignment]  # in counter mode

    @classmethod
    def of(cls, core: Core, span: Extent, *dtypes: DataType) -> "Sweep":
        """The widest type sets the number of lanes."""
        lanes = REPEAT_BYTES // max(dtype.sizeof() for dtype in dtypes)
        mask, repeats = span
        if repeats is None:
            assert not isinstance(mask, tuple)
            count = mask or 0
            if not 0 <= count * REPEAT_BYTES // lanes <= MAX_COUNT_BYTES:
                core.report("field-range", f"a count of {count:,} elements cannot lie in UB. Is it an underflow?")
                count = 0
            return cls(lanes, ((0, lanes),), ceildiv(count, lanes), count)
        repeats = core.check_field("the number of repeats", repeats, 8, "Split the call, or use the count form.")
        if isinstance(mask, tuple):
            bits = sum((word % 2**64) << (64 * i) for i, word in enumerate(mask)) % (1 << lanes)
            runs = tuple((run.start(), len(run[0])) for run in re.finditer("1+", f"{bits:b}"[::-1]))
            return cls(lanes, runs, repeats, None)
        if mask is not None and not 0 <= mask <= lanes:
            core.report("field-range", f"the mask is {mask:,}, but a repeat has {lanes} lanes here. Use more repeats.")
            mask = None
        return cls(lanes, ((0, lanes if mask is None else mask),), repeats, None)

    @property
    def active(self) -> int:
        return self.count if self.count is not None else self.repeats * sum(count for _, count in self.runs)

    def operand(
        self, core: Core, ref: Ref, strides: tuple[int, int] | None, bits: tuple[int, int] = (16, 8)
    ) -> Operand:
        """`strides` are (block, repeat), start to start and in blocks. None is contiguous."""
        size = ref[2].sizeof()
        dense = 1, self.lanes * size // BLOCK_BYTES
        if self.count is not None and strides in (None, dense):
            return operand(ref, contiguous(self.count * size))
        block, repeat = strides or dense
        block = core.check_field("a block stride", block, bits[0])
        repeat = core.check_field("a repeat stride", repeat, bits[1], "Issue one call per row.")
        runs: list[tuple[int, int]] = []
        for first, count in self.runs:
            start, end = first * size, (first + count) * size
            while start < end:
                length = min(end, (start // BLOCK_BYTES + 1) * BLOCK_BYTES) - start
                offset = start // BLOCK_BYTES * block * BLOCK_BYTES + start % BLOCK_BYTES
                if runs and sum(runs[-1]) == offset:
                    runs[-1] = runs[-1][0], runs[-1][1] + length
                else:
                    runs.append((offset, length))
                start += length
        limit = None if self.count is None else self.count * size
        return operand(ref, Pattern(tuple(runs), ((self.repeats, repeat * BLOCK_BYTES),), limit))

    def instruction(self, core: Core, op: str, dst: Operand, *srcs: Operand, **params: Any) -> Instruction | None:
        for each in (dst, *srcs):
            if each.buffer.memory != "UB":
                core.report(
                    "unsupported",
                    f"{op} works on UB, but '{each.buffer.label}' is in {each.buffer.memory}. Copy it in.",
                )
                return None
        if not self.active:
            return None
        shape = {"repeats": self.repeats, "lanes": self.lanes, "useful_lanes": self.active, "runs": self.runs}
        return Instruction(op, Kind.COMPUTE, Pipe.V, dst, srcs, {**shape, "counted": self.count is not None, **params})
