"""The ways into L1 and out of L0C on a core that has both units, such as the 310P's. Both lead through UB.

Its loads cannot turn rows into fractals, and it has no Fixpipe. So here MTE3 fills L1, and V empties L0C: callers order
those with MTE1_MTE3 and MTE3_MTE1, and with M_V and V_M.
"""

from collections.abc import Iterator
from itertools import product

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, ceildiv, chunks
from ascsim.hardware.fractals import c0
from ascsim.workloads.buffers import MAX_REPEATS
from ascsim.workloads.cube_moves import copy_blocks

P = asc.TPosition
SPARE_BYTES = 32  # that a load may read past the last row
MIN_BYTES = 4096
_FRACTALS = asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX)
_USUAL_ROWS = 64


class Loader:
    """Brings matrices to L1 in chunks, which the vector unit reorders. It takes four buffers of `nbytes` in UB."""

    def __init__(self, pipe: asc.TPipe, nbytes: int) -> None:
        self.blocks = max(nbytes, MIN_BYTES) // 32
        self.as_stored, self.as_fractals = asc.TQue(P.VECIN, 1), asc.TQue(P.VECOUT, 1)
        pipe.init_buffer(self.as_stored, 2, 32 * self.blocks)
        pipe.init_buffer(self.as_fractals, 2, 32 * self.blocks)

    def load_nd(
        self, dst: asc.LocalTensor, src: asc.GlobalTensor, *, rows: int, columns: int, pitch: int, dst_rows: int = 0
    ) -> None:
        """As `cube_moves.load_nd`. The rest of a row's last block is whatever follows it in GM."""
        block, height = c0(src.dtype), dst_rows or align_up(rows, 16)
        blocks = ceildiv(columns, block)
        down = min(rows, MAX_REPEATS, max(_USUAL_ROWS, self.blocks // blocks - 1))
        across = min(self.blocks // (down | 1), MAX_REPEATS)
        for (row, count), (first, width) in product(
            chunks(rows, down), chunks(blocks, align_down(across, 8) or across)
        ):
            target = dst[(first * height + row) * block]
            self._reorder(target, src[row * pitch + first * block], count, width, pitch, height)

    @asc.replayable
    def _reorder(
        self, dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, blocks: int, pitch: int, dst_rows: int
    ) -> None:
        stored = self.as_stored.alloc_tensor(src.dtype)
        _load_rows(stored, src, rows, blocks, pitch)
        self.as_stored.enque(stored)
        stored, fractals = self.as_stored.deque(asc.int16), self.as_fractals.alloc_tensor(asc.int16)
        height = rows | 1  # an odd pitch spreads a row's blocks over the banks
        for first, count in chunks(blocks, 8):
            strides = asc.UnaryRepeatParams(height, 1, 1, blocks)
            asc.adds(fractals[16 * first * height], stored[16 * first], 0, 16 * count, rows, strides)
        self.as_stored.free_tensor(stored)
        self._to_l1(dst, fractals, blocks, rows, height, dst_rows)

    def load_turned(
        self, dst: asc.LocalTensor, src: asc.GlobalTensor, *, rows: int, columns: int, pitch: int = 0, src_rows: int = 0
    ) -> None:
        """Put the transpose of an 8-bit matrix in L1, since no move to L0 transposes such types.

        The source is row-major with a `pitch`, or NZ and `src_rows` high. The result is `columns` high, rounded to 16.
        """
        height = align_up(columns, 16)
        parts = chunks(rows, _USUAL_ROWS), chunks(columns, self.blocks // _USUAL_ROWS * 32)
        for (row, count), (first, width) in product(*parts):
            source = src[first * src_rows + 32 * row] if src_rows else src[row * pitch + first]
            self._turn(dst[row * height + 32 * first], source, count, width, pitch, src_rows, height)

    @asc.replayable
    def _turn(
        self,
        dst: asc.LocalTensor,
        src: asc.GlobalTensor,
        rows: int,
        columns: int,
        pitch: int,
        src_rows: int,
        dst_rows: int,
    ) -> None:
        stored, blocks, padded = self.as_stored.alloc_tensor(src.dtype), ceildiv(columns, 32), align_up(rows, 16)
        if src_rows:
            copy_blocks(stored, src, count=blocks, length=rows, src_pitch=src_rows, dst_pitch=padded)
        else:
            _load_rows(stored, src, rows, blocks, pitch)
        self.as_stored.enque(stored)
        stored, fractals = self.as_stored.deque(src.dtype), self.as_fractals.alloc_tensor(src.dtype)
        down, across = (1, padded) if src_rows else (blocks, 1)
        for band, half in product(range(padded // 16), (0, 1)):  # each call turns squares of 16 x 16 bytes
            sources = [stored[32 * down * (16 * band + i)] for i in range(16)]
            targets = [fractals[32 * (band // 2 * 32 * blocks + 16 * half + i)] for i in range(16)]
            strides = (32, across) if blocks > 1 else (0, 0)
            asc.trans_data_to_5hd(
                targets, sources, asc.TransDataTo5HDParams(band % 2 == 1, half == 1, blocks, *strides)
            )
        self.as_stored.free_tensor(stored)
        self._to_l1(dst, fractals, ceildiv(rows, 32), columns, 32 * blocks, dst_rows)

    def _to_l1(
        self, dst: asc.LocalTensor, fractals: asc.LocalTensor, blocks: int, rows: int, src_rows: int, dst_rows: int
    ) -> None:
        self.as_fractals.enque(fractals)
        fractals = self.as_fractals.deque(dst.dtype)
        copy_blocks(dst, fractals, count=blocks, length=rows, src_pitch=src_rows, dst_pitch=dst_rows)
        self.as_fractals.free_tensor(fractals)


def _load_rows(dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, blocks: int, pitch: int) -> None:
    block = c0(src.dtype)
    if pitch % block == 0 and pitch >= blocks * block:
        copy_blocks(dst, src, count=rows, length=blocks, src_pitch=pitch // block, dst_pitch=blocks)
    else:
        for row in range(rows):
            asc.data_copy(dst[row * blocks * block], src[row * pitch], blocks * block)


def take_sums(
    dst: asc.LocalTensor, src: asc.LocalTensor, *, rows: int, columns: int, src_rows: int = 0, first_row: int = 0
) -> None:
    """Copy rows of a product in L0C, which is `src_rows` high, to UB in the type of `dst`.

    They start at a multiple of 16, and stay in fractals: [columns / 16][rows][16], with both rounded up to 16.
    """
    down = ceildiv(rows, 16)
    bursts = asc.DataCopyParams(ceildiv(columns, 16), down, ceildiv(src_rows or rows, 16) - down, 0)
    asc.data_copy(dst, src[16 * first_row], bursts, _FRACTALS)


def copy_rows(
    dst: asc.LocalTensor | asc.GlobalTensor, src: asc.LocalTensor, *, rows: int, columns: int, pitch: int
) -> None:
    """From what `take_sums` left to a row-major matrix in GM or UB, row by row. Only whole blocks are moved."""
    height, blocks = align_up(rows, 16), src.dtype.nbytes(16) // 32
    for row, (first, count, length) in product(range(rows), _whole_blocks(columns, c0(src.dtype))):
        bursts = asc.DataCopyParams(count, length, (height - 1) * blocks, 0)
        asc.data_copy(dst[row * pitch + first], src[first * height + 16 * row], bursts)


def _whole_blocks(columns: int, block: int) -> Iterator[tuple[int, int, int]]:
    """The first column, the bursts and the blocks in each: of whole fractals, and then of half of one."""
    if columns >= 16:
        yield 0, columns // 16, 16 // block
    if columns % 16 >= block:
        yield align_down(columns, 16), 1, 1


def start_from_bias(dst: asc.LocalTensor, bias: asc.LocalTensor, *, rows: int, columns: int) -> None:
    """Make a row in UB every row of a tile in L0C, on V. The first product must then accumulate."""
    down = ceildiv(rows, 16)
    for band, (first, count) in product(range(down), chunks(ceildiv(columns, 16), MAX_REPEATS)):
        asc.broad_cast_vec_to_mm(dst[256 * (first * down + band)], bias[16 * first], count, 1, 0, down - 1)
