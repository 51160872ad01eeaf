"""The scalar data cache. A line enters it at a core's first access, and stays until the kernel flushes it."""

from typing import NamedTuple

import numpy as np

from ascsim.program.access import Array
from ascsim.program.instruction import Kind
from ascsim.program.opcode import Trait
from ascsim.program.pattern import Ints
from ascsim.program.program import Program

LINE_BYTES = 64
NEVER = np.iinfo(np.int32).max


class CachedAccesses(NamedTuple):
    """One core's scalar reads and writes of GM, line after line."""

    rows: Ints
    offsets: Ints
    fills: Ints  # the row that brought its line in
    flushes: Ints  # the row that takes it out again, or NEVER

    @property
    def misses(self) -> Ints:
        return np.sort(self.rows[self.rows == self.fills])


def cached_accesses(program: Program) -> list[CachedAccesses]:
    """For each core."""
    is_scalar = program.touches_gm & (program.kinds == Kind.SCALAR)
    if not is_scalar.any():
        return [CachedAccesses(*np.zeros((4, 0), np.int64))] * len(program.cores)
    numbers = program.tensor_numbers
    tensors = program.column(lambda i: numbers[i.gm.buffer] if i.gm else 0, np.int64)
    is_flush = program.column(lambda i: i.has(Trait.FLUSHES_CACHE), bool)
    found = []
    for core, touching in zip(program.cores, program.gm_ids, strict=True):
        scalar = is_scalar.take(touching)
        ids, rows, offsets = touching[scalar], program.gm_rows(core)[scalar], core.offsets[scalar]
        lines = offsets // LINE_BYTES * len(numbers) + tensors[ids]
        whole_flushes = np.flatnonzero((is_flush & ~program.touches_gm).take(core.ids)) if is_flush.any() else rows[:0]
        order = np.argsort(lines, kind="stable")
        found.append(_stays(rows[order], offsets[order], lines[order], is_flush[ids[order]], whole_flushes))
    return found


def _stays(rows: Ints, offsets: Ints, lines: Ints, is_flush: Array, whole_flushes: Ints) -> CachedAccesses:
    """A flush of one line comes among the accesses, and ends a stay."""
    next_whole = np.append(whole_flushes, NEVER)[np.searchsorted(whole_flushes, rows)]
    begins = np.ones(len(rows), bool)
    begins[1:] = (lines[1:] != lines[:-1]) | (next_whole[1:] != next_whole[:-1]) | is_flush[:-1]
    stay, ends = np.cumsum(begins) - 1, np.roll(begins, -1)
    fills, flushes = rows[begins], np.where(is_flush, rows, next_whole)[ends]
    return CachedAccesses._make(column[~is_flush] for column in (rows, offsets, fills[stay], flushes[stay]))
