"""The bytes of scratch for broadcasts, reductions and scans, as asc-devkit's host functions work them out.

A pair of sizes is (most, least). `size` is the bytes of an element.
"""

from math import prod

from ascsim.base.arith import align_up, ceildiv
from ascsim.isa.architecture import A2, V950, Architecture
from ascsim.isa.shuffles import LISTED_BLOCKS
from ascsim.library.cumsum import strip_bytes
from ascsim.library.masked import LEAST_SELECT_BYTES
from ascsim.library.reduce import ReducePattern, Reduction
from ascsim.library.routine import BLOCK, FLOAT_BYTES, REPEAT
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES

Sizes = tuple[int, int]
_HALF_BYTES = 2
_LEAST_SELECT_LANES = 4096


def broadcast(architecture: Architecture, dst: tuple[int, ...], src: tuple[int, ...], size: int) -> Sizes:
    """Bytes go through fp16, in the scratch."""
    halves = _HALF_BYTES * sum(align_up(prod(shape), BLOCK_BYTES // _HALF_BYTES) for shape in (dst, src)) * (size == 1)
    if prod(src) in (1, prod(dst)):
        return (halves + BLOCK_BYTES * (size == 1),) * 2
    if architecture is V950:
        return 0, 0
    if src[-1] != 1:
        return (halves + BLOCK_BYTES,) * 2
    (rows, columns), size = dst[-2:], max(size, _HALF_BYTES)
    if architecture is not A2:
        return halves + BLOCK_BYTES + rows * columns * size, halves + BLOCK_BYTES * (1 + ceildiv(columns, BLOCK))
    padded = align_up(columns * size, BLOCK_BYTES) if columns * size % BLOCK_BYTES else 0
    most = align_up(rows, BLOCK) * BLOCK_BYTES + rows * padded
    return halves + most, halves + BLOCK_BYTES // size * (BLOCK_BYTES + padded)


def _folded(count: int, halves: bool = True) -> int:
    """The power of two onto which so many are folded."""
    power = 1 << max(count, 1).bit_length() - 1
    return power // 2 if power == count and halves else power


def reduction(kind: Reduction, pattern: ReducePattern, rows: int, columns: int, size: int, reuses_source: bool) -> int:
    size = size if kind.fold in (Reduction.MAX.fold, Reduction.MIN.fold) else FLOAT_BYTES
    if pattern == ReducePattern.RA:
        return 0 if reuses_source else _folded(rows, rows > 1) * align_up(columns * size, BLOCK_BYTES)
    if kind in (Reduction.ANY, Reduction.ALL) and size == 1:
        return _HALF_BYTES * align_up(columns, BLOCK_BYTES) + rows * BLOCK_BYTES
    if kind == Reduction.PROD:
        return REPEAT_BYTES + FLOAT_BYTES * (max(BLOCK, _folded(columns, rows > 1)) + rows * BLOCK) * (
            not reuses_source
        )
    if reuses_source:
        return 0
    if kind in (Reduction.SUM, Reduction.MEAN):
        return FLOAT_BYTES * rows * _folded(columns, rows > 1) * (columns > REPEAT)
    return rows * (REPEAT_BYTES if columns * size >= REPEAT_BYTES else BLOCK_BYTES * (columns * size > BLOCK_BYTES))


def row_sum(columns: int, size: int) -> int:
    return align_up(ceildiv(columns * size, REPEAT_BYTES) * size, BLOCK_BYTES)


def row_mean(columns: int, size: int, sum_size: int) -> int:
    """The library counts the sums of repeats in elements here, and so leaves them too little room in a long row."""
    wide = align_up(columns * size, BLOCK_BYTES) // size * sum_size * (sum_size > size)
    return wide + align_up(ceildiv(columns * max(size, sum_size), REPEAT_BYTES), BLOCK_BYTES)


def cumsum(rows: int, columns: int, size: int, along_rows: bool) -> Sizes:
    if along_rows:
        return ceildiv(rows, LISTED_BLOCKS) * strip_bytes(columns, size), strip_bytes(columns, size)
    return (rows * columns * FLOAT_BYTES * (size == _HALF_BYTES),) * 2


def select(count: int, packed_mask_bytes: int) -> Sizes:
    most, least = (
        max(LEAST_SELECT_BYTES, _HALF_BYTES * align_up(lanes, BLOCK_BYTES) + 2 * REPEAT_BYTES)
        + align_up(packed_mask_bytes, BLOCK_BYTES)
        for lanes in (count, min(count, _LEAST_SELECT_LANES))
    )
    return most, least


def drop_out(count: int) -> Sizes:
    return 2 * max(REPEAT_BYTES, FLOAT_BYTES * count), 2 * REPEAT_BYTES
