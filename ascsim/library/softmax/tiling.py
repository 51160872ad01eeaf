"""SoftMaxTiling, and the sizes of scratch, as asc-devkit's host functions and kernels work them out.

Sizes of scratch are counted in floats here, and in bytes by the functions that give a maximum and a minimum.
"""

from typing import NamedTuple, Self

from ascsim.base.arith import align_down, align_up
from ascsim.library.routine import BLOCK, FLOAT_BYTES, REPEAT
from ascsim.program.pattern import BLOCK_BYTES

SPECIAL_PITCH = 1024  # for which the basic block of SoftmaxFlashV2 takes a second repeat of scratch for each row
_BASIC_TILE_LIMIT = 256 * REPEAT  # so that a tile's repeats fit their field


class SoftmaxTiling(NamedTuple):
    """A tile has `split_m` rows. Each row's maximum or sum is spread over `reduce_k` elements."""

    src_m: int = 0
    src_k: int = 0
    src_size: int = 0
    out_max_m: int = 0
    out_max_k: int = 0
    out_max_size: int = 0
    split_m: int = 0
    split_k: int = 0
    split_size: int = 0
    reduce_m: int = 0
    reduce_k: int = 0
    reduce_size: int = 0
    range_m: int = 0
    tail_m: int = 0
    tail_split_size: int = 0
    tail_reduce_size: int = 0

    @classmethod
    def of(cls, rows: int, pitch: int, width: int, split: int) -> Self:
        tiles, tail = divmod(rows, split) if split else (0, 0)
        whole = rows, pitch, rows * pitch, rows, width, rows * width
        tile = split, pitch, split * pitch, split, width, split * width
        return cls(*whole, *tile, tiles, tail, tail * pitch, tail * width)


class Problem(NamedTuple):
    rows: int
    pitch: int
    data_bytes: int  # of an element of the matrix
    statistic_bytes: int  # of a maximum or a sum

    @property
    def width(self) -> int:
        return BLOCK_BYTES // self.statistic_bytes

    @property
    def is_half(self) -> bool:
        return self.data_bytes == 2

    @property
    def suits_basic_block(self) -> bool:
        return self.rows % BLOCK == 0 and self.pitch % REPEAT == 0

    def tiling(self, split: int, unit: int = BLOCK) -> SoftmaxTiling:
        return SoftmaxTiling.of(self.rows, self.pitch, self.width, self.rounded(split, unit))

    def rounded(self, split: int, unit: int = BLOCK) -> int:
        return align_down(split, unit) if unit < split < self.rows else min(split, self.rows)

    def basic_split(self, split: int) -> int:
        """One that leaves no tail, if the rows allow it."""
        split = min(split, self.rows)
        if split <= BLOCK or not self.suits_basic_block:
            return split
        split = next(each for each in range(align_down(split, BLOCK), 0, -BLOCK) if self.rows % each == 0)
        while split * self.pitch >= _BASIC_TILE_LIMIT:
            split //= 2
        return split


def softmax_row(problem: Problem) -> int:
    """The scratch for one row, here and below."""
    return problem.width + problem.pitch + REPEAT


def flash_row(problem: Problem, updates: bool) -> int:
    return 4 * problem.width + 2 * problem.pitch if updates else softmax_row(problem)


def grad_row(problem: Problem, is_front: bool) -> int:
    if problem.is_half:
        return 2 * problem.width + 3 * problem.pitch + REPEAT
    return softmax_row(problem) + problem.width * (not is_front)


def flash_v2_row(problem: Problem, is_basic: bool) -> int:
    least = problem.width + REPEAT + problem.pitch * problem.is_half
    return least + (REPEAT * (problem.pitch == SPECIAL_PITCH) if is_basic else problem.width * problem.is_half)


def flash_v3_row(problem: Problem) -> int:
    return 5 * problem.width + 2 * problem.pitch + REPEAT


def host_tiling(problem: Problem, floats: int, row: int) -> SoftmaxTiling:
    """That of SoftMax, LogSoftMax, SoftmaxFlash and SoftmaxGrad."""
    split = problem.basic_split(problem.rounded(floats // row))
    return SoftmaxTiling.of(problem.rows, problem.pitch, problem.width, split)


def flash_v2_host_tiling(problem: Problem, floats: int, is_basic: bool, is_packed: bool) -> SoftmaxTiling:
    is_basic = is_basic and problem.suits_basic_block
    split = floats // flash_v2_row(problem, is_basic)
    return problem.tiling(problem.basic_split(split) if is_basic else split, _unit(problem, is_packed))


def _unit(problem: Problem, is_packed: bool) -> int:
    return BLOCK_BYTES // problem.data_bytes if is_packed else BLOCK


def softmax_kernel_tiling(problem: Problem, floats: int, is_basic: bool) -> SoftmaxTiling:
    """What a kernel falls back on when its tiling is for another shape, here and below."""
    split = floats // (problem.width + REPEAT + problem.pitch * problem.is_half)
    return problem.tiling(problem.basic_split(split) if is_basic else split)


def flash_v2_kernel_tiling(problem: Problem, floats: int, is_basic: bool, is_packed: bool) -> SoftmaxTiling:
    if is_basic and problem.suits_basic_block:
        return problem.tiling(softmax_kernel_tiling(problem, floats, True).split_m, _unit(problem, is_packed))
    return problem.tiling(floats // flash_v2_row(problem, False), _unit(problem, is_packed))


def grad_kernel_tiling(problem: Problem, floats: int, is_front: bool, is_basic: bool) -> SoftmaxTiling:
    split = problem.rounded(floats // grad_row(problem, is_front))
    return problem.tiling(problem.basic_split(split) if is_basic else split)


def _in_bytes(most: int, least: int) -> tuple[int, int]:
    return most * FLOAT_BYTES, least * FLOAT_BYTES


def _on_950(problem: Problem, beside_a_row: int = BLOCK) -> int:
    return problem.rows * (beside_a_row + problem.pitch) + 4 * REPEAT + align_up(problem.rows, BLOCK)


def flash_scratch(problem: Problem, updates: bool, is_950: bool) -> tuple[int, int]:
    """With no update, it is also that of SoftMax and LogSoftMax."""
    if not is_950:
        return _in_bytes(problem.rows * flash_row(problem, updates), flash_row(problem, updates))
    most, floor = problem.rows * softmax_row(problem), 0 if updates else _on_950(problem)
    return _in_bytes(max(most, floor), max(most - problem.rows * REPEAT, floor))


def grad_scratch(problem: Problem, is_front: bool, is_950: bool) -> tuple[int, int]:
    row = grad_row(problem, is_front)
    return _in_bytes(problem.rows * row, align_up(problem.rows, REPEAT) * (2 - is_front) if is_950 else row)


def flash_v2_scratch(problem: Problem, is_basic: bool, is_packed: bool) -> tuple[int, int]:
    """Before the 950."""
    rows, fills_repeats = problem.rows, is_basic and problem.pitch % REPEAT == 0
    is_basic = is_basic and problem.suits_basic_block
    while is_basic and rows * problem.pitch >= _BASIC_TILE_LIMIT:
        rows //= 2
    fewest = min(_unit(problem, True), problem.rows) if is_packed else BLOCK if fills_repeats else 1
    return _in_bytes(rows * flash_v2_row(problem, is_basic), fewest * flash_v2_row(problem, fills_repeats))


def flash_v2_scratch_on_950(problem: Problem, updates: bool, is_basic: bool) -> tuple[int, int]:
    rows, pitch, width = problem.rows, problem.pitch, problem.width
    if not updates:
        least = max(_on_950(problem, BLOCK // 2 if is_basic else BLOCK), rows * (width + pitch))
        return _in_bytes(max(_on_950(problem), rows * softmax_row(problem)), least)
    least = align_up(rows, REPEAT) + 2 * rows * width
    if problem.is_half:
        least += align_up(rows, REPEAT) + rows * (pitch + width * (problem.statistic_bytes == FLOAT_BYTES))
    row = flash_v2_row(problem, False) - width * (problem.is_half and is_basic and problem.suits_basic_block)
    return _in_bytes(least if rows <= 2 else rows * row, least)


def flash_v3_scratch(problem: Problem, updates: bool, is_950: bool) -> tuple[int, int]:
    whole = problem.rows * (REPEAT + problem.pitch + problem.width * updates)
    return _in_bytes(whole, whole) if is_950 else _in_bytes(problem.rows * flash_v3_row(problem), flash_v3_row(problem))
