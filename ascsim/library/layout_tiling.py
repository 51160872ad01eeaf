"""PadTiling, UnPadTiling and ConfusionTransposeTiling, as asc-devkit's host functions fill them, and their scratch.

Each is its fields in order. ascsim's routines read only the shape from them. `size` is the bytes of an element.
"""

from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.isa.shuffles import LISTED_BLOCKS
from ascsim.library.layouts import Confusion
from ascsim.library.rearrange import FRACTAL
from ascsim.library.routine import BLOCKS_IN_A_REPEAT, MOST_REPEATS
from ascsim.program.pattern import BLOCK_BYTES

Fields = tuple[int, ...]
_TILE_BYTES = LISTED_BLOCKS * BLOCK_BYTES
_SQUARE = FRACTAL * FRACTAL
_SWAPS = Confusion.TRANSPOSE_NZ2ND_0213, Confusion.TRANSPOSE_NZ2NZ_0213


def pad_scratch(count: int) -> tuple[int, int]:
    """The most and the least: two copies, with a block for each element."""
    return 2 * ceildiv(count, LISTED_BLOCKS) * _TILE_BYTES, 2 * _TILE_BYTES


def _strips(nbytes: int, size: int) -> tuple[int, int, int, int]:
    """The tiles in each half of the scratch, their blocks, where the second half starts, and their blocks again."""
    tiles = nbytes // (2 * _TILE_BYTES)
    return tiles, tiles * LISTED_BLOCKS, tiles * _TILE_BYTES // size, tiles * LISTED_BLOCKS


def pad_tiling(rows: int, pitch: int, columns: int, nbytes: int, size: int) -> Fields:
    block, (rounds, tail) = BLOCK_BYTES // size, divmod(rows, MOST_REPEATS)
    last, step = (pitch - block) % 2**32, MOST_REPEATS * pitch
    aligned = rows, pitch, columns, last, pitch // block, MOST_REPEATS, rounds, tail, step, rounds * step + last
    if not (width := (strips := _strips(nbytes, size))[1]):
        return *aligned, *[0] * 16
    spreads, rest = divmod(rows * pitch, width)
    repeats = (part for count in (width, rest) for part in divmod(count // BLOCKS_IN_A_REPEAT, MOST_REPEATS - 1))
    across = *divmod(pitch, width), align_up(pitch % width, block)
    return *aligned, *strips, *across, width, spreads, rest, MOST_REPEATS - 1, *repeats, 0


def unpad_tiling(rows: int, pitch: int, nbytes: int, size: int) -> Fields:
    if not (width := (strips := _strips(nbytes, size))[1]):
        return rows, pitch, *[0] * 6
    return rows, pitch, *strips, ceildiv(pitch, width), pitch % width or width


def transpose_scratch(kind: Confusion, shape: Fields, size: int) -> tuple[int, int]:
    if kind in _SWAPS:
        return align_up(shape[2], FRACTAL) * FRACTAL * size, _SQUARE * size
    return (2 * _SQUARE * size * (kind < Confusion.TRANSPOSE_ND2ND_ONLY),) * 2


def transpose_tiling(kind: Confusion, shape: Fields, nbytes: int, size: int) -> Fields:
    block = BLOCK_BYTES // size
    if kind == Confusion.TRANSPOSE_ND2ND_ONLY:
        fields: Fields = block, *shape[:2], shape[0] // FRACTAL, shape[0], shape[1] // block
    elif kind > Confusion.TRANSPOSE_ND2ND_ONLY:
        fields = (1, *shape)[-3:]
    elif kind in _SWAPS:
        fields = block, *_of_swap(shape, align_down(nbytes // size, _SQUARE))
    else:
        fields = block, *shape[:2], shape[3], *_of_heads(kind, shape, block)
    return *fields, *[0] * (18 - len(fields))


def _of_swap(shape: Fields, room: int) -> Fields:
    batch, heads, rows, width = *shape[:2], *(align_up(length, FRACTAL) for length in shape[2:4])
    rounds, tail = divmod(rows * FRACTAL, room) if room else (0, 0)
    pieces = width // FRACTAL, room, room // FRACTAL, rows * FRACTAL, rounds, tail
    strides = (
        rows * width,
        heads * rows * width,
        heads * width,
        heads * FRACTAL,
        room // FRACTAL * rounds * heads * width,
    )
    return batch, heads, width, rows, *pieces, *strides


def _of_heads(kind: Confusion, shape: Fields, block: int) -> Fields:
    """From param4 on."""
    _, heads, rows, columns = shape[:4]
    hidden, rows, width = (align_up(length, FRACTAL) for length in (heads * columns, rows, columns))
    counts, parts = (heads * columns, hidden // FRACTAL, rows // FRACTAL), FRACTAL // block
    head, batches = (width // FRACTAL, width, width - columns, rows * FRACTAL), (heads * width * rows, hidden * rows)
    if kind == Confusion.TRANSPOSE_NZ2NZ_012_WITH_N:
        return parts, *counts, hidden, rows, *head, heads * head[0], *batches
    if kind == Confusion.TRANSPOSE_NZ2ND_012_WITH_N:
        return *counts, *head, heads * head[0], rows * width, width * FRACTAL, width * block, *batches, parts
    return *counts, head[0], hidden, rows * FRACTAL, hidden * FRACTAL, block * hidden, *batches, parts


def transposed_shape(kind: Confusion, tiling: Fields) -> Fields:
    """What `layouts.transpose` takes, from the fields of a tiling."""
    if kind >= Confusion.TRANSPOSE_ND2ND_ONLY:
        return tiling[1:3] if kind == Confusion.TRANSPOSE_ND2ND_ONLY else tiling[:3]
    if kind in _SWAPS:
        return *tiling[1:3], tiling[4], tiling[3]
    return *tiling[1:3], FRACTAL * tiling[7 if kind == Confusion.TRANSPOSE_NZ2NZ_012_WITH_N else 6], tiling[3]
