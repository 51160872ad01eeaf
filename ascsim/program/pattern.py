"""The shape of an operand in memory."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
BLOCK_BYTES = 32
REPEAT_BYTES = 256  # of each operand, in one repeat of a vector instruction


class Pattern(NamedTuple):
    """Runs of bytes, repeated by nested loops, in the order that an instruction visits them.

    `runs` are (offset, length) and `loops` are (count, stride), outermost first, all in bytes.
    `limit` ends the visit early, for the tail of a counted instruction.
    """

    runs: tuple[tuple[int, int], ...]
    loops: tuple[tuple[int, int], ...] = ()
    limit: int | None = None

    @property
    def nbytes(self) -> int:
        """Bytes visited, counting a revisit each time."""
        if self.limit is not None:
            return self.limit
        return sum(length for _, length in self.runs) * prod(count for count, _ in self.loops)

    @property
    def extent(self) -> tuple[int, int]:
        """The first byte and one past the last."""
        return _extent(self)

    def intervals(self) -> tuple[Ints, Ints]:
        """The start and the length of every run, in order."""
        origins = np.zeros(1, np.int64)
        for count, stride in self.loops:
            origins = np.add.outer(origins, np.arange(count) * stride).ravel()
        offsets, sizes = np.array(self.runs, np.int64).reshape(-1, 2).T
        starts, lengths = np.add.outer(origins, offsets).ravel(), np.tile(sizes, len(origins))
        if self.limit is not None:
            lengths = np.minimum(lengths, self.limit - (np.cumsum(lengths) - lengths))
        return starts[lengths > 0], lengths[lengths > 0]

    def merged(self) -> "Pattern":
        """The same bytes in the same order, with loops that leave no gap folded into the run."""
        loops = [loop for loop in self.loops if loop[0] != 1]
        if len(self.runs) != 1 or self.limit is not None:
            return self._replace(loops=tuple(loops))
        offset, length = self.runs[0]
        while loops and loops[-1][1] == length:
            length *= loops.pop()[0]
        return Pattern(((offset, length),), tuple(loops))


@lru_cache(maxsize=1 << 12)
def _extent(pattern: Pattern) -> tuple[int, int]:
    if not pattern.nbytes:
        return 0, 0
    if pattern.limit is not None:
        starts, lengths = pattern.intervals()
        return int(starts.min()), int((starts + lengths).max())
    reach = [(count - 1) * stride for count, stride in pattern.loops]
    first = min(offset for offset, _ in pattern.runs) + sum(r for r in reach if r < 0)
    return first, max(offset + length for offset, length in pattern.runs) + sum(r for r in reach if r > 0)


def contiguous(nbytes: int) -> Pattern:
    return Pattern(((0, nbytes),))


def strided(nbytes: int, *loops: tuple[int, int]) -> Pattern:
    return Pattern(((0, nbytes),), loops)


def expand(starts: Ints, counts: Ints) -> Ints:
    """start, start + 1, ... for each (start, count), end to end."""
    ends = np.cumsum(counts)
    return np.asarray(np.repeat(starts - ends + counts, counts) + np.arange(ends[-1] if len(ends) else 0))


@lru_cache(maxsize=256)
def element_offsets(pattern: Pattern, size: int) -> Ints:
    """The byte offset of each `size`-byte element, in order."""
    starts, lengths = pattern.intervals()
    counts = lengths // size
    return np.repeat(starts, counts) + expand(np.zeros_like(starts), counts) * size
