"""The geometry of img2col: which bytes of a feature map make up a part of its unrolled matrix.

A feature map lies in L1 as [C1][H][W][32 bytes], and then [H][W][the channels left over]. The matrix has a row for each
place of the filter. Its columns run through [C1][filter H][filter W][32 bytes], and then through those left over.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascsim.base.arith import align_up
from ascsim.program.pattern import BLOCK_BYTES, Ints, Pattern

PADDING = -1


class Window(NamedTuple):
    """A part of the matrix. Along k it is measured in bytes."""

    height: int
    width: int
    pads: tuple[int, int, int, int]  # left, right, top, bottom
    channel_bytes: int
    filter: tuple[int, int]  # these three are (height, width)
    strides: tuple[int, int]
    dilations: tuple[int, int]
    m_range: tuple[int, int, int, int]  # start, length, repeats, and the stride between those
    k_range: tuple[int, int, int, int]
    address: int  # of the feature map in L1
    boundary: int  # the address at which reading wraps round to 0, if any

    @property
    def piece_bytes(self) -> int:
        """The most that always lie together, both in the feature map and in the matrix."""
        return self.channel_bytes % BLOCK_BYTES or BLOCK_BYTES

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and bytes in a row. Each repeat starts a new fractal."""
        (_, m, m_repeats, _), (_, k, k_repeats, _) = self.m_range, self.k_range
        return (m_repeats - 1) * align_up(m, 16) + m, k_repeats * align_up(k, BLOCK_BYTES)

    @property
    def places(self) -> tuple[int, int]:
        """That the filter takes, down and across."""
        left, right, top, bottom = self.pads
        sides = self.height + top + bottom, self.width + left + right
        down, across = (
            (side - (taps - 1) * dilation - 1) // stride + 1
            for side, taps, dilation, stride in zip(sides, self.filter, self.dilations, self.strides, strict=True)
        )
        return down, across


class Gather(NamedTuple):
    source: Pattern  # each byte that is read, once
    pieces: Ints  # by row and column, the number of the piece among those bytes, or PADDING


@lru_cache(maxsize=256)
def gather_of(window: Window) -> Gather:
    addresses = _addresses(window)
    read = np.unique(addresses[addresses != PADDING])
    pieces = np.where(addresses == PADDING, PADDING, np.searchsorted(read, addresses))
    return Gather(_pattern(read - window.address, window.piece_bytes), pieces)


def _indices(span: tuple[int, int, int, int], fractal: int, step: int) -> tuple[Ints, Ints]:
    """Those of the rows or bytes of the matrix, in whole fractals, and whether each was asked for."""
    start, length, repeats, stride = span
    within = np.arange(0, align_up(length, fractal), step)
    return np.add.outer(start + np.arange(repeats) * stride, within).ravel(), np.tile(within < length, repeats)


def _addresses(window: Window) -> Ints:
    """In L1, of each piece."""
    (down, across), taps = window.places, window.filter[0] * window.filter[1]
    rows, is_row = (each[: window.shape[0], None] for each in _indices(window.m_range, 16, 1))
    k, is_column = _indices(window.k_range, BLOCK_BYTES, window.piece_bytes)
    block = np.minimum(k // (taps * BLOCK_BYTES), window.channel_bytes // BLOCK_BYTES)
    pixel_bytes = np.where(block < window.channel_bytes // BLOCK_BYTES, BLOCK_BYTES, window.piece_bytes)
    tap, within = np.divmod(k - block * taps * BLOCK_BYTES, pixel_bytes)
    y = rows // across * window.strides[0] + tap // window.filter[1] * window.dilations[0] - window.pads[2]
    x = rows % across * window.strides[1] + tap % window.filter[1] * window.dilations[1] - window.pads[0]
    in_matrix = is_row & (rows < down * across) & is_column & (k < taps * window.channel_bytes)
    in_map = (y >= 0) & (y < window.height) & (x >= 0) & (x < window.width)
    planes = window.address + block * window.height * window.width * BLOCK_BYTES
    addresses = planes + (y * window.width + x) * pixel_bytes + within
    return np.where(in_matrix & in_map, addresses % window.boundary if window.boundary else addresses, PADDING)


def _pattern(offsets: Ints, size: int) -> Pattern:
    """Of pieces at these rising offsets. Runs that repeat at one stride become a loop."""
    if not len(offsets):
        return Pattern(())
    firsts = np.flatnonzero(np.diff(offsets, prepend=offsets[0]) != size)
    starts, lengths = offsets[firsts], np.diff(firsts, append=len(offsets)) * size
    for period in (each for each in range(1, len(starts) // 2 + 1) if len(starts) % each == 0):
        strides = starts[period:] - starts[:-period]
        if (strides == strides[0]).all() and (lengths[period:] == lengths[:-period]).all():
            return Pattern(_runs(starts[:period], lengths[:period]), ((len(starts) // period, int(strides[0])),))
    return Pattern(_runs(starts, lengths))


def _runs(starts: Ints, lengths: Ints) -> tuple[tuple[int, int], ...]:
    return tuple(zip(starts.tolist(), lengths.tolist(), strict=True))
