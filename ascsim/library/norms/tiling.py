"""The tilings of the normalisations and their sizes of scratch, as asc-devkit's host functions work them out.

A pair of sizes is (most, least), in bytes. `size` is the bytes of an element.
"""

import struct
from typing import NamedTuple

from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.library.routine import BLOCK, FLOAT_BYTES, MOST_REPEATS, REPEAT
from ascsim.library.row_steps import LONGEST_BASIC_ROW
from ascsim.program.pattern import BLOCK_BYTES

Sizes = tuple[int, int]
Fields = tuple[float, ...]
"""Of a record that only the host makes and only C++ reads, in their order."""


class Rows(NamedTuple):
    batch: int
    length: int
    pitch: int
    columns: int
    size: int

    @property
    def total(self) -> int:
        return self.batch * self.length

    @property
    def suits_basic_block(self) -> bool:
        return self.pitch % REPEAT == 0 and self.total % BLOCK == 0

    @property
    def is_sound(self) -> bool:
        return self.total > 0 and 0 < self.columns <= self.pitch and self.pitch * self.size % BLOCK_BYTES == 0


class RmsNormTiling(NamedTuple):
    """It works on `main_bs_length` rows at a time."""

    b_length: int = 0
    s_length: int = 0
    h_length: int = 0
    original_h_length: int = 0
    reciprocal_of_h_length: float = 0.0
    main_bsh_length: int = 0
    main_bs_length: int = 0
    main_bs_length_align: int = 0
    loop_round: int = 0
    input_tail_pos: int = 0
    tail_bsh_length: int = 0
    tail_bs_length: int = 0


def rms_scratch(rows: Rows, is_basic: bool) -> Sizes | None:
    if is_basic and not (rows.suits_basic_block and rows.pitch <= LONGEST_BASIC_ROW):
        return None
    row = rows.pitch * FLOAT_BYTES // rows.size
    return FLOAT_BYTES * (rows.total * row + align_up(rows.total, BLOCK_BYTES // rows.size)), FLOAT_BYTES * (
        row + BLOCK
    )


def rms_tiling(rows: Rows, nbytes: int, is_basic: bool) -> RmsNormTiling | None:
    if not rows.is_sound or not (sizes := rms_scratch(rows, is_basic)) or nbytes < sizes[1]:
        return None
    row, pitch, floats = rows.pitch * FLOAT_BYTES // rows.size, rows.pitch, nbytes // FLOAT_BYTES
    split = next(n for n in range(min(rows.total, floats // row), 0, -1) if n * row + align_up(n, BLOCK) <= floats)
    split = (align_down(split, BLOCK) or split) if is_basic else min(split, MOST_REPEATS)
    rounds, tail = divmod(rows.total, split)
    main = split * pitch, split, align_up(split, BLOCK)
    return RmsNormTiling(*rows[:4], 1 / rows.columns, *main, rounds, rounds * split * pitch, tail * pitch, tail)


def _copies(rows: Rows, reuses_source: bool) -> int:
    return 2 if reuses_source and rows.size == FLOAT_BYTES else 3


def layer_scratch(rows: Rows, reuses_source: bool) -> Sizes:
    """It is also DeepNorm's."""
    copies, statistics = _copies(rows, reuses_source), 2 * align_up(rows.total, BLOCK)
    most, least = (copies * align_up(count * rows.pitch, BLOCK) + statistics for count in (rows.total, 1))
    return FLOAT_BYTES * most, FLOAT_BYTES * least


def layer_split(rows: Rows, nbytes: int, reuses_source: bool) -> int:
    statistics = 2 * align_up(rows.total, BLOCK) * (rows.size != FLOAT_BYTES)
    return max(0, min(rows.total, (nbytes // FLOAT_BYTES - statistics) // _copies(rows, reuses_source) // rows.pitch))


def _rounds(count: int, pitch: int, split: int, columns: int) -> Fields:
    """The fields from loopRound on."""
    rounds, tail = divmod(count, split)
    of_rows = rounds, split * pitch, tail * pitch, (count - tail) * pitch
    return *of_rows, split, tail, count - tail, split * pitch, split, 1 / columns


def layer_tiling(rows: Rows, nbytes: int, reuses_source: bool, is_basic: bool = False) -> Fields | None:
    """LayerNormTiling, and DeepNormTiling, which alone has a basic block."""
    if not (split := layer_split(rows, nbytes, reuses_source)):
        return None
    split, statistic = (is_basic and align_down(split, BLOCK)) or split, align_up(rows.total, BLOCK)
    copy, first = split * rows.pitch, 2 * statistic * (rows.size != FLOAT_BYTES)
    whole = *rows[:4], rows.total * rows.pitch, rows.total, _copies(rows, reuses_source)
    places = 0, statistic, statistic, statistic, nbytes // FLOAT_BYTES, copy, first, first + copy, first + 2 * copy
    return *whole, *places, *_rounds(rows.total, rows.pitch, split, rows.columns)


def deep_tiling(rows: Rows, nbytes: int, reuses_source: bool, is_basic: bool) -> Fields | None:
    suits = not is_basic or (rows.suits_basic_block and rows.columns == rows.pitch)
    fits = rows.pitch <= MOST_REPEATS * BLOCK and nbytes >= layer_scratch(rows, reuses_source)[1]
    return layer_tiling(rows, nbytes, reuses_source, is_basic) if rows.is_sound and suits and fits else None


def normalize_scratch(count: int, pitch: int, gamma_size: int) -> Sizes:
    row = align_up(pitch, BLOCK)
    least = max(align_up(count, BLOCK), row * (2 if gamma_size == FLOAT_BYTES else 4))
    return FLOAT_BYTES * 2 * (row + align_up(count, BLOCK) * pitch), FLOAT_BYTES * least


def separate_scratch(count: int, pitch: int, size: int) -> Sizes:
    """Of the LayerNorm that calls Normalize, here and below."""
    (most, least), variances = normalize_scratch(count, pitch, size), FLOAT_BYTES * align_up(count, BLOCK)
    return max(most, 2 * FLOAT_BYTES * count * pitch) + variances, max(least, 2 * FLOAT_BYTES * pitch) + variances


def separate_scratch_on_950(count: int, columns: int, gives_rstd: bool) -> Sizes:
    nbytes = FLOAT_BYTES * (align_up(ceildiv(columns, REPEAT), 2 * REPEAT) + count * (2 - gives_rstd))
    return nbytes, nbytes


def separate_split(count: int, pitch: int, nbytes: int) -> int:
    return max(0, min(count, (nbytes // FLOAT_BYTES - align_up(count, BLOCK)) // 2 // pitch))


def separate_tiling(count: int, columns: int, pitch: int, nbytes: int) -> Fields | None:
    if not (split := separate_split(count, pitch, nbytes)):
        return None
    first, copy = align_up(count, BLOCK), split * pitch
    places = 0, first, nbytes // FLOAT_BYTES, copy, first, first + copy, 0
    return count, columns, 0, 0, 0.0, 0.0, count * pitch, count, 2, *places, *_rounds(count, pitch, split, columns)


def separate_tiling_on_950(columns: int) -> Fields:
    """It folds a row at the power of two below its length, and scales by the one above."""
    power = max(columns, REPEAT).bit_length() - 1
    above = 1 << power + (1 << power < columns)
    return 0, columns, 0, 1 << power, 1 / above, above / columns, *[0] * 6, power, *[0] * 12, 0.0


def welford_finalize_scratch(lanes: int, is_950: bool) -> Sizes:
    if is_950:
        nbytes = FLOAT_BYTES * (lanes + align_up((1 << lanes.bit_length() >> 1) // REPEAT, 2 * REPEAT))
        return nbytes, nbytes
    return FLOAT_BYTES * 2 * (REPEAT + max(lanes, REPEAT)), FLOAT_BYTES * 4 * REPEAT


def _grad_copies(rows: Rows, reuses_source: bool) -> int:
    return 9 if rows.size != FLOAT_BYTES else 4 if reuses_source else 6


def grad_scratch(rows: Rows, reuses_source: bool, is_950: bool) -> Sizes:
    if is_950:
        nbytes = 0 if reuses_source and rows.size == FLOAT_BYTES else 2 * FLOAT_BYTES * align_up(rows.pitch, BLOCK)
        return nbytes, nbytes
    row = _grad_copies(rows, reuses_source) * rows.pitch * rows.size
    return row * max(rows.total, rows.pitch), row * min(rows.total, rows.pitch)


def grad_tiling(rows: Rows, nbytes: int, reuses_source: bool, is_950: bool) -> Fields | None:
    """Its rows at a time are rounded up, and its last two fields are the bits of floats."""
    split = align_up(nbytes // FLOAT_BYTES // _grad_copies(rows, reuses_source) // rows.pitch, BLOCK_BYTES // rows.size)
    split, copy = (1, 1) if is_950 else (split, split * rows.pitch)
    if not split:
        return None
    rounds, tail = divmod(rows.total * rows.pitch, copy)
    of_inputs = (0, 0, 3) if reuses_source and rows.size == FLOAT_BYTES else (3, 4, 5)
    places = 0, 1, 2, *of_inputs, *((0, 0, 0) if rows.size == FLOAT_BYTES else (6, 7, 8))
    parts = (field for place in places for field in (place * copy, copy))
    shares = struct.unpack("2I", struct.pack("2f", 1 / rows.columns, 2 / rows.columns))
    return nbytes, *rows[:4], copy, split, rounds, tail, tail // rows.pitch, *parts, *shares


def grad_beta_scratch(rows: Rows) -> Sizes:
    row = FLOAT_BYTES * rows.pitch * (2 if rows.size == FLOAT_BYTES else 4)
    return rows.total * row, row


def grad_beta_tiling(rows: Rows, nbytes: int) -> Fields | None:
    floats, pitch, is_half = nbytes // FLOAT_BYTES, rows.pitch, rows.size != FLOAT_BYTES
    split = min(rows.total, (floats // 2 - pitch if is_half else floats) // pitch)
    if floats < 2 * pitch or split < 1:
        return None
    (rounds, tail), copy, whole = divmod(rows.total, split), split * pitch, rows.total * pitch
    of_rounds = rounds, tail * pitch, whole - tail * pitch, tail, copy, split
    places = (0, pitch, 2 * pitch, 2 * pitch + copy) if is_half else (0, 0, 0, 0)
    return floats, *rows[:4], whole, rows.total, copy, 1 + is_half, *of_rounds, *places, 0
