"""Moves a tile of rows between GM and UB, where each row starts on a block. No store touches a neighbour's bytes."""

from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, chunks

from .arithmetic import View


def column_tiles(width: int, step: int, shortest: int) -> tuple[tuple[int, int], ...]:
    """(first, count) of each. If the last would be shorter than a store can be, it takes from the one before."""
    tiles = list(chunks(width, step))
    if len(tiles) > 1 and tiles[-1][1] < shortest:
        (before, size), (start, rest) = tiles[-2:]
        tiles[-2:] = (before, size - shortest), (start - shortest, rest + shortest)
    return tuple((start, size) for start, size in tiles if size)


class Mover(NamedTuple):
    rows: int
    columns: int
    tail: str
    padded_copy: bool

    def load(self, dst: View, src: asc.GlobalTensor, gm_pitch: int) -> None:
        size, block = src.dtype.sizeof(), 32 // src.dtype.sizeof()
        if self._whole_blocks(gm_pitch, block):
            asc.data_copy(dst.tensor, src, self._bursts(size, gm_pitch, dst.pitch))
        elif self.padded_copy:
            for first, count in self._parts(block):
                ub_gap = (dst.pitch - align_up(count, block)) // block
                bursts = asc.DataCopyExtParams(self.rows, count * size, (gm_pitch - count) * size, ub_gap)
                asc.data_copy_pad(dst.at(0, first), src[first], bursts, asc.DataCopyPadParams())
        else:  # reading a little of the next row does no harm
            for row in range(self.rows):
                asc.data_copy(dst.at(row, 0), src[row * gm_pitch], align_up(self.columns, block))

    def stage(self, ends: asc.LocalTensor, src: View, offsets: asc.LocalTensor) -> None:
        """Without a padded copy, a row ends with its last 32 bytes stored again. They must first start on a block."""
        block = 32 // ends.dtype.sizeof()
        if self.padded_copy or self.columns % block == 0 or self.columns < block:
            return
        for row in range(self.rows):
            if self.tail == "scalar" or ends.dtype is asc.int8:  # gather takes no bytes
                for i in range(block):
                    ends.set_value(row * block + i, src.at(row, self.columns - block + i).get_value(0))
            else:
                asc.gather(
                    ends[row * block], src.at(row, 0), offsets, (self.columns - block) * ends.dtype.sizeof(), block
                )

    def store(self, dst: asc.GlobalTensor, src: View, ends: asc.LocalTensor, gm_pitch: int) -> None:
        size, block = dst.dtype.sizeof(), 32 // dst.dtype.sizeof()
        if self._whole_blocks(gm_pitch, block):
            asc.data_copy(dst, src.tensor, self._bursts(size, src.pitch, gm_pitch))
        elif self.padded_copy:
            for first, count in self._parts(block):
                ub_gap = (src.pitch - align_up(count, block)) // block
                bursts = asc.DataCopyExtParams(self.rows, count * size, ub_gap, (gm_pitch - count) * size)
                asc.data_copy_pad(dst[first], src.at(0, first), bursts)
        elif self.columns < block:  # no copy is this short; the host keeps cores on separate cache lines
            for row in range(self.rows):
                for column in range(self.columns):
                    dst.set_value(row * gm_pitch + column, src.at(row, column).get_value(0))
        else:
            for row in range(self.rows):
                asc.data_copy(dst[row * gm_pitch], src.at(row, 0), align_down(self.columns, block))
            if self.columns % block:
                asc.pipe_barrier(asc.PipeID.PIPE_MTE3)
                for row in range(self.rows):
                    asc.data_copy(dst[row * gm_pitch + self.columns - block], ends[row * block], block)

    def store_row_values(self, dst: asc.GlobalTensor, src: asc.LocalTensor) -> None:
        if self.padded_copy:
            asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, dst.dtype.nbytes(self.rows), 0, 0))
        else:  # the host keeps cores on separate cache lines
            for row in range(self.rows):
                dst.set_value(row, src.get_value(row))

    def _whole_blocks(self, gm_pitch: int, block: int) -> bool:
        return self.columns % block == 0 and gm_pitch % block == 0 and gm_pitch // block < 1 << 16

    def _bursts(self, size: int, src_pitch: int, dst_pitch: int) -> asc.DataCopyParams:
        if src_pitch == dst_pitch == self.columns:
            return asc.DataCopyParams(1, self.rows * self.columns * size // 32)
        return asc.DataCopyParams(
            self.rows,
            *(count * size // 32 for count in (self.columns, src_pitch - self.columns, dst_pitch - self.columns)),
        )

    def _parts(self, block: int) -> list[tuple[int, int]]:
        body = self.columns if self.tail == "mask" else align_down(self.columns, block)
        return [(first, count) for first, count in ((0, body), (body, self.columns - body)) if count]
