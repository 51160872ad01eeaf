"""Moves rows between GM and UB, where each starts on a block, in as few copies as the chip allows."""

from collections.abc import Iterable, Iterator
from math import prod
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, chunks
from ascsim.workloads.flags import hand_over

from .walks import Axis, Box, merged, offsets_at, sizes_of

BLOCK_BYTES = 32
_MOST_BURSTS, _MOST_GAP_BLOCKS, _MOST_GAP_BYTES = 4095, 65_535, 2**32 - 1


def per_block(dtype: asc.DataType) -> int:
    return BLOCK_BYTES // dtype.sizeof()


class _Rows(NamedTuple):
    """The strides of the axes are the target's, and then the source's."""

    columns: int
    axes: Box

    @classmethod
    def of(cls, columns: int, axes: Iterable[Axis]) -> "_Rows":
        box = merged([*axes, Axis(columns, (1, 1))])
        return cls(box[-1].size, box[:-1]) if columns > 1 else cls(1, box)

    def starts(self) -> Iterator[list[int]]:
        return (offsets_at(row, self.axes, 2) for row in range(prod(sizes_of(self.axes))))


class _Bursts(NamedTuple):
    """One copy: where it starts in elements, and its gaps in bytes."""

    dst: int
    src: int
    number: int
    dst_gap: int
    src_gap: int


def _bursts(rows: _Rows, size: int, unit: int, most_gap: int) -> Iterator[_Bursts]:
    """A copy covers the longest axis whose gaps are whole `unit`s of bytes, and the kernel loops over the others."""

    def gaps(axis: Axis) -> list[int]:
        return [(stride - rows.columns) * size for stride in axis.strides]

    fit = [axis for axis in rows.axes if all(0 <= gap <= most_gap and gap % unit == 0 for gap in gaps(axis))]
    along = max(fit, key=lambda axis: axis.size, default=Axis(1, (rows.columns, rows.columns)))
    for dst, src in rows._replace(axes=tuple(axis for axis in rows.axes if axis is not along)).starts():
        for first, number in chunks(along.size, _MOST_BURSTS):
            yield _Bursts(dst + first * along.strides[0], src + first * along.strides[1], number, *gaps(along))


def _in_blocks(dst: asc.LocalTensor | asc.GlobalTensor, src: asc.LocalTensor | asc.GlobalTensor, rows: _Rows) -> None:
    blocks = dst.dtype.nbytes(rows.columns) // BLOCK_BYTES
    for each in _bursts(rows, dst.dtype.sizeof(), BLOCK_BYTES, _MOST_GAP_BLOCKS * BLOCK_BYTES):
        params = asc.DataCopyParams(each.number, blocks, each.src_gap // BLOCK_BYTES, each.dst_gap // BLOCK_BYTES)
        asc.data_copy(dst[each.dst], src[each.src], params)


def copy_rows(dst: asc.LocalTensor, src: asc.LocalTensor, columns: int, axes: Iterable[Axis] = ()) -> None:
    """Within UB. It rounds the rows up to whole blocks."""
    _in_blocks(dst, src, _Rows.of(align_up(columns, per_block(dst.dtype)), axes))


class Transfers(NamedTuple):
    """The strides of `axes` are the target's, and then the source's."""

    padded_copy: bool

    @property
    def spare_bytes(self) -> int:
        """That a load may read past the end of a tensor."""
        return 0 if self.padded_copy else BLOCK_BYTES

    def shortest_store(self, dtype: asc.DataType) -> int:
        """A shorter run goes through the scalar data cache, whose lines two cores must not share."""
        return 1 if self.padded_copy else per_block(dtype)

    def needs_one_core(self, dtype: asc.DataType, tile: Box) -> bool:
        """Whether such a tile may be stored in runs that are too short."""
        *rows, (columns, _) = tile
        is_packed = rows and rows[-1].strides[0] == columns
        return columns * (rows[-1].size if is_packed else 1) < self.shortest_store(dtype)

    def load(self, dst: asc.LocalTensor, src: asc.GlobalTensor, columns: int, axes: Iterable[Axis] = ()) -> None:
        rows, size = _Rows.of(columns, axes), src.dtype.sizeof()
        if not self._pads(rows, src.dtype):
            _in_blocks(dst, src, rows._replace(columns=align_up(rows.columns, per_block(src.dtype))))
            return
        for each in _bursts(rows, size, 1, _MOST_GAP_BYTES):
            params = asc.DataCopyExtParams(each.number, rows.columns * size, each.src_gap, each.dst_gap // BLOCK_BYTES)
            asc.data_copy_pad(dst[each.dst], src[each.src], params, asc.DataCopyPadParams())

    def store(self, dst: asc.GlobalTensor, src: asc.LocalTensor, columns: int, axes: Iterable[Axis] = ()) -> None:
        """With no padded copy, it spoils ragged rows in UB."""
        rows, size, block = _Rows.of(columns, axes), dst.dtype.sizeof(), per_block(dst.dtype)
        if self._pads(rows, dst.dtype):
            for each in _bursts(rows, size, 1, _MOST_GAP_BYTES):
                gaps = each.src_gap // BLOCK_BYTES, each.dst_gap
                params = asc.DataCopyExtParams(each.number, rows.columns * size, *gaps)
                asc.data_copy_pad(dst[each.dst], src[each.src], params)
        elif rows.columns < block and rows.axes and rows.axes[-1].strides[0] == rows.columns:
            _pack(src, rows)
            self.store(dst, src, rows.columns * rows.axes[-1].size, rows.axes[:-1])
        elif rows.columns < block:
            _store_elements(dst, src, rows)
        else:
            _in_blocks(dst, src, rows._replace(columns=align_down(rows.columns, block)))
            if rows.columns % block:
                _store_ends(dst, src, rows)

    def store_run(self, dst: asc.GlobalTensor, src: asc.LocalTensor, count: int) -> None:
        """For a tensor that is stored in runs of whole cache lines, but for its end."""
        whole = align_down(count, per_block(dst.dtype))
        if whole == count or self.padded_copy:
            self.store(dst, src, count)
            return
        asc.data_copy(dst, src, whole)
        for event in (asc.HardEvent.V_S, asc.HardEvent.MTE3_S):  # the data cache fetches the line that the copy ends in
            hand_over(event)
        for i in range(whole, count):
            dst.set_value(i, src.get_value(i))

    def _pads(self, rows: _Rows, dtype: asc.DataType) -> bool:
        """Whether a padded copy, whose lengths and gaps are bytes, does better than a plain one."""
        strides = [stride for axis in rows.axes for stride in axis.strides]
        is_ragged = any(length % per_block(dtype) for length in (rows.columns, *strides))
        return self.padded_copy and (is_ragged or max(strides, default=0) > _MOST_GAP_BLOCKS * per_block(dtype))


def _pack(tile: asc.LocalTensor, rows: _Rows) -> None:
    """Closes the gaps between the rows of the last axis, an element at a time."""
    count, (_, pitch) = rows.axes[-1]
    hand_over(asc.HardEvent.MTE3_S)
    for _, start in rows._replace(axes=rows.axes[:-1]).starts():
        for i in range(rows.columns, count * rows.columns):
            tile.set_value(start + i, tile.get_value(start + i // rows.columns * pitch + i % rows.columns))
    hand_over(asc.HardEvent.S_MTE3)


def _store_ends(dst: asc.GlobalTensor, src: asc.LocalTensor, rows: _Rows) -> None:
    """The last 32 bytes of each row move to its first block, and are stored over the end of what went before."""
    block = per_block(dst.dtype)
    hand_over(asc.HardEvent.MTE3_S)
    for _, start in rows.starts():
        for i in range(start, start + block):
            src.set_value(i, src.get_value(i + rows.columns - block))
    hand_over(asc.HardEvent.S_MTE3)
    _in_blocks(dst[rows.columns - block], src, rows._replace(columns=block))


def _store_elements(dst: asc.GlobalTensor, src: asc.LocalTensor, rows: _Rows) -> None:
    hand_over(asc.HardEvent.MTE3_S)
    for target, source in rows.starts():
        for i in range(rows.columns):
            dst.set_value(target + i, src.get_value(source + i))
    asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, dst)
    hand_over(asc.HardEvent.S_MTE3)
