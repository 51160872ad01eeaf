"""Broadcasts within UB: a value along a row, and rows along the axes above them."""

from collections.abc import Sequence
from math import prod
from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import ceildiv, chunks
from ascsim.workloads.buffers import MAX_REPEATS
from ascsim.workloads.streaming.transfers import copy_rows
from ascsim.workloads.streaming.walks import Axis

_WORDS_IN_A_REPEAT = 64
_EVEN_LANES = 0x5555_5555_5555_5555


def fill_lanes(dst: asc.LocalTensor, value: Any, count: int) -> None:
    """Duplicate, for any type. Before the 950 it takes only 16 and 32 bits, so the others are filled as such words."""
    if dst.dtype.bits == 8:
        asc.duplicate(dst.reinterpret_cast(asc.uint16), (value & 0xFF) * 0x101, ceildiv(count, 2))
    elif dst.dtype.bits == 64:
        words = dst.reinterpret_cast(asc.uint32)
        asc.duplicate(words, value >> 32 & 0xFFFF_FFFF, 2 * count)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        whole, rest = divmod(2 * count, _WORDS_IN_A_REPEAT)
        parts = [(first, repeats, _EVEN_LANES) for first, repeats in chunks(whole, MAX_REPEATS)]
        for first, repeats, mask in parts + [(whole, 1, _EVEN_LANES % (1 << rest))] * bool(rest):
            asc.duplicate(words[first * _WORDS_IN_A_REPEAT], value & 0xFFFF_FFFF, [mask, 0], repeats)
    else:
        asc.duplicate(dst, value, count)


def repeat_along(dst: asc.LocalTensor, src: asc.LocalTensor, shape: Sequence[int], axis: int) -> None:
    """`shape` is the target's, in whole blocks, and the source has size 1 on the axis. Each copy doubles the rows."""
    groups, times, length = prod(shape[:axis]), shape[axis], prod(shape[axis + 1 :])
    asc.pipe_barrier(asc.PipeID.PIPE_V)
    copy_rows(dst, src, length, [Axis(groups, (times * length, length))])
    done = 1
    while more := min(done, times - done):
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        copy_rows(dst[done * length], dst, more * length, [Axis(groups, (times * length, times * length))])
        done += more
